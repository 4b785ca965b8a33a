//! However a backend ends, nothing hangs and nothing is left.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use xenos_recorder::ErrorKind;
use xenos_submitter::Fault;

use super::machine::{BIG, Event, FLAG, Machine, command};
use crate::common::*;

const BOTH_MODES: [&[&str]; 2] = [&[], &["threads=off"]];

#[track_caller]
fn assert_shuts_down(machine: Machine) {
    let (board, start) = (machine.board.clone(), Instant::now());
    drop(machine);
    assert!(start.elapsed() < Duration::from_secs(2), "it took {:?}", start.elapsed());
    assert!(board.failures.lock().unwrap().is_empty());
}

fn small_frame() -> Guest {
    let mut guest = Guest::new(8, 8);
    guest.fill([0, 0, 1, 1], [1.0; 4]);
    guest.present();
    guest
}

#[test]
fn shutdown_ends_idling_a_pause_and_waits_that_are_never_met() {
    for changes in BOTH_MODES {
        assert_shuts_down(Machine::new(changes));
        let paused = Machine::new(changes);
        paused.backend.pause().unwrap();
        assert_shuts_down(paused);
        for wait in [[0x13, FLAG | BIG, 1, 1, 0], [3, index::SCRATCH_REG0, 1, 1, 0]] {
            let mut machine = Machine::new(changes);
            machine.send(&command(Opcode::WaitRegMem, &wait));
            machine.backend.finish().unwrap();
            assert_shuts_down(machine);
        }
    }
}

#[test]
fn shutdown_drops_full_queues() {
    for changes in BOTH_MODES {
        let interrupts = Arc::new(AtomicU32::new(0));
        let counted = interrupts.clone();
        // A slow handler keeps the recorder behind the decoder.
        let mut machine = Machine::with(changes, &options(), move |event| {
            if let Event::Interrupt { .. } = event {
                counted.fetch_add(1, Ordering::Relaxed);
                thread::sleep(Duration::from_millis(5));
            }
        });
        let mut guest = small_frame();
        machine.run(&guest.take_stream());
        machine.picture();

        (0..20).for_each(|_| guest.fill([0, 0, 1, 1], [1.0; 4]));
        guest.command(Opcode::Interrupt, &[1]);
        guest.swap();
        let packets = guest.stream().steps.iter().filter_map(|step| match step {
            Step::Packet(words) => Some(words.clone()),
            _ => None,
        });
        let frame = machine.store_buffer(&packets.flatten().collect::<Vec<_>>());
        machine.send(&frame.repeat(10_000));
        machine.wait_until(|| interrupts.load(Ordering::Relaxed) >= 20);
        assert_shuts_down(machine);
        assert!(interrupts.load(Ordering::Relaxed) < 10_000);
    }
}

#[test]
fn fifty_backends_leave_no_thread_and_no_vulkan_object() {
    thread_local!(static TOKEN: RefCell<Option<Arc<()>>> = const { RefCell::new(None) });
    let (options, threads, guest) = (options(), Arc::new(()), small_frame());
    for round in 0..50 {
        let token = threads.clone();
        let mut machine = Machine::with(BOTH_MODES[round % 2], &options, move |event| {
            if let Event::ThreadStarted(_) = event {
                TOKEN.set(Some(token.clone()));
            }
        });
        // Most are dropped with their frame in flight.
        machine.run(guest.stream());
        if round % 10 == 0 {
            machine.picture();
            assert!(Arc::strong_count(&threads) > 2 && options.probe.live_objects() > 0);
        } else {
            machine.drain();
        }
        // The host is freed only when nothing holds it, the build workers' jobs included.
        drop(machine);
        assert_eq!((Arc::strong_count(&threads), options.probe.live_objects()), (1, 0));
    }
}

/// Runs a frame that must fail, and checks that the host hears of it once.
fn failure_of(machine: Machine) -> xenos_recorder::Error {
    let trace = trace(&small_frame());
    let error = machine.backend.play(&trace, 0..1).and_then(|()| machine.backend.finish());
    let error = error.unwrap_err();
    assert_eq!(machine.backend.screenshot().map(drop).unwrap_err().to_string(), error.to_string());
    let board = machine.board.clone();
    drop(machine);
    let failures: Vec<_> = board.failures.lock().unwrap().iter().map(|e| e.to_string()).collect();
    assert_eq!(failures, [error.to_string()]);
    error
}

#[test]
fn a_panic_on_any_thread_is_one_error() {
    let cases = [
        (Event::ThreadStarted("decoder"), BOTH_MODES[0], "decoder"),
        (Event::Watch, BOTH_MODES[0], "recorder"),
        (Event::Watch, BOTH_MODES[1], "decoder"),
        (Event::FrameCompleted, BOTH_MODES[0], "completion"),
    ];
    for (fatal, changes, thread) in cases {
        let panic_at_it = move |event: Event<'_>| assert!(event != fatal, "on purpose");
        let error = failure_of(Machine::with(changes, &options(), panic_at_it));
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert_eq!(
            error.to_string(),
            format!("the {thread} thread failed: it panicked: on purpose")
        );
    }
}

#[test]
fn a_failure_below_the_recorder_is_one_error() {
    let cases = [
        (Fault::LostAtSubmit, ErrorKind::DeviceLost),
        (Fault::LostAtWait, ErrorKind::DeviceLost),
        (Fault::SubmitterPanic, ErrorKind::Internal),
    ];
    for ((fault, kind), changes) in cases.into_iter().flat_map(|case| BOTH_MODES.map(|c| (case, c)))
    {
        let options = options();
        let machine = Machine::with(changes, &options, |_| {});
        options.probe.inject(fault, 0);
        assert_eq!(failure_of(machine).kind(), kind);
    }
}

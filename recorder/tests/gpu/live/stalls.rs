//! What holds a guest back, and what must not hang it.

use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::thread;
use std::time::Duration;

use xenos_recorder::ErrorKind;

use super::machine::{BIG, Event, FLAG, Machine, command};
use crate::common::*;

#[test]
fn a_guest_without_a_window_runs_only_the_frames_in_flight_ahead() {
    let gate = Arc::new(Mutex::new(()));
    let (closed, slow_gpu) = (gate.lock().unwrap(), gate.clone());
    let mut machine = Machine::with(&[], &options(), move |event| {
        if event == Event::FrameCompleted {
            drop(slow_gpu.lock());
        }
    });
    let mut guest = Guest::new(8, 8);
    let fences = [(); 6].map(|()| {
        guest.indirect(Guest::present);
        machine.run(&guest.take_stream());
        machine.fence()
    });
    machine.wait_until(|| machine.has_passed(fences[0]));
    thread::sleep(Duration::from_millis(300));
    // The frame whose report is held up counts as finished if the recorder delivers that report.
    let has_run_ahead = machine.has_passed(fences[3]);
    drop(closed);
    assert!(!has_run_ahead);
    machine.drain();
}

#[test]
fn a_wait_that_is_never_met_is_logged_once() {
    let waits = [
        (
            [0x15, FLAG | BIG, 9, 0xFF, 0],
            "memory at 0x1C001008 to be >= 0x9 under the mask 0xFF; it holds 0x4",
        ),
        (
            [3, index::SCRATCH_REG3, 1, 1, 0],
            "register SCRATCH_REG3 to be == 0x1 under the mask 0x1; it holds 0x0",
        ),
    ];
    let machines = waits.map(|(wait, text)| {
        let mut machine = Machine::new(&[]);
        machine.write(FLAG, &4u32.to_be_bytes());
        machine.send(&command(Opcode::WaitRegMem, &wait));
        (machine, text)
    });
    for (machine, text) in machines {
        let warnings = || machine.board.witness.warnings.lock().unwrap().clone();
        machine.wait_until(|| !warnings().is_empty());
        machine.backend.finish().unwrap();
        assert!(warnings()[0].ends_with(text), "{:?}", warnings());
        assert_eq!(machine.backend.warning_totals()[0].1, 1);
    }
}

#[test]
fn a_blocking_call_in_a_callback_fails_and_changes_nothing() {
    let (backend, (sender, outcomes)) =
        (Arc::new(OnceLock::<Weak<Backend>>::new()), mpsc::channel());
    let called = backend.clone();
    let mut machine = Machine::with(&[], &options(), move |event| {
        if let Event::Interrupt { .. } | Event::FrameCompleted = event {
            let backend = called.get().unwrap().upgrade().unwrap();
            let calls = [backend.finish(), backend.pause(), backend.save().map(drop)];
            drop(backend);
            sender.send(calls.map(|call| call.map_err(|error| error.kind()))).unwrap();
        }
    });
    backend.set(Arc::downgrade(&machine.backend)).unwrap();
    let mut guest = Guest::new(8, 8);
    guest.command(Opcode::Interrupt, &[1]);
    guest.present();
    machine.run(guest.stream());
    machine.backend.vblank();
    for _ in 0..3 {
        assert_eq!(outcomes.recv_timeout(Duration::from_secs(120)), Ok([Err(ErrorKind::Input); 3]));
    }
    machine.drain();
    machine.backend.finish().unwrap();
}

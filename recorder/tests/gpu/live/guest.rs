//! What a guest's CPU sees of the backend: registers, interrupts, waits and swaps.

use std::sync::mpsc;
use std::thread;

use xenos_emu_gpu::pm4::Header;
use xenos_recorder::ErrorKind;

use super::machine::{BIG, Event, FLAG, Machine, command};
use crate::common::*;

#[test]
fn a_wait_holds_until_the_guest_writes_memory_or_a_register() {
    let mut machine = Machine::new(&[]);
    let before = machine.fence();
    machine.send(&command(Opcode::WaitRegMem, &[0x13, FLAG | BIG, 1, 1, 0]));
    let between = machine.fence();
    machine.send(&command(Opcode::WaitRegMem, &[3, index::SCRATCH_REG3, 9, 0xF, 0]));
    let after = machine.fence();

    machine.wait_until(|| machine.has_passed(before));
    machine.backend.finish().unwrap();
    assert!(!machine.has_passed(between));
    machine.write(FLAG, &1u32.to_be_bytes());
    machine.wait_until(|| machine.has_passed(between));
    machine.backend.finish().unwrap();
    assert!(!machine.has_passed(after));
    machine.backend.write_register(index::SCRATCH_REG3, 9);
    machine.wait_until(|| machine.has_passed(after));
}

#[test]
fn an_interrupt_reaches_each_cpu_in_order_with_the_fences() {
    let (entered, calls) = mpsc::sync_channel(0);
    let mut machine = Machine::with(&[], &options(), move |event| {
        if let Event::Interrupt { source, cpu } = event {
            entered.send((source, cpu)).unwrap();
        }
    });
    let before = machine.fence();
    let scratch = vec![Header::registers(index::SCRATCH_REG4, 1).0, 7];
    machine.send(&[scratch, command(Opcode::Interrupt, &[0b10_0100])].concat());
    let after = machine.fence();
    assert_eq!(calls.recv().unwrap(), (1, 2));
    assert!(machine.has_passed(before) && !machine.has_passed(after));
    assert_eq!(machine.backend.read_register(index::SCRATCH_REG4), 7);
    assert_eq!(calls.recv().unwrap(), (1, 5));
    machine.wait_until(|| machine.has_passed(after));
}

#[test]
fn a_vertical_blank_interrupts_its_own_thread_and_is_counted() {
    let (entered, calls) = mpsc::channel();
    let mut machine = Machine::with(&[], &options(), move |event| {
        if let Event::Interrupt { source, .. } = event {
            entered.send((source, thread::current().id())).unwrap();
        }
    });
    (0..3).for_each(|_| machine.backend.vblank());
    assert_eq!(calls.try_iter().collect::<Vec<_>>(), [(0, thread::current().id()); 3]);
    machine.send(&command(Opcode::EventWriteShd, &[1 << 31, FLAG | BIG, 0]));
    machine.drain();
    assert_eq!(machine.word(FLAG), 3);
}

#[test]
fn registers_read_as_the_cpu_or_the_stream_left_them() {
    let mut machine = Machine::new(&[]);
    assert_eq!(machine.backend.read_register(index::AVIVO_D1MODE_VIEWPORT_SIZE), 0x0500_02D0);
    assert_eq!(machine.backend.read_register(u32::MAX), 0);
    for _ in 0..2 {
        machine.backend.write_register(index::SCRATCH_REG1, 5);
        assert_eq!(machine.backend.read_register(index::SCRATCH_REG1), 5);
        machine.send(&[Header::registers(index::SCRATCH_REG1, 1).0, 6]);
        machine.wait_until(|| machine.backend.read_register(index::SCRATCH_REG1) == 6);
    }
    machine.wait_until(|| machine.backend.read_register(index::CP_RB_RPTR) == 4);
}

#[test]
fn any_register_that_the_stream_wrote_reads_back_after_a_fence() {
    let mut machine = Machine::new(&[]);
    for register in [index::SCRATCH_ADDR, index::DC_LUT_WRITE_EN_MASK, index::RB_COPY_DEST_BASE] {
        for _ in 0..2 {
            machine.backend.write_register(register, 5);
            machine.send(&[Header::registers(register, 1).0, 6]);
            machine.drain();
            assert_eq!(machine.backend.read_register(register), 6, "{register:#X}");
        }
    }
}

#[test]
fn with_readback_a_fence_follows_an_earlier_occlusion_result() {
    const COUNTS: u32 = 0x1000;
    let (mut machine, mut guest) = (Machine::new(&["readback=on"]), Guest::new(16, 16));
    guest.set_words(index::RB_SAMPLE_COUNT_ADDR, &[COUNTS]);
    guest.command(Opcode::EventWriteZpd, &[21]);
    guest.fill([0, 0, 4, 4], [1.0; 4]);
    guest.command(Opcode::EventWriteZpd, &[21]);
    machine.run(guest.stream());
    machine.drain();
    assert_eq!(machine.word(COUNTS + 16).swap_bytes(), 4 * 4);
}

#[test]
fn a_paused_backend_leaves_the_ring_alone() {
    let mut machine = Machine::new(&[]);
    machine.backend.pause().unwrap();
    let fence = machine.fence();
    machine.backend.finish().unwrap();
    machine.backend.finish().unwrap();
    assert!(!machine.has_passed(fence));
    machine.backend.resume();
    machine.wait_until(|| machine.has_passed(fence));
}

#[test]
fn the_swap_packets_show_the_front_buffer() {
    let (mut machine, mut guest) = (Machine::new(&[]), Guest::new(32, 32));
    let front = guest.upload_rgba(32, 32, |_, _| [10, 20, 30, 255]);
    machine.run(guest.stream());
    let bytes = Backend::swap_packets(front.words(), 32, 32);
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect();
    machine.send(&words);
    assert_eq!(machine.picture().rgba[..3], [10, 20, 30]);
    machine.backend.finish().unwrap();
    assert_eq!(machine.board.witness.frames.lock().unwrap().len(), 1);
}

#[test]
fn a_refused_call_leaves_the_backend_running() {
    let (mut machine, mut guest) = (Machine::new(&[]), Guest::new(8, 8));
    guest.swap();
    let backend = &machine.backend;
    let refusals = [
        backend.set_ring(0x1FFF_F000, 10),
        backend.screenshot().map(drop),
        backend.apply_settings(&settings(&["scale=2"])),
        backend.open_cache(1).map(drop),
        backend.play(&trace(&guest), 0..2),
    ];
    assert_eq!(refusals.map(|result| result.unwrap_err().kind()), [ErrorKind::Input; 5]);
    machine.drain();
}

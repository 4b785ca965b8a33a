//! A restored state goes on to the pictures of the run that was saved.

use xenos_recorder::ErrorKind;

use super::machine::{BIG, FLAG, Machine, command};
use super::scene::{Scene, assert_alike};
use crate::common::*;

/// Every test's guest stays below this.
const RAM_END: u32 = HEAP_START + (1 << 20);

/// Gives `to` the guest and the GPU of `from`.
fn transplant(from: &Machine, to: &mut Machine) {
    from.backend.pause().unwrap();
    to.backend.pause().unwrap();
    let state = from.backend.save().unwrap();
    to.copy_guest(from, RAM_END);
    to.backend.restore(&state).unwrap();
    from.backend.resume();
    to.backend.resume();
}

#[test]
fn a_new_backend_goes_on_to_the_same_pictures() {
    use ColorTargetFormat::{Rgb10A2Float, Rgba8};
    for (format, setting, tolerance) in
        [(Rgba8, "threads=off", 0.0), (Rgb10A2Float, "scale=2", 3.0)]
    {
        let (mut saved, mut restored) = (Machine::new(&[]), Machine::new(&[setting]));
        let mut scene = Scene::new(format);
        (0..2).for_each(|_| _ = scene.show(&mut saved));
        transplant(&saved, &mut restored);
        for _ in 0..2 {
            let frame = scene.next_frame();
            saved.run(&frame);
            restored.run(&frame);
            assert_alike(&restored.picture(), &saved.picture(), tolerance);
        }
    }
}

#[test]
fn a_used_backend_goes_back_to_a_state_and_refuses_a_damaged_one() {
    let (mut machine, mut kept) = (Machine::new(&[]), Machine::new(&[]));
    let mut scene = Scene::new(ColorTargetFormat::Rgba8);
    scene.show(&mut machine);
    transplant(&machine, &mut kept);
    let frame = scene.next_frame();
    machine.run(&frame);
    let expected = machine.picture();
    (0..3).for_each(|_| _ = scene.show(&mut machine));
    let mut damaged = machine.backend.save().unwrap();
    *damaged.last_mut().unwrap() ^= 1;

    transplant(&kept, &mut machine);
    for refused in [&damaged[..], &damaged[..100], &frame.to_trace()] {
        assert_eq!(machine.backend.restore(refused).unwrap_err().kind(), ErrorKind::Input);
    }
    machine.run(&frame);
    assert!(machine.picture() == expected);
}

#[test]
fn a_state_holds_a_wait_in_an_indirect_buffer_the_registers_and_an_open_query() {
    const COUNTS: u32 = 0x1000;
    let (mut saved, mut restored) = (Machine::new(&[]), Machine::new(&[]));
    let mut guest = Guest::new(16, 16);
    guest.set_words(index::RB_SAMPLE_COUNT_ADDR, &[COUNTS]);
    guest.command(Opcode::EventWriteZpd, &[21]);
    guest.fill([0, 0, 4, 4], [1.0; 4]);
    guest.indirect(|guest| {
        guest.fence(FLAG, 1);
        guest.command(Opcode::WaitRegMem, &[0x13, FLAG | BIG, 2, 3, 0]);
        guest.fill([4, 4, 2, 2], [1.0; 4]);
    });
    guest.command(Opcode::EventWriteZpd, &[21]);
    saved.run(guest.stream());
    saved.wait_until(|| saved.word(FLAG) == 1);
    saved.backend.write_register(index::SCRATCH_REG2, 77);
    (0..5).for_each(|_| saved.backend.vblank());

    transplant(&saved, &mut restored);
    assert_eq!(restored.backend.read_register(index::SCRATCH_REG2), 77);
    restored.write(FLAG, &2u32.to_be_bytes());
    restored.send(&command(Opcode::EventWriteShd, &[1 << 31, FLAG | BIG, 0]));
    restored.drain();
    restored.backend.finish().unwrap();
    assert_eq!(restored.word(FLAG), 5);
    assert_eq!(restored.word(COUNTS + 16).swap_bytes(), 4 * 4 + 2 * 2);
}

#[test]
fn the_last_used_row_of_edram_is_restored_though_it_ends_in_zeros() {
    let (mut saved, mut restored) = (Machine::new(&[]), Machine::new(&[]));
    let mut guest = Guest::new(16, 16);
    guest.fill(guest.whole(), [1.0; 4]);
    saved.run(&guest.take_stream());
    saved.drain();
    transplant(&saved, &mut restored);
    guest.present();
    restored.run(guest.stream());
    assert_eq!(restored.picture().rgba, [255; 16 * 16 * 4]);
}

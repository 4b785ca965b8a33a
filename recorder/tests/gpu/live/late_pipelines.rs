//! What a frame may skip when it will not wait for pipelines.

use super::cpu_writes::{GREEN, SIDE, export, present, texture_at};
use super::machine::Machine;
use crate::common::*;

/// Shows `c0`, and takes a while to build.
fn slow_shader(number: u32) -> String {
    format!(
        "{} alloc colors; mad oC0, r1, c1, c0",
        format!("mad r1, r1, r0, c{};", number + 2).repeat(150)
    )
}

#[test]
fn what_is_drawn_once_is_never_skipped_and_the_rest_is_counted() {
    let changes = ["pipeline_wait_ms=0", "readback=on"];
    let (mut machine, mut guest) = (Machine::new(&changes), Guest::new(SIDE, SIDE));
    let (resolved, exported) = (guest.allocate(4096), guest.allocate(4096));
    (0..SIDE)
        .step_by(4)
        .for_each(|x| guest.quad([x, 0, 4, SIDE], &slow_shader(x), &[GREEN, [0.0; 4]]));
    let destination = texture_at(&mut guest, resolved);
    guest.resolve(destination, Resolve::default());
    export(&mut guest, exported, [0, 1], [1.0; 4]);
    (SIDE..SIDE + 4).for_each(|number| guest.quad(guest.whole(), &slow_shader(number), &[]));
    present(&mut machine, &mut guest);
    machine.backend.finish().unwrap();

    assert!((0..SIDE * SIDE).all(|texel| machine.word(resolved + 4 * texel) == 0xFF00_FF00));
    assert_eq!(machine.word(exported), 1f32.to_bits());
    let warned: u64 = machine.backend.warning_totals().iter().map(|total| total.1).sum();
    assert_eq!(warned, machine.board.witness.frames.lock().unwrap()[0].skipped_draws);
}

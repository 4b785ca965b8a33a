//! What a frame may skip when it will not wait for pipelines.

use super::cpu_writes::{GREEN, SIDE, export, present, resolve_color};
use super::machine::Machine;
use crate::common::*;

#[test]
fn what_is_drawn_once_is_never_skipped_and_the_rest_is_counted() {
    let changes = ["pipeline_wait_ms=0", "readback=on"];
    let (mut machine, mut guest) = (Machine::new(&changes), Guest::new(SIDE, SIDE));
    let (resolved, exported) = (guest.allocate(4096), guest.allocate(4096));
    resolve_color(&mut guest, resolved, GREEN);
    export(&mut guest, exported, [0, 1], [1.0; 4]);
    for constant in 1..12 {
        guest.quad(guest.whole(), &format!("alloc colors; mul oC0, c0, c{constant}"), &[]);
    }
    present(&mut machine, &mut guest);
    machine.backend.finish().unwrap();

    assert_eq!([resolved, exported].map(|at| machine.word(at)), [0xFF00_FF00, 1f32.to_bits()]);
    let warned: u64 = machine.backend.warning_totals().iter().map(|total| total.1).sum();
    assert_eq!(warned, machine.board.witness.frames.lock().unwrap()[0].skipped_draws);
}

//! Which of the GPU's writes reach RAM, and when.

use super::cpu_writes::{GREEN, RED, SIDE, export, present, resolve_color};
use super::machine::{Machine, NOT_READ_BACK};
use crate::common::*;

const RESOLVED: u32 = 0x0200_0000;
const EXPORTED: u32 = 0x0300_0000;
const GREEN_TEXEL: u32 = 0xFF00_FF00;
const ONE: u32 = 1f32.to_bits();

#[test]
fn resolves_and_exports_are_chosen_apart_and_the_host_can_refuse_one() {
    for (changes, expected) in [
        (&["readback=on"][..], [GREEN_TEXEL, ONE, 0]),
        (&["readback_exports=on", "threads=off"], [0, ONE, 0]),
        (&["readback=on", "readback_exports=off"], [GREEN_TEXEL, 0, 0]),
    ] {
        let (mut machine, mut guest) = (Machine::new(changes), Guest::new(SIDE, SIDE));
        resolve_color(&mut guest, RESOLVED, GREEN);
        resolve_color(&mut guest, NOT_READ_BACK, GREEN);
        export(&mut guest, EXPORTED, [0, 1], RED);
        machine.run(guest.stream());
        machine.drain();
        assert_eq!(
            [RESOLVED, EXPORTED, NOT_READ_BACK].map(|at| machine.word(at)),
            expected,
            "{changes:?}"
        );
    }
}

#[test]
fn once_leaves_out_a_resolve_that_each_frame_repeats() {
    let (mut machine, mut guest) =
        (Machine::new(&["readback_resolves=once"]), Guest::new(SIDE, SIDE));
    resolve_color(&mut guest, RESOLVED, GREEN);
    present(&mut machine, &mut guest);
    resolve_color(&mut guest, RESOLVED, RED);
    resolve_color(&mut guest, RESOLVED + 0x1000, GREEN);
    present(&mut machine, &mut guest);
    assert_eq!([RESOLVED, RESOLVED + 0x1000].map(|at| machine.word(at)), [GREEN_TEXEL; 2]);
}

#[test]
fn late_follows_the_frame_and_spares_what_the_cpu_wrote_meanwhile() {
    let changes = ["readback_resolves=late", "readback_exports=late"];
    let (mut machine, mut guest) = (Machine::new(&changes), Guest::new(SIDE, SIDE));
    resolve_color(&mut guest, RESOLVED, GREEN);
    export(&mut guest, EXPORTED, [0, 1], RED);
    machine.run(&guest.take_stream());
    machine.drain();
    assert_eq!(machine.word(RESOLVED), 0);

    machine.write(RESOLVED + 4, &[1, 2, 3, 4]);
    guest.present();
    machine.run(guest.stream());
    machine.wait_until(|| machine.word(EXPORTED) == ONE);
    assert_eq!(
        [0, 4, 8].map(|at| machine.word(RESOLVED + at)),
        [GREEN_TEXEL, 0x0102_0304, GREEN_TEXEL]
    );
}

//! Occlusion queries under a live guest: their order with fences, and when samples are counted.

use std::sync::mpsc;

use super::machine::{BIG, Event, Machine, command};
use crate::common::*;

const COUNTS: u32 = 0x1000;

fn event(guest: &mut Guest, address: u32) {
    const ZPASS_DONE: u32 = 21;
    guest.set_words(index::RB_SAMPLE_COUNT_ADDR, &[address]);
    guest.command(Opcode::EventWriteZpd, &[ZPASS_DONE]);
}

/// A query in Direct3D's layout, around a square.
fn query(guest: &mut Guest, side: u32) {
    event(guest, COUNTS + 32);
    guest.fill([0, 0, side, side], [1.0; 4]);
    event(guest, COUNTS);
}

fn passed(machine: &Machine) -> u32 {
    let [end, begin] = [16, 48].map(|offset| machine.word(COUNTS + offset).swap_bytes());
    end.wrapping_sub(begin)
}

#[test]
fn counters_land_before_a_later_fence_and_interrupt() {
    for threads in ["threads=on", "threads=off"] {
        let (entered, interrupts) = mpsc::channel();
        let mut machine = Machine::with(&[threads], &options(), move |event| {
            if let Event::Interrupt { .. } = event {
                entered.send(()).unwrap();
            }
        });
        let mut guest = Guest::new(16, 16);
        for side in 1..=16 {
            query(&mut guest, side);
            machine.run(&guest.take_stream());
            if side % 2 == 0 {
                machine.drain();
            } else {
                machine.send(&command(Opcode::Interrupt, &[1]));
                interrupts.recv().unwrap();
            }
            assert_eq!(passed(&machine), side * side);
            machine.write(COUNTS, &[0xAB; 64]);
            machine.backend.finish().unwrap();
            assert_eq!(machine.word(COUNTS + 16), 0xABAB_ABAB);
        }
    }
}

#[test]
fn a_store_that_waits_for_counters_reaches_later_draws_and_lands_after_them() {
    let mut guest = Guest::new(16, 16);
    let swatch = guest.reserve(texture(1, 1, TextureFormat::K8_8_8_8));
    query(&mut guest, 4);
    guest.command(Opcode::MemWrite, &[swatch.base_address() | BIG, 0xFF00_FF00]);
    guest.command(Opcode::MemWrite, &[(COUNTS + 16) | BIG, 77]);
    guest.show(guest.whole(), swatch);
    guest.present();

    let mut machine = Machine::new(&[]);
    machine.run(guest.stream());
    assert_eq!(machine.picture().rgba[..3], [0, 255, 0]);
    assert_eq!(machine.word(COUNTS + 16), 77);
    assert_eq!(render(&guest).word(COUNTS + 16), 77);
}

#[test]
fn a_previous_answer_is_the_querys_last_result_and_needs_no_submission() {
    let (mut machine, mut guest) = (Machine::new(&["occlusion=previous"]), Guest::new(16, 16));
    let mut answers = Vec::new();
    for side in [2, 3, 0, 5] {
        query(&mut guest, side);
        machine.run(&guest.take_stream());
        machine.drain();
        answers.push(passed(&machine));
        guest.present();
        machine.run(&guest.take_stream());
        machine.drain();
        machine.backend.finish().unwrap();
    }
    assert!(answers[0] > 0, "a query without a result counts as visible");
    assert_eq!(answers[1..], [4, 9, 0]);
    assert_eq!(machine.board.witness.frames.lock().unwrap()[0].submissions, 1);
}

/// How many of each frame's draws were left out, when each has one that only a query could notice.
fn left_out_after(events: &[u32]) -> Vec<u64> {
    let mut guest = Guest::new(16, 16);
    events.iter().for_each(|&address| event(&mut guest, address));
    for _ in 0..4 {
        guest.with(RbColorMask::new(), |guest| guest.fill(guest.whole(), [1.0; 4]));
        guest.present();
    }
    render(&guest).stats.iter().map(|frame| frame.empty_draws).collect()
}

#[test]
fn counting_stops_after_a_frame_without_a_query_unless_one_is_open() {
    assert_eq!(left_out_after(&[COUNTS + 32, COUNTS]), [0, 0, 1, 1]);
    assert_eq!(left_out_after(&[COUNTS + 32, COUNTS + 96]), [0, 0, 0, 0]);
}

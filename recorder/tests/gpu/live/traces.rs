//! A trace gives the same picture through a live ring as in a replay.

use std::sync::Arc;

use xenos_emu_gpu::gamma::GammaRamp;
use xenos_emu_gpu::pm4::{self, Header};
use xenos_emu_gpu::trace::{self, InlineIndirectBuffer};

use super::machine::{Machine, RESERVED};
use crate::common::*;

/// Turns a capture back into what its guest did.
struct Feeder<'a> {
    machine: Machine,
    /// The calls that have not begun.
    calls: &'a [InlineIndirectBuffer],
    /// The indirect buffers that are being rebuilt: where each ends in the trace, and its words.
    open: Vec<(usize, Vec<u32>)>,
}

impl Feeder<'_> {
    fn step(&mut self, trace: &trace::Trace, step: &trace::Step) {
        if let trace::Step::Packets(words) = step {
            let mut position = words.start;
            for (_, packet) in pm4::packets(&trace.words()[words.clone()]) {
                self.follow_calls(position);
                self.emit(&packet.iter().map(|&word| u32::from_be(word)).collect::<Vec<_>>());
                position += packet.len();
            }
            return;
        }
        self.drain();
        match step {
            trace::Step::Memory { address, bytes } => {
                assert!(address + bytes.len() as u32 <= RESERVED.start || *address >= RESERVED.end);
                self.machine.write(*address, bytes);
            }
            trace::Step::Registers { first, values, .. } => self.registers(*first, values),
            trace::Step::Gamma(gamma) => self.gamma(&gamma.ramp),
            _ => panic!("a live guest cannot do {step:?}"),
        }
    }

    fn follow_calls(&mut self, position: usize) {
        while self.open.last().is_some_and(|(end, _)| *end <= position) {
            self.close();
        }
        while let Some(call) = self.calls.first().filter(|call| call.words.start <= position) {
            if !call.words.is_empty() {
                self.open.push((call.words.end, Vec::new()));
            }
            self.calls = &self.calls[1..];
        }
    }

    fn emit(&mut self, packet: &[u32]) {
        match self.open.last_mut() {
            Some((_, buffer)) => buffer.extend(packet),
            None => self.machine.send(packet),
        }
    }

    fn close(&mut self) -> Option<usize> {
        let (end, buffer) = self.open.pop()?;
        let call = self.machine.store_buffer(&buffer);
        self.emit(&call);
        Some(end)
    }

    /// Waits on a fence after everything so far. Open buffers are split there.
    fn drain(&mut self) {
        let ends: Vec<usize> = std::iter::from_fn(|| self.close()).collect();
        self.open.extend(ends.into_iter().rev().map(|end| (end, Vec::new())));
        self.machine.drain();
    }

    fn registers(&mut self, first: u32, values: &[u32]) {
        for (first, run) in (first..).step_by(32).zip(values.chunks(32)) {
            if first >= index::RB_SURFACE_INFO {
                self.emit(&[&[Header::registers(first, run.len()).0], run].concat());
            }
        }
    }

    fn gamma(&self, ramp: &GammaRamp) {
        let write = |register, value| self.machine.backend.write_register(register, value);
        write(index::DC_LUT_RW_INDEX, 0);
        ramp.table.iter().for_each(|entry| write(index::DC_LUT_30_COLOR, entry.into_bits()));
        let segments = ramp.piecewise.as_flattened();
        segments.iter().for_each(|entry| write(index::DC_LUT_PWL_DATA, entry.into_bits()));
    }
}

fn is_the_same_live(trace: &Trace, changes: &[&str]) -> bool {
    let replay = Backend::headless(&settings(changes), &options(), Arc::new(())).unwrap();
    replay.play(trace, 0..trace.frame_count()).unwrap();
    let expected = replay.screenshot().unwrap();
    drop(replay);

    let trace = trace.parsed();
    let machine = Machine::new(changes);
    let mut feeder = Feeder { machine, calls: trace.inline_indirect_buffers(), open: Vec::new() };
    trace.steps(0..trace.frame_count()).iter().for_each(|step| feeder.step(trace, step));
    feeder.drain();
    let live = feeder.machine.picture();
    (live.width, live.height, live.rgba) == (expected.width, expected.height, expected.rgba)
}

#[test]
fn nested_buffers_and_rewritten_textures_draw_as_in_a_replay() {
    let mut guest = Guest::new(64, 64);
    guest.clear(0xFF20_4060, FAR);
    let pattern = guest.reserve(texture(8, 8, TextureFormat::K8_8_8_8));
    for row in 0..8 {
        guest.indirect(|guest| {
            for column in 0..8 {
                guest.paint(pattern, |_, [x, y, _]| {
                    [x * 30, y * 30, row * 8 + column, 255].map(|v| v as u8)
                });
                guest.indirect(|guest| guest.show([8 * column, 8 * row, 7, 7], pattern));
            }
        });
    }
    guest.present();
    assert!(is_the_same_live(&trace(&guest), &[]));
    assert!(is_the_same_live(&trace(&guest), &["threads=off"]));
}

#[test]
#[ignore = "needs the corpus, in XENOS_CORPUS"]
fn the_corpus_draws_as_in_a_replay() {
    let mut paths = corpus_traces(&["real", "core", "memo"]);
    paths.push(corpus().join("bench/race.xtr.zst"));
    paths.retain(|path| !is_the_same_live(&Trace::open(path).unwrap(), &[]));
    assert!(paths.is_empty(), "these differ: {paths:#?}");
}

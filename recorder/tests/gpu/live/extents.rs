//! Measured screen extents, with the draws of the console report's `cpext` suites.

use super::machine::Machine;
use crate::common::*;

const MEASURED: &str = "screen_extents=measured";
const NOTHING: [u16; 4] = [0x3FF, 0, 0x3FF, 0];
const EVERYTHING: [u16; 4] = [0, 0x3FF, 0, 0x3FF];

/// A guest, and the blocks that each of its reports should hold.
struct Reporter {
    guest: Guest,
    expected: Vec<(u32, [u16; 4])>,
}

impl Reporter {
    fn new() -> Self {
        let mut reporter = Self { guest: Guest::new(64, 64), expected: Vec::new() };
        reporter.reset();
        reporter
    }

    fn reset(&mut self) {
        self.guest.command(Opcode::EventWrite, &[25]);
    }

    fn report_and_keep(&mut self, blocks: [u16; 4]) {
        let address = self.guest.allocate_packed(12);
        self.guest.command(Opcode::EventWriteExt, &[26, address | Endian::Swap8In16 as u32]);
        self.expected.push((address, blocks));
    }

    fn report(&mut self, blocks: [u16; 4]) {
        self.report_and_keep(blocks);
        self.reset();
    }

    /// Draws without clipping, from positions that count pixels.
    fn draw(&mut self, kind: PrimitiveType, positions: &[[f32; 2]]) {
        let shader =
            "vfetch r1.xy01, r0.x, vf94, format=37, stride=2; alloc position; mov oPos, r1";
        self.guest.shaders(shader, FLAT_PS);
        self.guest.vertices(94, positions);
        self.guest.with(PaClVteCntl::new().with_vtx_xy_fmt(true), |guest| {
            guest.with(PaClClipCntl::new().with_clip_disable(true), |guest| {
                guest.draw(kind, positions.len() as u32)
            })
        });
    }

    fn rectangle(&mut self, [left, top, right, bottom]: [f32; 4]) {
        self.draw(PrimitiveType::RectangleList, &[[left, top], [right, top], [left, bottom]]);
    }

    #[track_caller]
    fn check(&self, word: impl Fn(u32) -> u32) {
        for (n, &(address, [left, right, top, bottom])) in self.expected.iter().enumerate() {
            let words = [0, 4, 8].map(|offset| word(address + offset));
            let found = words.map(|word| [(word >> 16) as u16, word as u16]);
            assert_eq!(found, [[left, right], [top, bottom], [0x7FF, 0]], "report {n}");
        }
    }

    #[track_caller]
    fn check_replay(&mut self, settings: &[&str]) {
        self.guest.present();
        let frame = render_with(&self.guest, &[&[MEASURED], settings].concat());
        self.check(|address| frame.word(address));
    }
}

fn console_draws() -> Reporter {
    const SMALL: [f32; 4] = [7.5, 3.5, 23.5, 11.5];
    let mut it = Reporter::new();
    it.report(NOTHING);
    for (edges, blocks) in [
        ([-0.5, -0.5, 15.5, 15.5], [0, 1, 0, 1]),
        ([55.5, 39.5, 79.5, 47.5], [7, 9, 5, 5]),
        ([-1000.5, -1000.5, 1000.5, 1000.5], [0, 125, 0, 125]),
        ([7.3, 3.3, 15.7, 11.7], [1, 1, 0, 1]),
        ([7.6, 3.6, 7.9, 3.9], [1, 0, 0, 0]),
    ] {
        it.rectangle(edges);
        it.report(blocks);
    }
    it.rectangle(SMALL);
    it.report_and_keep([1, 2, 0, 1]);
    it.rectangle([36.5, 20.5, 50.5, 42.5]);
    it.report([1, 6, 0, 5]);
    it.guest.set(PaSuPointSize::new().with_width(0x20).with_height(0x20));
    it.draw(PrimitiveType::PointList, &[[33.0, 17.0]]);
    it.report([3, 4, 1, 2]);

    // Neither the colour mask nor the scissor matters, but the window offset and culling do.
    it.guest.set(RbColorMask::new());
    it.guest.scissor([32, 32, 32, 32]);
    it.rectangle(SMALL);
    it.report([1, 2, 0, 1]);
    it.guest.set(PaScWindowOffset::new().with_window_x_offset(16).with_window_y_offset(8));
    it.rectangle(SMALL);
    it.report([3, 4, 1, 2]);
    it.guest.set(PaScWindowOffset::new());
    it.guest.update(|mode: PaSuScModeCntl| mode.with_cull_front(true).with_cull_back(true));
    it.guest.fill([0, 0, 8, 8], [1.0; 4]);
    it.report(NOTHING);
    it
}

#[test]
fn extents_are_the_consoles() {
    for settings in [&["memo=verify"][..], &["shader_constants=bound", "without=texel_buffers"]] {
        console_draws().check_replay(settings);
    }
    if has_interlock() {
        console_draws().check_replay(&["edram=interlock"]);
    }
}

#[test]
fn extents_land_before_a_later_fence() {
    for threads in ["threads=on", "threads=off"] {
        let (reporter, mut machine) = (console_draws(), Machine::new(&[MEASURED, threads]));
        machine.run(reporter.guest.stream());
        machine.drain();
        reporter.check(|address| machine.word(address));
    }
}

#[test]
fn extents_hold_what_is_clipped_multisampled_or_not_measured() {
    let mut it = Reporter::new();
    it.guest.fill([16, 24, 400, 8], [1.0; 4]);
    it.report([2, 7, 3, 3]);
    // One vertex lies behind the eye.
    let shader = "vfetch r1, r0.x, vf94, format=38, stride=4; alloc position; mov oPos, r1";
    it.guest.shaders(shader, FLAT_PS);
    it.guest.vertices(94, &[[0.0, 0.0, 0.5, 1.0], [0.1, 0.0, 0.5, 1.0], [0.0, 0.1, 0.0, -1.0]]);
    it.guest.draw(PrimitiveType::TriangleList, 3);
    it.report([0, 7, 0, 7]);
    it.guest.target(Target::new(64, 64).msaa(MsaaSamples::X4));
    it.rectangle([7.3, 8.0, 15.7, 12.0]);
    it.report([0, 2, 1, 1]);
    it.guest.clear(0, FAR);
    it.rectangle([8.0, 8.0, 12.0, 12.0]);
    it.report(EVERYTHING);
    it.check_replay(&[]);
}

#[test]
fn more_draws_than_slots_are_all_measured() {
    let mut it = Reporter::new();
    it.guest.scissor([0; 4]);
    it.guest.fill([8, 8, 8, 8], [1.0; 4]);
    (0..1 << 14).for_each(|_| it.guest.draw(PrimitiveType::TriangleStrip, 4));
    it.report([1, 1, 1, 1]);
    it.guest.fill([16, 0, 8, 8], [1.0; 4]);
    it.report([2, 2, 0, 0]);
    it.check_replay(&[]);
}

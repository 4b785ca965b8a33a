//! Post-processing: small passes at several pitches, each over the tiles of the one before.

use super::Builder;
use super::state::set_plain_state;
use super::targets::Targets;
use crate::prelude::*;

const WIDTHS: [u32; 6] = [24, 32, 64, 80, 96, 128];
const HEIGHTS: [u32; 4] = [8, 16, 24, 40];

impl Builder {
    /// Its passes draw over the tiles of `scene`. The shaders are replaced.
    pub(super) fn post_process(&mut self, scene: &Targets) {
        let mut targets = scene.with_one_color(0);
        for _ in 0..self.plan.within(6..14) {
            if !self.plan.one_in(4) {
                targets = scene.with_one_color(self.plan.pick(&[0, 0, 0, 1, 2]));
                targets.size = [self.plan.pick(&WIDTHS), self.plan.pick(&HEIGHTS)];
                targets.msaa = if self.plan.one_in(6) { scene.msaa } else { MsaaSamples::X1 };
            }
            targets.bind(&mut self.guest);
            for _ in 0..self.plan.pick(&[1, 1, 2, 4]) {
                match self.plan.one_in(8) {
                    true => self.clear(&targets, true),
                    false => self.small_pass(&targets),
                }
            }
            match self.plan.within(0..6) {
                0 => {}
                1 => self.resolve_to_shared_memory(&targets),
                2 | 3 => self.resolve_and_clear_color(&targets),
                _ => self.resolve_for_keeps(&targets),
            }
        }
    }

    /// Most overwrite all that they may touch.
    fn small_pass(&mut self, targets: &Targets) {
        self.bind_some_texture(0);
        let (whole, part) = (targets.whole(), self.plan.rect(targets.size, [4, 4]));
        let (shader, constants) = (
            self.texture_shader(&targets.colors),
            [0.2..0.8, 0.0..0.2].map(|it| self.values.vector(it)),
        );
        let Self { guest, plan, is_exact, .. } = self;
        guest.preserving_registers(|guest| {
            set_plain_state(guest);
            let mut rect = whole;
            match plan.within(0..10) {
                0 => rect = part,
                1..4 => guest.scissor(part),
                4 if !*is_exact => guest.set(blend(BlendFactor::One, BlendFactor::DstColor)),
                _ => {}
            }
            guest.quad(rect, &shader, &constants);
        });
    }
}

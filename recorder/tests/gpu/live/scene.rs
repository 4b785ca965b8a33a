//! A guest whose every frame depends on what the GPU kept from the frames before.

use xenos_recorder::Picture;

use super::machine::Machine;
use crate::common::*;

pub struct Scene {
    pub guest: Guest,
    /// Resolved in each frame, and shown in the next.
    history: TextureFetch,
    /// Written at the start, and again for frame 3.
    pattern: TextureFetch,
    frame: u32,
}

impl Scene {
    pub fn new(format: ColorTargetFormat) -> Self {
        let mut guest = Guest::new(64, 64);
        guest.target(Target::new(64, 64).color(0, format));
        guest.clear(0, FAR);
        guest.fill(guest.whole(), [0.2, 0.4, 0.6, 1.0]);
        let history = guest.resolve_new(TextureFormat::K8_8_8_8);
        let pattern = guest.upload_rgba(16, 16, |x, y| [16 * x as u8, 16 * y as u8, 7, 255]);
        // A gamma ramp that swaps dark and bright, and bins that turn predicated packets off.
        guest.set_words(index::DC_LUT_RW_INDEX, &[0]);
        for level in (0..256).rev() {
            guest.set_words(index::DC_LUT_30_COLOR, &[level * 4 * 0x10_0401]);
        }
        guest.command(Opcode::SetBinSelect, &[0, 1]);
        guest.shaders(QUAD_VS, FLAT_PS);
        guest.set(depth_test(CompareFunction::Less));
        Self { guest, history, pattern, frame: 0 }
    }

    /// The next frame, which never clears and starts with the shaders that it finds.
    pub fn next_frame(&mut self) -> Stream {
        let Self { ref mut guest, history, pattern, frame } = *self;
        let step = frame as f32 / 16.0;
        // Each frame's bar is further away, so it shows only where the last ones left no depth.
        guest.fill_at([0, 0, 8 + 6 * frame, 12], 0.1 + step, [step, 1.0 - step, 0.5, 1.0]);
        guest.with(RbDepthControl::new(), |guest| {
            guest.indirect(|guest| {
                guest.show([0, 32, 32, 32], history);
                guest.indirect(|guest| guest.show([32 + 4 * frame, 16, 16, 16], pattern));
            });
            guest.predicated = true;
            guest.fill(guest.whole(), [1.0; 4]);
            guest.predicated = false;
            guest.shaders(QUAD_VS, FLAT_PS);
            guest.place([4 * frame, 16, 4, 8], 0.5);
            guest.draw_indices(PrimitiveType::TriangleFan, &[0, 1, 3, 2]);
        });
        guest.resolve(history, Resolve::default());
        guest.present();
        guest.shaders(QUAD_VS, FLAT_PS);
        self.frame += 1;
        guest.take_stream()
    }

    /// Runs the next frame to its end.
    pub fn show(&mut self, machine: &mut Machine) -> Picture {
        if self.frame == 3 {
            self.guest.paint(self.pattern, |_, [x, y, _]| [200, 9 * y as u8, 9 * x as u8, 255]);
        }
        machine.run(&self.next_frame());
        machine.picture()
    }
}

/// Requires a mean difference of at most `tolerance` levels, with `found` averaged down to size.
#[track_caller]
pub fn assert_alike(found: &Picture, expected: &Picture, tolerance: f64) {
    let scale = (found.width / expected.width) as usize;
    let mean_at = |at: usize| {
        let (pixel, width) = (at / 4, expected.width as usize);
        let (x, y) = (pixel % width * scale, pixel / width * scale);
        let samples = (0..scale * scale).map(|n| (y + n / scale) * width * scale + x + n % scale);
        let sum: f64 = samples.map(|sample| f64::from(found.rgba[4 * sample + at % 4])).sum();
        sum / (scale * scale) as f64
    };
    let levels = expected.rgba.iter().enumerate();
    let total: f64 = levels.map(|(at, &level)| (mean_at(at) - f64::from(level)).abs()).sum();
    let mean = total / expected.rgba.len() as f64;
    assert!(mean <= tolerance, "the pictures differ by a mean of {mean}");
}

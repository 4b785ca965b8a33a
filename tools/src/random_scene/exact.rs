//! What keeps a scene to the values that host targets hold exactly.
//!
//! Nothing blends, no depth slopes or is offset, and each result lies on a step of its format,
//! so that it does not matter how a host rounds.

use super::Builder;
use super::dice::Dice;
use super::targets::Targets;
use crate::prelude::*;

/// The first of the pixel shader's constants for the two targets, and then for depth. Each has
/// two: the steps from 0 to 1, and the size of one.
const GRIDS: u32 = 8;
const DEPTH_STEPS: f32 = 256.0;

pub fn depth(dice: &mut Dice) -> f32 {
    dice.within(0..DEPTH_STEPS as u32) as f32 / DEPTH_STEPS
}

/// The same shader, with every vertex at the depth in `c7`.
pub fn vertex_shader(text: &str) -> String {
    text.replace("mov oPos.xyz, r4", "mov oPos.xy, r4; mov oPos.z, c7")
}

/// The same shader, with its results on the grids.
pub fn pixel_shader(text: &str) -> String {
    let (mut body, mut exports) = (text.replace("alloc colors", ""), String::new());
    for (n, export) in (0..).zip(["oC0", "oC1", "oDepth.x"]).filter(|it| text.contains(it.1)) {
        let (value, steps) = (format!("r{}", 8 + n), GRIDS + 2 * n);
        body = body.replace(export, &value);
        body += &format!(";max_sat {value}, {value}, {value}; mul {value}, {value}, c{steps}");
        body += &format!(";floor {value}, {value}");
        exports += &format!(";mul {export}, {value}, c{}", steps + 1);
    }
    body + ";alloc colors" + &exports
}

/// Sets the constants for targets of these formats.
pub fn set_grids(guest: &mut Guest, colors: &[ColorTargetFormat]) {
    use ColorTargetFormat::*;
    // Alpha stays below 1: seen as depth, white would be near the 0xFFFFFE that lavapipe misreads.
    let mut set = |n: u32, steps @ [r, g, b, a]: [f32; 4]| {
        guest.ps_constants(GRIDS + 2 * n, &[[r, g, b, a - 1.0], steps.map(f32::recip)])
    };
    for (n, format) in (0..).zip(colors) {
        let [color, alpha] = match format.storage() {
            Rgba8Gamma => [1023.0, 255.0],
            Rgb10A2 => [1023.0, 3.0],
            Rgb10A2Float => [64.0, 3.0],
            _ => [255.0; 2],
        };
        set(n, [color, color, color, alpha]);
    }
    set(2, [DEPTH_STEPS; 4]);
}

impl Builder {
    /// Makes the state of the next draw exact, if the scene is.
    pub(super) fn keep_exact(&mut self, targets: &Targets) {
        if self.is_exact {
            let opaque = blend(BlendFactor::One, BlendFactor::Zero);
            self.guest.set(opaque);
            self.guest.set_words(index::RB_BLENDCONTROL1, &[opaque.into()]);
            self.guest.set_floats(index::PA_SU_POLY_OFFSET_FRONT_SCALE, &[0.0; 4]);
            self.guest.vs_constants(7, &[[depth(&mut self.values); 4]]);
            set_grids(&mut self.guest, &targets.colors);
        }
    }
}

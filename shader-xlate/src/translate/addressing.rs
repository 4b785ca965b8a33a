//! The parts of finding a texel that the host's sampler does not do.

use std::mem::offset_of;

use super::machine::{Machine, Vector};
use super::texture::Access;
use crate::abi::{OwnClamp, SystemConstants, TextureParameters, TextureShape};
use crate::builder::{Bool, Float};

/// From here on a float has no fraction, and counts as lying beyond every wrap.
const HUGE: f32 = (1 << 23) as f32;

impl<'b> Access<'b> {
    /// Filters along an axis that the sampler cannot. `tap` reads the texel with a given number.
    pub fn blend(
        &self,
        axis: usize,
        linear: Option<Bool<'b>>,
        tap: impl Fn(Float<'b>) -> Vector<'b>,
    ) -> Vector<'b> {
        let mut texels = self.texels(axis).clamp(-HUGE, HUGE);
        if self.variant.has_own_clamps() {
            texels = self.limit(axis, texels, self.builder.constant(0.5), self.size(axis));
        }
        let tap = |texel| self.or_border(axis, texel, tap(self.wrap(axis, texel)));
        let Some(linear) = linear else { return tap(texels.floor()) };
        let place: Float = linear.select(texels - 0.5, texels);
        let (first, second) = (tap(place.floor()), tap(place.floor() + 1.0));
        std::array::from_fn(|n| {
            linear.select(first[n] + (second[n] - first[n]) * place.fract(), first[n])
        })
    }

    /// One field of an axis's [`OwnClamp`].
    fn own_clamp(&self, axis: usize, field: u32) -> Bool<'b> {
        self.parameters.word(offset_of!(TextureParameters, own_clamps)).bit(8 * axis as u32 + field)
    }

    /// Moves a coordinate to where a plain border gives what its clamp mode asks for. The first
    /// texel has its centre at `centre`, and the texture ends at `end`.
    pub fn limit(
        &self,
        axis: usize,
        at: Float<'b>,
        centre: Float<'b>,
        end: Float<'b>,
    ) -> Float<'b> {
        let at: Float = self.own_clamp(axis, OwnClamp::MIRRORED).select(at.abs().max(centre), at);
        self.own_clamp(axis, OwnClamp::HALFWAY).select(at.clamp(0.0, end), at)
    }

    /// The same for all coordinates that the host's sampler addresses.
    pub fn limit_position(&self, position: &[Float<'b>]) -> Vec<Float<'b>> {
        let mut position = position.to_vec();
        if self.variant.has_own_clamps() {
            let units: [Float; 3] = self.parameters.floats(offset_of!(TextureParameters, unit));
            let axes = if self.variant.shape() == TextureShape::Volume { 3 } else { 2 };
            for (axis, at) in position.iter_mut().enumerate().take(axes) {
                *at = self.limit(axis, *at, units[axis] * 0.5, self.builder.constant(1.0));
            }
        }
        position
    }

    /// The border's colour in place of `sample`, if the texel with this number is border.
    fn or_border(&self, axis: usize, texel: Float<'b>, sample: Vector<'b>) -> Vector<'b> {
        if !self.variant.has_own_clamps() {
            return sample;
        }
        let is_outside = texel.lt(0.0) | texel.ge(self.size(axis));
        let is_border = self.own_clamp(axis, OwnClamp::BORDERED) & is_outside;
        let halves = self.parameters.word(offset_of!(TextureParameters, border));
        std::array::from_fn(|n| {
            is_border.select(halves.field(8 * n as u32, 8).float() * 0.5, sample[n])
        })
    }

    /// Applies the clamp mode to the number of a texel.
    fn wrap(&self, axis: usize, texel: Float<'b>) -> Float<'b> {
        let period = self.parameters.float(offset_of!(TextureParameters, period));
        let is_mirrored = self.parameters.word(offset_of!(TextureParameters, is_mirrored)).ne(0);
        let is_near = texel.abs().lt(HUGE - 2.0);
        // A mirrored period is taken from half of one before the start.
        let periods = ((texel + 0.5) / period + is_mirrored.select::<f32>(0.5, 0.0)).floor();
        let texel: Float = (is_near & period.ne(0.0)).select(texel - periods * period, texel);
        let texel: Float = (is_near & is_mirrored).select(texel.max(-texel - 1.0), texel);
        texel.clamp(0.0, self.size(axis) - 1.0)
    }
}

impl<'b> Machine<'b> {
    /// What a sprite's coordinates are at the centre of the guest's pixel. Its host pixels lie on
    /// both sides of that, and would reach into the sprite's neighbours in an atlas. Coordinates
    /// that do not run along the screen's axes keep the higher resolution.
    pub fn at_guest_pixel(&self, position: &[Float<'b>]) -> Vec<Float<'b>> {
        let scale = self.resources.system().word(offset_of!(SystemConstants, scale));
        let [across, down] =
            self.host_pixel.map(|host| (scale.float() - 1.0) * 0.5 - (host % scale).float());
        let is_upright =
            |[dx, dy]: [Float<'b>; 2]| (dx.abs().min(dy.abs()) * 1024.0).le(dx.abs().max(dy.abs()));
        let is_sprite = is_upright(position[0].gradients()) & is_upright(position[1].gradients());
        let moved = |&coordinate: &Float<'b>| {
            let [dx, dy] = coordinate.gradients();
            is_sprite.select(coordinate + (dx * across + dy * down), coordinate)
        };
        position.iter().map(moved).collect()
    }
}

/// Undoes the ALU's `cube` and the division after it, which leave s and t between 1 and 2.
pub fn direction<'b>(s: Float<'b>, t: Float<'b>, face: Float<'b>) -> [Float<'b>; 3] {
    // Just inside the face, so that the host does not choose its neighbour.
    const EDGE: f32 = 1.0 - 1.0 / (1 << 20) as f32;
    let [s, t] = [s, t].map(|it| (it * 2.0 - 3.0).clamp(-EDGE, EDGE));
    let face = face.clamp(0.0, 6.0).truncated() % 6;
    let sign: Float = face.bit(0).select(-1.0, 1.0);
    let by_axis = |on_x: Float<'b>, on_y: Float<'b>, on_z: Float<'b>| -> Float<'b> {
        face.lt(2).select(on_x, face.lt(4).select(on_y, on_z))
    };
    [by_axis(sign, s, s * sign), by_axis(-t, sign, -t), by_axis(-s * sign, t * sign, sign)]
}

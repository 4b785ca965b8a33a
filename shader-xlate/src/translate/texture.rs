//! Texture samples.

use std::array;
use std::mem::offset_of;

use rspirv::spirv::{ImageOperands, Op, Word};

use super::addressing::direction;
use super::interface::{Block, Resources, TextureSource};
use super::machine::{Machine, Vector};
use super::rounding::RoundingMode;
use crate::abi::{
    BlockId, FOLDED_WIDTH, NUDGE, TexelClass, TextureBinding, TextureParameters, TextureShape,
    TextureVariant, first_texture_binding,
};
use crate::builder::{Bool, Builder, Float, ids};
use crate::ir::Effect;
use crate::microcode::{Lanes, TextureInstruction, TextureOp};

/// What a fraction is taken to stay within: a texture pack may replace it with floats.
const FRACTION_LIMIT: f32 = 65_536.0;

/// One instruction's use of its texture.
pub struct Access<'b> {
    pub builder: &'b Builder,
    pub fetch: TextureInstruction,
    pub variant: TextureVariant,
    resources: &'b Resources<'b>,
    source: TextureSource<'b>,
    pub parameters: Block<'b>,
    /// The coordinates as the instruction gives them.
    given: [Float<'b>; 3],
}

/// How a sample's level of detail is found.
enum Level<'b> {
    /// From the neighbouring pixels, perhaps with a bias.
    Implicit(Option<Float<'b>>),
    /// From a horizontal and a vertical gradient.
    Gradients([Vec<Float<'b>>; 2]),
    /// It is given.
    Explicit(Float<'b>),
}

impl<'b> Machine<'b> {
    pub fn texture_instruction(&self, guard: Bool<'b>, fetch: &TextureInstruction) {
        let stored = self.read_register(fetch.source);
        let given = fetch.swizzle.map(|component| stored[usize::from(component)]);
        let zero = self.zero();
        let access = || self.access(fetch, given);
        let fetched = match fetch.op {
            TextureOp::SetLod => return self.lod.set_if(guard, given[0]),
            TextureOp::SetGradientH | TextureOp::SetGradientV => {
                let gradient = self.gradients[usize::from(fetch.op == TextureOp::SetGradientV)];
                return (0..3).for_each(|axis| gradient[axis].set_if(guard, given[axis]));
            }
            _ if !fetch.result.takes_data() => [zero; 4],
            TextureOp::Sample => self.sample(&access()),
            TextureOp::Weights => access().weights(self.is_pixel()),
            TextureOp::BorderFraction => [access().border_fraction(); 4],
            TextureOp::ComputedLod if self.is_pixel() => [access().levels()[1], zero, zero, zero],
            TextureOp::Gradients if self.is_pixel() => {
                let [[x, y], [z, w]] = [given[0].gradients(), given[1].gradients()];
                [x, y, z, w]
            }
            TextureOp::ComputedLod | TextureOp::Gradients => [zero; 4],
        };
        self.write_fetched(guard, &fetch.result, fetched);
    }

    fn access(&self, fetch: &TextureInstruction, given: [Float<'b>; 3]) -> Access<'b> {
        let binding = TextureBinding::of(self.shader.stage(), fetch);
        let place = self.shader.textures().iter().take_while(|&&other| other != binding).count();
        let vectors = self.builder.constant((place * size_of::<TextureParameters>() / 16) as u32);
        Access {
            builder: self.builder,
            fetch: *fetch,
            variant: self.variant.textures[place],
            resources: self.resources,
            source: self.texture_source(place),
            parameters: self.resources.block(BlockId::Textures(self.shader.stage())).skip(vectors),
            given,
        }
    }

    fn texture_source(&self, place: usize) -> TextureSource<'b> {
        if !self.variant.features.bindless_textures() {
            return TextureSource::Binding(
                first_texture_binding(self.shader.stage()) + place as u32,
            );
        }
        let fetches = self.resources.block(BlockId::Fetches(self.shader.stage()));
        TextureSource::Bindless(fetches.word(8 * self.shader.vertex_slots().len() + 4 * place))
    }

    fn sample(&self, access: &Access<'b>) -> Vector<'b> {
        let filtered = match access.variant.shape() {
            TextureShape::Folded => access.sample_folded(),
            TextureShape::Layered => {
                let (position, level) = (access.position(), self.level(access));
                access.blend(2, self.blends_layers(access), |layer| {
                    access.lookup(&[position[0], position[1], layer], &level)
                })
            }
            _ if self.is_sprite(access) => {
                access.lookup(&self.at_guest_pixel(&access.position()), &self.level(access))
            }
            _ => access.lookup(&access.position(), &self.level(access)),
        };
        // What a vertex shader passes on may decide something in the pixel shader.
        let is_loose = self.variant.features.fast_math() || access.variant.shortcuts().smooth();
        access.convert(
            filtered,
            is_loose && self.is_pixel(),
            RoundingMode::of(self.variant.features),
        )
    }

    /// Whether it is a point sample, at a higher resolution, straight from an interpolator.
    fn is_sprite(&self, access: &Access<'b>) -> bool {
        access.variant.shortcuts().at_guest_pixels()
            && access.variant.shape() == TextureShape::Flat
            && access.fetch.takes_derivatives()
            && access.given[..2].iter().all(|it| self.interpolated.contains(&it.id()))
    }

    fn uses_gradients(&self, fetch: &TextureInstruction) -> bool {
        fetch.computed_lod && (self.is_pixel() || fetch.register_gradients)
    }

    fn level(&self, access: &Access<'b>) -> Level<'b> {
        let Access { fetch, parameters, .. } = access;
        let terms = [
            fetch.register_lod.then(|| self.lod.get()),
            (!access.variant.shortcuts().unbiased())
                .then(|| parameters.float(offset_of!(TextureParameters, lod_bias))),
            (fetch.lod_bias != 0.0).then(|| self.builder.constant(fetch.lod_bias)),
        ];
        let bias = terms.into_iter().flatten().reduce(|sum, term| sum + term);
        let lod = bias.unwrap_or(self.zero());
        if !self.uses_gradients(fetch) {
            return Level::Explicit(lod);
        }
        let is_moved = access.variant.has_own_clamps() || self.is_sprite(access);
        if !fetch.register_gradients && !access.variant.skewed() && !is_moved {
            return Level::Implicit(bias);
        }
        let position = access.position();
        let skews = [offset_of!(TextureParameters, skew_h), offset_of!(TextureParameters, skew_v)];
        Level::Gradients([0, 1].map(|direction| {
            let factor = lod.exp2() * parameters.float(skews[direction]);
            let along = |axis: usize| {
                let given = self.gradients[direction][axis].get();
                match access.variant.shape() {
                    _ if !fetch.register_gradients => position[axis].gradients()[direction],
                    _ if axis == 1 && access.variant.one_row() => self.zero(),
                    // A cube's are gradients of the direction, not of s and t.
                    TextureShape::Cube => given,
                    _ => access.normalize(axis, given),
                }
            };
            (0..position.len()).map(|axis| along(axis) * factor).collect()
        }))
    }

    /// Whether a stacked texture is filtered between its layers, if it ever is.
    fn blends_layers(&self, access: &Access<'b>) -> Option<Bool<'b>> {
        let Access { fetch, variant, .. } = access;
        let magnified = variant.blends_magnified();
        if magnified == variant.blends_minified() || !self.uses_gradients(fetch) {
            return magnified.then(|| self.builder.constant(true));
        }
        let [across, down] = match fetch.register_gradients {
            true => self.gradients.map(|gradient| access.denormalize(2, gradient[2].get())),
            false => access.texels(2).gradients(),
        };
        Some(across.abs().max(down.abs()).gt(1.0).is(!magnified))
    }
}

impl<'b> Access<'b> {
    pub fn sampled_image(&self) -> Word {
        self.resources.sampled_image(self.source, self.variant.shape())
    }

    /// The texture's size in host texels.
    pub fn size(&self, axis: usize) -> Float<'b> {
        self.parameters.floats::<3>(offset_of!(TextureParameters, size))[axis]
    }

    /// From the instruction's units to ones in which the texture runs from 0 to 1.
    fn normalize(&self, axis: usize, value: Float<'b>) -> Float<'b> {
        let unit = self.parameters.floats::<3>(offset_of!(TextureParameters, unit))[axis];
        if self.fetch.unnormalized { value * unit } else { value }
    }

    /// From the instruction's units to host texels.
    fn denormalize(&self, axis: usize, value: Float<'b>) -> Float<'b> {
        // Only the width and height of 2D images are ever scaled, and a detour costs precision.
        let is_guest = axis == 2 || self.variant.shape() == TextureShape::Folded;
        match self.fetch.unnormalized && is_guest {
            true => value,
            false => self.normalize(axis, value) * self.size(axis),
        }
    }

    /// A coordinate in host texels, with its offset.
    pub fn texels(&self, axis: usize) -> Float<'b> {
        self.denormalize(axis, self.given[axis]) + (self.fetch.offset[axis] + NUDGE)
    }

    /// A normalized coordinate, with its offset.
    fn coordinate(&self, axis: usize) -> Float<'b> {
        if axis == 1 && self.variant.one_row() {
            return self.builder.constant(0.5);
        }
        let nudge = self.parameters.floats::<3>(offset_of!(TextureParameters, nudge))[axis];
        // Offsets count host texels, so that at a higher resolution a filter that is built from
        // offsets and weights still finds its neighbours.
        let offset = self.fetch.offset[axis];
        let shifts = [
            (offset != 0.0).then(|| self.size(axis).recip() * offset),
            (!self.variant.shortcuts().smooth()).then_some(nudge),
        ];
        let given = self.normalize(axis, self.given[axis]);
        shifts.into_iter().flatten().reduce(|a, b| a + b).map_or(given, |shift| given + shift)
    }

    /// The host's coordinates, without a layer.
    pub fn position(&self) -> Vec<Float<'b>> {
        let (s, t) = (self.coordinate(0), self.coordinate(1));
        match self.variant.shape() {
            TextureShape::Volume => vec![s, t, self.coordinate(2)],
            TextureShape::Cube => direction(s, t, self.given[2] + self.fetch.offset[2]).to_vec(),
            _ => vec![s, t],
        }
    }

    fn lookup(&self, position: &[Float<'b>], level: &Level<'b>) -> Vector<'b> {
        let builder = self.builder;
        let (op, kind, arguments) = match level {
            Level::Implicit(None) => (Op::ImageSampleImplicitLod, ImageOperands::NONE, Vec::new()),
            Level::Implicit(Some(bias)) => {
                (Op::ImageSampleImplicitLod, ImageOperands::BIAS, vec![bias.id()])
            }
            Level::Explicit(lod) => {
                (Op::ImageSampleExplicitLod, ImageOperands::LOD, vec![lod.id()])
            }
            Level::Gradients(both) => {
                let both = both.iter().map(|gradient| builder.join(gradient)).collect();
                (Op::ImageSampleExplicitLod, ImageOperands::GRAD, both)
            }
        };
        let position = self.limit_position(position);
        let mut operands = ids([self.sampled_image(), builder.join(&position)]);
        operands.extend((!kind.is_empty()).then(|| kind.into()));
        operands.extend(ids(arguments));
        let effect = if matches!(level, Level::Implicit(_)) { Effect::Quad } else { Effect::Pure };
        builder.lanes(effect, op, operands)
    }

    fn sample_folded(&self) -> Vector<'b> {
        let width = FOLDED_WIDTH as f32;
        let last = self.size(0) - 1.0;
        let rows = (last * width.recip()).floor() + 1.0;
        let linear = self.variant.blends_magnified().then(|| self.builder.constant(true));
        self.blend(0, linear, |texel| {
            let along = texel * width.recip();
            let position = [along.fract() + 0.5 / width, (along.floor() + 0.5) / rows];
            self.lookup(&position, &Level::Explicit(self.builder.constant(0.0)))
        })
    }

    /// From what the host's sampler gives to what the guest's does. `is_loose` lets a fraction
    /// stay unrounded where that decides nothing.
    fn convert(&self, filtered: Vector<'b>, is_loose: bool, rounding: RoundingMode) -> Vector<'b> {
        let scale: Vector = self.parameters.floats(offset_of!(TextureParameters, scale));
        let snap: Vector = self.parameters.floats(offset_of!(TextureParameters, snap));
        let offset: Vector = self.parameters.floats(offset_of!(TextureParameters, offset));
        array::from_fn(|n| {
            let is_gamma = Lanes(self.variant.gamma()).has(n);
            let value = if is_gamma { gamma_to_linear(filtered[n], rounding) } else { filtered[n] };
            let fraction = value.within(-FRACTION_LIMIT, FRACTION_LIMIT);
            match self.variant.shortcuts().class() {
                TexelClass::General => {
                    (rounding.snapped(value * scale[n], snap[n]) + offset[n]).precise()
                }
                TexelClass::Snapped if !is_gamma => {
                    let rounded = rounding.snapped(fraction, TexelClass::SNAP) - TexelClass::SNAP;
                    if is_loose { rounded.or_unrounded(fraction) } else { rounded.precise() }
                }
                TexelClass::Snapped | TexelClass::Fraction => fraction,
                TexelClass::Float => value,
            }
        })
    }
}

/// The console's curve: four straight pieces from 8 bits to 10, each twice as steep as the last.
fn gamma_to_linear(gamma: Float, rounding: RoundingMode) -> Float {
    let gamma = gamma.saturate();
    let piece = |values: [f32; 4]| -> Float {
        let below: Float = gamma.ge(64.0 / 255.0).select(values[1], values[0]);
        let above: Float = gamma.ge(192.0 / 255.0).select(values[3], values[2]);
        gamma.ge(96.0 / 255.0).select(above, below)
    };
    let slope = piece([1.0, 2.0, 4.0, 8.0]);
    let linear = gamma * 255.0 * slope - piece([0.0, 64.0, 256.0, 1024.0]);
    let carry = (linear * slope * rounding.generous(1.0 / 1024.0)).trunc();
    (linear + carry) * rounding.reciprocal(1023.0)
}

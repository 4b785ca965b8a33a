//! How a texture is bound, and the part of its fetch constant that the shader applies.
//!
//! The view resolves signed components and the swizzle; the sampler filters, wraps and clamps the
//! level of detail. The shader adds every bias of the level of detail, and after filtering applies
//! gamma, biased and integer components, rounding and the exponent bias.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::texture::{self, Anisotropy, Clamp, Filter, Sign, TextureFetch};
use xenos_emu_gpu::types::ShaderStage;

use super::FOLDED_WIDTH;
use super::system::power_of_two;
use crate::microcode::{Dimension, Lanes, TextureInstruction, TextureOp};

/// One combined image sampler of a shader: a fetch constant, as some instructions use it.
#[bitfield(u32)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct TextureBinding {
    /// The fetch constant, 0 to 31.
    #[bits(5)]
    pub constant: u32,
    /// How the instructions understand their coordinates.
    #[bits(2)]
    pub dimension: Dimension,
    /// The instructions' magnification filter.
    #[bits(2)]
    pub mag_filter: Filter,
    /// Their minification filter.
    #[bits(2)]
    pub min_filter: Filter,
    /// Their filter between levels.
    #[bits(2)]
    pub mip_filter: Filter,
    /// Their anisotropic filter.
    #[bits(3)]
    pub anisotropy: Anisotropy,
    /// Their magnification filter between slices.
    #[bits(2)]
    pub volume_mag_filter: Filter,
    /// Their minification filter between slices.
    #[bits(2)]
    pub volume_min_filter: Filter,
    /// Whether they ask for the share of border colour.
    queries_border: bool,
    #[bits(11)]
    __: u32,
}

impl TextureBinding {
    /// Constant 0, read by an instruction that leaves every filter to the constant.
    pub fn plain(dimension: Dimension) -> Self {
        Self::new()
            .with_dimension(dimension)
            .with_mag_filter(Filter::UseFetchConstant)
            .with_min_filter(Filter::UseFetchConstant)
            .with_mip_filter(Filter::UseFetchConstant)
            .with_anisotropy(Anisotropy::UseFetchConstant)
            .with_volume_mag_filter(Filter::UseFetchConstant)
            .with_volume_min_filter(Filter::UseFetchConstant)
    }

    pub(crate) fn of(stage: ShaderStage, fetch: &TextureInstruction) -> Self {
        let has_gradients = fetch.op == TextureOp::ComputedLod
            || fetch.computed_lod && (stage == ShaderStage::Pixel || fetch.register_gradients);
        let between_slices = |filter| match fetch.dimension {
            Dimension::Three => filter,
            _ => Filter::UseFetchConstant,
        };
        Self::new()
            .with_constant(fetch.constant.into())
            .with_dimension(fetch.dimension)
            .with_mag_filter(fetch.mag_filter)
            .with_min_filter(fetch.min_filter)
            .with_mip_filter(match fetch.op {
                TextureOp::ComputedLod => Filter::Linear,
                _ => fetch.mip_filter,
            })
            // Anisotropy would make a point filter linear, and titles point-sample displacement
            // maps whose constants have it on.
            .with_anisotropy(if has_gradients { fetch.aniso_filter } else { Anisotropy::Disabled })
            .with_volume_mag_filter(between_slices(fetch.volume_mag_filter))
            .with_volume_min_filter(between_slices(fetch.volume_min_filter))
            .with_queries_border(fetch.op == TextureOp::BorderFraction)
    }

    /// The fetch constant with these instructions' filters in place of its own.
    #[must_use]
    pub fn override_filters(self, fetch: TextureFetch) -> TextureFetch {
        let filter = |own, theirs| if own == Filter::UseFetchConstant { theirs } else { own };
        let linear = |own, theirs| match own {
            Filter::UseFetchConstant => theirs,
            _ => own == Filter::Linear,
        };
        fetch
            .with_mag_filter(filter(self.mag_filter(), fetch.mag_filter()))
            .with_min_filter(filter(self.min_filter(), fetch.min_filter()))
            .with_mip_filter(filter(self.mip_filter(), fetch.mip_filter()))
            .with_anisotropy(match self.anisotropy() {
                Anisotropy::UseFetchConstant => fetch.anisotropy(),
                own => own,
            })
            .with_volume_mag_linear(linear(self.volume_mag_filter(), fetch.volume_mag_linear()))
            .with_volume_min_linear(linear(self.volume_min_filter(), fetch.volume_min_linear()))
    }
}

/// The kind of view that a binding needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureShape {
    /// A 2D view. A 1D texture is one row.
    Flat,
    /// A 2D array view.
    Layered,
    /// A 3D view.
    Volume,
    /// A cube view.
    Cube,
    /// A 2D view of a long 1D texture's base level, cut into rows of [`FOLDED_WIDTH`].
    Folded,
}

impl TextureShape {
    /// The view through which `binding` reads the texture.
    pub fn of(fetch: &TextureFetch, binding: TextureBinding) -> Self {
        match (binding.dimension(), fetch.dimension()) {
            (Dimension::Cube, _) => Self::Cube,
            (Dimension::Three, texture::Dimension::D3) => Self::Volume,
            (_, texture::Dimension::D1) if fetch.size()[0] > FOLDED_WIDTH => Self::Folded,
            (Dimension::Three, _) => Self::Layered,
            _ => Self::Flat,
        }
    }

    const fn from_bits(bits: u8) -> Self {
        [Self::Flat, Self::Layered, Self::Volume, Self::Cube, Self::Folded][bits as usize % 5]
    }

    const fn into_bits(self) -> u8 {
        self as u8
    }
}

/// The part of a fetch constant that changes a shader's code.
#[bitfield(u16)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct TextureVariant {
    /// The kind of view.
    #[bits(3)]
    pub shape: TextureShape,
    /// The components of the result that take the gamma curve.
    #[bits(4)]
    pub(crate) gamma: u8,
    /// Whether the texture is 1D, so that a second coordinate means nothing.
    pub(crate) one_row: bool,
    /// Whether the two gradients have biases of their own.
    pub(crate) skewed: bool,
    /// Whether the shader blends two layers, or two texels of a folded texture, when magnifying.
    pub(crate) blends_magnified: bool,
    /// The same when minifying.
    pub(crate) blends_minified: bool,
    /// For a border query, the axes that clamp to the border.
    #[bits(3)]
    pub(crate) border_axes: u8,
    /// For a border query, whether the filter is linear.
    pub(crate) border_linear: bool,
    __: bool,
}

impl TextureVariant {
    /// What the code of a shader that reads `fetch` through `binding` depends on.
    pub fn of(fetch: &TextureFetch, binding: TextureBinding) -> Self {
        let fetch = binding.override_filters(*fetch);
        let (shape, signs) = (TextureShape::of(&fetch, binding), fetch.swizzled_signs());
        let gamma: Lanes = (0..4).filter(|&lane| signs[lane] == Sign::Gamma).collect();
        let linear = fetch.mag_filter() == Filter::Linear;
        let blends = match shape {
            TextureShape::Layered if fetch.size()[2] > 1 => {
                [fetch.volume_mag_linear(), fetch.volume_min_linear()]
            }
            TextureShape::Folded => [linear; 2],
            _ => [false; 2],
        };
        let variant = Self::new()
            .with_shape(shape)
            .with_gamma(gamma.0)
            .with_one_row(
                fetch.dimension() == texture::Dimension::D1 && shape != TextureShape::Cube,
            )
            .with_skewed(fetch.gradient_exponents() != [0; 2])
            .with_blends_magnified(blends[0])
            .with_blends_minified(blends[1]);
        if !binding.queries_border() {
            return variant;
        }
        let bordered: Lanes =
            (0..3).filter(|&axis| fetch.clamps()[axis] >= Clamp::Border).collect();
        variant.with_border_axes(bordered.0).with_border_linear(linear)
    }
}

/// The numbers that a shader needs of a fetch constant: a block of the constant window.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TextureParameters {
    /// The size of a host texel, in normalized coordinates. Offsets count these, so that at a
    /// higher resolution a filter built from offsets and weights still finds its neighbours.
    pub(crate) texel: [f32; 3],
    pub(crate) lod_bias: f32,
    /// The size of what an unnormalized coordinate counts.
    pub(crate) unit: [f32; 3],
    /// The factor of the horizontal gradient.
    pub(crate) skew_h: f32,
    /// The size in host texels.
    pub(crate) size: [f32; 3],
    /// The factor of the vertical gradient.
    pub(crate) skew_v: f32,
    /// Each component of the result is `filtered * scale + snap + offset`, summed in that order:
    /// `snap` is large, and rounds off the low bits.
    pub(crate) scale: [f32; 4],
    pub(crate) snap: [f32; 4],
    pub(crate) offset: [f32; 4],
}

impl TextureParameters {
    /// The parameters for a texture whose image is `host_scale` times as wide and high as `fetch`
    /// says.
    pub fn of(fetch: &TextureFetch, binding: TextureBinding, host_scale: u32) -> Self {
        let guest = fetch.size();
        let size = [guest[0] * host_scale, guest[1] * host_scale, guest[2]].map(|n| n as f32);
        let mut counted = guest;
        let levels = fetch.levels();
        if levels.min == levels.max {
            let axes = if TextureShape::of(fetch, binding) == TextureShape::Volume { 3 } else { 2 };
            counted[..axes].iter_mut().for_each(|length| *length = (*length >> levels.min).max(1));
        }
        let filtered = binding.override_filters(*fetch);
        let (signs, swizzle) = (fetch.swizzled_signs(), fetch.swizzle());
        let lanes: [Conversion; 4] = std::array::from_fn(|lane| match swizzle[lane].component() {
            Some(component) => Conversion::of(&filtered, component, signs[lane]),
            None => Conversion::NONE,
        });
        let exponent = power_of_two(fetch.exponent_bias());
        let [skew_h, skew_v] = fetch.gradient_exponents().map(power_of_two);
        Self {
            texel: size.map(f32::recip),
            lod_bias: fetch.lod_bias(),
            unit: counted.map(|length| 1.0 / length as f32),
            skew_h,
            size,
            skew_v,
            scale: lanes.map(|lane| lane.scale * exponent),
            snap: lanes.map(|lane| lane.snap * exponent),
            offset: lanes.map(|lane| (lane.bias - lane.snap) * exponent),
        }
    }
}

/// From what the host's sampler gives for one component to what the guest's does.
#[derive(Clone, Copy)]
struct Conversion {
    scale: f32,
    bias: f32,
    snap: f32,
}

impl Conversion {
    const NONE: Self = Self { scale: 1.0, bias: 0.0, snap: 0.0 };
    const DOUBLED: Self = Self { scale: 2.0, bias: -1.0, snap: 0.0 };

    fn of(fetch: &TextureFetch, component: usize, sign: Sign) -> Self {
        let info = fetch.format().info();
        if !info.is_fixed_point() {
            return if sign == Sign::Biased { Self::DOUBLED } else { Self::NONE };
        }
        let width = info.width(component) as i32;
        let (top, half) = (power_of_two(width) - 1.0, power_of_two(width - 1));
        // Adding this rounds to a multiple of `2^exponent`. Wide components keep all their bits.
        let snap = |exponent| if width <= 16 { 1.5 * power_of_two(23 + exponent) } else { 0.0 };
        // The host's fractions are off in their last bits, which a title's `floor` would show.
        // Some hosts keep only eight bits, so a single texel is rounded to a whole number.
        let step = if reads_one_texel(fetch) { 0 } else { width - 20 };
        let integers = |scale, bias| Self { scale, bias, snap: snap(step) };
        let coarse = width == 1 || info.is_block_compressed();
        match (sign, fetch.integer()) {
            (Sign::Gamma, _) | (Sign::Signed, false) => Self::NONE,
            (Sign::Unsigned, false) => Self { snap: snap(-16), ..Self::NONE },
            (Sign::Unsigned, true) => integers(top, 0.0),
            (Sign::Signed, true) => integers((half - 1.0).max(1.0), 0.0),
            (Sign::Biased, false) if coarse => Self::DOUBLED,
            (Sign::Biased, true) if coarse => {
                let peak = (half - 1.0).max(1.0);
                integers(2.0 * peak, -peak)
            }
            (Sign::Biased, false) => {
                Self { scale: top / (half - 1.0), bias: -half / (half - 1.0), snap: snap(-20) }
            }
            (Sign::Biased, true) => integers(top, -half),
        }
    }
}

/// Whether every filter is a point filter.
fn reads_one_texel(fetch: &TextureFetch) -> bool {
    ![fetch.mag_filter(), fetch.min_filter(), fetch.mip_filter()].contains(&Filter::Linear)
        && fetch.anisotropy().ratio().is_none()
        && !fetch.volume_mag_linear()
        && !fetch.volume_min_linear()
}

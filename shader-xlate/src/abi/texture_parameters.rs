//! The numbers of a fetch constant that a shader applies, before and after the host's sampler.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::texture::{Clamp, Filter, Sign, Swizzle, TextureFetch};

use super::keys::key_enum;
use super::system::power_of_two;
use super::{TextureBinding, TextureShape};

/// Texels added to the coordinates of a point sample. Titles point-sample exactly between two texels and expect the
/// later one, which the host's rounding would give them only some of the time. But 1/1024 of a
/// texel before the edge must still be the earlier one.
pub const NUDGE: f32 = 0.75 / 1024.0;

key_enum! {
    /// What turns the host's sample into the guest's. Most textures need no parameters for that.
    pub TexelClass {
        /// The scale, the snap and the offset of the [`TextureParameters`].
        General,
        /// Fractions, which are rounded to 16 bits unless they take the gamma curve.
        Snapped,
        /// Fractions, as they are.
        Fraction,
        /// Floats, as they are.
        Float,
    }
}

impl TexelClass {
    /// Adding this and taking it off again rounds to 16 fraction bits.
    ///
    /// Its last bit is set, so that ties go to odd numbers. The bytes 127 and 128 lie within a
    /// host's error of a tie, and both belong on the odd side.
    pub const SNAP: f32 = 192f32.next_up();

    /// `fetch` has the instruction's filters.
    pub(super) fn of(fetch: &TextureFetch) -> Self {
        let (signs, swizzle) = (fetch.swizzled_signs(), fetch.swizzle());
        let all_take = |wanted: Conversion| {
            let curved =
                |lane: usize| swizzle[lane].component().is_none() || signs[lane] == Sign::Gamma;
            let mut lanes = Conversion::of_lanes(fetch).into_iter().enumerate();
            fetch.exponent_bias() == 0 && lanes.all(|(lane, it)| it == wanted || curved(lane))
        };
        match (all_take(Conversion::NONE), fetch.format().info().is_fixed_point()) {
            (_, true) if all_take(Conversion { snap: Self::SNAP, ..Conversion::NONE }) => {
                Self::Snapped
            }
            (true, true) => Self::Fraction,
            (true, false) => Self::Float,
            (false, _) => Self::General,
        }
    }
}

/// What a shader does along one axis, for a clamp mode that reaches the border.
#[bitfield(u8)]
#[derive(PartialEq, Eq, Pod, Zeroable)]
pub(crate) struct OwnClamp {
    /// It mirrors the coordinate once.
    pub is_mirrored: bool,
    /// It stops the coordinate at the texture's rim.
    pub stops_halfway: bool,
    /// It decides what is border, for the layers of a stack or for a query.
    pub is_bordered: bool,
    #[bits(5)]
    __: u8,
}

impl OwnClamp {
    /// `fetch` has the instruction's filters.
    pub(super) fn of(fetch: &TextureFetch, binding: TextureBinding) -> [Self; 3] {
        let (shape, is_query) = (TextureShape::of(fetch, binding), binding.queries_border());
        // A query looks at one level only.
        let clamps = if is_query { fetch.with_max_level(0) } else { *fetch }.host_clamps();
        let axes = match shape {
            TextureShape::Volume | TextureShape::Layered => 3,
            TextureShape::Flat => 2,
            TextureShape::Folded if is_query => 1,
            TextureShape::Folded | TextureShape::Cube => 0,
        };
        std::array::from_fn(|axis| {
            let clamp = if axis < axes { clamps[axis] } else { Clamp::Edge };
            let decides = is_query || axis == 2 && shape == TextureShape::Layered;
            Self::new()
                .with_is_mirrored(matches!(
                    clamp,
                    Clamp::MirrorOnceHalfway | Clamp::MirrorOnceBorder
                ))
                .with_stops_halfway(matches!(clamp, Clamp::Halfway | Clamp::MirrorOnceHalfway))
                .with_is_bordered(decides && clamp >= Clamp::Halfway)
        })
    }
}

/// The first bit of each field, for shaders to decode it.
impl OwnClamp {
    pub const MIRRORED: u32 = Self::IS_MIRRORED_OFFSET as u32;
    pub const HALFWAY: u32 = Self::STOPS_HALFWAY_OFFSET as u32;
    pub const BORDERED: u32 = Self::IS_BORDERED_OFFSET as u32;
}

/// The numbers that a shader needs of a fetch constant: a block of the constant window.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TextureParameters {
    /// [`NUDGE`] host texels in normalized coordinates, or 0 if the filters are linear.
    pub(crate) nudge: [f32; 3],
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
    /// For the axis that the shader addresses itself: the texels after which it repeats, or 0.
    pub(crate) period: f32,
    /// 1 if it is mirrored about its start.
    pub(crate) is_mirrored: u32,
    pub(crate) own_clamps: [OwnClamp; 3],
    padding: u8,
    /// What lies outside the layers of a stack: each component of the sample, in halves.
    pub(crate) border: [u8; 4],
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
        let lanes = Conversion::of_lanes(&filtered);
        let exponent = power_of_two(fetch.exponent_bias());
        let [skew_h, skew_v] = fetch.gradient_exponents().map(power_of_two);
        let axis = if TextureShape::of(fetch, binding) == TextureShape::Folded { 0 } else { 2 };
        let (lengths, is_mirrored) = match fetch.clamps()[axis] {
            Clamp::Repeat => (1.0, false),
            Clamp::MirroredRepeat => (2.0, true),
            Clamp::Edge | Clamp::Halfway | Clamp::Border => (0.0, false),
            _ => (0.0, true),
        };
        // Zero where it cannot matter, so that more textures share their parameters.
        let is_own = matches!(
            TextureShape::of(fetch, binding),
            TextureShape::Folded | TextureShape::Layered
        );
        let own_clamps = OwnClamp::of(&filtered, binding);
        let border = |source: Swizzle| {
            source.component().map_or(2 * u8::from(source.is_one()), |n| fetch.border_halves()[n])
        };
        Self {
            own_clamps,
            border: if own_clamps[2].is_bordered() { fetch.swizzle().map(border) } else { [0; 4] },
            period: if is_own { lengths * size[axis] } else { 0.0 },
            is_mirrored: (is_own && is_mirrored).into(),
            padding: 0,
            nudge: size.map(|length| if is_smooth(&filtered) { 0.0 } else { NUDGE / length }),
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
#[derive(Clone, Copy, PartialEq)]
struct Conversion {
    scale: f32,
    bias: f32,
    snap: f32,
}

impl Conversion {
    const NONE: Self = Self { scale: 1.0, bias: 0.0, snap: 0.0 };
    const DOUBLED: Self = Self { scale: 2.0, bias: -1.0, snap: 0.0 };

    fn of_lanes(fetch: &TextureFetch) -> [Self; 4] {
        let (signs, swizzle) = (fetch.swizzled_signs(), fetch.swizzle());
        std::array::from_fn(|lane| match swizzle[lane].component() {
            Some(component) => Self::of(fetch, component, signs[lane]),
            None => Self::NONE,
        })
    }

    fn of(fetch: &TextureFetch, component: usize, sign: Sign) -> Self {
        let info = fetch.format().info();
        if fetch.format().is_expanded() && !fetch.integer() {
            // The 16.16 number is read as a fraction of 32 bits.
            let exponent = if sign == Sign::Signed { -15 } else { -16 };
            return Self { scale: power_of_two(exponent), ..Self::NONE };
        }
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
            (Sign::Signed, false) if fetch.signed_without_zero() && !coarse => {
                Self { scale: 2.0 * (half - 1.0) / top, bias: top.recip(), snap: 0.0 }
            }
            (Sign::Gamma, _) | (Sign::Signed, false) => Self::NONE,
            // A fraction widens by repeating its bits: to 10 or 12 bits, to 16, or to 20 and more.
            (Sign::Unsigned, false) => match width {
                _ if info.width(0) >= 10 => Self::NONE,
                5 | 6 if reads_one_texel(fetch) => Self { snap: snap(-2 * width), ..Self::NONE },
                _ => Self { snap: TexelClass::SNAP, ..Self::NONE },
            },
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

/// Whether a small change of the coordinates always makes a small change of the sample.
pub(super) fn is_smooth(fetch: &TextureFetch) -> bool {
    [fetch.mag_filter(), fetch.min_filter()] == [Filter::Linear; 2]
}

/// Whether every filter is a point filter.
fn reads_one_texel(fetch: &TextureFetch) -> bool {
    ![fetch.mag_filter(), fetch.min_filter(), fetch.mip_filter()].contains(&Filter::Linear)
        && fetch.anisotropy().ratio().is_none()
        && !fetch.volume_mag_linear()
        && !fetch.volume_min_linear()
}

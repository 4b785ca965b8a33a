//! The texture fetch constant: six words that describe a texture and its sampler.

use std::array;

use bytemuck::{Pod, Zeroable};

use super::{Anisotropy, BorderColor, Clamp, Filter, Sign, Swizzle, TextureFormat, field_enum};
use crate::types::Endian;

field_enum! {
    /// How a texture's texels are arranged.
    Dimension {
        /// One row.
        D1,
        /// An image, or a stack of them.
        D2,
        /// A volume.
        D3,
        /// Six faces.
        Cube,
    }
}

/// A texture fetch constant. Any bits decode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct TextureFetch([u32; 6]);

/// The levels of a texture that exist, and those that a fetch may choose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Levels {
    /// The first level in memory: 0, or 1 where the guest has not supplied the base level.
    pub first: u32,
    /// The least level of detail; at least `first`.
    pub min: u32,
    /// The greatest level of detail, and the last level in memory; at least `min`.
    pub max: u32,
}

/// A field's place: its word, its lowest bit and its width.
#[derive(Clone, Copy)]
struct Bits(usize, u32, u32);

/// A type that a field holds.
trait Field {
    fn decode(bits: u32, width: u32) -> Self;
    fn encode(self, width: u32) -> u32;
}

macro_rules! field_types {
    ($($type:ty),* => |$bits:ident, $width:tt| $decode:expr) => {$(
        impl Field for $type {
            fn decode($bits: u32, $width: u32) -> Self {
                $decode
            }
            fn encode(self, _: u32) -> u32 {
                self as u32
            }
        }
    )*};
}

field_types!(u32 => |bits, _| bits);
field_types!(bool => |bits, _| bits != 0);
field_types!(i32 => |bits, width| (bits << (32 - width)) as i32 >> (32 - width));
field_types!(Anisotropy, BorderColor, Clamp, Dimension, Endian, Filter, Sign, Swizzle, TextureFormat
    => |bits, _| Self::from_bits(bits as _));

/// Arrays are packed with their first element lowest.
impl<T: Field, const N: usize> Field for [T; N] {
    fn decode(bits: u32, width: u32) -> Self {
        let each = width / N as u32;
        array::from_fn(|i| T::decode(bits >> (i as u32 * each) & low_bits(each), each))
    }
    fn encode(self, width: u32) -> u32 {
        let each = width / N as u32;
        let place = |(i, value): (u32, T)| (value.encode(each) & low_bits(each)) << (i * each);
        (0..).zip(self).map(place).sum()
    }
}

const fn low_bits(width: u32) -> u32 {
    (1 << width) - 1
}

macro_rules! fields {
    ($($(#[$doc:meta])* $get:ident, $with:ident: $type:ty = $bits:expr;)*) => {
        impl TextureFetch {
            $(
                $(#[$doc])*
                #[inline]
                pub fn $get(&self) -> $type {
                    self.get($bits)
                }

                #[doc = concat!("A copy with another [`Self::", stringify!($get), "`].")]
                #[inline]
                #[must_use]
                pub fn $with(self, value: $type) -> Self {
                    self.with($bits, value)
                }
            )*

            /// Every field by name, for listings.
            pub fn fields(&self) -> Vec<(&'static str, String)> {
                let size = ("size", format!("{:?}", self.size()));
                vec![size, $((stringify!($get), format!("{:?}", self.$get())),)*]
            }
        }
    };
}

fields! {
    /// 2 for a texture and 3 for vertices; 0 and 1 are the same, marked invalid.
    kind, with_kind: u32 = Bits(0, 0, 2);
    /// The sign of each component, before the swizzle.
    signs, with_signs: [Sign; 4] = Bits(0, 2, 8);
    /// What lies outside the texture along each axis.
    clamps, with_clamps: [Clamp; 3] = Bits(0, 10, 9);
    /// Whether signed fractions are (2n + 1) / (2^w - 1), which has no zero.
    signed_without_zero, with_signed_without_zero: bool = Bits(0, 19, 1);
    /// The base level's row pitch, in units of 32 texels.
    pitch_tiles, with_pitch_tiles: u32 = Bits(0, 22, 9);
    /// Whether blocks are tiled, not stored row by row.
    tiled, with_tiled: bool = Bits(0, 31, 1);

    /// The format of the texels.
    format, with_format: TextureFormat = Bits(1, 0, 6);
    /// The byte order in memory.
    endian, with_endian: Endian = Bits(1, 6, 2);
    /// The size of the cache's requests to memory; a hint.
    request_size, with_request_size: u32 = Bits(1, 8, 2);
    /// Whether a 2D texture has layers.
    stacked, with_stacked: bool = Bits(1, 10, 1);
    /// Whether point sampling clamps as OpenGL does, not as Direct3D does.
    opengl_clamp, with_opengl_clamp: bool = Bits(1, 11, 1);
    /// The physical page of the base level; 0 for none.
    base_page, with_base_page: u32 = Bits(1, 12, 17);

    /// Whether a fixed-point texture gives integers, not fractions.
    integer, with_integer: bool = Bits(3, 0, 1);
    /// Where each component of the result comes from.
    swizzle, with_swizzle: [Swizzle; 4] = Bits(3, 1, 12);
    /// The result is multiplied by two to this power.
    exponent_bias, with_exponent_bias: i32 = Bits(3, 13, 6);
    /// The magnification filter.
    mag_filter, with_mag_filter: Filter = Bits(3, 19, 2);
    /// The minification filter.
    min_filter, with_min_filter: Filter = Bits(3, 21, 2);
    /// The filter between levels.
    mip_filter, with_mip_filter: Filter = Bits(3, 23, 2);
    /// The anisotropic filter.
    anisotropy, with_anisotropy: Anisotropy = Bits(3, 25, 3);
    /// The shape of a programmable filter kernel.
    arbitrary_filter, with_arbitrary_filter: u32 = Bits(3, 28, 3);
    /// Whether the image is stored with a border of one texel.
    has_border_texels, with_border_texels: bool = Bits(3, 31, 1);

    /// Whether magnification blends between slices or layers.
    volume_mag_linear, with_volume_mag_linear: bool = Bits(4, 0, 1);
    /// Whether minification blends between slices or layers.
    volume_min_linear, with_volume_min_linear: bool = Bits(4, 1, 1);
    /// The least level, as written; see [`Self::levels`].
    min_level, with_min_level: u32 = Bits(4, 2, 4);
    /// The greatest level, as written; see [`Self::levels`].
    max_level, with_max_level: u32 = Bits(4, 6, 4);
    /// Whether anisotropy applies when magnifying, and when minifying.
    anisotropic_walk, with_anisotropic_walk: [bool; 2] = Bits(4, 10, 2);
    /// The bias of the level of detail, in 32nds of a level.
    lod_bias_32nds, with_lod_bias_32nds: i32 = Bits(4, 12, 10);
    /// The horizontal and the vertical gradient are multiplied by two to these powers.
    gradient_exponents, with_gradient_exponents: [i32; 2] = Bits(4, 22, 10);

    /// The colour of the border.
    border_color, with_border_color: BorderColor = Bits(5, 0, 2);
    /// Whether the border's alpha is 1, whatever its colour.
    opaque_border, with_opaque_border: bool = Bits(5, 2, 1);
    /// How far trilinear filtering leans to the nearer level; a hint.
    trilinear_clamp, with_trilinear_clamp: u32 = Bits(5, 3, 2);
    /// The bias of the anisotropic ratio; a hint.
    anisotropy_bias, with_anisotropy_bias: i32 = Bits(5, 5, 4);
    /// How the texels are arranged.
    dimension, with_dimension: Dimension = Bits(5, 9, 2);
    /// Whether the levels of 16 texels or fewer share one image.
    packed_mips, with_packed_mips: bool = Bits(5, 11, 1);
    /// The physical page of level 1; 0 for none.
    mip_page, with_mip_page: u32 = Bits(5, 12, 17);
}

impl TextureFetch {
    /// The [`Self::kind`] of a valid texture.
    pub const TEXTURE: u32 = 2;

    /// Takes the six words as the registers hold them.
    #[inline]
    pub const fn from_words(words: [u32; 6]) -> Self {
        Self(words)
    }

    /// The six words.
    #[inline]
    pub const fn words(&self) -> [u32; 6] {
        self.0
    }

    /// Whether the slot describes a texture. Titles sample ones that are marked invalid.
    pub fn is_texture(&self) -> bool {
        self.kind() & 1 == 0
    }

    /// The address of the base level; 0 for none.
    pub fn base_address(&self) -> u32 {
        self.base_page() << 12
    }

    /// The address of level 1; 0 for none.
    pub fn mip_address(&self) -> u32 {
        self.mip_page() << 12
    }

    /// The base level's row pitch, in texels.
    pub fn pitch(&self) -> u32 {
        self.pitch_tiles() * 32
    }

    /// The bias of the level of detail, in levels.
    pub fn lod_bias(&self) -> f32 {
        self.lod_bias_32nds() as f32 / 32.0
    }

    /// The width, the height, and the count of slices, layers or faces. None is zero.
    pub fn size(&self) -> [u32; 3] {
        let [width, height, depth] = self.size_fields().map(|bits| self.get::<u32>(bits) + 1);
        match self.dimension() {
            Dimension::Cube => [width, height, 6],
            Dimension::D2 if !self.stacked() => [width, height, 1],
            _ => [width, height, depth],
        }
    }

    /// A copy with another [`Self::size`]. Set the dimension first: it decides the encoding.
    #[must_use]
    pub fn with_size(mut self, size: [u32; 3]) -> Self {
        self.0[2] = 0;
        for (bits, length) in self.size_fields().into_iter().zip(size) {
            self = self.with(bits, length.saturating_sub(1));
        }
        self.with_stacked(self.dimension() == Dimension::D2 && size[2] > 1)
    }

    /// The sign of each component of the result. The constants 0 and 1 are unsigned.
    pub fn swizzled_signs(&self) -> [Sign; 4] {
        let signs = self.signs();
        self.swizzle().map(|source| source.component().map_or(Sign::Unsigned, |c| signs[c]))
    }

    /// The border's colour before the swizzle, each component in halves.
    pub fn border_halves(&self) -> [u8; 4] {
        let [x, y, z, w] = match self.border_color() {
            BorderColor::Black => [0; 4],
            BorderColor::White => [2; 4],
            BorderColor::CrYCbBlack => [1, 0, 1, 0],
            BorderColor::YCrCbBlack => [0, 1, 1, 0],
        };
        [x, y, z, if self.opaque_border() { 2 } else { w }]
    }

    /// The clamp modes as a host applies them. Each from [`Clamp::Halfway`] on reaches the border.
    ///
    /// A point sample that is clamped halfway reads the edge. So does an axis that the texture
    /// lacks. A host mirrors once before a border by folding the coordinate at the first texel's
    /// centre, which it knows only for a single level of a texture that is no cube.
    pub fn host_clamps(&self) -> [Clamp; 3] {
        let (dimension, levels) = (self.dimension(), self.levels());
        array::from_fn(|axis| {
            let (is_linear, can_fold) = match (axis, dimension) {
                (2, Dimension::D2) if self.size()[2] > 1 => {
                    (self.volume_mag_linear() && self.volume_min_linear(), true)
                }
                (1.., Dimension::D1) | (2, Dimension::D2 | Dimension::Cube) => return Clamp::Edge,
                _ => (
                    [self.mag_filter(), self.min_filter()] == [Filter::Linear; 2],
                    levels.min == levels.max && dimension != Dimension::Cube,
                ),
            };
            match self.clamps()[axis] {
                Clamp::Halfway if !is_linear => Clamp::Edge,
                Clamp::MirrorOnceHalfway if !is_linear || !can_fold => Clamp::MirrorOnceEdge,
                Clamp::MirrorOnceBorder if !can_fold => Clamp::MirrorOnceEdge,
                clamp => clamp,
            }
        })
    }

    /// The level from which all smaller ones share one image, if they do.
    pub fn tail_level(&self) -> Option<u32> {
        let [width, height, _] = self.size();
        let packed = self.packed_mips() && self.dimension() != Dimension::D1;
        packed.then(|| width.min(height).next_power_of_two().ilog2().saturating_sub(4))
    }

    /// The level limits, cut down to what the size allows and to what has an address.
    pub fn levels(&self) -> Levels {
        let (base, mips) = (self.base_page(), self.mip_page());
        let all_at_base = base != 0 && self.tail_level() == Some(0);
        if mips == 0 && !all_at_base {
            return Levels::default();
        }
        let [width, height, depth] = self.size();
        let depth = if self.dimension() == Dimension::D3 { depth } else { 1 };
        let smallest = width.max(height).max(depth).ilog2();
        let min = self.min_level().min(smallest);
        let max = self.max_level().clamp(min, smallest);
        // Until a streamed base level arrives, Direct3D gives it no address, or that of the mips.
        let base_missing = base == 0 || (base == mips && min > 0 && !all_at_base);
        let first = u32::from(base_missing && max > 0);
        Levels { first, min: min.max(first), max }
    }

    /// Only the fields that say which bytes hold which texel, in a canonical form: two constants
    /// that give the same value share their texels.
    #[must_use]
    pub fn storage(&self) -> Self {
        let Levels { first, max, .. } = self.levels();
        let has_base = first == 0;
        let all_at_base = has_base && self.tail_level() == Some(0);
        let can_tile = self.format().info().block_bytes.is_power_of_two();
        Self::default()
            .with_kind(if self.is_texture() { Self::TEXTURE } else { self.kind() })
            .with_dimension(self.dimension())
            .with_size(self.size())
            .with_format(self.format().base())
            .with_endian(self.endian())
            .with_tiled(self.tiled() && can_tile && self.dimension() != Dimension::D1)
            .with_packed_mips(self.tail_level().is_some_and(|tail| tail <= max))
            .with_pitch_tiles(if has_base { self.pitch_tiles() } else { 0 })
            .with_base_page(if has_base { self.base_page() } else { 0 })
            .with_mip_page(if max > 0 && !all_at_base { self.mip_page() } else { 0 })
            .with_max_level(max)
    }

    fn size_fields(&self) -> [Bits; 3] {
        match self.dimension() {
            Dimension::D1 => [Bits(2, 0, 24), Bits(2, 0, 0), Bits(2, 0, 0)],
            Dimension::D2 | Dimension::Cube => [Bits(2, 0, 13), Bits(2, 13, 13), Bits(2, 26, 6)],
            Dimension::D3 => [Bits(2, 0, 11), Bits(2, 11, 11), Bits(2, 22, 10)],
        }
    }

    #[inline]
    fn get<T: Field>(&self, Bits(word, lowest, width): Bits) -> T {
        T::decode(self.0[word] >> lowest & low_bits(width), width)
    }

    #[inline]
    fn with(mut self, Bits(word, lowest, width): Bits, value: impl Field) -> Self {
        let mask = low_bits(width) << lowest;
        self.0[word] = self.0[word] & !mask | value.encode(width) << lowest & mask;
        self
    }
}

//! How a texture is bound, and the part of its fetch constant that the shader applies.
//!
//! The view resolves signed components and the swizzle; the sampler filters, wraps and clamps the
//! level of detail. The shader adds every bias of the level of detail, and after filtering applies
//! gamma, biased and integer components, rounding and the exponent bias.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::texture::{self, Filter, Sign, TextureFetch};

use super::texture_parameters::{OwnClamp, is_smooth};
use super::{FOLDED_WIDTH, TexelClass, TextureBinding};
use crate::microcode::{Dimension, Lanes};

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

    const ALL: [Self; 5] = [Self::Flat, Self::Layered, Self::Volume, Self::Cube, Self::Folded];

    const fn from_bits(bits: u8) -> Self {
        Self::ALL[bits as usize % Self::ALL.len()]
    }

    const fn into_bits(self) -> u8 {
        self as u8
    }
}

/// The part of a fetch constant that changes a shader's code.
#[bitfield(u16)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct TextureVariant {
    /// The kind of view. The codes past the last repeat the first three, with
    /// [clamps of the shader's own](Self::has_own_clamps).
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
    /// A [`BorderQuery`] or the [`Shortcuts`] of a sample, since no binding is for both.
    #[bits(5)]
    particulars: u8,
}

/// What a query for the share of border colour depends on.
#[bitfield(u8)]
pub(crate) struct BorderQuery {
    /// The axes that clamp to the border.
    #[bits(3)]
    pub axes: u8,
    /// Whether the filter is linear.
    pub linear: bool,
    #[bits(4)]
    __: u8,
}

/// What a sample can leave out. With no bit set it leaves out nothing, and suits every texture.
#[bitfield(u8)]
pub(crate) struct Shortcuts {
    #[bits(2)]
    pub class: TexelClass,
    /// Whether the fetch constant adds nothing to the level of detail.
    pub unbiased: bool,
    /// Whether coordinates need no nudge.
    pub smooth: bool,
    /// Whether a sprite's point samples are taken where the guest's pixel has its centre.
    pub at_guest_pixels: bool,
    #[bits(3)]
    __: u8,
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
        let own_clamps = OwnClamp::of(&fetch, binding);
        let is_own = !binding.queries_border() && own_clamps != [OwnClamp::new(); 3];
        let code = shape as usize + if is_own { TextureShape::ALL.len() } else { 0 };
        let variant = Self::from_bits(code as u16)
            .with_gamma(gamma.0)
            .with_one_row(
                fetch.dimension() == texture::Dimension::D1 && shape != TextureShape::Cube,
            )
            .with_skewed(fetch.gradient_exponents() != [0; 2])
            .with_blends_magnified(blends[0])
            .with_blends_minified(blends[1]);
        variant.with_particulars(if binding.queries_border() {
            let bordered: Lanes = (0..3).filter(|&axis| own_clamps[axis].is_bordered()).collect();
            BorderQuery::new().with_axes(bordered.0).with_linear(linear).into_bits()
        } else {
            let shortcuts = Shortcuts::new().with_class(TexelClass::of(&fetch));
            shortcuts
                .with_smooth(is_smooth(&fetch))
                .with_unbiased(fetch.lod_bias() == 0.0)
                .into_bits()
        })
    }

    /// The same at a higher resolution, for a texture that has the guest's.
    #[must_use]
    pub fn unscaled(self, binding: TextureBinding) -> Self {
        let (shortcuts, is_flat) = (self.shortcuts(), self.shape() == TextureShape::Flat);
        let snaps = is_flat && !shortcuts.smooth() && !binding.queries_border();
        if snaps {
            self.with_particulars(shortcuts.with_at_guest_pixels(true).into_bits())
        } else {
            self
        }
    }

    /// Whether a shader reads none of the texture's [`super::TextureParameters`], unless it
    /// [measures its textures](crate::Shader::measures_textures).
    #[inline]
    pub fn is_plain(self) -> bool {
        let shortcuts = self.shortcuts();
        matches!(self.shape(), TextureShape::Flat | TextureShape::Volume | TextureShape::Cube)
            && !self.skewed()
            && !self.has_own_clamps()
            && shortcuts.class() != TexelClass::General
            && shortcuts.unbiased()
            && shortcuts.smooth()
    }

    /// A longer variant that suits the same texture.
    #[must_use]
    pub fn without_shortcuts(self, binding: TextureBinding) -> Self {
        let kept = Shortcuts::new().with_at_guest_pixels(self.shortcuts().at_guest_pixels());
        if binding.queries_border() { self } else { self.with_particulars(kept.into_bits()) }
    }

    /// Whether the shader applies a clamp mode that no sampler has.
    #[inline]
    pub(crate) fn has_own_clamps(self) -> bool {
        usize::from(self.into_bits()) % (1 << Self::SHAPE_BITS) >= TextureShape::ALL.len()
    }

    pub(crate) fn border_query(self) -> BorderQuery {
        BorderQuery::from_bits(self.particulars())
    }

    pub(crate) fn shortcuts(self) -> Shortcuts {
        Shortcuts::from_bits(self.particulars())
    }
}

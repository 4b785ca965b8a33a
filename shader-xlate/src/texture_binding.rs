//! A fetch constant, as a shader's instructions use it.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::texture::{self, Anisotropy, Filter, Swizzle, TextureFetch, TextureFormat};
use xenos_emu_gpu::types::ShaderStage;

use crate::microcode::{Dimension, TextureInstruction, TextureOp};

/// The most texture bindings that one shader may have.
pub const MAX_TEXTURES: usize = 32;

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
    pub(crate) queries_border: bool,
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

    /// The kind of texture that such instructions read most often, to translate a shader before any
    /// draw has used it. It has no memory.
    pub fn usual_texture(self) -> TextureFetch {
        let (dimension, size) = match self.dimension() {
            Dimension::One | Dimension::Two => (texture::Dimension::D2, [32, 32, 1]),
            Dimension::Three => (texture::Dimension::D3, [32, 32, 4]),
            Dimension::Cube => (texture::Dimension::Cube, [32, 32, 6]),
        };
        TextureFetch::default()
            .with_kind(TextureFetch::TEXTURE)
            .with_dimension(dimension)
            .with_size(size)
            .with_format(TextureFormat::K8_8_8_8)
            .with_swizzle(Swizzle::IDENTITY)
            .with_mag_filter(Filter::Linear)
            .with_min_filter(Filter::Linear)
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

//! Sizes and aspects of Vulkan formats.

use ash::vk::{self, Format as F, ImageAspectFlags as Aspects};

/// The unit in which a format is laid out in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelBlock {
    /// Its size.
    pub bytes: u32,
    /// Its width and height in texels.
    pub side: u32,
}

/// Runs of formats with one block: the first, the last, bytes and side.
const BLOCKS: &[(F, F, u32, u32)] = &[
    (F::R4G4_UNORM_PACK8, F::R4G4_UNORM_PACK8, 1, 1),
    (F::R4G4B4A4_UNORM_PACK16, F::A1R5G5B5_UNORM_PACK16, 2, 1),
    (F::A4R4G4B4_UNORM_PACK16, F::A4B4G4R4_UNORM_PACK16, 2, 1),
    (F::R8_UNORM, F::R8_SRGB, 1, 1),
    (F::R8G8_UNORM, F::R8G8_SRGB, 2, 1),
    (F::R8G8B8A8_UNORM, F::A2B10G10R10_SINT_PACK32, 4, 1),
    (F::R16_UNORM, F::R16_SFLOAT, 2, 1),
    (F::R16G16_UNORM, F::R16G16_SFLOAT, 4, 1),
    (F::R16G16B16A16_UNORM, F::R16G16B16A16_SFLOAT, 8, 1),
    (F::R32_UINT, F::R32_SFLOAT, 4, 1),
    (F::R32G32_UINT, F::R32G32_SFLOAT, 8, 1),
    (F::R32G32B32A32_UINT, F::R32G32B32A32_SFLOAT, 16, 1),
    (F::B10G11R11_UFLOAT_PACK32, F::E5B9G9R9_UFLOAT_PACK32, 4, 1),
    (F::D16_UNORM, F::D16_UNORM, 2, 1),
    (F::X8_D24_UNORM_PACK32, F::D32_SFLOAT, 4, 1),
    (F::D24_UNORM_S8_UINT, F::D32_SFLOAT_S8_UINT, 4, 1),
    (F::BC1_RGB_UNORM_BLOCK, F::BC1_RGBA_SRGB_BLOCK, 8, 4),
    (F::BC2_UNORM_BLOCK, F::BC3_SRGB_BLOCK, 16, 4),
    (F::BC4_UNORM_BLOCK, F::BC4_SNORM_BLOCK, 8, 4),
    (F::BC5_UNORM_BLOCK, F::BC7_SRGB_BLOCK, 16, 4),
];

impl TexelBlock {
    /// The block of a format's colour or depth, if it is one that this crate can copy.
    pub fn of(format: vk::Format) -> Option<Self> {
        let run = BLOCKS.iter().find(|(first, last, ..)| (*first..=*last).contains(&format));
        run.map(|&(.., bytes, side)| Self { bytes, side })
    }

    /// The size of `extent` texels, tightly packed.
    pub fn size_of(self, extent: vk::Extent3D) -> u64 {
        let blocks = |texels: u32| u64::from(texels.div_ceil(self.side));
        blocks(extent.width)
            * blocks(extent.height)
            * u64::from(extent.depth)
            * u64::from(self.bytes)
    }
}

pub(crate) fn is_compressed(format: vk::Format) -> bool {
    TexelBlock::of(format).is_some_and(|block| block.side > 1)
}

pub(crate) fn aspects(format: vk::Format) -> Aspects {
    match format {
        F::D16_UNORM | F::X8_D24_UNORM_PACK32 | F::D32_SFLOAT => Aspects::DEPTH,
        F::S8_UINT => Aspects::STENCIL,
        F::D16_UNORM_S8_UINT | F::D24_UNORM_S8_UINT | F::D32_SFLOAT_S8_UINT => {
            Aspects::DEPTH | Aspects::STENCIL
        }
        _ => Aspects::COLOR,
    }
}

pub(crate) fn all_of(aspect_mask: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect_mask)
        .level_count(vk::REMAINING_MIP_LEVELS)
        .layer_count(vk::REMAINING_ARRAY_LAYERS)
}

pub(crate) fn all_color() -> vk::ImageSubresourceRange {
    all_of(vk::ImageAspectFlags::COLOR)
}

//! The formats that a texture file may hold.

use ddsfile::DxgiFormat;
use ktx2::Format;

use crate::texture::Encoding;

/// One format, with its names in each kind of file.
#[derive(Debug, PartialEq, Eq)]
pub struct FileFormat {
    /// The plain name comes first. An sRGB one reads the same: the guest says what is gamma.
    pub(super) ktx: &'static [Format],
    pub(super) dxgi: &'static [DxgiFormat],
    /// Texels along each side of a block.
    pub block_side: u32,
    /// Bytes in a block.
    pub block_bytes: u32,
    /// Components in a texel.
    pub components: u8,
}

impl FileFormat {
    /// The `VkFormat`.
    pub fn vulkan(&self) -> i32 {
        self.ktx[0].value() as i32
    }

    pub(super) fn of_ktx(format: Format) -> Option<&'static Self> {
        FORMATS.iter().find(|row| row.ktx.contains(&format))
    }

    pub(super) fn of_dxgi(format: DxgiFormat) -> Option<&'static Self> {
        FORMATS.iter().find(|row| row.dxgi.contains(&format))
    }

    /// The format whose blocks are those of a guest encoding.
    pub(super) fn of_blocks(encoding: Encoding) -> Option<&'static Self> {
        Self::of_dxgi(match encoding {
            Encoding::Dxt1 => DxgiFormat::BC1_UNorm,
            Encoding::Dxt3 => DxgiFormat::BC2_UNorm,
            Encoding::Dxt5 => DxgiFormat::BC3_UNorm,
            Encoding::Dxt5A => DxgiFormat::BC4_UNorm,
            Encoding::Dxn => DxgiFormat::BC5_UNorm,
            _ => return None,
        })
    }
}

macro_rules! formats {
    ($($side:literal $bytes:literal $components:literal:
        $($ktx:ident)+ / $($dxgi:ident)+;)*) => {
        static FORMATS: &[FileFormat] = &[$(FileFormat {
            ktx: &[$(Format::$ktx),+],
            dxgi: &[$(DxgiFormat::$dxgi),+],
            block_side: $side,
            block_bytes: $bytes,
            components: $components,
        }),*];
    };
}

pub(super) static BYTES: &FileFormat = &FORMATS[0];
pub(super) static FLOATS: &FileFormat = &FORMATS[1];
pub(super) static SHORTS: &FileFormat = &FORMATS[2];
pub(super) static SIGNED_BYTES: &FileFormat = &FORMATS[3];

// The block's side and bytes, and the components; then the names in KTX2 and in DDS files.
formats! {
    1 4 4: R8G8B8A8_UNORM R8G8B8A8_SRGB / R8G8B8A8_UNorm R8G8B8A8_UNorm_sRGB R8G8B8A8_Typeless;
    1 16 4: R32G32B32A32_SFLOAT / R32G32B32A32_Float;
    1 8 4: R16G16B16A16_UNORM / R16G16B16A16_UNorm;
    1 4 4: R8G8B8A8_SNORM / R8G8B8A8_SNorm;
    1 4 4: B8G8R8A8_UNORM B8G8R8A8_SRGB / B8G8R8A8_UNorm B8G8R8A8_UNorm_sRGB B8G8R8A8_Typeless;
    1 1 1: R8_UNORM R8_SRGB / R8_UNorm;
    1 1 1: R8_SNORM / R8_SNorm;
    1 2 2: R8G8_UNORM R8G8_SRGB / R8G8_UNorm;
    1 2 2: R8G8_SNORM / R8G8_SNorm;
    1 4 4: A2B10G10R10_UNORM_PACK32 / R10G10B10A2_UNorm;
    1 4 4: B10G11R11_UFLOAT_PACK32 / R11G11B10_Float;
    1 2 1: R16_UNORM / R16_UNorm;
    1 2 1: R16_SFLOAT / R16_Float;
    1 4 2: R16G16_UNORM / R16G16_UNorm;
    1 4 2: R16G16_SNORM / R16G16_SNorm;
    1 4 2: R16G16_SFLOAT / R16G16_Float;
    1 8 4: R16G16B16A16_SNORM / R16G16B16A16_SNorm;
    1 8 4: R16G16B16A16_SFLOAT / R16G16B16A16_Float;
    1 4 1: R32_SFLOAT / R32_Float;
    1 8 2: R32G32_SFLOAT / R32G32_Float;
    4 8 4: BC1_RGBA_UNORM_BLOCK BC1_RGBA_SRGB_BLOCK / BC1_UNorm BC1_UNorm_sRGB BC1_Typeless;
    // Its black is opaque. DDS cannot say that, and is read as the row above.
    4 8 4: BC1_RGB_UNORM_BLOCK BC1_RGB_SRGB_BLOCK / BC1_UNorm;
    4 16 4: BC2_UNORM_BLOCK BC2_SRGB_BLOCK / BC2_UNorm BC2_UNorm_sRGB BC2_Typeless;
    4 16 4: BC3_UNORM_BLOCK BC3_SRGB_BLOCK / BC3_UNorm BC3_UNorm_sRGB BC3_Typeless;
    4 8 1: BC4_UNORM_BLOCK / BC4_UNorm BC4_Typeless;
    4 8 1: BC4_SNORM_BLOCK / BC4_SNorm;
    4 16 2: BC5_UNORM_BLOCK / BC5_UNorm BC5_Typeless;
    4 16 2: BC5_SNORM_BLOCK / BC5_SNorm;
    4 16 4: BC6H_UFLOAT_BLOCK / BC6H_UF16;
    4 16 4: BC6H_SFLOAT_BLOCK / BC6H_SF16;
    4 16 4: BC7_UNORM_BLOCK BC7_SRGB_BLOCK / BC7_UNorm BC7_UNorm_sRGB BC7_Typeless;
}

//! The formats that a texture file may hold.

use ddsfile::{D3DFormat, DxgiFormat};
use ktx2::Format;

use crate::texture::Encoding;

/// One format, with its names in each kind of file.
#[derive(Debug, PartialEq, Eq)]
pub struct FileFormat {
    /// The plain name comes first. An sRGB one reads the same: the guest says what is gamma.
    pub(super) ktx: &'static [Format],
    pub(super) dxgi: &'static [DxgiFormat],
    d3d: Option<D3DFormat>,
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

    pub(super) fn of_d3d(format: D3DFormat) -> Option<&'static Self> {
        FORMATS.iter().find(|row| row.d3d == Some(format))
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
        $($ktx:ident)+ / $($dxgi:ident)+ $(/ $d3d:ident)?;)*) => {
        static FORMATS: &[FileFormat] = &[$(FileFormat {
            ktx: &[$(Format::$ktx),+],
            dxgi: &[$(DxgiFormat::$dxgi),+],
            d3d: [$(D3DFormat::$d3d)?].first().copied(),
            block_side: $side,
            block_bytes: $bytes,
            components: $components,
        }),*];
    };
}

pub(super) static BYTES: &FileFormat = &FORMATS[0];
pub(super) static FLOATS: &FileFormat = &FORMATS[1];

// The block's side and bytes, and the components; then the names in KTX2, DDS and old DDS files.
formats! {
    1 4 4: R8G8B8A8_UNORM R8G8B8A8_SRGB / R8G8B8A8_UNorm R8G8B8A8_UNorm_sRGB / A8B8G8R8;
    1 16 4: R32G32B32A32_SFLOAT / R32G32B32A32_Float / A32B32G32R32F;
    1 4 4: B8G8R8A8_UNORM B8G8R8A8_SRGB / B8G8R8A8_UNorm B8G8R8A8_UNorm_sRGB / A8R8G8B8;
    1 4 4: R8G8B8A8_SNORM / R8G8B8A8_SNorm;
    1 1 1: R8_UNORM / R8_UNorm / L8;
    1 2 2: R8G8_UNORM / R8G8_UNorm;
    1 2 2: R8G8_SNORM / R8G8_SNorm;
    1 4 4: A2B10G10R10_UNORM_PACK32 / R10G10B10A2_UNorm;
    1 8 4: R16G16B16A16_UNORM / R16G16B16A16_UNorm / A16B16G16R16;
    1 8 4: R16G16B16A16_SFLOAT / R16G16B16A16_Float / A16B16G16R16F;
    1 4 1: R32_SFLOAT / R32_Float / R32F;
    4 8 4: BC1_RGBA_UNORM_BLOCK BC1_RGBA_SRGB_BLOCK BC1_RGB_UNORM_BLOCK BC1_RGB_SRGB_BLOCK
        / BC1_UNorm BC1_UNorm_sRGB;
    4 16 4: BC2_UNORM_BLOCK BC2_SRGB_BLOCK / BC2_UNorm BC2_UNorm_sRGB;
    4 16 4: BC3_UNORM_BLOCK BC3_SRGB_BLOCK / BC3_UNorm BC3_UNorm_sRGB;
    4 8 1: BC4_UNORM_BLOCK / BC4_UNorm;
    4 8 1: BC4_SNORM_BLOCK / BC4_SNorm;
    4 16 2: BC5_UNORM_BLOCK / BC5_UNorm;
    4 16 2: BC5_SNORM_BLOCK / BC5_SNorm;
    4 16 4: BC6H_UFLOAT_BLOCK / BC6H_UF16;
    4 16 4: BC7_UNORM_BLOCK BC7_SRGB_BLOCK / BC7_UNorm BC7_UNorm_sRGB;
}

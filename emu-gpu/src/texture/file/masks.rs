//! Uncompressed texels that devices need not sample as they are, such as those of 24 bits. They
//! are widened to RGBA.

use ddsfile::DxgiFormat;
use ktx2::Format;

use super::{FileFormat, formats};

/// Where a little-endian texel keeps its components.
#[derive(Clone, Copy, Debug)]
pub(super) struct BitMasks {
    /// From 1 to 4.
    pub bytes: u32,
    /// Red, green, blue and alpha. A missing colour is 0, and a missing alpha 1.
    pub masks: [u32; 4],
}

impl BitMasks {
    pub fn of_dxgi(format: DxgiFormat) -> Option<Self> {
        use DxgiFormat::*;
        let (bytes, masks) = match format {
            B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => (4, [0xFF_0000, 0xFF00, 0xFF, 0]),
            B5G6R5_UNorm => (2, [0xF800, 0x7E0, 0x1F, 0]),
            B5G5R5A1_UNorm => (2, [0x7C00, 0x3E0, 0x1F, 0x8000]),
            B4G4R4A4_UNorm => (2, [0xF00, 0xF0, 0xF, 0xF000]),
            A8_UNorm => (1, [0xFF; 4]),
            _ => return None,
        };
        Some(Self { bytes, masks })
    }

    pub fn of_ktx(format: Format) -> Option<Self> {
        let masks = match format {
            Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => [0xFF, 0xFF00, 0xFF_0000, 0],
            Format::B8G8R8_UNORM | Format::B8G8R8_SRGB => [0xFF_0000, 0xFF00, 0xFF, 0],
            _ => return None,
        };
        Some(Self { bytes: 3, masks })
    }

    /// What they are widened to.
    pub fn format(&self) -> &'static FileFormat {
        let fits_bytes = self.masks.iter().all(|mask| mask.count_ones() <= 8);
        if fits_bytes { formats::BYTES } else { formats::SHORTS }
    }

    pub fn widen(&self, texels: &[u8]) -> Vec<u8> {
        let component_bytes = self.format().block_bytes as usize / 4;
        let one = (1u64 << (8 * component_bytes)) - 1;
        let mut widened =
            Vec::with_capacity(texels.len() / self.bytes as usize * 4 * component_bytes);
        for texel in texels.chunks_exact(self.bytes as usize) {
            let bits = texel.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            for (mask, missing) in self.masks.map(u64::from).into_iter().zip([0, 0, 0, one]) {
                let value = ((bits & mask) * one + mask / 2).checked_div(mask).unwrap_or(missing);
                widened.extend_from_slice(&value.to_le_bytes()[..component_bytes]);
            }
        }
        widened
    }
}

/// How a file stores the texels that it is read as.
#[derive(Clone, Copy)]
pub(super) enum Stored {
    Directly(&'static FileFormat),
    Masked(BitMasks),
}

impl Stored {
    pub fn format(self) -> &'static FileFormat {
        match self {
            Self::Directly(format) => format,
            Self::Masked(masks) => masks.format(),
        }
    }

    /// The bytes in the file that become `read_bytes`.
    pub fn length(self, read_bytes: usize) -> usize {
        match self {
            Self::Directly(_) => read_bytes,
            Self::Masked(it) => read_bytes / it.format().block_bytes as usize * it.bytes as usize,
        }
    }

    pub fn read(self, stored: &[u8]) -> Vec<u8> {
        match self {
            Self::Directly(_) => stored.to_vec(),
            Self::Masked(masks) => masks.widen(stored),
        }
    }
}

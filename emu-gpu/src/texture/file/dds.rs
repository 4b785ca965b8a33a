//! DDS files, which hold each layer's levels together.

use std::ops::Range;

use ddsfile::{AlphaMode, Caps2, D3D10ResourceDimension, Dds, DxgiFormat, MiscFlag, NewDxgiParams};

use super::masks::{BitMasks, Stored};
use super::{FileError, FileFormat, FileShape, TextureFile};
use crate::texture::Dimension;

/// Where the header's pixel format has its flags, and after them its other six words.
const PIXEL_FORMAT: Range<usize> = 80..108;
// The flags of a pixel format.
const HAS_ALPHA: u32 = 0x1;
const ALPHA_ONLY: u32 = 0x2;
const FOUR_CC: u32 = 0x4;
const RGB: u32 = 0x40;
const LUMINANCE: u32 = 0x2_0000;
const SIGNED: u32 = 0x8_0000;

/// `components` are those of the texture that it replaces.
pub(super) fn parse(bytes: &[u8], components: usize) -> Result<TextureFile, FileError> {
    let dds = Dds::read(bytes)?;
    let stored = match &dds.header10 {
        Some(extended) => stored_as(extended.dxgi_format)?,
        // `Dds` drops the masks of luminance and of signed formats.
        None => {
            stored_without_dxgi(bytemuck::pod_read_unaligned(&bytes[PIXEL_FORMAT]), components)?
        }
    };
    let (shape, level_count) =
        (shape_of(&dds, stored.format()), dds.get_num_mipmap_levels().max(1));
    shape.check(level_count)?;
    let (mut levels, mut rest) = (vec![Vec::new(); level_count as usize], &dds.data[..]);
    for _ in 0..layers(&shape) {
        for (index, level) in (0..).zip(&mut levels) {
            let bytes = stored.length(shape.level_bytes(index)) / layers(&shape) as usize;
            level.extend(stored.read(rest.split_off(..bytes).ok_or(FileError::Damaged(index))?));
        }
    }
    Ok(TextureFile { shape, levels })
}

pub(super) fn write(file: &TextureFile) -> Result<Vec<u8>, FileError> {
    let FileShape { format, dimension, size: [width, height, depth] } = file.shape;
    file.shape.check(file.levels.len() as u32)?;
    let (caps2, resource_dimension) = match dimension {
        Dimension::D3 => (Caps2::VOLUME, D3D10ResourceDimension::Texture3D),
        Dimension::Cube => {
            (Caps2::CUBEMAP | Caps2::CUBEMAP_ALLFACES, D3D10ResourceDimension::Texture2D)
        }
        _ => (Caps2::empty(), D3D10ResourceDimension::Texture2D),
    };
    let layers = layers(&file.shape);
    let mut dds = Dds::new_dxgi(NewDxgiParams {
        width,
        height,
        depth: (dimension == Dimension::D3).then_some(depth),
        format: format.dxgi[0],
        mipmap_levels: Some(file.levels.len() as u32),
        array_layers: Some(layers),
        caps2: Some(caps2),
        is_cubemap: dimension == Dimension::Cube,
        resource_dimension,
        alpha_mode: AlphaMode::Unknown,
    })?;
    dds.data.clear();
    for layer in 0..layers as usize {
        for level in &file.levels {
            let bytes = level.len() / layers as usize;
            dds.data.extend_from_slice(&level[layer * bytes..][..bytes]);
        }
    }
    let mut bytes = Vec::new();
    dds.write(&mut bytes)?;
    Ok(bytes)
}

fn layers(shape: &FileShape) -> u32 {
    if shape.dimension == Dimension::D3 { 1 } else { shape.size[2] }
}

fn stored_as(format: DxgiFormat) -> Result<Stored, FileError> {
    let direct = FileFormat::of_dxgi(format).map(Stored::Directly);
    let stored = direct.or(BitMasks::of_dxgi(format).map(Stored::Masked));
    stored.ok_or_else(|| FileError::Unsupported(format!("{format:?}")))
}

/// The older header, which most tools still write, has a code or bit masks.
fn stored_without_dxgi(words: [u32; 7], components: usize) -> Result<Stored, FileError> {
    use DxgiFormat::*;
    let [flags, code, bits, r, g, b, a] = words.map(u32::from_le);
    let has = |flag: u32| flags & flag != 0;
    if has(FOUR_CC) {
        return stored_as(of_four_cc(code)?);
    }
    let a = if has(HAS_ALPHA | ALPHA_ONLY | SIGNED) { a } else { 0 };
    let masks = match (bits, [r, g, b, a]) {
        (16, [0xFF, 0xFF00, 0, 0]) if has(SIGNED) => return stored_as(R8G8_SNorm),
        (32, [0xFF, 0xFF00, ..]) if has(SIGNED) => return stored_as(R8G8B8A8_SNorm),
        (32, [0xFFFF, 0xFFFF_0000, ..]) if has(SIGNED) => return stored_as(R16G16_SNorm),
        (32, [0xFF, 0xFF00, 0xFF_0000, 0xFF00_0000]) => return stored_as(R8G8B8A8_UNorm),
        (32, [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000]) => return stored_as(B8G8R8A8_UNorm),
        // texconv writes red and green as luminance and alpha.
        _ if has(LUMINANCE) && components == 2 && a != 0 => Some([r, a, a, a]),
        _ if has(LUMINANCE) => Some([r, r, r, a]),
        _ if has(RGB) => Some([r, g, b, a]),
        _ => has(ALPHA_ONLY).then_some([a; 4]),
    };
    match (masks, bits) {
        (Some(masks), 8 | 16 | 24 | 32) => Ok(Stored::Masked(BitMasks { bytes: bits / 8, masks })),
        _ => Err(FileError::Unsupported(format!(
            "a palette, YUV or another pixel format (flags {flags:#X}, {bits} bits)"
        ))),
    }
}

/// A code is four letters, or the number of a Direct3D 9 format.
fn of_four_cc(code: u32) -> Result<DxgiFormat, FileError> {
    use DxgiFormat::*;
    Ok(match (&code.to_le_bytes(), code) {
        (b"DXT1", _) => BC1_UNorm,
        (b"DXT2" | b"DXT3", _) => BC2_UNorm,
        (b"DXT4" | b"DXT5", _) => BC3_UNorm,
        (b"ATI1" | b"BC4U", _) => BC4_UNorm,
        (b"BC4S", _) => BC4_SNorm,
        (b"ATI2" | b"BC5U", _) => BC5_UNorm,
        (b"BC5S", _) => BC5_SNorm,
        (_, 36) => R16G16B16A16_UNorm,
        (_, 110) => R16G16B16A16_SNorm,
        (_, 111) => R16_Float,
        (_, 112) => R16G16_Float,
        (_, 113) => R16G16B16A16_Float,
        (_, 114) => R32_Float,
        (_, 115) => R32G32_Float,
        (_, 116) => R32G32B32A32_Float,
        (letters, _) => {
            return Err(FileError::Unsupported(format!("the format '{}'", letters.escape_ascii())));
        }
    })
}

fn shape_of(dds: &Dds, format: &'static FileFormat) -> FileShape {
    let (extended, caps2) = (dds.header10.as_ref(), dds.header.caps2);
    let layers = extended.map_or(1, |header| header.array_size.max(1));
    let is_cube = extended.is_some_and(|header| header.misc_flag.contains(MiscFlag::TEXTURECUBE));
    let (dimension, depth) = if is_cube || caps2.contains(Caps2::CUBEMAP) {
        (Dimension::Cube, layers.saturating_mul(6))
    } else if caps2.contains(Caps2::VOLUME) || dds.get_depth() > 1 {
        (Dimension::D3, dds.get_depth())
    } else {
        (Dimension::D2, layers)
    };
    FileShape { format, dimension, size: [dds.get_width(), dds.get_height(), depth] }
}

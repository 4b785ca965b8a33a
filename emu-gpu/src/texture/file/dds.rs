//! DDS files, which hold each layer's levels together.

use ddsfile::{AlphaMode, Caps2, D3D10ResourceDimension, Dds, MiscFlag, NewDxgiParams};

use super::{FileError, FileFormat, FileShape, TextureFile};
use crate::texture::Dimension;

pub(super) fn parse(bytes: &[u8]) -> Result<TextureFile, FileError> {
    let dds = Dds::read(bytes)?;
    let (shape, level_count) = (shape_of(&dds)?, dds.get_num_mipmap_levels().max(1));
    shape.check(level_count)?;
    let (mut levels, mut rest) = (vec![Vec::new(); level_count as usize], &dds.data[..]);
    for _ in 0..layers(&shape) {
        for (index, level) in (0..).zip(&mut levels) {
            let bytes = shape.level_bytes(index) / layers(&shape) as usize;
            level.extend_from_slice(rest.split_off(..bytes).ok_or(FileError::Damaged(index))?);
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

fn shape_of(dds: &Dds) -> Result<FileShape, FileError> {
    let (dxgi, d3d) = (dds.get_dxgi_format(), dds.get_d3d_format());
    let format = dxgi.and_then(FileFormat::of_dxgi).or_else(|| FileFormat::of_d3d(d3d?));
    let format = format.ok_or_else(|| {
        let name = dxgi.map(|f| format!("{f:?}")).or(d3d.map(|f| format!("{f:?}")));
        FileError::Unsupported(name.unwrap_or("its pixel format".into()))
    })?;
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
    Ok(FileShape { format, dimension, size: [dds.get_width(), dds.get_height(), depth] })
}

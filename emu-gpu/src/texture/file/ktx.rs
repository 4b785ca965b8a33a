//! KTX2 files, plain or with their levels compressed by Zstandard.

use std::borrow::Cow;
use std::io::Read;

use ktx2::{Header, Index, LevelIndex, ParseError, SupercompressionScheme, dfd};
use ruzstd::decoding::StreamingDecoder;

use super::masks::{BitMasks, Stored};
use super::{FileError, FileFormat, FileShape, TextureFile};
use crate::texture::Dimension;

pub(super) fn parse(bytes: &[u8]) -> Result<TextureFile, FileError> {
    // The crate's own reader panics on some data format descriptors, which say nothing new.
    let (header, rest) = bytes.split_first_chunk().ok_or(ParseError::UnexpectedEnd)?;
    let header = Header::from_bytes(header)?;
    let stored = stored_as(&header)?;
    let shape = shape_of(&header, stored.format())?;
    shape.check(header.level_count.max(1))?;
    let levels = (0..header.level_count.max(1)).map(|index| {
        let data = level_data(bytes, rest, index).ok_or(ParseError::UnexpectedEnd)?;
        let expected = stored.length(shape.level_bytes(index));
        let texels = match header.supercompression_scheme {
            None => Some(Cow::Borrowed(data)),
            Some(SupercompressionScheme::Zstandard) => unzstd(data, expected).map(Cow::Owned),
            Some(other) => return Err(FileError::Unsupported(format!("{other:?} compression"))),
        };
        let texels = texels.filter(|texels| texels.len() == expected);
        Ok(stored.read(&texels.ok_or(FileError::Damaged(index))?))
    });
    Ok(TextureFile { shape, levels: levels.collect::<Result<_, _>>()? })
}

/// The bytes of a level, which the file's `table` of levels points to.
fn level_data<'a>(file: &'a [u8], table: &[u8], level: u32) -> Option<&'a [u8]> {
    let entry = LevelIndex::from_bytes(table.as_chunks().0.get(level as usize)?);
    file.get(entry.byte_offset.try_into().ok()?..)?.get(..entry.byte_length.try_into().ok()?)
}

pub(super) fn write(file: &TextureFile) -> Result<Vec<u8>, FileError> {
    let FileShape { format, dimension, size: [width, height, depth] } = file.shape;
    let (basic, type_size) = dfd::Basic::from_format(format.ktx[0])
        .map_err(|error| FileError::Unsupported(error.to_string()))?;
    let descriptor = dfd::Block::Basic(basic).to_vec();
    let index = Index {
        dfd_byte_offset: (Header::LENGTH + file.levels.len() * LevelIndex::LENGTH) as u32,
        dfd_byte_length: descriptor.len() as u32 + 4,
        kvd_byte_offset: 0,
        kvd_byte_length: 0,
        sgd_byte_offset: 0,
        sgd_byte_length: 0,
    };
    let header = Header {
        format: Some(format.ktx[0]),
        type_size,
        pixel_width: width,
        pixel_height: height,
        pixel_depth: if dimension == Dimension::D3 { depth } else { 0 },
        layer_count: if dimension == Dimension::D2 && depth > 1 { depth } else { 0 },
        face_count: if dimension == Dimension::Cube { 6 } else { 1 },
        level_count: file.levels.len() as u32,
        supercompression_scheme: None,
        index,
    };
    let mut bytes = header.as_bytes().to_vec();
    bytes.resize(index.dfd_byte_offset as usize, 0);
    bytes.extend(index.dfd_byte_length.to_le_bytes().iter().chain(&descriptor));
    // The smallest level is stored first.
    for (number, level) in file.levels.iter().enumerate().rev() {
        bytes.resize(bytes.len().next_multiple_of(format.block_bytes.max(4) as usize), 0);
        let (byte_offset, byte_length) = (bytes.len() as u64, level.len() as u64);
        let entry = LevelIndex { byte_offset, byte_length, uncompressed_byte_length: byte_length };
        let place = Header::LENGTH + number * LevelIndex::LENGTH;
        bytes[place..place + LevelIndex::LENGTH].copy_from_slice(&entry.as_bytes());
        bytes.extend_from_slice(level);
    }
    Ok(bytes)
}

fn unzstd(compressed: &[u8], limit: usize) -> Option<Vec<u8>> {
    let mut texels = Vec::new();
    StreamingDecoder::new(compressed).ok()?.take(limit as u64).read_to_end(&mut texels).ok()?;
    Some(texels)
}

fn stored_as(header: &Header) -> Result<Stored, FileError> {
    let format = header.format.ok_or_else(|| FileError::Unsupported("Basis Universal".into()))?;
    let direct = FileFormat::of_ktx(format).map(Stored::Directly);
    let stored = direct.or(BitMasks::of_ktx(format).map(Stored::Masked));
    stored.ok_or_else(|| FileError::Unsupported(format!("{format:?}")))
}

fn shape_of(header: &Header, format: &'static FileFormat) -> Result<FileShape, FileError> {
    let layers = header.layer_count.max(1);
    let (dimension, depth) = match (header.face_count, header.pixel_depth, layers) {
        (1, 0, _) => (Dimension::D2, layers),
        (1, depth, 1) => (Dimension::D3, depth),
        (6, 0, 1) => (Dimension::Cube, 6),
        _ => return Err(FileError::Unsupported("an array of cubes or volumes".into())),
    };
    Ok(FileShape {
        format,
        dimension,
        size: [header.pixel_width, header.pixel_height.max(1), depth],
    })
}

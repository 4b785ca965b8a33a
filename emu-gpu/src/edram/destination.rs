//! Where in guest memory a resolve writes.

use thiserror::Error;

use super::{GuestRect, Storage};
use crate::memory::{ADDRESS_MASK, GuestRange, PAGE_SIZE};
use crate::registers::{RbCopyControl, RbCopyDestInfo, RbCopyDestPitch, RegisterFile, index};
use crate::texture::{Surface, TILE_BLOCKS, TextureFormat};
use crate::types::{CopyCommand, Endian128};

/// The most bytes that one resolve may span: 8192x2048 texels of 32 bits, and some more.
const LARGEST_SPAN: u64 = 96 << 20;

/// Why a resolve copies nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum CopyError {
    /// Only a colour can be compared, and only to one-bit texels.
    #[error("a comparison needs a colour source and a destination of DXT3A_AS_1_1_1_1")]
    Comparison,
    /// The format is compressed, or otherwise only for reading.
    #[error("the hardware cannot write format {}", .0.name())]
    Format(TextureFormat),
    /// Rows would overwrite each other.
    #[error("its destination has a pitch of 0")]
    NoPitch,
    /// The texels span more bytes than any title's, or lie past the end of memory.
    #[error("its destination at {0:#x} is too large or leaves memory")]
    Size(u32),
}

/// The texels that a resolve writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    /// The address of the surface. It may lie inside a texture: at a band, a face or a mip.
    pub base: u32,
    /// The tiling.
    pub surface: Surface,
    /// The texels, counted from `base`; each edge is a multiple of 8. For one-bit texels it counts
    /// blocks of 4x4, as the surface does.
    pub rect: GuestRect,
    /// The slice of a volume, from 0 to 7; otherwise 0.
    pub slice: u32,
    /// The plain format of the texels.
    pub format: TextureFormat,
    /// Their byte order.
    pub endian: Endian128,
    /// Memory that encloses the texels.
    pub range: GuestRange,
}

impl Destination {
    /// Where the pixels of `rect`, which is not empty, go from a target that holds `source`.
    pub(super) fn of(
        registers: &RegisterFile,
        source: Storage,
        rect: GuestRect,
    ) -> Result<Self, CopyError> {
        let info: RbCopyDestInfo = registers.get();
        let format = format_of(registers, source)?;
        let [left, top, right, bottom] = [rect.left, rect.top, rect.right, rect.bottom]
            .map(|edge| edge / format.info().block_width);
        let surface = surface_of(registers, format)?;
        // The console ignores the low eight bits.
        let address = registers.word(index::RB_COPY_DEST_BASE) & ADDRESS_MASK & !0xFF;
        // Tiles of small texels interleave within a page, so no byte offset can name them: the
        // low bits of the address count tiles along x instead.
        let tile_bytes = TILE_BLOCKS * TILE_BLOCKS * surface.block_bytes;
        let tiles = if surface.volume { 0 } else { address % PAGE_SIZE / tile_bytes };
        let (base, shift) = (address - tiles * tile_bytes, tiles * TILE_BLOCKS);
        let rect = GuestRect::new(left + shift, top, right + shift, bottom);
        let slice = if surface.volume { info.copy_dest_slice() } else { 0 };
        let span =
            surface.span([rect.left, rect.top, slice], [rect.right - 1, rect.bottom - 1, slice]);
        let (start, length) = (u64::from(base) + span.start, span.end - span.start);
        if start > u64::from(ADDRESS_MASK) || length > LARGEST_SPAN {
            return Err(CopyError::Size(address));
        }
        let range = GuestRange::clamped(start as u32, length);
        Ok(Self { base, surface, rect, slice, format, endian: info.copy_dest_endian(), range })
    }
}

fn format_of(registers: &RegisterFile, source: Storage) -> Result<TextureFormat, CopyError> {
    let info: RbCopyDestInfo = registers.get();
    let format = TextureFormat::from_bits(info.copy_dest_format() as u8);
    if registers.get::<RbCopyControl>().copy_command() == CopyCommand::Compare {
        let is_possible = format == TextureFormat::Dxt3AAs1_1_1_1 && !source.is_depth();
        return is_possible.then_some(format).ok_or(CopyError::Comparison);
    }
    match source {
        // Direct3D names 8_8_8_8 for depth, whose bits are copied as they are.
        Storage::Depth24 => Ok(TextureFormat::K24_8),
        Storage::Depth20e4 => Ok(TextureFormat::K24_8Float),
        _ if format.is_writable() => Ok(format.base()),
        _ => Err(CopyError::Format(format)),
    }
}

fn surface_of(registers: &RegisterFile, format: TextureFormat) -> Result<Surface, CopyError> {
    let size: RbCopyDestPitch = registers.get();
    if size.copy_dest_pitch() == 0 {
        return Err(CopyError::NoPitch);
    }
    // The register counts the texels of a slice, whose height can exceed the resolved level's.
    let rows = match registers.word(index::RB_COPY_SURFACE_SLICE) / size.copy_dest_pitch() {
        0 => size.copy_dest_height(),
        rows => rows.min(1 << 14),
    };
    Ok(Surface {
        tiled: true,
        volume: registers.get::<RbCopyDestInfo>().copy_dest_array(),
        block_bytes: format.info().block_bytes,
        pitch: size.copy_dest_pitch().next_multiple_of(TILE_BLOCKS),
        rows: rows.next_multiple_of(TILE_BLOCKS),
    })
}

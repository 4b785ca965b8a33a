//! Where each block of an image lies in memory.

use std::ops::Range;

/// Blocks along each side of a tile. Pitches and slice heights are multiples of it.
pub const TILE_BLOCKS: u32 = 32;

/// One image or volume in memory, measured in blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    /// Whether blocks are tiled, not stored row by row.
    pub tiled: bool,
    /// Whether tiles are 32x16x4 blocks, not 32x32.
    pub volume: bool,
    /// Bytes in a block; a power of two if tiled.
    pub block_bytes: u32,
    /// Blocks from one row to the next.
    pub pitch: u32,
    /// Rows from one slice of a volume to the next.
    pub rows: u32,
}

impl Surface {
    /// The byte offset of the block at `[x, y, z]`.
    pub fn offset(&self, position: [u32; 3]) -> u64 {
        let [x, y, z] = position.map(u64::from);
        let block_bytes = u64::from(self.block_bytes);
        if !self.tiled {
            return ((z * u64::from(self.rows) + y) * u64::from(self.pitch) + x) * block_bytes;
        }
        // Some coordinate bits pick one of two banks and one of four pipes; the rest count blocks.
        let (within_tile, bank, pipe_flip) = if self.volume {
            let bank = (y >> 3 ^ z >> 2) & 1;
            ((z & 3) << 5 | (y >> 1 & 3) << 3 | x & 7, bank, bank)
        } else {
            ((y >> 1 & 7) << 3 | x & 7, y >> 4 & 1, y >> 3 & 1)
        };
        let pipe = (x >> 3 & 3) ^ pipe_flip << 1;
        let counted = self.tile_counts(position).start + within_tile * block_bytes;
        let low = (counted & 15) | (y & 1) << 4 | (counted >> 4 & 1) << 5 | pipe << 6;
        low | (counted >> 5 & 7) << 8 | bank << 11 | counted >> 8 << 12
    }

    /// Offsets that enclose every block from `first` to `last`, both included: whole pages if
    /// tiled, and whole words if not, since bytes are swapped a word at a time.
    pub fn span(&self, first: [u32; 3], last: [u32; 3]) -> Range<u64> {
        if self.tiled {
            let (start, end) = (self.tile_counts(first).start, self.tile_counts(last).end);
            start >> 8 << 12..end.div_ceil(256) << 12
        } else {
            let end = self.offset(last) + u64::from(self.block_bytes);
            self.offset(first) & !3..end.next_multiple_of(4)
        }
    }

    /// The block of a tiled image, not a volume, that starts a tile at byte `offset`, if any does.
    pub fn tile_at(&self, offset: u64) -> Option<[u32; 2]> {
        let counted = offset >> 12 << 8 | (offset >> 8 & 7) << 5;
        let tile = u32::try_from(counted / (64 * u64::from(self.block_bytes))).ok()?;
        let across = self.pitch / TILE_BLOCKS;
        let y = tile.checked_div(across)?.checked_mul(TILE_BLOCKS)?;
        let x = tile % across * TILE_BLOCKS;
        (self.tiled && !self.volume && self.offset([x, y, 0]) == offset).then_some([x, y])
    }

    /// The part of the count of bytes, before the bank and pipe are mixed in, that a block's tile
    /// takes.
    fn tile_counts(&self, position: [u32; 3]) -> Range<u64> {
        let [x, y, z] = position.map(u64::from);
        let (row, blocks) = if self.volume {
            ((z >> 2) * u64::from(self.rows >> 4) + (y >> 4), 128)
        } else {
            (y >> 5, 64)
        };
        let tile = row * u64::from(self.pitch >> 5) + (x >> 5);
        let bytes = blocks * u64::from(self.block_bytes);
        tile * bytes..(tile + 1) * bytes
    }
}

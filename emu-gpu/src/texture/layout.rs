//! Where each level, layer and slice of a texture lies in memory.

use std::ops::Range;

use super::{Dimension, Surface, TILE_BLOCKS, TextureFetch};
use crate::memory::{GuestMemory, GuestRange, MEMORY_SIZE};

/// Layers and levels start on pages.
const IMAGE_ALIGNMENT: u64 = 4096;
/// The rows of a linear mip are padded to this many bytes.
const LINEAR_ROW_ALIGNMENT: u32 = 256;
/// Volumes, and the mips of stacks, are padded to a multiple of this depth.
const DEPTH_ALIGNMENT: u32 = 4;

/// Why a fetch constant describes no texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    /// The slot holds a vertex fetch constant.
    #[error("the fetch constant describes vertices")]
    NotATexture,
    /// Neither the base level nor the mips have an address.
    #[error("the texture has no address")]
    NoAddress,
    /// The base level or the mips take more than all of memory.
    #[error("the texture is larger than guest memory")]
    LargerThanMemory,
}

/// One level of a texture, with all its layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    /// 0 for the base level.
    pub index: u32,
    /// Texels across and down, and slices or layers.
    pub size: [u32; 3],
    /// Blocks across and down, and slices or layers.
    pub blocks: [u32; 3],
    /// Where the first layer's surface starts. It may lie past the end of memory.
    pub address: u32,
    /// The image that holds the level, which the levels of a packed tail share.
    pub surface: Surface,
    /// The level's first block in that image.
    pub origin: [u32; 3],
    /// Bytes from one layer to the next; 0 for a volume.
    pub layer_stride: u32,
}

impl Level {
    /// The address of the block at `[x, y, z]`, where z counts slices or layers.
    pub fn block_address(&self, block: [u32; 3]) -> u64 {
        self.layer_address(block[2]) + self.surface.offset(self.place(block))
    }

    /// The memory that holds some rows of blocks in some slices or layers. Neither may be empty.
    pub fn range_of(&self, rows: Range<u32>, layers: Range<u32>) -> GuestRange {
        let span = self.span_of(rows, layers);
        let [start, end] = [span.start, span.end].map(|at| at.min(u64::from(MEMORY_SIZE)) as u32);
        GuestRange { start, end }
    }

    /// The memory that holds the level.
    pub fn range(&self) -> GuestRange {
        self.range_of(0..self.blocks[1], 0..self.blocks[2])
    }

    /// Every block's place, row by row, slice by slice.
    pub fn positions(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        positions(self.blocks)
    }

    fn span_of(&self, rows: Range<u32>, layers: Range<u32>) -> Range<u64> {
        let first = self.place([0, rows.start, layers.start]);
        let last = self.place([self.blocks[0] - 1, rows.end - 1, layers.end - 1]);
        let span = self.surface.span(first, last);
        self.layer_address(layers.start) + span.start..self.layer_address(layers.end - 1) + span.end
    }

    fn layer_address(&self, layer: u32) -> u64 {
        u64::from(self.address) + u64::from(layer) * u64::from(self.layer_stride)
    }

    fn place(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        let z = if self.surface.volume { self.origin[2] + z } else { 0 };
        [self.origin[0] + x, self.origin[1] + y, z]
    }
}

/// Where a texture's levels lie. No block is further than the size of memory from the address
/// that the constant gives; those past the end of memory read as zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextureLayout {
    /// The fields that the layout follows: see [`TextureFetch::storage`].
    pub storage: TextureFetch,
    /// The levels in memory, largest first; at least one. The base level may be missing.
    pub levels: Vec<Level>,
}

impl TextureLayout {
    /// Lays out the texture that `fetch` describes.
    pub fn of(fetch: &TextureFetch) -> Result<Self, LayoutError> {
        let storage = fetch.storage();
        if !storage.is_texture() {
            return Err(LayoutError::NotATexture);
        }
        if storage.base_page() == 0 && storage.mip_page() == 0 {
            return Err(LayoutError::NoAddress);
        }
        let limits = storage.levels();
        let tail = storage.tail_level().unwrap_or(u32::MAX);
        let mut levels = Vec::new();
        let mut mip_offset = 0;
        for index in limits.first..=limits.max {
            let at_base = index.min(tail) == 0 && limits.first == 0;
            let (surface, stride, layers) = stored_image(&storage, index.min(tail), at_base);
            let start = if at_base { storage.base_address() } else { storage.mip_address() };
            let size = shrink(storage.dimension(), storage.size(), index);
            let level = Level {
                index,
                size,
                blocks: in_blocks(&storage, size),
                address: start + within_memory(mip_offset)?,
                surface,
                origin: index.checked_sub(tail).map_or([0; 3], |n| tail_origin(&storage, tail, n)),
                layer_stride: if layers > 1 { within_memory(stride)? } else { 0 },
            };
            within_memory(level.span_of(0..level.blocks[1], 0..size[2]).end - u64::from(start))?;
            levels.push(level);
            if !at_base && index < tail {
                mip_offset += stride * u64::from(layers);
            }
        }
        Ok(Self { storage, levels })
    }

    /// Untiles a level on the CPU: its blocks in little-endian order, row by row, slice by slice.
    pub fn read_blocks(&self, level: &Level, memory: &GuestMemory) -> Vec<u8> {
        let range = level.range();
        let mut words = vec![0u32; range.len() as usize / 4];
        memory.read(range.start, bytemuck::cast_slice_mut(&mut words));
        for word in &mut words {
            *word = self.storage.endian().swap(*word);
        }
        let bytes: &[u8] = bytemuck::cast_slice(&words);
        let [across, down, deep] = level.blocks;
        let size = level.surface.block_bytes as usize;
        let mut blocks = vec![0; across as usize * down as usize * deep as usize * size];
        for (block, position) in blocks.chunks_exact_mut(size).zip(level.positions()) {
            let offset = (level.block_address(position) - u64::from(range.start)) as usize;
            if let Some(source) = bytes.get(offset..offset + size) {
                block.copy_from_slice(source);
            }
        }
        blocks
    }
}

pub(super) fn positions([across, down, deep]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..deep).flat_map(move |z| (0..down).flat_map(move |y| (0..across).map(move |x| [x, y, z])))
}

fn within_memory(offset: u64) -> Result<u32, LayoutError> {
    (offset <= u64::from(MEMORY_SIZE)).then_some(offset as u32).ok_or(LayoutError::LargerThanMemory)
}

/// Halves a size `level` times. Layers and faces do not shrink.
pub(super) fn shrink(dimension: Dimension, size: [u32; 3], level: u32) -> [u32; 3] {
    let [width, height, depth] = size.map(|length| (length >> level).max(1));
    [width, height, if dimension == Dimension::D3 { depth } else { size[2] }]
}

fn in_blocks(storage: &TextureFetch, [width, height, depth]: [u32; 3]) -> [u32; 3] {
    let info = storage.format().info();
    [width.div_ceil(info.block_width), height.div_ceil(info.block_height), depth]
}

/// The padded image of a level, the bytes that a layer takes, and the layers with their padding.
fn stored_image(storage: &TextureFetch, level: u32, at_base: bool) -> (Surface, u64, u32) {
    let size = storage.size();
    // Mips are laid out as if the base level's size were a power of two.
    let padded = if at_base {
        [storage.pitch(), size[1], size[2]]
    } else {
        shrink(storage.dimension(), size.map(u32::next_power_of_two), level)
    };
    let [across, down, depth] = in_blocks(storage, padded);
    let block_bytes = storage.format().info().block_bytes;
    let mut pitch = across.next_multiple_of(TILE_BLOCKS);
    if !storage.tiled() && !at_base {
        pitch = pitch.next_multiple_of(LINEAR_ROW_ALIGNMENT >> block_bytes.trailing_zeros());
    }
    let (rows, slices, layers) = match storage.dimension() {
        Dimension::D1 => (1, 1, 1),
        Dimension::D2 if size[2] > 1 => (down, 1, size[2].next_multiple_of(DEPTH_ALIGNMENT)),
        Dimension::D2 | Dimension::Cube => (down, 1, size[2]),
        Dimension::D3 => (down, depth.next_multiple_of(DEPTH_ALIGNMENT), 1),
    };
    let is_row = storage.dimension() == Dimension::D1;
    let rows = if is_row { rows } else { rows.next_multiple_of(TILE_BLOCKS) };
    let volume = storage.dimension() == Dimension::D3;
    let bytes = [pitch, rows, slices, block_bytes].map(u64::from).iter().product::<u64>();
    let surface = Surface { tiled: storage.tiled(), volume, block_bytes, pitch, rows };
    (surface, bytes.next_multiple_of(IMAGE_ALIGNMENT), layers)
}

/// The first block of the level `step` levels into a packed tail that starts at level `tail`.
///
/// The first three sit 16, 8 and 4 texels along the shorter axis; the rest go along the longer.
fn tail_origin(storage: &TextureFetch, tail: u32, step: u32) -> [u32; 3] {
    let [width, height, depth] = storage.size().map(u32::next_power_of_two);
    let (along_shorter, along_longer) =
        if step < 3 { (16 >> step, 0) } else { (0, width.max(height) >> tail >> (step - 2)) };
    let (x, y) =
        if width > height { (along_longer, along_shorter) } else { (along_shorter, along_longer) };
    // Only a volume has levels left once both are one texel; those go along z.
    let z = if x.max(y) < 4 { 4 * depth.ilog2().saturating_sub(step).max(1) } else { 0 };
    let info = storage.format().info();
    [x / info.block_width, y / info.block_height, z]
}

#[cfg(test)]
mod tests;

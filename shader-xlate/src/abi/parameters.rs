//! What changes from draw to draw.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::types::Endian;

/// Where one stage's blocks start in the window, in bytes. A block that the stage's shader does
/// not have may start anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct StageBlocks {
    /// Each of [`crate::Shader::float_blocks`].
    pub floats: [u32; 2],
    /// For each of [`crate::Shader::vertex_slots`], its physical address and its second word. Where
    /// textures are bindless, the number of each of [`crate::Shader::textures`] follows.
    pub fetches: u32,
    /// The [`super::TextureParameters`] of each of [`crate::Shader::textures`].
    pub textures: u32,
}

/// Where an expanding vertex shader finds the guest's indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum IndexSource {
    /// They count from 0.
    Auto,
    /// Guest memory, 16 bits each. The address counts bytes.
    Guest16,
    /// Guest memory, 32 bits each. The address counts bytes.
    Guest32,
    /// The buffer of staged indices. The address counts bytes too.
    Staged,
}

/// The push constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawParameters {
    /// The vertex shader's blocks.
    pub vertex: StageBlocks,
    /// The pixel shader's blocks.
    pub pixel: StageBlocks,
    /// Where the [`FlowConstants`] start, in bytes.
    pub flow: u32,
    /// Where the [`super::SystemConstants`] start, in bytes.
    pub system: u32,
    /// `VGT_INDX_OFFSET`, which many titles change for each draw.
    pub base_vertex: u32,
    pub(crate) index_source: u32,
    pub(crate) index_address: u32,
    pub(crate) index_endian: u32,
    pub(crate) index_count: u32,
}

impl DrawParameters {
    /// Under [`super::Features::bound_blocks`], the blocks that also have a uniform buffer each:
    /// where this struct holds the block's start, and the buffer's size in bytes.
    pub const BOUND_BLOCKS: [(usize, usize); 3] = [
        (offset_of!(Self, vertex.floats), 256 * 16),
        (offset_of!(Self, pixel.floats), 256 * 16),
        (offset_of!(Self, system), size_of::<super::SystemConstants>()),
    ];

    /// Where each of [`Self::BOUND_BLOCKS`] starts.
    #[inline]
    pub fn bound_blocks(&self) -> [u32; 3] {
        [self.vertex.floats[0], self.pixel.floats[0], self.system]
    }

    /// Says where the draw's `count` indices are. A draw that is not expanded gets them from the
    /// host, as they lie in memory, and uses only their byte order.
    #[inline]
    pub fn set_indices(&mut self, source: IndexSource, address: u32, endian: Endian, count: u32) {
        let endian = match (source, endian) {
            (IndexSource::Guest32, _) => endian,
            (IndexSource::Guest16, Endian::Swap8In16 | Endian::Swap8In32) => Endian::Swap8In16,
            _ => Endian::None,
        };
        self.index_source = source as u32;
        self.index_address = address;
        self.index_endian = endian.into_bits();
        self.index_count = count;
    }
}

/// The boolean and loop constants, which both stages share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct FlowConstants {
    pub(crate) bools: [u32; 8],
    pub(crate) loops: [u32; 32],
}

impl FlowConstants {
    /// The present values.
    #[inline]
    pub fn of(registers: &RegisterFile) -> Self {
        Self { bools: *registers.bool_constants(), loops: *registers.loop_constants() }
    }
}

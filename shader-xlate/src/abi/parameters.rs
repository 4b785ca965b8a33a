//! What changes from draw to draw.

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::types::{Endian, ShaderStage};

/// A block of constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockId {
    /// One of the two [`crate::Shader::float_blocks`].
    Floats(ShaderStage, usize),
    /// For each of [`crate::Shader::vertex_slots`], its physical address and its second word. Where
    /// textures are bindless, the number of each of [`crate::Shader::textures`] follows. A vertex
    /// shader's has a [`VertexHeader`] in front.
    Fetches(ShaderStage),
    /// The [`super::TextureParameters`] of each of [`crate::Shader::textures`].
    Textures(ShaderStage),
    /// The [`FlowConstants`].
    Flow,
    /// The [`super::SystemConstants`].
    System,
}

impl BlockId {
    /// Under [`super::Features::bound_blocks`], the blocks that also have a uniform buffer each,
    /// and its size in bytes.
    pub const BOUND: [(Self, usize); 3] = [
        (Self::Floats(ShaderStage::Vertex, 0), 256 * 16),
        (Self::Floats(ShaderStage::Pixel, 0), 256 * 16),
        (Self::System, size_of::<super::SystemConstants>()),
    ];
}

/// Where one stage's blocks start in the window, in bytes. A block that the stage's shader does
/// not have may start anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct StageBlocks {
    /// [`BlockId::Fetches`]
    pub fetches: u32,
    /// [`BlockId::Floats`]
    pub floats: [u32; 2],
    /// [`BlockId::Textures`]
    pub textures: u32,
}

impl StageBlocks {
    /// The bits of each start in a vertex word, where it counts vectors.
    pub(crate) const START_BITS: u32 = super::WINDOW_VECTORS.ilog2();

    /// The two starts that change for nearly every draw, as [`DrawParameters::vertex_word`].
    #[inline]
    pub fn vertex_word(&self) -> u32 {
        (self.floats[0] / 16) | (self.fetches / 16) << Self::START_BITS
    }
}

/// What else of a vertex shader's changes too often to be pushed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct VertexHeader {
    /// `VGT_INDX_OFFSET`.
    pub index_offset: u32,
    /// Where its second block of floats starts, in bytes.
    pub upper_floats: u32,
    /// Where the indices are. Like their count, it is read only if the draw is expanded.
    pub index_address: u32,
    /// How many there are.
    pub index_count: u32,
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

/// The push constants. Draws for which they are the same can share a call into the driver.
///
/// What each stage mostly reads lies in one run, which RADV sends without gathering it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawParameters {
    /// Where the vertex shader's [`BlockId::Textures`] start, in bytes.
    pub vertex_textures: u32,
    /// The same for the [`FlowConstants`].
    pub flow: u32,
    pub(crate) index_source: u32,
    pub(crate) index_endian: u32,
    /// [`StageBlocks::vertex_word`]. Under [`super::Features::multi_draw`] the draw's base vertex is
    /// added to it, and taken off each index. So either can bring it.
    pub vertex_word: u32,
    /// Where the [`super::SystemConstants`] start, in bytes.
    pub system: u32,
    /// The pixel shader's blocks.
    pub pixel: StageBlocks,
    /// The vertex shader's. From here on they are pushed only under
    /// [`super::Features::bound_blocks`], where draws cannot share a call and shaders are to be short.
    pub vertex: StageBlocks,
    /// A copy of that in the vertex shader's [`BlockId::Fetches`].
    pub header: VertexHeader,
}

impl DrawParameters {
    /// All of their words.
    pub const WORDS: usize = size_of::<Self>() / 4;
    /// Those that are always pushed.
    pub const LEAST_WORDS: usize = std::mem::offset_of!(Self, vertex) / 4;

    /// Where each of [`BlockId::BOUND`] starts.
    #[inline]
    pub fn bound_blocks(&self) -> [u32; 3] {
        [self.vertex.floats[0], self.pixel.floats[0], self.system]
    }

    /// A stage's blocks.
    #[inline(always)]
    pub fn blocks_of(&mut self, stage: ShaderStage) -> &mut StageBlocks {
        match stage {
            ShaderStage::Vertex => &mut self.vertex,
            ShaderStage::Pixel => &mut self.pixel,
        }
    }

    /// Says what the draw's indices are. A draw that is not expanded gets them from the host, as
    /// they lie in memory, and uses only their byte order.
    #[inline]
    pub fn set_indices(&mut self, source: IndexSource, endian: Endian) {
        let endian = match (source, endian) {
            (IndexSource::Guest32, _) => endian,
            (IndexSource::Guest16, Endian::Swap8In16 | Endian::Swap8In32) => Endian::Swap8In16,
            _ => Endian::None,
        };
        self.index_source = source as u32;
        self.index_endian = endian.into_bits();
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

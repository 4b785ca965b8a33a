//! The window of a mapped ring into which blocks of constants go, one after another.

use std::ops::Range;

use xenos_emu_gpu::prefetch::ReadAhead;
use xenos_shader_xlate::abi::WINDOW_VECTORS;
use xenos_submitter::{BufferRange, Memory, Ring, vk};

use crate::Result;
use crate::gpu::Gpu;
use crate::memo::MemoKind;

const RING_BYTES: u64 = 32 << 20;
pub(super) const VECTOR_BYTES: usize = 16;
pub(super) const WINDOW_BYTES: usize = WINDOW_VECTORS as usize * VECTOR_BYTES;
/// The largest that `minUniformBufferOffsetAlignment` may be.
pub(super) const WINDOW_ALIGNMENT: u64 = 256;

/// Some bytes of the window.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub start: u32,
    len: u32,
}

impl Block {
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// Where a block is, for as long as it is up to date.
pub(super) type Place = Option<Block>;

pub(super) struct ConstantWindow {
    ring: Ring,
    offset: u64,
    used: usize,
    read_ahead: ReadAhead,
    /// One less than what the start of each block that may be bound is a multiple of.
    alignment_mask: usize,
}

impl ConstantWindow {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        // Short scattered writes are slow to write-combined memory.
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER;
        let ring = Ring::new(&gpu.device, "constants", RING_BYTES, usage, Memory::Cached)?;
        let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment;
        let alignment_mask = if gpu.binds_constant_blocks() { alignment as usize - 1 } else { 0 };
        let read_ahead = ReadAhead::default();
        Ok(Self { ring, offset: 0, used: WINDOW_BYTES, read_ahead, alignment_mask })
    }

    /// What a descriptor of so many bytes shows, before its dynamic offset.
    pub fn descriptor_range(&self, len: usize) -> BufferRange<'_> {
        self.ring.buffer().range(0, len as u64)
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        self.offset as u32
    }

    #[inline]
    pub fn has_room_for(&self, len: usize) -> bool {
        self.used + len <= WINDOW_BYTES
    }

    /// Leaves every block behind. It may end the open rendering.
    #[inline(never)]
    pub fn move_on(&mut self, gpu: &mut Gpu) -> Result<()> {
        self.offset =
            self.ring.allocate(&mut gpu.encoder, WINDOW_BYTES as u64, WINDOW_ALIGNMENT)?;
        self.used = 0;
        Ok(())
    }

    /// The ring is too large to stay in the cache, and a store to a line first reads it. A draw
    /// calls this at several points, since a core has only so many reads under way.
    #[inline(always)]
    pub fn prefetch_ahead(&mut self) {
        self.read_ahead.advance(self.ring.address(self.offset + self.used as u64));
    }

    /// Takes `len` bytes for `fill` to write.
    #[inline(always)]
    pub fn append(&mut self, gpu: &mut Gpu, len: usize, fill: impl FnOnce(&mut [u8])) -> Block {
        let start = self.used;
        fill(self.ring.bytes(self.offset + start as u64, len));
        self.used += len.next_multiple_of(VECTOR_BYTES);
        gpu.stats.constant_bytes += len as u64;
        gpu.memos.count(MemoKind::Constants, false);
        Block { start: start as u32, len: len as u32 }
    }

    /// Lets the next block be bound on its own.
    #[inline(always)]
    pub fn align(&mut self) {
        self.used = (self.used + self.alignment_mask) & !self.alignment_mask;
    }

    /// The start of a block that holds what `fill` writes.
    #[inline(always)]
    pub fn place(
        &mut self,
        gpu: &mut Gpu,
        place: &mut Place,
        len: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> u32 {
        if let Some(block) = place {
            gpu.memos.count(MemoKind::Constants, true);
            return block.start;
        }
        place.insert(self.append(gpu, len, fill)).start
    }

    pub fn bytes(&mut self) -> &[u8] {
        self.ring.bytes(self.offset, WINDOW_BYTES)
    }
}

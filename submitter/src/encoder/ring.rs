//! A mapped buffer that the CPU fills just ahead of the GPU.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;

use super::{Encoder, RenderingEnd};
use crate::{Buffer, Device, Error, Memory, Result, Serial};

const CHUNKS: usize = 32;

/// One persistently mapped buffer, handed out in chunks that are used again when the GPU is done.
///
/// Record the commands that read an allocation before the allocation after next.
pub struct Ring {
    buffer: Buffer,
    mapping: NonNull<[u8]>,
    chunk_size: u64,
    head: u64,
    /// Where the allocation before the head's starts.
    previous: u64,
    /// The end of the last chunk that is known to be free.
    limit: u64,
    /// For each chunk, the last submission that may read it.
    readers: [Serial; CHUNKS],
    /// A bit for each chunk that commands yet to be recorded may read.
    open: u32,
    /// How often it has moved on, and for each chunk, how often when it was last handed out.
    moves: u64,
    filled_at: [u64; CHUNKS],
}

// SAFETY: the mapping belongs to the buffer, and is reached only through `&mut self`.
unsafe impl Send for Ring {}

impl Ring {
    /// Makes a ring of `size` bytes, a power of two, in mapped memory.
    pub fn new(
        device: &Arc<Device>,
        name: &str,
        size: u64,
        usage: vk::BufferUsageFlags,
        memory: Memory,
    ) -> Result<Self> {
        assert!(size.is_power_of_two() && size >= CHUNKS as u64 && memory != Memory::Device);
        let buffer = Buffer::new(device, name, size, usage, memory)?;
        Ok(Self {
            mapping: buffer.whole().mapping(),
            buffer,
            chunk_size: size / CHUNKS as u64,
            head: 0,
            previous: 0,
            limit: 0,
            readers: [Serial::default(); CHUNKS],
            open: 0,
            moves: 0,
            filled_at: [0; CHUNKS],
        })
    }

    /// The buffer that offsets are in.
    #[inline]
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The size of the largest allocation: a quarter of the ring.
    #[inline]
    pub fn max_allocation(&self) -> u64 {
        self.mapping.len() as u64 / 4
    }

    /// Takes `size` bytes at a multiple of `alignment`, a power of two, and returns their offset.
    /// When the ring is full it waits, and first submits if need be.
    #[inline]
    pub fn allocate(&mut self, encoder: &mut Encoder, size: u64, alignment: u64) -> Result<u64> {
        debug_assert!(alignment.is_power_of_two() && alignment <= self.chunk_size);
        let mut start = (self.head + alignment - 1) & !(alignment - 1);
        if start.saturating_add(size) > self.limit {
            start = self.advance(encoder, size)?;
        }
        self.previous = start;
        self.head = start + size;
        Ok(start)
    }

    /// The bytes of a recent allocation, to write before the commands that read them are submitted.
    #[inline]
    pub fn bytes(&mut self, offset: u64, size: usize) -> &mut [u8] {
        let total = self.mapping.len();
        assert!(
            offset <= total as u64 && size <= total - offset as usize,
            "a range leaves its ring"
        );
        // SAFETY: the bytes are inside the mapping, which only this ring hands out.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.mapping.cast::<u8>().add(offset as usize).as_ptr(),
                size,
            )
        }
    }

    /// Where an offset is mapped, for a prefetch.
    #[inline]
    pub fn address(&self, offset: u64) -> *const u8 {
        self.mapping.as_ptr().cast::<u8>().wrapping_add(offset as usize)
    }

    /// Allocates and fills in one step.
    #[inline]
    pub fn push(&mut self, encoder: &mut Encoder, bytes: &[u8], alignment: u64) -> Result<u64> {
        let offset = self.allocate(encoder, bytes.len() as u64, alignment)?;
        self.bytes(offset, bytes.len()).copy_from_slice(bytes);
        Ok(offset)
    }

    /// What [`Ring::read_again`] needs to know of the last allocation, beside its place.
    #[inline]
    pub fn age(&self) -> u64 {
        self.moves
    }

    /// Lets more commands read an earlier allocation, unless its bytes have been handed out since.
    #[inline]
    pub fn read_again(&mut self, offset: u64, size: u64, age: u64) -> bool {
        let chunks = offset / self.chunk_size..(offset + size).div_ceil(self.chunk_size);
        let is_intact = chunks.into_iter().all(|chunk| self.filled_at[chunk as usize] <= age);
        if is_intact {
            self.open |= self.chunks(offset, offset + size);
        }
        is_intact
    }

    /// The bits of the chunks that hold the bytes from `start` to `end`.
    fn chunks(&self, start: u64, end: u64) -> u32 {
        let below = |chunk: u64| !u32::MAX.unbounded_shl(chunk as u32);
        below(end.div_ceil(self.chunk_size)) & !below(start / self.chunk_size)
    }

    /// Moves to free chunks that hold `size` bytes. It takes the first there are, so that a ring
    /// touches only as many pages as the GPU is behind.
    #[cold]
    fn advance(&mut self, encoder: &mut Encoder, size: u64) -> Result<u64> {
        if size > self.max_allocation() {
            return Err(Error::Unsupported(format!("{size} bytes in one piece of a ring")));
        }
        let each = |bits: u32| (0..CHUNKS).filter(move |chunk| bits >> chunk & 1 == 1);
        each(self.open).for_each(|chunk| self.readers[chunk] = encoder.serial());
        let (previous, completed) =
            (self.chunks(self.previous, self.head), encoder.device().completed());
        let places = (0..=self.buffer.size() - size).step_by(self.chunk_size as usize);
        let (needed, start) = places
            .map(|start| (self.chunks(start, start + size), start))
            .filter(|(chunks, _)| chunks & previous == 0)
            .map(|(chunks, start)| {
                (each(chunks).map(|it| self.readers[it]).fold(completed, Serial::max), start)
            })
            .min()
            .expect("an allocation takes at most a quarter of the ring");
        if needed == encoder.serial() {
            encoder.end_rendering(RenderingEnd::Full);
        }
        encoder.wait(needed)?;
        self.moves += 1;
        let taken = self.chunks(start, start + size);
        each(taken).for_each(|chunk| self.filled_at[chunk] = self.moves);
        self.open = previous | taken;
        self.limit = (start + size).next_multiple_of(self.chunk_size);
        Ok(start)
    }
}

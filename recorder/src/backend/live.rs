//! The calls of a live guest: its ring, its registers and its memory.

use std::sync::atomic::Ordering;

use xenos_emu_gpu::pm4;
use xenos_emu_gpu::ring::{RingBuffer, WriteBack};

use super::decoding::Request;
use super::{Backend, callbacks};
use crate::{Error, Result};

/// The guest CPU that takes the vertical blank.
const VBLANK_CPU: u32 = 2;

impl Backend {
    /// The register that holds the ring's write pointer, in words.
    pub const WRITE_POINTER: u32 = xenos_emu_gpu::registers::index::CP_RB_WPTR;

    /// Starts following a ring of `1 << (size_log2 + 3)` bytes at a physical address, with both
    /// pointers at zero. Fails if it does not fit in memory. Any thread; never blocks.
    pub fn set_ring(&self, address: u32, size_log2: u32) -> Result<()> {
        let buffer = RingBuffer::new(address, size_log2).map_err(Error::input)?;
        self.frame_timer.start();
        self.post(move |decoding| decoding.ring.set_buffer(buffer, &mut decoding.decoder));
        Ok(())
    }

    /// Has the read pointer written, big-endian, to a physical address: after each
    /// `1 << block_size_log2` quadwords, and whenever the ring is empty or a packet waits. The guest
    /// may then reuse the ring up to there, but not the buffers that draws read: that takes a
    /// fence. Any thread; never blocks.
    pub fn enable_read_pointer_write_back(&self, address: u32, block_size_log2: u32) {
        self.post(move |decoding| {
            decoding.ring.set_write_back(WriteBack { address, block_size_log2 })
        });
    }

    /// Writes a register, whose number is its offset in the MMIO window divided by four. Writing
    /// [`WRITE_POINTER`](Self::WRITE_POINTER) runs the ring up to there. Any other write also
    /// reaches a wait in progress. Any thread; never blocks.
    pub fn write_register(&self, register: u32, value: u32) {
        self.mmio.write(register, value);
        // After a failure nobody listens, and the host has been told.
        let _ = self.requests.send(Request::WriteRegister { register, value });
    }

    /// Reads a register: what the CPU or the command stream last wrote to it, the read pointer, or a
    /// display register. The stream's write is there before a later fence is seen. Any thread; never
    /// blocks.
    pub fn read_register(&self, register: u32) -> u32 {
        self.mmio.read(register)
    }

    /// Counts a vertical blank, and calls [`Host::interrupt`](crate::Host::interrupt) with source 0
    /// on this thread. Call it from a timer of the host's, never from a [`Host`](crate::Host)
    /// method: the command stream may be waiting for what the handler does.
    pub fn vblank(&self) {
        self.vblanks.fetch_add(1, Ordering::Relaxed);
        callbacks::call(|| self.supervisor.host.interrupt(0, VBLANK_CPU));
    }

    /// The 64 big-endian words that show a front buffer, for the space that a guest hands to
    /// `VdSwap`. `fetch` is its texture fetch constant as native words, with a physical address.
    pub fn swap_packets(fetch: [u32; 6], width: u32, height: u32) -> [u8; 256] {
        bytemuck::cast(pm4::swap_packets(fetch, width, height).map(u32::to_be))
    }

    /// Copies physical memory. Resolves and memory exports are there only if they are read back.
    /// Any thread; never blocks.
    pub fn read_memory(&self, address: u32, bytes: &mut [u8]) {
        self.memory.read(address, bytes);
    }

    /// Stops following the ring, between two packets or in a wait, and returns once everything
    /// before that point is complete. Any thread of the host's.
    pub fn pause(&self) -> Result<()> {
        callbacks::check_may_block()?;
        self.post(|decoding| decoding.paused = true);
        self.finish()?;
        self.frame_timer.stop();
        Ok(())
    }

    /// Follows the ring again. Any thread; never blocks.
    pub fn resume(&self) {
        self.frame_timer.start();
        self.post(|decoding| decoding.paused = false);
    }
}

//! A guest that runs a [`Script`] through a ring, under the library's write watch.

use std::thread;
use std::time::Duration;

use xenos_emu_gpu::memory::{GuestMemory, GuestRange, MEMORY_SIZE};
use xenos_emu_gpu::pm4::{Header, Opcode};
use xenos_recorder::{Backend, MemoryView, Trace};

use super::script::Script;
use crate::failure::{Failure, Result};

/// Direct3D's 32 KiB.
const RING_SIZE_LOG2: u32 = 12;
const RING_WORDS: u32 = 2 << RING_SIZE_LOG2;
/// The indirect buffers take turns in Direct3D's 2 MiB. The ring and the fence have one more slot.
const SLOTS: u32 = 16;
const SLOT_BYTES: u32 = 132 << 10;
const FENCE_OFFSET: u32 = 4 * RING_WORDS;
const OWN_BYTES: u32 = 4 << 20;
const BIG_ENDIAN: u32 = 2;
const CACHE_FLUSH_TIMESTAMP: u32 = 4;
const POLL: Duration = Duration::from_micros(100);

pub struct LiveGuest<'a> {
    backend: &'a Backend,
    memory: &'a GuestMemory,
    script: Script,
    /// The start of the memory that the trace leaves free.
    ring: u32,
    write_pointer: u32,
    last_fence: u32,
}

impl<'a> LiveGuest<'a> {
    /// # Safety
    /// `memory` is the backend's, is a mapping of its own, and outlives the backend.
    pub unsafe fn new(
        backend: &'a Backend,
        memory: &'a GuestMemory,
        trace: &Trace,
    ) -> Result<Self> {
        let script = Script::of(trace.parsed())?;
        let mut places = (0..MEMORY_SIZE).step_by(OWN_BYTES as usize).rev();
        let ring = places.find(|&at| !script.touches(GuestRange::clamped(at, OWN_BYTES.into())));
        let ring = ring.ok_or_else(|| {
            Failure::Input("--live needs 4 MiB of guest memory that the trace does not use".into())
        })?;
        // SAFETY: the caller's promise.
        unsafe { backend.watch_writes(&[MemoryView::whole(memory.base())], None) }?;
        backend.set_ring(ring, RING_SIZE_LOG2)?;
        Ok(Self { backend, memory, script, ring, write_pointer: 0, last_fence: 0 })
    }

    /// Runs the script once, to its last fence.
    pub fn replay(&mut self) -> Result {
        let (first_fence, fence_address) = (self.last_fence, self.ring + FENCE_OFFSET);
        // The trace's own memory may have been here.
        self.memory.write(fence_address, &first_fence.to_be_bytes());
        for segment in &self.script.segments {
            self.last_fence += 1;
            self.wait_for(
                self.last_fence.saturating_sub(SLOTS).max(first_fence + segment.needs as u32),
            )?;
            segment.writes.iter().for_each(|(address, bytes)| self.memory.write(*address, bytes));

            let header = Header::command(Opcode::EventWriteShd, 3).0;
            let fence =
                [header, CACHE_FLUSH_TIMESTAMP, fence_address | BIG_ENDIAN, self.last_fence];
            let words = [&segment.words[..], &fence.map(u32::to_be)].concat();
            let buffer = self.ring + (1 + self.last_fence % SLOTS) * SLOT_BYTES;
            self.memory.write(buffer, bytemuck::cast_slice(&words));
            for word in [Header::command(Opcode::IndirectBuffer, 2).0, buffer, words.len() as u32] {
                self.memory.write(self.ring + 4 * self.write_pointer, &word.to_be_bytes());
                self.write_pointer = (self.write_pointer + 1) % RING_WORDS;
            }
            self.backend.write_register(Backend::WRITE_POINTER, self.write_pointer);
        }
        self.wait_for(self.last_fence)
    }

    fn wait_for(&self, fence: u32) -> Result {
        while self.memory.read_word(self.ring + FENCE_OFFSET).swap_bytes() < fence {
            self.backend.check()?;
            thread::sleep(POLL);
        }
        Ok(())
    }
}

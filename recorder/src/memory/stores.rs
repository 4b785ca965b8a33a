//! Writes to RAM that come as records: a packet's, or a trace's.

use std::collections::VecDeque;

use smallvec::SmallVec;
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::record::{Origin, Store};
use xenos_submitter::RenderingEnd;

use super::Mirror;
use super::compare::Comparison;
use super::ranges::GuestRanges;
use crate::Result;
use crate::gpu::Gpu;

/// Stores that later draws see already, but that the guest must not see yet.
#[derive(Default)]
pub(super) struct HeldStores {
    stores: VecDeque<(Store, SmallVec<[u8; 16]>)>,
    /// At least what they write.
    ranges: GuestRanges,
}

impl HeldStores {
    #[inline]
    pub fn overlaps(&self, range: GuestRange) -> bool {
        self.ranges.overlaps(range)
    }

    /// Lays them over `bytes`, a copy of `range`.
    pub fn patch(&self, range: GuestRange, bytes: &mut [u8]) {
        if !self.overlaps(range) {
            return;
        }
        for (store, stored) in self.stores.iter().filter(|held| held.0.range.overlaps(range)) {
            let part = store.range.intersection(range);
            bytes[part.offsets_in(range)].copy_from_slice(&stored[part.offsets_in(store.range)]);
        }
    }
}

impl Mirror {
    /// Gives a store to later draws and to RAM. None may be held.
    pub fn commit(&mut self, gpu: &mut Gpu, store: &Store, bytes: &[u8]) -> Result<()> {
        self.show_to_draws(gpu, store, bytes, false)?;
        self.write_to_ram(store, bytes);
        Ok(())
    }

    /// Gives a store to later draws, and keeps it from RAM until [`release_store`](Self::release_store).
    pub fn hold(&mut self, gpu: &mut Gpu, store: &Store, bytes: &[u8]) -> Result<()> {
        self.held_stores.stores.push_back((*store, bytes.into()));
        self.held_stores.ranges.insert(store.range);
        self.show_to_draws(gpu, store, bytes, true)
    }

    /// Writes the oldest store that is held to RAM, and returns its range.
    pub fn release_store(&mut self) -> Option<GuestRange> {
        let (store, bytes) = self.held_stores.stores.pop_front()?;
        self.write_to_ram(&store, &bytes);
        if self.held_stores.stores.is_empty() {
            self.held_stores.ranges.clear();
        }
        Some(store.range)
    }

    fn write_to_ram(&mut self, store: &Store, bytes: &[u8]) {
        self.invalidations.during_own_write(store.range, || self.port.commit(store, bytes));
        self.gpu_written.update_snapshots(store.range.start, bytes);
    }

    /// Writes numbered words of `range` that no draw is waiting for, one at a time. The guest may be polling them.
    pub fn write_words(&mut self, range: GuestRange, words: impl Iterator<Item = (u32, u32)>) {
        self.invalidations.during_own_write(range, || {
            for (word, value) in words.filter(|(word, _)| 4 * word < range.len()) {
                self.port.memory().write_word(range.start + 4 * word, value);
            }
        });
        self.overwritten(range);
    }

    /// Uploads the bytes that lie in pages which the GPU's copy has.
    #[inline(always)]
    fn show_to_draws(
        &mut self,
        gpu: &mut Gpu,
        store: &Store,
        bytes: &[u8],
        is_held: bool,
    ) -> Result<()> {
        self.reads.fence();
        let pages = store.range.pages();
        match self.resident.any(pages.clone()) || self.gpu_written.pages().any(pages) {
            true => self.upload_store(gpu, store, bytes, is_held),
            false => Ok(()),
        }
    }

    #[inline(never)]
    fn upload_store(
        &mut self,
        gpu: &mut Gpu,
        store: &Store,
        bytes: &[u8],
        is_held: bool,
    ) -> Result<()> {
        let range = store.range;
        // A stale page would otherwise hide these bytes among those that were always there.
        if self.gpu_written.pages().any(range.pages()) {
            self.merge_cpu_writes(gpu, range)?;
        }
        let mut pages = range.pages();
        while let Some(run) = self.resident.next_run(&mut pages, true) {
            let part = GuestRange::of_pages(run.clone()).intersection(range);
            // A fence is written again and again, and each upload would wait for the one before.
            if store.origin == Origin::Gpu
                && !self.gpu_written.pages().any(run.clone())
                && !self.is_read(&gpu.encoder, GuestRange::of_pages(run.clone()))
            {
                self.evict(run);
                continue;
            }
            let new = &bytes[part.offsets_in(range)];
            self.recent_pages.forget(run.clone());
            // Captures repeat whole buffers of which little or nothing has changed.
            let changed = if store.origin == Origin::Trace && !is_held && !self.is_gpu_written(part)
            {
                let mut scratch = std::mem::take(&mut self.scratch);
                scratch.resize(scratch.len().max(new.len()), 0);
                let old = &mut scratch[..new.len()];
                self.guest().read(part.start, old);
                let changed =
                    self.upload_changes(gpu, Comparison { address: part.start, old, new });
                self.scratch = scratch;
                changed?
            } else {
                self.end_reader_of(&mut gpu.encoder, part, RenderingEnd::Upload);
                self.upload_bytes(gpu, part, new).map(|()| part)?
            };
            if !changed.is_empty() {
                self.forget_gpu_write(changed);
                self.changed(changed);
            }
        }
        Ok(())
    }
}

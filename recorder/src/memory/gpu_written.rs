//! The bytes that only the GPU's copy holds, and which of them the guest's CPU has replaced.
//!
//! A fault names a page, or more. So each page with such bytes has a snapshot of what RAM held, and
//! the CPU's writes are found by comparing the two. That cannot see a write of the value that RAM
//! had, as when a title loads a texture with black in it over an old resolve. Signs that a resolve's
//! memory has been given to something else therefore hand the CPU whole pages of it.

use std::ops::Range;
use std::sync::Arc;

use ahash::AHashMap;
use xenos_emu_gpu::memory::{GuestMemory, GuestRange, PAGE_COUNT, PAGE_SIZE};

use super::bits::BitSet;
use super::compare::Comparison;
use super::invalidations::Invalidations;
use super::ranges::GuestRanges;
use super::{Page, Writer};

/// More separate changes than this in a page of a resolve are new data with zeros in it.
const MAX_SEPARATE_WRITES: usize = 8;

static ZEROS: Page = [0; PAGE_SIZE as usize];

pub(super) struct GpuWritten {
    pages: BitSet,
    /// What the GPU may have written.
    bytes: GuestRanges,
    /// The part of that which resolves wrote. They write all of their range; an export need not.
    resolved: GuestRanges,
    /// What the CPU has written in these pages, and the GPU's copy lacks.
    replaced: GuestRanges,
    /// What RAM held in each page. Pages of zeros are left out.
    snapshots: AHashMap<u32, Box<Page>>,
    invalidations: Arc<Invalidations>,
}

impl GpuWritten {
    pub fn new(invalidations: Arc<Invalidations>) -> Self {
        Self {
            pages: BitSet::new(PAGE_COUNT),
            bytes: GuestRanges::default(),
            resolved: GuestRanges::default(),
            replaced: GuestRanges::default(),
            snapshots: AHashMap::new(),
            invalidations,
        }
    }

    #[inline]
    pub fn pages(&self) -> &BitSet {
        &self.pages
    }

    pub fn bytes(&self) -> &GuestRanges {
        &self.bytes
    }

    pub fn snapshot(&self, page: u32) -> &Page {
        self.snapshots.get(&page).map_or(&ZEROS, |snapshot| snapshot)
    }

    /// Notes that RAM holds `bytes` from `address`, where that is in one of these pages.
    pub fn update_snapshots(&mut self, address: u32, bytes: &[u8]) {
        let range = GuestRange::clamped(address, bytes.len() as u64);
        for page in range.pages().filter(|&page| self.pages.contains(page)) {
            let whole = GuestRange::of_page(page);
            let part = whole.intersection(range);
            let new = &bytes[part.offsets_in(range)];
            if let Some(snapshot) = self.snapshots.get_mut(&page) {
                snapshot[part.offsets_in(whole)].copy_from_slice(new);
            } else if *new != ZEROS[..new.len()] {
                let snapshot = self.snapshots.entry(page).or_insert(Box::new(ZEROS));
                snapshot[part.offsets_in(whole)].copy_from_slice(new);
            }
        }
    }

    /// Starts to keep a page, which RAM holds as `ram`.
    pub fn add_page(&mut self, page: u32, ram: &Page) {
        self.pages.insert(page..page + 1);
        self.invalidations.forget_units(page..page + 1);
        self.update_snapshots(page * PAGE_SIZE, ram);
    }

    /// Notes a write to pages that are being kept.
    pub fn add_bytes(&mut self, range: GuestRange, writer: Writer) {
        self.bytes.insert(range);
        match writer {
            Writer::Resolve => self.resolved.insert(range),
            Writer::Export => self.resolved.remove(range),
        }
    }

    /// Notes that the GPU's copy of `range` is RAM's again, or is no longer wanted.
    pub fn remove(&mut self, range: GuestRange) {
        for set in [&mut self.bytes, &mut self.resolved, &mut self.replaced] {
            set.remove(range);
        }
        let mut pages = range.pages();
        while let Some(run) = self.pages.next_run(&mut pages, true) {
            for page in run.filter(|&page| !self.bytes.overlaps(GuestRange::of_page(page))) {
                self.pages.remove(page..page + 1);
                self.snapshots.remove(&page);
                self.replaced.remove(GuestRange::of_page(page));
                self.invalidations.set_gpu_written(page..page + 1, false);
            }
        }
    }

    /// Notes that the CPU has written every byte of `range`.
    pub fn overwrite(&mut self, range: GuestRange) {
        self.remove(GuestRange::of_pages(range.whole_pages()));
        let mut pages = range.pages();
        while let Some(run) = self.pages.next_run(&mut pages, true) {
            self.replaced.insert(GuestRange::of_pages(run).intersection(range));
        }
    }

    /// Takes new snapshots of `pages`, and returns the CPU's bytes in them. They are returned again
    /// until they have been [removed](Self::remove).
    pub fn find_cpu_writes(&mut self, memory: &GuestMemory, pages: Range<u32>) -> Vec<GuestRange> {
        let (mut ram, mut reused) = (ZEROS, GuestRange::EMPTY);
        for page in pages.clone() {
            let address = page * PAGE_SIZE;
            memory.read(address, &mut ram);
            let old = self.snapshots.get(&page).map_or(&ZEROS, |snapshot| snapshot);
            let mut separate_writes = 0;
            for run in (Comparison { address, old, new: &ram }).runs::<4>() {
                self.replaced.insert(run);
                separate_writes += usize::from(self.resolved.overlaps(run));
            }
            if separate_writes > MAX_SEPARATE_WRITES {
                reused = reused.hull(GuestRange::of_page(page));
            }
            self.update_snapshots(address, &ram);
        }
        self.resolved.within(reused).for_each(|part| self.replaced.insert(part));

        let all = GuestRange::of_pages(pages.clone());
        for unit in pages.clone().filter_map(|page| self.invalidations.unit_around(page)) {
            // The guest wrote in this unit. If nothing differs, it wrote what RAM had.
            let unit = GuestRange::of_pages(unit);
            let is_reused =
                !self.replaced.overlaps(unit) || (unit.len() == PAGE_SIZE && !reused.is_empty());
            if is_reused && all.contains(unit) && self.resolved.contains(unit) {
                self.replaced.insert(unit);
            }
        }
        self.invalidations.forget_units(pages);
        self.replaced.within(all).collect()
    }
}

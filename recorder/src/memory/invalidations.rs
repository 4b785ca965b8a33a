//! The guest CPU's writes, on their way from any thread to the recorder.
//!
//! Nothing here takes a lock or allocates, so a fault handler may use it.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use xenos_emu_gpu::memory::{ADDRESS_MASK, GuestRange, PAGE_COUNT, PAGE_SIZE};

use super::bits::AtomicBitSet;

/// The pages that one fault may unprotect, when the guest is filling a buffer.
const WIDENED_PAGES: [u32; 6] = [128, 64, 32, 16, 8, 4];
/// A longer report is no unit of protection: the host knows that those bytes change.
const LARGEST_UNIT: u32 = 1 << 20;
/// How far a host may have rounded such a report outwards.
const LARGEST_HOST_PAGE: u32 = 64 << 10;
/// When these are all taken, a write is found by comparison, as one after a fault is.
const EXACT_SLOTS: usize = 64;

pub(crate) struct Invalidations {
    pending: AtomicBool,
    /// How often a host has reported a write.
    reports: AtomicU64,
    /// The pages that may have changed.
    pages: AtomicBitSet,
    /// Ranges in GPU-written pages of which every byte is known to be the CPU's now.
    exact: [AtomicU64; EXACT_SLOTS],
    /// For each GPU-written page, the logarithm of the bytes in the aligned block in which the guest
    /// is known to have written something, or 0.
    units: Box<[AtomicU8]>,
    gpu_written: AtomicBitSet,
    /// The pages that have been reported in this frame, since they were last watched.
    recent: AtomicBitSet,
    /// What the backend itself is writing to RAM, which may trip the watch.
    own_write: AtomicU64,
}

impl Default for Invalidations {
    fn default() -> Self {
        Self {
            pending: AtomicBool::new(false),
            reports: AtomicU64::new(0),
            pages: AtomicBitSet::new(PAGE_COUNT),
            exact: std::array::from_fn(|_| AtomicU64::new(0)),
            units: (0..PAGE_COUNT).map(|_| AtomicU8::new(0)).collect(),
            gpu_written: AtomicBitSet::new(PAGE_COUNT),
            recent: AtomicBitSet::new(PAGE_COUNT),
            own_write: AtomicU64::new(0),
        }
    }
}

impl Invalidations {
    /// Takes a host's report: whole pages of which the guest writes some bytes, or else exactly the
    /// bytes that it writes.
    pub fn add(&self, range: GuestRange) {
        if self.gpu_written.count(range.pages()) != 0 && !self.own_write().overlaps(range) {
            self.keep_extent(range);
        }
        self.reports.fetch_add(1, AcqRel);
        self.recent.insert(range.pages());
        self.add_unwatched(range);
    }

    /// Keeps what a report tells of the bytes that are written.
    fn keep_extent(&self, range @ GuestRange { start, end }: GuestRange) {
        let alignment = (start | end).trailing_zeros();
        if alignment < PAGE_SIZE.ilog2() || range == GuestRange::ALL {
            self.keep_exact(range);
        } else if range.len() > LARGEST_UNIT {
            self.keep_exact(GuestRange {
                start: start + LARGEST_HOST_PAGE,
                end: end - LARGEST_HOST_PAGE,
            });
        } else {
            range
                .pages()
                .for_each(|page| self.units[page as usize].store(alignment as u8, Release));
        }
    }

    /// Every one of these bytes has been written.
    pub fn add_exact(&self, range: GuestRange) {
        if self.gpu_written.count(range.pages()) != 0 {
            self.keep_exact(range);
        }
        self.add_unwatched(range);
    }

    /// The guest could write these bytes unnoticed.
    pub fn add_unwatched(&self, range: GuestRange) {
        self.pages.insert(range.pages());
        self.pending.store(true, Release);
    }

    fn keep_exact(&self, range: GuestRange) {
        let packed = bytemuck::cast(range);
        self.exact.iter().find(|slot| slot.compare_exchange(0, packed, AcqRel, Acquire).is_ok());
    }

    fn own_write(&self) -> GuestRange {
        bytemuck::cast(self.own_write.load(Acquire))
    }

    /// The pages to unprotect for a fault at `address`. They grow with what the guest has just
    /// written nearby, so filling a buffer takes few faults, and a lone write costs only its page.
    pub fn writable_around(&self, address: u32) -> GuestRange {
        let (page, own) = ((address & ADDRESS_MASK) / PAGE_SIZE, self.own_write().pages());
        if own.contains(&page) {
            return GuestRange::of_pages(own);
        }
        let widened = WIDENED_PAGES.into_iter().find_map(|size| {
            let start = page / size * size;
            let near = start.saturating_sub(size)..PAGE_COUNT.min(start + 2 * size);
            let block = start..start + size;
            (self.recent.count(near) >= size && self.gpu_written.count(block.clone()) == 0)
                .then_some(block)
        });
        GuestRange::of_pages(widened.unwrap_or(page..page + 1))
    }

    #[inline]
    pub(super) fn any(&self) -> bool {
        self.pending.load(Acquire)
    }

    pub(super) fn take_report_count(&self) -> u64 {
        self.reports.swap(0, AcqRel)
    }

    /// Empties the set. `each` also hears whether all of a range's bytes were written.
    pub(super) fn drain(&self, mut each: impl FnMut(GuestRange, bool)) {
        self.pending.swap(false, AcqRel);
        for slot in self.exact.iter().filter(|slot| slot.load(Acquire) != 0) {
            each(bytemuck::cast(slot.swap(0, AcqRel)), true);
        }
        self.pages.drain(|pages| each(GuestRange::of_pages(pages), false));
    }

    /// The pages around a GPU-written one in which the guest has written something, if that is known.
    pub(super) fn unit_around(&self, page: u32) -> Option<Range<u32>> {
        let bytes_log2 = u32::from(self.units[page as usize].load(Acquire));
        let size = 1 << bytes_log2.checked_sub(PAGE_SIZE.ilog2())?;
        Some(page / size * size..page / size * size + size)
    }

    pub(super) fn forget_units(&self, pages: Range<u32>) {
        pages.for_each(|page| self.units[page as usize].store(0, Release));
    }

    pub(super) fn forget_recent(&self, pages: Range<u32>) {
        self.recent.remove(pages);
    }

    pub(super) fn set_gpu_written(&self, pages: Range<u32>, is_written: bool) {
        if is_written { self.gpu_written.insert(pages) } else { self.gpu_written.remove(pages) }
    }

    /// Runs the backend's own `write` to `range`, whose faults say nothing about the guest.
    pub(super) fn during_own_write(&self, range: GuestRange, write: impl FnOnce()) {
        self.own_write.store(bytemuck::cast(range), Release);
        // The handler runs on this thread.
        std::sync::atomic::compiler_fence(AcqRel);
        write();
        self.own_write.store(0, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_pages_come_out_once_as_runs() {
        let invalidations = Invalidations::default();
        invalidations.add(GuestRange::clamped(0xFFF, 2));
        invalidations.add(GuestRange::clamped(62 * 4096, 4 * 4096));
        let mut runs = Vec::new();
        invalidations.drain(|range, _| runs.push(range.pages()));
        invalidations.drain(|range, _| runs.push(range.pages()));
        assert_eq!(runs, [0..2, 62..64, 64..66]);
        assert!(!invalidations.any());
    }

    /// The windows that writing these pages in order opens.
    fn windows(invalidations: &Invalidations, pages: impl Iterator<Item = u32>) -> Vec<Range<u32>> {
        let mut opened: Vec<Range<u32>> = Vec::new();
        for page in pages {
            if !opened.iter().any(|window| window.contains(&page)) {
                let window = invalidations.writable_around(page * PAGE_SIZE);
                invalidations.add(window);
                opened.push(window.pages());
            }
        }
        opened
    }

    #[test]
    fn filling_four_mebibytes_takes_few_faults_from_either_end() {
        for first in [0, 1, 77, 1000] {
            assert!(windows(&Invalidations::default(), first..first + 1024).len() < 32);
            assert!(windows(&Invalidations::default(), (first..first + 1024).rev()).len() < 32);
        }
    }

    #[test]
    fn a_window_spares_what_the_gpu_wrote_and_the_neighbours_of_a_lone_write() {
        let invalidations = Invalidations::default();
        assert_eq!(windows(&invalidations, [900, 9000].into_iter()), [900..901, 9000..9001]);
        invalidations.set_gpu_written(300..301, true);
        assert!(windows(&invalidations, 0..300).iter().all(|window| window.end <= 300));
    }
}

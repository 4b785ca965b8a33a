//! Pages that the guest CPU has written, on their way from any thread to the recorder.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use xenos_emu_gpu::memory::{GuestRange, PAGE_COUNT};

use super::bits::word_masks;

pub(crate) struct Invalidations {
    pages: Box<[AtomicU64]>,
    pending: AtomicBool,
}

impl Default for Invalidations {
    fn default() -> Self {
        let pages = (0..PAGE_COUNT / 64).map(|_| AtomicU64::new(0)).collect();
        Self { pages, pending: AtomicBool::new(false) }
    }
}

impl Invalidations {
    /// Takes no lock and allocates nothing, so a fault handler may call it.
    pub fn add(&self, range: GuestRange) {
        for (word, mask) in word_masks(range.pages()) {
            self.pages[word].fetch_or(mask, Ordering::AcqRel);
        }
        self.pending.store(true, Ordering::Release);
    }

    #[inline]
    pub(super) fn any(&self) -> bool {
        self.pending.load(Ordering::Acquire)
    }

    pub(super) fn forget(&self, pages: Range<u32>) {
        for (word, mask) in word_masks(pages) {
            self.pages[word].fetch_and(!mask, Ordering::AcqRel);
        }
    }

    /// Empties the set, a run of pages at a time.
    pub(super) fn drain(&self, mut each: impl FnMut(Range<u32>)) {
        self.pending.swap(false, Ordering::AcqRel);
        for (word, first_page) in self.pages.iter().zip((0..).step_by(64)) {
            if word.load(Ordering::Acquire) == 0 {
                continue;
            }
            let mut bits = word.swap(0, Ordering::AcqRel);
            while bits != 0 {
                let start = bits.trailing_zeros();
                let end = start + (bits >> start).trailing_ones();
                each(first_page + start..first_page + end);
                bits &= u64::MAX.checked_shl(end).unwrap_or(0);
            }
        }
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
        invalidations.drain(|pages| runs.push(pages));
        invalidations.drain(|pages| runs.push(pages));
        assert_eq!(runs, [0..2, 62..64, 64..66]);
        assert!(!invalidations.any());
    }
}

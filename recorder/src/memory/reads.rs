//! What the draws of the open rendering have read, which no write may move ahead of.

use std::ops::Range;

use xenos_emu_gpu::memory::{GuestRange, MEMORY_SIZE};

use super::bits::BitSet;

/// Fine enough to tell neighbours in a dynamic vertex buffer apart.
const GRANULE: u32 = 32;

/// A draw only appends to a list. Most renderings are never asked, so the list becomes a bitmap
/// when one is.
pub(super) struct ReadLog {
    ranges: Vec<GuestRange>,
    /// How many of `ranges` are in `granules`.
    folded: usize,
    granules: BitSet,
}

fn granules(range: GuestRange) -> Range<u32> {
    range.start / GRANULE..range.end.div_ceil(GRANULE)
}

impl ReadLog {
    pub fn new() -> Self {
        Self { ranges: Vec::new(), folded: 0, granules: BitSet::new(MEMORY_SIZE / GRANULE) }
    }

    #[inline]
    pub fn add(&mut self, range: GuestRange) {
        // Titles draw from a few large buffers over and over, and those are slow to fold.
        if !self.ranges.iter().rev().take(4).any(|&recent| recent == range) {
            self.ranges.push(range);
        }
    }

    pub fn overlaps(&mut self, range: GuestRange) -> bool {
        for &read in &self.ranges[self.folded..] {
            self.granules.insert(granules(read));
        }
        self.folded = self.ranges.len();
        self.granules.any(granules(range))
    }

    pub fn clear(&mut self) {
        for &read in &self.ranges[..self.folded] {
            self.granules.remove(granules(read));
        }
        self.ranges.clear();
        self.folded = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_do_not_conflict_and_a_cleared_log_forgets() {
        let (mut log, quad) = (ReadLog::new(), GuestRange::clamped(0x1000, 32));
        log.add(quad);
        assert!(!log.overlaps(GuestRange::clamped(0x1020, 32)));
        assert!(log.overlaps(GuestRange::clamped(0x101F, 1)));
        log.clear();
        assert!(!log.overlaps(quad));
    }
}

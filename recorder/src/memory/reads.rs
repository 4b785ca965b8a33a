//! What the draws of the open rendering have read, which no write may move ahead of.

use std::ops::Range;

use xenos_emu_gpu::memory::{GuestRange, MEMORY_SIZE};

use super::bits::BitSet;

/// Fine enough to tell neighbours in a dynamic vertex buffer apart.
const GRANULE: u32 = 32;

/// How many questions cost about as much as making the bitmap.
const MAX_SEARCHES: u32 = 16;

/// A draw only appends to a list. Most renderings are asked once or never, so the list becomes a
/// bitmap only when one is asked often.
pub(super) struct ReadLog {
    ranges: Vec<GuestRange>,
    searches: u32,
    /// How many of `ranges` are in `granules`.
    folded: usize,
    granules: BitSet,
}

fn granules(range: GuestRange) -> Range<u32> {
    range.start / GRANULE..range.end.div_ceil(GRANULE)
}

impl ReadLog {
    pub fn new() -> Self {
        Self {
            ranges: Vec::new(),
            searches: 0,
            folded: 0,
            granules: BitSet::new(MEMORY_SIZE / GRANULE),
        }
    }

    #[inline]
    pub fn add(&mut self, range: GuestRange) {
        self.ranges.push(range);
    }

    pub fn overlaps(&mut self, range: GuestRange) -> bool {
        if self.searches < MAX_SEARCHES {
            self.searches += 1;
            return self.ranges.iter().fold(false, |found, read| found | read.overlaps(range));
        }
        self.fold(self.folded..self.ranges.len(), BitSet::insert);
        self.folded = self.ranges.len();
        self.granules.any(granules(range))
    }

    pub fn clear(&mut self) {
        self.fold(0..self.folded, BitSet::remove);
        self.ranges.clear();
        (self.searches, self.folded) = (0, 0);
    }

    /// Inserts or removes the granules of some of the list.
    fn fold(&mut self, part: Range<usize>, change: fn(&mut BitSet, Range<u32>)) {
        let ranges = &self.ranges[part];
        for (n, read) in ranges.iter().enumerate() {
            // Titles draw from a few large buffers over and over, and those are slow to fold.
            if !ranges[n.saturating_sub(4)..n].contains(read) {
                change(&mut self.granules, granules(*read));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_do_not_conflict_and_a_cleared_log_forgets() {
        let (mut log, quad) = (ReadLog::new(), GuestRange::clamped(0x1000, 32));
        log.add(quad);
        for _ in 0..MAX_SEARCHES {
            assert!(!log.overlaps(GuestRange::clamped(0x1020, 32)));
            assert!(log.overlaps(GuestRange::clamped(0x101F, 1)));
        }
        log.clear();
        assert!((0..2 * MAX_SEARCHES).all(|_| !log.overlaps(quad)));
    }
}

//! What the draws of the open rendering have read, which no change may move ahead of.

use std::cmp::max_by_key;

use xenos_emu_gpu::memory::GuestRange;

use super::ranges::GuestRanges;

/// How many searches of the list cost about as much as sorting it.
const MAX_SEARCHES: u32 = 16;

/// A draw only appends to a list. Most renderings are asked once or never, so the list is sorted
/// only when one is asked often.
///
/// A live guest leaves what a draw reads alone until it has seen a later fence. So only the reads
/// before the last [`fence`](Self::fence) count.
#[derive(Default)]
pub(super) struct ReadLog {
    ranges: Vec<GuestRange>,
    /// How many of `ranges` count.
    fenced: usize,
    searches: u32,
    /// How many of `ranges` are in `sorted`.
    folded: usize,
    sorted: GuestRanges,
    /// Of those. Most reads are of one pool of meshes.
    longest: GuestRange,
}

impl ReadLog {
    #[inline(always)]
    pub fn add(&mut self, range: GuestRange) {
        self.ranges.push(range);
    }

    /// From now on, what has been read so far may be written.
    #[inline]
    pub fn fence(&mut self) {
        self.fenced = self.ranges.len();
    }

    pub fn overlaps(&mut self, range: GuestRange) -> bool {
        if self.searches < MAX_SEARCHES {
            self.searches += 1;
            let reads = self.ranges[..self.fenced].iter();
            return reads.fold(false, |found, read| found | read.overlaps(range));
        }
        for &read in &self.ranges[self.folded..self.fenced] {
            if !self.longest.contains(read) {
                self.longest = max_by_key(self.longest, self.sorted.join(read), |it| it.len());
            }
        }
        self.folded = self.fenced;
        self.sorted.overlaps(range)
    }

    pub fn overlapping(&self, range: GuestRange) -> impl Iterator<Item = GuestRange> + '_ {
        self.ranges[..self.fenced].iter().copied().filter(move |read| read.overlaps(range))
    }

    pub fn clear(&mut self) {
        self.ranges.clear();
        self.sorted.clear();
        self.longest = GuestRange::EMPTY;
        (self.fenced, self.searches, self.folded) = (0, 0, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fenced_reads_conflict_and_a_cleared_log_forgets() {
        let (mut log, quad) = (ReadLog::default(), GuestRange::clamped(0x1000, 6));
        log.add(quad);
        log.fence();
        log.add(GuestRange::clamped(0x1006, 6));
        for _ in 0..MAX_SEARCHES {
            assert!(!log.overlaps(GuestRange::clamped(0x1006, 32)));
            assert!(log.overlaps(GuestRange::clamped(0x1005, 1)));
        }
        log.clear();
        assert!((0..2 * MAX_SEARCHES).all(|_| !log.overlaps(quad)));
    }
}

//! Tells whether what some draws have read is still the same, so that they need not be drawn again.

use std::ops::Range;

use xenos_emu_gpu::memory::{GuestRange, PAGE_COUNT, PAGE_SIZE};

use super::ranges::GuestRanges;
use super::{BitSet, Mirror};

/// Past either of these, a read is judged by its pages, and everything counts as changed.
const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_CHANGES: usize = 1 << 16;

struct Read {
    range: GuestRange,
    /// How many changes came before it.
    after: u32,
    /// Where its bytes are kept, if they are.
    bytes: Option<u32>,
}

pub(super) struct KeptReads {
    is_keeping: bool,
    reads: Vec<Read>,
    bytes: Vec<u8>,
    changes: Vec<GuestRange>,
    /// The pages that were uploaded in this frame, and in the one before.
    fresh: [BitSet; 2],
    /// Kept for its allocation.
    sorted: GuestRanges,
}

impl KeptReads {
    pub fn new() -> Self {
        let (reads, bytes, changes, sorted) = Default::default();
        let fresh = [(); 2].map(|()| BitSet::new(PAGE_COUNT));
        Self { is_keeping: false, reads, bytes, changes, fresh, sorted }
    }

    pub fn note_change(&mut self, range: GuestRange) {
        if self.is_keeping && self.changes.len() < MAX_CHANGES {
            self.changes.push(range);
        }
    }

    pub fn note_upload(&mut self, pages: Range<u32>) {
        self.fresh[0].insert(pages);
    }

    pub fn end_frame(&mut self) {
        self.fresh.reverse();
        self.fresh[0].clear();
    }

    #[inline]
    fn is_fresh(&self, address: u32) -> bool {
        self.fresh.iter().any(|pages| pages.contains(address / PAGE_SIZE))
    }

    #[inline]
    fn push(&mut self, range: GuestRange, bytes: Option<u32>) {
        if !range.is_empty() {
            self.reads.push(Read { range, after: self.changes.len() as u32, bytes });
        }
    }
}

impl Mirror {
    /// Forgets the reads that were kept, and says whether others follow.
    pub fn restart_kept_reads(&mut self, is_keeping: bool) {
        let kept = &mut self.kept_reads;
        kept.is_keeping = is_keeping;
        kept.reads.clear();
        kept.bytes.clear();
        kept.changes.clear();
    }

    /// Notes that a draw has just read `range`.
    ///
    /// Direct3D's inline vertices share pages with commands, which it patches between bands. So the
    /// bytes are kept too, at each end that lies in a page which the CPU has lately written.
    #[inline]
    pub fn keep_read(&mut self, mut range: GuestRange) {
        if !range.is_empty() && self.kept_reads.is_fresh(range.start) {
            let head = range.intersection(GuestRange::of_page(range.start / PAGE_SIZE));
            range.start = head.end;
            self.keep_bytes(head);
        }
        if !range.is_empty() && self.kept_reads.is_fresh(range.end - 1) {
            let tail = range.intersection(GuestRange::of_page((range.end - 1) / PAGE_SIZE));
            range.end = tail.start;
            self.keep_bytes(tail);
        }
        self.kept_reads.push(range, None);
    }

    fn keep_bytes(&mut self, range: GuestRange) {
        let start = self.kept_reads.bytes.len();
        let can_keep = start < MAX_KEPT_BYTES && !self.is_gpu_written(range);
        if can_keep {
            self.kept_reads.bytes.resize(start + range.len() as usize, 0);
            self.port.memory().read(range.start, &mut self.kept_reads.bytes[start..]);
        }
        self.kept_reads.push(range, can_keep.then_some(start as u32));
    }

    /// Whether every kept read would give the same bytes now, and after each of `stores` too.
    pub fn are_kept_reads_unchanged<'a>(
        &mut self,
        stores: impl Iterator<Item = (GuestRange, &'a [u8])>,
    ) -> bool {
        let mut changed = std::mem::take(&mut self.kept_reads.sorted);
        let mut scratch = std::mem::take(&mut self.scratch);
        let mut holds = |range: GuestRange, bytes: &[u8]| {
            scratch.resize(range.len() as usize, 0);
            self.guest().read(range.start, &mut scratch);
            !self.is_gpu_written(range) && bytes.starts_with(&scratch)
        };
        let KeptReads { reads, bytes, changes, .. } = &self.kept_reads;

        changed.clear();
        stores.filter(|store| !holds(store.0, store.1)).for_each(|store| changed.insert(store.0));
        let survive_stores = reads.iter().all(|read| !changed.overlaps(read.range));

        changed.clear();
        let mut earlier = &changes[..];
        let have_lasted = reads.iter().rev().all(|read| {
            let later = earlier.split_off(read.after as usize..).unwrap_or_default();
            later.iter().for_each(|&change| changed.insert(change));
            !changed.overlaps(read.range)
                || read.bytes.is_some_and(|start| holds(read.range, &bytes[start as usize..]))
        });
        let is_complete = changes.len() < MAX_CHANGES;
        (self.kept_reads.sorted, self.scratch) = (changed, scratch);
        survive_stores && have_lasted && is_complete
    }
}

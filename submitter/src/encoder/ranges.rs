//! Sets of byte ranges in buffers.

/// Some bytes of the buffer with this id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bytes {
    pub buffer: u64,
    pub start: u64,
    pub end: u64,
}

impl Bytes {
    pub fn overlaps(self, other: Self) -> bool {
        self.buffer == other.buffer && self.start < other.end && other.start < self.end
    }
}

/// Sorted ranges that neither overlap nor touch.
#[derive(Default)]
pub(super) struct RangeSet(Vec<Bytes>);

impl RangeSet {
    pub fn overlaps(&self, bytes: Bytes) -> bool {
        let first = self.0.partition_point(|it| (it.buffer, it.end) <= (bytes.buffer, bytes.start));
        self.0.get(first).is_some_and(|it| it.overlaps(bytes))
    }

    pub fn insert(&mut self, mut bytes: Bytes) {
        let first = self.0.partition_point(|it| (it.buffer, it.end) < (bytes.buffer, bytes.start));
        let end = self.0.partition_point(|it| (it.buffer, it.start) <= (bytes.buffer, bytes.end));
        if first == end {
            return self.0.insert(first, bytes);
        }
        bytes.start = bytes.start.min(self.0[first].start);
        bytes.end = bytes.end.max(self.0[end - 1].end);
        self.0[first] = bytes;
        self.0.drain(first + 1..end);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

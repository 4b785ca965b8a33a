//! Finds the textures that lie in a range of memory, without looking at the others.

use std::ops::Range;

use xenos_emu_gpu::memory::{GuestRange, MEMORY_SIZE};

use super::TextureId;

const BUCKET_BYTES: u32 = 128 << 10;

/// Each range is listed in every bucket of addresses that it touches.
pub(super) struct Buckets(Box<[Vec<(GuestRange, TextureId)>]>);

fn buckets(range: GuestRange) -> Range<usize> {
    let end = if range.is_empty() {
        range.start / BUCKET_BYTES
    } else {
        range.end.div_ceil(BUCKET_BYTES)
    };
    (range.start / BUCKET_BYTES) as usize..end as usize
}

impl Buckets {
    pub fn new() -> Self {
        Self(vec![Vec::new(); (MEMORY_SIZE / BUCKET_BYTES) as usize].into())
    }

    pub fn insert(&mut self, range: GuestRange, id: TextureId) {
        self.0[buckets(range)].iter_mut().for_each(|bucket| bucket.push((range, id)));
    }

    pub fn remove(&mut self, range: GuestRange, id: TextureId) {
        self.0[buckets(range)].iter_mut().for_each(|bucket| bucket.retain(|entry| entry.1 != id));
    }

    /// The owner of each listed range that overlaps `range`, once for each such range.
    pub fn overlapping(&self, range: GuestRange) -> impl Iterator<Item = TextureId> {
        buckets(range).flat_map(move |index| {
            let starts_here = move |shared: GuestRange| {
                !shared.is_empty() && (shared.start / BUCKET_BYTES) as usize == index
            };
            let entries = self.0[index].iter();
            entries
                .filter(move |entry| starts_here(entry.0.intersection(range)))
                .map(|entry| entry.1)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_over_many_buckets_is_found_once_and_its_neighbour_is_not() {
        let (mut buckets, large) = (Buckets::new(), GuestRange::clamped(0x1000, 1 << 20));
        buckets.insert(large, TextureId(1));
        buckets.insert(GuestRange::clamped(0, 0x1000), TextureId(2));
        let changed = GuestRange::clamped(0x1000, 1 << 24);
        assert_eq!(buckets.overlapping(changed).collect::<Vec<_>>(), [TextureId(1)]);
        buckets.remove(large, TextureId(1));
        assert_eq!(buckets.overlapping(GuestRange::ALL).collect::<Vec<_>>(), [TextureId(2)]);
    }
}

//! Sets of bytes of guest memory.

use std::ops::Range;

use xenos_emu_gpu::memory::GuestRange;

/// Sorted ranges that neither overlap nor touch. No operation's cost depends on their lengths.
#[derive(Clone, Debug, Default)]
pub(super) struct GuestRanges(Vec<GuestRange>);

impl GuestRanges {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The places of the members that share a byte with `range`.
    fn overlapping(&self, range: GuestRange) -> Range<usize> {
        if range.is_empty() {
            return 0..0;
        }
        let first = self.0.partition_point(|it| it.end <= range.start);
        first..first + self.0[first..].partition_point(|it| it.start < range.end)
    }

    #[inline]
    pub fn overlaps(&self, range: GuestRange) -> bool {
        let (Some(lowest), Some(highest)) = (self.0.first(), self.0.last()) else { return false };
        if range.end <= lowest.start || highest.end <= range.start {
            return false;
        }
        let first = self.0.partition_point(|it| it.end <= range.start);
        self.0.get(first).is_some_and(|it| it.overlaps(range))
    }

    pub fn contains(&self, range: GuestRange) -> bool {
        self.within(range).next() == Some(range)
    }

    /// The parts of `range` that are in the set, in order.
    pub fn within(&self, range: GuestRange) -> impl Iterator<Item = GuestRange> + '_ {
        self.0[self.overlapping(range)].iter().map(move |it| it.intersection(range))
    }

    pub fn iter(&self) -> impl Iterator<Item = GuestRange> + '_ {
        self.0.iter().copied()
    }

    pub fn insert(&mut self, range: GuestRange) {
        self.join(range);
    }

    /// The same, and gives the member that `range` has become a part of.
    pub fn join(&mut self, range: GuestRange) -> GuestRange {
        if range.is_empty() {
            return range;
        }
        let touched = GuestRange { start: range.start.saturating_sub(1), end: range.end + 1 };
        let places = self.overlapping(touched);
        if places.is_empty() {
            self.0.insert(places.start, range);
        } else {
            self.0[places.start] = range.hull(self.0[places.start]).hull(self.0[places.end - 1]);
            self.0.drain(places.start + 1..places.end);
        }
        self.0[places.start]
    }

    pub fn remove(&mut self, range: GuestRange) {
        let places = self.overlapping(range);
        if places.is_empty() {
            return;
        }
        let before = GuestRange { start: self.0[places.start].start, end: range.start };
        let after = GuestRange { start: range.end, end: self.0[places.end - 1].end };
        self.0.drain(places.clone());
        for rest in [after, before].into_iter().filter(|rest| !rest.is_empty()) {
            self.0.insert(places.start, rest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_list_of_flags() {
        let mut random = fastrand::Rng::with_seed(2);
        let (mut set, mut flags) = (GuestRanges::default(), [false; 140]);
        let mut range = || GuestRange::clamped(random.u32(..100), random.u64(..20));
        for step in 0..4000 {
            let (changed, asked) = (range(), range());
            flags[changed.start as usize..changed.end as usize].fill(step % 2 == 0);
            if step % 2 == 0 {
                set.insert(changed)
            } else {
                set.remove(changed)
            }

            let members: Vec<u32> =
                (asked.start..asked.end).filter(|&at| flags[at as usize]).collect();
            assert_eq!(
                set.within(asked).flat_map(|it| it.start..it.end).collect::<Vec<_>>(),
                members
            );
            assert_eq!(set.overlaps(asked), !members.is_empty());
            assert_eq!(
                set.contains(asked),
                !members.is_empty() && members.len() as u32 == asked.len()
            );
        }
    }
}

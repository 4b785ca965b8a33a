//! Finding the bytes in which two copies of some guest memory differ.

use xenos_emu_gpu::memory::GuestRange;

/// As many bytes as are compared in one step.
const CHUNK: usize = 32;

/// What some memory held, and what it holds.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub address: u32,
    pub old: &'a [u8],
    pub new: &'a [u8],
}

impl<'a> Comparison<'a> {
    fn first_difference(self, from: usize) -> Option<usize> {
        let [old, new] = [self.old, self.new].map(|bytes| bytes[from..].as_chunks::<CHUNK>().0);
        let equal = CHUNK * old.iter().zip(new).take_while(|(old, new)| old == new).count();
        (from + equal..self.new.len()).find(|&at| self.old[at] != self.new[at])
    }

    fn last_difference(self) -> Option<usize> {
        let [old, new] = [self.old, self.new].map(|bytes| bytes.as_rchunks::<CHUNK>().1);
        let equal = CHUNK * old.iter().zip(new).rev().take_while(|(old, new)| old == new).count();
        (0..self.new.len() - equal).rfind(|&at| self.old[at] != self.new[at])
    }

    fn range(self, start: usize, end: usize) -> GuestRange {
        GuestRange { start: self.address + start as u32, end: self.address + end as u32 }
    }

    /// The words from the first byte that differs to the last.
    pub fn span(self) -> GuestRange {
        let ends =
            self.first_difference(0).and_then(|first| Some((first, self.last_difference()?)));
        ends.map_or(GuestRange::EMPTY, |(first, last)| {
            self.range(first & !3, self.new.len().min((last | 3) + 1))
        })
    }

    /// Each run of `UNIT`-byte units that differ. The last unit may be cut short.
    pub fn runs<const UNIT: usize>(self) -> impl Iterator<Item = GuestRange> + 'a {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = self.first_difference(end)? / UNIT * UNIT;
            let [old, new] = [self.old, self.new].map(|bytes| bytes[start..].as_chunks::<UNIT>().0);
            let units = old.iter().zip(new).take_while(|(old, new)| old != new).count();
            end = self.new.len().min(start + UNIT * units.max(1));
            Some(self.range(start, end))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_are_found_to_the_unit() {
        let (old, mut new) = ([0; 100], [0; 100]);
        assert!(Comparison { address: 0, old: &old, new: &new }.span().is_empty());
        [37, 38, 41, 99].into_iter().for_each(|at| new[at] = 1);
        let comparison = Comparison { address: 1000, old: &old, new: &new };
        let ends = |range: GuestRange| [range.start - 1000, range.end - 1000];
        assert_eq!(ends(comparison.span()), [36, 100]);
        assert!(comparison.runs::<1>().map(ends).eq([[37, 39], [41, 42], [99, 100]]));
        assert!(comparison.runs::<4>().map(ends).eq([[36, 44], [96, 100]]));
    }
}

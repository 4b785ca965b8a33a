//! A set of small integers with fast operations on runs.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) struct BitSet {
    words: Box<[u64]>,
    /// A bit for each word that is all ones, so that a long run is tested in a few steps.
    full_words: Box<[u64]>,
    /// The ends of the last long run that was found, since the next is often a part of it.
    known_run: Cell<[u32; 2]>,
}

/// The words that `bits` touches, each with the mask of its bits in the range.
#[inline]
fn word_masks(bits: Range<u32>) -> impl Iterator<Item = (usize, u64)> {
    let words = if bits.is_empty() { 0..0 } else { bits.start / 64..bits.end.div_ceil(64) };
    words.map(move |word| {
        let below = bits.start.saturating_sub(word * 64);
        let above = (word * 64 + 64).saturating_sub(bits.end);
        (word as usize, (!0 << below) & (!0 >> above))
    })
}

impl BitSet {
    pub fn new(len: u32) -> Self {
        let zeros = |bits: u32| vec![0; bits.div_ceil(64) as usize].into();
        Self { words: zeros(len), full_words: zeros(len.div_ceil(64)), known_run: Cell::default() }
    }

    #[inline(always)]
    pub fn contains(&self, bit: u32) -> bool {
        self.words.get(bit as usize / 64).is_some_and(|word| word >> (bit % 64) & 1 != 0)
    }

    /// How many members in a row there are from `bit`, as far as its word goes.
    #[inline(always)]
    pub fn run_in_word(&self, bit: u32) -> u32 {
        self.words.get(bit as usize / 64).map_or(0, |word| (word >> (bit % 64)).trailing_ones())
    }

    #[inline(never)]
    pub fn all(&self, bits: Range<u32>) -> bool {
        let [start, end] = self.known_run.get();
        if start <= bits.start && bits.end <= end {
            return true;
        }
        let are_set = self.test_words(bits.clone());
        if are_set {
            self.known_run.set([bits.start, bits.end]);
        }
        are_set
    }

    fn test_words(&self, bits: Range<u32>) -> bool {
        let all = |words: &[u64], bits| word_masks(bits).all(|(at, mask)| words[at] & mask == mask);
        let inner = bits.start.div_ceil(64)..bits.end / 64;
        if inner.is_empty() {
            return all(&self.words, bits);
        }
        all(&self.words, bits.start..inner.start * 64)
            && all(&self.words, inner.end * 64..bits.end)
            && all(&self.full_words, inner)
    }

    #[inline(always)]
    pub fn any(&self, bits: Range<u32>) -> bool {
        let (word, first) = (bits.start as usize / 64, bits.start % 64);
        match self.words.get(word) {
            Some(word) if first as usize + bits.len() <= 64 => {
                ((word >> first).trailing_zeros() as usize) < bits.len()
            }
            _ => self.any_in_words(bits),
        }
    }

    #[inline(never)]
    fn any_in_words(&self, bits: Range<u32>) -> bool {
        word_masks(bits).any(|(word, mask)| self.words[word] & mask != 0)
    }

    pub fn any_shared_with(&self, other: &Self, bits: Range<u32>) -> bool {
        word_masks(bits).any(|(word, mask)| self.words[word] & other.words[word] & mask != 0)
    }

    pub fn insert(&mut self, bits: Range<u32>) {
        word_masks(bits).for_each(|(word, mask)| self.set_word(word, self.words[word] | mask));
    }

    pub fn remove(&mut self, bits: Range<u32>) {
        let [start, end] = self.known_run.get();
        if start < bits.end && bits.start < end {
            self.known_run.take();
        }
        word_masks(bits).for_each(|(word, mask)| self.set_word(word, self.words[word] & !mask));
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
        self.full_words.fill(0);
        self.known_run.take();
    }

    fn set_word(&mut self, word: usize, bits: u64) {
        self.words[word] = bits;
        let full = &mut self.full_words[word / 64];
        *full = *full & !(1 << (word % 64)) | u64::from(bits == u64::MAX) << (word % 64);
    }

    /// Takes from the front of `bits` the next run of members, or of non-members.
    pub fn next_run(&self, bits: &mut Range<u32>, members: bool) -> Option<Range<u32>> {
        let start = self.find(bits.clone(), members)?;
        bits.start = self.find(start..bits.end, !members).unwrap_or(bits.end);
        Some(start..bits.start)
    }

    fn find(&self, bits: Range<u32>, member: bool) -> Option<u32> {
        word_masks(bits).find_map(|(word, mask)| {
            let found = if member { self.words[word] } else { !self.words[word] } & mask;
            (found != 0).then(|| word as u32 * 64 + found.trailing_zeros())
        })
    }
}

/// A set that any thread may change, without a lock.
pub(super) struct AtomicBitSet(Box<[AtomicU64]>);

impl AtomicBitSet {
    pub fn new(len: u32) -> Self {
        Self((0..len.div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn insert(&self, bits: Range<u32>) {
        word_masks(bits).for_each(|(word, mask)| _ = self.0[word].fetch_or(mask, Ordering::AcqRel));
    }

    pub fn remove(&self, bits: Range<u32>) {
        for (word, mask) in word_masks(bits) {
            if self.0[word].load(Ordering::Acquire) & mask != 0 {
                self.0[word].fetch_and(!mask, Ordering::AcqRel);
            }
        }
    }

    pub fn count(&self, bits: Range<u32>) -> u32 {
        let members = |(word, mask): (usize, u64)| self.0[word].load(Ordering::Acquire) & mask;
        word_masks(bits).map(members).map(u64::count_ones).sum()
    }

    /// Empties the set, a run at a time.
    pub fn drain(&self, mut each: impl FnMut(Range<u32>)) {
        for (word, first) in self.0.iter().zip((0..).step_by(64)) {
            if word.load(Ordering::Acquire) == 0 {
                continue;
            }
            let mut bits = word.swap(0, Ordering::AcqRel);
            while bits != 0 {
                let start = bits.trailing_zeros();
                let end = start + (bits >> start).trailing_ones();
                each(first + start..first + end);
                bits &= u64::MAX.unbounded_shl(end);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_list_of_flags() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut set, mut flags) = (BitSet::new(300), [false; 300]);
        let mut range = || {
            let start = random.u32(..=300);
            start..random.u32(start..=300)
        };
        for step in 0..2000 {
            let changed = range();
            changed.clone().for_each(|bit| flags[bit as usize] = step % 2 == 0);
            if step % 2 == 0 {
                set.insert(changed)
            } else {
                set.remove(changed)
            }

            let mut asked = range();
            let members: Vec<u32> = asked.clone().filter(|&bit| flags[bit as usize]).collect();
            assert_eq!(set.any(asked.clone()), !members.is_empty());
            assert_eq!(set.all(asked.clone()), members.len() == asked.len());
            let runs = std::iter::from_fn(|| set.next_run(&mut asked, true));
            assert_eq!(runs.flatten().collect::<Vec<_>>(), members);
        }
    }
}

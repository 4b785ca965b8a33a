//! A table of earlier results that a draw looks in. Its entries are a cache line each, and lie in
//! the order of their first use. The index to them is small enough to stay in the cache.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use xenos_emu_gpu::prefetch::prefetch;

const LEAST_SLOTS: usize = 256;
/// A slot has an entry's number, from 1, in these bits, and part of its hash in the others.
const NUMBER_MASK: u32 = (1 << 18) - 1;

/// Whole words, so that a key stays in registers. One that was written to memory in pieces could
/// not be read until every earlier store had reached the cache.
pub(crate) type Key<const N: usize> = [u64; N];

/// Two words as one of a key's.
#[inline(always)]
pub(crate) fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[repr(align(64))]
struct Entry<const N: usize, V>(Key<N>, V);

pub(crate) struct Table<const N: usize, V> {
    entries: Vec<Entry<N, V>>,
    /// With linear probing. A power of two of them, of which at most a quarter are used.
    slots: Vec<u32>,
    hasher: RandomState,
}

impl<const N: usize, V> Default for Table<N, V> {
    fn default() -> Self {
        const { assert!(size_of::<Entry<N, V>>() == 64) };
        Self { entries: Vec::new(), slots: vec![0; LEAST_SLOTS], hasher: RandomState::default() }
    }
}

impl<const N: usize, V: Copy> Table<N, V> {
    /// The first slot that `key` may have, and its part of the hash.
    #[inline(always)]
    fn home(&self, key: Key<N>) -> (usize, u32) {
        let mut hasher = self.hasher.build_hasher();
        for word in &key {
            hasher.write_u64(*word);
        }
        let hash = hasher.finish();
        ((hash >> 32) as usize & (self.slots.len() - 1), hash as u32 & !NUMBER_MASK)
    }

    #[inline(always)]
    fn find(&self, key: Key<N>) -> Option<usize> {
        let (mut slot, tag) = self.home(key);
        while self.slots[slot] != 0 {
            // With another tag, this is past the last entry.
            let place = ((self.slots[slot] ^ tag) as usize).wrapping_sub(1);
            let is_same = |entry: &Entry<N, V>| entry.0.iter().zip(key).all(|(&a, b)| a == b);
            if self.entries.get(place).is_some_and(is_same) {
                return Some(place);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        None
    }

    /// Starts to fetch the entry that is most likely that of `key`.
    #[inline(always)]
    pub fn prefetch(&self, key: Key<N>) {
        let number = self.slots[self.home(key).0] & NUMBER_MASK;
        prefetch(self.entries.as_ptr().wrapping_add(number as usize).wrapping_sub(1));
    }

    #[inline(always)]
    pub fn get(&self, key: Key<N>) -> Option<V> {
        self.find(key).map(|place| self.entries[place].1)
    }

    /// Whether it must take no new key.
    pub fn is_full(&self) -> bool {
        self.entries.len() > NUMBER_MASK as usize / 2
    }

    pub fn insert(&mut self, key: Key<N>, value: V) {
        if let Some(place) = self.find(key) {
            return self.entries[place].1 = value;
        }
        self.entries.push(Entry(key, value));
        if 4 * self.entries.len() <= self.slots.len() {
            return self.index(self.entries.len() - 1);
        }
        self.slots = vec![0; 2 * self.slots.len()];
        (0..self.entries.len()).for_each(|place| self.index(place));
    }

    fn index(&mut self, place: usize) {
        let (mut slot, tag) = self.home(self.entries[place].0);
        while self.slots[slot] != 0 {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        self.slots[slot] = tag | (place as u32 + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_differ_in_any_word_keep_their_own_values_as_it_grows() {
        let key =
            |n: u64| std::array::from_fn(|word| if word as u64 == n % 3 { n << 40 } else { 0 });
        let mut table = Table::<3, u64>::default();
        (1..=2000).for_each(|n| table.insert(key(n), 0));
        (1..=2000).for_each(|n| table.insert(key(n), n));
        assert!((1..=2000).all(|n| table.get(key(n)) == Some(n)));
        assert_eq!((table.entries.len(), table.get(key(2001))), (2000, None));
    }
}

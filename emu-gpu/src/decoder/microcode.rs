//! The microcode that has been loaded before. Titles load the same few shaders thousands of times a
//! frame, and comparing one with its kept copy costs a quarter of hashing and copying it.

use std::cell::Cell;
use std::sync::Arc;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// The table starts afresh at either of these. No title comes near.
const MAX_SHADERS: usize = 1 << 16;
const MAX_WORDS: usize = 4 << 20;
const HINT_BITS: u32 = 11;
/// Direct3D patches a shader in place for each vertex layout.
const HINT_WAYS: usize = 8;

#[derive(Debug)]
pub(super) struct Microcode {
    pub words: Arc<[u32]>,
    hash: Option<u64>,
    /// Where it last was among a batch's microcode.
    place: u32,
    /// The word in which it last differed from a load.
    patched_at: Cell<usize>,
}

impl Microcode {
    #[inline]
    fn is(&self, words: &[u32]) -> bool {
        let (own, at) = (&*self.words, self.patched_at.get());
        if own.get(at) != words.get(at) || own.len() != words.len() {
            return false;
        }
        let is_same = own == words;
        if !is_same {
            self.patched_at.set(own.iter().zip(words).take_while(|(a, b)| a == b).count());
        }
        is_same
    }

    /// Its place in `list`, to which it is added once: counting references is slow.
    #[inline(always)]
    pub fn place_in(&mut self, list: &mut Vec<Arc<[u32]>>) -> u32 {
        if !list.get(self.place as usize).is_some_and(|it| Arc::ptr_eq(it, &self.words)) {
            self.place = list.len() as u32;
            list.push(self.words.clone());
        }
        self.place
    }
}

#[derive(Debug)]
pub(super) struct KnownMicrocode {
    all: Vec<Microcode>,
    /// The numbers of what was last loaded with each hint, the latest first.
    by_hint: Box<[[u16; HINT_WAYS]; 1 << HINT_BITS]>,
    /// For when none of those is right.
    by_checksum: AHashMap<u64, u16>,
    words: usize,
}

impl Default for KnownMicrocode {
    fn default() -> Self {
        let by_hint = Box::new([[0; _]; _]);
        Self { all: Vec::new(), by_hint, by_checksum: AHashMap::new(), words: 0 }
    }
}

impl KnownMicrocode {
    /// So that each replay of a benchmark does the same work.
    pub fn forget_hashes(&mut self) {
        self.all.iter_mut().for_each(|known| known.hash = None);
    }

    /// The XXH3 of `words`, and the number of their shared copy. `hint` is anything that tends to be
    /// the same for the same words.
    #[inline]
    pub fn get(&mut self, hint: u32, words: &[u32]) -> (u64, u16) {
        let slot = slot_of(hint);
        if !self.is(self.by_hint[slot][0], words) {
            self.move_to_front(slot, words);
        }
        let (number, hash) = (self.by_hint[slot][0], || xxh3_64(bytemuck::cast_slice(words)));
        (*self.by_number(number).hash.get_or_insert_with(hash), number)
    }

    /// The words that were last loaded with this hint or one like it, their hash and their number.
    #[inline(always)]
    pub fn guess(&self, hint: u32) -> Option<(&[u32], u64, u16)> {
        let number = self.by_hint[slot_of(hint)][0];
        let known = self.all.get(usize::from(number))?;
        Some((&known.words, known.hash?, number))
    }

    #[inline(always)]
    pub fn by_number(&mut self, number: u16) -> &mut Microcode {
        &mut self.all[usize::from(number)]
    }

    #[inline]
    fn is(&self, number: u16, words: &[u32]) -> bool {
        self.all.get(usize::from(number)).is_some_and(|known| known.is(words))
    }

    #[inline(never)]
    fn move_to_front(&mut self, slot: usize, words: &[u32]) {
        let known =
            self.by_hint[slot].into_iter().enumerate().skip(1).find(|it| self.is(it.1, words));
        let (way, number) = known.unwrap_or_else(|| (HINT_WAYS - 1, self.find_or_add(words)));
        self.by_hint[slot].copy_within(..way, 1);
        self.by_hint[slot][0] = number;
    }

    fn find_or_add(&mut self, words: &[u32]) -> u16 {
        let checksum = checksum(words);
        if let Some(&number) = self.by_checksum.get(&checksum).filter(|&&it| self.is(it, words)) {
            return number;
        }
        if self.all.len() == MAX_SHADERS || self.words > MAX_WORDS {
            *self = Self::default();
        }
        let number = self.all.len() as u16;
        self.all.push(Microcode {
            words: words.into(),
            hash: None,
            place: 0,
            patched_at: Cell::new(0),
        });
        self.by_checksum.insert(checksum, number);
        self.words += words.len();
        number
    }
}

#[inline(always)]
fn slot_of(hint: u32) -> usize {
    (hint.wrapping_mul(0x9E37_79B1) >> (32 - HINT_BITS)) as usize
}

/// Fletcher's, in eight lanes so that it vectorizes. Equal sums cost time and nothing else.
fn checksum(words: &[u32]) -> u64 {
    let (rows, rest) = words.as_chunks::<8>();
    let (mut sums, mut weighted) = ([0u32; 8], [0u32; 8]);
    for row in rows {
        for lane in 0..8 {
            sums[lane] = sums[lane].wrapping_add(row[lane]);
            weighted[lane] = weighted[lane].wrapping_add(sums[lane]);
        }
    }
    let fold = |all: u64, &word: &u32| all.rotate_left(7).wrapping_add(word.into());
    sums.iter().chain(&weighted).chain(rest).fold(words.len() as u64, fold)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shader_that_is_patched_in_place_is_found_again() {
        let mut known = KnownMicrocode::default();
        let mut load = |words: &[u32]| {
            let (hash, number) = known.get(7, words);
            assert_eq!(known.guess(7), Some((words, hash, number)));
            let copy = known.by_number(number);
            assert_eq!((&*copy.words, hash), (words, xxh3_64(bytemuck::cast_slice(words))));
            number
        };
        let loads = [&[1; 20][..], &[2; 20], &[], &[1; 20], &[2; 20]];
        assert_eq!(loads.map(&mut load), [0, 1, 2, 0, 1]);
    }
}

//! The microcode that has been loaded before. Titles load the same few shaders thousands of times a
//! frame, and comparing one with its kept copy costs a quarter of hashing and copying it.

use std::sync::Arc;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// The table starts afresh at either of these. No title comes near.
const MAX_SHADERS: usize = 1 << 16;
const MAX_WORDS: usize = 4 << 20;

#[derive(Debug)]
struct Microcode {
    words: Arc<[u32]>,
    hash: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct KnownMicrocode {
    /// Not by address: Direct3D patches a shader in place for each vertex layout.
    by_checksum: AHashMap<u64, Microcode>,
    words: usize,
}

impl KnownMicrocode {
    /// So that each replay of a benchmark does the same work.
    pub fn forget_hashes(&mut self) {
        self.by_checksum.values_mut().for_each(|known| known.hash = None);
    }

    /// A shared copy of `words`, and their XXH3.
    #[inline]
    pub fn get(&mut self, words: &[u32]) -> (&Arc<[u32]>, u64) {
        if self.by_checksum.len() == MAX_SHADERS || self.words > MAX_WORDS {
            *self = Self::default();
        }
        let mut copy = || {
            self.words += words.len();
            Microcode { words: words.into(), hash: None }
        };
        let known = self.by_checksum.entry(checksum(words)).or_insert_with(&mut copy);
        if *known.words != *words {
            *known = copy();
        }
        (&known.words, *known.hash.get_or_insert_with(|| xxh3_64(bytemuck::cast_slice(words))))
    }
}

/// Fletcher's, in eight lanes so that it vectorizes. Equal sums cost time and nothing else.
#[inline]
fn checksum(words: &[u32]) -> u64 {
    let (rows, rest) = words.as_chunks::<8>();
    let (mut sums, mut weighted) = ([0u32; 8], [0u32; 8]);
    for row in rows {
        for lane in 0..8 {
            sums[lane] = sums[lane].wrapping_add(row[lane]);
            weighted[lane] = weighted[lane].wrapping_add(sums[lane]).rotate_left(1);
        }
    }
    let fold = |all: u64, &word: &u32| all.rotate_left(7).wrapping_add(word.into());
    weighted.iter().chain(rest).fold(words.len() as u64, fold)
}

//! Hashes of microcode. Titles load the same few shaders thousands of times a frame, and comparing
//! one with what was at its address before costs a quarter of hashing it.

use xxhash_rust::xxh3::xxh3_64;

const SLOT_BITS: u32 = 10;
/// Longer microcode is hashed each time, which bounds the memory kept.
const MAX_KEPT_WORDS: usize = 4096;

#[derive(Clone, Debug, Default)]
struct Slot {
    words: Vec<u32>,
    hash: u64,
}

#[derive(Debug)]
pub(super) struct MicrocodeHashes(Box<[Slot]>);

impl MicrocodeHashes {
    pub(super) fn new() -> Self {
        Self(vec![Slot::default(); 1 << SLOT_BITS].into())
    }

    pub(super) fn clear(&mut self) {
        self.0.iter_mut().for_each(|slot| slot.words.clear());
    }

    /// XXH3 of `words`. `hint` is any number that tends to be the same for the same words.
    #[inline]
    pub(super) fn hash(&mut self, hint: u32, words: &[u32]) -> u64 {
        let slot = &mut self.0[(hint.wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize];
        if !words.is_empty() && slot.words == words {
            return slot.hash;
        }
        let hash = xxh3_64(bytemuck::cast_slice(words));
        if words.len() <= MAX_KEPT_WORDS {
            words.clone_into(&mut slot.words);
            slot.hash = hash;
        }
        hash
    }
}

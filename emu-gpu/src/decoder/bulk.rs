//! Runs of register writes, which are most of a stream: swapped and compared eight at a time.

use crate::pm4::Header;
use crate::record::RegisterChange;

/// An implementation of the bulk operations. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bulk {
    /// Only ever set on a processor that has AVX2.
    #[cfg(target_arch = "x86_64")]
    avx2: bool,
}

impl Bulk {
    /// Plain Rust.
    pub const PORTABLE: Self = Self {
        #[cfg(target_arch = "x86_64")]
        avx2: false,
    };

    /// The fastest that this processor runs.
    pub fn detect() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            avx2: is_x86_feature_detected!("avx2"),
        }
    }

    /// Writes big-endian `values` from register `first`, and appends what changed.
    #[inline]
    pub(super) fn write_run(
        self,
        registers: &mut [u32],
        changes: &mut Vec<RegisterChange>,
        first: usize,
        values: &[u32],
    ) {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::write_run(registers, changes, first, values) };
        }
        write_run(registers, changes, first, values);
    }

    /// Runs the plain type-0 packets that `words` start with, until there are `limit` changes.
    /// Returns the number of words used.
    #[inline]
    pub(super) fn write_packets(
        self,
        registers: &mut [u32],
        changes: &mut Vec<RegisterChange>,
        limit: usize,
        words: &[u32],
    ) -> usize {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::write_packets(registers, changes, limit, words) };
        }
        let mut rest = words;
        while changes.len() < limit
            && let Some((first, values)) = take_plain_run(&mut rest)
        {
            write_run(registers, changes, first, values);
        }
        words.len() - rest.len()
    }
}

/// Takes a whole plain type-0 packet off the front of `words`: its first register and its values.
#[inline(always)]
fn take_plain_run<'a>(words: &mut &'a [u32]) -> Option<(usize, &'a [u32])> {
    let (&header, rest) = words.split_first()?;
    let (first, count) = Header::from_raw(header).plain_run()?;
    let (values, rest) = rest.split_at_checked(count)?;
    *words = rest;
    Some((first, values))
}

#[inline]
fn write_run(
    registers: &mut [u32],
    changes: &mut Vec<RegisterChange>,
    first: usize,
    values: &[u32],
) {
    for (first, values) in (first..).step_by(8).zip(values.chunks(8)) {
        let group: &mut [u32; 8] =
            registers[first..].first_chunk_mut().expect("the file is padded");
        let mut changed = 0;
        for (lane, (register, &value)) in group.iter_mut().zip(values).enumerate() {
            changed |= u16::from(*register != u32::from_be(value)) << lane;
            *register = u32::from_be(value);
        }
        if changed != 0 {
            changes.push(RegisterChange { values: *group, first: first as u16, changed });
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{RegisterChange, take_plain_run};
    use crate::pm4::MAX_PACKET_WORDS;
    use crate::registers::index;

    /// Eight words from `8 - n` select the first `n` lanes.
    static LANE_MASKS: [i32; 16] = [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];
    /// How far ahead, in words, the stream is fetched. It is read once, so it is never in cache.
    const PREFETCH_WORDS: usize = 256;

    #[target_feature(enable = "avx2")]
    pub(super) fn write_run(
        registers: &mut [u32],
        changes: &mut Vec<RegisterChange>,
        first: usize,
        values: &[u32],
    ) {
        assert!(first + values.len() + 8 <= registers.len());
        changes.reserve(values.len().div_ceil(8));
        // SAFETY: both were just checked, and `write` initialises the changes that it counts.
        unsafe {
            let len = write(registers, changes.as_mut_ptr(), changes.len(), first, values);
            changes.set_len(len);
        }
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn write_packets(
        registers: &mut [u32],
        changes: &mut Vec<RegisterChange>,
        limit: usize,
        words: &[u32],
    ) -> usize {
        assert!(index::COUNT as usize + 8 <= registers.len());
        changes.reserve((limit + MAX_PACKET_WORDS.div_ceil(8)).saturating_sub(changes.len()));
        let (out, mut len, mut rest) = (changes.as_mut_ptr(), changes.len(), words);
        while len < limit
            && let Some((first, values)) = take_plain_run(&mut rest)
        {
            _mm_prefetch::<_MM_HINT_T0>(rest.as_ptr().wrapping_add(PREFETCH_WORDS).cast());
            // SAFETY: a plain run ends inside the file, and below `limit` there is room for a packet.
            len = unsafe { write(registers, out, len, first, values) };
        }
        // SAFETY: `write` initialised the changes that it counted.
        unsafe { changes.set_len(len) };
        words.len() - rest.len()
    }

    /// Whether a value changed is hard to predict, so nothing branches on it: each group is stored
    /// as a change, which the next overwrites unless it was counted. Returns the new count.
    ///
    /// # Safety
    /// Eight registers follow the run, and `out` has room for a change a group after `len`.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn write(
        registers: &mut [u32],
        out: *mut RegisterChange,
        mut len: usize,
        first: usize,
        values: &[u32],
    ) -> usize {
        let byte_swap = _mm256_broadcastsi128_si256(_mm_set_epi64x(
            0x0C0D_0E0F_0809_0A0B,
            0x0405_0607_0001_0203,
        ));
        let mut done = 0;
        while done < values.len() {
            let lanes = (values.len() - done).min(8);
            // SAFETY: the masked load reads only `values`; the caller vouches for the rest.
            unsafe {
                let mask = _mm256_loadu_si256(LANE_MASKS.as_ptr().add(8 - lanes).cast());
                let raw = _mm256_maskload_epi32(values.as_ptr().add(done).cast(), mask);
                let group = registers.as_mut_ptr().add(first + done).cast();
                let old = _mm256_loadu_si256(group);
                let new = _mm256_blendv_epi8(old, _mm256_shuffle_epi8(raw, byte_swap), mask);
                let same = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(old, new)));
                _mm256_storeu_si256(group, new);
                out.add(len).write(RegisterChange {
                    values: bytemuck::cast(new),
                    first: (first + done) as u16,
                    changed: same as u16 ^ 0xFF,
                });
                len += usize::from(same != 0xFF);
            }
            done += 8;
        }
        len
    }
}

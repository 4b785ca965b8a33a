//! Runs of register writes, which are most of a stream: swapped and compared in bulk.

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(test)]
mod tests;

#[cfg(target_arch = "x86_64")]
use avx2 as simd;
#[cfg(target_arch = "aarch64")]
use neon as simd;

use crate::pm4::Header;
use crate::prefetch::prefetch;
use crate::record::RegisterChange;

/// How far ahead, in words, the stream is fetched. It is read once, so it is never in cache.
const PREFETCH_WORDS: usize = 768;
const LINE_WORDS: usize = 16;

/// An implementation of the bulk operations. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bulk {
    /// Only ever set on a processor that has AVX2 or NEON.
    simd: bool,
}

impl Bulk {
    /// Plain Rust.
    pub const PORTABLE: Self = Self { simd: false };

    /// The fastest that this processor runs.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        let simd = is_x86_feature_detected!("avx2");
        #[cfg(not(target_arch = "x86_64"))]
        let simd =
            cfg!(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"));
        Self { simd }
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
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if self.simd {
            // SAFETY: the processor has the instructions.
            return unsafe { simd::write_run(registers, changes, first, values) };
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
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if self.simd {
            // SAFETY: the processor has the instructions.
            return unsafe { simd::write_packets(registers, changes, limit, words) };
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
    // A line for each that the packet has, and one for what lies between it and the next.
    for line in 0..=count.div_ceil(LINE_WORDS) {
        prefetch(values.as_ptr().wrapping_add(PREFETCH_WORDS + line * LINE_WORDS));
    }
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

    /// Two vectors, which hold most runs whole.
    const STEP: usize = 16;
    /// A step's words from `STEP - n` select the first `n` lanes.
    static LANE_MASKS: [[i32; STEP]; 2] = [[-1; STEP], [0; STEP]];

    #[target_feature(enable = "avx2")]
    pub(super) fn write_run(
        registers: &mut [u32],
        changes: &mut Vec<RegisterChange>,
        first: usize,
        values: &[u32],
    ) {
        assert!(first + values.len() + STEP <= registers.len());
        changes.reserve(2 * values.len().div_ceil(STEP));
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
        assert!(index::COUNT as usize + STEP <= registers.len());
        changes
            .reserve((limit + 2 * MAX_PACKET_WORDS.div_ceil(STEP)).saturating_sub(changes.len()));
        let (out, mut len, mut rest) = (changes.as_mut_ptr(), changes.len(), words);
        while len < limit
            && let Some((first, values)) = take_plain_run(&mut rest)
        {
            // SAFETY: a plain run ends inside the file, and below `limit` there is room for a packet.
            len = unsafe { write(registers, out, len, first, values) };
        }
        // SAFETY: `write` initialised the changes that it counted.
        unsafe { changes.set_len(len) };
        words.len() - rest.len()
    }

    /// Most runs repeat what the registers hold, and store nothing. Of any other, both groups are
    /// stored as changes, and the next overwrites one that was not counted. Returns the new count.
    ///
    /// # Safety
    /// A step of registers follows the run, and `out` has room for two changes a step after `len`.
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
        let (registers, mut first, mut values) = (registers.as_mut_ptr(), first, values);
        loop {
            let masks = &LANE_MASKS.as_flattened()[STEP - values.len().min(STEP)..];
            // SAFETY: the masked load reads only `values`; the caller vouches for the registers.
            let compare = |lane: usize| unsafe {
                let mask = _mm256_loadu_si256(masks.as_ptr().add(lane).cast());
                let raw = _mm256_maskload_epi32(values.as_ptr().wrapping_add(lane).cast(), mask);
                let old = _mm256_loadu_si256(registers.add(first + lane).cast());
                let flips = _mm256_xor_si256(old, _mm256_shuffle_epi8(raw, byte_swap));
                (first + lane, old, _mm256_and_si256(flips, mask))
            };
            let groups = [compare(0), compare(8)];
            let any = _mm256_or_si256(groups[0].2, groups[1].2);
            if _mm256_testz_si256(any, any) == 0 {
                for (first, old, flips) in groups {
                    let new = _mm256_xor_si256(old, flips);
                    let same = _mm256_cmpeq_epi32(flips, _mm256_setzero_si256());
                    let changed = _mm256_movemask_ps(_mm256_castsi256_ps(same)) as u16 ^ 0xFF;
                    let (values, number) = (bytemuck::cast(new), first as u16);
                    // SAFETY: the caller vouches for both places.
                    unsafe {
                        _mm256_storeu_si256(registers.add(first).cast(), new);
                        out.add(len).write(RegisterChange { values, first: number, changed });
                    }
                    len += usize::from(changed != 0);
                }
            }
            if values.len() <= STEP {
                return len;
            }
            (first, values) = (first + STEP, &values[STEP..]);
        }
    }
}

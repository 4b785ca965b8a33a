//! The bulk operations on x86-64 with AVX2.

use std::arch::x86_64::*;

use super::{RegisterChange, STEP, prefetch_after, take_plain_run};
use crate::pm4::{Header, MAX_PACKET_WORDS};
use crate::prefetch::prefetch;
use crate::registers::index;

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
    changes.reserve(values.len() / STEP + 1);
    let mut writer = Writer::new(registers, changes);
    // SAFETY: both have just been seen to, and the writer initializes the changes that it counts.
    unsafe {
        writer.write(first, values);
        changes.set_len(writer.len);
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
    let room = limit + MAX_PACKET_WORDS.div_ceil(STEP);
    if changes.capacity() < room {
        changes.reserve(room);
    }
    let (mut writer, mut rest) = (Writer::new(registers, changes), words);
    while writer.len < limit {
        // SAFETY: a plain run ends inside the file, and below `limit` there is room for a packet.
        unsafe {
            if let Some((first, count, step)) = take_short_run(&mut rest) {
                prefetch_after(step);
                writer.step(first, load(step.as_ptr()), first_lanes(count));
            } else if let Some((first, values)) = take_plain_run(&mut rest) {
                writer.write(first, values);
            } else {
                break;
            }
        }
    }
    // SAFETY: the writer has initialized the changes that it counted.
    unsafe { changes.set_len(writer.len) };
    words.len() - rest.len()
}

/// Takes a plain run of one step, as most are, unless the words end within that step. It gives the
/// first register, the count, and the step.
#[inline(always)]
fn take_short_run<'a>(words: &mut &'a [u32]) -> Option<(usize, usize, &'a [u32; STEP])> {
    let [header, step @ ..] = words.first_chunk::<{ 1 + STEP }>()?;
    let (first, count) = Header::from_raw(*header).plain_run().filter(|run| run.1 <= STEP)?;
    *words = &words[1 + count..];
    Some((first, count, step))
}

#[inline]
#[target_feature(enable = "avx2")]
fn first_lanes(count: usize) -> [__m256i; 2] {
    // SAFETY: the slice is a step long.
    unsafe { load(LANE_MASKS.as_flattened()[STEP - count..][..STEP].as_ptr().cast()) }
}

struct Writer {
    registers: *mut u32,
    changes: *mut RegisterChange,
    len: usize,
}

impl Writer {
    #[inline]
    fn new(registers: &mut [u32], changes: &mut Vec<RegisterChange>) -> Self {
        let len = changes.len();
        Self { registers: registers.as_mut_ptr(), changes: changes.as_mut_ptr(), len }
    }

    /// # Safety
    /// A step of registers follows the run, and there is room for a change for each step.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn write(&mut self, mut first: usize, mut values: &[u32]) {
        while values.len() > STEP {
            prefetch_after(values);
            // SAFETY: `values` hold a step; the caller vouches for the rest.
            unsafe { self.step(first, load(values.as_ptr()), [_mm256_set1_epi32(-1); 2]) };
            (first, values) = (first + STEP, &values[STEP..]);
        }
        prefetch_after(values);
        // SAFETY: the masked loads read only `values`; the caller vouches for the rest.
        unsafe {
            let masks = first_lanes(values.len());
            let low = _mm256_maskload_epi32(values.as_ptr().cast(), masks[0]);
            let high = _mm256_maskload_epi32(values.as_ptr().wrapping_add(8).cast(), masks[1]);
            self.step(first, [low, high], masks);
        }
    }

    /// Writes the big-endian lanes that `masks` select. Most repeat what the registers hold.
    ///
    /// # Safety
    /// There is a step of registers from `first`, and room for a change.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn step(&mut self, first: usize, raw: [__m256i; 2], masks: [__m256i; 2]) {
        let byte_swap = _mm_set_epi64x(0x0C0D_0E0F_0809_0A0B, 0x0405_0607_0001_0203);
        let byte_swap = _mm256_broadcastsi128_si256(byte_swap);
        let registers = self.registers.wrapping_add(first);
        // SAFETY: the caller's promise.
        let old = unsafe { load(registers) };
        let flips = |half: usize| {
            let new = _mm256_shuffle_epi8(raw[half], byte_swap);
            _mm256_and_si256(_mm256_xor_si256(old[half], new), masks[half])
        };
        let (low, high) = (flips(0), flips(1));
        let any = _mm256_or_si256(low, high);
        if _mm256_testz_si256(any, any) != 0 {
            return;
        }
        let kept = |flips| {
            let lanes = _mm256_cmpeq_epi32(flips, _mm256_setzero_si256());
            _mm256_movemask_ps(_mm256_castsi256_ps(lanes))
        };
        let changed = !(kept(low) | kept(high) << 8) as u16;
        let new = [_mm256_xor_si256(old[0], low), _mm256_xor_si256(old[1], high)];
        let change = RegisterChange { values: bytemuck::cast(new), first: first as u16, changed };
        // SAFETY: the caller's promise.
        unsafe {
            registers.cast::<[__m256i; 2]>().write_unaligned(new);
            self.changes.add(self.len).write(change);
        }
        prefetch(self.changes.wrapping_add(self.len + 24));
        self.len += 1;
    }
}

/// # Safety
/// A step of words can be read there.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load(words: *const u32) -> [__m256i; 2] {
    // SAFETY: the caller's promise.
    unsafe { [_mm256_loadu_si256(words.cast()), _mm256_loadu_si256(words.add(8).cast())] }
}

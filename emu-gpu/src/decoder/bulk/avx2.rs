//! The bulk operations on x86-64 with AVX2.

use std::arch::x86_64::*;
use std::ops::Range;

use super::{PREFETCH_WORDS, RegisterChange, STEP, prefetch_after, take_plain_run};
use crate::memory::GuestMemory;
use crate::pm4::{Header, MAX_PACKET_WORDS};
use crate::prefetch::prefetch;
use crate::registers::index;

/// For each count, the lanes below it.
const LANE_MASKS: [[__m256i; 2]; STEP + 1] = {
    let (mut masks, mut at) = ([[0i32; STEP]; STEP + 1], 0);
    while at < STEP * (STEP + 1) {
        masks[at / STEP][at % STEP] = -((at % STEP < at / STEP) as i32);
        at += 1;
    }
    // SAFETY: any bits are a vector.
    unsafe { std::mem::transmute(masks) }
};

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
pub(super) fn load_step(
    registers: &mut [u32],
    changes: &mut Vec<RegisterChange>,
    first: usize,
    memory: &GuestMemory,
    address: u32,
) -> bool {
    assert!(first < registers.len() - STEP);
    changes.reserve(1);
    let Some(values) = memory.read_array::<STEP>(address) else { return false };
    let mut writer = Writer::new(registers, changes);
    // SAFETY: as in `write_run`.
    unsafe {
        writer.step(first, bytemuck::cast(values), LANE_MASKS[STEP]);
        changes.set_len(writer.len);
    }
    true
}

#[target_feature(enable = "avx2")]
pub(super) fn holds(memory: &GuestMemory, address: u32, words: &[u32]) -> bool {
    let (Some(start), Some(last)) =
        (memory.words_at(address, words.len()), words.len().checked_sub(STEP))
    else {
        return memory.holds(address, words);
    };
    let flips = |first: usize| {
        // SAFETY: both have a step from any word up to `last`.
        let (found, expected) =
            unsafe { (load(start.add(first)), load(words.as_ptr().add(first))) };
        _mm256_or_si256(
            _mm256_xor_si256(found[0], expected[0]),
            _mm256_xor_si256(found[1], expected[1]),
        )
    };
    let (mut any, mut first) = (flips(last), 0);
    while first < last {
        (any, first) = (_mm256_or_si256(any, flips(first)), first + STEP);
    }
    _mm256_testz_si256(any, any) != 0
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
            rest = writer.write_short_runs(limit, rest);
            match (writer.len < limit).then(|| take_plain_run(&mut rest)) {
                Some(Some((first, values))) => writer.write(first, values),
                _ => break,
            }
        }
    }
    // SAFETY: the writer has initialized the changes that it counted.
    unsafe { changes.set_len(writer.len) };
    words.len() - rest.len()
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

    /// Runs the plain runs of one step, as most are, that `words` start with, until there are
    /// `limit` changes or the words end within a step. It gives the words that are left.
    ///
    /// # Safety
    /// A step of registers follows the file, and there is room for `limit` changes, and fewer now.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn write_short_runs<'a>(&mut self, limit: usize, words: &'a [u32]) -> &'a [u32] {
        let Range { start: mut packet, end } = words.as_ptr_range();
        let too_late = words[words.len().saturating_sub(STEP)..].as_ptr();
        // SAFETY: before `too_late`, a header and a step are words. The caller vouches for the rest.
        unsafe {
            while packet < too_late
                && let Some((first, count)) = Header::from_raw(*packet).plain_run_within(STEP)
            {
                prefetch(packet.wrapping_add(PREFETCH_WORDS));
                let raw = load(packet.add(1));
                packet = packet.add(1 + count);
                if self.step(first, raw, LANE_MASKS[count]) && self.len == limit {
                    break;
                }
            }
            std::slice::from_raw_parts(packet, end.offset_from_unsigned(packet))
        }
    }

    /// # Safety
    /// A step of registers follows the run, and there is room for a change for each step.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn write(&mut self, mut first: usize, mut values: &[u32]) {
        while values.len() > STEP {
            prefetch_after(values);
            // SAFETY: `values` hold a step; the caller vouches for the rest.
            unsafe { self.step(first, load(values.as_ptr()), LANE_MASKS[STEP]) };
            (first, values) = (first + STEP, &values[STEP..]);
        }
        prefetch_after(values);
        // SAFETY: the masked loads read only `values`; the caller vouches for the rest.
        unsafe {
            let masks = LANE_MASKS[values.len()];
            let low = _mm256_maskload_epi32(values.as_ptr().cast(), masks[0]);
            let high = _mm256_maskload_epi32(values.as_ptr().wrapping_add(8).cast(), masks[1]);
            self.step(first, [low, high], masks);
        }
    }

    /// Writes the big-endian lanes that `masks` select. Most repeat what the registers hold.
    /// Tells whether any has changed.
    ///
    /// # Safety
    /// There is a step of registers from `first`, and room for a change.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn step(&mut self, first: usize, raw: [__m256i; 2], masks: [__m256i; 2]) -> bool {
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
            return false;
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
        true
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

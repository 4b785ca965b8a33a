//! The bulk operations on 64-bit ARM.

use std::arch::aarch64::*;
use std::array::from_fn;

use super::{RegisterChange, STEP, prefetch_after, take_plain_run};

const LANE_NUMBERS: [u32; STEP] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

type Step = [uint32x4_t; 4];

#[target_feature(enable = "neon")]
pub(super) fn write_run(
    registers: &mut [u32],
    changes: &mut Vec<RegisterChange>,
    first: usize,
    values: &[u32],
) {
    write(registers, changes, first, values, values.len());
}

#[target_feature(enable = "neon")]
pub(super) fn write_packets(
    registers: &mut [u32],
    changes: &mut Vec<RegisterChange>,
    limit: usize,
    words: &[u32],
) -> usize {
    let mut rest = words;
    while changes.len() < limit
        && let Some((first, values)) = take_plain_run(&mut rest)
    {
        let from_values = &words[words.len() - rest.len() - values.len()..];
        write(registers, changes, first, from_values, values.len());
    }
    words.len() - rest.len()
}

/// Writes the first `count` of `words`. NEON has no masked load, so the words after them are
/// loaded too, and ignored.
#[inline]
#[target_feature(enable = "neon")]
fn write(
    registers: &mut [u32],
    changes: &mut Vec<RegisterChange>,
    first: usize,
    words: &[u32],
    count: usize,
) {
    let numbers = load(&LANE_NUMBERS);
    for done in (0..count).step_by(STEP) {
        prefetch_after(&words[done..]);
        let group = registers[first + done..].first_chunk_mut().expect("the file is padded");
        let (old, raw) = (load(group), load_padded(&words[done..]));
        let left = vdupq_n_u32((count - done) as u32);
        let flips: Step = from_fn(|part| {
            let value = vreinterpretq_u32_u8(vrev32q_u8(vreinterpretq_u8_u32(raw[part])));
            vandq_u32(veorq_u32(old[part], value), vcltq_u32(numbers[part], left))
        });
        // Most runs repeat what the registers hold.
        if vmaxvq_u32(union(flips)) == 0 {
            continue;
        }
        let changed = vaddvq_u32(union(from_fn(|part| {
            let bits = vshlq_u32(vdupq_n_u32(1), vreinterpretq_s32_u32(numbers[part]));
            vandq_u32(vtstq_u32(flips[part], flips[part]), bits)
        }))) as u16;
        let [a, b, c, d] = from_fn(|part| veorq_u32(old[part], flips[part]));
        // SAFETY: a step is as long as four vectors.
        unsafe { vst1q_u32_x4(group.as_mut_ptr(), uint32x4x4_t(a, b, c, d)) };
        changes.push(RegisterChange { values: *group, first: (first + done) as u16, changed });
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn union([a, b, c, d]: Step) -> uint32x4_t {
    vorrq_u32(vorrq_u32(a, b), vorrq_u32(c, d))
}

#[inline]
#[target_feature(enable = "neon")]
fn load(words: &[u32; STEP]) -> Step {
    // SAFETY: a step is as long as four vectors.
    let uint32x4x4_t(a, b, c, d) = unsafe { vld1q_u32_x4(words.as_ptr()) };
    [a, b, c, d]
}

/// The first step of `words`, with zeros after their end.
#[inline]
#[target_feature(enable = "neon")]
fn load_padded(words: &[u32]) -> Step {
    match words.first_chunk() {
        Some(step) => load(step),
        None => load(&from_fn(|lane| words.get(lane).copied().unwrap_or(0))),
    }
}

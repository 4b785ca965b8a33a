//! The bulk operations on 64-bit ARM.

use std::arch::aarch64::*;

use super::{RegisterChange, take_plain_run};

/// The registers of one change, which fill two vectors.
const GROUP: usize = 8;
const LANE_NUMBERS: [u32; GROUP] = [0, 1, 2, 3, 4, 5, 6, 7];
const LANE_BITS: [u32; GROUP] = [1, 2, 4, 8, 16, 32, 64, 128];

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
    let (numbers, bits) = (load(&LANE_NUMBERS), load(&LANE_BITS));
    for done in (0..count).step_by(GROUP) {
        let group = registers[first + done..].first_chunk_mut().expect("the file is padded");
        let (old, raw) = (load(group), load_padded(&words[done..]));
        let left = vdupq_n_u32((count - done) as u32);
        let flips = |half: usize| {
            let value = vreinterpretq_u32_u8(vrev32q_u8(vreinterpretq_u8_u32(raw[half])));
            vandq_u32(veorq_u32(old[half], value), vcltq_u32(numbers[half], left))
        };
        let flips = [flips(0), flips(1)];
        // Most runs repeat what the registers hold.
        if vmaxvq_u32(vorrq_u32(flips[0], flips[1])) == 0 {
            continue;
        }
        let changed = |half: usize| vandq_u32(vtstq_u32(flips[half], flips[half]), bits[half]);
        let changed = vaddvq_u32(vorrq_u32(changed(0), changed(1))) as u16;
        let new = uint32x4x2_t(veorq_u32(old[0], flips[0]), veorq_u32(old[1], flips[1]));
        // SAFETY: a group is as long as two vectors.
        unsafe { vst1q_u32_x2(group.as_mut_ptr(), new) };
        changes.push(RegisterChange { values: *group, first: (first + done) as u16, changed });
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn load(group: &[u32; GROUP]) -> [uint32x4_t; 2] {
    // SAFETY: a group is as long as two vectors.
    let uint32x4x2_t(low, high) = unsafe { vld1q_u32_x2(group.as_ptr()) };
    [low, high]
}

/// The first group of `words`, with zeros after their end.
#[inline]
#[target_feature(enable = "neon")]
fn load_padded(words: &[u32]) -> [uint32x4_t; 2] {
    match words.first_chunk() {
        Some(group) => load(group),
        None => load(&std::array::from_fn(|lane| words.get(lane).copied().unwrap_or(0))),
    }
}

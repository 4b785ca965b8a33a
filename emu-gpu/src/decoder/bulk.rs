//! Runs of register writes, which are most of a stream: swapped and compared in bulk.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(test)]
mod tests;

#[cfg(target_arch = "x86_64")]
use avx2 as simd;
#[cfg(target_arch = "aarch64")]
use neon as simd;

use crate::memory::GuestMemory;
use crate::pm4::Header;
use crate::prefetch::prefetch;
use crate::record::RegisterChange;

/// How far ahead, in words, the stream is fetched. It is read once, so it is never in cache.
const PREFETCH_WORDS: usize = 768;
/// The registers that are compared at once, which are also a cache line of the stream.
pub(super) const STEP: usize = RegisterChange::REGISTERS;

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

    /// The same for a step of values in `memory`. Tells whether that has so many at `address`.
    #[inline(always)]
    pub(super) fn load_step(
        self,
        registers: &mut [u32],
        changes: &mut Vec<RegisterChange>,
        first: usize,
        memory: &GuestMemory,
        address: u32,
    ) -> bool {
        #[cfg(target_arch = "x86_64")]
        if self.simd {
            // SAFETY: the processor has the instructions.
            return unsafe { avx2::load_step(registers, changes, first, memory, address) };
        }
        let step = memory.read_array::<STEP>(address);
        step.inspect(|values| self.write_run(registers, changes, first, values)).is_some()
    }

    /// [`GuestMemory::holds`].
    #[inline(always)]
    pub(super) fn holds(self, memory: &GuestMemory, address: u32, words: &[u32]) -> bool {
        #[cfg(target_arch = "x86_64")]
        if self.simd {
            // SAFETY: the processor has the instructions.
            return unsafe { avx2::holds(memory, address, words) };
        }
        memory.holds(address, words)
    }

    /// Runs the plain type-0 packets and fillers that `words` start with, until there are `limit`
    /// changes. Returns the number of words used.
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
/// Direct3D puts fillers between them, which go too.
#[inline(always)]
fn take_plain_run<'a>(words: &mut &'a [u32]) -> Option<(usize, &'a [u32])> {
    loop {
        let (&header, rest) = words.split_first()?;
        match Header::from_raw(header).plain_run() {
            Some((first, count)) => {
                let values;
                (values, *words) = rest.split_at_checked(count)?;
                return Some((first, values));
            }
            None if Header::from_raw(header) == Header::FILLER => *words = rest,
            None => return None,
        }
    }
}

/// Call it for each cache line of a stream.
#[inline(always)]
pub(super) fn prefetch_after(words: &[u32]) {
    prefetch(words.as_ptr().wrapping_add(PREFETCH_WORDS));
}

#[inline]
fn write_run(
    registers: &mut [u32],
    changes: &mut Vec<RegisterChange>,
    first: usize,
    values: &[u32],
) {
    for (first, values) in (first..).step_by(STEP).zip(values.chunks(STEP)) {
        prefetch_after(values);
        let group: &mut [u32; STEP] =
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

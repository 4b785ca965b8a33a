//! The guest's 16-bit floats, whose top exponent is an ordinary one: they run to ±131008.

use crate::builder::{Float, Uint};

/// The largest of them.
pub const MAX: f32 = 131_008.0;

/// The difference between the exponent biases of 32 and 16 bits, in a float's exponent field.
const REBIAS: u32 = (127 - 15) << 23;
/// How many more mantissa bits a 32-bit float has.
const DROPPED: u32 = 13;
/// The smallest step, and the smallest normal number.
const STEP: f32 = 1.0 / (1 << 24) as f32;
const FIRST_NORMAL: u32 = 0x400;
const SIGN: u32 = 1 << 31;

/// Decodes the low 16 bits.
pub fn decode(bits: Uint) -> Float {
    // Read as if it were normal, a denormal has half its value plus half the first normal number.
    let normal = ((bits << DROPPED & 0x7FFF << DROPPED) + REBIAS).float_from_bits();
    let magnitude = normal.min(normal.mul_add(2.0, FIRST_NORMAL as f32 * -STEP));
    (magnitude.bits() & !SIGN | bits << 16 & SIGN).float_from_bits().within(-MAX, MAX)
}

/// Rounds to the nearest, ties to even, and clamps. A NaN becomes zero.
pub fn encode(value: Float) -> Uint {
    let magnitude = value.abs().clamp(0.0, MAX);
    let bits = magnitude.bits();
    let normal = (bits - REBIAS + ((1 << (DROPPED - 1)) - 1) + bits.field(DROPPED, 1)) >> DROPPED;
    let denormal = (magnitude * STEP.recip()).round_even().truncated();
    magnitude.lt(FIRST_NORMAL as f32 * STEP).select(denormal, normal) | value.bits() >> 16 & 0x8000
}

//! The console's conversions to and from the numbers in EDRAM.
//!
//! Each works on bits, or on floats where nothing is rounded, so that no device gives another
//! result. A NaN counts as the infinity of its sign.

use crate::builder::{Float, Uint};

const SIGN: u32 = 1 << 31;

/// The fraction bits of 16-bit fixed point, and of the blender's factors.
pub const POINT: u32 = 10;
/// 1 in those.
pub const ONE: u32 = 1 << POINT;

/// An unsigned float whose largest exponent is an ordinary one.
#[derive(Clone, Copy)]
pub struct SmallFloat {
    mantissa_bits: u32,
    exponent_bits: u32,
    bias: u32,
}

pub const FLOAT_7E3: SmallFloat = SmallFloat { mantissa_bits: 7, exponent_bits: 3, bias: 3 };
pub const FLOAT_20E4: SmallFloat = SmallFloat { mantissa_bits: 20, exponent_bits: 4, bias: 15 };
const HALF: SmallFloat = SmallFloat { mantissa_bits: 10, exponent_bits: 5, bias: 15 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Down,
    HalfUp,
}

impl SmallFloat {
    /// A negative value gives 0.
    pub fn encode(self, value: Float, rounding: Rounding) -> Uint {
        let (bits, first_normal) = (value.bits().signed_max(0), 128 - self.bias);
        // A denormal keeps its leading 1, and is shifted further.
        let exponent = (bits >> 23).max(1).min(first_normal);
        let wide = bits - ((exponent - 1) << 23);
        let below_normal = (exponent ^ u32::MAX) + (first_normal + 1);
        let dropped = (below_normal + (23 - self.mantissa_bits)).min(31);
        let rounded = match rounding {
            Rounding::Down => wide >> dropped,
            Rounding::HalfUp => ((wide >> (dropped - 1)) + 1) >> 1,
        };
        rounded.min((1 << (self.mantissa_bits + self.exponent_bits)) - 1)
    }
}

/// A half float, rounded half away from zero.
pub fn half(value: Float) -> Uint {
    let bits = value.bits();
    HALF.encode((bits & !SIGN).float_from_bits(), Rounding::HalfUp) | bits >> 16 & 0x8000
}

/// From 0 to 1.
fn saturated(value: Float) -> Float {
    value.bits().signed_max(0).signed_min(1f32.to_bits()).float_from_bits()
}

/// A fraction of `width` bits: the value is cut to 23 bits, scaled, and rounded half up.
pub fn fraction(value: Float, width: u32) -> Uint {
    let cut = (saturated(value) * (1 << 23) as f32).truncated();
    // The product with 2^width - 1 can have 33 bits, so it is divided by 2^width at once.
    let scaled = cut - ((cut + ((1 << width) - 1)) >> width);
    (scaled + (1 << (22 - width))) >> (23 - width)
}

/// The nearest 24-bit fraction.
pub fn depth_fraction(value: Float) -> Uint {
    // With 2^24 - 1 the product has too many bits for a float, so its two terms are taken apart.
    let value = saturated(value);
    let scaled = value * (1 << 24) as f32;
    let (whole, rest) = (scaled.truncated(), scaled.fract());
    let [up, down] = [(rest - 0.5).ge(value), (value - 0.5).gt(rest)];
    whole + up.select::<u32>(1, 0) - down.select::<u32>(1, 0)
}

/// Signed 16-bit fixed point, rounded half up, and extended by its sign.
pub fn fixed(value: Float) -> Uint {
    let bits = value.bits();
    let limited = ((bits & !SIGN).min(64f32.to_bits()) | bits & SIGN).float_from_bits();
    let halves = (limited * (2 * ONE) as f32).floor().truncated();
    clamped_fixed((halves + 1).signed_field(1, 31))
}

pub fn clamped_fixed(number: Uint) -> Uint {
    number.signed_max(i32::from(i16::MIN) as u32).signed_min(i16::MAX as u32)
}

/// 7e3 is a subset of fixed point.
pub fn fixed_from_7e3(bits: Uint) -> Uint {
    let exponent = bits >> 7;
    (bits & 0x7F | exponent.min(1) << 7) << exponent.max(1)
}

pub fn float_from_fixed(number: Uint) -> Float {
    number.signed_float() * (ONE as f32).recip()
}

/// A 10-bit fraction, out of [`ONE`].
pub fn fixed_from_fraction(ten: Uint) -> Uint {
    ten + (ten >> 9)
}

/// Which of the gamma curve's four straight pieces holds `at`, and where that would cross linear 0.
/// Its slope is 2 to the power of its number.
fn gamma_piece(at: Uint, [second, third, fourth]: [u32; 3]) -> [Uint; 2] {
    let pick = |[a, b, c, d]: [u32; 4]| {
        let [lower, upper]: [Uint; 2] = [at.lt(second).select(a, b), at.lt(fourth).select(c, d)];
        at.lt(third).select(lower, upper)
    };
    [pick([0, 1, 2, 3]), pick([0, 32, 64, 128])]
}

/// From 8 bits to 10.
pub fn linear_from_gamma(gamma: Uint) -> Uint {
    let [piece, foot] = gamma_piece(gamma, [64, 96, 192]);
    let linear = (gamma - foot) << piece;
    linear + ((linear << piece) >> 10)
}

/// From 10 bits to 8, rounded down.
pub fn gamma_from_linear(linear: Uint) -> Uint {
    let [piece, foot] = gamma_piece(linear, [64, 128, 512]);
    (linear >> piece) + foot
}

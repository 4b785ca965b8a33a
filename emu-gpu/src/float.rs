//! The guest's floats.

/// An unsigned float whose largest exponent is an ordinary one.
pub(crate) fn small_float(bits: u32, mantissa_bits: u32, bias: u32) -> f32 {
    let (exponent, mantissa) = (bits >> mantissa_bits, bits & ((1 << mantissa_bits) - 1));
    let significand = mantissa | u32::from(exponent > 0) << mantissa_bits;
    significand as f32 * f32::from_bits((127 + exponent.max(1) - bias - mantissa_bits) << 23)
}

/// Keeps a guest's NaNs and infinities out of Vulkan calls and comparisons.
pub fn finite(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(-1e18, 1e18) }
}

// The console's small number formats, as 32-bit floats. Each is exact.

// An unsigned float whose largest exponent is an ordinary one.
fn float_from_small(bits: u32, mantissa_bits: u32, bias: u32) -> f32 {
    let exponent = bits >> mantissa_bits;
    let mantissa = bits & ((1u << mantissa_bits) - 1u);
    let significand = mantissa | (min(exponent, 1u) << mantissa_bits);
    let unit = bitcast<f32>((max(exponent, 1u) + 127u - bias - mantissa_bits) << 23u);
    return f32(significand) * unit;
}

fn float_from_7e3(bits: u32) -> f32 {
    return float_from_small(bits & 0x3FFu, 7u, 3u);
}

fn float_from_20e4(bits: u32) -> f32 {
    return float_from_small(bits & 0xFFFFFFu, 20u, 15u);
}

// There is no infinity or NaN: the range runs to 131008.
fn float_from_half(bits: u32) -> f32 {
    let magnitude = float_from_small(bits & 0x7FFFu, 10u, 15u);
    return bitcast<f32>(bitcast<u32>(magnitude) | ((bits & 0x8000u) << 16u));
}

// Divides by 2^24 - 1 without a division, which GPUs do not round exactly.
fn float_from_unorm24(bits: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(f32(bits) * 0x1p-24f) + min(bits, 1u));
}

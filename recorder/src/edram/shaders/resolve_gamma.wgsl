// The mean of a gamma target's samples, which is cut to what the target could hold.

// Each component in 10 linear bits.
fn term_of(words: vec2<u32>) -> vec4<f32> {
    let bytes = split_bytes(words.x);
    return vec4<f32>(vec4(linear_from_gamma(bytes.rgb), (bytes.a << 2u) | (bytes.a >> 6u)));
}

fn mean_of(sum: vec4<f32>) -> vec4<f32> {
    let mean = vec4<u32>(sum) / SAMPLE_COUNT;
    return unpack_gamma8(join(vec4(gamma_from_linear(mean.rgb), mean.a >> 2u), BYTES));
}

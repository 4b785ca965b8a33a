// A depth source. The one sample of a single-sampled image is 0, and so is its one level.

@group(0) @binding(0) var source: FloatImage;
@group(0) @binding(1) var source_stencil: UintImage;

// The driver has multiplied by (1 + 2^-23) / 2^24, which gives 1 for the two largest numbers.
fn without_excess(depth: f32) -> f32 {
    let scaled = depth * 16777216.0;
    let stored = u32(i32(scaled) + i32(floor(fract(scaled) - 2.0 * depth + 0.5)));
    return select(float_from_unorm24(stored), 1.0, depth >= 1.0);
}

fn fetch(position: vec2<u32>, host_sample: u32) -> vec4<f32> {
    var depth = textureLoad(source, position, i32(host_sample)).x;
    if DEPTH_READS_HIGH != 0u {
        depth = without_excess(depth);
    }
    let stencil = textureLoad(source_stencil, position, i32(host_sample)).x & 255u;
    return vec4(depth * f32(SOURCE_DEPTH_RANGE), f32(stencil), 0.0, 0.0);
}

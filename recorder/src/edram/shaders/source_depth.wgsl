// A depth source. The one sample of a single-sampled image is 0, and so is its one level.

@group(0) @binding(0) var source: FloatImage;
@group(0) @binding(1) var source_stencil: UintImage;

fn fetch(position: vec2<u32>, host_sample: u32) -> vec4<f32> {
    let depth = textureLoad(source, position, i32(host_sample)).x * depth_range(SOURCE_FORMAT);
    let stencil = textureLoad(source_stencil, position, i32(host_sample)).x & 255u;
    return vec4(depth, f32(stencil), 0.0, 0.0);
}

// A colour source. The one sample of a single-sampled image is 0, and so is its one level.

@group(0) @binding(0) var source: FloatImage;

fn fetch(position: vec2<u32>, host_sample: u32) -> vec4<f32> {
    return textureLoad(source, position, i32(host_sample));
}

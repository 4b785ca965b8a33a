// The front buffer through the display's gamma ramp.
//
// Constants: PIECEWISE, 1 for the ramp of a 10-bit front buffer and 0 for the table.

struct Ramps {
    // Ten bits each of blue, green and red.
    table: array<u32, 256>,
    // For every eight values, a segment each of red, green and blue: its base, then its rise.
    piecewise: array<u32, 384>,
}

struct Swap {
    // Output pixels along one texel of the front buffer.
    magnification: u32,
}

@group(0) @binding(0) var front: texture_2d<f32>;
@group(0) @binding(1) var<storage, read> ramps: Ramps;
@group(0) @binding(2) var output: texture_storage_2d<rgba8unorm, write>;
var<immediate> swap: Swap;

fn through_ramp(value: f32, channel: u32) -> f32 {
    if PIECEWISE == 0u {
        let entry = ramps.table[u32(saturate(value) * 255.0 + 0.5)];
        return f32(extractBits(entry, 20u - 10u * channel, 10u)) / 1023.0;
    }
    let level = u32(saturate(value) * 1023.0 + 0.5);
    let segment = ramps.piecewise[level / 8u * 3u + channel];
    return (f32(segment & 0xFFFFu) + f32(level % 8u * (segment >> 16u)) / 8.0) / (64.0 * 1023.0);
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if any(id.xy >= textureDimensions(output)) {
        return;
    }
    let texel = min(id.xy / swap.magnification, textureDimensions(front) - 1u);
    let color = textureLoad(front, texel, 0);
    let shown = vec3<f32>(through_ramp(color.r, 0u), through_ramp(color.g, 1u), through_ramp(color.b, 2u));
    textureStore(output, id.xy, vec4<f32>(shown, 1.0));
}

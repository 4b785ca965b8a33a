enable wgpu_binding_array;

struct Parameters {
    color: vec4<f32>,
    depth: f32,
}

var<immediate> parameters: Parameters;

@group(0) @binding(0) var<uniform> tint: vec4<f32>;

// Each texture and its sampler are one combined binding.
@group(1) @binding(32) var first: texture_2d<f32>;
@group(1) @binding(32) var first_sampler: sampler;
@group(1) @binding(33) var second: texture_2d<f32>;
@group(1) @binding(33) var second_sampler: sampler;

// Where textures are bindless, the tint's red and green are the two handles.
@group(1) @binding(0) var views: binding_array<texture_2d<f32>, 1024>;
@group(1) @binding(0) var only_sampler: sampler;

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> sum: array<u32>;
@group(0) @binding(1) var blocks: texture_storage_2d<rg32uint, write>;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    let corner = vec2(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return vec4(corner, parameters.depth, 1.0);
}

@fragment
fn solid() -> @location(0) vec4<f32> {
    return parameters.color;
}

@fragment
fn textured() -> @location(0) vec4<f32> {
    let one = textureSample(first, first_sampler, vec2(0.5));
    let other = textureSample(second, second_sampler, vec2(0.5));
    return vec4(one.r, other.r, tint.b, 1.0);
}

@fragment
fn bindless() -> @location(0) vec4<f32> {
    let one = textureSample(views[u32(tint.r)], only_sampler, vec2(0.5));
    let other = textureSample(views[u32(tint.g)], only_sampler, vec2(0.5));
    return vec4(one.r, other.r, tint.b, 1.0);
}

@compute @workgroup_size(1)
fn add(@builtin(global_invocation_id) id: vec3<u32>) {
    sum[id.x] += source[id.x];
}

@compute @workgroup_size(1)
fn store_block() {
    textureStore(blocks, vec2(0), vec4(source[0], source[1], 0u, 0u));
}

@group(0) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn paint(@builtin(global_invocation_id) id: vec3<u32>) {
    textureStore(picture, id.xy, vec4(1.0, 0.0, 0.0, 1.0));
}

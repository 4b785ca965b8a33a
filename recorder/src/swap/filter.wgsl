// What the passes of `present_filter` share. Each fills `output` from `source`.

@group(0) @binding(0) var source: texture_storage_2d<rgba8unorm, read>;
@group(0) @binding(1) var output: texture_storage_2d<rgba8unorm, write>;
// From 0 to 1.
var<immediate> sharpness: f32;

// The picture's edges go on for ever.
fn texel(place: vec2<i32>) -> vec3<f32> {
    return textureLoad(source, clamp(place, vec2(0), vec2<i32>(textureDimensions(source)) - 1)).rgb;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if all(id.xy < textureDimensions(output)) {
        textureStore(output, id.xy, vec4(filtered(vec2<i32>(id.xy)), 1.0));
    }
}

// Loads straight into the image.

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let host = load.first + id;
    if all(host < load.end) {
        texel_put(host, load_element(host));
    }
}

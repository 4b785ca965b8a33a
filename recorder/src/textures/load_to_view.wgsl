// Loads straight into the image, through a view of its raw bits.

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let host = load.first + id;
    if all(host < load.end) {
        texel_put(host, load_element(host));
    }
}

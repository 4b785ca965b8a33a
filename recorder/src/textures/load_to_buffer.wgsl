// Loads into a tightly packed buffer that is then copied to the image. Narrow elements share words,
// so one invocation makes all the elements of a word.

@group(0) @binding(1) var<storage, read_write> staged: array<u32>;

const ELEMENTS = max(4u / TEXEL_STORE_BYTES, 1u);
const WORDS = max(TEXEL_STORE_BYTES / 4u, 1u);

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let size = load.end - load.first;
    let count = size.x * size.y * size.z;
    if id.x * ELEMENTS >= count {
        return;
    }
    var words = vec4(0u);
    for (var i = 0u; i < ELEMENTS; i++) {
        let element = min(id.x * ELEMENTS + i, count - 1u);
        let row = element / size.x;
        let within = vec3(element % size.x, row % size.y, row / size.y);
        words |= load_element(load.first + within) << vec4(i * TEXEL_STORE_BYTES * 8u);
    }
    for (var i = 0u; i < WORDS; i++) {
        staged[id.x * WORDS + i] = words[i];
    }
}

// Loads into a buffer that is then copied to the image. Rows are padded to whole words, and one
// invocation writes whole words.

@group(0) @binding(1) var<storage, read_write> staged: array<u32>;

const ELEMENTS = max(4u / TEXEL_STORE_BYTES, 1u);
const WORDS = max(TEXEL_STORE_BYTES / 4u, 1u);

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    var size = load.end - load.first;
    size.x = (size.x + ELEMENTS - 1u) / ELEMENTS;
    if any(id >= size) {
        return;
    }
    var words = vec4(0u);
    for (var i = 0u; i < ELEMENTS; i++) {
        let element = load_element(load.first + vec3(id.x * ELEMENTS + i, id.yz));
        words |= element << vec4(i * TEXEL_STORE_BYTES * 8u);
    }
    let first_word = ((id.z * size.y + id.y) * size.x + id.x) * WORDS;
    for (var i = 0u; i < WORDS; i++) {
        staged[first_word + i] = words[i];
    }
}

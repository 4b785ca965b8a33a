// The planes that hold a resolve at a larger scale.

@group(0) @binding(SCALED_BINDING) var<storage, read_write> scaled: array<u32>;

fn store_scaled(index: u32, word: u32) {
    scaled[index] = word;
}

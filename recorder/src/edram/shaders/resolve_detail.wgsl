// The planes that hold a resolve at a larger scale.

@group(0) @binding(DETAIL_BINDING) var<storage, read_write> detail: array<u32>;

fn store_detail(index: u32, word: u32) {
    detail[index] = word;
}

// Where a block lies in guest memory. `Surface::offset` is the same function on the CPU.

// `pitch` and `rows` count blocks and are multiples of 32; `rows` matters only to a volume.
fn tiled_offset(block: vec3<u32>, pitch: u32, rows: u32, block_bytes: u32, volume: bool) -> u32 {
    let x = block.x;
    let y = block.y;
    let z = block.z;
    var index: u32;
    var bank: u32;
    var pipe_flip: u32;
    if volume {
        let tile = ((z >> 2u) * (rows >> 4u) + (y >> 4u)) * (pitch >> 5u) + (x >> 5u);
        index = (tile << 7u) | ((z & 3u) << 5u) | ((y & 6u) << 2u) | (x & 7u);
        bank = ((y >> 3u) ^ (z >> 2u)) & 1u;
        pipe_flip = bank;
    } else {
        let tile = (y >> 5u) * (pitch >> 5u) + (x >> 5u);
        index = (tile << 6u) | ((y & 14u) << 2u) | (x & 7u);
        bank = (y >> 4u) & 1u;
        pipe_flip = (y >> 3u) & 1u;
    }
    let pipe = ((x >> 3u) & 3u) ^ (pipe_flip << 1u);
    let counted = index * block_bytes;
    let low = (counted & 15u) | ((y & 1u) << 4u) | ((counted & 16u) << 1u) | (pipe << 6u);
    return low | ((counted & 0xE0u) << 3u) | (bank << 11u) | ((counted >> 8u) << 12u);
}

// `endian` is 0 for none, 1 for 8-in-16, 2 for 8-in-32 and 3 for 16-in-32.
fn swap_bytes(word: u32, endian: u32) -> u32 {
    var swapped = word;
    if endian == 1u || endian == 2u {
        swapped = ((swapped & 0x00FF00FFu) << 8u) | ((swapped >> 8u) & 0x00FF00FFu);
    }
    if endian >= 2u {
        swapped = (swapped << 16u) | (swapped >> 16u);
    }
    return swapped;
}

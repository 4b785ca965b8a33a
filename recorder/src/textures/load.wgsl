// Reads one element of a host image from guest memory. An element is a texel, or a whole block
// where the host keeps blocks compressed. Needs tiling.wgsl and texel.wgsl.

// `LoadParameters` in load.rs.
struct Load {
    // The box of host elements to write.
    first: vec3<u32>,
    scale: u32,
    end: vec3<u32>,
    plane_stride: u32,
    // The level's first block in its surface.
    origin: vec3<u32>,
    // Where the surface of layer 0 starts in `source`. It wraps when that is before the binding.
    surface_offset: u32,
    // The bytes of `source` that may be read. Blocks past them are zero; none lies before them.
    valid_offset: u32,
    valid_bytes: u32,
    last_guest_element: vec2<u32>,
    elements_per_block_log2: vec2<u32>,
    pitch: u32,
    rows: u32,
    layer_stride: u32,
    tiled: u32,
    volume: u32,
    endian: u32,
}

var<immediate> load: Load;
@group(0) @binding(0) var<storage, read> source: array<u32>;

fn block_offset(block: vec3<u32>) -> u32 {
    let at = load.origin + vec3(block.xy, block.z * load.volume);
    var offset = ((at.z * load.rows + at.y) * load.pitch + at.x) * TEXEL_BLOCK_BYTES;
    if load.tiled != 0u {
        offset = tiled_offset(at, load.pitch, load.rows, TEXEL_BLOCK_BYTES, load.volume != 0u);
    }
    return load.surface_offset + block.z * load.layer_stride + offset;
}

fn read_block(offset: u32, plane: u32) -> vec4<u32> {
    var block = vec4(0u);
    if offset - load.valid_offset + TEXEL_BLOCK_BYTES <= load.valid_bytes {
        let word = (offset + plane * load.plane_stride) >> 2u;
        for (var i = 0u; i * 4u < TEXEL_BLOCK_BYTES; i++) {
            block[i] = swap_bytes(source[word + i], load.endian);
        }
        block.x >>= (offset & 3u) * 8u;
    }
    return block;
}

fn load_element(host: vec3<u32>) -> vec4<u32> {
    // A scaled level can be a little larger than the guest's level times the scale.
    let within = min(host.xy, (load.last_guest_element + 1u) * load.scale - 1u);
    let guest = within / load.scale;
    let plane = within - guest * load.scale;
    let block = guest >> load.elements_per_block_log2;
    let in_block = guest - (block << load.elements_per_block_log2);
    let bits = read_block(block_offset(vec3(block, host.z)), plane.y * load.scale + plane.x);
    return texel_convert(bits, (in_block.y << load.elements_per_block_log2.x) + in_block.x);
}

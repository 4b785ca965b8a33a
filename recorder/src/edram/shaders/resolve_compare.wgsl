// The blocks of one-bit texels that a comparison makes.

// A bit for each component of a host pixel. A function has a bit each for less, equal and greater.
fn compared(position: vec2<u32>) -> u32 {
    let covered = covered_position(position);
    let color = color_at(resolve.origin + covered / SCALE, covered % SCALE);
    let value = fractions_from(color, vec4(255u)) & split_bytes(resolve.masks);
    let reference = split_bytes(resolve.references);
    let outcome = vec4<u32>(reference >= value) + vec4<u32>(reference > value);
    let passes = (vec4(resolve.functions) >> (vec4(0u, 4u, 8u, 12u) + outcome)) & vec4(1u);
    return join(passes, vec4(0u, 1u, 2u, 3u)).x;
}

fn compared_block(block: vec2<u32>, plane: vec2<u32>) -> vec4<u32> {
    var words = vec4(0u);
    for (var n = 0u; n < 16u; n++) {
        let pixel = block * 4u + vec2(n % 4u, n / 4u);
        words[n / 8u] |= compared(pixel * SCALE + plane) << (n % 8u * 4u);
    }
    return words;
}

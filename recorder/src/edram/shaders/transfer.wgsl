// Draws the tiles that a target takes over into its host image.
//
// Constants: VIEW_GUEST_SAMPLES, two bits for each host sample; SAME_FORMAT.

struct Transfer {
    tile_source: TileSource,
    // Without stencil export, the one bit of stencil that this draw sets.
    stencil_bit: u32,
}

var<immediate> transfer: Transfer;

fn transferred(fragment: Fragment) -> vec4<f32> {
    let position = vec2<u32>(fragment.position.xy);
    let index = (VIEW_GUEST_SAMPLES >> (sample_of(fragment) * 2u)) & 3u;
    let at = Sample(position / SCALE, index, position % SCALE);
    // Within one format a value keeps the host's precision, so an EQUAL test still passes.
    if SAME_FORMAT != 0u {
        return source_word(transfer.tile_source, at, 0u).value;
    }
    return unpack_view(read_words(transfer.tile_source, at));
}

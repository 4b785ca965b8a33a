// Fills a rectangle of a view, in one plane of the buffer of EDRAM. An invocation has one sample.

struct Clear {
    tile_source: TileSource,
    start: vec2<u32>,
    end: vec2<u32>,
    words: vec2<u32>,
}

var<immediate> clear: Clear;
@group(0) @binding(0) var<storage, read_write> plane: array<u32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = Sample(clear.start + id.xy, id.z, vec2(0u));
    if any(at.pixel >= clear.end) {
        return;
    }
    plane[word_index(clear.tile_source, at, 0u)] = clear.words.x;
    if VIEW_WORDS == 2u {
        plane[word_index(clear.tile_source, at, 1u)] = clear.words.y;
    }
}

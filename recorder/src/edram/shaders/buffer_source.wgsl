// Reads a view from the buffer of EDRAM, whose planes from LOWER_PLANES on have a second binding.

@group(0) @binding(0) var<storage, read> lower_planes: array<u32>;
@group(0) @binding(1) var<storage, read> upper_planes: array<u32>;

const PLANE_WORDS = (LAST_TILE + 1u) * TILE.x * TILE.y;

fn read_word(tile_source: TileSource, at: Sample, word: u32) -> u32 {
    let plane = at.plane.y * SCALE + at.plane.x;
    let index = word_index(tile_source, at, word);
    if SCALE * SCALE > LOWER_PLANES && plane >= LOWER_PLANES {
        return upper_planes[(plane - LOWER_PLANES) * PLANE_WORDS + index];
    }
    return lower_planes[plane * PLANE_WORDS + index];
}

// The words of a sample of the view; the second is 0 if it has only one.
fn read_words(tile_source: TileSource, at: Sample) -> vec2<u32> {
    if VIEW_WORDS == 1u {
        return vec2(read_word(tile_source, at, 0u), 0u);
    }
    return vec2(read_word(tile_source, at, 0u), read_word(tile_source, at, 1u));
}

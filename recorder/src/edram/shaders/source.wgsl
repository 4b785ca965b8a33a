// Reads EDRAM through one view from the host image of another, the source, that owns the tiles.
//
// Constants: SOURCE_WORDS, SOURCE_SAMPLES and SOURCE_DEPTH_RANGE, as view.wgsl has them for the view.
// SAME_VIEW and SIDE_BY_SIDE are as in `TileSourceKey`, and with SAME_PAIRS one source sample has
// both words of a wide one. Also SOURCE_HOST_SAMPLES, two bits for each guest sample; and SCALE.

struct SourceWord {
    value: vec4<f32>,
    is_high: bool,
}

fn gather(at: vec2<u32>) -> vec2<u32> {
    return ((at >> vec2(2u)) << vec2(1u)) | (at & vec2(1u));
}

fn source_sample_at(place: vec2<u32>, plane: vec2<u32>) -> Sample {
    if SOURCE_SAMPLES == 2u {
        return Sample(gather(place), ((place.x >> 1u) & 1u) | (place.y & 2u), plane);
    }
    if SOURCE_SAMPLES == 1u {
        let pixel = vec2((place.x & ~2u) | (place.y & 2u), gather(place).y);
        return Sample(pixel, (place.x >> 1u) & 1u, plane);
    }
    return Sample(place, 0u, plane);
}

fn source_word(tile_source: TileSource, at: Sample, word: u32) -> SourceWord {
    let origin = vec2(tile_source.source_origin & 0xFFFFu, tile_source.source_origin >> 16u);
    if SAME_VIEW != 0u {
        let position = (origin + at.pixel) * SCALE + at.plane;
        return SourceWord(fetch(position, host_sample_of(at.index)), word != 0u);
    }
    let place = place_of(at);
    var within = place % TILE;
    var view_tile = place.y / TILE.y * tile_source.view_pitch + place.x / TILE.x * VIEW_WORDS;
    if SIDE_BY_SIDE != 0u {
        let column = within.x * 2u + word;
        view_tile += column / TILE.x;
        within.x = column % TILE.x;
    } else if VIEW_WORDS == 2u && word == 0u {
        view_tile += 1u;
        within.x = (within.x + LOW_WORD_SHIFT) % TILE.x;
    }
    // Depth has the two halves of each tile the other way round.
    if (VIEW_DEPTH_RANGE == 0u) != (SOURCE_DEPTH_RANGE == 0u) {
        within.x = (within.x + TILE.x / 2u) % TILE.x;
    }
    let tile = (tile_source.view_base + view_tile - tile_source.source_base) & LAST_TILE;
    let is_high = SOURCE_WORDS == 2u && tile % 2u == 0u;
    if SOURCE_WORDS == 2u && !is_high {
        within.x = (within.x + TILE.x - LOW_WORD_SHIFT) % TILE.x;
    }
    let corner = vec2(tile % tile_source.source_pitch / SOURCE_WORDS, tile / tile_source.source_pitch);
    let owner = source_sample_at(corner * TILE + within, at.plane);
    let position = ((origin + owner.pixel) * SCALE + owner.plane) * tile_source.source_scale / SCALE;
    return SourceWord(fetch(position, host_sample_of(owner.index)), is_high);
}

fn host_sample_of(guest_sample: u32) -> u32 {
    return (SOURCE_HOST_SAMPLES >> (guest_sample * 2u)) & 3u;
}

fn bits_of(word: SourceWord) -> u32 {
    let words = pack_source(word.value);
    return select(words.x, words.y, word.is_high);
}

// The words of a sample of the view; the second is 0 if it has only one.
fn read_words(tile_source: TileSource, at: Sample) -> vec2<u32> {
    let low = source_word(tile_source, at, 0u);
    if VIEW_WORDS == 1u {
        return vec2(bits_of(low), 0u);
    }
    if SAME_PAIRS != 0u {
        return pack_source(low.value);
    }
    return vec2(bits_of(low), bits_of(source_word(tile_source, at, 1u)));
}

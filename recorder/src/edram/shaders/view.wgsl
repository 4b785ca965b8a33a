// The samples of a view. `View::word_indices` is the same layout on the CPU.
//
// Constants: VIEW_WORDS in a sample; VIEW_SAMPLES, as a logarithm; and VIEW_DEPTH_RANGE, which is
// 0 for colour and otherwise the guest's depth where the host's is 1.

const TILE = vec2(80u, 16u);
const LAST_TILE = 2047u;
const LOW_WORD_SHIFT = 16u;

struct TileSource {
    view_base: u32,
    view_pitch: u32,
    source_base: u32,
    source_pitch: u32,
    // SCALE for a target, 1 for a snapshot, and 0 for one pixel that stands for all.
    source_scale: u32,
    // The guest pixel of the image at which the source's view starts, in two halves.
    source_origin: u32,
}

// One sample. At a larger scale each host pixel of a guest pixel is a plane of EDRAM of its own.
struct Sample {
    pixel: vec2<u32>,
    index: u32,
    plane: vec2<u32>,
}

fn spread(at: vec2<u32>) -> vec2<u32> {
    return ((at >> vec2(1u)) << vec2(2u)) | (at & vec2(1u));
}

// Where a sample of the view lies in a single-sampled one.
fn place_of(at: Sample) -> vec2<u32> {
    if VIEW_SAMPLES == 2u {
        return spread(at.pixel) | vec2((at.index & 1u) << 1u, at.index & 2u);
    }
    if VIEW_SAMPLES == 1u {
        return vec2((at.pixel.x & ~2u) | (at.index << 1u), spread(at.pixel).y | (at.pixel.x & 2u));
    }
    return at.pixel;
}

// Where a word of a sample lies in a snapshot.
fn word_index(tile_source: TileSource, at: Sample, word: u32) -> u32 {
    let place = place_of(at);
    let is_low = u32(VIEW_WORDS == 2u && word == 0u);
    let shift = select(is_low * LOW_WORD_SHIFT, TILE.x / 2u, VIEW_DEPTH_RANGE != 0u);
    let view_tile = place.y / TILE.y * tile_source.view_pitch + place.x / TILE.x * VIEW_WORDS;
    let tile = (tile_source.view_base + view_tile + is_low) & LAST_TILE;
    return (tile * TILE.y + place.y % TILE.y) * TILE.x + (place.x + shift) % TILE.x;
}

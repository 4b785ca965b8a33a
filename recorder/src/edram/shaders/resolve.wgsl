// Copies pixels to guest memory. An invocation makes one texel of one plane, or a word of small ones.
//
// Constants: FIRST_SAMPLE and SAMPLE_COUNT; SWAP; BIASED; the destination's WIDTHS (a byte for each
// component), BYTES_A_TEXEL, NUMBER, ENDIAN and VOLUME. BLOCK_SIDE is 1, or 4 for one-bit texels,
// of which a whole block counts as a texel here.

// The numbers of `NumberFormat`.
const SIGNED_FRACTION = 1u;
const UNSIGNED_INTEGER = 2u;
const SIGNED_INTEGER = 3u;
const FLOAT = 7u;

const WIDTH = (vec4(WIDTHS) >> BYTES) & vec4(255u);
const TEXELS_A_WORD = max(4u / BYTES_A_TEXEL, 1u);
const WORDS_A_TEXEL = max(BYTES_A_TEXEL / 4u, 1u);

struct Resolve {
    tile_source: TileSource,
    // In guest pixels: the part that this dispatch copies, the whole rectangle's first pixel, and
    // that pixel's place in the destination.
    start: vec2<u32>,
    end: vec2<u32>,
    origin: vec2<u32>,
    destination: vec2<u32>,
    // In host pixels: where the rectangle starts in the texture, and how much of it lies there.
    texture_origin: vec2<u32>,
    texture_size: vec2<u32>,
    texture_layer: u32,
    // A bit for the left edge and one for the top.
    half_covered_edges: u32,
    slice: u32,
    pitch: u32,
    rows: u32,
    // In words: the range that may be written, from the surface's start and in each buffer.
    range_start: u32,
    range_length: u32,
    memory_start: u32,
    scaled_start: u32,
    plane_stride: u32,
    // As in `Comparison`.
    functions: u32,
    references: u32,
    masks: u32,
    // The exponent bias.
    factor: f32,
}

var<immediate> resolve: Resolve;
@group(0) @binding(MEMORY_BINDING) var<storage, read_write> memory: array<u32>;

fn term_at(at: Sample) -> vec4<f32> {
    return term_of(read_words(resolve.tile_source, at));
}

fn color_at(pixel: vec2<u32>, plane: vec2<u32>) -> vec4<f32> {
    var sum = term_at(Sample(pixel, FIRST_SAMPLE, plane));
    if SAMPLE_COUNT > 1u {
        sum += term_at(Sample(pixel, FIRST_SAMPLE + 1u, plane));
    }
    if SAMPLE_COUNT > 2u {
        sum += term_at(Sample(pixel, 2u, plane));
        sum += term_at(Sample(pixel, 3u, plane));
    }
    var color = mean_of(sum);
    // Without arithmetic, a 32-bit float keeps its bits whatever they are.
    if BIASED != 0u {
        color *= resolve.factor;
    }
    if SWAP == 0u {
        return color;
    }
    return select(color.bgra, color.aaaa, BYTES_A_TEXEL == 1u);
}

// The console cuts the value to between 16 and 19 bits before it rounds, so most ties go down.
fn bytes_from(color: vec4<f32>) -> vec4<u32> {
    let cut = vec4<u32>(limit(color, vec4(0.0), vec4(1.0)) * 65536.0);
    return (cut * 255u + 32768u) >> vec4(16u);
}

fn fixed_from(color: vec4<f32>) -> vec4<u32> {
    let largest = (vec4(1u) << min(WIDTH, vec4(16u))) - 1u;
    let positive = vec4<f32>(largest >> vec4(1u));
    var number: vec4<f32>;
    switch NUMBER {
        case SIGNED_FRACTION: {
            number = limit(color, vec4(-1.0), vec4(1.0)) * positive;
        }
        case UNSIGNED_INTEGER: {
            number = limit(color, vec4(0.0), vec4<f32>(largest));
        }
        case SIGNED_INTEGER: {
            number = limit(color, -1.0 - positive, positive);
        }
        default: {
            if WIDTH.x == 8u {
                return bytes_from(color);
            }
            return fractions_from(color, largest);
        }
    }
    return bitcast<vec4<u32>>(vec4<i32>(number + sign(number) * 0.5)) & largest;
}

// Geometry starts at the centre of the screen's first pixel, so host pixels before it repeat it.
fn covered_position(position: vec2<u32>) -> vec2<u32> {
    let edges = (vec2(resolve.half_covered_edges) >> vec2(0u, 1u)) & vec2(1u);
    return max(position, edges * (SCALE / 2u));
}

// The texel for a host pixel of the rectangle, low word first.
fn texel_at(position: vec2<u32>) -> vec4<u32> {
    if BLOCK_SIDE > 1u {
        return compared_block(position / SCALE, position % SCALE);
    }
    let covered = covered_position(position);
    let pixel = resolve.origin + covered / SCALE;
    let plane = covered % SCALE;
    if VIEW_DEPTH_RANGE != 0u {
        return vec4(read_words(resolve.tile_source, Sample(pixel, FIRST_SAMPLE, plane)).x, 0u, 0u, 0u);
    }
    let color = color_at(pixel, plane);
    var fields: vec4<u32>;
    if NUMBER != FLOAT {
        fields = fixed_from(color);
    } else if WIDTH.x == 16u {
        fields = halves_from(color);
    } else {
        fields = bitcast<vec4<u32>>(color);
    }
    fields = select(vec4(0u), fields, WIDTH > vec4(0u));
    if WIDTH.x == 32u {
        return fields;
    }
    if WIDTH.x == 16u {
        return vec4(join_halves(fields), 0u, 0u);
    }
    let shifts = vec4(0u, WIDTH.x, WIDTH.x + WIDTH.y, WIDTH.x + WIDTH.y + WIDTH.z);
    return vec4(join(fields, shifts & vec4(31u)), 0u, 0u);
}

fn resolve_texel(pixel: vec2<u32>, plane: vec2<u32>) -> vec4<u32> {
    let position = pixel * SCALE + plane;
    let texel = texel_at(position);
    if all(position < resolve.texture_size) {
        store_texel(vec3(resolve.texture_origin + position, resolve.texture_layer), texel);
    }
    return texel;
}

fn store_word(index: u32, plane: vec2<u32>, word: u32) {
    // 8-in-64 and 8-in-128 are 8-in-32 with the words in reverse.
    let at = (index ^ select(u32(ENDIAN == 4u), 3u, ENDIAN == 5u)) - resolve.range_start;
    let swapped = swap_bytes(word, select(ENDIAN, 2u, ENDIAN > 3u));
    if at >= resolve.range_length {
        return;
    }
    // Guest memory gets the host pixel that holds the guest pixel's centre.
    if all(plane == vec2(SCALE / 2u)) {
        memory[resolve.memory_start + at] = swapped;
    }
    store_scaled(resolve.scaled_start + (plane.y * SCALE + plane.x) * resolve.plane_stride + at, swapped);
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pixel = (resolve.start - resolve.origin) / BLOCK_SIDE + id.xy / SCALE * vec2(TEXELS_A_WORD, 1u);
    let plane = id.xy % SCALE;
    if any(pixel * BLOCK_SIDE >= resolve.end - resolve.origin) {
        return;
    }
    var words = resolve_texel(pixel, plane);
    if TEXELS_A_WORD > 1u {
        words.x |= resolve_texel(pixel + vec2(1u, 0u), plane).x << (BYTES_A_TEXEL * 8u % 32u);
    }
    if TEXELS_A_WORD > 2u {
        words.x |= resolve_texel(pixel + vec2(2u, 0u), plane).x << 16u;
        words.x |= resolve_texel(pixel + vec2(3u, 0u), plane).x << 24u;
    }
    let block = vec3(resolve.destination + pixel, resolve.slice);
    let index = tiled_offset(block, resolve.pitch, resolve.rows, BYTES_A_TEXEL, VOLUME != 0u) / 4u;
    store_word(index, plane, words.x);
    if WORDS_A_TEXEL > 1u {
        store_word(index + 1u, plane, words.y);
    }
    if WORDS_A_TEXEL > 2u {
        store_word(index + 2u, plane, words.z);
        store_word(index + 3u, plane, words.w);
    }
}

// Turns a guest block into what the host image stores. Loads and direct resolves share it, so both
// give the same bits. `Conversion::wgsl` defines the constants; needs floats.wgsl.

const TEXEL_FIXED = 0u;
const TEXEL_FLOAT = 1u;
const TEXEL_FLOAT_7E3 = 2u;
const TEXEL_EDRAM_FIXED = 3u;
const TEXEL_DEPTH = 4u;
const TEXEL_DEPTH_FLOAT = 5u;
const TEXEL_BITS = 6u;
const TEXEL_BITS_REVERSED = 7u;
const TEXEL_LUMA_FIRST = 8u;
const TEXEL_CHROMA_FIRST = 9u;
const TEXEL_DXT1 = 10u;
const TEXEL_DXT3 = 11u;
const TEXEL_DXT5 = 12u;
const TEXEL_DXN = 13u;
const TEXEL_DXT3A = 14u;
const TEXEL_DXT3A_AS_BITS = 15u;
const TEXEL_DXT5A = 16u;
const TEXEL_CTX1 = 17u;

const TEXEL_AS_RAW = 0u;
const TEXEL_AS_FINITE_HALVES = 1u;
const TEXEL_AS_UNORM8 = 2u;
const TEXEL_AS_SNORM8 = 3u;
const TEXEL_AS_UNORM16 = 4u;
const TEXEL_AS_SNORM16 = 5u;
const TEXEL_AS_FLOAT16 = 6u;
const TEXEL_AS_FLOAT32 = 7u;

fn texel_widths() -> vec4<u32> {
    return (vec4(TEXEL_WIDTHS) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u);
}

// A field that does not straddle two words.
fn texel_field(block: vec4<u32>, first: u32, width: u32) -> u32 {
    return extractBits(block[(first >> 5u) & 3u], first & 31u, width);
}

fn texel_packed(block: vec4<u32>, index: u32) -> vec4<u32> {
    let w = texel_widths();
    let first = index * (w.x + w.y + w.z + w.w);
    return vec4(
        texel_field(block, first, w.x),
        texel_field(block, first + w.x, w.y),
        texel_field(block, first + w.x + w.y, w.z),
        texel_field(block, first + w.x + w.y + w.z, w.w),
    );
}

fn texel_end_point(rgb565: u32) -> vec3<u32> {
    let c = (vec3(rgb565) >> vec3(11u, 5u, 0u)) & vec3(31u, 63u, 31u);
    return (c << vec3(3u, 2u, 3u)) | (c >> vec3(2u, 4u, 2u));
}

// How many thirds of the second end point a 2-bit code stands for.
fn texel_thirds(code: u32) -> u32 {
    return extractBits(0x9Cu, code * 2u, 2u);
}

fn texel_color_block(block: vec2<u32>, index: u32, has_three_colors: bool) -> vec4<u32> {
    let first = texel_end_point(block.x);
    let second = texel_end_point(block.x >> 16u);
    let code = extractBits(block.y, index * 2u, 2u);
    if has_three_colors && (block.x & 0xFFFFu) <= (block.x >> 16u) && code >= 2u {
        return select(vec4((first + second) / 2u, 255u), vec4(0u), code == 3u);
    }
    let thirds = texel_thirds(code);
    return vec4((first * (3u - thirds) + second * thirds) / 3u, 255u);
}

fn texel_alpha_block(block: vec2<u32>, index: u32) -> u32 {
    let first = block.x & 255u;
    let second = (block.x >> 8u) & 255u;
    let codes = select((block.x >> 16u) | (block.y << 16u), block.y >> 8u, index >= 8u);
    let code = extractBits(codes, (index & 7u) * 3u, 3u);
    let steps = select(5u, 7u, first > second);
    if code < 2u {
        return select(first, second, code == 1u);
    }
    if code > steps {
        return (code & 1u) * 255u;
    }
    return (first * (steps + 1u - code) + second * (code - 1u)) / steps;
}

// The stored integers of the texel `index` places into a block, counting row by row.
fn texel_fields(block: vec4<u32>, index: u32) -> vec4<u32> {
    let bytes = (vec4(block.x) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u);
    let nibble = texel_field(block, index * 4u, 4u);
    switch TEXEL_ENCODING {
        case TEXEL_DEPTH, TEXEL_DEPTH_FLOAT: {
            return vec4(block.x >> 8u);
        }
        case TEXEL_BITS_REVERSED: {
            return texel_packed(block, 7u - index);
        }
        case TEXEL_LUMA_FIRST: {
            return vec4(bytes.w, select(bytes.x, bytes.z, index == 1u), bytes.y, 0u);
        }
        case TEXEL_CHROMA_FIRST: {
            return vec4(bytes.z, select(bytes.y, bytes.w, index == 1u), bytes.x, 0u);
        }
        case TEXEL_DXT1: {
            return texel_color_block(block.xy, index, true);
        }
        case TEXEL_DXT3: {
            return vec4(texel_color_block(block.zw, index, false).xyz, nibble * 17u);
        }
        case TEXEL_DXT5: {
            let color = texel_color_block(block.zw, index, false).xyz;
            return vec4(color, texel_alpha_block(block.xy, index));
        }
        case TEXEL_DXN, TEXEL_DXT5A: {
            return vec4(texel_alpha_block(block.xy, index), vec3(texel_alpha_block(block.zw, index)));
        }
        case TEXEL_DXT3A_AS_BITS: {
            return (vec4(nibble) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u);
        }
        case TEXEL_CTX1: {
            let thirds = texel_thirds(extractBits(block.y, index * 2u, 2u));
            return ((bytes.yx * (3u - thirds) + bytes.wz * thirds) / 3u).xyyy;
        }
        default: {
            return texel_packed(block, index);
        }
    }
}

fn texel_fraction(field: u32, width: u32, is_signed: bool) -> f32 {
    let peak = 0xFFFFFFFFu >> (32u - width);
    if is_signed {
        let value = extractBits(bitcast<i32>(field), 0u, width);
        return max(f32(value) / f32(max(peak >> 1u, 1u)), -1.0);
    }
    return f32(field) / f32(peak);
}

// Components that the format lacks repeat from its first, each with its own sign.
fn texel_component(fields: vec4<u32>, component: u32) -> f32 {
    let stored = component % TEXEL_COMPONENTS;
    let field = fields[stored];
    let width = texel_widths()[stored];
    switch TEXEL_ENCODING {
        case TEXEL_FLOAT: {
            return select(float_from_half(field), bitcast<f32>(field), width == 32u);
        }
        case TEXEL_FLOAT_7E3: {
            return select(float_from_7e3(field), f32(field) / 3.0, width == 2u);
        }
        case TEXEL_EDRAM_FIXED: {
            return f32(extractBits(bitcast<i32>(field), 0u, 16u)) * (1.0 / 1024.0);
        }
        case TEXEL_DEPTH: {
            return float_from_unorm24(field);
        }
        case TEXEL_DEPTH_FLOAT: {
            return float_from_20e4(field);
        }
        default: {
            return texel_fraction(field, width, ((TEXEL_SIGNED >> component) & 1u) != 0u);
        }
    }
}

// The host's component `lane`, through the swizzle where a view cannot apply it.
fn texel_lane(fields: vec4<u32>, lane: u32) -> f32 {
    let source = (TEXEL_SWIZZLE >> (3u * lane)) & 7u;
    return select(texel_component(fields, source & 3u), f32(source & 1u), source >= 4u);
}

fn texel_encode(value: vec4<f32>) -> vec4<u32> {
    switch TEXEL_STORE {
        case TEXEL_AS_UNORM8: {
            return vec4(pack4x8unorm(value), 0u, 0u, 0u);
        }
        case TEXEL_AS_SNORM8: {
            return vec4(pack4x8snorm(value), 0u, 0u, 0u);
        }
        case TEXEL_AS_UNORM16: {
            return vec4(pack2x16unorm(value.xy), pack2x16unorm(value.zw), 0u, 0u);
        }
        case TEXEL_AS_SNORM16: {
            return vec4(pack2x16snorm(value.xy), pack2x16snorm(value.zw), 0u, 0u);
        }
        case TEXEL_AS_FLOAT16: {
            let finite = clamp(value, vec4(-65504.0), vec4(65504.0));
            return vec4(pack2x16float(finite.xy), pack2x16float(finite.zw), 0u, 0u);
        }
        default: {
            return bitcast<vec4<u32>>(value);
        }
    }
}

// What the host would read as infinity or NaN becomes its largest number.
fn texel_finite_halves(block: vec4<u32>) -> vec4<u32> {
    let low = min(block & vec4(0x7FFFu), vec4(0x7BFFu));
    let high = min(block & vec4(0x7FFF0000u), vec4(0x7BFF0000u));
    return (block & vec4(0x80008000u)) | high | low;
}

// The host's bits for one texel of a block, or for all of it where the host keeps blocks.
fn texel_convert(block: vec4<u32>, index: u32) -> vec4<u32> {
    var stored = block;
    if TEXEL_STORE == TEXEL_AS_FINITE_HALVES {
        stored = texel_finite_halves(block);
    } else if TEXEL_STORE != TEXEL_AS_RAW {
        let fields = texel_fields(block, index);
        stored = texel_encode(vec4(
            texel_lane(fields, 0u),
            texel_lane(fields, 1u),
            texel_lane(fields, 2u),
            texel_lane(fields, 3u),
        ));
    }
    // A value too wide for a narrow image may saturate where it should be cut.
    stored.x = extractBits(stored.x, 0u, min(TEXEL_STORE_BYTES * 8u, 32u));
    return stored;
}

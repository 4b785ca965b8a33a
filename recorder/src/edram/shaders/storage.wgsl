// The words of a sample and its value: linear red, green, blue and alpha, or depth and stencil.
// Packing what was unpacked gives back any bits. `Storage::decode` unpacks on the CPU.
//
// A recipe picks two formats' functions, as `pack_source`, `pack_view` and `unpack_view`.

const BYTES = vec4(0u, 8u, 16u, 24u);
const TENS = vec4(0u, 10u, 20u, 30u);
const TENS_LARGEST = vec4(1023u, 1023u, 1023u, 3u);

// A clamp that turns NaN into 0.
fn limit(value: vec4<f32>, low: vec4<f32>, high: vec4<f32>) -> vec4<f32> {
    let is_nan = (bitcast<vec4<u32>>(value) & vec4(0x7FFFFFFFu)) > vec4(0x7F800000u);
    return clamp(select(value, vec4(0.0), is_nan), low, high);
}

fn fractions_from(value: vec4<f32>, largest: vec4<u32>) -> vec4<u32> {
    return vec4<u32>(limit(value, vec4(0.0), vec4(1.0)) * vec4<f32>(largest) + 0.5);
}

// An unsigned float whose largest exponent is an ordinary one. Negative values and NaN give 0.
// Where it rounds to `nearest`, a tie goes up.
fn small_from_float(value: f32, mantissa_bits: u32, exponent_bits: u32, bias: u32, nearest: bool) -> u32 {
    let bits = bitcast<u32>(value);
    let exponent = bits >> 23u;
    let first_normal = 128u - bias;
    let is_normal = exponent >= first_normal;
    var wide = select((bits & 0x7FFFFFu) | 0x800000u, bits - ((first_normal - 1u) << 23u), is_normal);
    let dropped = min(23u - mantissa_bits + first_normal - min(exponent, first_normal), 31u);
    if nearest {
        wide += 1u << (dropped - 1u);
    }
    let largest = (1u << (mantissa_bits + exponent_bits)) - 1u;
    return select(min(wide >> dropped, largest), 0u, bits > 0x7F800000u);
}

fn half_from_float(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    let magnitude = small_from_float(bitcast<f32>(bits & 0x7FFFFFFFu), 10u, 5u, 15u, true);
    return magnitude | ((bits >> 16u) & 0x8000u);
}

fn halves_from(value: vec4<f32>) -> vec4<u32> {
    return vec4(
        half_from_float(value.x),
        half_from_float(value.y),
        half_from_float(value.z),
        half_from_float(value.w),
    );
}

// The product with 2^24 - 1 has too many bits for a float, so its two terms are taken apart.
fn unorm24_from_float(value: f32) -> u32 {
    let scaled = value * 16777216.0;
    return u32(i32(scaled) + i32(floor(fract(scaled) - value + 0.5)));
}

// Which of the gamma curve's four straight pieces holds `at`; its slope is 2 to that power.
fn piece_of(at: vec3<u32>, starts: vec3<u32>) -> vec3<u32> {
    return vec3<u32>(at >= starts.xxx) + vec3<u32>(at >= starts.yyy) + vec3<u32>(at >= starts.zzz);
}

// Where a piece would cross linear 0: at gamma 0, 32, 64 or 128.
fn foot_of(piece: vec3<u32>) -> vec3<u32> {
    return (vec3(16u) << piece) & vec3(0xE0u);
}

fn linear_from_gamma(gamma: vec3<u32>) -> vec3<u32> {
    let piece = piece_of(gamma, vec3(64u, 96u, 192u));
    let linear = (gamma - foot_of(piece)) << piece;
    return linear + ((linear << piece) >> vec3(10u));
}

fn gamma_from_linear(linear: vec3<u32>) -> vec3<u32> {
    let piece = piece_of(linear, vec3(64u, 128u, 512u));
    return (linear >> piece) + foot_of(piece);
}

fn join(fields: vec4<u32>, shifts: vec4<u32>) -> vec2<u32> {
    let placed = fields << shifts;
    return vec2(placed.x | placed.y | placed.z | placed.w, 0u);
}

fn join_halves(halves: vec4<u32>) -> vec2<u32> {
    return (halves.xz & vec2(0xFFFFu)) | (halves.yw << vec2(16u));
}

fn split_bytes(word: u32) -> vec4<u32> {
    return (vec4(word) >> BYTES) & vec4(255u);
}

fn split_tens(word: u32) -> vec4<u32> {
    return (vec4(word) >> TENS) & TENS_LARGEST;
}

fn pack_rgba8(value: vec4<f32>) -> vec2<u32> {
    return join(fractions_from(value, vec4(255u)), BYTES);
}

fn unpack_rgba8(words: vec2<u32>) -> vec4<f32> {
    return vec4<f32>(split_bytes(words.x)) / 255.0;
}

fn pack_gamma8(value: vec4<f32>) -> vec2<u32> {
    let linear = fractions_from(value, vec4(1023u, 1023u, 1023u, 255u));
    return join(vec4(gamma_from_linear(linear.rgb), linear.a), BYTES);
}

fn unpack_gamma8(words: vec2<u32>) -> vec4<f32> {
    let bytes = split_bytes(words.x);
    return vec4(vec3<f32>(linear_from_gamma(bytes.rgb)) / 1023.0, f32(bytes.a) / 255.0);
}

fn pack_rgb10a2(value: vec4<f32>) -> vec2<u32> {
    return join(fractions_from(value, TENS_LARGEST), TENS);
}

fn unpack_rgb10a2(words: vec2<u32>) -> vec4<f32> {
    return vec4<f32>(split_tens(words.x)) / vec4<f32>(TENS_LARGEST);
}

fn pack_float7e3(value: vec4<f32>) -> vec2<u32> {
    let red = small_from_float(value.r, 7u, 3u, 3u, true);
    let green = small_from_float(value.g, 7u, 3u, 3u, true);
    let blue = small_from_float(value.b, 7u, 3u, 3u, true);
    return join(vec4(red, green, blue, fractions_from(value, TENS_LARGEST).a), TENS);
}

fn unpack_float7e3(words: vec2<u32>) -> vec4<f32> {
    let tens = split_tens(words.x);
    let color = vec3(float_from_7e3(tens.r), float_from_7e3(tens.g), float_from_7e3(tens.b));
    return vec4(color, f32(tens.a) / 3.0);
}

fn pack_fixed16(value: vec4<f32>) -> vec2<u32> {
    let scaled = limit(value * 1024.0, vec4(-32768.0), vec4(32767.0));
    let fixed = floor(scaled) + step(vec4(0.5), fract(scaled));
    return join_halves(bitcast<vec4<u32>>(vec4<i32>(fixed)));
}

fn unpack_fixed16(words: vec2<u32>) -> vec4<f32> {
    let fixed = bitcast<vec4<i32>>(words.xxyy << vec4(16u, 0u, 16u, 0u)) >> vec4(16u);
    return vec4<f32>(fixed) * (1.0 / 1024.0);
}

fn pack_float16(value: vec4<f32>) -> vec2<u32> {
    return join_halves(halves_from(value));
}

fn unpack_float16(words: vec2<u32>) -> vec4<f32> {
    return vec4(
        float_from_half(words.x & 0xFFFFu),
        float_from_half(words.x >> 16u),
        float_from_half(words.y & 0xFFFFu),
        float_from_half(words.y >> 16u),
    );
}

fn pack_float32(value: vec4<f32>) -> vec2<u32> {
    return bitcast<vec2<u32>>(value.xy);
}

fn unpack_float32(words: vec2<u32>) -> vec4<f32> {
    return bitcast<vec4<f32>>(vec4(words, 0u, 0u));
}

fn pack_depth24(value: vec4<f32>) -> vec2<u32> {
    return vec2((unorm24_from_float(saturate(value.x)) << 8u) | u32(value.y), 0u);
}

fn unpack_depth24(words: vec2<u32>) -> vec4<f32> {
    return vec4(float_from_unorm24(words.x >> 8u), f32(words.x & 255u), 0.0, 0.0);
}

fn pack_depth20e4(value: vec4<f32>) -> vec2<u32> {
    return vec2((small_from_float(value.x, 20u, 4u, 15u, false) << 8u) | u32(value.y), 0u);
}

fn unpack_depth20e4(words: vec2<u32>) -> vec4<f32> {
    return vec4(float_from_20e4(words.x >> 8u), f32(words.x & 255u), 0.0, 0.0);
}

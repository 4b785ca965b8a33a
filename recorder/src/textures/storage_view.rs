//! The view through which compute writes a texture's bits, and the WGSL that does it.

use std::sync::LazyLock;

use xenos_submitter::vk::Format;

/// An image's own format, its name in WGSL, and the value that stores the words `bits`. A quarter of
/// a step more gives the same fraction whether a device rounds or truncates.
#[rustfmt::skip]
const OWN_FORMATS: [(Format, &str, &str); 13] = [
    (Format::R8_UNORM, "r8unorm", "fractions(bits.xxxx, vec4(0u), vec4(255u))"),
    (Format::R8G8_UNORM, "rg8unorm", "fractions(bits.xxxx, vec4(0u, 8u, 0u, 0u), vec4(255u))"),
    (Format::R8G8B8A8_UNORM, "rgba8unorm", "fractions(bits.xxxx, vec4(0u, 8u, 16u, 24u), vec4(255u))"),
    (Format::A2B10G10R10_UNORM_PACK32, "rgb10a2unorm",
        "fractions(bits.xxxx, vec4(0u, 10u, 20u, 30u), vec4(1023u, 1023u, 1023u, 3u))"),
    (Format::R16_UNORM, "r16unorm", "fractions(bits.xxxx, vec4(0u), vec4(65535u))"),
    (Format::R16G16_UNORM, "rg16unorm", "fractions(bits.xxxx, vec4(0u, 16u, 0u, 0u), vec4(65535u))"),
    (Format::R16G16B16A16_UNORM, "rgba16unorm", "fractions(bits.xxyy, vec4(0u, 16u, 0u, 16u), vec4(65535u))"),
    (Format::R16_SFLOAT, "r16float", "unpack2x16float(bits.x).xxxx"),
    (Format::R16G16_SFLOAT, "rg16float", "unpack2x16float(bits.x).xyxy"),
    (Format::R16G16B16A16_SFLOAT, "rgba16float", "vec4(unpack2x16float(bits.x), unpack2x16float(bits.y))"),
    (Format::R32_SFLOAT, "r32float", "bitcast<vec4<f32>>(bits)"),
    (Format::R32G32_SFLOAT, "rg32float", "bitcast<vec4<f32>>(bits)"),
    (Format::R32G32B32A32_SFLOAT, "rgba32float", "bitcast<vec4<f32>>(bits)"),
];

/// By the logarithm of an element's bytes.
const RAW_FORMATS: [(Format, &str, &str); 5] = [
    (Format::R8_UINT, "r8uint", "bits"),
    (Format::R16_UINT, "r16uint", "bits"),
    (Format::R32_UINT, "r32uint", "bits"),
    (Format::R32G32_UINT, "rg32uint", "bits"),
    (Format::R32G32B32A32_UINT, "rgba32uint", "bits"),
];

/// For each raw and then each own format: the image and `texel_put`, for layers and for a volume.
static WRITERS: LazyLock<Vec<[String; 2]>> = LazyLock::new(|| {
    let writers = |&(_, format, value): &(Format, &str, &str)| {
        [("2d_array", "at.xy, at.z"), ("3d", "at")].map(|(kind, place)| {
            format!(
                "@group(0) @binding(TEXEL_BINDING) var texel_image: texture_storage_{kind}<{format}, write>;
                fn fractions(words: vec4<u32>, shifts: vec4<u32>, most: vec4<u32>) -> vec4<f32> {{
                    return (vec4<f32>((words >> shifts) & most) + 0.25) / vec4<f32>(most);
                }}
                fn texel_put(at: vec3<u32>, bits: vec4<u32>) {{
                    textureStore(texel_image, {place}, {value});
                }}\n"
            )
        })
    };
    RAW_FORMATS.iter().chain(&OWN_FORMATS).map(writers).collect()
});

/// 0 for a view of raw bits, or else an own format, counted from 1. The numbers are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StorageView(u8);

impl StorageView {
    pub const RAW: Self = Self(0);

    /// The view of an image in its own format, if that can be written to the bit.
    pub fn of_own(format: Format) -> Option<Self> {
        OWN_FORMATS.iter().position(|own| own.0 == format).map(|place| Self(place as u8 + 1))
    }

    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    pub const fn into_bits(self) -> u8 {
        self.0
    }

    /// Its format, for elements of `bytes`.
    pub fn format(self, bytes: u32) -> Format {
        RAW_FORMATS
            .iter()
            .chain(&OWN_FORMATS)
            .nth(self.row(bytes))
            .map_or(Format::UNDEFINED, |it| it.0)
    }

    /// WGSL for `texel_put(position, bits)`, which writes the image at `TEXEL_BINDING`.
    pub fn wgsl(self, bytes: u32, volume: bool) -> Option<&'static str> {
        Some(&WRITERS.get(self.row(bytes))?[usize::from(volume)])
    }

    fn row(self, bytes: u32) -> usize {
        match self.0 {
            0 => bytes.max(1).ilog2() as usize,
            own => RAW_FORMATS.len() + usize::from(own) - 1,
        }
    }
}

//! Which host formats can hold a guest format, best first.

use xenos_emu_gpu::texture::{Encoding, FormatInfo, Sign, Swizzle, TextureFetch, TextureFormat};
use xenos_submitter::vk::Format;

use super::conversion::{ComponentType, Conversion};

const ALL_SIGNED: u8 = 0b1111;
const IN_ORDER: [u8; 4] = [0, 1, 2, 3];

/// What a fetch asks of the host format, beyond holding the guest's bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Needs {
    /// A bit for each component that is two's complement.
    pub signed: u8,
    /// A swizzle to apply to the texels, where a view cannot.
    pub swizzle: Option<[Swizzle; 4]>,
    /// Every value to the bit: for integers, and for half floats above 65504.
    pub exact: bool,
    /// Texels, not blocks.
    pub decompressed: bool,
    /// An sRGB format, if there is one.
    pub srgb: bool,
}

impl Needs {
    /// What the signs and the number format ask for. Components that the swizzle leaves out take
    /// the sign that keeps the texture narrow.
    pub fn of(fetch: &TextureFetch) -> Self {
        let info = fetch.format().info();
        if !info.is_fixed_point() || info.encoding == Encoding::Depth {
            return Self::default();
        }
        let (mut read, mut signed) = (0, 0);
        for component in fetch.swizzle().iter().filter_map(|source| source.component()) {
            read |= 1 << component;
            signed |= u8::from(fetch.signs()[component] == Sign::Signed) << component;
        }
        let signed = if signed != 0 && signed == read { ALL_SIGNED } else { signed };
        Self { signed, exact: fetch.integer(), ..Self::default() }
    }

    /// Whether components that the guest format lacks can differ from those that they repeat.
    fn four_components(&self) -> bool {
        self.swizzle.is_some() || !matches!(self.signed, 0 | ALL_SIGNED)
    }
}

/// A host format, and how a guest format goes into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct HostFormat {
    pub format: Format,
    pub conversion: Conversion,
    /// The host component that each of the guest's x, y, z and w reads.
    pub channels: [u8; 4],
    pub compressed: bool,
    pub srgb: bool,
}

/// A guest format that the host can sample as it is, once it is untiled.
struct Native {
    guest: TextureFormat,
    unsigned: Format,
    signed: Option<Format>,
    channels: [u8; 4],
}

const fn native(guest: TextureFormat, unsigned: Format, signed: Option<Format>) -> Native {
    Native { guest, unsigned, signed, channels: IN_ORDER }
}

const fn reordered(guest: TextureFormat, unsigned: Format, channels: [u8; 4]) -> Native {
    Native { guest, unsigned, signed: None, channels }
}

/// The 16-bit packed formats are those that every device has; views put their components in order.
#[rustfmt::skip]
const NATIVE: &[Native] = {
    use TextureFormat::*;
    &[
        native(K8, Format::R8_UNORM, Some(Format::R8_SNORM)),
        native(K8_8, Format::R8G8_UNORM, Some(Format::R8G8_SNORM)),
        native(K8_8_8_8, Format::R8G8B8A8_UNORM, Some(Format::R8G8B8A8_SNORM)),
        native(K2_10_10_10, Format::A2B10G10R10_UNORM_PACK32, Some(Format::A2B10G10R10_SNORM_PACK32)),
        native(K16, Format::R16_UNORM, Some(Format::R16_SNORM)),
        native(K16_16, Format::R16G16_UNORM, Some(Format::R16G16_SNORM)),
        native(K16_16_16_16, Format::R16G16B16A16_UNORM, Some(Format::R16G16B16A16_SNORM)),
        reordered(K1_5_5_5, Format::A1R5G5B5_UNORM_PACK16, [2, 1, 0, 3]),
        reordered(K5_6_5, Format::R5G6B5_UNORM_PACK16, [2, 1, 0, 0]),
        reordered(K4_4_4_4, Format::B4G4R4A4_UNORM_PACK16, [3, 0, 1, 2]),
        native(K16Float, Format::R16_SFLOAT, None),
        native(K16_16Float, Format::R16G16_SFLOAT, None),
        native(K16_16_16_16Float, Format::R16G16B16A16_SFLOAT, None),
        native(K32Float, Format::R32_SFLOAT, None),
        native(K32_32Float, Format::R32G32_SFLOAT, None),
        native(K32_32_32_32Float, Format::R32G32B32A32_SFLOAT, None),
        native(Dxt1, Format::BC1_RGBA_UNORM_BLOCK, None),
        native(Dxt3, Format::BC2_UNORM_BLOCK, None),
        native(Dxt5, Format::BC3_UNORM_BLOCK, None),
        native(Dxt5A, Format::BC4_UNORM_BLOCK, None),
        native(Dxn, Format::BC5_UNORM_BLOCK, None),
    ]
};

/// For each kind of decoded component: its bytes, and the formats with one, two and four of them.
#[rustfmt::skip]
const DECODED: [(ComponentType, u32, [Format; 3]); 6] = [
    (ComponentType::Unorm8, 1, [Format::R8_UNORM, Format::R8G8_UNORM, Format::R8G8B8A8_UNORM]),
    (ComponentType::Snorm8, 1, [Format::R8_SNORM, Format::R8G8_SNORM, Format::R8G8B8A8_SNORM]),
    (ComponentType::Unorm16, 2, [Format::R16_UNORM, Format::R16G16_UNORM, Format::R16G16B16A16_UNORM]),
    (ComponentType::Snorm16, 2, [Format::R16_SNORM, Format::R16G16_SNORM, Format::R16G16B16A16_SNORM]),
    (ComponentType::Float16, 2, [Format::R16_SFLOAT, Format::R16G16_SFLOAT, Format::R16G16B16A16_SFLOAT]),
    (ComponentType::Float32, 4, [Format::R32_SFLOAT, Format::R32G32_SFLOAT, Format::R32G32B32A32_SFLOAT]),
];

const SRGB_TWINS: [(Format, Format); 4] = [
    (Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB),
    (Format::BC1_RGBA_UNORM_BLOCK, Format::BC1_RGBA_SRGB_BLOCK),
    (Format::BC2_UNORM_BLOCK, Format::BC2_SRGB_BLOCK),
    (Format::BC3_UNORM_BLOCK, Format::BC3_SRGB_BLOCK),
];

impl HostFormat {
    /// The formats that can hold `guest`, best first. Every device can sample one of them.
    pub fn candidates(guest: TextureFormat, needs: Needs) -> impl Iterator<Item = Self> {
        let decoded = stores(guest.info(), needs).iter();
        let decoded = decoded.filter_map(move |&store| Self::decoded(guest, store, needs));
        let all = Self::native(guest, needs).into_iter().chain(decoded);
        all.map(move |host| if needs.srgb { host.as_srgb() } else { host })
    }

    /// A format whose texels do not come from the guest.
    pub fn plain(format: Format, channels: [u8; 4]) -> Self {
        Self { format, conversion: Conversion::new(), channels, compressed: false, srgb: false }
    }

    fn native(guest: TextureFormat, needs: Needs) -> Option<Self> {
        let (row, info) = (NATIVE.iter().find(|row| row.guest == guest)?, guest.info());
        let format = match needs.signed {
            0 => row.unsigned,
            ALL_SIGNED => row.signed?,
            _ => return None,
        };
        let halves = info.encoding == Encoding::Float && info.width(0) == 16;
        let store = if halves { ComponentType::FiniteHalves } else { ComponentType::Raw };
        let channels = [0, 1, 2, 3].map(|c| row.channels[info.stored_component(c)]);
        let compressed = info.is_block_compressed();
        let unfit = needs
            .swizzle
            .is_some_and(|swizzle| swizzle != Swizzle::IDENTITY || channels != IN_ORDER)
            || (needs.decompressed && compressed)
            || (needs.exact && halves);
        let conversion = Conversion::to(store, info.block_bytes);
        (!unfit).then_some(Self { format, conversion, channels, compressed, srgb: false })
    }

    fn decoded(guest: TextureFormat, store: ComponentType, needs: Needs) -> Option<Self> {
        let &(_, component_bytes, formats) = DECODED.iter().find(|row| row.0 == store)?;
        let stored = if needs.four_components() { 4 } else { guest.info().components() as u32 };
        let components = stored.next_power_of_two();
        let swizzle = needs.swizzle.unwrap_or(Swizzle::IDENTITY);
        let conversion = Conversion::to(store, component_bytes * components);
        Some(Self {
            format: formats[components.ilog2() as usize],
            conversion: conversion.decoding(guest, needs.signed, swizzle),
            channels: IN_ORDER.map(|channel| channel % components as u8),
            compressed: false,
            srgb: false,
        })
    }

    fn as_srgb(self) -> Self {
        let twin = SRGB_TWINS.iter().find(|twin| twin.0 == self.format);
        twin.map_or(self, |&(_, format)| Self { format, srgb: true, ..self })
    }
}

/// What decoded components can be stored as, best first.
fn stores(info: &FormatInfo, needs: Needs) -> &'static [ComponentType] {
    use ComponentType::*;
    let widths = &info.widths[..info.components()];
    let all_divide = |bits: u8| widths.iter().all(|&width| bits.is_multiple_of(width));
    match needs.signed {
        _ if widths[0] > 16 => &[Float32],
        _ if info.encoding == Encoding::Float7e3 => &[Float16],
        _ if !info.is_fixed_point() => &[Float32, Float16],
        0 if all_divide(8) => &[Unorm8],
        ALL_SIGNED if widths.iter().all(|&width| width == 8) => &[Snorm8],
        0 if !needs.exact => &[Unorm16, Float32, Float16],
        ALL_SIGNED if !needs.exact => &[Snorm16, Float32, Float16],
        _ => &[Float32, Float16],
    }
}

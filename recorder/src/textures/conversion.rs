//! How guest blocks become host texels, and the WGSL that does it.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::texture::{Swizzle, TextureFormat};

use super::StorageView;

/// WGSL for `tiled_offset` and `swap_bytes`.
pub(crate) const TILING_WGSL: &str = include_str!("tiling.wgsl");
/// WGSL for `float_from_7e3`, `float_from_20e4`, `float_from_half` and `float_from_unorm24`.
pub(crate) const FLOATS_WGSL: &str = include_str!("floats.wgsl");

/// Pieces of WGSL, and the constants that specialize them.
pub(crate) type Wgsl = (Vec<&'static str>, Vec<(&'static str, u32)>);

/// What each host component holds. The numbers are `TEXEL_AS_*` in texel.wgsl, and are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum ComponentType {
    /// The guest's block as it is.
    Raw = 0,
    /// The same, with what the host would take for infinity or NaN clamped.
    FiniteHalves = 1,
    Unorm8 = 2,
    Snorm8 = 3,
    Unorm16 = 4,
    Snorm16 = 5,
    Float16 = 6,
    Float32 = 7,
}

impl ComponentType {
    const fn from_bits(bits: u8) -> Self {
        use ComponentType::*;
        [Raw, FiniteHalves, Unorm8, Snorm8, Unorm16, Snorm16, Float16, Float32][bits as usize % 8]
    }

    const fn into_bits(self) -> u8 {
        self as u8
    }

    /// Whether a host element is a guest block, not a decoded texel.
    pub fn keeps_blocks(self) -> bool {
        matches!(self, Self::Raw | Self::FiniteHalves)
    }
}

/// Everything that specializes a load, and nothing about the device: it is part of stored keys.
#[bitfield(u32)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
pub(crate) struct Conversion {
    /// Ignored, and so left zero, where blocks are kept: those loads differ only in size.
    #[bits(8)]
    format: TextureFormat,
    #[bits(3)]
    pub store: ComponentType,
    /// The bytes of a host element.
    #[bits(5)]
    pub bytes: u32,
    /// A bit for each guest component that is two's complement.
    #[bits(4)]
    signed: u8,
    /// Three bits for each host component: the [`Swizzle`] that fills it.
    #[bits(12)]
    swizzle: u32,
}

impl Conversion {
    /// A conversion to elements of `bytes`, which is all there is to one that keeps blocks.
    pub fn to(store: ComponentType, bytes: u32) -> Self {
        Self::new().with_store(store).with_bytes(bytes)
    }

    /// Says what is decoded.
    pub fn decoding(self, format: TextureFormat, signed: u8, swizzle: [Swizzle; 4]) -> Self {
        let swizzle = swizzle.iter().rev().fold(0, |bits, &source| bits << 3 | source as u32);
        self.with_format(format).with_signed(signed).with_swizzle(swizzle)
    }

    /// Checks one that may come from disk.
    pub fn checked(self) -> Option<Self> {
        self.bytes().is_power_of_two().then_some(self)
    }

    /// WGSL for `texel_convert`.
    pub fn wgsl(self) -> Wgsl {
        let info = self.format().info();
        let block_bytes = if self.store().keeps_blocks() { self.bytes() } else { info.block_bytes };
        let constants = vec![
            ("TEXEL_BLOCK_BYTES", block_bytes),
            ("TEXEL_ENCODING", info.encoding as u32),
            ("TEXEL_COMPONENTS", info.components() as u32),
            ("TEXEL_WIDTHS", u32::from_le_bytes(info.widths)),
            ("TEXEL_SIGNED", self.signed().into()),
            ("TEXEL_SWIZZLE", self.swizzle()),
            ("TEXEL_STORE", self.store() as u32),
            ("TEXEL_STORE_BYTES", self.bytes()),
        ];
        (vec![include_str!("texel.wgsl")], constants)
    }

    /// WGSL for `texel_convert`, and for `texel_put` into the storage image at `binding`.
    pub fn wgsl_with_image(self, view: StorageView, volume: bool, binding: u32) -> Option<Wgsl> {
        let (mut sources, mut constants) = self.wgsl();
        sources.push(view.wgsl(self.bytes(), volume)?);
        constants.push(("TEXEL_BINDING", binding));
        Some((sources, constants))
    }
}

/// WGSL for `store_texel(position, bits)`, which writes a guest texel, before its bytes are
/// swapped, to a resolve's destination at `binding`. It needs [`FLOATS_WGSL`].
pub(crate) fn texel_writer(
    conversion: Conversion,
    view: StorageView,
    binding: u32,
) -> Option<Wgsl> {
    let (mut sources, constants) = conversion.checked()?.wgsl_with_image(view, false, binding)?;
    sources.push(
        "fn store_texel(position: vec3<u32>, bits: vec4<u32>) {
            texel_put(position, texel_convert(bits, 0u));
        }\n",
    );
    Some((sources, constants))
}

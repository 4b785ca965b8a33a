//! The description of a memory export's destination, as a constant holds it and `eA` takes it.

use bitfield_struct::bitfield;
use xenos_emu_gpu::memory::{ADDRESS_MASK, GuestRange};
use xenos_emu_gpu::texture::TextureFormat;

/// Each component of `eA` is a normal float, whose top bits the hardware checks. Here are the
/// first checked bit of each, and the value from there up.
pub const SIGNATURE: [(u32, u32); 4] = [(30, 1), (23, 0x96), (23, 0x96), (23, 0x96)];

/// The width of the element index in `eA.y` and of the element count in `eA.w`.
pub const COUNT_BITS: u32 = 23;

/// `eA.z`: how elements are stored.
#[bitfield(u32)]
pub struct ElementFormat {
    /// An `Endian128`.
    #[bits(3)]
    pub endian: u32,
    #[bits(5)]
    __: u32,
    /// A `TextureFormat`.
    #[bits(6)]
    pub format: u8,
    #[bits(2)]
    __: u32,
    /// The low bit of the number format.
    pub signed: bool,
    /// Its middle bit.
    pub integer: bool,
    __: bool,
    /// Whether x and z change places.
    pub swap_red_blue: bool,
    #[bits(12)]
    __: u32,
}

/// The first bit and the width of each field of [`ElementFormat`], for shaders to decode it.
impl ElementFormat {
    pub const ENDIAN: (u32, u32) = (Self::ENDIAN_OFFSET as u32, Self::ENDIAN_BITS as u32);
    pub const FORMAT: (u32, u32) = (Self::FORMAT_OFFSET as u32, Self::FORMAT_BITS as u32);
    pub const SIGNED: u32 = Self::SIGNED_OFFSET as u32;
    pub const INTEGER: u32 = Self::INTEGER_OFFSET as u32;
    pub const SWAP_RED_BLUE: u32 = Self::SWAP_RED_BLUE_OFFSET as u32;
}

/// A buffer that a shader exports to.
#[derive(Clone, Copy, Debug)]
pub struct ExportStream {
    /// The byte address of the first element.
    pub address: u32,
    /// The format of an element.
    pub format: TextureFormat,
    /// How many elements there are.
    pub count: u32,
}

impl ExportStream {
    /// Decodes a stream constant, if it is one. Shaders replace its y, so that is not checked.
    pub fn decode(words: [u32; 4]) -> Option<Self> {
        let format = TextureFormat::from_bits(ElementFormat::from_bits(words[2]).format());
        let has_signature = [0, 2, 3].iter().all(|&n| words[n] >> SIGNATURE[n].0 == SIGNATURE[n].1);
        (has_signature && format.is_writable()).then_some(Self {
            address: words[0] << 2 & ADDRESS_MASK,
            format,
            count: words[3] % (1 << COUNT_BITS),
        })
    }

    /// The memory that the elements take.
    pub fn range(&self) -> GuestRange {
        let bytes = u64::from(self.count) * u64::from(self.format.info().block_bytes);
        GuestRange::clamped(self.address, bytes)
    }
}

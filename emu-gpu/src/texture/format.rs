//! The 64 texture formats, as one table.

/// How the bits of a block become texels. The texture cache's WGSL numbers them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Fixed-point components, the first in the lowest bits.
    Fixed,
    /// IEEE floats of 16 or 32 bits.
    Float,
    /// Three 7e3 floats and a 2-bit fraction, as in EDRAM.
    Float7e3,
    /// Signed components with 10 fraction bits, as in EDRAM.
    EdramFixed,
    /// A 24-bit fraction above 8 bits of stencil.
    Depth,
    /// A 20e4 float above 8 bits of stencil.
    DepthFloat,
    /// Eight 1-bit texels, the first in the lowest bit.
    Bits,
    /// Eight 1-bit texels, the first in the highest bit.
    BitsReversed,
    /// 4:2:2 video: the bytes Y0, Cb, Y1, Cr give two texels of (Cr, Y, Cb).
    LumaFirst,
    /// 4:2:2 video: the bytes Cb, Y0, Cr, Y1 give two texels of (Cr, Y, Cb).
    ChromaFirst,
    /// BC1.
    Dxt1,
    /// BC2.
    Dxt3,
    /// BC3.
    Dxt5,
    /// BC5.
    Dxn,
    /// The alpha half of BC2.
    Dxt3A,
    /// The alpha half of BC2, each nibble holding four 1-bit components, x in its lowest bit.
    Dxt3AAsBits,
    /// BC4.
    Dxt5A,
    /// Two 8_8 end points and a 2-bit weight for each texel.
    Ctx1,
}

/// What a format stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormatInfo {
    /// Texels across a block.
    pub block_width: u32,
    /// Texels down a block.
    pub block_height: u32,
    /// Bytes in a block.
    pub block_bytes: u32,
    /// The bits of each decoded component; 0 where the format lacks it.
    pub widths: [u8; 4],
    /// How a block is decoded.
    pub encoding: Encoding,
}

impl FormatInfo {
    /// How many components a texel has. A fetch repeats them: xxxx, xyxy or xyzx.
    pub const fn components(&self) -> usize {
        match self.widths {
            [_, 0, ..] => 1,
            [_, _, 0, _] => 2,
            [.., 0] => 3,
            _ => 4,
        }
    }

    /// The stored component that a swizzle's `component` reads.
    pub const fn stored_component(&self, component: usize) -> usize {
        component % self.components()
    }

    /// The bits of the stored component that a swizzle's `component` reads.
    pub const fn width(&self, component: usize) -> u32 {
        self.widths[self.stored_component(component)] as u32
    }

    /// Whether components are fractions, which the sign fields and integer fetches apply to.
    pub const fn is_fixed_point(&self) -> bool {
        use Encoding::{DepthFloat, EdramFixed, Float, Float7e3};
        !matches!(self.encoding, Float | Float7e3 | EdramFixed | DepthFloat)
    }

    /// Whether blocks are 4x4 texels, as in DXT.
    pub const fn is_block_compressed(&self) -> bool {
        self.block_height > 1
    }
}

enum Row {
    Own(FormatInfo),
    SameAs(TextureFormat),
}

const fn own(block: [u32; 3], widths: [u8; 4], encoding: Encoding) -> Row {
    let [block_width, block_height, block_bytes] = block;
    Row::Own(FormatInfo { block_width, block_height, block_bytes, widths, encoding })
}

macro_rules! formats {
    ($($number:literal $variant:ident $name:literal => $row:expr,)*) => {
        /// The format of a texture, of a resolve's destination or of a memory export. Names list
        /// the components from the highest bits down.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum TextureFormat { $(#[doc = concat!("`", $name, "`.")] $variant = $number,)* }

        static ROWS: [(&str, Row); 64] = [$(($name, $row),)*];

        impl TextureFormat {
            /// Every format, in the order of its number.
            pub const ALL: [Self; 64] = [$(Self::$variant,)*];
        }
    };
}

// Block width, height and bytes; the bits of each component, lowest first; the encoding.
formats! {
    0 K1Reverse "1_REVERSE" => own([8, 1, 1], [1, 0, 0, 0], Encoding::BitsReversed),
    1 K1 "1" => own([8, 1, 1], [1, 0, 0, 0], Encoding::Bits),
    2 K8 "8" => own([1, 1, 1], [8, 0, 0, 0], Encoding::Fixed),
    3 K1_5_5_5 "1_5_5_5" => own([1, 1, 2], [5, 5, 5, 1], Encoding::Fixed),
    4 K5_6_5 "5_6_5" => own([1, 1, 2], [5, 6, 5, 0], Encoding::Fixed),
    5 K6_5_5 "6_5_5" => own([1, 1, 2], [5, 5, 6, 0], Encoding::Fixed),
    6 K8_8_8_8 "8_8_8_8" => own([1, 1, 4], [8, 8, 8, 8], Encoding::Fixed),
    7 K2_10_10_10 "2_10_10_10" => own([1, 1, 4], [10, 10, 10, 2], Encoding::Fixed),
    8 K8A "8_A" => Row::SameAs(TextureFormat::K8),
    9 K8B "8_B" => Row::SameAs(TextureFormat::K8),
    10 K8_8 "8_8" => own([1, 1, 2], [8, 8, 0, 0], Encoding::Fixed),
    11 CrY1CbY0 "Cr_Y1_Cb_Y0_REP" => own([2, 1, 4], [8, 8, 8, 0], Encoding::LumaFirst),
    12 Y1CrY0Cb "Y1_Cr_Y0_Cb_REP" => own([2, 1, 4], [8, 8, 8, 0], Encoding::ChromaFirst),
    13 K16_16Edram "16_16_EDRAM" => own([1, 1, 4], [16, 16, 0, 0], Encoding::EdramFixed),
    14 K8_8_8_8A "8_8_8_8_A" => Row::SameAs(TextureFormat::K8_8_8_8),
    15 K4_4_4_4 "4_4_4_4" => own([1, 1, 2], [4, 4, 4, 4], Encoding::Fixed),
    16 K10_11_11 "10_11_11" => own([1, 1, 4], [11, 11, 10, 0], Encoding::Fixed),
    17 K11_11_10 "11_11_10" => own([1, 1, 4], [10, 11, 11, 0], Encoding::Fixed),
    18 Dxt1 "DXT1" => own([4, 4, 8], [8, 8, 8, 8], Encoding::Dxt1),
    19 Dxt3 "DXT2_3" => own([4, 4, 16], [8, 8, 8, 8], Encoding::Dxt3),
    20 Dxt5 "DXT4_5" => own([4, 4, 16], [8, 8, 8, 8], Encoding::Dxt5),
    21 K16_16_16_16Edram "16_16_16_16_EDRAM" => own([1, 1, 8], [16, 16, 16, 16], Encoding::EdramFixed),
    22 K24_8 "24_8" => own([1, 1, 4], [24, 0, 0, 0], Encoding::Depth),
    23 K24_8Float "24_8_FLOAT" => own([1, 1, 4], [24, 0, 0, 0], Encoding::DepthFloat),
    24 K16 "16" => own([1, 1, 2], [16, 0, 0, 0], Encoding::Fixed),
    25 K16_16 "16_16" => own([1, 1, 4], [16, 16, 0, 0], Encoding::Fixed),
    26 K16_16_16_16 "16_16_16_16" => own([1, 1, 8], [16, 16, 16, 16], Encoding::Fixed),
    27 K16Expand "16_EXPAND" => Row::SameAs(TextureFormat::K16Float),
    28 K16_16Expand "16_16_EXPAND" => Row::SameAs(TextureFormat::K16_16Float),
    29 K16_16_16_16Expand "16_16_16_16_EXPAND" => Row::SameAs(TextureFormat::K16_16_16_16Float),
    30 K16Float "16_FLOAT" => own([1, 1, 2], [16, 0, 0, 0], Encoding::Float),
    31 K16_16Float "16_16_FLOAT" => own([1, 1, 4], [16, 16, 0, 0], Encoding::Float),
    32 K16_16_16_16Float "16_16_16_16_FLOAT" => own([1, 1, 8], [16, 16, 16, 16], Encoding::Float),
    33 K32 "32" => own([1, 1, 4], [32, 0, 0, 0], Encoding::Fixed),
    34 K32_32 "32_32" => own([1, 1, 8], [32, 32, 0, 0], Encoding::Fixed),
    35 K32_32_32_32 "32_32_32_32" => own([1, 1, 16], [32, 32, 32, 32], Encoding::Fixed),
    36 K32Float "32_FLOAT" => own([1, 1, 4], [32, 0, 0, 0], Encoding::Float),
    37 K32_32Float "32_32_FLOAT" => own([1, 1, 8], [32, 32, 0, 0], Encoding::Float),
    38 K32_32_32_32Float "32_32_32_32_FLOAT" => own([1, 1, 16], [32, 32, 32, 32], Encoding::Float),
    39 K32As8 "32_AS_8" => own([4, 1, 4], [8, 0, 0, 0], Encoding::Fixed),
    40 K32As8_8 "32_AS_8_8" => own([2, 1, 4], [8, 8, 0, 0], Encoding::Fixed),
    41 K16Mpeg "16_MPEG" => Row::SameAs(TextureFormat::K16),
    42 K16_16Mpeg "16_16_MPEG" => Row::SameAs(TextureFormat::K16_16),
    43 K8Interlaced "8_INTERLACED" => Row::SameAs(TextureFormat::K8),
    44 K32As8Interlaced "32_AS_8_INTERLACED" => Row::SameAs(TextureFormat::K32As8),
    45 K32As8_8Interlaced "32_AS_8_8_INTERLACED" => Row::SameAs(TextureFormat::K32As8_8),
    46 K16Interlaced "16_INTERLACED" => Row::SameAs(TextureFormat::K16),
    47 K16MpegInterlaced "16_MPEG_INTERLACED" => Row::SameAs(TextureFormat::K16),
    48 K16_16MpegInterlaced "16_16_MPEG_INTERLACED" => Row::SameAs(TextureFormat::K16_16),
    49 Dxn "DXN" => own([4, 4, 16], [8, 8, 0, 0], Encoding::Dxn),
    50 K8_8_8_8As16 "8_8_8_8_AS_16_16_16_16" => Row::SameAs(TextureFormat::K8_8_8_8),
    51 Dxt1As16 "DXT1_AS_16_16_16_16" => Row::SameAs(TextureFormat::Dxt1),
    52 Dxt3As16 "DXT2_3_AS_16_16_16_16" => Row::SameAs(TextureFormat::Dxt3),
    53 Dxt5As16 "DXT4_5_AS_16_16_16_16" => Row::SameAs(TextureFormat::Dxt5),
    54 K2_10_10_10As16 "2_10_10_10_AS_16_16_16_16" => Row::SameAs(TextureFormat::K2_10_10_10),
    55 K10_11_11As16 "10_11_11_AS_16_16_16_16" => Row::SameAs(TextureFormat::K10_11_11),
    56 K11_11_10As16 "11_11_10_AS_16_16_16_16" => Row::SameAs(TextureFormat::K11_11_10),
    57 K32_32_32Float "32_32_32_FLOAT" => own([1, 1, 12], [32, 32, 32, 0], Encoding::Float),
    58 Dxt3A "DXT3A" => own([4, 4, 8], [4, 0, 0, 0], Encoding::Dxt3A),
    59 Dxt5A "DXT5A" => own([4, 4, 8], [8, 0, 0, 0], Encoding::Dxt5A),
    60 Ctx1 "CTX1" => own([4, 4, 8], [8, 8, 0, 0], Encoding::Ctx1),
    61 Dxt3AAs1_1_1_1 "DXT3A_AS_1_1_1_1" => own([4, 4, 8], [1, 1, 1, 1], Encoding::Dxt3AAsBits),
    62 K8_8_8_8GammaEdram "8_8_8_8_GAMMA_EDRAM" => Row::SameAs(TextureFormat::K8_8_8_8),
    63 K2_10_10_10FloatEdram "2_10_10_10_FLOAT_EDRAM" => own([1, 1, 4], [10, 10, 10, 2], Encoding::Float7e3),
}

impl TextureFormat {
    /// Decodes the low six bits.
    pub const fn from_bits(bits: u8) -> Self {
        Self::ALL[bits as usize % 64]
    }

    /// The format's number.
    pub const fn into_bits(self) -> u8 {
        self as u8
    }

    /// The hardware's name for the format.
    pub const fn name(self) -> &'static str {
        ROWS[self as usize].0
    }

    /// The plain format with the same bits and meaning: the others differ only in hints, such as
    /// the precision of filtering.
    pub const fn base(self) -> Self {
        match ROWS[self as usize].1 {
            Row::Own(_) => self,
            Row::SameAs(base) => base,
        }
    }

    /// Whether its half floats become 16.16 fixed point when they are fetched.
    pub const fn is_expanded(self) -> bool {
        matches!(self, Self::K16Expand | Self::K16_16Expand | Self::K16_16_16_16Expand)
    }

    /// Whether a resolve or a memory export can write it: fixed-point components of up to 16 bits
    /// or floats, in a texel whose size is a power of two.
    pub fn is_writable(self) -> bool {
        let info = self.info();
        let has_numbers = info.encoding == Encoding::Float
            || info.encoding == Encoding::Fixed && info.widths[0] <= 16;
        has_numbers && info.block_width == 1 && info.block_bytes.is_power_of_two()
    }

    /// What the format stores.
    pub const fn info(self) -> &'static FormatInfo {
        match &ROWS[self as usize].1 {
            Row::Own(info) => info,
            Row::SameAs(base) => base.info(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_fill_their_blocks() {
        for (number, format) in TextureFormat::ALL.into_iter().enumerate() {
            assert_eq!(format as usize, number);
            assert_eq!(format.base().base(), format.base());
            let info = format.info();
            if matches!(info.encoding, Encoding::Fixed | Encoding::Float) {
                let bits: u32 = info.widths.map(u32::from).iter().sum();
                assert_eq!(bits * info.block_width, info.block_bytes * 8, "{format:?}");
            }
        }
    }

    #[test]
    fn missing_components_repeat_from_the_first() {
        assert_eq!([0, 1, 2, 3].map(|c| TextureFormat::K6_5_5.info().width(c)), [5, 5, 6, 5]);
    }
}

//! What the words of a sample mean.

use crate::float::small_float;
use crate::types::{ColorTargetFormat, DepthTargetFormat};

/// A target's format, without the variants that differ only in the precision of blending.
///
/// The numbers are stored in pipeline keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Storage {
    /// Four 8-bit fractions.
    Rgba8 = 1,
    /// Three 8-bit points on the piecewise gamma curve, and an 8-bit fraction.
    Gamma8,
    /// Three 10-bit fractions and a 2-bit one.
    Rgb10A2,
    /// Three 7e3 floats, from 0 to 31.875, and a 2-bit fraction.
    Float7e3,
    /// Two signed numbers with 10 fraction bits.
    Fixed16x2,
    /// Four signed numbers with 10 fraction bits.
    Fixed16x4,
    /// Two 16-bit floats that have no infinity.
    Float16x2,
    /// Four 16-bit floats that have no infinity.
    Float16x4,
    /// One 32-bit float.
    Float32,
    /// Two 32-bit floats.
    Float32x2,
    /// A 24-bit fraction above 8 bits of stencil.
    Depth24,
    /// A 20e4 float, from 0 to just under 2, above 8 bits of stencil.
    Depth20e4,
}

impl Storage {
    /// Every storage format, in the order of its number.
    pub const ALL: [Self; 12] = [
        Self::Rgba8,
        Self::Gamma8,
        Self::Rgb10A2,
        Self::Float7e3,
        Self::Fixed16x2,
        Self::Fixed16x4,
        Self::Float16x2,
        Self::Float16x4,
        Self::Float32,
        Self::Float32x2,
        Self::Depth24,
        Self::Depth20e4,
    ];

    /// The format with this number. 0 stands for none.
    pub fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number).checked_sub(1)?).copied()
    }

    /// How a colour target is stored.
    pub fn of_color(format: ColorTargetFormat) -> Self {
        use ColorTargetFormat as Format;
        match format {
            Format::Rgba8 => Self::Rgba8,
            Format::Rgba8Gamma => Self::Gamma8,
            Format::Rgb10A2 | Format::Rgb10A2AsRgba10 => Self::Rgb10A2,
            Format::Rgb10A2Float | Format::Rgb10A2FloatAsRgba16 => Self::Float7e3,
            Format::Rg16 => Self::Fixed16x2,
            Format::Rgba16 => Self::Fixed16x4,
            Format::Rg16Float => Self::Float16x2,
            Format::Rgba16Float => Self::Float16x4,
            Format::R32Float => Self::Float32,
            Format::Rg32Float => Self::Float32x2,
        }
    }

    /// How a depth target is stored.
    pub fn of_depth(format: DepthTargetFormat) -> Self {
        match format {
            DepthTargetFormat::D24S8 => Self::Depth24,
            DepthTargetFormat::D24FS8 => Self::Depth20e4,
        }
    }

    /// Whether it holds depth and stencil.
    pub fn is_depth(self) -> bool {
        matches!(self, Self::Depth24 | Self::Depth20e4)
    }

    /// The 32-bit words in a sample: 1 or 2.
    pub fn words(self) -> u32 {
        1 + u32::from(matches!(self, Self::Fixed16x4 | Self::Float16x4 | Self::Float32x2))
    }

    /// Whether it has a blue and an alpha component.
    pub fn has_four_components(self) -> bool {
        use Storage::{Fixed16x4, Float7e3, Float16x4, Gamma8, Rgb10A2, Rgba8};
        matches!(self, Rgba8 | Gamma8 | Rgb10A2 | Float7e3 | Fixed16x4 | Float16x4)
    }

    /// The value of a sample, low word first: linear red, green, blue and alpha, or depth and
    /// stencil. Missing components are 0.
    pub fn decode(self, [low, high]: [u32; 2]) -> [f32; 4] {
        let bytes = low.to_le_bytes().map(u32::from);
        let tens = [0, 10, 20].map(|shift| low >> shift & 0x3FF);
        let high = if self.words() == 2 { high } else { 0 };
        let halves = [low, low >> 16, high, high >> 16].map(|half| half as u16);
        let with_alpha = |[r, g, b]: [f32; 3], alpha| [r, g, b, alpha];
        match self {
            Self::Rgba8 => bytes.map(|byte| fraction(byte, 8)),
            Self::Gamma8 => with_alpha(
                [0, 1, 2].map(|c| fraction(gamma_to_linear(bytes[c]), 10)),
                fraction(bytes[3], 8),
            ),
            Self::Rgb10A2 => with_alpha(tens.map(|ten| fraction(ten, 10)), fraction(low >> 30, 2)),
            Self::Float7e3 => {
                with_alpha(tens.map(|ten| small_float(ten, 7, 3)), fraction(low >> 30, 2))
            }
            Self::Fixed16x2 | Self::Fixed16x4 => halves.map(|half| f32::from(half as i16) / 1024.0),
            Self::Float16x2 | Self::Float16x4 => halves.map(|half| {
                small_float(u32::from(half & 0x7FFF), 10, 15).copysign(f32::from(half as i16))
            }),
            Self::Float32 | Self::Float32x2 => [low, high, 0, 0].map(f32::from_bits),
            Self::Depth24 => [fraction(low >> 8, 24), bytes[0] as f32, 0.0, 0.0],
            Self::Depth20e4 => [small_float(low >> 8, 20, 15), bytes[0] as f32, 0.0, 0.0],
        }
    }
}

fn fraction(number: u32, bits: u32) -> f32 {
    number as f32 / ((1 << bits) - 1) as f32
}

/// The console's gamma curve: four straight pieces from 8 bits to 10.
fn gamma_to_linear(gamma: u32) -> u32 {
    let (slope, offset) = match gamma {
        ..64 => (1, 0),
        64..96 => (2, 64),
        96..192 => (4, 256),
        _ => (8, 1024),
    };
    let linear = gamma * slope - offset;
    linear + linear * slope / 1024
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_name_their_formats() {
        assert_eq!(Storage::from_number(0), None);
        for storage in Storage::ALL {
            assert_eq!(Storage::from_number(storage as u8), Some(storage));
        }
    }

    #[test]
    fn floats_reach_the_ends_of_their_ranges() {
        let color = 3 << 30 | 0x3FF << 20 | 0x180 << 10 | 1;
        assert_eq!(Storage::Float7e3.decode([color, 0]), [1.0 / 512.0, 1.0, 31.875, 1.0]);
        assert_eq!(
            Storage::Float16x4.decode([0xFFFF_7FFF, 0x0001_3C00]),
            [131_008.0, -131_008.0, 1.0, 1.0 / 16_777_216.0]
        );
        assert_eq!(Storage::Depth20e4.decode([0xF000_0012, 0])[..2], [1.0, 18.0]);
        assert_eq!(Storage::Depth20e4.decode([0xFFFF_FF00, 0])[0], 2.0 - 1.0 / 1_048_576.0);
    }

    #[test]
    fn fixed_point_runs_from_minus_32_to_just_under_32() {
        assert_eq!(
            Storage::Fixed16x2.decode([0x7FFF_8000, u32::MAX]),
            [-32.0, 32.0 - 1.0 / 1024.0, 0.0, 0.0]
        );
    }

    #[test]
    fn the_gamma_curve_joins_its_pieces() {
        assert_eq!([0, 63, 64, 96, 192, 255].map(gamma_to_linear), [0, 63, 64, 128, 516, 1023]);
    }
}

//! Texels from blocks, on the CPU: for dumps, and as the reference for the compute loads.

use std::array;

use super::layout::positions;
use super::{Encoding, FormatInfo, Level};
use crate::float::small_float;

impl FormatInfo {
    /// The texels of a level from its blocks, as [`super::TextureLayout::read_blocks`] gives them.
    pub fn texels<'a>(
        &'a self,
        level: &Level,
        blocks: &'a [u8],
        signed: [bool; 4],
    ) -> impl Iterator<Item = [f32; 4]> + use<'a> {
        let ([across, down, _], size) = (level.blocks, self.block_bytes as usize);
        positions(level.size).map(move |[x, y, z]| {
            let row = z as usize * down as usize + (y / self.block_height) as usize;
            let first = (row * across as usize + (x / self.block_width) as usize) * size;
            let index = y % self.block_height * self.block_width + x % self.block_width;
            self.texel(&blocks[first..first + size], index, signed)
        })
    }

    /// The texel `index` places into a little-endian block, counting row by row. Components that
    /// the format lacks repeat from its first, each with its own sign.
    pub fn texel(&self, block: &[u8], index: u32, signed: [bool; 4]) -> [f32; 4] {
        let bits = block.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let fields = self.fields(bits, index);
        array::from_fn(|c| self.value(fields[self.stored_component(c)], self.width(c), signed[c]))
    }

    fn fields(&self, block: u128, index: u32) -> [u32; 4] {
        let byte = |n: u32| field(block, 8 * n, 8);
        let nibble = field(block, 4 * index, 4);
        let with_alpha = |[r, g, b, _]: [u32; 4], alpha| [r, g, b, alpha];
        match self.encoding {
            Encoding::Depth | Encoding::DepthFloat => [field(block, 8, 24); 4],
            Encoding::BitsReversed => self.packed(block, 7 - index),
            Encoding::LumaFirst => [byte(3), byte(2 * index), byte(1), 0],
            Encoding::ChromaFirst => [byte(2), byte(2 * index + 1), byte(0), 0],
            Encoding::Dxt1 => color_block(block, index, true),
            Encoding::Dxt3 => with_alpha(color_block(block >> 64, index, false), nibble * 17),
            Encoding::Dxt5 => {
                with_alpha(color_block(block >> 64, index, false), alpha_block(block, index))
            }
            Encoding::Dxn | Encoding::Dxt5A => {
                [alpha_block(block, index), alpha_block(block >> 64, index), 0, 0]
            }
            Encoding::Dxt3AAsBits => [0, 1, 2, 3].map(|bit| nibble >> bit & 1),
            Encoding::Ctx1 => {
                let code = field(block, 32 + 2 * index, 2);
                [in_thirds(byte(1), byte(3), code), in_thirds(byte(0), byte(2), code), 0, 0]
            }
            _ => self.packed(block, index),
        }
    }

    fn packed(&self, block: u128, index: u32) -> [u32; 4] {
        let widths = self.widths.map(u32::from);
        let first = index * widths.iter().sum::<u32>();
        array::from_fn(|c| field(block, first + widths[..c].iter().sum::<u32>(), widths[c]))
    }

    fn value(&self, field: u32, width: u32, signed: bool) -> f32 {
        let as_signed = f64::from((field << (32 - width)) as i32 >> (32 - width));
        let peak = u32::MAX >> (32 - width);
        match (self.encoding, width) {
            (Encoding::Float, 32) => f32::from_bits(field),
            (Encoding::Float, _) => small_float(field & 0x7FFF, 10, 15).copysign(as_signed as f32),
            (Encoding::Float7e3, 10) => small_float(field, 7, 3),
            (Encoding::DepthFloat, _) => small_float(field, 20, 15),
            (Encoding::EdramFixed, _) => as_signed as f32 / 1024.0,
            _ if signed && self.is_fixed_point() && self.encoding != Encoding::Depth => {
                (as_signed / f64::from((peak >> 1).max(1))).max(-1.0) as f32
            }
            _ => (f64::from(field) / f64::from(peak)) as f32,
        }
    }
}

fn field(block: u128, first: u32, width: u32) -> u32 {
    (block.unbounded_shr(first) & ((1 << width) - 1)) as u32
}

fn in_thirds(first: u32, second: u32, code: u32) -> u32 {
    let thirds = [0, 3, 1, 2][code as usize];
    (first * (3 - thirds) + second * thirds) / 3
}

fn color_block(block: u128, index: u32, has_three_colors: bool) -> [u32; 4] {
    let ends = [field(block, 0, 16), field(block, 16, 16)];
    let [first, second] = ends.map(|end| {
        let [r, g, b] = [end >> 11, end >> 5 & 63, end & 31];
        [r << 3 | r >> 2, g << 2 | g >> 4, b << 3 | b >> 2, 255]
    });
    match (field(block, 32 + 2 * index, 2), has_three_colors && ends[0] <= ends[1]) {
        (2, true) => array::from_fn(|c| (first[c] + second[c]) / 2),
        (3, true) => [0; 4],
        (code, _) => array::from_fn(|c| in_thirds(first[c], second[c], code)),
    }
}

fn alpha_block(block: u128, index: u32) -> u32 {
    let (first, second) = (field(block, 0, 8), field(block, 8, 8));
    let steps = if first > second { 7 } else { 5 };
    match field(block, 16 + 3 * index, 3) {
        0 => first,
        1 => second,
        code if code > steps => (code & 1) * 255,
        code => (first * (steps + 1 - code) + second * (code - 1)) / steps,
    }
}

#[cfg(test)]
mod tests {
    use crate::texture::TextureFormat::{self, *};

    fn texel(format: TextureFormat, block: u128, index: u32, signed: bool) -> [f32; 4] {
        let info = format.info();
        info.texel(&block.to_le_bytes()[..info.block_bytes as usize], index, [signed; 4])
    }

    #[test]
    fn plain_formats_give_their_values() {
        assert_eq!(texel(K5_6_5, 0x07FF, 0, false), [1.0, 1.0, 0.0, 1.0]);
        assert_eq!(texel(K8_8, 0x7F80, 0, true), [-1.0, 1.0, -1.0, 1.0]);
        assert_eq!(texel(K16_16Expand, 0x7FFF_BC00, 0, false)[..2], [-1.0, 131008.0]);
        assert_eq!(texel(K24_8, 0xFFFF_FF00, 0, false), [1.0; 4]);
        assert_eq!(texel(K24_8Float, 0xF800_0000, 0, false), [1.5; 4]);
        assert_eq!(texel(K16_16Edram, 0x0400_8000, 0, false)[..2], [-32.0, 1.0]);
        assert_eq!(texel(K2_10_10_10FloatEdram, 0xC000_03FF, 0, false), [31.875, 0.0, 0.0, 1.0]);
        assert_eq!(texel(CrY1CbY0, 0xFF00_00FF, 1, false), [1.0, 0.0, 0.0, 1.0]);
        assert_eq!(texel(K1Reverse, 0x80, 0, false), [1.0; 4]);
    }

    #[test]
    fn only_dxt1_has_a_three_colour_mode() {
        let black_to_white_code_3 = 3 << 32 | 0xFFFF_0000;
        assert_eq!(texel(Dxt1, black_to_white_code_3, 0, false), [0.0; 4]);
        let two_thirds = [2.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0, 1.0];
        assert_eq!(texel(Dxt3, black_to_white_code_3 << 64 | 15, 0, false), two_thirds);
        assert_eq!(texel(Dxt3AAs1_1_1_1, 0x10, 1, false), [1.0, 0.0, 0.0, 0.0]);
    }
}

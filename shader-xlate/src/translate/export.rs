//! Memory exports.
//!
//! The format is in `eA`, which a shader computes, so one piece of code packs them all from the
//! widths of their components.

use std::array;

use xenos_emu_gpu::texture::{Encoding, TextureFormat};
use xenos_emu_gpu::types::{Endian, Endian128};

use super::half;
use super::machine::{Machine, Vector};
use crate::builder::{Bool, Builder, Float, Uint};
use crate::export_stream::{COUNT_BITS, ElementFormat, SIGNATURE};
use crate::microcode::Export;

/// A format's entry in the shader's table has four widths of this many bits, then the float flag.
const WIDTH_BITS: u32 = 6;

/// How the elements of a stream are stored.
struct Packing<'b> {
    builder: &'b Builder,
    /// The [`ElementFormat`].
    format: Uint<'b>,
    widths: [Uint<'b>; 4],
    is_float: Bool<'b>,
    /// The size of an element; 0 if the format cannot be exported.
    bytes: Uint<'b>,
}

impl<'b> Machine<'b> {
    /// Writes the elements that have been given since the last time.
    pub fn complete_export(&self) {
        let Some(address) = self.output(Export::Address).filter(|_| self.resources.exports) else {
            return;
        };
        let elements =
            (0..Export::ELEMENTS as u8).filter_map(|n| Some((n, self.output(Export::Data(n))?)));
        let stream = address.lanes.map(|lane| lane.get().bits());
        let wanted = self.may_export.get() & address.written.get();
        let valid = (0..4)
            .fold(wanted, |valid, n| valid & (stream[n] >> SIGNATURE[n].0).eq(SIGNATURE[n].1));
        self.builder.when(valid, || {
            let packing = Packing::decode(self.builder, stream[2]);
            let [first, count] = [stream[1], stream[3]].map(|word| word.field(0, COUNT_BITS));
            for (n, element) in elements.clone() {
                let index = first + u32::from(n);
                self.builder.when(element.written.get() & index.lt(count), || {
                    let words = packing.pack(element.lanes.map(|lane| lane.get()));
                    self.store_element(&packing, stream[0], index, words);
                });
            }
        });
        address.written.set(false);
        elements.for_each(|(_, element)| element.written.set(false));
    }

    /// `base` is the address of the stream in words.
    fn store_element(
        &self,
        packing: &Packing<'b>,
        base: Uint<'b>,
        index: Uint<'b>,
        words: [Uint<'b>; 4],
    ) {
        // Reversing 8 or 16 bytes is reversing each word and their order.
        let order = packing.format.field(ElementFormat::ENDIAN.0, ElementFormat::ENDIAN.1);
        let endian =
            order.lt(Endian128::Swap8In64.into_bits()).select(order, Endian::Swap8In32.into_bits());
        let in_pairs: Uint = order.eq(Endian128::Swap8In64.into_bits()).select(1, 0);
        let flip = order.eq(Endian128::Swap8In128.into_bits()).select(3, in_pairs);
        let offset = index * packing.bytes;
        let address = |word: u32| base + (((offset >> 2) + word) ^ flip);
        let part_of_word = || {
            let shift = (offset & 3) << 3;
            let mask = low_bits(self.builder, packing.bytes << 3);
            let [mask, bits] = [mask, words[0]].map(|bits| (bits << shift).swap_bytes(endian));
            self.resources.memory.write_bits(address(0), mask, bits);
        };
        let whole_words = || {
            for (n, word) in (0..).zip(words) {
                let write = || self.resources.memory.write(address(n), word.swap_bytes(endian));
                self.builder.when(!packing.bytes.lt(4 * n + 4), write);
            }
        };
        self.builder.when(packing.bytes.ne(0), || {
            self.builder.branch(packing.bytes.lt(4), part_of_word, whole_words);
        });
    }
}

/// A mask of fewer than 32 bits.
fn low_bits<'b>(builder: &'b Builder, count: Uint<'b>) -> Uint<'b> {
    (builder.constant(1u32) << (count & 31)) - 1
}

impl<'b> Packing<'b> {
    fn decode(builder: &'b Builder, format: Uint<'b>) -> Self {
        let number = format.field(ElementFormat::FORMAT.0, ElementFormat::FORMAT.1);
        let exportable = TextureFormat::ALL.into_iter().filter(|format| format.is_writable());
        let entry = exportable.fold(builder.constant(0u32), |others, format| {
            let info = format.info();
            let flag = u32::from(info.encoding == Encoding::Float);
            let entry = info
                .widths
                .iter()
                .rfold(flag, |above, &width| above << WIDTH_BITS | u32::from(width));
            number.eq(u32::from(format.into_bits())).select(entry, others)
        });
        let widths: [Uint; 4] = array::from_fn(|n| entry.field(n as u32 * WIDTH_BITS, WIDTH_BITS));
        let bytes = (widths[0] + widths[1] + widths[2] + widths[3]) >> 3;
        Self { builder, format, widths, is_float: entry.bit(4 * WIDTH_BITS), bytes }
    }

    fn pack(&self, [x, y, z, w]: Vector<'b>) -> [Uint<'b>; 4] {
        let swap = self.format.bit(ElementFormat::SWAP_RED_BLUE);
        let values: Vector = [swap.select(z, x), y, swap.select(x, z), w];
        let mut first = self.builder.constant(0u32);
        let mut words = [first; 4];
        for (lane, (value, width)) in values.into_iter().zip(self.widths).enumerate() {
            let narrow = self.is_float.select(half::encode(value), self.fixed_point(value, width));
            let bits = width.eq(32).select(value.bits(), narrow & low_bits(self.builder, width));
            for (n, word) in (0u32..).zip(&mut words[..=lane]) {
                *word = *word | (first >> 5).eq(n).select::<u32>(bits << (first & 31), 0);
            }
            first = first + width;
        }
        words
    }

    /// Clamps, and rounds to the nearest.
    fn fixed_point(&self, value: Float<'b>, width: Uint<'b>) -> Uint<'b> {
        let signed = self.format.bit(ElementFormat::SIGNED);
        let integer = self.format.bit(ElementFormat::INTEGER);
        let top = (low_bits(self.builder, width) >> signed.select::<u32>(1, 0)).float();
        let bottom = signed.select(-top - integer.float(), 0.0);
        let number = (value.or_zero() * integer.select(1.0, top)).clamp(bottom, top);
        (number + number.lt(0.0).select::<f32>(-0.5, 0.5)).truncated()
    }
}

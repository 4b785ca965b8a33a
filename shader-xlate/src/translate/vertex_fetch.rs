//! Reads from vertex buffers, through the texel buffer over guest memory.

use xenos_emu_gpu::texture::Encoding;

use super::half;
use super::machine::Machine;
use super::rounding::RoundingMode;
use crate::abi::BlockId;
use crate::builder::{Bool, Float, Uint};
use crate::microcode::{VertexAddress, VertexInstruction};

impl<'b> Machine<'b> {
    pub fn vertex_fetch(&self, guard: Bool<'b>, fetch: &VertexInstruction) {
        if let Some(address) = &fetch.address {
            self.move_cursor(guard, address);
        }
        let mut fetched = [self.zero(); 4];
        if let Some(layout) = fetch.layout() {
            let (mut first, rounding) = (0, RoundingMode::of(self.variant.features));
            for (lane, &width) in fetched.iter_mut().zip(&layout.widths[..layout.components()]) {
                let width = u32::from(width);
                let word = self.vertex_word(fetch.offset + (first / 32) as i32);
                let value = match (layout.encoding, width) {
                    (Encoding::Float, 32) => word.float_from_bits(),
                    (Encoding::Float, _) => half::decode(word >> (first % 32)),
                    _ => fixed_point(fetch, word, first % 32, width, rounding),
                };
                *lane = value * 2f32.powi(fetch.exponent);
                first += width;
            }
        }
        self.write_fetched(guard, &fetch.result, fetched);
    }

    fn move_cursor(&self, guard: Bool<'b>, address: &VertexAddress) {
        let place =
            self.shader.vertex_slots().iter().take_while(|&&slot| slot != address.slot).count();
        let block = self.resources.block(BlockId::Fetches(self.shader.stage()));
        for (n, word) in self.cursor.constant.into_iter().enumerate() {
            word.set_if(guard, block.word(8 * place + 4 * n));
        }
        let index = self.read_register(address.register)[usize::from(address.component)];
        let index = if address.rounded { index + 0.5 } else { index };
        self.cursor.start.set_if(guard, index.floor().truncated() * u32::from(address.stride));
    }

    /// A word of the present vertex. Outside the buffer it is zero.
    fn vertex_word(&self, offset: i32) -> Uint<'b> {
        let [base, extent] = self.cursor.constant.map(|word| word.get());
        let place = self.cursor.start.get() + offset as u32;
        let word = self.resources.memory.read((base >> 2) + place);
        place.lt(extent.field(2, 24)).select(word, 0).swap_bytes(extent & 3)
    }
}

fn fixed_point<'b>(
    fetch: &VertexInstruction,
    word: Uint<'b>,
    first: u32,
    width: u32,
    rounding: RoundingMode,
) -> Float<'b> {
    let number = match fetch.signed {
        true => word.signed_field(first, width).signed_float(),
        false => word.field(first, width).float(),
    };
    let step = |bits: u32| rounding.reciprocal(((1u64 << bits) - 1) as f32);
    match (fetch.integer, fetch.signed, fetch.no_zero) {
        (true, ..) => number,
        (false, false, _) => number * step(width),
        (false, true, false) => (number * step(width - 1)).max(-1.0),
        (false, true, true) => (number + 0.5) * (2.0 * step(width)),
    }
}

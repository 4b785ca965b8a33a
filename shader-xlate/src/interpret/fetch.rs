//! Vertex fetches.

use xenos_emu_gpu::memory::ADDRESS_MASK;
use xenos_emu_gpu::texture::Encoding;

use super::{Interpreter, Vector};
use crate::microcode::{Destination, FetchResult, FetchSelect, VertexInstruction};

impl Interpreter<'_> {
    pub(super) fn vertex_fetch(&mut self, fetch: &VertexInstruction) {
        if let Some(address) = fetch.address {
            let index = self.read_register(address.register)[usize::from(address.component)];
            let index = (index + if address.rounded { 0.5 } else { 0.0 }).floor() as i32;
            let buffer = self.state.vertex_fetch(address.slot.into());
            self.cursor = (buffer, index.wrapping_mul(address.stride.into()));
        }
        let mut fetched = [0.0; 4];
        if let Some(layout) = fetch.layout() {
            let words =
                (0..layout.block_bytes as i32 / 4).map(|n| self.vertex_word(fetch.offset + n));
            let mut rest = words.rfold(0u128, |later, word| later << 32 | u128::from(word));
            for (lane, width) in fetched.iter_mut().zip(layout.widths).take(layout.components()) {
                let bits = (rest % (1 << width)) as u32;
                rest >>= width;
                let value = match (layout.encoding, width) {
                    (Encoding::Float, 32) => f32::from_bits(bits),
                    (Encoding::Float, _) => half(bits),
                    _ => fixed_point(fetch, bits, width.into()) as f32,
                };
                *lane = value * 2f32.powi(fetch.exponent);
            }
        }
        self.on_fetch.iter_mut().for_each(|observe| observe(fetch, fetched));
        self.write_fetched(&fetch.result, fetched);
    }

    fn vertex_word(&self, offset: i32) -> u32 {
        let (buffer, start) = self.cursor;
        let place = start.wrapping_add(offset) as u32;
        if place >= buffer.size_words() {
            return 0;
        }
        let mut bytes = [0; 4];
        self.memory.read((buffer.address() + 4 * place) & ADDRESS_MASK, &mut bytes);
        buffer.endian().swap(u32::from_le_bytes(bytes))
    }

    pub(super) fn write_fetched(&mut self, result: &FetchResult, fetched: Vector) {
        for (lane, select) in result.select.into_iter().enumerate() {
            let value = match select {
                FetchSelect::Component(component) => fetched[usize::from(component)],
                FetchSelect::Zero => 0.0,
                FetchSelect::One => 1.0,
                FetchSelect::Keep => continue,
            };
            self.write(Destination::Register(result.register), lane, value);
        }
    }
}

/// A 16-bit float without infinities.
fn half(bits: u32) -> f32 {
    let (exponent, mantissa) = ((bits >> 10 & 31) as i32, bits & 1023);
    let significand = if exponent == 0 { mantissa } else { mantissa + 1024 };
    let magnitude = significand as f32 * 2f32.powi(exponent.max(1) - 25);
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

fn fixed_point(fetch: &VertexInstruction, bits: u32, width: i32) -> f64 {
    let (range, mut number) = (2f64.powi(width), f64::from(bits));
    if fetch.signed && number >= range / 2.0 {
        number -= range;
    }
    if fetch.integer {
        number
    } else if !fetch.signed {
        number / (range - 1.0)
    } else if fetch.no_zero {
        (2.0 * number + 1.0) / (range - 1.0)
    } else {
        (number / (range / 2.0 - 1.0)).max(-1.0)
    }
}

//! Where a pixel's samples lie in the buffer of EDRAM. `View::word_indices` is the same on the CPU.

use std::mem::offset_of;

use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, Op, StorageClass, Word};
use xenos_emu_gpu::edram::{EDRAM_BYTES, LOW_WORD_SHIFT, TILE_COUNT, TILE_HEIGHT, TILE_WIDTH};
use xenos_emu_gpu::types::MsaaSamples;

use crate::abi::{self, EdramConstants, EdramOutput};
use crate::builder::{Builder, Uint, ids};
use crate::ir::Effect;
use crate::translate::interface::{Block, descriptor, image_type};
use crate::translate::machine::Machine;

/// The index of one of the guest's samples.
#[derive(Clone, Copy)]
pub struct Sample<'b>(pub Uint<'b>);

impl<'b> Sample<'b> {
    /// Its entry in a table of four bytes.
    pub fn byte_of(self, table: Uint<'b>) -> Uint<'b> {
        table >> (self.0 << 3) & 0xFF
    }
}

/// A pixel's place in every target of its draw.
pub struct PixelWords<'b> {
    builder: &'b Builder,
    buffer: Word,
    /// Where the pixel's row starts in the first tile of its plane.
    row_start: Uint<'b>,
    column: Uint<'b>,
    /// The tiles before the pixel's, in a target with 32-bit samples.
    tile: Uint<'b>,
}

/// One word of each of a pixel's samples.
#[derive(Clone, Copy)]
pub struct SampleWords<'b> {
    builder: &'b Builder,
    buffer: Word,
    first: Uint<'b>,
}

fn buffer_type(builder: &Builder) -> Word {
    image_type::<u32>(builder, Dim::DimBuffer, false, ImageFormat::R32ui)
}

impl<'b> PixelWords<'b> {
    pub fn new(machine: &Machine<'b>, output: &EdramOutput, constants: Block<'b>) -> Self {
        let (builder, scale) = (machine.builder, output.surface.scale());
        let (class, binding) =
            (StorageClass::UniformConstant, abi::edram_binding(machine.variant.features));
        let buffer = descriptor(builder, class, buffer_type(builder), abi::SHARED_SET, binding);
        builder.decorate(buffer, Decoration::Coherent, None);
        builder.require(Capability::ImageBuffer);

        let [x, y] = machine.host_pixel.map(|host| host / scale);
        let [across, down] = machine.host_pixel.map(|host| host % scale);
        let spread = |at: Uint<'b>| (at & !1) << 1 | at & 1;
        let [column, row] = match output.surface.msaa() {
            MsaaSamples::X1 => [x, y],
            MsaaSamples::X2 => [x & !2, spread(y) | x & 2],
            MsaaSamples::X4 => [spread(x), spread(y)],
        };
        let plane_start = (down * scale + across) * (EDRAM_BYTES as u32 / 4);
        let pitch = constants.word(offset_of!(EdramConstants, pitch));
        Self {
            builder,
            buffer,
            row_start: plane_start + row % TILE_HEIGHT * TILE_WIDTH,
            column: column % TILE_WIDTH,
            tile: row / TILE_HEIGHT * pitch + column / TILE_WIDTH,
        }
    }

    /// Those of a colour target, low word first.
    pub fn color(&self, base: Uint<'b>, is_wide: bool) -> Vec<SampleWords<'b>> {
        if !is_wide {
            return vec![self.in_tile(base + self.tile, self.column)];
        }
        let first = base + (self.tile << 1);
        let shifted = (self.column + LOW_WORD_SHIFT) % TILE_WIDTH;
        vec![self.in_tile(first + 1, shifted), self.in_tile(first, self.column)]
    }

    /// Depth has the two halves of each tile the other way round.
    pub fn depth(&self, base: Uint<'b>) -> SampleWords<'b> {
        self.in_tile(base + self.tile, (self.column + TILE_WIDTH / 2) % TILE_WIDTH)
    }

    fn in_tile(&self, tile: Uint<'b>, column: Uint<'b>) -> SampleWords<'b> {
        let first = tile % TILE_COUNT * (TILE_WIDTH * TILE_HEIGHT) + self.row_start + column;
        SampleWords { builder: self.builder, buffer: self.buffer, first }
    }
}

impl<'b> SampleWords<'b> {
    pub fn read(self, sample: Sample<'b>) -> Uint<'b> {
        self.builder.lanes::<u32, 4>(Effect::Read, Op::ImageRead, ids(self.texel(sample)))[0]
    }

    pub fn write(self, sample: Sample<'b>, word: Uint<'b>) {
        let [buffer, index] = self.texel(sample);
        let operands = ids([buffer, index, self.builder.join(&[word; 4])]);
        self.builder.effect(Op::ImageWrite, None, operands);
    }

    /// A pixel's samples lie two words and two rows apart, in a block that no shift splits.
    fn texel(self, Sample(sample): Sample<'b>) -> [Word; 2] {
        let index = self.first + ((sample & 1) << 1) + (sample & 2) * TILE_WIDTH;
        [self.builder.compute(Op::Load, buffer_type(self.builder), ids([self.buffer])), index.id()]
    }
}

//! The depth and stencil tests, on the guest's words. Their state is in constants.

use std::mem::offset_of;

use xenos_emu_gpu::types::{MsaaSamples, StencilOp};

use super::Fragment;
use super::numbers::{FLOAT_20E4, Rounding, depth_fraction};
use super::words::{PixelWords, Sample, SampleWords};
use crate::abi::{EdramConstants, EdramOutput, FaceConstants};
use crate::builder::{Bool, Builder, Float, Uint};
use crate::microcode::Export;
use crate::translate::interface::Block;
use crate::translate::machine::Machine;

pub struct DepthTarget<'b> {
    builder: &'b Builder,
    words: SampleWords<'b>,
    /// The 24 bits of each of the guest's samples.
    depths: Vec<Uint<'b>>,
    function: Uint<'b>,
    write_mask: Uint<'b>,
    /// These two are as in [`FaceConstants`].
    stencil_test: Uint<'b>,
    stencil_masks: Uint<'b>,
}

/// A `CompareFunction` has a bit each for less, equal and greater.
fn compare<'b>(function: Uint<'b>, left: Uint<'b>, right: Uint<'b>) -> Bool<'b> {
    let outcome: Uint = left.lt(right).select(1, left.eq(right).select::<u32>(2, 4));
    (function & outcome).ne(0)
}

impl<'b> DepthTarget<'b> {
    pub fn new(
        machine: &Machine<'b>,
        output: &EdramOutput,
        fragment: &Fragment<'b>,
        words: &PixelWords<'b>,
        constants: Block<'b>,
    ) -> Self {
        let of_face = |offset: usize| -> Uint<'b> {
            let front = offset_of!(EdramConstants, faces) + offset;
            let back = front + size_of::<FaceConstants>();
            fragment.is_front.select(constants.word(front), constants.word(back))
        };
        let (msaa, is_float) = (output.surface.msaa(), output.surface.is_depth_float());
        // 20e4 runs up to 2, so the viewport has halved it.
        let centre = if is_float { fragment.depth * 2.0 } else { fragment.depth };
        let [across, down] = centre.gradients();
        let [slope_factor, offset] =
            [offset_of!(FaceConstants, slope_factor), offset_of!(FaceConstants, depth_offset)]
                .map(|offset| of_face(offset).float_from_bits());
        let offset = across.abs().max(down.abs()).legacy_mul(slope_factor) + offset;
        let greatest = constants.float(offset_of!(EdramConstants, greatest_depth));
        let positions = constants.word(offset_of!(EdramConstants, sample_positions));
        let depth_of = |sample: u32| {
            let [x, y] =
                [0, 4].map(|at| positions.field(8 * sample + at, 4).float() * 0.0625 - 0.5);
            let depth =
                if msaa == MsaaSamples::X1 { centre } else { across * x + down * y + centre };
            let depth = exported_or(machine, depth.clamp(0.0, greatest) + offset);
            if is_float { FLOAT_20E4.encode(depth, Rounding::Down) } else { depth_fraction(depth) }
        };
        Self {
            builder: machine.builder,
            words: words.depth(constants.word(offset_of!(EdramConstants, depth_base))),
            depths: (0..msaa.count()).map(depth_of).collect(),
            function: constants.word(offset_of!(EdramConstants, depth_function)),
            write_mask: constants.word(offset_of!(EdramConstants, depth_write_mask)),
            stencil_test: of_face(offset_of!(FaceConstants, stencil_test)),
            stencil_masks: of_face(offset_of!(FaceConstants, stencil_masks)),
        }
    }

    /// Tests a sample, writes its depth and stencil, and tells whether it has passed.
    pub fn test(&self, sample: Sample<'b>) -> Bool<'b> {
        let depths = (0u32..).zip(&self.depths).skip(1);
        let depth = depths.fold(self.depths[0], |other, (n, &it)| sample.0.eq(n).select(it, other));
        let [function, on_fail, on_depth_fail, on_pass] =
            [0, 8, 16, 24].map(|first| self.stencil_test.field(first, 8));
        let [reference, compared, written] =
            [0, 8, 16].map(|first| self.stencil_masks.field(first, 8));

        let old = self.words.read(sample);
        let passes_stencil = compare(function, reference & compared, old & compared);
        let passes_depth = compare(self.function, depth, old >> 8);
        let passes = passes_stencil & passes_depth;
        let operation =
            passes_stencil.select(passes_depth.select::<u32>(on_pass, on_depth_fail), on_fail);
        let wanted = depth << 8 | self.stencil_after(operation, old & 0xFF, reference);
        let changes = (wanted ^ old) & (passes.select::<u32>(self.write_mask, 0) | written);
        self.builder.when(changes.ne(0), || self.words.write(sample, old ^ changes));
        passes
    }

    fn stencil_after(&self, operation: Uint<'b>, old: Uint<'b>, reference: Uint<'b>) -> Uint<'b> {
        let results = [
            (StencilOp::Zero, self.builder.constant(0)),
            (StencilOp::Replace, reference),
            (StencilOp::IncrementClamp, (old + 1).min(0xFF)),
            (StencilOp::DecrementClamp, old.max(1) - 1),
            (StencilOp::Invert, old ^ 0xFF),
            (StencilOp::IncrementWrap, (old + 1) & 0xFF),
            (StencilOp::DecrementWrap, (old - 1) & 0xFF),
        ];
        results
            .into_iter()
            .fold(old, |other, (it, result)| operation.eq(it.into_bits()).select(result, other))
    }
}

/// An exported depth takes no polygon offset.
fn exported_or<'b>(machine: &Machine<'b>, interpolated: Float<'b>) -> Float<'b> {
    machine.output(Export::Depth).map_or(interpolated, |depth| {
        depth.written.get().select(depth.lanes[0].get().saturate(), interpolated)
    })
}

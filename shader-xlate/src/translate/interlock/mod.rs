//! A pixel shader's results, tested, blended and packed in EDRAM under fragment interlock.
//!
//! The shader runs once a pixel, and then takes its samples in turn. All that does not depend on
//! what EDRAM holds is computed before the critical section.

mod blend;
mod color;
mod depth;
mod numbers;
mod words;

use std::mem::offset_of;

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};
use xenos_emu_gpu::types::MsaaSamples;

use super::interface::Block;
use super::machine::Machine;
use crate::abi::{BlockId, EdramConstants, EdramOutput, SystemConstants};
use crate::builder::{Bool, Builder, Float, Uint, ids};
use color::ColorTarget;
use depth::DepthTarget;
use words::{PixelWords, Sample};

/// What the rasterizer and the shader's own tests say of a pixel.
pub struct Fragment<'b> {
    /// The rasterizer's, at the centre.
    pub depth: Float<'b>,
    pub is_front: Bool<'b>,
    pub is_rejected: Bool<'b>,
    /// The host samples that are left, if any may be masked.
    pub coverage: Option<Uint<'b>>,
}

/// Returns the host samples that have passed.
pub fn merge<'b>(machine: &Machine<'b>, output: &EdramOutput, fragment: &Fragment<'b>) -> Uint<'b> {
    let (builder, msaa) = (machine.builder, output.surface.msaa());
    let system = machine.resources.block_in_window(BlockId::System);
    let constants = system.skip(builder.constant(size_of::<SystemConstants>() as u32 / 16));
    let words = PixelWords::new(machine, output, constants);
    let depth = (output.surface.has_depth())
        .then(|| DepthTarget::new(machine, output, fragment, &words, constants));
    let colors =
        Vec::from_iter(output.colors().map(|it| ColorTarget::new(machine, it, &words, constants)));
    let rasterized = match msaa {
        MsaaSamples::X1 => builder.constant(1),
        _ => rasterized_samples(builder),
    };
    let covered = fragment.coverage.map_or(rasterized, |coverage| coverage & rasterized);
    // Every invocation must enter the critical section, so none is killed before it.
    let covered: Uint = fragment.is_rejected.select(0, covered);
    let passed = builder.variable(0);

    interlocked(builder, || {
        each_sample(builder, msaa, constants, |sample, host_bit| {
            builder.when((covered & host_bit).ne(0), || {
                let passes = depth.as_ref().map_or(builder.constant(true), |it| it.test(sample));
                builder.when(passes, || {
                    colors.iter().for_each(|color| color.write(sample));
                    passed.set(passed.get() | host_bit);
                });
            });
        });
    });
    passed.get()
}

fn interlocked(builder: &Builder, section: impl FnOnce()) {
    builder.extend("SPV_EXT_fragment_shader_interlock");
    builder.require(Capability::FragmentShaderPixelInterlockEXT);
    builder.mode(ExecutionMode::PixelInterlockOrderedEXT, None);
    builder.effect(Op::BeginInvocationInterlockEXT, None, Vec::new());
    section();
    builder.effect(Op::EndInvocationInterlockEXT, None, Vec::new());
}

/// Gives `body` each of the guest's samples, and the bit of the host sample that stands for it.
fn each_sample<'b>(
    builder: &'b Builder,
    msaa: MsaaSamples,
    constants: Block<'b>,
    body: impl Fn(Sample<'b>, Uint<'b>),
) {
    if msaa == MsaaSamples::X1 {
        return body(Sample(builder.constant(0)), builder.constant(1));
    }
    let host_samples = constants.word(offset_of!(EdramConstants, host_samples));
    let index = builder.variable(0);
    builder.repeat(|| {
        let sample = Sample(index.get());
        body(sample, sample.byte_of(host_samples));
        index.set(index.get() + 1);
        index.get().lt(msaa.count())
    });
}

/// The host samples that the primitive covers.
fn rasterized_samples(builder: &Builder) -> Uint<'_> {
    let word = builder.vector_type::<u32>(1);
    let mask = builder.interface(StorageClass::Input, builder.array_type(word, 1));
    builder.decorate(mask, Decoration::BuiltIn, Some(BuiltIn::SampleMask.into()));
    builder.decorate(mask, Decoration::Flat, None);
    let (pointer, first) =
        (builder.pointer_type(StorageClass::Input, word), builder.constant(0u32).id());
    builder.scalar(Op::Load, ids([builder.compute(Op::AccessChain, pointer, ids([mask, first]))]))
}

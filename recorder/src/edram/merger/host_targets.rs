//! The output merger for EDRAM as host render targets, whose fixed function tests and blends.

use xenos_emu_gpu::edram::{Scale, Storage};
use xenos_emu_gpu::float::finite;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::{BlendFactor, BlendOp, CompareFunction, MsaaSamples, StencilOp};
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{AttachmentOutput, EdramOutput};
use xenos_submitter::{Blend, ColorTarget, DepthBias, DepthStencil, OutputDesc, StencilFace, vk};

use super::{MergerState, OutputKey, OutputMerger, TargetWrites, polygon_offsets};
use crate::edram::formats::HostFormats;

/// The default is that of a device that has every format, at the guest's resolution.
#[derive(Default)]
pub(crate) struct HostTargetMerger {
    pub(in crate::edram) formats: HostFormats,
    pub(in crate::edram) scale: Scale,
}

impl OutputMerger for HostTargetMerger {
    fn is_in_shader(&self) -> bool {
        false
    }

    fn sample_mask(&self, msaa: MsaaSamples) -> u32 {
        self.formats.samples(msaa).mask
    }

    fn dynamic_state(
        &self,
        registers: &RegisterFile,
        tests: RbDepthControl,
        has_faces: bool,
        depth_range: Option<[f32; 2]>,
    ) -> MergerState {
        // Vulkan has one offset for both faces. The front's wins if it is drawn and has one.
        let [front, back] = polygon_offsets(registers, has_faces, self.scale);
        let offset = if front == PolygonOffset::default() { back } else { front };
        let storage = Storage::of_depth(registers.get::<RbDepthInfo>().depth_format());
        // The guest's constant is absolute, but Vulkan's counts steps, and those of a float shrink
        // with the depth. Moving the viewport is absolute too, wherever Vulkan has room for that.
        let shift = offset.offset * self.depth_scale(registers);
        let fits = |range: [f32; 2]| range.iter().all(|end| (0.0..=1.0).contains(&(end + shift)));
        let shifts = self.formats.has_finer_depth(storage) && depth_range.is_some_and(fits);
        let units = self.formats.depth_bias_units(storage);
        let bias = DepthBias {
            constant: if shifts { 0.0 } else { offset.offset * units },
            slope: offset.scale,
        };
        MergerState {
            depth_stencil: depth_stencil(registers, tests, has_faces),
            depth_bias: (bias != DepthBias::default()).then_some(bias),
            depth_shift: if shifts { shift } else { 0.0 },
            blend_color: blend_color(registers),
        }
    }

    fn shader_output(
        &self,
        registers: &RegisterFile,
        pixel: &Shader,
        writes: TargetWrites,
    ) -> (AttachmentOutput, EdramOutput) {
        let targets = (0..4).map(|n| u8::from(writes.color_masks[n] != 0) << n).sum();
        let has_depth = writes.layout.depth().is_some();
        (AttachmentOutput::new(registers, pixel, targets, has_depth), EdramOutput::default())
    }

    fn output_key(&self, registers: &RegisterFile, writes: TargetWrites) -> OutputKey {
        let blend = |n: usize| {
            if writes.color_masks[n] == 0 { 0.into() } else { registers.blend_control(n) }
        };
        OutputKey { writes, blends: [0, 1, 2, 3].map(blend) }
    }

    fn output_desc(&self, key: &OutputKey) -> OutputDesc {
        let TargetWrites { layout, color_masks } = key.writes;
        let (formats, samples) =
            (self.formats.color_formats(layout), self.formats.samples(layout.msaa()));
        OutputDesc {
            colors: [0, 1, 2, 3].map(|n| ColorTarget {
                format: formats[n],
                write_mask: vk::ColorComponentFlags::from_raw(color_masks[n].into()),
                blend: blend(key.blends[n], layout.color(n)).filter(|_| color_masks[n] != 0),
            }),
            depth_format: self.formats.depth_format(layout),
            ..samples.output()
        }
    }
}

/// The host clamps it for fractions, but keeps 7e3 in floats.
fn blend_color(registers: &RegisterFile) -> [f32; 4] {
    let color = registers.blend_color().map(finite);
    match Storage::of_color(registers.color_info(0).color_format()) {
        Storage::Float7e3 => color.map(|lane| lane.clamp(0.0, 1.0)),
        _ => color,
    }
}

fn depth_stencil(registers: &RegisterFile, tests: RbDepthControl, has_faces: bool) -> DepthStencil {
    let mut state = DepthStencil::default();
    if tests.z_enable() {
        state.depth_test = true;
        state.depth_write = tests.z_write_enable();
        state.depth_compare = compare_op(tests.zfunc());
    }
    if tests.stencil_enable() {
        let front = [tests.stencilfail(), tests.stencilzpass(), tests.stencilzfail()];
        let back = [tests.stencilfail_bf(), tests.stencilzpass_bf(), tests.stencilzfail_bf()];
        state.stencil_test = true;
        state.front = stencil_face(tests.stencilfunc(), front, registers.get());
        state.back = match has_faces && tests.backface_enable() {
            true => stencil_face(tests.stencilfunc_bf(), back, registers.stencil_ref_mask_back()),
            false => state.front,
        };
    }
    state
}

fn stencil_face(
    compare: CompareFunction,
    operations: [StencilOp; 3],
    masks: RbStencilRefMask,
) -> StencilFace {
    // Vulkan numbers the operations as the guest does.
    let [fail, pass, depth_fail] = operations.map(|op| vk::StencilOp::from_raw(op as i32));
    StencilFace {
        fail,
        pass,
        depth_fail,
        compare: compare_op(compare),
        compare_mask: masks.stencilmask() as u8,
        write_mask: masks.stencilwritemask() as u8,
        reference: masks.stencilref() as u8,
    }
}

/// Vulkan numbers the comparisons as the guest does.
fn compare_op(function: CompareFunction) -> vk::CompareOp {
    vk::CompareOp::from_raw(function as i32)
}

/// `None` where the target is simply overwritten.
fn blend(control: RbBlendControl, storage: Option<Storage>) -> Option<Blend> {
    const OVERWRITE: (BlendFactor, BlendOp, BlendFactor) =
        (BlendFactor::One, BlendOp::Add, BlendFactor::Zero);
    let color = (control.color_srcblend(), control.color_comb_fcn(), control.color_destblend());
    let alpha = (control.alpha_srcblend(), control.alpha_comb_fcn(), control.alpha_destblend());
    // On the console, four half floats read the constant as 0.
    let factor = |factor| {
        use BlendFactor::*;
        blend_factor(match (factor, storage) {
            (ConstantColor | ConstantAlpha, Some(Storage::Float16x4)) => Zero,
            (OneMinusConstantColor | OneMinusConstantAlpha, Some(Storage::Float16x4)) => One,
            _ => factor,
        })
    };
    let host = |(source, op, dest)| (factor(source), blend_op(op), factor(dest));
    ([color, alpha] != [OVERWRITE; 2]).then(|| Blend { color: host(color), alpha: host(alpha) })
}

fn blend_factor(factor: BlendFactor) -> vk::BlendFactor {
    use vk::BlendFactor as Host;
    match factor {
        BlendFactor::Zero => Host::ZERO,
        BlendFactor::One => Host::ONE,
        BlendFactor::SrcColor => Host::SRC_COLOR,
        BlendFactor::OneMinusSrcColor => Host::ONE_MINUS_SRC_COLOR,
        BlendFactor::SrcAlpha => Host::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => Host::ONE_MINUS_SRC_ALPHA,
        BlendFactor::DstColor => Host::DST_COLOR,
        BlendFactor::OneMinusDstColor => Host::ONE_MINUS_DST_COLOR,
        BlendFactor::DstAlpha => Host::DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => Host::ONE_MINUS_DST_ALPHA,
        BlendFactor::ConstantColor => Host::CONSTANT_COLOR,
        BlendFactor::OneMinusConstantColor => Host::ONE_MINUS_CONSTANT_COLOR,
        BlendFactor::ConstantAlpha => Host::CONSTANT_ALPHA,
        BlendFactor::OneMinusConstantAlpha => Host::ONE_MINUS_CONSTANT_ALPHA,
        BlendFactor::SrcAlphaSaturate => Host::SRC_ALPHA_SATURATE,
    }
}

fn blend_op(op: BlendOp) -> vk::BlendOp {
    match op {
        BlendOp::Add => vk::BlendOp::ADD,
        BlendOp::Subtract => vk::BlendOp::SUBTRACT,
        BlendOp::Min => vk::BlendOp::MIN,
        BlendOp::Max => vk::BlendOp::MAX,
        BlendOp::RevSubtract => vk::BlendOp::REVERSE_SUBTRACT,
    }
}

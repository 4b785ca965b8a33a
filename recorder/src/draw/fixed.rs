//! The fixed-function state that Vulkan leaves dynamic, so that no pipeline depends on it.

use xenos_emu_gpu::edram::Scale;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::state::Group;
use xenos_emu_gpu::types::{CompareFunction, DepthTargetFormat, StencilOp};
use xenos_submitter::{DepthBias, DepthStencil, Raster, StencilFace, vk};

use super::viewport::tame;

/// The guest's slope factor counts sixteenths of a pixel.
const SUBPIXELS: f32 = 16.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FixedFunction {
    /// Without the topology, the restart and the discard, which are each draw's own.
    pub raster: Raster,
    pub depth_stencil: DepthStencil,
    pub blend_color: [f32; 4],
}

impl FixedFunction {
    /// The register groups that [`FixedFunction::derive`] reads.
    pub const READS: &[Group] = &[Group::Raster, Group::DepthStencil, Group::Blend, Group::Targets];

    pub fn derive(
        registers: &RegisterFile,
        tests: RbDepthControl,
        has_faces: bool,
        scale: Scale,
    ) -> Self {
        let mode = registers.get::<PaSuScModeCntl>();
        let mut raster =
            Raster { depth_bias: depth_bias(registers, has_faces, scale), ..Raster::default() };
        if has_faces && mode.cull_front() {
            raster.cull_mode |= vk::CullModeFlags::FRONT;
        }
        if has_faces && mode.cull_back() {
            raster.cull_mode |= vk::CullModeFlags::BACK;
        }
        if mode.face() {
            raster.front_face = vk::FrontFace::CLOCKWISE;
        }
        Self {
            raster,
            depth_stencil: depth_stencil(registers, tests, has_faces),
            blend_color: registers.blend_color().map(tame),
        }
    }
}

/// Vulkan has one offset for both faces. The front's wins if it is drawn and has one.
fn depth_bias(registers: &RegisterFile, has_faces: bool, scale: Scale) -> Option<DepthBias> {
    let mode = registers.get::<PaSuScModeCntl>();
    let (front, back) = match has_faces {
        true => (
            mode.poly_offset_front_enable() && !mode.cull_front(),
            mode.poly_offset_back_enable() && !mode.cull_back(),
        ),
        false => (mode.poly_offset_para_enable(), false),
    };
    let offsets =
        [(front, registers.polygon_offset_front()), (back, registers.polygon_offset_back())];
    let (_, offset) =
        offsets.into_iter().find(|(on, it)| *on && (it.scale, it.offset) != (0.0, 0.0))?;
    // The guest's constant is absolute and Vulkan's counts steps. For floats, take the coarsest.
    let steps = match registers.get::<RbDepthInfo>().depth_format() {
        DepthTargetFormat::D24S8 => ((1 << 24) - 1) as f32,
        DepthTargetFormat::D24FS8 => (1 << 24) as f32,
    };
    Some(DepthBias {
        constant: tame(offset.offset) * steps,
        slope: tame(offset.scale) * scale.get() as f32 / SUBPIXELS,
    })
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

//! The fixed-function state that shaders apply.

use bytemuck::Zeroable;
use xenos_emu_gpu::registers::Group;
use xenos_shader_xlate::abi::{HostView, SystemConstants};

use super::current::CurrentDraw;
use super::plan::Plan;
use super::viewport::HostViewport;
use crate::memo::{Input, Inputs, MemoKind, Step};

pub(super) const SYSTEM_CONSTANTS: Step = Step {
    memo: MemoKind::SystemConstants,
    reads: Inputs::of(
        &[
            Group::Targets,
            Group::ClipControl,
            Group::ClipPlanes,
            Group::PointsAndLines,
            Group::AlphaTest,
            Group::AlphaReference,
            Group::IndexLimits,
            Group::Tessellation,
        ],
        &[Input::Viewport, Input::Outputs],
    ),
    result: Input::SystemConstants,
};

pub(super) struct SystemConstantsStep(pub SystemConstants);

impl Default for SystemConstantsStep {
    fn default() -> Self {
        Self(SystemConstants::zeroed())
    }
}

impl SystemConstantsStep {
    #[inline(always)]
    pub fn update(&mut self, draw: &mut CurrentDraw<'_>, plan: &Plan) {
        let gpu = &mut draw.resources.gpu;
        SYSTEM_CONSTANTS.run(&mut gpu.memos, &mut self.0, || {
            let HostViewport { rect, ndc_scale, ndc_offset, .. } = plan.viewport;
            let view = HostView {
                ndc_scale,
                ndc_offset,
                viewport_size: [rect.width() as f32, rect.height() as f32],
                first_row: plan.outputs.targets.first_row.into(),
                scale: gpu.settings.scale().get(),
                sample_mask: plan.sample_mask,
            };
            SystemConstants::new(&draw.state.registers, &view)
        });
    }
}

//! The fixed-function state that Vulkan leaves dynamic, so that no pipeline depends on it.

use xenos_emu_gpu::edram::{GuestRect, HostRect};
use xenos_emu_gpu::registers::{Group, PaSuLineCntl, PaSuScModeCntl};
use xenos_submitter::{DepthStencil, Raster, Rect, vk};

use super::current::CurrentDraw;
use super::indices::Vertices;
use super::plan::Plan;
use crate::edram::{BoundTargets, MergerState, OutputMerger};
use crate::memo::{Input, Inputs, MemoKind, Step};

pub(super) const DYNAMIC_STATE: Step = Step {
    memo: MemoKind::DynamicState,
    reads: Inputs::of(
        &[
            Group::Targets,
            Group::Raster,
            Group::PointsAndLines,
            Group::PolygonOffset,
            Group::DepthStencil,
            Group::BlendColor,
        ],
        &[Input::Outputs, Input::Viewport, Input::Faces, Input::Area, Input::Rendering],
    ),
    result: Input::DynamicState,
};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct DynamicState {
    /// The pixels and the range of depth.
    pub viewport: (Rect, [f32; 2]),
    pub scissor: Rect,
    pub raster: Raster,
    pub depth_stencil: DepthStencil,
    pub blend_color: [f32; 4],
}

fn rect(HostRect { left, top, right, bottom, .. }: HostRect) -> Rect {
    Rect { left, top, right, bottom }
}

impl DynamicState {
    #[inline(always)]
    pub fn update(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        plan: &Plan,
        merger: &dyn OutputMerger,
        vertices: &Vertices,
        area: GuestRect,
        targets: &BoundTargets,
    ) {
        let (gpu, registers) = (&mut draw.resources.gpu, &draw.state.registers);
        let settings = &gpu.settings;
        DYNAMIC_STATE.run(&mut gpu.memos, self, || {
            let (scale, has_faces) = (settings.scale(), vertices.primitive.has_faces());
            let depth_range = plan.viewport.depth_range;
            let interpolated = (!plan.outputs.exports_depth).then_some(depth_range);
            let MergerState { depth_stencil, depth_bias, depth_shift, blend_color } =
                merger.dynamic_state(registers, plan.outputs.tests, has_faces, interpolated);
            let mode = registers.get::<PaSuScModeCntl>();
            let culled = |is_culled, face| {
                if has_faces && is_culled { face } else { vk::CullModeFlags::NONE }
            };
            let raster = Raster {
                cull_mode: culled(mode.cull_front(), vk::CullModeFlags::FRONT)
                    | culled(mode.cull_back(), vk::CullModeFlags::BACK),
                front_face: if mode.face() {
                    vk::FrontFace::CLOCKWISE
                } else {
                    vk::FrontFace::COUNTER_CLOCKWISE
                },
                line_width: registers.get::<PaSuLineCntl>().pixels() * scale.get() as f32,
                discard: area.is_empty(),
                depth_bias,
            };
            // A draw that only exports may have an empty viewport, which Vulkan does not allow.
            let pixels = scale.to_host(plan.viewport.rect);
            let pixels =
                Rect::new(pixels.left, pixels.top, pixels.width().max(1), pixels.height().max(1));
            Self {
                viewport: (pixels, depth_range.map(|end| end + depth_shift)),
                scissor: rect(scale.to_host(area).intersection(targets.extent)),
                raster,
                depth_stencil,
                blend_color,
            }
        });
    }
}

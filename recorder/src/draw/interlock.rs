//! The output state that pixel shaders apply under `edram=interlock`.

use bytemuck::Zeroable;
use xenos_emu_gpu::registers::Group;
use xenos_shader_xlate::abi::EdramConstants;

use super::current::CurrentDraw;
use super::plan::Plan;
use crate::edram::{Edram, InterlockMerger};
use crate::memo::{Input, Inputs, MemoKind, Step};

/// They share a block with the system constants.
pub(super) const EDRAM_CONSTANTS: Step = Step {
    memo: MemoKind::SystemConstants,
    reads: Inputs::of(
        &[
            Group::Targets,
            Group::Raster,
            Group::PolygonOffset,
            Group::DepthStencil,
            Group::BlendColor,
        ],
        &[Input::Outputs, Input::Viewport, Input::Faces],
    ),
    result: Input::SystemConstants,
};

pub(super) struct InterlockStep {
    merger: InterlockMerger,
    pub constants: EdramConstants,
}

impl InterlockStep {
    /// `None` where the host's fixed function has that state.
    pub fn new(edram: &Edram) -> Option<Box<Self>> {
        let Edram::Buffer(buffer) = edram else { return None };
        Some(Box::new(Self { merger: buffer.merger, constants: EdramConstants::zeroed() }))
    }

    #[inline(never)]
    pub fn update(&mut self, draw: &mut CurrentDraw<'_>, plan: &Plan) {
        let (memos, registers) = (&mut draw.resources.gpu.memos, &draw.state.registers);
        let Plan { outputs, primitive, viewport, .. } = plan;
        EDRAM_CONSTANTS.run(memos, &mut self.constants, || {
            let (has_faces, range) = (primitive.has_faces(), viewport.depth_range);
            self.merger.constants(registers, &outputs.targets, outputs.tests, has_faces, range)
        });
    }
}

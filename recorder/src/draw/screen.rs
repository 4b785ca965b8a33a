//! Draws that are drawn once, to a whole screen, for all the bands of a scene.

use xenos_emu_gpu::edram::{GuestRect, scissor};
use xenos_emu_gpu::registers::{
    Group, Groups, PaScWindowOffset, PaSuScModeCntl, RbSurfaceInfo, RegisterFile, SqProgramCntl,
};
use xenos_emu_gpu::state::GpuState;

use super::plan::Plan;
use super::{DrawContext, ShaderCache};
use crate::Result;
use crate::edram::ScreenLayout;
use crate::gpu::Gpu;
use crate::memo::Input;
use crate::resources::Resources;
use crate::stats::BandFallback;

/// The registers that say where a draw lies in its band.
pub(crate) const PLACEMENT: Groups = Groups::of(&[Group::Scissor, Group::Viewport, Group::Targets]);

/// What a draw of the first band is to its scene.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScenePart {
    /// Each band repeats it, with the shaders of these hashes.
    Repeated { shaders: [u64; 2] },
    /// It only exports memory, which Direct3D does in the first band alone.
    ExportOnly,
}

/// The pixels of its targets that a draw is cut to.
pub(crate) fn band_scissor(registers: &RegisterFile) -> GuestRect {
    let pitch = registers.get::<RbSurfaceInfo>().surface_pitch();
    scissor(registers).intersection(GuestRect::of_size(pitch, u32::MAX))
}

/// The pixel of the screen at which the targets start, unless they start before it.
pub(crate) fn band_origin(registers: &RegisterFile) -> Option<[u32; 2]> {
    let offset: PaScWindowOffset = registers.get();
    Some([
        (-offset.window_x_offset()).try_into().ok()?,
        (-offset.window_y_offset()).try_into().ok()?,
    ])
}

impl DrawContext {
    /// The viewport of the draw that `state` holds, if it is clipped to one.
    pub fn viewport(
        &mut self,
        gpu: &mut Gpu,
        state: &mut GpuState,
        shaders: &ShaderCache,
    ) -> Option<GuestRect> {
        let (plan, _) = self.plan_ahead(gpu, state, shaders)?;
        plan.is_clipped.then_some(plan.viewport.rect)
    }

    /// Sends the draws that follow to a screen, or to EDRAM again.
    pub fn set_screen(&mut self, gpu: &mut Gpu, screen: Option<ScreenLayout>) {
        self.steps.planner.set_screen(&mut gpu.memos, screen);
    }

    /// Gets the screen ready for the draw that `state` holds, if that would be the same in any band.
    pub fn admit_to_screen(
        &mut self,
        Resources { gpu, edram, .. }: &mut Resources,
        state: &mut GpuState,
        shaders: &ShaderCache,
        layout: ScreenLayout,
    ) -> Result<Result<ScenePart, BandFallback>> {
        let Some((plan, shaders)) = self.plan_ahead(gpu, state, shaders) else {
            return Ok(Err(BandFallback::Draws));
        };
        if gpu.memos.has_changed(PLACEMENT)
            && (band_origin(&state.registers) != Some([0, 0])
                || !layout.first_band.contains(band_scissor(&state.registers)))
        {
            return Ok(Err(BandFallback::Layout));
        }
        if plan.has_effect && plan.area.is_empty() {
            return Ok(Ok(ScenePart::ExportOnly));
        }
        let registers = &state.registers;
        if plan.exports
            || !registers.get::<PaSuScModeCntl>().vtx_window_offset_enable()
            || plan.outputs.runs_pixel_shader && registers.get::<SqProgramCntl>().param_gen()
        {
            return Ok(Err(BandFallback::Shader));
        }
        // A new screen counts as a change of placement.
        let may_be_new = gpu.memos.has_changed(PLACEMENT) || gpu.memos.has_changed(Input::Plan);
        let added = match edram.images().filter(|_| plan.has_effect && may_be_new) {
            Some(images) => images.add_to_screen(gpu, &plan.outputs.targets)?,
            None => Ok(()),
        };
        Ok(added.map(|()| ScenePart::Repeated { shaders }))
    }

    /// Has the mirror keep what the last draw read. `scene` tells one scene from the others.
    pub fn keep_reads(&self, Resources { mirror, textures, .. }: &mut Resources, scene: u32) {
        self.steps.reads.ranges.iter().for_each(|&range| mirror.keep_read(range));
        let ids = self.steps.textures.ids().into_iter().flatten();
        let extents = ids.filter_map(|&id| textures.extents_once(id, scene));
        extents.flatten().for_each(|range| mirror.keep_read(range));
    }

    /// The plan of the next draw, and the hashes of its shaders.
    fn plan_ahead(
        &mut self,
        gpu: &mut Gpu,
        state: &mut GpuState,
        shaders: &ShaderCache,
    ) -> Option<(&Plan, [u64; 2])> {
        let mut shaders = shaders.for_draw(&state.registers, &gpu.warnings)?;
        let hashes = shaders.hashes();
        gpu.memos.mark(state.take_dirty_groups());
        let (planner, counts_samples) = (&mut self.steps.planner, self.queries.is_counting());
        let plan = planner.plan(&mut gpu.memos, &state.registers, &mut shaders, counts_samples);
        Some((plan.ok()?, hashes))
    }
}

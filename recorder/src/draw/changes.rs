//! What has changed between one draw and the next.

use xenos_emu_gpu::state::{GpuState, Group};
use xenos_emu_gpu::types::ShaderStage;

use super::plan::Plan;
use super::{Drawer, Shaders, constants};
use crate::gpu::Gpu;

const STATE_GROUPS: &[Group] = &[
    Group::Targets,
    Group::Viewport,
    Group::Raster,
    Group::DepthStencil,
    Group::Blend,
    Group::Index,
];

impl Drawer {
    /// Expires what the register changes since the last draw have outdated, and takes the census.
    #[inline]
    pub(super) fn take_changes(
        &mut self,
        gpu: &mut Gpu,
        state: &mut GpuState,
        shaders: &Shaders,
        plan: &Plan<'_>,
    ) {
        let floats =
            [ShaderStage::Vertex, ShaderStage::Pixel].map(|stage| state.take_dirty_floats(stage));
        let slots = state.take_dirty_fetch_slots();
        self.constants.expire(&floats, slots);
        self.textures.iter_mut().for_each(|stage| stage.expire(slots));

        let epochs = [shaders.epoch(), state.epoch_of(STATE_GROUPS)];
        let last = std::mem::replace(&mut self.last_epochs, epochs);
        let (mut textures, mut buffers, mut constants) = (false, false, false);
        for (program, floats) in plan.programs().zip(&floats) {
            textures |= program.texture_slots & slots != 0;
            buffers |= program.vertex_slots & slots != 0;
            constants |= constants::intersect(program.shader.float_constants().mask(), floats);
        }
        gpu.stats.draws_changing_shaders += u64::from(last[0] != epochs[0]);
        gpu.stats.draws_changing_state += u64::from(last[1] != epochs[1]);
        gpu.stats.draws_changing_textures += u64::from(textures);
        gpu.stats.draws_changing_vertex_buffers += u64::from(buffers);
        gpu.stats.draws_changing_constants += u64::from(constants);
    }
}

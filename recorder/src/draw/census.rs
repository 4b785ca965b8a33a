//! Counts what changes from one draw to the next. Changed constants are counted as they are written.

use xenos_emu_gpu::state::{GpuState, Group};

use super::shaders::Programs;
use super::{FIXED_GROUPS, Shaders};
use crate::FrameStats;

/// The epochs at the last draw.
#[derive(Default)]
pub(super) struct Census {
    shaders: u64,
    state: u64,
}

impl Census {
    #[inline(always)]
    pub fn count(
        &mut self,
        stats: &mut FrameStats,
        (state, shaders): (&GpuState, &Shaders),
        Programs { vertex, pixel }: Programs<'_>,
        changed_slots: u128,
    ) {
        let state = state.epoch_of(FIXED_GROUPS) + state.epoch(Group::Equations);
        let last = std::mem::replace(self, Self { shaders: shaders.epoch(), state });
        let other = pixel.unwrap_or(vertex);
        let textures = (vertex.texture_slots | other.texture_slots) & changed_slots;
        let buffers = (vertex.vertex_slots | other.vertex_slots) & changed_slots;
        stats.draws_changing_shaders += u64::from(last.shaders != self.shaders);
        stats.draws_changing_state += u64::from(last.state != self.state);
        stats.draws_changing_textures += u64::from(textures != 0);
        stats.draws_changing_vertex_buffers += u64::from(buffers != 0);
    }
}

//! Counts what changes from one draw to the next. Changed constants are counted as they are written.

use xenos_emu_gpu::registers::Group;

use super::shaders::DrawShaders;
use crate::FrameStats;
use crate::memo::{Input, Inputs};

const SHADERS: Inputs = Inputs::of(&[], &[Input::LoadedVertexShader, Input::PixelShader]);
const FIXED_FUNCTION: Inputs =
    Inputs::of(Group::ALL, &[]).without(Inputs::of(&[Group::Program, Group::Flow], &[]));

#[inline(always)]
pub(super) fn count(
    stats: &mut FrameStats,
    changed: Inputs,
    shaders: DrawShaders<'_>,
    changed_slots: u128,
) {
    stats.draws_changing_shaders += u64::from(changed.intersects(SHADERS));
    stats.draws_changing_state += u64::from(changed.intersects(FIXED_FUNCTION));
    if changed_slots != 0 {
        let (vertex, other) = (shaders.vertex, shaders.pixel.unwrap_or(shaders.vertex));
        let textures = (vertex.texture_slots | other.texture_slots) & changed_slots;
        let buffers = (vertex.vertex_slots | other.vertex_slots) & changed_slots;
        count_fetches(stats, textures != 0, buffers != 0);
    }
}

#[inline(always)]
pub(super) fn count_fetches(stats: &mut FrameStats, changes_textures: bool, changes_buffers: bool) {
    stats.draws_changing_textures += u64::from(changes_textures);
    stats.draws_changing_vertex_buffers += u64::from(changes_buffers);
}

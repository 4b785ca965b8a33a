//! The short way for a draw that differs from the one before only in its floats, its buffers, its
//! base vertex and its pixel shader's textures. Most draws do.
//!
//! It uploads nothing, loads nothing and cannot fail. It gives up instead, in a state from which the
//! long way can start. `memo=verify` always takes the long way.

use xenos_emu_gpu::record::Draw;
use xenos_emu_gpu::registers::Group;
use xenos_emu_gpu::state::GpuState;
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::Shader;
use xenos_submitter::RenderingId;

use super::current::CurrentDraw;
use super::{DrawContext, DrawSteps, ShaderCache, change_counts};
use crate::memo::{Inputs, MemoKind};
use crate::resources::Resources;

/// Whatever else changes ends a series.
const BASE_VERTEX: Inputs = Inputs::of(&[Group::BaseVertex], &[]);

/// The fetch slots of a shader's buffers, as a value.
#[derive(Clone, Copy)]
pub(super) struct BufferSlots {
    slots: [u8; 15],
    /// More than there are slots, for a shader that a series cannot have.
    count: u8,
}

impl BufferSlots {
    pub fn of(shader: &Shader) -> Self {
        let (wanted, mut slots) = (shader.vertex_slots(), [0; _]);
        let is_usual = shader.stage() == ShaderStage::Vertex || wanted.is_empty();
        slots.iter_mut().zip(wanted).for_each(|(slot, wanted)| *slot = *wanted);
        Self { slots, count: if is_usual { wanted.len() as u8 } else { u8::MAX } }
    }

    #[inline(always)]
    fn allow_a_series(&self) -> bool {
        usize::from(self.count) <= self.slots.len()
    }

    #[inline(always)]
    fn as_slice(&self) -> &[u8] {
        // The remainder only spares a check of the bounds.
        &self.slots[..usize::from(self.count % 16)]
    }
}

/// What a draw must have in common with the last, and what is needed of their shaders.
pub(super) struct Series {
    rendering: RenderingId,
    shader_loads: u64,
    texture_generation: u64,
    /// The initiator without the number of indices.
    initiator: u16,
    counts_samples: bool,
    runs_pixel_shader: bool,
    buffers: BufferSlots,
    /// A bit for each fetch slot of the buffers, of all textures, and of the vertex shader's.
    buffer_slots: u128,
    texture_slots: u128,
    vertex_texture_slots: u128,
}

impl Series {
    /// The one that begins with the draw that has just been recorded, if its shaders allow one.
    #[inline(always)]
    pub fn after(draw: &CurrentDraw<'_>, shader_loads: u64) -> Option<Self> {
        let (Resources { gpu, textures, .. }, shaders) = (&*draw.resources, draw.shaders);
        if !shaders.vertex.buffers.allow_a_series()
            || shaders.pixel.is_some_and(|pixel| !pixel.buffers.allow_a_series())
        {
            return None;
        }
        Some(Self {
            rendering: gpu.encoder.rendering()?,
            shader_loads,
            texture_generation: textures.generation(),
            initiator: u32::from(draw.record.initiator) as u16,
            counts_samples: draw.counts_samples,
            runs_pixel_shader: shaders.pixel.is_some(),
            buffers: shaders.vertex.buffers,
            buffer_slots: shaders.vertex.vertex_slots,
            texture_slots: shaders.iter().fold(0, |all, it| all | it.texture_slots),
            vertex_texture_slots: shaders.vertex.texture_slots,
        })
    }
}

impl DrawContext {
    /// Records a draw, whose register changes `state` has, if it continues the series.
    #[inline(always)]
    pub fn continue_series(
        &mut self,
        resources: &mut Resources,
        state: &mut GpuState,
        shaders: &ShaderCache,
        record: &Draw,
    ) -> bool {
        let (Some(series), Resources { gpu, textures, edram, .. }) =
            (&self.series, &mut *resources)
        else {
            return false;
        };
        gpu.memos.mark(state.take_dirty_groups());
        series.shader_loads == shaders.loads()
            && series.initiator == u32::from(record.initiator) as u16
            && !gpu.memos.has_changed(Inputs::ALL.without(BASE_VERTEX))
            && gpu.encoder.rendering() == Some(series.rendering)
            && edram.keeps_last_claims()
            && series.texture_generation == textures.generation()
            && series.counts_samples == self.queries.is_counting()
            && !self.extents.is_measuring()
            && gpu.memos.is_on(MemoKind::Series)
            && self.steps.follow(series, resources, state, shaders, record)
    }
}

impl DrawSteps {
    #[inline(always)]
    fn follow(
        &mut self,
        series: &Series,
        resources: &mut Resources,
        state: &mut GpuState,
        shaders: &ShaderCache,
        record: &Draw,
    ) -> bool {
        let Self { indices, vertices, reads, textures, constants, bound, .. } = self;
        let (changed_slots, slots) = (state.dirty_fetch_slots(), series.buffers.as_slice());
        let changes_textures = changed_slots & series.texture_slots != 0;
        let changes_buffers = changed_slots & series.buffer_slots != 0;
        if changes_textures {
            if changed_slots & series.vertex_texture_slots != 0 {
                return false;
            }
            textures.look_ahead_in_series(resources, &state.registers);
        }
        constants.prefetch_ahead();
        // Each draw takes some of the window, so this also bounds the length of the stream.
        let is_ready = constants.has_room()
            && indices.follow(resources, record, vertices)
            && (reads.follow(&resources.mirror, &state.registers, slots, vertices)
                || shaders.vertex_shader().is_some_and(|it| {
                    reads.follow_narrowed(
                        resources,
                        &state.registers,
                        (it, slots),
                        vertices,
                        indices,
                    )
                }))
            && (!changes_textures || textures.follow(resources, state));
        if !is_ready {
            return false;
        }

        let vertex = (slots, textures.stage(ShaderStage::Vertex));
        let pixel = series.runs_pixel_shader.then(|| textures.stage(ShaderStage::Pixel));
        let pixel_blocks_moved = constants.follow(resources, state, vertices, vertex, pixel);
        if changes_textures {
            bound.rebind_textures(resources, textures);
        }
        let Resources { gpu, mirror, .. } = resources;
        mirror.read_by_draw(&mut gpu.encoder, &reads.ranges);
        bound.draw(&mut gpu.encoder, constants.parameters(), vertices, !pixel_blocks_moved);

        gpu.memos.count(MemoKind::Series, true);
        state.take_dirty_fetch_slots();
        let changed = gpu.memos.take_changes();
        gpu.stats.draws_changing_state += u64::from(changed.intersects(BASE_VERTEX));
        change_counts::count_fetches(&mut gpu.stats, changes_textures, changes_buffers);
        true
    }
}

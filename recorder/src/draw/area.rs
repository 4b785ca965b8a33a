//! The pixels that a draw may touch.

use xenos_emu_gpu::edram::GuestRect;

use super::buffer_reads::BufferReads;
use super::current::{CurrentDraw, Dropped};
use super::indices::{IndexStep, Vertices};
use super::plan::Plan;
use super::unclipped_extent;
use crate::memo::{HasMemos, Input};
use crate::resources::Resources;

#[derive(Default)]
pub(super) struct AreaStep {
    last: GuestRect,
}

impl AreaStep {
    /// The plan's area, or for an unclipped draw that would claim new tiles, the part of that
    /// which its vertices span.
    #[inline(always)]
    pub fn update(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        plan: &Plan,
        vertices: &Vertices,
        reads: &BufferReads,
        indices: &mut IndexStep,
    ) -> Result<GuestRect, Dropped> {
        let mut area = plan.area;
        if !plan.is_clipped
            && !plan.is_on_screen
            && !draw.resources.edram.is_prepared(&plan.outputs.targets, area)
        {
            area = vertex_bounds(draw, vertices, reads, indices).map_or(area, |it| {
                area.intersection(it.moved_down(plan.outputs.targets.first_row.into()))
            });
            if area.is_empty()
                && !draw.shaders.vertex.shader.exports_memory()
                && draw.extent_slot == 0
            {
                return Err(Dropped::Empty);
            }
        }
        draw.memos().observe(Input::Area, &mut self.last, area);
        Ok(area)
    }
}

#[inline(never)]
fn vertex_bounds(
    draw: &CurrentDraw<'_>,
    vertices: &Vertices,
    reads: &BufferReads,
    indices: &mut IndexStep,
) -> Option<GuestRect> {
    let Resources { mirror, .. } = &*draw.resources;
    if vertices.count > unclipped_extent::MAX_VERTICES
        || vertices.restarts
        || vertices.primitive.is_tessellated()
        || reads.ranges.iter().any(|&range| mirror.is_gpu_written(range))
    {
        return None;
    }
    let (shader, memory) = (&draw.shaders.vertex.shader, mirror.guest());
    let indices = indices.list(memory, vertices);
    unclipped_extent::of_vertices(
        shader,
        &draw.state.registers,
        memory,
        vertices.primitive.class,
        indices,
    )
}

//! The guest memory that a draw reads as indices and vertices.

use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::registers::RegisterFile;

use super::indices::{Source, Vertices};
use super::shaders::{Program, Programs};
use crate::Result;
use crate::resources::Resources;

#[derive(Default)]
pub(super) struct Geometry {
    pub ranges: Vec<GuestRange>,
}

impl Geometry {
    /// Lists the ranges of a draw, and uploads what is stale of them.
    #[inline(always)]
    pub fn upload(
        &mut self,
        Resources { gpu, mirror, .. }: &mut Resources,
        registers: &RegisterFile,
        programs: Programs<'_>,
        vertices: &Vertices,
    ) -> Result<()> {
        self.ranges.clear();
        self.add_buffers(registers, programs.vertex);
        if let Some(pixel) = programs.pixel.filter(|pixel| pixel.vertex_slots != 0) {
            self.add_buffers(registers, pixel);
        }
        if let Source::Guest(buffer) = vertices.source {
            self.ranges.push(buffer.range);
        }
        for &range in &self.ranges {
            mirror.require(gpu, range)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn add_buffers(&mut self, registers: &RegisterFile, program: &Program) {
        for &slot in program.shader.vertex_slots() {
            self.ranges.push(registers.vertex_fetch(slot.into()).range());
        }
    }
}

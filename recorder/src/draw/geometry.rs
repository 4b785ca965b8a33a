//! The guest memory that a draw reads as indices and vertices.

use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::registers::RegisterFile;

use super::current::CurrentDraw;
use super::indices::{IndexOrigin, Vertices};
use super::shaders::ParsedShader;
use crate::Result;
use crate::resources::Resources;

#[derive(Default)]
pub(super) struct Geometry {
    pub ranges: Vec<GuestRange>,
}

impl Geometry {
    /// Lists the ranges of a draw, and uploads what is stale of them.
    #[inline(always)]
    pub fn upload(&mut self, draw: &mut CurrentDraw<'_>, vertices: &Vertices) -> Result<()> {
        let (Resources { gpu, mirror, .. }, registers) =
            (&mut *draw.resources, &draw.state.registers);
        self.ranges.clear();
        self.add_buffers(registers, draw.shaders.vertex);
        if let Some(pixel) = draw.shaders.pixel.filter(|pixel| pixel.vertex_slots != 0) {
            self.add_buffers(registers, pixel);
        }
        if let IndexOrigin::Guest(buffer) = vertices.origin {
            self.ranges.push(buffer.range);
        }
        for &range in &self.ranges {
            mirror.require(gpu, range)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn add_buffers(&mut self, registers: &RegisterFile, parsed: &ParsedShader) {
        for &slot in parsed.shader.vertex_slots() {
            self.ranges.push(registers.vertex_fetch(slot.into()).range());
        }
    }
}

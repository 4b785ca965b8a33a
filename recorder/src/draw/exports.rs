//! Draws whose shaders write guest memory.

use xenos_submitter::{Access, RenderingEnd};

use super::current::CurrentDraw;
use crate::Result;
use crate::resources::Resources;

/// Before the draw's rendering is opened.
#[cold]
pub(super) fn begin(draw: &mut CurrentDraw<'_>) -> Result<()> {
    let (Resources { gpu, mirror, .. }, registers) = (&mut *draw.resources, &draw.state.registers);
    // The shader may write anywhere in its view of memory, as far as Vulkan can tell.
    gpu.encoder.end_rendering(RenderingEnd::MemoryWrite);
    let mut ranges = draw.shaders.iter().flat_map(|parsed| parsed.shader.export_ranges(registers));
    ranges.try_for_each(|range| mirror.begin_export(gpu, range))
}

/// After the draw has been encoded.
#[cold]
pub(super) fn end(Resources { gpu, mirror, .. }: &mut Resources) {
    gpu.encoder.use_buffer(mirror.buffer(), Access::Write);
    gpu.encoder.end_rendering(RenderingEnd::MemoryWrite);
}

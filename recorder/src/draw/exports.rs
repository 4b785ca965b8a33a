//! Draws whose shaders write guest memory.
//!
//! No barrier can lie between the draws of a rendering. Exports in a row share one while the mirror
//! finds that none of them uses bytes that another writes.

use xenos_emu_gpu::memory::GuestRange;
use xenos_submitter::RenderingEnd;

use super::buffer_reads::BufferReads;
use super::current::CurrentDraw;
use super::indices::{IndexOrigin, IndexStep, Vertices};
use crate::Result;
use crate::resources::Resources;

/// As far as Vulkan can tell, an export writes all of its view of memory. So the draws beside it
/// must reach memory through that view alone, as only the stages that export do.
fn can_share_a_rendering(draw: &CurrentDraw<'_>, vertices: &Vertices) -> bool {
    let shaders = || draw.shaders.iter().map(|parsed| &parsed.shader);
    !matches!(vertices.origin, IndexOrigin::Guest(_))
        && shaders().any(|shader| shader.exports_memory())
        && shaders().all(|shader| shader.exports_memory() || shader.vertex_slots().is_empty())
}

/// Ends a rendering of exports, unless this draw can be one more.
pub(super) fn end_unless_joined(draw: &mut CurrentDraw<'_>, vertices: &Vertices) {
    let Resources { gpu, mirror, .. } = &*draw.resources;
    if mirror.is_exporting(&gpu.encoder) && !can_share_a_rendering(draw, vertices) {
        draw.resources.gpu.encoder.end_rendering(RenderingEnd::MemoryWrite);
    }
}

/// Before the draw's rendering is opened.
#[cold]
pub(super) fn begin(
    draw: &mut CurrentDraw<'_>,
    vertices: &Vertices,
    reads: &mut BufferReads,
    indices: &mut IndexStep,
) -> Result<()> {
    let used = reads.vertex_indices(draw, vertices, indices)?;
    let can_be_joined = can_share_a_rendering(draw, vertices);
    let (Resources { gpu, mirror, .. }, registers) = (&mut *draw.resources, &draw.state.registers);
    if !mirror.is_exporting(&gpu.encoder) {
        gpu.encoder.end_rendering(RenderingEnd::MemoryWrite);
    }
    let written = &mut reads.exported;
    written.clear();
    for shader in draw.shaders.iter().map(|parsed| &parsed.shader).filter(|it| it.exports_memory())
    {
        let before = written.len();
        let mut add = |range: GuestRange| written.push(range);
        if used
            .as_ref()
            .and_then(|used| shader.footprint().export_ranges(registers, used, &mut add))
            .is_none()
        {
            written.truncate(before);
            written.extend(shader.export_ranges(registers));
        }
    }
    mirror.begin_exports(gpu, written, can_be_joined)
}

/// After the draw has been encoded.
#[cold]
pub(super) fn end(Resources { gpu, mirror, .. }: &mut Resources) {
    mirror.end_exports(&mut gpu.encoder);
}

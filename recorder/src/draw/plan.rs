//! Whether a draw is worth drawing, with which shaders, and over which pixels.

use xenos_emu_gpu::edram::{GuestRect, TargetUse};
use xenos_emu_gpu::record::Draw;
use xenos_emu_gpu::registers::{PaClClipCntl, RegisterFile, VgtOutputPathCntl};
use xenos_emu_gpu::state::{GpuState, Group};
use xenos_emu_gpu::types::{OutputPath, ShaderStage};
use xenos_emu_gpu::warnings::Warning;

use super::indices::Vertices;
use super::shaders::Program;
use super::{Drawer, HostViewport, Outcome, Outputs, Primitive, Shaders, bounds, outputs};
use crate::gpu::Gpu;
use crate::resources::Resources;
use crate::settings::Skip;

/// A draw that is worth drawing, as the steps after [`Drawer::plan`] need it.
pub(super) struct Plan<'a> {
    pub vertex: &'a Program,
    /// Absent if the draw needs none.
    pub pixel: Option<&'a Program>,
    pub primitive: Primitive,
    pub outputs: Outputs,
    pub outputs_version: u64,
    /// The pixels that it may touch; empty if only its vertex shader's exports matter.
    pub area: GuestRect,
}

impl Plan<'_> {
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        std::iter::once(self.vertex).chain(self.pixel)
    }

    pub fn exports(&self) -> bool {
        self.programs().any(|program| program.shader.exports_memory())
    }

    pub fn exports_depth(&self) -> bool {
        self.pixel.is_some_and(|pixel| pixel.shader.writes_depth())
    }
}

impl Drawer {
    /// Finds the shaders and what the draw writes, or why it goes no further.
    #[inline]
    pub(super) fn plan<'a>(
        &mut self,
        gpu: &mut Gpu,
        state: &GpuState,
        shaders: &'a Shaders,
        draw: &Draw,
    ) -> Result<Plan<'a>, Outcome> {
        let registers = &state.registers;
        let primitive = primitive_of(gpu, registers, draw).ok_or(Outcome::Skipped)?;
        let vertex = shaders.get(ShaderStage::Vertex, &gpu.warnings).ok_or(Outcome::Skipped)?;
        let pixel = match outputs::shades_pixels(registers) && shaders.is_loaded(ShaderStage::Pixel)
        {
            true => Some(shaders.get(ShaderStage::Pixel, &gpu.warnings).ok_or(Outcome::Skipped)?),
            false => None,
        };
        let inputs = (state.epoch_of(Outputs::READS) + shaders.epoch(), primitive.has_faces());
        let outputs = self.outputs.get(&mut gpu.memos, inputs, || {
            Outputs::derive(registers, pixel.map(|it| &*it.shader), primitive.has_faces())
        });
        let mut plan = Plan {
            vertex,
            pixel: pixel.filter(|_| outputs.value.runs_pixel_shader),
            primitive,
            outputs: *outputs.value,
            outputs_version: outputs.version,
            area: GuestRect::default(),
        };
        if is_knocked_out(&gpu.settings.skip, &plan.outputs.targets) {
            return Err(Outcome::Skipped);
        }
        let pixels_matter = plan.outputs.writes_edram()
            || self.queries.is_counting()
            || plan.pixel.is_some_and(|pixel| pixel.shader.exports_memory());
        let viewport = self.viewport.get(&mut gpu.memos, viewport_inputs(state, &plan), || {
            HostViewport::derive(registers, plan.exports_depth(), self.largest_side)
        });
        if plan.outputs.rasterizes && pixels_matter {
            plan.area = viewport.value.area;
        }
        match plan.area.is_empty() && !vertex.shader.exports_memory() {
            true => Err(Outcome::Empty),
            false => Ok(plan),
        }
    }

    /// Cuts an unclipped draw's area to its vertices, where it would otherwise claim new tiles.
    #[inline]
    pub(super) fn tighten_area(
        &mut self,
        Resources { mirror, edram, .. }: &Resources,
        registers: &RegisterFile,
        plan: &mut Plan<'_>,
        vertices: &Vertices,
    ) {
        if !registers.get::<PaClClipCntl>().clip_disable()
            || vertices.count > bounds::MAX_VERTICES
            || vertices.restarts
            || edram.is_prepared(&plan.outputs.targets, plan.area)
            || self.reads.iter().any(|&range| mirror.is_gpu_written(range))
        {
            return;
        }
        let (memory, class) = (mirror.guest(), plan.primitive.class);
        let indices = self.indices.list(memory, vertices);
        if let Some(bounds) =
            bounds::of_vertices(&plan.vertex.shader, registers, memory, class, indices)
        {
            plan.area = plan.area.intersection(bounds);
        }
    }
}

#[inline]
fn viewport_inputs(state: &GpuState, plan: &Plan<'_>) -> (u64, bool) {
    (state.epoch_of(&[Group::Viewport, Group::Raster, Group::Targets]), plan.exports_depth())
}

#[inline]
fn primitive_of(gpu: &Gpu, registers: &RegisterFile, draw: &Draw) -> Option<Primitive> {
    let kind = draw.initiator.prim_type();
    let path = registers.get::<VgtOutputPathCntl>().path_select();
    if draw.initiator.is_explicit_major_mode() && path == OutputPath::Tessellation {
        gpu.warnings.raise(Warning::Tessellation, || format!("a tessellated {kind:?} was skipped"));
        return None;
    }
    let primitive = Primitive::of(kind, gpu.device.capabilities().triangle_fans);
    if primitive.is_none() {
        gpu.warnings
            .raise(Warning::BadDraw, || format!("a draw of primitive type {kind:?} was skipped"));
    }
    primitive
}

#[inline]
fn is_knocked_out(skip: &Skip, targets: &TargetUse) -> bool {
    let Skip::Target(tile) = *skip else { return false };
    let colors = targets.colors.iter().flatten().map(|color| color.0);
    colors.chain(targets.depth.map(|depth| depth.0)).any(|base| u32::from(base) == tile)
}

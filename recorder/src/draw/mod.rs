//! The draw path: from a draw record and the registers to host commands.

mod bounds;
mod census;
mod constants;
mod fixed;
mod geometry;
mod indices;
mod outputs;
mod pipeline;
mod plan;
mod primitive;
mod rendering;
mod sent;
mod shaders;
mod stage_textures;
mod viewport;

use xenos_emu_gpu::edram::GuestRect;
use xenos_emu_gpu::record::{Batch, Draw};
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::state::{GpuState, Group};
use xenos_submitter::{Access, Binding, BufferView, DescriptorSet, Memory, RenderingEnd, Ring, vk};

use census::Census;
use constants::Constants;
use geometry::Geometry;
use indices::{IndexStage, Source, Vertices};
pub(crate) use outputs::Outputs;
use pipeline::PipelineChoice;
use plan::{Plan, Planner};
pub(crate) use primitive::Primitive;
use rendering::{Rendering, Request};
use sent::Sent;
use shaders::Programs;
pub(crate) use shaders::{Shaders, report_bad_shader};
use stage_textures::StageTextures;
pub(crate) use viewport::HostViewport;

use crate::Result;
use crate::edram::HostFormats;
use crate::pipelines::Pipelines;
use crate::queries::Queries;
use crate::resources::Resources;

/// A quarter of it holds the most that one draw stages: 65,535 indices of a fan, as a list.
const STAGED_INDEX_BYTES: u64 = 4 << 20;
/// The state that a plan and a rendering depend on. Most draws change none of it.
const FIXED_GROUPS: &[Group] = &[
    Group::Targets,
    Group::Viewport,
    Group::Raster,
    Group::DepthStencil,
    Group::Blend,
    Group::Index,
    Group::ClipPlanes,
];

/// What became of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Drawn,
    /// It could not have written anything.
    Empty,
    /// It was faulty or knocked out.
    Skipped,
}

pub(crate) struct Drawer {
    pub pipelines: Pipelines,
    pub queries: Queries,
    formats: HostFormats,
    planner: Planner,
    census: Census,
    indices: IndexStage,
    staged_indices: Ring,
    geometry: Geometry,
    textures: [StageTextures; 2],
    rendering: Rendering,
    pipeline: PipelineChoice,
    constants: Constants,
    shared_set: DescriptorSet,
    _memory_views: [BufferView; 2],
    sent: Sent,
}

impl Drawer {
    pub fn new(Resources { gpu, mirror, .. }: &Resources) -> Result<Self> {
        let (device, formats) = (&gpu.device, HostFormats::new(&gpu.device, &gpu.settings));
        let usage = vk::BufferUsageFlags::INDEX_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
        let staged_indices =
            Ring::new(device, "indices", STAGED_INDEX_BYTES, usage, Memory::Upload)?;
        let constants = Constants::new(gpu)?;
        let [lower, upper] = mirror.texel_views(device.capabilities().large_texel_buffers)?;
        let shared = [
            Binding::DynamicUniformBuffer(constants.descriptor_range()),
            Binding::UniformTexelBuffer(&lower),
            Binding::StorageTexelBuffer(&lower),
            Binding::ReadBuffer(staged_indices.buffer().whole()),
            Binding::UniformTexelBuffer(&upper),
            Binding::StorageTexelBuffer(&upper),
        ];
        Ok(Self {
            pipelines: Pipelines::new(gpu, formats, shared.each_ref().map(Binding::kind)),
            queries: Queries::new(mirror.guest().clone(), gpu.scale()),
            formats,
            planner: Planner::new(gpu),
            census: Census::default(),
            indices: IndexStage::new(device.capabilities().full_index_range),
            geometry: Geometry::default(),
            textures: [StageTextures::new(), StageTextures::new()],
            rendering: Rendering::new(formats),
            pipeline: PipelineChoice::new(),
            shared_set: DescriptorSet::new(device, &shared)?,
            staged_indices,
            constants,
            _memory_views: [lower, upper],
            sent: Sent::default(),
        })
    }

    /// Records one draw.
    #[inline(always)]
    pub fn draw(
        &mut self,
        resources: &mut Resources,
        state: &mut GpuState,
        shaders: &Shaders,
        record: (&Batch, &Draw),
    ) -> Result<Outcome> {
        // What it writes, and from which vertices.
        let Resources { gpu, mirror, .. } = &mut *resources;
        let shades_pixels = outputs::shades_pixels(&state.registers);
        let Some(mut programs) = shaders.programs(shades_pixels, &gpu.warnings) else {
            return Ok(Outcome::Skipped);
        };
        let planned = match self.planner.plan(gpu, state, programs, self.queries.is_counting()) {
            Ok(planned) => planned,
            Err(outcome) => return Ok(outcome),
        };
        let plan = planned.value;
        programs.pixel = programs.pixel.filter(|_| plan.outputs.runs_pixel_shader);
        let changed_slots = state.take_dirty_fetch_slots();
        self.textures.iter_mut().for_each(|stage| stage.expire(changed_slots));
        self.census.count(&mut gpu.stats, (state, shaders), programs, changed_slots);
        let registers = &state.registers;
        let vertices =
            self.indices.prepare(&mut gpu.memos, mirror, registers, record, plan.primitive);
        if vertices.primitive.expansion.host_vertices(vertices.count) == 0 {
            return Ok(Outcome::Empty);
        }

        // What it reads. Each of these steps may end the open rendering.
        gpu.encoder.make_room()?;
        self.constants.make_room(gpu)?;
        self.geometry.upload(resources, registers, programs, &vertices)?;
        let mut request = Request::new(state, &planned, &vertices);
        if !plan.is_clipped && !self.rendering.has_met(resources, &request) {
            let source = (&mut self.indices, &self.geometry, &vertices);
            request.area = tight_area(resources, registers, (plan, programs), source);
            if request.area.is_empty() && !programs.vertex.shader.exports_memory() {
                return Ok(Outcome::Empty);
            }
        }
        stage_textures::bind(&mut self.textures, resources, registers, programs)?;
        let mut staged_at = 0;
        if vertices.source == Source::Staged {
            let bytes = bytemuck::cast_slice(self.indices.staged());
            staged_at = self.staged_indices.push(&mut resources.gpu.encoder, bytes, 4)? as u32;
        }
        if plan.exports {
            begin_exports(resources, registers, programs)?;
        }

        // Its rendering and its pipeline.
        if !self.rendering.prepare(resources, &mut self.sent, (state, plan), &request)? {
            return Ok(Outcome::Skipped);
        }
        let (exports, msaa) = (plan.exports, plan.outputs.targets.msaa);
        let (gpu, shape, textures) = (&mut resources.gpu, self.rendering.shape(), &self.textures);
        let inputs = pipeline::Inputs { state, shaders, programs, plan, shape, textures };
        let Some(pipeline) = self.pipeline.choose(&mut gpu.memos, &mut self.pipelines, &inputs)?
        else {
            return Ok(Outcome::Skipped);
        };
        gpu.encoder.bind_pipeline(self.pipelines.slot(pipeline));

        // Its constants, its descriptors, and the draw itself.
        let system = self.rendering.system_constants();
        let parameters = self.constants.write(resources, state, programs, &self.textures, system);
        let Resources { gpu, mirror, .. } = &mut *resources;
        mirror.read_by_draw(&mut gpu.encoder, &self.geometry.ranges);
        self.sent.shared_set(&mut gpu.encoder, &self.shared_set, self.constants.window_offset());
        if self.queries.is_counting() {
            let host_samples = self.formats.samples(msaa).mask.count_ones();
            Queries::count_draw(&mut gpu.encoder, msaa.count(), host_samples);
        }
        self.sent.textures(resources, &self.textures);
        self.sent.draw(resources, &vertices, (self.staged_indices.buffer(), staged_at), parameters);
        if exports {
            end_exports(resources);
        }
        Ok(Outcome::Drawn)
    }
}

/// An unclipped draw's area, cut to its vertices where it would otherwise claim new tiles.
#[inline(never)]
fn tight_area(
    Resources { mirror, edram, .. }: &Resources,
    registers: &RegisterFile,
    (plan, programs): (&Plan, Programs<'_>),
    (indices, geometry, vertices): (&mut IndexStage, &Geometry, &Vertices),
) -> GuestRect {
    if vertices.count > bounds::MAX_VERTICES
        || vertices.restarts
        || edram.is_prepared(&plan.outputs.targets, plan.area)
        || geometry.ranges.iter().any(|&range| mirror.is_gpu_written(range))
    {
        return plan.area;
    }
    let (memory, class) = (mirror.guest(), vertices.primitive.class);
    let indices = indices.list(memory, vertices);
    bounds::of_vertices(&programs.vertex.shader, registers, memory, class, indices)
        .map_or(plan.area, |bounds| plan.area.intersection(bounds))
}

#[cold]
fn begin_exports(
    Resources { gpu, mirror, .. }: &mut Resources,
    registers: &RegisterFile,
    programs: Programs<'_>,
) -> Result<()> {
    // The shader may write anywhere in its view of memory, as far as Vulkan can tell.
    gpu.encoder.end_rendering(RenderingEnd::MemoryWrite);
    let mut ranges = programs.iter().flat_map(|program| program.shader.export_ranges(registers));
    ranges.try_for_each(|range| mirror.begin_export(gpu, range))
}

#[cold]
fn end_exports(Resources { gpu, mirror, .. }: &mut Resources) {
    gpu.encoder.use_buffer(mirror.buffer(), Access::Write);
    gpu.encoder.end_rendering(RenderingEnd::MemoryWrite);
}

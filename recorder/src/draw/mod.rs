//! The draw path: from a draw record and the registers to host commands.

mod bounds;
mod changes;
mod constants;
mod fixed;
mod indices;
mod outputs;
mod plan;
mod primitive;
mod sent;
mod shaders;
mod stage_textures;
mod viewport;

use xenos_emu_gpu::edram::{GuestRect, TargetUse};
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::record::{Batch, Draw};
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::state::{GpuState, Group};
use xenos_shader_xlate::abi::{HostView, SystemConstants};
use xenos_submitter::{Access, Binding, BufferView, DescriptorSet, Memory, RenderingEnd, Ring, vk};

use constants::Constants;
use fixed::FixedFunction;
use indices::{IndexStage, Source, Vertices};
pub(crate) use outputs::Outputs;
use plan::Plan;
pub(crate) use primitive::Primitive;
use sent::Sent;
pub(crate) use shaders::{Shaders, report_bad_shader};
use stage_textures::StageTextures;
pub(crate) use viewport::HostViewport;

use crate::Result;
use crate::edram::{BoundTargets, HostFormats, TargetLayout};
use crate::gpu::Gpu;
use crate::memo::{Memo, MemoKind};
use crate::pipelines::{PipelineId, PipelineKey, PipelineRequest, Pipelines};
use crate::queries::Queries;
use crate::resources::Resources;

/// A quarter of it holds the most that one draw stages: 65,535 indices of a fan, as a list.
const STAGED_INDEX_BYTES: u64 = 4 << 20;
const SYSTEM_READS: &[Group] = &[
    Group::Index,
    Group::Viewport,
    Group::ClipPlanes,
    Group::Raster,
    Group::Blend,
    Group::Targets,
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

#[derive(PartialEq)]
struct PipelineInputs {
    shaders: [u64; 2],
    /// The epochs and versions, which only rise, so that their sum stands for them all.
    versions: u64,
    primitive: Primitive,
    layout: TargetLayout,
}

pub(crate) struct Drawer {
    pub pipelines: Pipelines,
    pub queries: Queries,
    formats: HostFormats,
    /// The longest side of a viewport, in guest pixels.
    largest_side: u32,
    indices: IndexStage,
    staged_indices: Ring,
    textures: [StageTextures; 2],
    constants: Constants,
    shared_set: DescriptorSet,
    _memory_views: [BufferView; 2],
    outputs: Memo<(u64, bool), Outputs>,
    viewport: Memo<(u64, bool), HostViewport>,
    fixed: Memo<(u64, bool), FixedFunction>,
    system: Memo<u64, SystemConstants>,
    pipeline: Memo<PipelineInputs, Option<PipelineId>>,
    sent: Sent,
    /// The guest memory that the draw in hand reads as indices and vertices.
    reads: Vec<GuestRange>,
    /// The epochs of the shaders and of the fixed-function state at the last draw, for the census.
    last_epochs: [u64; 2],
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
        let [width, height] = device.limits().max_viewport_dimensions;
        Ok(Self {
            pipelines: Pipelines::new(gpu, formats, shared.each_ref().map(Binding::kind)),
            queries: Queries::new(mirror.guest().clone(), gpu.scale()),
            formats,
            largest_side: width.min(height) / gpu.scale().get(),
            indices: IndexStage::new(device.capabilities().full_index_range),
            textures: [StageTextures::new(), StageTextures::new()],
            shared_set: DescriptorSet::new(device, &shared)?,
            staged_indices,
            constants,
            _memory_views: [lower, upper],
            outputs: Memo::new(MemoKind::Targets),
            viewport: Memo::new(MemoKind::Viewport),
            fixed: Memo::new(MemoKind::DynamicState),
            system: Memo::new(MemoKind::SystemConstants),
            pipeline: Memo::new(MemoKind::Pipeline),
            sent: Sent::default(),
            reads: Vec::new(),
            last_epochs: [0; 2],
        })
    }

    /// Records one draw. The steps before the rendering is opened may each end the one before.
    #[inline]
    pub fn draw(
        &mut self,
        resources: &mut Resources,
        state: &mut GpuState,
        shaders: &Shaders,
        record: (&Batch, &Draw),
    ) -> Result<Outcome> {
        let mut plan = match self.plan(&mut resources.gpu, state, shaders, record.1) {
            Ok(plan) => plan,
            Err(outcome) => return Ok(outcome),
        };
        self.take_changes(&mut resources.gpu, state, shaders, &plan);
        let (state, Resources { gpu, mirror, .. }) = (&*state, &mut *resources);
        let vertices =
            self.indices.prepare(&mut gpu.memos, mirror, &state.registers, record, plan.primitive);
        if vertices.primitive.expansion.host_vertices(vertices.count) == 0 {
            return Ok(Outcome::Empty);
        }
        plan.primitive = vertices.primitive;

        gpu.encoder.make_room()?;
        self.constants.make_room(gpu)?;
        self.upload_geometry(resources, &state.registers, &plan, &vertices)?;
        self.tighten_area(resources, &state.registers, &mut plan, &vertices);
        if plan.area.is_empty() && !plan.vertex.shader.exports_memory() {
            return Ok(Outcome::Empty);
        }
        self.bind_textures(resources, &state.registers, &plan)?;
        let staged_at = self.stage_indices(&mut resources.gpu, &vertices)?;
        if plan.exports() {
            begin_exports(resources, &state.registers, &plan)?;
        }
        let Some(targets) = open_rendering(resources, &plan)? else { return Ok(Outcome::Skipped) };
        let Some(pipeline) =
            self.choose_pipeline(&mut resources.gpu, state, &plan, targets.layout)?
        else {
            return Ok(Outcome::Skipped);
        };

        resources.gpu.encoder.bind_pipeline(self.pipelines.slot(pipeline));
        resources.mirror.read_by_draw(&mut resources.gpu.encoder, &self.reads);
        self.send(resources, state, &plan, &vertices, (targets, staged_at));
        if plan.exports() {
            let Resources { gpu, mirror, .. } = resources;
            gpu.encoder.use_buffer(mirror.buffer(), Access::Write);
            gpu.encoder.end_rendering(RenderingEnd::MemoryWrite);
        }
        Ok(Outcome::Drawn)
    }

    #[inline]
    fn upload_geometry(
        &mut self,
        Resources { gpu, mirror, .. }: &mut Resources,
        registers: &RegisterFile,
        plan: &Plan<'_>,
        vertices: &Vertices,
    ) -> Result<()> {
        self.reads.clear();
        for program in plan.programs() {
            let slots = program.shader.vertex_slots().iter();
            self.reads.extend(slots.map(|&slot| registers.vertex_fetch(slot.into()).range()));
        }
        if let Source::Guest(buffer) = vertices.source {
            self.reads.push(buffer.range);
        }
        self.reads.iter().try_for_each(|&range| mirror.require(gpu, range))
    }

    #[inline]
    fn bind_textures(
        &mut self,
        resources: &mut Resources,
        registers: &RegisterFile,
        plan: &Plan<'_>,
    ) -> Result<()> {
        // Binding one texture can evict or replace another of the same draw. The cache spares
        // those that it has just bound, so this settles.
        loop {
            let generation = resources.textures.generation();
            for (stage, program) in self.textures.iter_mut().zip([Some(plan.vertex), plan.pixel]) {
                stage.update(
                    resources,
                    registers,
                    program.map_or(&[], |it| it.shader.textures()),
                )?;
            }
            if generation == resources.textures.generation() {
                return Ok(());
            }
        }
    }

    #[inline]
    fn stage_indices(&mut self, gpu: &mut Gpu, vertices: &Vertices) -> Result<u32> {
        if vertices.source != Source::Staged {
            return Ok(0);
        }
        let bytes = bytemuck::cast_slice(self.indices.staged());
        Ok(self.staged_indices.push(&mut gpu.encoder, bytes, 4)? as u32)
    }

    #[inline]
    fn choose_pipeline(
        &mut self,
        gpu: &mut Gpu,
        state: &GpuState,
        plan: &Plan<'_>,
        layout: TargetLayout,
    ) -> Result<Option<PipelineId>> {
        let [vertex_textures, pixel_textures] = &self.textures;
        let inputs = PipelineInputs {
            shaders: [plan.vertex.shader.hash(), plan.pixel.map_or(0, |it| it.shader.hash())],
            versions: state.epoch_of(PipelineKey::READS)
                + plan.outputs_version
                + vertex_textures.versions.variants
                + pixel_textures.versions.variants
                + self.pipelines.generation(),
            primitive: plan.primitive,
            layout,
        };
        let mut failure = None;
        let pipeline = self.pipeline.get(&mut gpu.memos, inputs, || {
            let request = PipelineRequest {
                registers: &state.registers,
                vertex: (&plan.vertex.shader, vertex_textures.variants()),
                pixel: plan.pixel.map(|pixel| (&pixel.shader, pixel_textures.variants())),
                color_masks: plan.outputs.color_masks,
                class: plan.primitive.class,
                expansion: plan.primitive.expansion,
                layout,
            };
            self.pipelines.get(&request).map_err(|error| failure = Some(error)).ok().flatten()
        });
        failure.map_or(Ok(*pipeline.value), Err)
    }

    /// Writes the constants, the state that has changed, and the draw itself.
    #[inline]
    fn send(
        &mut self,
        resources: &mut Resources,
        state: &GpuState,
        plan: &Plan<'_>,
        vertices: &Vertices,
        (targets, staged_at): (BoundTargets, u32),
    ) {
        let (gpu, registers) = (&mut resources.gpu, &state.registers);
        let (scale, has_faces) = (gpu.scale(), plan.primitive.has_faces());
        let (msaa, viewport) = (plan.outputs.targets.msaa, self.viewport.last());
        let sample_mask = self.formats.samples(msaa).mask;
        let inputs = (state.epoch_of(FixedFunction::READS) + plan.outputs_version, has_faces);
        let fixed = self.fixed.get(&mut gpu.memos, inputs, || {
            FixedFunction::derive(registers, plan.outputs.tests, has_faces, scale)
        });
        let system = self.system.get(&mut gpu.memos, state.epoch_of(SYSTEM_READS), || {
            let HostViewport { rect, ndc_scale, ndc_offset, .. } = *viewport.value;
            let viewport_size = [rect.width() as f32, rect.height() as f32];
            let view =
                HostView { ndc_scale, ndc_offset, viewport_size, scale: scale.get(), sample_mask };
            SystemConstants::new(registers, &view)
        });
        let parameters =
            self.constants.write(gpu, state, (plan.vertex, plan.pixel), &self.textures, system);

        let (encoder, sent) = (&mut gpu.encoder, &mut self.sent);
        sent.follow(encoder);
        sent.viewport(
            encoder,
            &viewport,
            scale,
            scale.to_host(plan.area).intersection(targets.extent),
        );
        sent.fixed_function(encoder, &fixed, vertices, plan.area.is_empty());
        sent.shared_set(encoder, &self.shared_set, self.constants.window_offset());
        self.queries.count_draw(encoder, msaa.count(), sample_mask.count_ones());
        sent.textures(resources, &self.textures);
        sent.draw(resources, vertices, (self.staged_indices.buffer(), staged_at), parameters);
    }
}

#[cold]
fn begin_exports(
    Resources { gpu, mirror, .. }: &mut Resources,
    registers: &RegisterFile,
    plan: &Plan<'_>,
) -> Result<()> {
    let mut ranges = plan.programs().flat_map(|program| program.shader.export_ranges(registers));
    ranges.try_for_each(|range| mirror.begin_export(gpu, range))
}

#[inline]
fn open_rendering(
    Resources { gpu, edram, .. }: &mut Resources,
    plan: &Plan<'_>,
) -> Result<Option<BoundTargets>> {
    if plan.area.is_empty() {
        // Only the vertex shader's exports matter, but Vulkan draws only inside a rendering.
        let none = TargetUse {
            pitch: 1,
            colors: [None; 4],
            depth: None,
            depth_written: false,
            ..plan.outputs.targets
        };
        return edram.prepare(gpu, &none, GuestRect::of_size(1, 1));
    }
    edram.prepare(gpu, &plan.outputs.targets, plan.area)
}

//! The draw path: from a draw record and the registers to host commands.
//!
//! [`DrawSteps::record`] is the list of steps. Most draws take a shorter way, in [`series`].

mod area;
mod bands;
mod bound_state;
mod buffer_reads;
mod change_counts;
mod constants;
mod corners;
mod coverage;
mod current;
mod dynamic_state;
mod exports;
mod extents;
mod host_state;
mod indices;
mod inspect;
mod interlock;
mod outputs;
mod overwrite;
mod pipeline;
mod plan;
mod positions;
mod primitive;
mod rendering;
mod resolve;
mod screen;
mod series;
mod shaders;
mod shared_set;
mod staging;
mod system_constants;
mod textures;
mod unclipped_extent;
mod viewport;

use xenos_emu_gpu::record::{Batch, Draw};
use xenos_emu_gpu::state::GpuState;

use area::AreaStep;
use bound_state::{BoundState, DrawState};
use buffer_reads::BufferReads;
use constants::{ConstantRing, Sources};
use current::{CurrentDraw, Dropped};
use extents::Extents;
use host_state::HostState;
use indices::{IndexOrigin, IndexStep, Vertices};
pub use inspect::DrawPlan;
use plan::Planner;
use positions::KnownPositions;
pub use resolve::ResolveDraw;
pub(crate) use screen::{PLACEMENT, ScenePart, band_origin, band_scissor};
use series::Series;
pub(crate) use shaders::{DrawShaders, LoadedShaders, ShaderCache};
use shared_set::SharedSet;
use textures::DrawTextures;

use crate::Result;
use crate::gpu::Gpu;
use crate::memo::{Input, MemoKind};
use crate::pipeline_store::Entry;
use crate::pipelines::Pipelines;
use crate::queries::Queries;
use crate::resources::Resources;

/// What became of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Drawn,
    /// It could not have written anything.
    Empty,
    /// It was faulty or knocked out.
    Skipped,
    /// A clear took its place.
    Cleared,
}

/// Everything that the draw path keeps from one draw to the next.
pub(crate) struct DrawContext {
    pub queries: Queries,
    pub extents: Extents,
    steps: DrawSteps,
    /// That of the last draw, if it was recorded and can have one.
    series: Option<Series>,
}

/// What each step derived for the last draw.
struct DrawSteps {
    planner: Planner,
    indices: IndexStep,
    vertices: Vertices,
    reads: BufferReads,
    positions: KnownPositions,
    area: AreaStep,
    textures: DrawTextures,
    host_state: HostState,
    constants: ConstantRing,
    bound: BoundState,
}

impl DrawContext {
    pub fn new(Resources { gpu, mirror, edram, .. }: &mut Resources) -> Result<Self> {
        let (indices, constants) = (IndexStep::new(gpu)?, ConstantRing::new(gpu)?);
        let extents = Extents::new(gpu)?;
        let shared = SharedSet::new(gpu, mirror, edram, &constants, &indices, &extents)?;
        let bound = BoundState::new(gpu, shared.set, indices.staging_buffer().clone())?;
        let pipelines = Pipelines::new(gpu, shared.layout, edram.output_merger());
        let steps = DrawSteps {
            planner: Planner::for_device(gpu, edram.output_merger()),
            indices,
            vertices: Vertices::default(),
            reads: BufferReads::default(),
            positions: KnownPositions::default(),
            area: AreaStep::default(),
            textures: DrawTextures::default(),
            host_state: HostState::new(pipelines, edram),
            constants,
            bound,
        };
        let queries = Queries::new(gpu.scale());
        Ok(Self { queries, extents, steps, series: None })
    }

    /// Records one draw, whose register changes `state` has.
    #[inline(always)]
    pub fn draw(
        &mut self,
        resources: &mut Resources,
        state: &mut GpuState,
        shaders: &ShaderCache,
        batch: &Batch,
        record: &Draw,
    ) -> Result<Outcome> {
        self.series = None;
        let shader_loads = shaders.loads();
        let Some(shaders) = shaders.for_draw(&state.registers, &resources.gpu.warnings) else {
            return Ok(Outcome::Skipped);
        };
        let (counts_samples, extent_slot) =
            (self.queries.is_counting(), self.extents.current_slot());
        let draw = &mut CurrentDraw {
            resources,
            state,
            shaders,
            batch,
            record,
            counts_samples,
            extent_slot,
        };
        match self.steps.record(draw) {
            Ok(false) => {}
            Ok(true) => self.series = Series::after(draw, shader_loads),
            Err(Dropped::Empty) => return Ok(Outcome::Empty),
            Err(Dropped::Skipped) => return Ok(Outcome::Skipped),
            Err(Dropped::Cleared { samples }) => {
                self.queries.count_known(samples);
                return Ok(Outcome::Cleared);
            }
            Err(Dropped::Failed(error)) => return Err(*error),
        }
        if extent_slot != 0 {
            let plan = self.steps.planner.last();
            self.extents.end_draw(&mut draw.resources.gpu, &draw.state.registers, plan);
        }
        let Gpu { memos, stats, .. } = &mut draw.resources.gpu;
        memos.count(MemoKind::Series, false);
        change_counts::count(
            stats,
            memos.take_changes(),
            draw.shaders,
            self.steps.textures.take_changed_slots(),
        );
        Ok(Outcome::Drawn)
    }

    pub fn end_frame(&mut self, gpu: &mut Gpu) {
        self.pipelines().end_frame(gpu);
        gpu.memos.mark(Input::PipelineCache);
    }

    pub fn positions(&mut self) -> &mut KnownPositions {
        &mut self.steps.positions
    }

    pub fn pipelines(&mut self) -> &mut Pipelines {
        &mut self.steps.host_state.pipelines
    }

    /// Forgets every pipeline, and starts to build those of a store.
    pub fn build_stored(&mut self, gpu: &mut Gpu, entries: &[Entry]) {
        self.pipelines().clear();
        self.pipelines().build_stored(entries);
        gpu.memos.mark(Input::PipelineCache);
    }
}

impl DrawSteps {
    /// Tells whether the draw needed nothing that a series leaves out.
    #[inline(always)]
    fn record(&mut self, draw: &mut CurrentDraw<'_>) -> Result<bool, Dropped> {
        self.textures.look_ahead(draw);

        // What it writes, and from which vertices.
        self.planner.plan_draw(draw)?;
        let plan = self.planner.last();
        self.indices.prepare(draw, &plan.primitive, &mut self.vertices)?;
        let vertices = &mut self.vertices;

        // What it reads. Each of these may end the open rendering.
        draw.resources.gpu.encoder.make_room()?;
        self.constants.make_room(&mut draw.resources.gpu)?;
        self.reads.upload(draw, vertices, &mut self.indices)?;
        if overwrite::is_candidate(draw, plan, vertices, &self.reads) {
            let indices = self.indices.list(draw.resources.mirror.guest(), vertices);
            overwrite::take_shortcuts(draw, plan, indices, &mut self.positions)?;
        }
        let area = self.area.update(draw, plan, vertices, &self.reads, &mut self.indices)?;
        self.textures.bind(draw)?;
        self.indices.place(draw, vertices)?;
        if plan.exports {
            exports::begin(draw, vertices, &mut self.reads, &mut self.indices)?;
        }

        // How it is drawn.
        let host = &mut self.host_state;
        let pipeline = host.update(draw, &self.planner, vertices, &self.textures, area)?;
        let state = DrawState {
            pipeline: host.pipelines.slot(pipeline),
            dynamic_state: host.dynamic_state(),
            constant_window: self.constants.window_offset(),
            textures: &self.textures,
            vertices,
            query_tag: draw.counts_samples.then(|| Queries::tag(plan.sample_counts())),
            exports: plan.exports,
        };
        self.bound.bind(draw.resources, state);

        let ((system, edram), textures) = (host.constants(), &self.textures);
        self.constants.keeps_all_texture_parameters = host.pipelines.has_general_pipelines;
        let parameters = self.constants.write(draw, Sources { system, edram, textures, vertices });
        vertices.describe_indices(parameters);
        parameters.set_extent_slot(draw.extent_slot);

        let Resources { gpu, mirror, .. } = &mut *draw.resources;
        mirror.read_by_draw(&mut gpu.encoder, &self.reads.ranges);
        self.bound.draw(&mut gpu.encoder, parameters, vertices, false);
        if plan.exports {
            exports::end(draw.resources);
        }
        let is_staged = matches!(vertices.origin, IndexOrigin::Staged);
        Ok(area == plan.area
            && draw.extent_slot == 0
            && !(is_staged || plan.exports || plan.primitive.may_be_assembled))
    }
}

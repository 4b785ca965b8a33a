//! The steps that say how a draw is drawn. Most draws change nothing that any of them reads.

use xenos_emu_gpu::edram::GuestRect;
use xenos_shader_xlate::abi::{EdramConstants, SystemConstants};

use super::current::{CurrentDraw, Dropped};
use super::dynamic_state::{DYNAMIC_STATE, DynamicState};
use super::indices::Vertices;
use super::interlock::{EDRAM_CONSTANTS, InterlockStep};
use super::pipeline::PipelineStep;
use super::plan::Planner;
use super::rendering::{RENDERING, RenderingStep};
use super::system_constants::{SYSTEM_CONSTANTS, SystemConstantsStep};
use super::textures::DrawTextures;
use crate::edram::{BoundTargets, Edram};
use crate::memo::{Input, MemoKind, Step};
use crate::pipelines::{PipelineId, Pipelines};

/// All but the pipeline, which changes far more often.
const HOST_STATE: Step = Step {
    memo: MemoKind::HostState,
    reads: (RENDERING.reads.with(DYNAMIC_STATE.reads))
        .with(SYSTEM_CONSTANTS.reads.with(EDRAM_CONSTANTS.reads)),
    result: Input::HostState,
};

#[derive(Default)]
struct Steps {
    rendering: RenderingStep,
    dynamic_state: DynamicState,
    system_constants: SystemConstantsStep,
    interlock: Option<Box<InterlockStep>>,
}

pub(super) struct HostState {
    pub pipelines: Pipelines,
    steps: Steps,
    targets: BoundTargets,
    pipeline: PipelineStep,
}

impl HostState {
    pub fn new(pipelines: Pipelines, edram: &Edram) -> Self {
        let steps = Steps { interlock: InterlockStep::new(edram), ..Steps::default() };
        Self {
            pipelines,
            steps,
            targets: BoundTargets::default(),
            pipeline: PipelineStep::default(),
        }
    }

    /// Leaves a rendering open for the draw.
    #[inline(always)]
    pub fn update(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        planner: &Planner,
        vertices: &Vertices,
        textures: &DrawTextures,
        area: GuestRect,
    ) -> Result<PipelineId, Dropped> {
        self.steps.rendering.notice_loss(draw.resources);
        let Self { pipelines, steps, targets, pipeline } = self;
        HOST_STATE.try_run(draw, targets, |draw| steps.run(draw, planner, vertices, area))?;
        let chosen = pipeline.choose(draw, pipelines, planner.last(), vertices, textures, targets);
        chosen.ok_or(Dropped::Skipped)
    }

    #[inline(always)]
    pub fn dynamic_state(&self) -> &DynamicState {
        &self.steps.dynamic_state
    }

    /// The fixed-function state that shaders apply.
    #[inline(always)]
    pub fn constants(&self) -> (&SystemConstants, Option<&EdramConstants>) {
        (&self.steps.system_constants.0, self.steps.interlock.as_ref().map(|it| &it.constants))
    }
}

impl Steps {
    #[inline(never)]
    fn run(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        planner: &Planner,
        vertices: &Vertices,
        area: GuestRect,
    ) -> Result<BoundTargets, Dropped> {
        let plan = planner.last();
        let targets = self.rendering.open(draw, plan, area)?;
        self.dynamic_state.update(draw, plan, planner.merger(), vertices, area, &targets);
        self.system_constants.update(draw, plan);
        self.interlock.iter_mut().for_each(|step| step.update(draw, plan));
        Ok(targets)
    }
}

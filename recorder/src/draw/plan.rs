//! Whether a draw is worth drawing, what it writes, and over which pixels. It needs no device.

use std::convert::Infallible;
use std::sync::Arc;

use xenos_emu_gpu::edram::{GuestRect, TargetUse, scissor};
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::{OutputPath, PrimitiveType};
use xenos_emu_gpu::warnings::{Warning, Warnings};

use super::bands::Bands;
use super::current::{CurrentDraw, Dropped};
use super::outputs::{Outputs, SideEffects};
use super::primitive::Primitive;
use super::shaders::DrawShaders;
use super::viewport::HostViewport;
use crate::edram::{OutputMerger, ScreenLayout};
use crate::gpu::Gpu;
use crate::memo::{Input, Inputs, MemoControl, MemoKind, Step};
use crate::settings::Skip;

/// Titles mix strips and lists freely, and the rest of a plan is the same for both.
const PRIMITIVE: Step = Step {
    memo: MemoKind::Plan,
    reads: Inputs::of(&[Group::Raster, Group::Tessellation], &[Input::PrimitiveType]),
    result: Input::Plan,
};

const OUTPUTS: Step = Step {
    memo: MemoKind::Targets,
    reads: Inputs::of(
        &[Group::Targets, Group::WriteMasks, Group::Raster, Group::DepthStencil, Group::AlphaTest],
        &[Input::SideEffects, Input::Faces],
    ),
    result: Input::Outputs,
};

const VIEWPORT: Step = Step {
    memo: MemoKind::Viewport,
    reads: Inputs::of(
        &[Group::Viewport, Group::ClipControl, Group::Raster, Group::Targets],
        &[Input::Outputs],
    ),
    result: Input::Viewport,
};

/// It runs the two above.
const PLAN: Step = Step {
    memo: MemoKind::Plan,
    reads: OUTPUTS.reads.with(VIEWPORT.reads).with(Inputs::of(&[Group::Scissor], &[])),
    result: Input::Plan,
};

/// What can change a plan or the shaders that run. Most draws make this one test.
const SETUP_READS: Inputs = PLAN
    .reads
    .with(PRIMITIVE.reads)
    .with(Inputs::of(&[Group::Program, Group::Flow], &[Input::Request]));

/// What the fixed-function state makes of a draw. It outlasts most changes of shader.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Plan {
    pub primitive: Primitive,
    pub outputs: Outputs,
    pub viewport: HostViewport,
    /// The pixels that it may touch; empty if only its vertex shader's exports matter.
    pub area: GuestRect,
    /// The host samples of each of them.
    pub sample_mask: u32,
    pub is_clipped: bool,
    /// Whether either shader exports memory.
    pub exports: bool,
    /// Whether it is drawn for all the bands of a scene at once.
    pub is_on_screen: bool,
    /// Whether it can write or count anything.
    pub has_effect: bool,
}

impl Plan {
    /// The samples of a pixel: the guest's, and the host's.
    pub fn sample_counts(&self) -> [u32; 2] {
        [self.outputs.targets.msaa.count(), self.sample_mask.count_ones()]
    }
}

/// Why a draw has no plan.
#[derive(Clone, Copy)]
pub(super) enum Unsupported {
    Tessellation,
    PrimitiveType,
}

/// What a draw asks for, beside its registers.
#[derive(Clone, Copy, Default, PartialEq)]
struct Request {
    vertex_shader: u64,
    pixel_shader: u64,
    /// The initiator, without what differs from draw to draw.
    primitive_type: u32,
    counts_samples: bool,
}

pub(super) struct Planner {
    plan: Plan,
    request: Request,
    effects: SideEffects,
    primitive_type: u32,
    has_faces: bool,
    loaded_vertex_shader: u64,
    /// The hashes of the shaders that run; 0 for none.
    running: [u64; 2],
    /// Whether a draw without a pixel shader runs only a part of its vertex shader.
    trims_shaders: bool,
    parts: PlanParts,
}

struct PlanParts {
    outputs: Outputs,
    viewport: HostViewport,
    bands: Bands,
    screen: Option<ScreenLayout>,
    first_row: u16,
    native_fans: bool,
    /// The longest side of a viewport, in guest pixels.
    largest_side: u32,
    merger: Arc<dyn OutputMerger>,
}

impl Planner {
    /// For a device that lacks nothing.
    pub fn new(merger: Arc<dyn OutputMerger>) -> Self {
        let (outputs, viewport) = Default::default();
        let parts = PlanParts {
            outputs,
            viewport,
            bands: Bands::default(),
            screen: None,
            first_row: 0,
            native_fans: true,
            largest_side: u16::MAX.into(),
            merger,
        };
        let (plan, request, effects, primitive_type, has_faces, running) = Default::default();
        Self {
            plan,
            request,
            effects,
            primitive_type,
            has_faces,
            running,
            loaded_vertex_shader: 0,
            trims_shaders: false,
            parts,
        }
    }

    pub fn for_device(gpu: &Gpu, merger: Arc<dyn OutputMerger>) -> Self {
        let ([width, height], mut planner) =
            (gpu.device.limits().max_viewport_dimensions, Self::new(merger));
        planner.parts.native_fans = gpu.device.capabilities().triangle_fans;
        planner.parts.largest_side = width.min(height) / gpu.scale().get();
        planner.trims_shaders = gpu.settings.trims_shaders();
        planner
    }

    /// Plans the draws that follow for a whole screen, or for EDRAM again.
    pub fn set_screen(&mut self, memos: &mut MemoControl, screen: Option<ScreenLayout>) {
        self.parts.screen = screen;
        memos.mark(Groups::of(&[Group::Scissor]));
    }

    /// The plan for the draw that `registers` hold. It leaves in `shaders` those that run.
    #[inline(always)]
    pub fn plan(
        &mut self,
        memos: &mut MemoControl,
        registers: &RegisterFile,
        shaders: &mut DrawShaders<'_>,
        counts_samples: bool,
    ) -> Result<&Plan, Unsupported> {
        let primitive_type = registers.get::<VgtDrawInitiator>().without_indices().into();
        let [vertex_shader, pixel_shader] = shaders.hashes();
        let request = Request { vertex_shader, pixel_shader, primitive_type, counts_samples };
        memos.observe(Input::Request, &mut self.request, request);
        let (holds, loaded) = (!memos.has_changed(SETUP_READS), *shaders);
        MemoKind::Setup.refresh(memos, holds, |memos| self.set_up(memos, registers, loaded))?;
        *shaders = self.running(loaded);
        Ok(&self.plan)
    }

    #[inline(always)]
    fn running<'a>(&self, loaded: DrawShaders<'a>) -> DrawShaders<'a> {
        match (self.plan.outputs.runs_pixel_shader, self.trims_shaders) {
            (true, _) => loaded,
            (false, true) => DrawShaders { vertex: loaded.vertex.for_depth_only(), pixel: None },
            (false, false) => DrawShaders { pixel: None, ..loaded },
        }
    }

    /// Tells whether it has found a change, apart from those that the steps find.
    #[inline(never)]
    fn set_up(
        &mut self,
        memos: &mut MemoControl,
        registers: &RegisterFile,
        shaders: DrawShaders<'_>,
    ) -> Result<bool, Unsupported> {
        let Request { vertex_shader: loaded, primitive_type, counts_samples, .. } = self.request;
        let effects = SideEffects::of(registers, shaders, counts_samples);
        let differs = memos.observe(Input::PrimitiveType, &mut self.primitive_type, primitive_type)
            | memos.observe(Input::SideEffects, &mut self.effects, effects);
        PRIMITIVE.try_run(memos, &mut self.plan.primitive, |_| self.parts.primitive(registers))?;
        let primitive = self.plan.primitive;
        memos.observe(Input::Faces, &mut self.has_faces, primitive.has_faces());
        let Ok(()) = PLAN.try_run(memos, &mut self.plan, |memos| {
            Ok::<_, Infallible>(self.parts.derive(memos, registers, effects, primitive))
        });
        let [vertex_shader, pixel_shader] = self.running(shaders).hashes();
        Ok(differs
            | memos.observe(Input::LoadedVertexShader, &mut self.loaded_vertex_shader, loaded)
            | memos.observe(Input::VertexShader, &mut self.running[0], vertex_shader)
            | memos.observe(Input::PixelShader, &mut self.running[1], pixel_shader))
    }

    /// That of the last draw.
    pub fn last(&self) -> &Plan {
        &self.plan
    }

    pub fn merger(&self) -> &dyn OutputMerger {
        &*self.parts.merger
    }

    /// The first step of a draw.
    #[inline(always)]
    pub(super) fn plan_draw(&mut self, draw: &mut CurrentDraw<'_>) -> Result<(), Dropped> {
        let Gpu { memos, warnings, settings, .. } = &mut draw.resources.gpu;
        memos.mark(draw.state.take_dirty_groups());
        match self.plan(memos, &draw.state.registers, &mut draw.shaders, draw.counts_samples) {
            Err(unsupported) => {
                Err(unsupported.report(warnings, draw.record.initiator.prim_type()))
            }
            Ok(plan) if !plan.has_effect && draw.extent_slot == 0 => Err(Dropped::Empty),
            Ok(plan) if is_knocked_out(&settings.skip, &plan.outputs.targets) => {
                Err(Dropped::Skipped)
            }
            Ok(_) => Ok(()),
        }
    }
}

impl PlanParts {
    fn primitive(&self, registers: &RegisterFile) -> Result<Primitive, Unsupported> {
        let initiator = registers.get::<VgtDrawInitiator>();
        let path = registers.get::<VgtOutputPathCntl>().path_select();
        let kind = initiator.prim_type();
        match initiator.is_explicit_major_mode() && path == OutputPath::Tessellation {
            true => Primitive::tessellated(kind, registers).ok_or(Unsupported::Tessellation),
            false => Primitive::of(kind, self.native_fans)
                .map(|primitive| primitive.rasterized(kind, registers))
                .ok_or(Unsupported::PrimitiveType),
        }
    }

    #[inline(never)]
    fn derive(
        &mut self,
        memos: &mut MemoControl,
        registers: &RegisterFile,
        effects: SideEffects,
        primitive: Primitive,
    ) -> Plan {
        OUTPUTS.run(memos, &mut self.outputs, || {
            Outputs::derive(registers, effects, primitive.has_faces())
        });
        let mut outputs = self.outputs;
        let first_row = self.bands.first_row(registers, &outputs.targets);
        memos.observe(Input::Outputs, &mut self.first_row, first_row);
        outputs.targets.first_row = first_row;
        VIEWPORT.run(memos, &mut self.viewport, || {
            let depth_scale = self.merger.depth_scale(registers);
            HostViewport::derive(registers, &outputs, depth_scale, self.largest_side)
        });

        let pixels_export = outputs.runs_pixel_shader && effects.pixel.exports_memory();
        let pixels_matter = outputs.rasterizes
            && (outputs.writes_edram() || effects.counts_samples || pixels_export);
        let surface = GuestRect::of_size(outputs.targets.pitch, u32::MAX);
        let scissor = scissor(registers).moved_down(first_row.into()).intersection(surface);
        let scissor = self.screen.map_or(scissor, |screen| screen.widen(scissor));
        let area = match pixels_matter {
            true => self.viewport.rect.intersection(scissor),
            false => GuestRect::default(),
        };
        Plan {
            primitive,
            outputs,
            viewport: self.viewport,
            area,
            sample_mask: self.merger.sample_mask(outputs.targets.msaa),
            is_clipped: !registers.get::<PaClClipCntl>().clip_disable(),
            exports: effects.vertex.exports_memory() || pixels_export,
            is_on_screen: self.screen.is_some(),
            has_effect: !area.is_empty() || effects.vertex.exports_memory(),
        }
    }
}

impl Unsupported {
    #[cold]
    fn report(self, warnings: &Warnings, kind: PrimitiveType) -> Dropped {
        match self {
            Self::Tessellation => warnings
                .raise(Warning::Tessellation, || format!("a tessellated {kind:?} was skipped")),
            Self::PrimitiveType => warnings.raise(Warning::BadDraw, || {
                format!("a draw of primitive type {kind:?} was skipped")
            }),
        }
        Dropped::Skipped
    }
}

#[inline]
fn is_knocked_out(skip: &Skip, targets: &TargetUse) -> bool {
    let Skip::Target(tile) = *skip else { return false };
    let colors = targets.colors.iter().flatten().map(|color| color.0);
    colors.chain(targets.depth.map(|depth| depth.0)).any(|base| u32::from(base) == tile)
}

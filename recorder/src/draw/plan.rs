//! Whether a draw is worth drawing, what it writes, and over which pixels.

use xenos_emu_gpu::edram::{GuestRect, TargetUse};
use xenos_emu_gpu::registers::{PaClClipCntl, VgtDrawInitiator, VgtOutputPathCntl};
use xenos_emu_gpu::state::{GpuState, Group};
use xenos_emu_gpu::types::{OutputPath, PrimitiveType};
use xenos_emu_gpu::warnings::{Warning, Warnings};

use super::outputs::{self, Effects};
use super::shaders::Programs;
use super::{FIXED_GROUPS, HostViewport, Outcome, Outputs, Primitive};
use crate::gpu::Gpu;
use crate::memo::{Memo, MemoControl, MemoKind, Versioned};
use crate::settings::Skip;

const VIEWPORT_READS: &[Group] = &[Group::Viewport, Group::Raster, Group::Targets];

/// What the fixed-function state makes of a draw. It outlasts most changes of shader.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Plan {
    pub primitive: Primitive,
    pub outputs: Outputs,
    pub outputs_version: u64,
    pub viewport: HostViewport,
    pub viewport_version: u64,
    /// The pixels that it may touch; empty if only its vertex shader's exports matter.
    pub area: GuestRect,
    pub is_clipped: bool,
    /// Whether either shader exports memory.
    pub exports: bool,
}

/// Why a draw goes no further.
#[derive(Clone, Copy, PartialEq)]
enum Dismissal {
    Tessellated,
    UnknownPrimitive,
    WritesNothing,
}

#[derive(Clone, Copy, PartialEq)]
struct Inputs {
    epoch: u64,
    /// Without what differs from draw to draw.
    initiator: u32,
    vertex: Effects,
    pixel: Option<Effects>,
    is_multipass: bool,
    counts_samples: bool,
}

pub(super) struct Planner {
    plan: Memo<Inputs, Result<Plan, Dismissal>>,
    parts: Parts,
}

struct Parts {
    outputs: Memo<(u64, Option<Effects>, [bool; 2]), Outputs>,
    viewport: Memo<(u64, bool), HostViewport>,
    native_fans: bool,
    /// The longest side of a viewport, in guest pixels.
    largest_side: u32,
}

impl Planner {
    pub fn new(gpu: &Gpu) -> Self {
        let [width, height] = gpu.device.limits().max_viewport_dimensions;
        let parts = Parts {
            outputs: Memo::new(MemoKind::Targets),
            viewport: Memo::new(MemoKind::Viewport),
            native_fans: gpu.device.capabilities().triangle_fans,
            largest_side: width.min(height) / gpu.scale().get(),
        };
        Self { plan: Memo::new(MemoKind::Plan), parts }
    }

    /// The plan for the draw that `state` holds, or what becomes of it without one.
    #[inline(always)]
    pub fn plan(
        &mut self,
        gpu: &mut Gpu,
        state: &GpuState,
        programs: Programs<'_>,
        counts_samples: bool,
    ) -> Result<Versioned<'_, Plan>, Outcome> {
        let initiator = state.registers.get::<VgtDrawInitiator>();
        let inputs = Inputs {
            epoch: state.epoch_of(FIXED_GROUPS),
            initiator: initiator.without_indices().into(),
            vertex: programs.vertex.effects,
            pixel: programs.pixel.map(|pixel| pixel.effects),
            is_multipass: outputs::is_multipass(&state.registers),
            counts_samples,
        };
        let derive = |ledger: &mut MemoControl| self.parts.derive(ledger, state, programs, inputs);
        let Versioned { value, version } = self.plan.get(&mut gpu.memos, inputs, derive);
        match value {
            Ok(plan) if is_knocked_out(&gpu.settings.skip, &plan.outputs.targets) => {
                Err(Outcome::Skipped)
            }
            Ok(value) => Ok(Versioned { value, version }),
            Err(dismissal) => Err(dismissal.report(&gpu.warnings, initiator.prim_type())),
        }
    }
}

impl Parts {
    fn derive(
        &mut self,
        ledger: &mut MemoControl,
        state: &GpuState,
        programs: Programs<'_>,
        inputs: Inputs,
    ) -> Result<Plan, Dismissal> {
        let (registers, initiator) = (&state.registers, VgtDrawInitiator::from(inputs.initiator));
        let path = registers.get::<VgtOutputPathCntl>().path_select();
        if initiator.is_explicit_major_mode() && path == OutputPath::Tessellation {
            return Err(Dismissal::Tessellated);
        }
        let primitive = Primitive::of(initiator.prim_type(), self.native_fans)
            .ok_or(Dismissal::UnknownPrimitive)?;

        let (pixel, has_faces) = (programs.pixel.map(|it| &*it.shader), primitive.has_faces());
        let reads =
            (state.epoch_of(Outputs::READS), inputs.pixel, [has_faces, inputs.is_multipass]);
        let outputs =
            self.outputs.get(ledger, reads, |_| Outputs::derive(registers, pixel, has_faces));
        let pixel = pixel.filter(|_| outputs.value.runs_pixel_shader);
        let exports_depth = pixel.is_some_and(|pixel| pixel.writes_depth());
        let viewport =
            self.viewport.get(ledger, (state.epoch_of(VIEWPORT_READS), exports_depth), |_| {
                HostViewport::derive(registers, exports_depth, self.largest_side)
            });

        let vertices_export = programs.vertex.shader.exports_memory();
        let pixels_export = pixel.is_some_and(|pixel| pixel.exports_memory());
        let pixels_matter = outputs.value.rasterizes
            && (outputs.value.writes_edram() || inputs.counts_samples || pixels_export);
        let area = if pixels_matter { viewport.value.area } else { GuestRect::default() };
        if area.is_empty() && !vertices_export {
            return Err(Dismissal::WritesNothing);
        }
        Ok(Plan {
            primitive,
            outputs: *outputs.value,
            outputs_version: outputs.version,
            viewport: *viewport.value,
            viewport_version: viewport.version,
            area,
            is_clipped: !registers.get::<PaClClipCntl>().clip_disable(),
            exports: vertices_export || pixels_export,
        })
    }
}

impl Dismissal {
    #[cold]
    fn report(self, warnings: &Warnings, kind: PrimitiveType) -> Outcome {
        match self {
            Self::Tessellated => warnings
                .raise(Warning::Tessellation, || format!("a tessellated {kind:?} was skipped")),
            Self::UnknownPrimitive => warnings.raise(Warning::BadDraw, || {
                format!("a draw of primitive type {kind:?} was skipped")
            }),
            Self::WritesNothing => return Outcome::Empty,
        }
        Outcome::Skipped
    }
}

#[inline]
fn is_knocked_out(skip: &Skip, targets: &TargetUse) -> bool {
    let Skip::Target(tile) = *skip else { return false };
    let colors = targets.colors.iter().flatten().map(|color| color.0);
    colors.chain(targets.depth.map(|depth| depth.0)).any(|base| u32::from(base) == tile)
}

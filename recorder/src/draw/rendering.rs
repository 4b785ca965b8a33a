//! Opens a draw's rendering and sets its fixed-function state, unless the last draw's will do.

use xenos_emu_gpu::edram::{GuestRect, TargetUse};
use xenos_emu_gpu::state::{GpuState, Group};
use xenos_shader_xlate::abi::{HostView, SystemConstants};
use xenos_submitter::RenderingId;

use super::fixed::FixedFunction;
use super::indices::Vertices;
use super::plan::Plan;
use super::sent::Sent;
use super::{FIXED_GROUPS, HostViewport, Primitive};
use crate::Result;
use crate::edram::{HostFormats, TargetLayout};
use crate::memo::{Memo, MemoKind, Versioned};
use crate::resources::Resources;

const SYSTEM_READS: &[Group] = &[
    Group::Index,
    Group::Viewport,
    Group::ClipPlanes,
    Group::Raster,
    Group::Blend,
    Group::Targets,
];

/// What a draw asks of its rendering.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Request {
    /// The epochs and the plan's version, which only rise, so that their sum stands for them all.
    versions: u64,
    pub area: GuestRect,
    primitive: Primitive,
    restarts: bool,
}

impl Request {
    #[inline(always)]
    pub fn new(state: &GpuState, plan: &Versioned<'_, Plan>, vertices: &Vertices) -> Self {
        Self {
            versions: state.epoch_of(FIXED_GROUPS) + plan.version,
            area: plan.value.area,
            primitive: vertices.primitive,
            restarts: vertices.restarts,
        }
    }
}

pub(super) struct Rendering {
    formats: HostFormats,
    /// The last request that was met, and where.
    met: Option<(Request, RenderingId)>,
    fixed: Memo<(u64, bool), FixedFunction>,
    system: Memo<u64, SystemConstants>,
    /// What a pipeline depends on, and a number that rises when that changes.
    shape: (Option<(Primitive, TargetLayout)>, u64),
}

impl Rendering {
    pub fn new(formats: HostFormats) -> Self {
        Self {
            formats,
            met: None,
            fixed: Memo::new(MemoKind::DynamicState),
            system: Memo::new(MemoKind::SystemConstants),
            shape: (None, 0),
        }
    }

    /// Whether the open rendering has met `request`, and its targets still own their tiles.
    #[inline(always)]
    pub fn has_met(&self, Resources { gpu, edram, .. }: &Resources, request: &Request) -> bool {
        let open = gpu.encoder.rendering();
        self.met.as_ref().is_some_and(|(met, id)| Some(*id) == open && met == request)
            && edram.keeps_last_claims()
    }

    /// False if the draw cannot be made, which has been reported.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        resources: &mut Resources,
        sent: &mut Sent,
        (state, plan): (&GpuState, &Plan),
        request: &Request,
    ) -> Result<bool> {
        let holds = self.has_met(resources, request);
        if !resources.gpu.memos.reuses(MemoKind::Rendering, holds) {
            let encoder = &resources.gpu.encoder;
            let before = (encoder.rendering(), encoder.recorded());
            self.meet(resources, sent, (state, plan), *request)?;
            let gpu = &mut resources.gpu;
            let unchanged = before == (gpu.encoder.rendering(), gpu.encoder.recorded());
            gpu.memos.derived(MemoKind::Rendering, holds, unchanged);
        }
        Ok(self.met.is_some())
    }

    /// The primitive and the targets of the prepared draw, and a version of the two.
    #[inline]
    pub fn shape(&self) -> Versioned<'_, (Primitive, TargetLayout)> {
        let value = self.shape.0.as_ref().expect("a draw has been prepared");
        Versioned { value, version: self.shape.1 }
    }

    #[inline]
    pub fn system_constants(&self) -> Versioned<'_, SystemConstants> {
        self.system.last()
    }

    #[inline(never)]
    fn meet(
        &mut self,
        Resources { gpu, edram, .. }: &mut Resources,
        sent: &mut Sent,
        (state, plan): (&GpuState, &Plan),
        request: Request,
    ) -> Result<()> {
        let Request { area, primitive, restarts, .. } = request;
        self.met = None;
        let targets = match area.is_empty() {
            true => {
                edram.prepare(gpu, &without_images(plan.outputs.targets), GuestRect::of_size(1, 1))
            }
            false => edram.prepare(gpu, &plan.outputs.targets, area),
        };
        let Some(targets) = targets? else { return Ok(()) };
        let shape = Some((primitive, targets.layout));
        self.shape = (shape, self.shape.1 + u64::from(shape != self.shape.0));

        let (registers, scale, has_faces) = (&state.registers, gpu.scale(), primitive.has_faces());
        let inputs = (state.epoch_of(FixedFunction::READS) + plan.outputs_version, has_faces);
        let fixed = self.fixed.get(&mut gpu.memos, inputs, |_| {
            FixedFunction::derive(registers, plan.outputs.tests, has_faces, scale)
        });
        self.system.get(
            &mut gpu.memos,
            state.epoch_of(SYSTEM_READS) + plan.viewport_version,
            |_| {
                let HostViewport { rect, ndc_scale, ndc_offset, .. } = plan.viewport;
                let viewport_size = [rect.width() as f32, rect.height() as f32];
                let sample_mask = self.formats.samples(plan.outputs.targets.msaa).mask;
                let view = HostView {
                    ndc_scale,
                    ndc_offset,
                    viewport_size,
                    scale: scale.get(),
                    sample_mask,
                };
                SystemConstants::new(registers, &view)
            },
        );

        let encoder = &mut gpu.encoder;
        let viewport = Versioned { value: &plan.viewport, version: plan.viewport_version };
        sent.follow(encoder);
        sent.viewport(encoder, &viewport, scale, scale.to_host(area).intersection(targets.extent));
        sent.fixed_function(encoder, &fixed, (primitive.topology, restarts, area.is_empty()));
        self.met = encoder.rendering().map(|id| (request, id));
        Ok(())
    }
}

/// For a draw of which only the vertex shader's exports matter: Vulkan draws only in a rendering.
fn without_images(targets: TargetUse) -> TargetUse {
    TargetUse { pitch: 1, colors: [None; 4], depth: None, depth_written: false, ..targets }
}

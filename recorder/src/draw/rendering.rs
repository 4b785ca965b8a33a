//! Gives a draw its targets in an open rendering, unless the last draw's will do.

use xenos_emu_gpu::edram::{GuestRect, TargetUse};
use xenos_submitter::RenderingId;

use super::current::{CurrentDraw, Dropped};
use super::plan::Plan;
use crate::edram::BoundTargets;
use crate::memo::{Input, Inputs, MemoKind, Step};
use crate::resources::Resources;

pub(super) const RENDERING: Step = Step {
    memo: MemoKind::Rendering,
    reads: Inputs::of(&[], &[Input::Outputs, Input::Area, Input::RenderingLost]),
    result: Input::Rendering,
};

#[derive(Default)]
pub(super) struct RenderingStep {
    open: (Option<RenderingId>, BoundTargets),
}

impl RenderingStep {
    /// Call it before [`open`](Self::open).
    #[inline(always)]
    pub fn notice_loss(&self, Resources { gpu, edram, .. }: &mut Resources) {
        if gpu.encoder.rendering() != self.open.0 || !edram.keeps_last_claims() {
            gpu.memos.mark(Input::RenderingLost);
        }
    }

    #[inline(always)]
    pub fn open(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        plan: &Plan,
        area: GuestRect,
    ) -> Result<BoundTargets, Dropped> {
        let Resources { gpu, edram, .. } = &mut *draw.resources;
        RENDERING.try_run(gpu, &mut self.open, |gpu| {
            let bound = match area.is_empty() {
                true => edram.prepare(
                    gpu,
                    &without_images(plan.outputs.targets),
                    GuestRect::of_size(1, 1),
                ),
                false => edram.prepare(gpu, &plan.outputs.targets, area),
            };
            let bound = bound?.ok_or(Dropped::Skipped)?;
            Ok::<_, Dropped>((gpu.encoder.rendering(), bound))
        })?;
        Ok(self.open.1)
    }
}

/// For a draw of which only the vertex shader's exports matter: Vulkan draws only in a rendering.
fn without_images(targets: TargetUse) -> TargetUse {
    TargetUse { pitch: 1, colors: [None; 4], depth: None, depth_written: false, ..targets }
}

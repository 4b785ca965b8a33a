//! Gives a draw its targets, in the open rendering whenever that will do.

use xenos_emu_gpu::edram::{Claim, Claims, DEPTH_SLOT, GuestRect, HostRect, TargetUse};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_submitter::{Attachments, ImageView, RenderingEnd, RenderingId};

use super::TargetLayout;
use super::images::EdramImages;
use super::spans::{claimed_span, claimed_spans};
use super::targets::{Role, TargetId};
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::MemoKind;

/// The colour targets, then depth.
pub(super) type Slots = [Option<TargetId>; 5];

/// What the open rendering draws to.
///
/// It may have attachments that the draw did not ask for, which must not be written or tested,
/// and lack one whose base an earlier slot has too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BoundTargets {
    pub layout: TargetLayout,
    /// The pixels that all attachments have.
    pub extent: HostRect,
}

#[derive(Clone, Copy)]
pub(super) struct OpenRendering {
    rendering: RenderingId,
    slots: Slots,
    bound: BoundTargets,
}

impl OpenRendering {
    pub fn renamed(self, rendering: RenderingId) -> Self {
        Self { rendering, ..self }
    }
}

pub(super) struct ClaimedTargets {
    targets: TargetUse,
    /// Draws within this need no more tiles.
    area: GuestRect,
    slots: Slots,
    /// The pixels that the attachments must have.
    needed: HostRect,
    /// A rendering that is known to do, and what it draws to.
    open: Option<(RenderingId, BoundTargets)>,
}

impl ClaimedTargets {
    #[inline]
    fn serves(&self, targets: &TargetUse, area: GuestRect) -> bool {
        self.is_for(targets) && self.area.contains(area)
    }

    #[inline]
    pub fn is_for(&self, targets: &TargetUse) -> bool {
        self.targets == *targets
    }
}

impl EdramImages {
    /// Claims the tiles under `area`, unless a postponed claim holds it, and leaves a rendering open that covers it.
    ///
    /// `None` means that the draw cannot be made, which has been reported.
    #[inline]
    pub fn prepare(
        &mut self,
        gpu: &mut Gpu,
        targets: &TargetUse,
        area: GuestRect,
    ) -> Result<Option<BoundTargets>> {
        let holds = self.prepared.as_ref().is_some_and(|it| it.serves(targets, area));
        MemoKind::TileClaims
            .refresh(gpu, holds, |gpu| self.claim_for_draw(gpu, targets, area, holds))?;
        let bound = match self.prepared {
            None => return Ok(None),
            Some(ClaimedTargets { open: Some((id, bound)), .. })
                if gpu.encoder.rendering() == Some(id) =>
            {
                bound
            }
            Some(ClaimedTargets { slots, needed, .. }) => {
                self.continue_or_begin(gpu, targets, slots, needed)
            }
        };
        gpu.encoder.cover(self.host_rect(area));
        Ok(Some(bound))
    }

    /// The colour images and then the depth image of the rendering that the last draw was given.
    pub fn attachments(&self) -> [Option<ImageView>; 5] {
        let slots = self.attached.map(|open| open.slots).unwrap_or_default();
        slots.map(|id| id.map(|id| self.targets[id].attachment.clone()))
    }

    /// Whether no tile has changed hands since the last [`Self::prepare`].
    #[inline]
    pub fn keeps_last_claims(&self) -> bool {
        self.prepared.is_some()
    }

    /// Has the next draw look for its tiles afresh.
    pub fn forget_last_claims(&mut self) {
        self.prepared = None;
    }

    /// Whether a draw anywhere in `area` would find its tiles claimed already.
    pub fn is_prepared(&self, targets: &TargetUse, area: GuestRect) -> bool {
        if self.prepared.as_ref().is_some_and(|it| it.serves(targets, area)) {
            return true;
        }
        let claims = self.claims(targets, area);
        self.holder_for_draw(&claims, area).is_some()
            || claims.slots.iter().flatten().all(|claim| {
                let id = self.targets.find(claim.view, Role::Drawn);
                id.is_some_and(|id| self.has_claimed(id, claim))
            })
    }

    pub(super) fn claims(&self, targets: &TargetUse, area: GuestRect) -> Claims {
        targets.claims(area.intersection(self.targets.largest))
    }

    fn has_claimed(&self, id: TargetId, claim: &Claim) -> bool {
        self.targets[id].extent.contains(claim.area)
            && claim.spans().all(|span| self.owners.owns(id, claim.view.base(), span))
            && !self.has_postponed(&claimed_span(claim))
    }

    /// Leaves the outcome in `self.prepared`, and tells whether that changed. If it `held`, it is
    /// first checked against the tiles' owners.
    #[inline(never)]
    fn claim_for_draw(
        &mut self,
        gpu: &mut Gpu,
        targets: &TargetUse,
        area: GuestRect,
        held: bool,
    ) -> Result<bool> {
        if let Some((slots, area)) = self.screen_slots(targets) {
            return Ok(self.prepare_without_claims(targets, slots, area, held));
        }
        let claims = self.claims(targets, area);
        if !claims.slots.iter().flatten().all(|claim| self.fits(gpu, claim.view, "a draw")) {
            self.prepared = None;
            return Ok(true);
        }
        self.run_clears_for(gpu, &claims.slots)?;
        if let Some((slot, holder)) = self.holder_for_draw(&claims, area)
            && gpu.settings.fast_clears
        {
            let slots = std::array::from_fn(|n| (n == slot).then_some(holder.id));
            let area = if self.is_undisturbed(holder) { holder.rect } else { area };
            return Ok(self.prepare_without_claims(targets, slots, area, held));
        }
        if let Some(prepared) = self.prepared.as_ref().filter(|_| held) {
            // Shared depth has given its tiles to colour, and keeps the copy that it has.
            let checked = DEPTH_SLOT + usize::from(!claims.depth_is_shared());
            let unchanged =
                (claims.slots.iter().zip(prepared.slots).take(checked)).all(|(claim, id)| {
                    claim.zip(id).is_none_or(|(claim, id)| self.has_claimed(id, &claim))
                });
            if unchanged {
                return Ok(false);
            }
        }
        self.prepared = None;
        self.settle_claims_under(gpu, &claimed_spans(&claims.slots))?;
        self.make_room(gpu)?;
        let slots = self.obtain_all(gpu, &claims)?;
        // Depth goes first, so that colour ends up with the tiles that they share.
        for (id, claim) in slots.iter().flatten().rev().zip(claims.slots.iter().flatten().rev()) {
            self.claim(gpu, *id, claim.spans())?;
        }
        let needed = self.targets.scale.to_host(claims.area.intersection(self.targets.largest));
        let area = self.served_area(&claims);
        self.prepared = Some(ClaimedTargets { targets: *targets, area, slots, needed, open: None });
        Ok(true)
    }

    /// Sends draws within `area` to images that hold it. Tells whether those are other than `held`.
    fn prepare_without_claims(
        &mut self,
        targets: &TargetUse,
        slots: Slots,
        area: GuestRect,
        held: bool,
    ) -> bool {
        let is_new = self.prepared.as_ref().is_none_or(|it| !held || it.slots != slots);
        let needed = self.targets.scale.to_host(area);
        self.prepared = Some(ClaimedTargets { targets: *targets, area, slots, needed, open: None });
        is_new
    }

    fn obtain_all(&mut self, gpu: &mut Gpu, claims: &Claims) -> Result<Slots> {
        let mut slots = Slots::default();
        for (slot, claim) in slots.iter_mut().zip(&claims.slots) {
            let Some(claim) = claim else { continue };
            *slot = Some(self.targets.obtain(gpu, claim.view, Role::Drawn, claim.area.bottom)?);
        }
        Ok(slots)
    }

    /// The claimed area, without the edges past which there is nothing more to claim.
    fn served_area(&self, claims: &Claims) -> GuestRect {
        let (area, reach) = (claims.area, claims.reach.intersection(self.targets.largest));
        let open_ended = |edge, last| if edge >= last { u32::MAX } else { edge };
        let (right, bottom) =
            (open_ended(area.right, reach.right), open_ended(area.bottom, reach.bottom));
        GuestRect::new(area.left, area.top, right, bottom)
    }

    #[inline(never)]
    fn continue_or_begin(
        &mut self,
        gpu: &mut Gpu,
        targets: &TargetUse,
        slots: Slots,
        needed: HostRect,
    ) -> BoundTargets {
        let is_asked_for =
            |slot: usize| targets.colors.get(slot).map_or(targets.depth.is_some(), Option::is_some);
        let will_do = |open: &OpenRendering| {
            gpu.encoder.rendering() == Some(open.rendering)
                && open.bound.layout.msaa() == targets.msaa
                && open.bound.extent.contains(needed)
                && (0..slots.len())
                    .all(|slot| !is_asked_for(slot) || open.slots[slot] == slots[slot])
        };
        let open = match self.attached.filter(will_do) {
            Some(open) => open,
            None => self.begin(gpu, slots, targets.msaa, RenderingEnd::TargetsChanged),
        };
        if let Some(prepared) = &mut self.prepared {
            prepared.open = Some((open.rendering, open.bound));
        }
        open.bound
    }

    pub(super) fn begin(
        &mut self,
        gpu: &mut Gpu,
        slots: Slots,
        msaa: MsaaSamples,
        reason: RenderingEnd,
    ) -> OpenRendering {
        let targets = slots.map(|id| id.map(|id| &self.targets[id]));
        let [colors @ .., depth] = targets.map(|target| target.map(|it| &it.attachment));
        let rendering = gpu.encoder.begin_rendering(&Attachments { colors, depth }, reason);
        let extents = targets.iter().flatten().map(|target| target.extent);
        let bound = BoundTargets {
            layout: TargetLayout::new(targets.map(|it| it.map(|it| it.view.storage)), msaa),
            extent: self
                .targets
                .scale
                .to_host(extents.fold(self.targets.largest, GuestRect::intersection)),
        };
        *self.attached.insert(OpenRendering { rendering, slots, bound })
    }
}

//! Claims that wait, so that small passes move no tiles.
//!
//! A pass of post-processing overwrites a rectangle that ends within its tiles, resolves it, and
//! leaves the tiles to a pass with another pitch. The rest of them is moved only if it is used.

use xenos_emu_gpu::edram::{Claims, GuestRect, TILE_COUNT, View};

use super::images::EdramImages;
use super::spans::{ViewSpan, overlap, tile_span};
use super::targets::TargetId;
use crate::Result;
use crate::gpu::Gpu;

/// They are all settled when there would be more. A chain of passes has one for each pitch.
const MAX_POSTPONED: usize = 8;

/// A rectangle that a target has overwritten, in tiles that it may not own.
#[derive(Clone)]
pub(super) struct PostponedClaim {
    pub id: TargetId,
    pub rect: GuestRect,
    span: ViewSpan,
}

impl EdramImages {
    /// The postponed claim that holds the present contents of `rect`, if one does.
    pub(super) fn holder(&self, view: View, rect: GuestRect) -> Option<&PostponedClaim> {
        let span = (!self.postponed.is_empty()).then(|| tile_span(view, rect))?;
        let last = self.postponed.iter().rfind(|it| overlap(&it.span, &span));
        last.filter(|it| it.span.0 == view && it.rect.contains(rect))
    }

    /// The same for a draw within `area`, with the slot of its only target.
    pub(super) fn holder_for_draw(
        &self,
        claims: &Claims,
        area: GuestRect,
    ) -> Option<(usize, &PostponedClaim)> {
        let (slot, view) = claims.only_view()?;
        Some((slot, self.holder(view, area)?))
    }

    /// Whether draws can go anywhere in its rectangle, with no other claim or clear to mind.
    pub(super) fn is_undisturbed(&self, claim: &PostponedClaim) -> bool {
        self.holder(claim.span.0, claim.rect).is_some_and(|it| it.id == claim.id)
            && self.pending_clears.is_empty()
            && self.intact_clears.is_empty()
    }

    pub(super) fn has_postponed(&self, span: &ViewSpan) -> bool {
        self.postponed.iter().any(|it| overlap(&it.span, span))
    }

    /// For a target that is about to overwrite `rect`. Tells whether it can do so without a claim.
    /// Either way it may settle the others.
    pub(super) fn postpone(
        &mut self,
        gpu: &mut Gpu,
        id: TargetId,
        rect: GuestRect,
    ) -> Result<bool> {
        let view = self.targets[id].view;
        let is_32_bit_color = !view.storage.is_depth() && view.storage.words() == 1;
        let exceeds_edram = || view.spans(rect, u32::MAX).any(|span| span.end > TILE_COUNT);
        if !gpu.settings.fast_clears || !is_32_bit_color || exceeds_edram() {
            return Ok(false);
        }
        if self.holder(view, rect).is_some_and(|it| it.id == id) {
            return Ok(true);
        }
        // A target has one at most: settling the first would draw over a second.
        let is_apart = |it: &PostponedClaim| it.id == id && !rect.contains(it.rect);
        if self.postponed.len() == MAX_POSTPONED || self.postponed.iter().any(is_apart) {
            self.settle_claims(gpu)?;
        }
        let span = tile_span(view, rect);
        let needs_claim =
            self.has_postponed(&span) || !self.owners.owns(id, view.base(), span.1.clone());
        if !needs_claim || !self.have_storage_of(view, rect.bottom) {
            return Ok(false);
        }
        self.postponed.retain(|it| it.id != id);
        self.postponed.push(PostponedClaim { id, rect, span });
        self.prepared = None;
        Ok(true)
    }

    /// Whether the first `rows` of a view are held in its own format. Only then is a transfer a
    /// plain copy, which changes no bit by being left out.
    fn have_storage_of(&self, view: View, rows: u32) -> bool {
        let span = tile_span(view, GuestRect::of_size(view.extent(1).right, rows));
        let owners = self.owners.runs(view.base(), span.1.clone()).filter_map(|run| run.1);
        let holders = self.postponed.iter().filter(|it| overlap(&it.span, &span)).map(|it| it.id);
        owners.chain(holders).all(|id| self.targets[id].view.storage == view.storage)
    }

    /// Makes the owners hold the present contents of the tiles that these views are about to use.
    pub(super) fn settle_claims_under(&mut self, gpu: &mut Gpu, users: &[ViewSpan]) -> Result<()> {
        match users.iter().any(|user| self.has_postponed(user)) {
            true => self.settle_claims(gpu),
            false => Ok(()),
        }
    }

    /// The same for all tiles.
    pub(super) fn settle_claims(&mut self, gpu: &mut Gpu) -> Result<()> {
        while let Some(&PostponedClaim { id, rect, span: (view, _) }) = self.postponed.first() {
            self.take_covered(id, rect);
            self.claim_around(gpu, id, view.spans(rect, TILE_COUNT), rect)?;
            self.postponed.remove(0);
            self.prepared = None;
        }
        Ok(())
    }
}

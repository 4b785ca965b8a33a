//! Clears, and draws that overwrite tiles. Neither transfers what it is about to replace.
//!
//! Direct3D clears a target through another view of its tiles: as 4x at half the pitch, or colour
//! as depth. So a draw that only clears waits here, and becomes a clear of the target that next
//! uses those tiles.

use arrayvec::ArrayVec;
use xenos_emu_gpu::edram::{Claim, Clear, GuestRect, Storage, TILE_COUNT, TargetUse, View};
use xenos_submitter::ClearValue;

use super::fill::{Fill, clear_value, overwrites, word_of};
use super::images::EdramImages;
use super::spans::{ViewSpan, claimed_span, claimed_spans, overlap, tile_span};
use super::targets::{Role, TargetId};
use crate::Result;
use crate::gpu::Gpu;
use crate::settings::BandMode;

/// The oldest runs when there are more. A frame of a title has a few at a time.
const MAX_PENDING: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct TargetClear {
    view: View,
    rect: GuestRect,
    value: ClearValue,
}

impl TargetClear {
    fn span(&self) -> ViewSpan {
        tile_span(self.view, self.rect)
    }

    /// The clear of `view` that writes the same words, if there is one.
    fn seen_as(self, view: View) -> Option<Self> {
        let rect = self.view.same_words_in(view, self.rect)?;
        if view.storage == self.view.storage {
            return Some(Self { view, rect, ..self });
        }
        // The rest of a tile would have passed through the other format, and lost any bits that
        // only the host has.
        let has_only_guest_bits = matches!(view.storage, Storage::Rgba8 | Storage::Rgb10A2);
        let value = clear_value(view.storage, [word_of(self.view.storage, self.value)?, 0]);
        let is_finite =
            !matches!(value, ClearValue::Float(color) if !color.iter().all(|it| it.is_finite()));
        (is_finite && (has_only_guest_bits || view.covered(rect) == rect)).then_some(Self {
            view,
            rect,
            value,
        })
    }
}

impl EdramImages {
    /// The clear of a resolve.
    pub fn clear(&mut self, gpu: &mut Gpu, rect: GuestRect, clear: &Clear) -> Result<()> {
        let view = clear.view;
        let rect = rect.intersection(view.extent(TILE_COUNT)).intersection(self.targets.largest);
        if rect.is_empty() || !self.fits(gpu, view, "a clear") {
            return Ok(());
        }
        self.run_clears_under(gpu, &[tile_span(view, rect)])?;
        let clear = TargetClear { view, rect, value: clear_value(view.storage, clear.words) };
        self.note_clear(gpu, clear);
        self.run_clear(gpu, clear)
    }

    fn note_clear(&mut self, gpu: &Gpu, clear: TargetClear) {
        self.forget_clears_under(&clear.span());
        if gpu.settings.bands == BandMode::Single && overwrites(clear.value) {
            self.intact_clears.drain(..self.intact_clears.len().saturating_sub(MAX_PENDING));
            self.intact_clears.push(clear);
        }
    }

    pub(super) fn forget_clears_under(&mut self, written: &ViewSpan) {
        self.intact_clears.retain(|clear| !overlap(&clear.span(), written));
    }

    /// The value of every sample of `rect`, if one clear is known to have written them all.
    pub(super) fn cleared_to(&self, view: View, rect: GuestRect) -> Option<ClearValue> {
        let mut clears = self.intact_clears.iter().filter_map(|clear| clear.seen_as(view));
        let value = clears.find(|clear| clear.rect.contains(rect))?.value;
        // A draw's constant and a resolve's word can differ and still store the same bits.
        Some(word_of(view.storage, value).map_or(value, |it| clear_value(view.storage, [it, 0])))
    }

    /// Takes the place of a draw that writes `fills` to every sample of `rect`, one for each slot
    /// that it writes, and nothing else. False if it cannot, and the draw must be drawn.
    pub fn clear_in_place_of_draw(
        &mut self,
        gpu: &mut Gpu,
        targets: &TargetUse,
        rect: GuestRect,
        fills: [Option<Fill>; 5],
    ) -> Result<bool> {
        let mut clears = ArrayVec::<_, 5>::new();
        for (claim, fill) in self.claims(targets, rect).slots.into_iter().zip(fills) {
            let (Some(claim @ Claim { view, .. }), Some(fill)) = (claim, fill) else { continue };
            match self.targets.formats.clear_for(view.storage, fill) {
                Some(value) if self.holds_alone(&claim, rect) => {
                    clears.push(TargetClear { view, rect, value })
                }
                _ => return Ok(false),
            }
        }
        while self.pending_clears.len() + clears.len() > MAX_PENDING {
            self.run_clear(gpu, self.pending_clears[0])?;
            self.pending_clears.remove(0);
        }
        clears.iter().for_each(|&clear| self.note_clear(gpu, clear));
        self.pending_clears.extend(clears);
        self.prepared = None;
        Ok(true)
    }

    /// For a draw within `area` that writes every sample of `rect` in the slots that are
    /// `overwritten`: spares them the transfers and the clears of what it replaces.
    pub fn discard_under_draw(
        &mut self,
        gpu: &mut Gpu,
        targets: &TargetUse,
        area: GuestRect,
        rect: GuestRect,
        overwritten: [bool; 5],
    ) -> Result<()> {
        let claims = self.claims(targets, area);
        self.run_clears_for(gpu, &claims.slots)?;
        self.make_room(gpu)?;
        let stays_inside = claims.only_view().is_some() && rect.contains(area);
        for (claim, _) in claims.slots.iter().zip(overwritten).filter(|slot| slot.1) {
            if let Some(claim) = claim.filter(|claim| self.holds_alone(claim, rect)) {
                let id = self.targets.obtain(gpu, claim.view, Role::Drawn, claim.area.bottom)?;
                if !(stays_inside && self.postpone(gpu, id, rect)?) {
                    self.settle_claims_under(gpu, &[claimed_span(&claim)])?;
                    self.take_covered(id, rect);
                }
                gpu.encoder.cancel_clears(&self.targets[id].attachment, self.host_rect(rect));
            }
        }
        Ok(())
    }

    /// Whether a clear waits to be the load of one of these targets.
    pub fn is_clear_waiting(&self, gpu: &Gpu, targets: &TargetUse) -> bool {
        let views = targets.views().into_iter().flatten();
        let mut ids = views.filter_map(|view| self.targets.find(view, Role::Drawn));
        ids.any(|id| gpu.encoder.has_waiting_clear(&self.targets[id].attachment))
    }

    /// Whether all of `rect` can be drawn to a claim's target, and no other target of the draw has
    /// the same tiles.
    fn holds_alone(&self, claim: &Claim, rect: GuestRect) -> bool {
        let width = GuestRect::of_size(claim.view.extent(1).right, 1);
        claim.area.contains(rect)
            && self.targets.largest.contains(rect)
            && self.targets.largest.contains(width)
            && claim.view.spans(rect, u32::MAX).all(|span| span.end <= claim.limit)
    }

    /// Runs the waiting clears of the tiles that a draw claims, which it is about to write over.
    pub(super) fn run_clears_for(
        &mut self,
        gpu: &mut Gpu,
        claims: &[Option<Claim>; 5],
    ) -> Result<()> {
        if self.pending_clears.is_empty() && self.intact_clears.is_empty() {
            return Ok(());
        }
        let spans = claimed_spans(claims);
        spans.iter().for_each(|span| self.forget_clears_under(span));
        self.run_clears_under(gpu, &spans)
    }

    /// Runs the waiting clears of the tiles that these views are about to use, on them if it can.
    pub(super) fn run_clears_under(&mut self, gpu: &mut Gpu, users: &[ViewSpan]) -> Result<()> {
        // A clear that is due also needs those before it that share its tiles.
        let mut due = ArrayVec::<(usize, ViewSpan), MAX_PENDING>::new();
        for (place, span) in self.pending_clears.iter().map(TargetClear::span).enumerate().rev() {
            if users.iter().chain(due.iter().map(|due| &due.1)).any(|user| overlap(user, &span)) {
                due.push((place, span));
            }
        }
        for (done, (place, _)) in due.into_iter().rev().enumerate() {
            let clear = self.pending_clears[place - done];
            let fits = |it: &TargetClear| self.targets.largest.contains(it.view.touched(it.rect));
            let as_used = users.iter().find_map(|user| clear.seen_as(user.0).filter(fits));
            self.run_clear(gpu, as_used.unwrap_or(clear))?;
            self.pending_clears.remove(place - done);
        }
        Ok(())
    }

    fn run_clear(
        &mut self,
        gpu: &mut Gpu,
        TargetClear { view, rect, value }: TargetClear,
    ) -> Result<()> {
        self.make_room(gpu)?;
        let id = self.targets.obtain(gpu, view, Role::Drawn, rect.bottom)?;
        if !self.postpone(gpu, id, rect)? {
            self.settle_claims_under(gpu, &[tile_span(view, rect)])?;
            if overwrites(value) {
                self.take_covered(id, rect);
            }
            self.claim(gpu, id, view.spans(rect, TILE_COUNT))?;
        }
        // Depth that shares these tiles has a copy of them, which is now out of date.
        self.prepared = None;
        gpu.encoder.clear(&self.targets[id].attachment, self.host_rect(rect), value);
        Ok(())
    }

    pub(super) fn take_covered(&mut self, id: TargetId, rect: GuestRect) {
        let view = self.targets[id].view;
        view.spans(view.covered(rect), TILE_COUNT).for_each(|span| self.take(id, span));
    }
}

//! The tiles that a view uses, to be compared with those of other views.

use std::ops::Range;

use arrayvec::ArrayVec;
use xenos_emu_gpu::edram::{Claim, GuestRect, TILE_COUNT, View};

/// Some tiles of a view, counted from its base.
pub(super) type ViewSpan = (View, Range<u32>);

/// From the first tile that `rect` touches to the last.
pub(super) fn tile_span(view: View, rect: GuestRect) -> ViewSpan {
    let spans = view.spans(rect, TILE_COUNT);
    (view, spans.reduce(|first, last| first.start..last.end).unwrap_or_default())
}

pub(super) fn overlap((view, span): &ViewSpan, (other, other_span): &ViewSpan) -> bool {
    let (start, other_start) = (view.base() + span.start, other.base() + other_span.start);
    let reaches = |from: u32, span: &Range<u32>, to: u32| {
        to.wrapping_sub(from) % TILE_COUNT < span.len() as u32
    };
    reaches(start, span, other_start) || reaches(other_start, other_span, start)
}

/// From the first tile that a claim takes to the last.
pub(super) fn claimed_span(claim: &Claim) -> ViewSpan {
    let (view, span) = tile_span(claim.view, claim.area);
    (view, span.start..span.end.min(claim.limit))
}

pub(super) fn claimed_spans(claims: &[Option<Claim>; 5]) -> ArrayVec<ViewSpan, 5> {
    claims.iter().flatten().map(claimed_span).collect()
}

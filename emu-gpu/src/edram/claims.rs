//! The tiles that a draw's targets take.

use std::ops::Range;

use super::{GuestRect, Storage, TILE_COUNT, View};
use crate::types::{ColorTargetFormat, DepthTargetFormat, MsaaSamples};

/// The slot of the depth target, after the four colour slots.
pub const DEPTH_SLOT: usize = 4;

/// The targets that a draw reads or writes. Bases count tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TargetUse {
    /// The pixels in a row of every target.
    pub pitch: u32,
    /// The samples in a pixel of every target.
    pub msaa: MsaaSamples,
    /// The base and format of each colour target that is written.
    pub colors: [Option<(u16, ColorTargetFormat)>; 4],
    /// The base and format of the depth target, if depth or stencil is tested or written.
    pub depth: Option<(u16, DepthTargetFormat)>,
    /// Whether depth or stencil may be written.
    pub depth_written: bool,
    /// The row of pixels at which the bases lie, in whole rows of tiles. A band that is drawn at
    /// its place on the screen has views that start this much higher up.
    pub first_row: u16,
}

/// What one target takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The target.
    pub view: View,
    /// The pixels whose tiles it takes.
    pub area: GuestRect,
    /// How many tiles lie between its base and the next target's.
    pub limit: u32,
}

impl Claim {
    /// The tiles, counted from the view's base.
    pub fn spans(&self) -> impl Iterator<Item = Range<u32>> + Clone + use<> {
        self.view.spans(self.area, self.limit)
    }
}

/// What all the targets of a draw take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claims {
    /// The colour targets, then depth. Of written targets with one base, only the first is here.
    pub slots: [Option<Claim>; 5],
    /// The pixels that some target has tiles for, whatever the draw's area.
    pub reach: GuestRect,
    /// The pixels that can be drawn to with these tiles: the draw's area and some around it.
    pub area: GuestRect,
}

impl Claims {
    /// The view of each slot.
    pub fn views(&self) -> [Option<View>; 5] {
        self.slots.map(|claim| Some(claim?.view))
    }

    /// The slot and the view of a draw that has just one.
    pub fn only_view(&self) -> Option<(usize, View)> {
        let mut views =
            (0..).zip(&self.slots).filter_map(|(slot, it)| Some((slot, it.as_ref()?.view)));
        views.next().filter(|_| views.next().is_none())
    }

    /// Whether depth is only tested, and its tiles are written through a colour target.
    pub fn depth_is_shared(&self) -> bool {
        let (colors, depth) = self.slots.split_at(DEPTH_SLOT);
        let base = depth[0].map(|depth| depth.view.base());
        colors.iter().flatten().any(|color| Some(color.view.base()) == base)
    }
}

impl TargetUse {
    /// The tiles that a draw within `area` takes.
    pub fn claims(&self, area: GuestRect) -> Claims {
        let rows = i32::from(self.first_row);
        if rows == 0 {
            return self.claims_from_bases(area);
        }
        let claims = self.claims_from_bases(area.moved_down(-rows));
        let [reach, area] = [claims.reach, claims.area].map(|rect| rect.moved_down(rows));
        let moved = |Claim { view, limit, .. }| {
            let moved = View::moved_up(view, self.first_row.into());
            let above = view.base().wrapping_sub(moved.base()) % TILE_COUNT;
            Claim { view: moved, area, limit: TILE_COUNT.min(above + limit) }
        };
        Claims { slots: claims.slots.map(|claim| claim.map(moved)), reach, area }
    }

    fn claims_from_bases(&self, area: GuestRect) -> Claims {
        let views = self.views();
        // An area is an estimate, so it stops where another target of the same draw starts.
        let limits = views.map(|view| {
            let base = view.map_or(0, View::base);
            let distances =
                views.iter().flatten().map(|to| to.base().wrapping_sub(base) % TILE_COUNT);
            distances.filter(|&distance| distance > 0).min().unwrap_or(TILE_COUNT)
        });
        let grid = View::new(0, self.pitch, self.msaa, Storage::Rgba8);
        let reach = (views.iter().zip(limits))
            .filter_map(|(view, limit)| Some(view.as_ref()?.extent(limit)))
            .max_by_key(|extent| extent.bottom)
            .unwrap_or(grid.extent(TILE_COUNT));
        // No target is taller than EDRAM.
        let reach = views
            .iter()
            .flatten()
            .map(|view| view.extent(TILE_COUNT))
            .fold(reach, GuestRect::intersection);
        let area = area.intersection(reach);
        let mut area = if area.is_empty() { GuestRect::default() } else { grid.touched(area) };
        // Whole rows from the top save later draws a transfer each. Multisampled views take no
        // more than they must: Direct3D lays one over other targets to clear a part of them.
        if self.msaa == MsaaSamples::X1 {
            area = GuestRect::of_size(reach.right, area.bottom);
        }
        let claim = |slot: usize| Some(Claim { view: views[slot]?, area, limit: limits[slot] });
        Claims { slots: std::array::from_fn(claim), reach, area }
    }

    /// The view of each slot, from the row at which the bases lie.
    pub fn views(&self) -> [Option<View>; 5] {
        let view = |base: u16, storage| View::new(base.into(), self.pitch, self.msaa, storage);
        let is_free = |views: &[Option<View>], view: &View| {
            views.iter().flatten().all(|other| other.base() != view.base())
        };
        let mut views = [None; 5];
        for (slot, color) in self.colors.iter().enumerate() {
            let Some((base, format)) = *color else { continue };
            let color = view(base, Storage::of_color(format));
            // Halo 3 binds one target twice, and needs the first slot to win.
            views[slot] = is_free(&views, &color).then_some(color);
        }
        views[DEPTH_SLOT] =
            (self.depth.map(|(base, format)| view(base, Storage::of_depth(format))))
                .filter(|depth| !self.depth_written || is_free(&views, depth));
        views
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(msaa: u32, colors: &[(u16, u32)], depth: Option<u16>) -> TargetUse {
        let color =
            |slot: usize| colors.get(slot).map(|c| (c.0, ColorTargetFormat::from_bits(c.1)));
        TargetUse {
            pitch: 1280,
            msaa: MsaaSamples::from_bits(msaa),
            colors: std::array::from_fn(color),
            depth: depth.map(|base| (base, DepthTargetFormat::from_bits(0))),
            depth_written: true,
            first_row: 0,
        }
    }

    fn spans(claims: Claims, slot: usize) -> Vec<(u32, u32)> {
        let spans = claims.slots[slot].iter().flat_map(Claim::spans);
        spans.map(|span| (span.start, span.end)).collect()
    }

    #[test]
    fn targets_stop_at_each_others_base() {
        let everything = GuestRect::of_size(8192, 8192);
        let claims = targets(0, &[(0, 0), (1440, 7)], Some(720)).claims(everything);
        assert_eq!(
            [0, 1, DEPTH_SLOT].map(|slot| spans(claims, slot)),
            [[(0, 720)], [(0, 608)], [(0, 720)]]
        );
        assert_eq!(claims.area, GuestRect::of_size(1280, 720));
    }

    #[test]
    fn an_area_ends_where_the_widest_format_runs_out_of_tiles() {
        let claims = targets(0, &[(0, 7)], Some(100)).claims(GuestRect::of_size(8192, 8192));
        assert_eq!(claims.area, GuestRect::of_size(1280, 1024));
    }

    #[test]
    fn only_multisampled_targets_leave_the_tiles_around_the_area() {
        let area = GuestRect::new(100, 20, 130, 30);
        assert_eq!(spans(targets(0, &[(0, 0)], None).claims(area), 0), [(0, 32)]);
        let multisampled = targets(2, &[(0, 0)], None).claims(area);
        assert_eq!(spans(multisampled, 0), [(66, 68), (98, 100)]);
    }

    #[test]
    fn a_band_at_its_place_takes_only_its_own_tiles() {
        let band = TargetUse { first_row: 32, ..targets(0, &[(0, 0)], Some(132)) };
        let claims = band.claims(GuestRect::new(0, 48, 80, 64));
        let bases = [0, DEPTH_SLOT].map(|slot| claims.slots[slot].unwrap().view.base());
        assert_eq!(bases, [2048 - 32, 100]);
        assert_eq!([0, DEPTH_SLOT].map(|slot| spans(claims, slot)), [[(32, 64)]; 2]);
    }

    #[test]
    fn colour_shares_a_base_only_with_depth_that_is_not_written() {
        let (mut shared, area) = (targets(0, &[(5, 0), (5, 2)], Some(5)), GuestRect::of_size(8, 8));
        let present = |claims: Claims| claims.slots.map(|slot| slot.is_some());
        assert_eq!(present(shared.claims(area)), [true, false, false, false, false]);
        shared.depth_written = false;
        assert_eq!(present(shared.claims(area)), [true, false, false, false, true]);
        assert!(shared.claims(area).depth_is_shared());
    }
}

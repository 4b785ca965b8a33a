//! EDRAM as host images.
//!
//! Each view that the guest draws to has a host image, and each tile is owned by the image that
//! holds its present contents. A draw claims tiles, which transfers them from their last owner;
//! resolves and snapshots read them where they are. Over the owners may lie rectangles whose
//! [claims are postponed](super::postponed), and over those, [clears that wait](super::clears).

use std::sync::Arc;

use xenos_emu_gpu::edram::{GuestRect, Ownership, Storage, TILE_COUNT, TILE_WIDTH, View};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_emu_gpu::warnings::Warning;
use xenos_submitter::Rect;

use super::bind::{ClaimedTargets, OpenRendering};
use super::clears::TargetClear;
use super::formats::host_rect;
use super::merger::{HostTargetMerger, OutputMerger};
use super::postponed::PostponedClaim;
use super::screen::Screen;
use super::targets::{RenderTargets, Role, TargetId};
use super::transfer::Move;
use crate::Result;
use crate::gpu::Gpu;

pub(crate) struct EdramImages {
    pub(super) targets: RenderTargets,
    pub(super) owners: Ownership<TargetId>,
    /// For each tile, the last owner whose depth is finer than the guest's.
    pub(super) last_fine_depth: Ownership<TargetId>,
    /// The last draw's claims, for as long as they hold.
    pub(super) prepared: Option<ClaimedTargets>,
    /// The last rendering that was opened here.
    pub(super) attached: Option<OpenRendering>,
    /// The oldest first.
    pub(super) postponed: Vec<PostponedClaim>,
    /// Draws that only clear, in order, until something uses their tiles.
    pub(super) pending_clears: Vec<TargetClear>,
    /// Under `bands=single`, the clears that nothing has written over since.
    pub(super) intact_clears: Vec<TargetClear>,
    pub(super) screen: Option<Screen>,
    /// The transfers of the claim in progress; kept for its allocation.
    pub(super) moves: Vec<Move>,
}

impl EdramImages {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            targets: RenderTargets::new(gpu),
            owners: Ownership::default(),
            last_fine_depth: Ownership::default(),
            prepared: None,
            attached: None,
            postponed: Vec::new(),
            pending_clears: Vec::new(),
            intact_clears: Vec::new(),
            screen: None,
            moves: Vec::new(),
        }
    }

    /// How draws reach it.
    pub fn output_merger(&self) -> Arc<dyn OutputMerger> {
        Arc::new(HostTargetMerger { formats: self.targets.formats, scale: self.targets.scale })
    }

    pub fn end_frame(&mut self, gpu: &mut Gpu) {
        self.targets.end_frame();
        self.drop_targets(false);
        gpu.stats.target_memory_bytes = self.targets.bytes();
    }

    /// Drops every target that owns no tile.
    pub fn drop_ownerless(&mut self) {
        self.drop_targets(true);
    }

    /// Drops the targets that own no tile: all of them, or only those long unused.
    fn drop_targets(&mut self, all: bool) {
        (self.prepared, self.attached) = (None, None);
        self.targets.drop_unneeded(all, |id| {
            let owns_tiles =
                self.owners.owns_any(id) || self.postponed.iter().any(|it| it.id == id);
            if !owns_tiles {
                self.last_fine_depth.release(id);
            }
            owns_tiles || self.screen.as_ref().is_some_and(|screen| screen.has(id))
        });
    }

    /// Bounds the memory that a guest can make targets take.
    pub(super) fn make_room(&mut self, gpu: &mut Gpu) -> Result<()> {
        if self.targets.are_crowded() {
            self.drop_ownerless();
        }
        if self.targets.are_crowded() {
            self.settle_claims(gpu)?;
            let view = all_tiles();
            let keeper =
                self.targets.obtain(gpu, view, Role::Drawn, view.extent(TILE_COUNT).bottom)?;
            self.claim(gpu, keeper, std::iter::once(0..TILE_COUNT))?;
            self.drop_ownerless();
        }
        Ok(())
    }

    /// Whether the device can have an image as wide as `view`. If not, `work` is reported skipped.
    pub(super) fn fits(&self, gpu: &Gpu, view: View, work: &str) -> bool {
        let (width, widest) = (view.extent(1).right, self.targets.largest.right);
        if width > widest {
            gpu.warnings.raise(Warning::BadTarget, || {
                format!(
                    "skipped {work}: its target is {width} pixels wide, and the limit is {widest}"
                )
            });
        }
        width <= widest
    }

    pub(super) fn host_rect(&self, rect: GuestRect) -> Rect {
        host_rect(self.targets.scale, rect)
    }
}

/// A view that holds every bit of EDRAM, and that fits any device at any scale.
pub(super) fn all_tiles() -> View {
    View::new(0, 24 * TILE_WIDTH, MsaaSamples::X1, Storage::Rgba8)
}

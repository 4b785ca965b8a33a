//! EDRAM as host images.
//!
//! Each view that the guest draws to has a host image, and each tile is owned by the image that
//! holds its present contents. A draw claims tiles, which transfers them from their last owner;
//! resolves and snapshots read them where they are.

mod bind;
mod clears;
mod fill;
mod formats;
mod merger;
mod pairs;
mod recipes;
mod resolve;
mod snapshot;
mod source;
mod targets;
mod transfer;

use std::sync::Arc;

pub(crate) use bind::BoundTargets;
pub(crate) use fill::Fill;
pub(crate) use formats::TargetLayout;
pub(crate) use merger::{HostTargetMerger, MergerState, OutputKey, OutputMerger, TargetWrites};
use xenos_emu_gpu::edram::{GuestRect, HostRect, Ownership, Storage, TILE_COUNT, TILE_WIDTH, View};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_emu_gpu::warnings::Warning;
use xenos_submitter::Rect;

use self::bind::{ClaimedTargets, OpenRendering};
use self::targets::{RenderTargets, Role, TargetId};
use self::transfer::Move;
use crate::Result;
use crate::gpu::Gpu;
use crate::helpers::Helpers;
use crate::pipeline_store::Entry;

pub(crate) struct Edram {
    targets: RenderTargets,
    owners: Ownership<TargetId>,
    /// For each tile, the last owner whose depth is finer than the guest's.
    last_fine_depth: Ownership<TargetId>,
    /// The last draw's claims, for as long as they hold.
    prepared: Option<ClaimedTargets>,
    /// The last rendering that was opened here.
    attached: Option<OpenRendering>,
    /// Draws that only clear, in order, until something uses their tiles. They come after whatever
    /// the owners of those tiles hold.
    pending_clears: Vec<clears::TargetClear>,
    /// The transfers of the claim in progress; kept for its allocation.
    moves: Vec<Move>,
}

impl Edram {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            targets: RenderTargets::new(gpu),
            owners: Ownership::default(),
            last_fine_depth: Ownership::default(),
            prepared: None,
            attached: None,
            pending_clears: Vec::new(),
            moves: Vec::new(),
        }
    }

    /// How draws reach it.
    pub fn output_merger(&self) -> Arc<dyn OutputMerger> {
        Arc::new(HostTargetMerger { formats: self.targets.formats, scale: self.targets.scale })
    }

    /// Starts to build the transfers, resolves and snapshots of a store.
    pub fn build_stored(helpers: &mut Helpers, entries: &[Entry]) {
        helpers.build_stored::<transfer::TransferKey>(entries);
        helpers.build_stored::<resolve::ResolveKey>(entries);
        helpers.build_stored::<snapshot::SnapshotKey>(entries);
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
            let owns_tiles = self.owners.owns_any(id);
            if !owns_tiles {
                self.last_fine_depth.release(id);
            }
            owns_tiles
        });
    }

    /// Bounds the memory that a guest can make targets take.
    fn make_room(&mut self, gpu: &mut Gpu) -> Result<()> {
        if self.targets.are_crowded() {
            self.drop_ownerless();
        }
        if self.targets.are_crowded() {
            let view = all_tiles();
            let keeper =
                self.targets.obtain(gpu, view, Role::Drawn, view.extent(TILE_COUNT).bottom)?;
            self.claim(gpu, keeper, std::iter::once(0..TILE_COUNT))?;
            self.drop_ownerless();
        }
        Ok(())
    }

    /// Whether the device can have an image as wide as `view`. If not, `work` is reported skipped.
    fn fits(&self, gpu: &Gpu, view: View, work: &str) -> bool {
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

    fn host_rect(&self, rect: GuestRect) -> Rect {
        let HostRect { left, top, right, bottom, .. } = self.targets.scale.to_host(rect);
        Rect { left, top, right, bottom }
    }
}

/// A view that holds every bit of EDRAM, and that fits any device at any scale.
fn all_tiles() -> View {
    View::new(0, 24 * TILE_WIDTH, MsaaSamples::X1, Storage::Rgba8)
}

#[cfg(test)]
mod tests;

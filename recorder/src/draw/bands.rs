//! Draws a band of predicated tiling at its place on the screen, if it has a depth prepass there.
//!
//! On the console a window offset moves pixels and changes no depth, so a band passes `EQUAL`
//! against its rows of a whole-screen prepass. A host rounds depth differently at another place.
//! So such a band keeps its rows, and the views of its targets start above it instead.

use xenos_emu_gpu::edram::{
    Claim, DEPTH_SLOT, TILE_COUNT, TargetUse, View, bound_view, scissor, window_offset,
};
use xenos_emu_gpu::registers::{PaClClipCntl, RegisterFile};

#[derive(Default)]
pub(super) struct Bands {
    /// The depth that geometry last wrote without a window offset.
    prepass: Option<View>,
}

impl Bands {
    /// The [`TargetUse::first_row`] of a draw. Reads `Targets`, `Viewport`, `Scissor`, `Raster`
    /// and `ClipControl`.
    pub fn first_row(&mut self, registers: &RegisterFile, targets: &TargetUse) -> u16 {
        let (depth, [x, y]) = (bound_view(registers, DEPTH_SLOT), window_offset(registers));
        // Clears are not clipped.
        if [x, y] == [0, 0]
            && targets.depth_written
            && !registers.get::<PaClClipCntl>().clip_disable()
        {
            self.prepass = Some(depth);
        }
        let rows = y.unsigned_abs();
        let is_band = x == 0 && y < 0 && rows.is_multiple_of(depth.tile_height());
        if !is_band || self.prepass != Some(depth.moved_up(rows)) {
            return 0;
        }
        // No view can be taller than EDRAM.
        let fits = |claim: &Claim| claim.area.bottom + rows <= claim.view.extent(TILE_COUNT).bottom;
        let claims = targets.claims(scissor(registers));
        if claims.slots.iter().flatten().all(fits) { rows as u16 } else { 0 }
    }
}

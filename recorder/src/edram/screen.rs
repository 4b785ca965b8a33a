//! Targets the size of the screen, in which a scene is drawn once for all of its bands.
//!
//! They lie outside EDRAM. To serve a band is to give them its tiles, with their origin moved to the
//! band's place, so resolves and transfers read them as they read any owner.

use arrayvec::ArrayVec;
use xenos_emu_gpu::edram::{GuestRect, TILE_COUNT, TargetUse, View};
use xenos_submitter::ClearValue;

use super::bind::Slots;
use super::images::EdramImages;
use super::spans::{overlap, tile_span};
use super::targets::{Role, TargetId};
use crate::Result;
use crate::gpu::Gpu;
use crate::stats::BandFallback;

/// Where a scene is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScreenLayout {
    /// The pixels of the first band, which starts where the screen does.
    pub first_band: GuestRect,
    pub screen: GuestRect,
}

impl ScreenLayout {
    /// What a scissor of the first band is taken to be a part of.
    pub fn widen(self, scissor: GuestRect) -> GuestRect {
        let (band, screen) = (self.first_band, self.screen);
        let far = |edge, of_band, of_screen| if edge >= of_band { of_screen } else { edge };
        let right = far(scissor.right, band.right, screen.right);
        let bottom = far(scissor.bottom, band.bottom, screen.bottom);
        GuestRect::new(scissor.left, scissor.top, right, bottom)
    }
}

#[derive(Clone, Copy)]
struct ScreenTarget {
    id: TargetId,
    view: View,
    /// What it was cleared to, as each band must be.
    start: ClearValue,
}

pub(super) struct Screen {
    layout: ScreenLayout,
    targets: ArrayVec<ScreenTarget, 8>,
    /// Whether draws go to it.
    is_open: bool,
}

impl Screen {
    pub fn has(&self, id: TargetId) -> bool {
        self.targets.iter().any(|target| target.id == id)
    }

    fn find(&self, view: View) -> Option<TargetId> {
        self.targets.iter().find(|target| target.view == view).map(|target| target.id)
    }

    /// Whether `view` can be given the tiles of `band`, with the screen's pixels from `[x, y]` on.
    fn can_serve(&self, view: View, band: GuestRect, [x, y]: [u32; 2]) -> bool {
        // What the tiles hold beyond the band must stay as it was cleared.
        let (tiles, screen) = (view.touched(band), self.layout.screen);
        (tiles.right == band.right || x + band.right >= screen.right)
            && (tiles.bottom == band.bottom || y + band.bottom >= screen.bottom)
            && self.is_apart(view, band)
    }

    /// Whether these pixels of `view` lie within EDRAM, in tiles that no other target has.
    fn is_apart(&self, view: View, band: GuestRect) -> bool {
        let span = tile_span(view, band);
        let mut others = self.targets.iter().filter(|other| other.view != view);
        view.extent(TILE_COUNT).contains(band)
            && view.spans(band, u32::MAX).all(|span| span.end <= TILE_COUNT)
            && others.all(|other| !overlap(&tile_span(other.view, band), &span))
    }
}

impl EdramImages {
    /// Sends the draws that follow to a new screen, if the device can have one so large.
    pub fn open_screen(&mut self, layout: ScreenLayout) -> bool {
        let fits = self.targets.largest.contains(layout.screen);
        self.screen = fits.then(|| Screen { layout, targets: ArrayVec::new(), is_open: true });
        self.prepared = None;
        fits
    }

    /// Gives the open screen the targets of a draw.
    pub fn add_to_screen(
        &mut self,
        gpu: &mut Gpu,
        targets: &TargetUse,
    ) -> Result<Result<(), BandFallback>> {
        if self.prepared.as_ref().is_some_and(|it| it.is_for(targets)) {
            return Ok(Ok(()));
        }
        for view in targets.claims(GuestRect::of_size(1, 1)).views().into_iter().flatten() {
            let Some(screen) = self.screen.as_ref().filter(|it| it.find(view).is_none()) else {
                continue;
            };
            let ScreenLayout { first_band, screen: extent } = screen.layout;
            if screen.targets.is_full() || !screen.can_serve(view, first_band, [0, 0]) {
                return Ok(Err(BandFallback::Layout));
            }
            let Some(start) = self.cleared_to(view, first_band) else {
                return Ok(Err(BandFallback::Contents));
            };
            self.run_clears_under(gpu, &[tile_span(view, first_band)])?;
            self.settle_claims(gpu)?;
            self.make_room(gpu)?;
            let id = self.targets.obtain_screen(gpu, view, extent)?;
            self.vacate(gpu, id)?;
            let attachment = &self.targets[id].attachment;
            gpu.encoder.clear(attachment, attachment.bounds(), start);
            self.screen.iter_mut().for_each(|it| it.targets.push(ScreenTarget { id, view, start }));
        }
        Ok(Ok(()))
    }

    /// While a screen is open: a draw's images there, and their pixels.
    pub(super) fn screen_slots(&self, targets: &TargetUse) -> Option<(Slots, GuestRect)> {
        let screen = self.screen.as_ref().filter(|screen| screen.is_open)?;
        let views = targets.claims(GuestRect::of_size(1, 1)).views();
        Some((views.map(|view| screen.find(view?)), screen.layout.screen))
    }

    /// Sends draws to EDRAM again, and serves the first band.
    pub fn close_screen(&mut self, gpu: &mut Gpu) -> Result<()> {
        let Some(screen) = &mut self.screen else { return Ok(()) };
        (screen.is_open, self.prepared) = (false, None);
        let band = screen.layout.first_band;
        self.serve_band(gpu, band, [0, 0])
    }

    /// Whether drawing the scene to `band` would leave there what the screen has from `origin` on.
    pub fn check_band(&self, band: GuestRect, [x, y]: [u32; 2]) -> Result<(), BandFallback> {
        let screen = self.screen.as_ref().ok_or(BandFallback::Layout)?;
        let placed = GuestRect::new(x, y, x + band.right, y + band.bottom);
        // Dithers and sample masks repeat every two pixels.
        if !screen.layout.screen.contains(placed)
            || (x | y) % 2 != 0
            || !screen.targets.iter().all(|it| screen.can_serve(it.view, band, [x, y]))
        {
            return Err(BandFallback::Layout);
        }
        let starts_alike = |it: &ScreenTarget| self.cleared_to(it.view, band) == Some(it.start);
        screen.targets.iter().all(starts_alike).then_some(()).ok_or(BandFallback::Contents)
    }

    /// Gives the tiles of `band` the screen's pixels from `origin` on.
    pub fn serve_band(&mut self, gpu: &mut Gpu, band: GuestRect, origin: [u32; 2]) -> Result<()> {
        let targets = self.screen.as_ref().map(|it| it.targets.clone()).unwrap_or_default();
        for target in &targets {
            self.run_clears_under(gpu, &[tile_span(target.view, band)])?;
        }
        self.settle_claims(gpu)?;
        for &ScreenTarget { id, view, .. } in &targets {
            let spans = view.spans(band, TILE_COUNT);
            if self.targets[id].origin != origin {
                self.vacate(gpu, id)?;
                self.targets.move_origin(id, origin);
            }
            spans.for_each(|span| self.take(id, span));
            self.forget_clears_under(&tile_span(view, band));
        }
        Ok(())
    }

    /// Lets the screen's targets go, once they own no tiles.
    pub fn drop_screen(&mut self) {
        self.screen = None;
    }

    /// Moves the tiles that a screen's target still owns to the ordinary one of its view.
    fn vacate(&mut self, gpu: &mut Gpu, id: TargetId) -> Result<()> {
        let view = self.targets[id].view;
        loop {
            let mut runs = self.owners.runs(view.base(), 0..TILE_COUNT);
            let Some((span, _)) = runs.find(|run| run.1 == Some(id)) else { return Ok(()) };
            drop(runs);
            let keeper =
                self.targets.obtain(gpu, view, Role::Drawn, view.extent(span.end).bottom)?;
            self.claim(gpu, keeper, std::iter::once(span))?;
        }
    }
}

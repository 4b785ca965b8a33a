//! `bands=single`: a scene of predicated tiling is drawn once.
//!
//! The first band's draws go to a whole screen, and are kept. A later band's are compared with them
//! and held, as is all that the guest could see meanwhile. If they repeat the first band's, the band
//! is served from the screen. If not, what was held is recorded after all.

mod scene;

use std::slice;

use xenos_emu_gpu::edram::GuestRect;
use xenos_emu_gpu::record::{Batch, Draw, Record};
use xenos_emu_gpu::registers::{PaClClipCntl, RegisterFile};
use xenos_emu_gpu::types::PrimitiveType;

use self::scene::{Band, Scene};
use super::Recorder;
use crate::Result;
use crate::draw::{LoadedShaders, Outcome, ScenePart, band_origin, band_scissor};
use crate::edram::ScreenLayout;
use crate::resources::Resources;
use crate::settings::{BandMode, ScreenExtents, Skip, VisibilityQueries};
use crate::stats::BandFallback;

/// The most that a scene or a held band weighs; see [`Batch::weight`].
const MAX_WEIGHT: usize = 1 << 20;
/// Direct3D has at most 15.
const MAX_BANDS: u64 = 16;
/// A scene that falls back has cost the GPU a whole screen, so up to 2 to this power are not tried.
const MAX_FAILURES: u32 = 6;

#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    Idle,
    /// A band has been selected, and has drawn nothing but clears.
    Selected,
    /// The first band is being drawn to the screen.
    Drawing(ScreenLayout),
    /// A later band has so far repeated the first.
    Holding(ScreenLayout, Band),
}

/// What a later band has sent and the recorder has put off.
#[derive(Default)]
struct Held {
    /// The records that the scene does not have.
    own: Batch,
    order: Vec<HeldRecord>,
}

struct HeldRecord {
    shaders: LoadedShaders,
    /// The number of the same record in the scene. Without one it is the next of [`Held::own`].
    in_scene: Option<usize>,
}

impl Held {
    fn add(&mut self, batch: &Batch, record: &Record, shaders: LoadedShaders) {
        self.own.append(batch, record);
        self.order.push(HeldRecord { shaders, in_scene: None });
    }
}

#[derive(Default)]
pub(super) struct Bands {
    /// Whether the batch in hand goes into a capture.
    pub is_captured: bool,
    phase: Phase,
    scene: Scene,
    /// Where the last first band was drawn, or why it was not.
    drawn: Option<Result<ScreenLayout, BandFallback>>,
    /// Counts scenes, from 1.
    number: u32,
    /// What the bands of the last scene have covered.
    covered: GuestRect,
    /// The scenes in a row that have fallen back, and how many are still to be left untried.
    failures: u32,
    has_failed: bool,
    rest: u32,
    /// The registers at the held band's first draw.
    held_from: RegisterFile,
    held: Held,
    /// Whether the guest may be waiting for something that is held.
    holds_signals: bool,
}

impl Bands {
    #[inline]
    pub fn is_idle(&self) -> bool {
        matches!(self.phase, Phase::Idle)
    }
}

fn pixels(rect: GuestRect) -> u64 {
    u64::from(rect.width()) * u64::from(rect.height())
}

impl Recorder {
    pub(super) fn select_bins(&mut self, is_band: bool) {
        let settings = &self.resources.gpu.settings;
        // These need the draws as the guest sends them.
        let is_watched = settings.skip != Skip::Nothing
            || self.observer.is_some()
            || self.bands.is_captured
            || settings.screen_extents == ScreenExtents::Measured
            || settings.visibility_queries == VisibilityQueries::Measured;
        if is_band && settings.bands == BandMode::Single && !is_watched {
            self.bands.phase = Phase::Selected;
        }
    }

    /// Tells whether it has dealt with the record.
    #[inline(never)]
    pub(super) fn record_in_band(&mut self, batch: &Batch, record: &Record) -> Result<bool> {
        use Record::*;
        match (self.bands.phase, record) {
            (Phase::Selected, Draw(draw)) => return self.start_band(batch, draw),
            (Phase::Selected, BinSelect { .. }) => self.bands.phase = Phase::Idle,
            (Phase::Idle | Phase::Selected, _) => {}

            (Phase::Drawing(layout), Draw(draw)) => {
                return self.draw_to_screen(batch, draw, layout);
            }
            (Phase::Drawing(_), Registers(_)) => self.bands.scene.add_registers(batch, record),
            (Phase::Drawing(_), LoadShader(_) | Store(_) | Report { .. } | Interrupt { .. }) => {}
            (Phase::Drawing(_), Resolve(_) | BinSelect { .. } | Swap(_)) => self.close_screen()?,

            (Phase::Holding(layout, band), Draw(draw)) => {
                return self.hold_draw(batch, draw, (layout, band)).map(|()| true);
            }
            (Phase::Holding(..), LoadShader(load)) if self.shaders.knows(load) => {}
            (Phase::Holding(..), &Registers(changes)) => {
                self.bands.held.add(batch, record, self.shaders.loaded());
                self.bands.scene.apply_alone(batch, changes, &mut self.state);
                return Ok(true);
            }
            (Phase::Holding(..), Store(_) | Report { .. } | Interrupt { .. })
                if self.bands.held.own.weight() < MAX_WEIGHT =>
            {
                self.bands.held.add(batch, record, self.shaders.loaded());
                self.bands.holds_signals = true;
                return Ok(true);
            }
            (Phase::Holding(..), LoadShader(_) | Resolve(_) | BinSelect { .. } | Swap(_)) => {
                self.fall_back(BandFallback::Draws)?
            }

            (_, SampleCount { .. }) => self.fall_back(BandFallback::Query)?,
            _ => self.fall_back(BandFallback::Interrupted)?,
        }
        Ok(false)
    }

    /// Leaves EDRAM and the guest as they would be without `bands=single`, for the host to look at.
    pub fn interrupt_band(&mut self) -> Result<()> {
        self.fall_back(BandFallback::Interrupted)
    }

    /// The same only if the guest may be waiting for what is held.
    pub(super) fn release_held_signals(&mut self) -> Result<()> {
        if self.bands.holds_signals { self.interrupt_band() } else { Ok(()) }
    }

    /// Forgets the scene, of which no band may be in progress.
    pub(super) fn end_scene(&mut self) {
        (self.bands.phase, self.bands.drawn) = (Phase::Idle, None);
        self.resources.edram.images().into_iter().for_each(|images| images.drop_screen());
        self.resources.mirror.restart_kept_reads(false);
    }

    fn start_band(&mut self, batch: &Batch, draw: &Draw) -> Result<bool> {
        self.state.apply_draw(batch, draw);
        let registers = &self.state.registers;
        // Direct3D's clear, which only the first band needs.
        if draw.initiator.prim_type() == PrimitiveType::RectangleList
            && registers.get::<PaClClipCntl>().clip_disable()
        {
            return Ok(false);
        }
        self.bands.phase = Phase::Idle;
        let scissor = band_scissor(registers);
        let rect = GuestRect::of_size(scissor.right, scissor.bottom);
        match band_origin(registers) {
            Some([0, 0]) => self.start_scene(batch, draw, rect),
            Some(origin) => self.start_holding(batch, draw, Band { rect, origin }),
            None => Ok(false),
        }
    }

    fn start_scene(&mut self, batch: &Batch, draw: &Draw, first_band: GuestRect) -> Result<bool> {
        self.end_scene();
        let (bands, resources) = (&mut self.bands, &mut self.resources);
        let viewport = self.draws.viewport(&mut resources.gpu, &mut self.state, &self.shaders);
        let covered = std::mem::replace(&mut bands.covered, first_band);
        let screen = first_band.hull(viewport.unwrap_or(covered));
        let layout = ScreenLayout { first_band, screen };
        let refusal = if bands.rest > 0 {
            bands.rest -= 1;
            Some(BandFallback::Resting)
        } else if self.draws.queries.is_open() {
            Some(BandFallback::Query)
        } else {
            let fits = screen != first_band && pixels(screen) <= MAX_BANDS * pixels(first_band);
            let is_open = fits && resources.edram.images().is_some_and(|it| it.open_screen(layout));
            (!is_open).then_some(BandFallback::Layout)
        };
        if let Some(reason) = refusal {
            bands.drawn = Some(Err(reason));
            return Ok(false);
        }
        if !std::mem::take(&mut bands.has_failed) {
            bands.failures = 0;
        }
        bands.number = bands.number.wrapping_add(1).max(1);
        (bands.phase, bands.drawn) = (Phase::Drawing(layout), Some(Ok(layout)));
        bands.scene.begin(&self.state);
        resources.mirror.restart_kept_reads(true);
        self.draws.set_screen(&mut resources.gpu, Some(layout));
        self.draw_to_screen(batch, draw, layout)
    }

    #[inline]
    fn draw_to_screen(&mut self, batch: &Batch, draw: &Draw, layout: ScreenLayout) -> Result<bool> {
        self.state.apply_draw(batch, draw);
        let part = match self.bands.scene.weight() < MAX_WEIGHT {
            true => self.resources.evicting_if_needed(|resources| {
                self.draws.admit_to_screen(resources, &mut self.state, &self.shaders, layout)
            })?,
            false => Err(BandFallback::Interrupted),
        };
        match part {
            Ok(ScenePart::Repeated { shaders }) => self.bands.scene.add_draw(batch, draw, shaders),
            Ok(ScenePart::ExportOnly) => {
                self.bands.scene.add_registers(batch, &Record::Registers(draw.changes))
            }
            Err(reason) => return self.fall_back(reason).map(|()| false),
        }
        let applied = Draw { changes: Default::default(), ..*draw };
        if self.draw(batch, &applied)? == Outcome::Drawn && part != Ok(ScenePart::ExportOnly) {
            self.draws.keep_reads(&mut self.resources, self.bands.number);
        }
        Ok(true)
    }

    /// Ends the scene's draws here. Any that follow in this band are drawn in each band.
    fn close_screen(&mut self) -> Result<()> {
        self.bands.phase = Phase::Idle;
        self.draws.set_screen(&mut self.resources.gpu, None);
        self.resources.evicting_if_needed(|Resources { gpu, edram, .. }| {
            edram.images().map_or(Ok(()), |it| it.close_screen(gpu))
        })
    }

    fn start_holding(&mut self, batch: &Batch, draw: &Draw, band: Band) -> Result<bool> {
        let (bands, [x, y]) = (&mut self.bands, band.origin);
        let end = GuestRect::of_size(x + band.rect.right, y + band.rect.bottom);
        bands.covered = bands.covered.hull(end);
        let layout = match bands.drawn {
            Some(Ok(layout)) if bands.scene.draws() > 0 => layout,
            Some(Err(reason)) => {
                self.resources.gpu.stats.count_band_fallback(reason);
                return Ok(false);
            }
            _ => return Ok(false),
        };
        bands.phase = Phase::Holding(layout, band);
        bands.held_from.copy_draw_state_from(&self.state.registers);
        bands.scene.rewind();
        let checked = match self.draws.queries.is_open() {
            true => Err(BandFallback::Query),
            false => self
                .resources
                .edram
                .images()
                .map_or(Ok(()), |it| it.check_band(band.rect, band.origin)),
        };
        match checked {
            Ok(()) => self.hold_draw(batch, draw, (layout, band)).map(|()| true),
            Err(reason) => self.fall_back(reason).map(|()| false),
        }
    }

    #[inline]
    fn hold_draw(&mut self, batch: &Batch, draw: &Draw, place: (ScreenLayout, Band)) -> Result<()> {
        let (Bands { scene, held, .. }, loaded) = (&mut self.bands, self.shaders.loaded());
        let in_scene = scene.apply(batch, draw, &mut self.state);
        match in_scene {
            Some(_) => held.order.push(HeldRecord { shaders: loaded, in_scene }),
            None => held.add(batch, &Record::Draw(*draw), loaded),
        }
        let shaders = self.shaders.for_draw(&self.state.registers, &self.resources.gpu.warnings);
        let checked = shaders
            .filter(|_| in_scene.is_some() || scene.has_same_vertices(batch, draw))
            .ok_or(BandFallback::Draws)
            .and_then(|shaders| scene.check_state(place, &self.state, shaders));
        match checked {
            Ok(()) if scene.is_repeated() => self.serve(place.1),
            Ok(()) => Ok(()),
            Err(reason) => self.fall_back(reason),
        }
    }

    fn serve(&mut self, band: Band) -> Result<()> {
        self.resources.notice_writes();
        let held = &self.bands.held.own;
        let stores = held.records().iter().filter_map(|record| match record {
            Record::Store(store) => Some((store.range, held.bytes(store.bytes))),
            _ => None,
        });
        if !self.resources.mirror.are_kept_reads_unchanged(stores) {
            return self.fall_back(BandFallback::Memory);
        }
        self.resources.evicting_if_needed(|Resources { gpu, edram, .. }| {
            edram.images().map_or(Ok(()), |it| it.serve_band(gpu, band.rect, band.origin))
        })?;
        let (stats, draws) = (&mut self.resources.gpu.stats, self.bands.scene.draws() as u64);
        stats.served_bands += 1;
        stats.served_draws += draws;
        stats.draws += draws;
        self.state.mark_all();
        self.release_held(|recorder, Held { own, .. }| {
            let is_signal = |it: &&Record| !matches!(it, Record::Draw(_) | Record::Registers(_));
            let mut signals = own.records().iter().filter(is_signal);
            signals.try_for_each(|signal| recorder.record_some(own, slice::from_ref(signal)))
        })
    }

    /// Goes back to drawing each band, from the record in hand on.
    #[cold]
    fn fall_back(&mut self, reason: BandFallback) -> Result<()> {
        let bands = &mut self.bands;
        match std::mem::take(&mut bands.phase) {
            Phase::Idle | Phase::Selected => Ok(()),
            Phase::Drawing(_) => {
                self.resources.gpu.stats.count_band_fallback(reason);
                self.close_screen()
            }
            Phase::Holding(..) => {
                self.resources.gpu.stats.count_band_fallback(reason);
                if !std::mem::replace(&mut bands.has_failed, true) {
                    bands.rest = (1 << bands.failures) - 1;
                    bands.failures = MAX_FAILURES.min(bands.failures + 1);
                }
                self.state.reset_to(&bands.held_from);
                self.release_held(Self::record_held)
            }
        }
    }

    fn release_held(&mut self, record: impl FnOnce(&mut Self, &Held) -> Result<()>) -> Result<()> {
        (self.bands.phase, self.bands.holds_signals) = (Phase::Idle, false);
        let mut held = std::mem::take(&mut self.bands.held);
        record(self, &held)?;
        held.own.clear();
        held.order.clear();
        self.bands.held = held;
        Ok(())
    }

    fn record_held(&mut self, Held { own, order }: &Held) -> Result<()> {
        let scene = std::mem::take(&mut self.bands.scene.records);
        let (present, mut next_own) = (self.shaders.loaded(), 0);
        for &HeldRecord { shaders, in_scene } in order {
            let (batch, number) = in_scene.map_or((own, next_own), |number| (&scene, number));
            next_own += usize::from(in_scene.is_none());
            self.shaders.load_again(shaders);
            self.record_some(batch, &batch.records()[number..=number])?;
        }
        self.shaders.load_again(present);
        self.bands.scene.records = scene;
        Ok(())
    }
}

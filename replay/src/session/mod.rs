//! One backend, from its creation to the verdict of validation.

mod args;
mod csv_file;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

pub use args::{RenderArgs, Setting, Setup};
use csv_file::CsvFile;
use indicatif::ProgressBar;
use xenos_emu_gpu::memory::GuestMemory;
use xenos_recorder::{Backend, CacheProgress, FrameStats, Host, LogLevel, Settings, Trace};

use crate::failure::{Failure, Result};
use crate::image::Image;
use crate::output;

/// A second replay is the first to inherit EDRAM and resolves, so it too can need new pipelines.
const LEAST_WARM_UPS: usize = 2;
const MOST_WARM_UPS: usize = 4;

/// What the frames of each replay cost.
pub struct Replays {
    pub warm_ups: Vec<Vec<FrameStats>>,
    pub timed: Vec<Vec<FrameStats>>,
}

pub struct Session {
    pub backend: Backend,
    observer: Arc<Observer>,
    setup: Setup,
}

/// Takes each warning and validation message, as a line of text.
pub type Notes = Box<dyn Fn(String) + Send + Sync>;

/// The backend's host.
struct Observer {
    notes: Notes,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    frames: Vec<FrameStats>,
    validation_messages: usize,
    /// Where completed frames are written and counted, if anywhere.
    csv: Option<Arc<CsvFile>>,
    bar: Option<ProgressBar>,
}

impl Observer {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Host for Observer {
    fn log(&self, level: LogLevel, message: &str) {
        match level {
            LogLevel::Validation => {
                self.seen().validation_messages += 1;
                (self.notes)(format!("validation: {message}"));
            }
            _ => (self.notes)(format!("warning: {message}")),
        }
    }

    fn window_lost(&self, error: &xenos_recorder::Error) {
        (self.notes)(format!("warning: the window was lost: {error}"));
    }

    fn frame_completed(&self, stats: &FrameStats) {
        #[cfg(feature = "tracy")]
        crate::tracy::plot(stats);
        let mut seen = self.seen();
        seen.frames.push(stats.clone());
        seen.csv.iter().for_each(|csv| csv.append(stats));
        seen.bar.iter().for_each(|bar| bar.inc(1));
    }
}

impl Session {
    /// A session for the title of `trace`, whose warnings go to standard error.
    pub fn new(setup: &Setup, trace: &Trace) -> Result<Self> {
        Self::with_notes(setup, trace, Box::new(output::note))
    }

    pub fn with_notes(setup: &Setup, trace: &Trace, notes: Notes) -> Result<Self> {
        Self::for_title(setup, trace.title_id(), notes)
    }

    /// With a cache folder, every stored pipeline of the title is built before anything is drawn.
    pub fn for_title(setup: &Setup, title_id: u32, notes: Notes) -> Result<Self> {
        Self::start(setup, title_id, notes, |host| {
            Backend::headless(&setup.settings, &setup.options, host)
        })
    }

    /// A session for a live guest, which waits for every pipeline as a replay does.
    ///
    /// # Safety
    /// `memory` outlives it.
    pub unsafe fn live(setup: &Setup, trace: &Trace, memory: &GuestMemory) -> Result<Self> {
        let mut setup = setup.clone();
        let patient = |settings: &mut Settings| settings.set("pipeline_wait_ms", "3600000");
        patient(&mut setup.settings)?;
        setup.flip.iter_mut().try_for_each(|(side_b, _)| patient(side_b))?;
        // SAFETY: the caller's promise.
        let create =
            |host| unsafe { Backend::new(memory.base(), &setup.settings, &setup.options, host) };
        Self::start(&setup, trace.title_id(), Box::new(output::note), create)
    }

    fn start(
        setup: &Setup,
        title_id: u32,
        notes: Notes,
        create: impl FnOnce(Arc<dyn Host>) -> xenos_recorder::Result<Backend>,
    ) -> Result<Self> {
        let seen = Mutex::new(Seen { csv: setup.csv.clone(), ..Seen::default() });
        let observer = Arc::new(Observer { notes, seen });
        let backend = create(observer.clone())?;
        let session = Self { backend, observer, setup: setup.clone() };
        if setup.options.cache_dir.is_some() {
            Self::wait_for(&session.backend.open_cache(title_id)?);
        }
        session.start_flipping()?;
        Ok(session)
    }

    pub fn wait_for(cache: &CacheProgress) {
        let bar = output::progress("pipelines", cache.total() as usize);
        while cache.done() < cache.total() {
            bar.set_position(cache.done());
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn start_flipping(&self) -> Result {
        if let Some((side_b, frames)) = &self.setup.flip {
            self.backend.alternate_settings(&self.setup.settings, side_b, *frames)?;
        }
        Ok(())
    }

    /// Shows a bar that fills as the next `frames` frames complete.
    pub fn show_progress(&self, frames: usize) {
        self.observer.seen().bar = Some(output::progress("frames", frames));
    }

    /// Plays some frames to completion, and returns what each cost.
    pub fn play(&self, trace: &Trace, frames: Range<usize>) -> Result<Vec<FrameStats>> {
        self.backend.play(trace, frames)?;
        self.finish()
    }

    /// Plays a trace until that builds no more pipelines, and then `repeats` times. Only those are
    /// written to the CSV.
    pub fn time(&self, trace: &Trace, repeats: u32) -> Result<Replays> {
        // Left to the first repeat, this would count as part of a frame.
        trace.parsed().prepare_repeats().map_err(Failure::no_guest_memory)?;
        self.time_with(trace, repeats, || Ok(self.backend.repeat(trace)?))
    }

    /// The same, with another way to run the trace after its first play.
    pub fn time_with(
        &self,
        trace: &Trace,
        repeats: u32,
        mut repeat: impl FnMut() -> Result,
    ) -> Result<Replays> {
        self.show_progress(trace.frame_count() * (LEAST_WARM_UPS + repeats as usize));
        let mut repeat = || repeat().and_then(|()| self.finish());
        self.observer.seen().csv = None;
        let mut warm_ups = vec![self.play(trace, 0..trace.frame_count())?];
        let has_built = |frames: &Vec<FrameStats>| frames.iter().any(|it| it.pipelines_built != 0);
        while warm_ups.len() < LEAST_WARM_UPS
            || (warm_ups.len() < MOST_WARM_UPS && warm_ups.last().is_some_and(has_built))
        {
            // Optimized pipelines are built in the background.
            self.backend.wait_for_pipelines()?;
            warm_ups.push(repeat()?);
        }
        self.observer.seen().csv = self.setup.csv.clone();
        self.start_flipping()?;
        let timed = (0..repeats).map(|_| repeat()).collect::<Result<_>>()?;
        // A repeat starts with the EDRAM that the last one left, and so may show another picture.
        if trace.parsed().loads_edram() {
            self.observer.seen().csv = None;
            self.play(trace, 0..trace.frame_count())?;
        }
        Ok(Replays { warm_ups, timed })
    }

    /// Waits for everything that has been played, and returns the frames since the last call.
    pub fn finish(&self) -> Result<Vec<FrameStats>> {
        self.backend.finish()?;
        let mut seen = self.observer.seen();
        seen.csv.as_deref().map_or(Ok(()), CsvFile::check)?;
        Ok(mem::take(&mut seen.frames))
    }

    /// The frames that have completed since the last call, or the last `finish`.
    pub fn take_frames(&self) -> Vec<FrameStats> {
        mem::take(&mut self.observer.seen().frames)
    }

    /// The picture of the last swap.
    pub fn screenshot(&self) -> Result<Image> {
        let picture = self.backend.screenshot()?;
        Ok(Image::from_rgba(picture.width, picture.height, &picture.rgba))
    }

    /// Shuts the backend down, sums its warnings up, and fails if validation said anything.
    pub fn close(self) -> Result {
        let Self { backend, observer, .. } = self;
        for (what, count) in backend.warning_totals().into_iter().filter(|total| total.1 > 1) {
            (observer.notes)(format!("warning: {count} in all: {what}"));
        }
        drop(backend);
        match mem::take(&mut *observer.seen()).validation_messages {
            0 => Ok(()),
            count => Err(Failure::Check(format!("validation gave {count} errors or warnings"))),
        }
    }
}

//! The recorder: it takes each record to the part that handles it, and closes frames.

mod bands;
mod capture;
mod drawing;
mod observing;
mod one_offs;
mod report;
mod saving;
mod signals;
mod visibility;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use xenos_emu_gpu::edram::Resolve;
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::prefetch::prefetch;
use xenos_emu_gpu::record::{Batch, Record};
use xenos_emu_gpu::state::GpuState;
use xenos_emu_gpu::warnings::Warning;
use xenos_submitter::{PipelineCache, Serial, Totals};

use bands::Bands;
pub(crate) use capture::{CaptureToken, Capturing};
use observing::HookedPass;
use one_offs::OneOffResolves;
use report::Report;
use signals::{Signal, Signals};
use visibility::VisibilityAnswers;

use crate::alternation::Alternation;
use crate::builds::{CacheProgress, Caches};
use crate::draw::{DrawContext, ShaderCache};
use crate::edram::Edram;
use crate::gpu::Gpu;
use crate::memory::{Deadline, Mirror};
use crate::observer::Observer;
use crate::pipeline_store::PipelineStore;
use crate::resources::Resources;
use crate::swap::{Picture, Scanout, SwapKey};
use crate::textures::{LoadKey, Textures};
use crate::{Error, ErrorKind, FrameStats, Result, Settings};

/// How the recorder reaches the host.
pub(crate) struct Hooks {
    /// Whether a guest can see memory change.
    pub is_live: bool,
    /// Hears of each write that a packet has made to RAM.
    pub fence_written: Box<dyn Fn(GuestRange) + Send>,
    /// Gives a register the value that the guest's CPU reads.
    pub report: Box<dyn Fn(u32, u32) + Send>,
    /// Raises interrupt source 1 on each CPU whose bit is set.
    pub interrupt: Box<dyn Fn(u8) + Send>,
    /// Gets each frame's figures, in order, when the GPU has finished the frame.
    pub frame_stats: Arc<dyn Fn(FrameStats) + Send + Sync>,
}

pub(crate) struct Recorder {
    state: GpuState,
    shaders: ShaderCache,
    draws: DrawContext,
    bands: Bands,
    /// The rectangles of the resolve in hand; kept for its allocation.
    resolves: Vec<Resolve>,
    display: Scanout,
    resources: Resources,
    hooks: Hooks,
    signals: Signals,
    visibility: VisibilityAnswers,
    observer: Option<Arc<dyn Observer>>,
    hooked_pass: Option<HookedPass>,
    /// Of what each stage last loaded.
    shader_hashes: [u64; 2],
    one_offs: OneOffResolves,
    /// The last submission of each frame that the GPU may not have finished.
    frames_in_flight: VecDeque<Serial>,
    /// The submitter's totals at the end of the last complete frame.
    totals: Arc<Mutex<Totals>>,
    alternation: Option<Alternation>,
    capture: Option<Capturing>,
}

impl Recorder {
    pub fn new(mut gpu: Gpu, mirror: Mirror, hooks: Hooks) -> Result<Self> {
        let edram = Edram::new(&mut gpu)?;
        let mut resources = Resources { mirror, textures: Textures::new(&gpu)?, edram, gpu };
        Ok(Self {
            state: GpuState::new(),
            shaders: ShaderCache::default(),
            draws: DrawContext::new(&mut resources)?,
            bands: Bands::default(),
            display: Scanout::new(&mut resources.gpu)?,
            resources,
            hooks,
            signals: Signals::new(),
            visibility: VisibilityAnswers::new(),
            observer: None,
            hooked_pass: None,
            shader_hashes: [0; 2],
            one_offs: OneOffResolves::default(),
            frames_in_flight: VecDeque::new(),
            resolves: Vec::new(),
            totals: Arc::default(),
            alternation: None,
            capture: None,
        })
    }

    pub fn gpu(&mut self) -> &mut Gpu {
        &mut self.resources.gpu
    }

    pub fn resources(&mut self) -> &mut Resources {
        &mut self.resources
    }

    /// Records a batch. If it ends in a swap, call [`Recorder::end_frame`] next.
    pub fn record(&mut self, batch: &Batch) -> Result<()> {
        let _span = tracing::trace_span!("record").entered();
        self.send_signals()?;
        self.shaders.prefetch(batch);
        self.bands.is_captured = self.capture.is_some();
        match self.capture.take() {
            None => self.record_some(batch, batch.records()),
            Some(capture) => self.record_captured(batch, capture),
        }
    }

    /// Records the next of a batch's records.
    pub fn record_some(&mut self, batch: &Batch, records: &[Record]) -> Result<()> {
        for record in records {
            prefetch(std::ptr::from_ref(record).wrapping_add(16));
            if !self.bands.is_idle() && self.record_in_band(batch, record)? {
                continue;
            }
            let resources = &mut self.resources;
            match record {
                Record::Draw(draw) => _ = self.draw(batch, draw)?,
                Record::Resolve(draw) => self.resolve(batch, draw)?,
                Record::LoadShader(load) => {
                    self.shader_hashes[load.stage as usize] = load.hash;
                    self.shaders.load(batch, load);
                }
                Record::Registers(changes) => self.state.apply(batch, *changes),
                &Record::BinSelect { is_band } => self.select_bins(is_band),
                Record::Store(store) => self.store(store, batch.bytes(store.bytes))?,
                &Record::Report { register, value } => {
                    self.signal(Signal::Report { register, value })?
                }
                &Record::Interrupt { cpus } => self.signal(Signal::Interrupt { cpus })?,
                &Record::SampleCount { address } => self.sample_count_event(address)?,
                Record::ResetExtents => self.draws.extents.reset(),
                &Record::ReportExtents { address, endian } => {
                    self.report_extents(address, endian)?
                }
                &Record::Visibility(step) => self.visibility_step(step)?,
                Record::GammaRamp(ramp) => {
                    self.display.set_ramp(&mut resources.gpu, &batch.gamma_ramp(*ramp))?
                }
                Record::EdramSnapshot(bytes, layout) => resources.evicting_if_needed(|it| {
                    it.edram.load_snapshot(&mut it.gpu, batch.bytes(*bytes), *layout)
                })?,
                Record::Swap(swap) => {
                    self.state.apply(batch, swap.changes);
                    self.end_hooked_pass();
                    self.end_scene();
                    self.draws.extents.stop();
                    self.read_extents()?;
                    let resources = &mut self.resources;
                    resources.notice_writes();
                    resources.evicting_if_needed(|resources| {
                        self.display.swap(resources, &self.state.registers)
                    })?;
                    self.start_downloads(Deadline::Fence)?;
                    self.start_downloads(Deadline::None)?;
                }
            }
        }
        Ok(())
    }

    /// Submits the frame. `add_times` fills in what only the caller's threads know.
    pub fn end_frame(&mut self, add_times: impl FnOnce(&mut FrameStats)) -> Result<()> {
        let _span = tracing::trace_span!("end a frame").entered();
        let Resources { gpu, mirror, textures, edram } = &mut self.resources;
        self.draws.end_frame(gpu);
        textures.end_frame(gpu);
        edram.end_frame(gpu);
        mirror.end_frame(gpu);
        self.draws.queries.end_frame();
        gpu.builds.save_driver_cache_when_due();

        let next = FrameStats { frame: gpu.stats.frame + 1, ..FrameStats::default() };
        let stats = std::mem::replace(&mut gpu.stats, next);
        let report = Arc::new(Report::new(stats, self.hooks.frame_stats.clone()));
        let (completed, totals, device) = (report.clone(), self.totals.clone(), gpu.device.clone());
        // A replay skips only for a build that has failed, which is an error.
        let (warnings, is_live) = (gpu.warnings.clone(), self.hooks.is_live);
        gpu.encoder.on_complete(move |now| {
            let before = std::mem::replace(
                &mut *totals.lock().unwrap_or_else(PoisonError::into_inner),
                *now,
            );
            for _ in (before.skipped_draws..now.skipped_draws).filter(|_| is_live) {
                warnings.raise(Warning::LatePipeline, || {
                    "skipped a draw: its pipeline was not ready within the frame's pipeline_wait_ms".into()
                });
            }
            completed.add(|stats| {
                stats.add_submitted(&before, now);
                stats.pipelines_built = device.build_counts().take_pipelines();
                stats.pipelines_built_on_command_threads =
                    device.build_counts().take_off_build_threads();
            });
        });
        self.one_offs.end_frame(&self.state.registers, &mut gpu.encoder);
        self.frames_in_flight.push_back(gpu.encoder.serial());
        self.display.present(gpu)?;
        // Fences land as they are recorded, so nothing else keeps the guest from running ahead.
        let excess =
            self.frames_in_flight.len().saturating_sub(gpu.settings.frames_in_flight.0 as usize);
        if let Some(serial) = self.frames_in_flight.drain(..excess).next_back() {
            gpu.encoder.wait(serial)?;
        }
        report.add(|stats| {
            add_times(stats);
            stats.add_encoded(&gpu.encoder.take_counts());
            stats.memos = std::mem::take(&mut gpu.memos.counts);
            stats.device_memory_bytes = gpu.device.reserved_bytes();
        });
        // The field by which `tracing-tracy` knows the end of a frame.
        tracing::trace!(tracy.frame_mark = true);
        self.take_turn();
        self.send_signals()?;
        self.check()
    }

    fn check(&self) -> Result<()> {
        let gpu = &self.resources.gpu;
        if let Some(kind) = gpu.memos.stale {
            let message = format!("memo=verify: the {kind:?} memo held a stale value");
            return Err(Error::new(ErrorKind::Internal, message));
        }
        gpu.builds.check()
    }

    /// Waits until everything recorded is complete, and all that it writes is in RAM.
    pub fn finish(&mut self) -> Result<()> {
        self.read_extents()?;
        self.start_downloads(Deadline::Fence)?;
        self.start_downloads(Deadline::None)?;
        self.gpu().encoder.finish()?;
        self.send_signals()?;
        self.check()
    }

    /// The last frame, if there has been one: as it is, or as a window of this size shows it.
    pub fn screenshot(&mut self, window: Option<[u32; 2]>) -> Result<Option<Picture>> {
        let picture = self.display.screenshot(&mut self.resources.gpu, window)?;
        self.send_signals()?;
        self.check().map(|()| picture)
    }

    /// Takes over the settings that can change between frames.
    pub fn apply_settings(&mut self, settings: &Settings) {
        if settings.anisotropy != self.gpu().settings.anisotropy {
            self.resources.textures.forget_bindings();
        }
        self.gpu().apply_settings(settings);
    }

    /// Starts an in-run A/B with this frame, or ends one.
    pub fn alternate(&mut self, alternation: Option<Alternation>) {
        self.alternation = alternation;
        self.gpu().stats.ab_side = 0;
        self.take_turn();
    }

    fn take_turn(&mut self) {
        if let Some((side, flip)) = self.alternation.as_mut().map(Alternation::begin_frame) {
            self.gpu().stats.ab_side = side;
            flip.iter().for_each(|settings| self.apply_settings(settings));
        }
    }

    /// `None` if no store is open.
    pub fn import_shaders(&mut self, storage: &xenos_shader_xlate::Xsh) -> Option<CacheProgress> {
        self.resources.gpu.builds.import(storage, |new| self.draws.pipelines().build_stored(new))
    }

    /// Opens a title's store under `root`, and starts to build what it holds.
    pub fn open_cache(&mut self, root: &Path, title: u32) -> Result<CacheProgress> {
        let _span = tracing::trace_span!("open a cache").entered();
        let gpu = &mut self.resources.gpu;
        let Gpu { device, warnings, .. } = &*gpu;
        let (store, entries) =
            PipelineStore::open(root, title, &PipelineCache::header(device), warnings.clone());
        let loaded =
            store.load_blob().map(|blob| PipelineCache::load(device, &blob)).transpose()?;
        if let Some(None) = loaded {
            warnings.raise(Warning::PipelineStore, || {
                "the driver's stored cache is another driver's".into()
            });
        }
        let driver = loaded.flatten().map_or_else(|| PipelineCache::new(device), Ok)?;
        Ok(gpu.builds.clone().switch_to(Caches { driver, store: Some(store) }, || {
            // What was built for another title must reach this title's store too.
            gpu.helpers.clear();
            gpu.helpers.build_stored::<SwapKey>(&entries);
            gpu.helpers.build_stored::<LoadKey>(&entries);
            Edram::build_stored(&mut gpu.helpers, &entries);
            self.draws.build_stored(gpu, &entries);
        }))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.resources.gpu.builds.save_driver_cache();
    }
}

//! [`Backend`], the one type that a host uses, and the two threads behind it.
//!
//! ```text
//! host ─ requests ─▶ decoder thread ─ batches ─▶ recorder thread ─▶ submitter
//!                    decoding.rs                 recording.rs
//! ```
//!
//! Each thread owns its state. Whatever else needs that state is sent there as a job.

mod backoff;
mod callbacks;
mod capture;
mod clock;
mod decoding;
mod display;
mod host;
pub mod inspect;
mod live;
mod mmio;
mod options;
mod recording;
mod registers;
mod replay;
mod saving;
mod shaders;
mod start;
mod supervisor;
mod window;
mod writes;

use std::num::NonZeroU32;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Sender, bounded};
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::warnings::Warnings;

pub use callbacks::check_may_block;
pub use capture::Capture;
pub use display::{
    DeviceDescription, DeviceKind, DeviceRequest, Display, Frame, HostDevice, Overlay,
    OverlayFrame, QueueLock, VulkanHandles, VulkanLoader, VulkanRequirement,
};
pub use host::{Host, LogLevel};
pub use options::Options;
pub use replay::Trace;

use crate::alternation::Alternation;
use crate::memory::Invalidations;
use crate::recorder::Recorder;
use crate::watch::WriteWatch;
use crate::{CacheProgress, Error, ErrorKind, Observer, Picture, Result, Settings};
use clock::FrameTimer;
use decoding::{Decoding, Request};
use mmio::Mmio;
use supervisor::Supervisor;

/// The GPU of one guest.
///
/// Every method takes `&self`, and says which threads may call it. "Never blocks" means that it may
/// also be called from inside a [`Host`] method. The others wait for the backend's threads, so they
/// are for the host's own threads only, and fail in a callback.
///
/// Dropping it shuts it down: every wait ends, work that has not reached the device is dropped, and
/// its threads are joined.
pub struct Backend {
    requests: Sender<Request>,
    threads: Vec<JoinHandle<()>>,
    memory: GuestMemory,
    invalidations: Arc<Invalidations>,
    write_watch: Arc<OnceLock<WriteWatch>>,
    mmio: Arc<Mmio>,
    vblanks: Arc<AtomicU32>,
    frame_timer: Arc<FrameTimer>,
    /// Whether a guest runs on while the host waits for the GPU.
    is_live: bool,
    warnings: Warnings,
    connection: display::Connection,
    /// As they were at the start.
    settings: Settings,
    options: Options,
    supervisor: Arc<Supervisor>,
}

impl Backend {
    /// The bytes of the guest's physical memory: 512 MiB.
    pub const MEMORY_SIZE: usize = xenos_emu_gpu::memory::MEMORY_SIZE as usize;

    /// A backend for a live guest, over physical memory that the host owns. A frame that has waited
    /// `pipeline_wait_ms` for pipelines skips draws that the next will repeat.
    ///
    /// # Safety
    /// `memory` points to [`MEMORY_SIZE`](Self::MEMORY_SIZE) bytes, which the backend's threads can
    /// read and write until it has been dropped. The guest may write them at any time. A host that
    /// protects pages for [`Host::watch`] either passes a second, unprotected view of the memory,
    /// or handles faults from those threads as it handles the guest's.
    pub unsafe fn new(
        memory: NonNull<u8>,
        settings: &Settings,
        options: &Options,
        host: Arc<dyn Host>,
    ) -> Result<Self> {
        if !memory.cast::<u32>().is_aligned() {
            return Err(Error::input("guest memory must be aligned to four bytes"));
        }
        // SAFETY: the caller vouches for the memory, and every clone of the handle is the backend's.
        let memory = unsafe { GuestMemory::from_raw(memory) };
        let pipeline_wait = Duration::from_millis(settings.pipeline_wait_ms.0.into());
        Self::start(memory, Some(pipeline_wait), settings, options, host)
    }

    /// A backend with zeroed memory of its own, to [`play`](Self::play) traces. It waits for every
    /// pipeline, so its pictures do not depend on timing.
    pub fn headless(settings: &Settings, options: &Options, host: Arc<dyn Host>) -> Result<Self> {
        let memory = GuestMemory::allocate().map_err(|error| {
            Error::new(ErrorKind::OutOfMemory, format!("no room for guest memory: {error}"))
        })?;
        Self::start(memory, None, settings, options, host)
    }

    /// The name of the Vulkan device. Any thread; never blocks.
    pub fn device_name(&self) -> &str {
        &self.supervisor.device.info().name
    }

    /// Each kind of warning so far, in a few words, and how often it came. Any thread; never blocks.
    pub fn warning_totals(&self) -> Vec<(&'static str, u64)> {
        self.warnings.totals().into_iter().map(|(kind, count)| (kind.summary(), count)).collect()
    }

    /// Returns the error that has stopped the backend, if one has. Any thread; never blocks.
    pub fn check(&self) -> Result<()> {
        self.supervisor.check()
    }

    /// Waits until the GPU has completed everything that has been decoded, and its frames have been
    /// reported. A live ring may hold more; a fence tells when that is decoded. Any thread of the
    /// host's.
    pub fn finish(&self) -> Result<()> {
        self.on_recorder(Recorder::finish)?;
        if !self.is_live {
            self.frame_timer.stop();
        }
        Ok(())
    }

    /// The picture of the last swap that has been decoded, after the gamma ramp. Fails if there has
    /// been none. Any thread of the host's.
    pub fn screenshot(&self) -> Result<Picture> {
        let picture = self.on_recorder(|recorder| recorder.screenshot(None))?;
        picture.ok_or_else(|| Error::input("no frame has been shown, so there is no picture"))
    }

    /// Changes the [live](crate::SettingInfo::live) settings, after what has been decoded. Fails,
    /// changing nothing, if another differs from the backend's. Any thread of the host's.
    pub fn apply_settings(&self, settings: &Settings) -> Result<()> {
        let settings = self.only_live_changes(settings)?;
        self.on_recorder(move |recorder| {
            recorder.alternate(None);
            recorder.apply_settings(&settings);
            Ok(())
        })
    }

    /// Starts an in-run A/B: the live settings of `a` and `b` take turns of `frames` frames, until
    /// [`apply_settings`](Self::apply_settings). [`FrameStats::ab_side`](crate::FrameStats::ab_side)
    /// marks each frame, for `xenos-replay ab`. Any thread of the host's.
    pub fn alternate_settings(&self, a: &Settings, b: &Settings, frames: NonZeroU32) -> Result<()> {
        let sides = [self.only_live_changes(a)?, self.only_live_changes(b)?];
        self.on_recorder(move |recorder| {
            recorder.alternate(Some(Alternation::new(sides, frames)));
            Ok(())
        })
    }

    /// Replaces or removes the observer, after what has been decoded. The old one then gets no more
    /// calls, and the GPU has finished its commands. Any thread of the host's.
    pub fn set_observer(&self, observer: Option<Arc<dyn Observer>>) -> Result<()> {
        self.on_recorder(|recorder| recorder.set_observer(observer))
    }

    fn only_live_changes(&self, settings: &Settings) -> Result<Settings> {
        let mut fixed = Settings::describe().into_iter().filter(|info| !info.live);
        if let Some(info) = fixed.find(|info| settings.get(info.key) != self.settings.get(info.key))
        {
            return Err(Error::input(format!("{} cannot change in a running backend", info.key)));
        }
        Ok(settings.clone())
    }

    /// Opens a title's store in [`Options::cache_dir`] and starts to build its pipelines. The guest
    /// may run meanwhile; to block instead, wait for the progress to reach its total. Any thread of
    /// the host's.
    pub fn open_cache(&self, title_id: u32) -> Result<CacheProgress> {
        let folder = self.options.cache_dir.clone();
        let folder = folder.ok_or_else(|| Error::input("the options name no cache folder"))?;
        self.on_recorder(move |recorder| recorder.open_cache(&folder, title_id))
    }

    /// Queues `job` for the decoder thread. After a failure it is dropped.
    fn post(&self, job: impl FnOnce(&mut Decoding) + Send + 'static) {
        let _ = self.requests.send(Request::Job(Box::new(|decoding| {
            job(decoding);
            Ok(())
        })));
    }

    /// Runs `job` on the decoder thread, between two packets. Its error stops the backend.
    fn on_decoder<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Decoding) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        callbacks::check_may_block()?;
        let (reply, result) = bounded(1);
        let job = move |decoding: &mut Decoding| job(decoding).map(|value| _ = reply.send(value));
        let _ = self.requests.send(Request::Job(Box::new(job)));
        self.supervisor.receive(&result)
    }

    /// Runs `job` on the recorder, after everything decoded so far. The decoder does not wait for
    /// it. Its error stops the backend.
    fn on_recorder<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Recorder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let result =
            self.on_decoder(|decoding| decoding.recording.queue(&mut decoding.decoder, job));
        self.supervisor.receive(&result?)
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        self.supervisor.shut_down();
        // A callback's thread cannot wait for itself.
        if callbacks::check_may_block().is_err() {
            return;
        }
        for thread in self.threads.drain(..) {
            // A panic has already become the backend's error.
            let _ = thread.join();
        }
    }
}

//! Guest memory under the library's write watch, and the backend over it.

use std::env;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use memmap2::{MmapMut, MmapRaw};
use xenos_recorder::{Backend, FrameStats, Host, LogLevel, MemoryView, Options, Settings};

use crate::Outcome;

/// What the backend calls.
#[derive(Default)]
pub struct Board {
    pub vblanks: AtomicU32,
    pub stream_interrupts: AtomicU32,
    pub faults: AtomicU64,
    sleep: Mutex<()>,
    progress: Condvar,
}

impl Host for Board {
    /// An emulator runs the guest's handler here.
    fn interrupt(&self, source: u32, _cpu: u32) {
        if source == 0 { &self.vblanks } else { &self.stream_interrupts }.fetch_add(1, Relaxed);
        self.wake();
    }

    fn fence_written(&self, _bytes: Range<u32>) {
        self.wake();
    }

    fn frame_completed(&self, stats: &FrameStats) {
        self.faults.fetch_add(stats.invalidations, Relaxed);
    }

    /// This guest gives no cause for a warning. The panic becomes the backend's error.
    fn log(&self, _level: LogLevel, message: &str) {
        panic!("{message}");
    }
}

impl Board {
    fn wake(&self) {
        drop(self.sleep.lock());
        self.progress.notify_all();
    }

    /// Sleeps until `done`, and tells whether that came in time. Nothing signals the read pointer.
    pub fn wait_briefly(&self, done: impl Fn() -> bool) -> bool {
        let (asleep, limit) = (self.sleep.lock().unwrap(), Duration::from_millis(1));
        !self.progress.wait_timeout_while(asleep, limit, |()| !done()).unwrap().1.timed_out()
    }
}

pub struct Machine {
    /// Drops before the memory under it.
    pub gpu: Backend,
    pub board: Arc<Board>,
    memory: MmapRaw,
}

impl Machine {
    pub fn power_on() -> Outcome<Self> {
        let memory = MmapRaw::from(MmapMut::map_anon(Backend::MEMORY_SIZE)?);
        let base = NonNull::new(memory.as_mut_ptr()).ok_or("no room for guest memory")?;

        let mut settings = Settings::default();
        // A game would rather skip a draw than wait for its pipeline, but we check every pixel.
        settings.set("pipeline_wait_ms", "600000")?;
        let mut options = Options::default();
        options.validate = env::var_os("XENOS_VALIDATE").is_some();
        let board = Arc::new(Board::default());
        // SAFETY: the memory outlives the backend.
        let gpu = unsafe { Backend::new(base, &settings, &options, board.clone()) }?;
        // SAFETY: as above, and nothing else protects it.
        unsafe { gpu.watch_writes(&[MemoryView::whole(base)], None) }?;
        Ok(Self { gpu, board, memory })
    }

    fn word(&self, address: u32) -> &AtomicU32 {
        assert!((address as usize) < Backend::MEMORY_SIZE && address.is_multiple_of(4));
        // SAFETY: the word is aligned and in the mapping.
        unsafe { AtomicU32::from_ptr(self.memory.as_mut_ptr().add(address as usize).cast()) }
    }

    /// A load by the guest's CPU.
    pub fn load(&self, address: u32) -> u32 {
        u32::from_be(self.word(address).load(Acquire))
    }

    /// A store by the guest's CPU. It tells nobody: that is the watch's job.
    pub fn store(&self, address: u32, value: u32) {
        self.word(address).store(value.to_be(), Release);
    }
}

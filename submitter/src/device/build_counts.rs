//! How many pipelines have been built, and on which threads.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    static IS_BUILD_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Says that nothing waits for this thread to record or submit, so that it may build pipelines.
pub fn declare_build_thread() {
    IS_BUILD_THREAD.set(true);
}

/// Counted where the driver is called, so that no build can go unseen.
#[derive(Default)]
pub struct BuildCounts {
    pipelines: AtomicU64,
    off_build_threads: AtomicU64,
}

impl BuildCounts {
    pub(crate) fn count_pipeline(&self) {
        self.pipelines.fetch_add(1, Relaxed);
    }

    pub(crate) fn count_driver_call(&self) {
        self.off_build_threads.fetch_add(u64::from(!IS_BUILD_THREAD.get()), Relaxed);
    }

    /// The slots that have got their first pipeline since the last call.
    pub fn take_pipelines(&self) -> u64 {
        self.pipelines.swap(0, Relaxed)
    }

    /// The pipelines and libraries that any other thread than a build thread has built since the
    /// last call.
    pub fn take_off_build_threads(&self) -> u64 {
        self.off_build_threads.swap(0, Relaxed)
    }
}

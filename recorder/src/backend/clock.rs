//! What a thread spends on a frame.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

/// The CPU time that this thread has used.
pub(super) fn thread_cpu() -> Duration {
    ThreadTime::try_now().map_or(Duration::ZERO, |time| time.as_duration())
}

/// One stage's share of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spent {
    pub cpu: Duration,
    /// For the stage before it, the stage after it, or the guest.
    pub waiting: Duration,
}

/// Measures a stage on the thread that runs it. Reading a thread's clock is a system call, so that
/// happens once a frame, or once a batch when stages share a thread.
#[derive(Debug, Default)]
pub(super) struct Clock {
    /// The thread's CPU time at the last frame, plus what other stages have used of it since.
    accounted: Duration,
    waiting: Duration,
}

impl Clock {
    /// Runs `wait`, and counts how long it takes as waiting.
    pub fn wait<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = wait();
        self.waiting += start.elapsed();
        result
    }

    /// Leaves out CPU time that belongs to another stage.
    pub fn exclude(&mut self, cpu: Duration) {
        self.accounted += cpu;
    }

    /// What was spent since the last call.
    pub fn end_frame(&mut self) -> Spent {
        let now = thread_cpu();
        let cpu = now.saturating_sub(std::mem::replace(&mut self.accounted, now));
        Spent { cpu, waiting: std::mem::take(&mut self.waiting) }
    }
}

/// The wall time from one completed frame to the next, which is the rate that the GPU sustains.
/// It stands still while the host holds the backend idle.
#[derive(Debug, Default)]
pub(super) struct FrameTimer(Mutex<Option<Instant>>);

impl FrameTimer {
    fn lap_start(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start(&self) {
        self.lap_start().get_or_insert_with(Instant::now);
    }

    pub fn stop(&self) {
        self.lap_start().take();
    }

    pub fn lap_ns(&self) -> u64 {
        let now = Instant::now();
        self.lap_start().replace(now).map_or(0, |start| nanoseconds(now - start))
    }
}

pub(super) fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}

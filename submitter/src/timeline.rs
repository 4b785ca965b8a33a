//! How far submissions have come, and the one place where threads wait for each other.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// The longest that any wait goes without looking up.
pub(crate) const WAIT_STEP: Duration = Duration::from_secs(1);
/// Windows rounds the time limit of a wait up to this, but not that of a plain sleep.
const TIMER_TICK: Duration = Duration::from_millis(16);

/// The number of a submission. The first is 1, so the default is always complete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Serial(pub(crate) u64);

/// Locks a mutex whose contents stay whole when a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
pub(crate) struct Timeline {
    handed_over: AtomicU64,
    submitted: AtomicU64,
    completed: AtomicU64,
    stop: OnceLock<Error>,
    gate: Mutex<()>,
    changed: Condvar,
}

impl Timeline {
    /// The submission that the encoder is filling.
    pub fn recording(&self) -> Serial {
        Serial(self.handed_over.load(Ordering::Acquire) + 1)
    }

    pub fn submitted(&self) -> Serial {
        Serial(self.submitted.load(Ordering::Acquire))
    }

    pub fn completed(&self) -> Serial {
        Serial(self.completed.load(Ordering::Acquire))
    }

    pub fn hand_over(&self) -> Serial {
        Serial(self.handed_over.fetch_add(1, Ordering::AcqRel) + 1)
    }

    pub fn publish_submitted(&self, serial: Serial) {
        self.submitted.store(serial.0, Ordering::Release);
    }

    pub fn publish_completed(&self, serial: Serial) {
        self.completed.store(serial.0, Ordering::Release);
        self.wake();
    }

    /// Ends every wait, now and later. Tells whether `cause` is the first.
    pub fn stop(&self, cause: Error) -> bool {
        let first = self.stop.set(cause).is_ok();
        self.wake();
        first
    }

    pub fn check(&self) -> Result<()> {
        self.stop.get().cloned().map_or(Ok(()), Err)
    }

    /// Makes every waiter look at its condition again.
    pub fn wake(&self) {
        drop(lock(&self.gate));
        self.changed.notify_all();
    }

    /// Sleeps until `due`, as exactly as the system can.
    pub fn sleep_until(&self, due: Instant) -> Result<()> {
        let rough = due.checked_sub(TIMER_TICK).unwrap_or(due);
        self.wait(Some(rough), || false)?;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        Ok(())
    }

    /// Sleeps until `done` or the deadline, and tells whether it was `done`.
    pub fn wait(&self, deadline: Option<Instant>, done: impl Fn() -> bool) -> Result<bool> {
        let mut gate = lock(&self.gate);
        while !done() {
            self.check()?;
            let left =
                deadline.map_or(WAIT_STEP, |at| at.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                return Ok(false);
            }
            let woken = self.changed.wait_timeout(gate, left.min(WAIT_STEP));
            gate = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        Ok(true)
    }
}

pub(crate) fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}

//! Pipeline builds, which run on workers while the recorder goes on.

mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use xenos_submitter::{Device, PipelineCache, PipelinePromise};

pub(crate) use workers::Urgency;
use workers::Workers;

use crate::store::{Entry, PipelineStore};
use crate::{Error, ErrorKind, Result};

/// What a build runs against: the driver's cache, and the store that it belongs to, if any.
pub(crate) struct Caches {
    pub driver: PipelineCache,
    pub store: Option<PipelineStore>,
}

#[derive(Default)]
struct Tally {
    queued: AtomicU64,
    ended: AtomicU64,
    built: AtomicU64,
    built_elsewhere: AtomicU64,
    failure: OnceLock<Error>,
}

/// How far the pipelines of a title's store have been built. Any thread may ask.
#[derive(Clone)]
pub struct CacheProgress {
    tally: Arc<Tally>,
    first: u64,
    total: u64,
}

impl CacheProgress {
    /// How many pipelines the store held.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// How many of them are done. It reaches [`CacheProgress::total`] even if some fail.
    pub fn done(&self) -> u64 {
        self.tally.ended.load(Relaxed).saturating_sub(self.first).min(self.total)
    }
}

/// A handle to the workers. They stop when the last one is dropped.
#[derive(Clone)]
pub(crate) struct Builds {
    pub device: Arc<Device>,
    workers: Arc<Workers>,
    caches: Arc<Mutex<Arc<Caches>>>,
    needed: Arc<Tally>,
    ahead: Arc<Tally>,
}

/// Counts a build as ended however it ends: run, failed, or dropped at shutdown.
struct Ticket(Arc<Tally>);

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.ended.fetch_add(1, Relaxed);
    }
}

impl Builds {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let caches = Caches { driver: PipelineCache::new(device)?, store: None };
        Ok(Self {
            device: device.clone(),
            workers: Arc::new(Workers::start()?),
            caches: Arc::new(Mutex::new(Arc::new(caches))),
            needed: Arc::default(),
            ahead: Arc::default(),
        })
    }

    fn caches(&self) -> MutexGuard<'_, Arc<Caches>> {
        self.caches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes later builds use `caches`, and reports on those that `queue_stored` starts.
    pub fn switch_to(&self, caches: Caches, queue_stored: impl FnOnce()) -> CacheProgress {
        self.save_driver_cache();
        *self.caches() = Arc::new(caches);
        let first = self.ahead.queued.load(Relaxed);
        queue_stored();
        let total = self.ahead.queued.load(Relaxed) - first;
        CacheProgress { tally: self.ahead.clone(), first, total }
    }

    /// Runs `build` on a worker. It tells whether it made a pipeline; if so, `entries` describe
    /// that to the store. They are asked for only when there is a store, and not for what came
    /// from it.
    pub fn start(
        &self,
        urgency: Urgency,
        promise: PipelinePromise,
        entries: impl FnOnce() -> Vec<Entry>,
        build: impl FnOnce(&PipelinePromise, &PipelineCache) -> Result<bool> + Send + 'static,
    ) {
        let caches = self.caches().clone();
        let is_stored = caches.store.is_some() && urgency == Urgency::Needed;
        let entries = if is_stored { entries() } else { Vec::new() };
        let ticket = Ticket([&self.needed, &self.ahead][urgency as usize].clone());
        ticket.0.queued.fetch_add(1, Relaxed);
        let tally = self.needed.clone();
        self.workers.run(urgency, move || {
            let _ticket = ticket;
            let _span = tracing::trace_span!("build a pipeline").entered();
            let panicked = |_| Err(Error::new(ErrorKind::Internal, "a pipeline build panicked"));
            let build = AssertUnwindSafe(|| build(&promise, &caches.driver));
            match catch_unwind(build).unwrap_or_else(panicked) {
                Ok(true) => {
                    tally.built.fetch_add(1, Relaxed);
                    tally.built_elsewhere.fetch_add(u64::from(!Workers::is_current()), Relaxed);
                    if let Some(store) = &caches.store {
                        store.add(entries);
                    }
                }
                Ok(false) => {}
                Err(error) => drop(tally.failure.set(error)),
            }
            // Only now, so that whoever finds the slot failed also finds the cause.
            drop(promise);
        });
    }

    /// The first error that a build met.
    pub fn check(&self) -> Result<()> {
        self.needed.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// A closure that takes the counts of pipelines built, and built off the workers.
    pub fn counter(&self) -> impl Fn() -> (u64, u64) + Send + use<> {
        let tally = self.needed.clone();
        move || (tally.built.swap(0, Relaxed), tally.built_elsewhere.swap(0, Relaxed))
    }

    /// Has a worker save the driver's cache, if that is due, so that a crash loses little of it.
    pub fn save_driver_cache_when_due(&self) {
        let caches = self.caches().clone();
        if caches.store.as_ref().is_some_and(PipelineStore::blob_is_due) {
            self.workers.run(Urgency::Ahead, move || caches.save());
        }
    }

    pub fn save_driver_cache(&self) {
        let caches = self.caches().clone();
        caches.save();
    }
}

impl Caches {
    fn save(&self) {
        if let Some(store) = &self.store {
            store.save_blob(|| self.driver.blob().ok());
        }
    }
}

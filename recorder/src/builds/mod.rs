//! Pipeline builds, which run on workers while the recorder goes on.

mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use xenos_shader_xlate::Xsh;
use xenos_submitter::{Device, PipelineCache, PipelinePromise};

pub(crate) use workers::Urgency;
use workers::Workers;

use crate::pipeline_store::{Entry, PipelineStore};
use crate::{Error, ErrorKind, Result};

/// What a build runs against: the driver's cache, and the store that it belongs to, if any.
pub(crate) struct Caches {
    pub driver: PipelineCache,
    pub store: Option<PipelineStore>,
}

/// The jobs of one [`Urgency`].
#[derive(Default)]
struct JobCounts {
    queued: AtomicU64,
    ended: AtomicU64,
}

/// How far the pipelines of a title's store have been built. Any thread may ask.
#[derive(Clone)]
pub struct CacheProgress {
    jobs: Arc<JobCounts>,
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
        self.jobs.ended.load(Relaxed).saturating_sub(self.first).min(self.total)
    }
}

/// A handle to the workers. They stop when the last one is dropped.
#[derive(Clone)]
pub(crate) struct Builds {
    pub device: Arc<Device>,
    workers: Arc<Workers>,
    caches: Arc<Mutex<Arc<Caches>>>,
    /// By [`Urgency`].
    jobs: [Arc<JobCounts>; 3],
    failure: Arc<OnceLock<Error>>,
}

/// Counts a job as ended however it ends: run, failed, or dropped at shutdown.
struct PendingJob(Arc<JobCounts>);

impl Drop for PendingJob {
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
            jobs: Default::default(),
            failure: Arc::default(),
        })
    }

    fn caches(&self) -> MutexGuard<'_, Arc<Caches>> {
        self.caches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes later builds use `caches`, and reports on those that `queue_stored` starts.
    pub fn switch_to(&self, caches: Caches, queue_stored: impl FnOnce()) -> CacheProgress {
        self.save_driver_cache();
        *self.caches() = Arc::new(caches);
        self.progress_of(queue_stored)
    }

    /// Adds shaders to the open store, if any, and reports on what `queue` starts for the new ones.
    pub fn import(&self, storage: &Xsh, queue: impl FnOnce(&[Entry])) -> Option<CacheProgress> {
        let caches = self.caches().clone();
        let entries = caches.store.as_ref()?.import(storage);
        Some(self.progress_of(|| queue(&entries)))
    }

    fn progress_of(&self, queue_stored: impl FnOnce()) -> CacheProgress {
        let jobs = self.jobs[Urgency::Ahead as usize].clone();
        let first = jobs.queued.load(Relaxed);
        queue_stored();
        CacheProgress { total: jobs.queued.load(Relaxed) - first, jobs, first }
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
        let is_stored = self.caches().store.is_some() && urgency == Urgency::Needed;
        let (entries, failure) =
            (if is_stored { entries() } else { Vec::new() }, self.failure.clone());
        self.run(urgency, move |caches| {
            match guarded(|| build(&promise, &caches.driver)) {
                Ok(true) => caches.note_built(entries),
                Ok(false) => {}
                Err(error) => drop(failure.set(error)),
            }
            // Only now, so that whoever finds the slot failed also finds the cause.
            drop(promise);
        });
    }

    /// Runs `build` on a worker, for what can be done without: its failure is no error. It tells
    /// whether it built anything.
    pub fn try_in_background(
        &self,
        urgency: Urgency,
        build: impl FnOnce(&PipelineCache) -> Result<bool> + Send + 'static,
    ) {
        self.run(urgency, move |caches| {
            if let Ok(true) = guarded(|| build(&caches.driver)) {
                caches.note_built(Vec::new());
            }
        });
    }

    fn run(&self, urgency: Urgency, job: impl FnOnce(&Caches) + Send + 'static) {
        let (caches, pending) =
            (self.caches().clone(), PendingJob(self.jobs[urgency as usize].clone()));
        pending.0.queued.fetch_add(1, Relaxed);
        self.workers.run(urgency, move || {
            let (_pending, _span) = (pending, tracing::trace_span!("build a pipeline").entered());
            job(&caches);
        });
    }

    /// Whether every job that has been started has ended.
    pub fn are_idle(&self) -> bool {
        self.jobs.iter().all(|jobs| jobs.ended.load(Relaxed) == jobs.queued.load(Relaxed))
    }

    /// The first error that a build met.
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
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

fn guarded(build: impl FnOnce() -> Result<bool>) -> Result<bool> {
    let panicked = |_| Err(Error::new(ErrorKind::Internal, "a pipeline build panicked"));
    catch_unwind(AssertUnwindSafe(build)).unwrap_or_else(panicked)
}

impl Caches {
    fn note_built(&self, entries: Vec<Entry>) {
        if let Some(store) = &self.store {
            store.add(entries);
        }
    }

    fn save(&self) {
        if let Some(store) = &self.store {
            store.save_blob(|| self.driver.blob().ok());
        }
    }
}

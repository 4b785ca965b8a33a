//! The threads that translate shaders and build pipelines, so that no command thread does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, never, select_biased};

use crate::{Error, ErrorKind, Result};

/// The command threads keep three cores busy; builds get the rest, within these bounds.
const WORKER_COUNT: std::ops::RangeInclusive<usize> = 2..=8;
/// These take only what a draw needs. They keep the cores busy while a worker waits for a stage
/// that another is building, and are free while the others optimize.
const RESERVE_WORKERS: usize = 2;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Urgency {
    /// Recorded work needs it.
    Needed,
    /// It was in the store, and may be needed later.
    Ahead,
    /// It replaces a pipeline that works with a better one.
    Optimization,
}

pub(super) struct Workers {
    /// By [`Urgency`].
    queues: Vec<Sender<Job>>,
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn start() -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let count = cores.saturating_sub(3).clamp(*WORKER_COUNT.start(), *WORKER_COUNT.end());
        let (queues, jobs): (Vec<_>, Vec<_>) =
            (0..3).map(|_| crossbeam_channel::unbounded()).unzip();
        let stopping = Arc::new(AtomicBool::new(false));
        let spawn = |number| {
            let (mut jobs, stopping) = (jobs.clone(), stopping.clone());
            if number < RESERVE_WORKERS {
                jobs[Urgency::Ahead as usize..].fill(never());
            }
            std::thread::Builder::new()
                .name("xenos-build".into())
                .spawn(move || work(&jobs, &stopping))
                .map_err(|error| Error::new(ErrorKind::OutOfMemory, format!("no thread: {error}")))
        };
        let threads = (0..RESERVE_WORKERS + count).map(spawn).collect::<Result<_>>()?;
        Ok(Self { queues, stopping, threads })
    }

    /// Queues `job`. It is dropped unrun at shutdown, so what it owns must fail its waiters then.
    pub fn run(&self, urgency: Urgency, job: impl FnOnce() + Send + 'static) {
        let _ = self.queues[urgency as usize].send(Box::new(job));
    }
}

fn work(jobs: &[Receiver<Job>], stopping: &AtomicBool) {
    xenos_submitter::declare_build_thread();
    while let Ok(job) = select_biased! {
        recv(jobs[Urgency::Needed as usize]) -> job => job,
        recv(jobs[Urgency::Ahead as usize]) -> job => job,
        recv(jobs[Urgency::Optimization as usize]) -> job => job,
    } {
        if !stopping.load(Ordering::Relaxed) {
            job();
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.queues.clear();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

//! The threads that translate shaders and build pipelines, so that no command thread does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, select_biased};

use crate::{Error, ErrorKind, Result};

/// The command threads keep three cores busy; builds get the rest, within these bounds.
const WORKER_COUNT: std::ops::RangeInclusive<usize> = 2..=8;

const THREAD_NAME: &str = "xenos-build";

type Job = Box<dyn FnOnce() + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Urgency {
    /// Recorded work needs it.
    Needed,
    /// It was in the store, and may be needed later.
    Ahead,
}

pub(super) struct Workers {
    queues: Vec<Sender<Job>>,
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn start() -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let count = cores.saturating_sub(3).clamp(*WORKER_COUNT.start(), *WORKER_COUNT.end());
        let (needed, ahead) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        let stopping = Arc::new(AtomicBool::new(false));
        let spawn = |_| {
            let (needed, ahead, stopping) = (needed.1.clone(), ahead.1.clone(), stopping.clone());
            std::thread::Builder::new()
                .name(THREAD_NAME.into())
                .spawn(move || work(&needed, &ahead, &stopping))
                .map_err(|error| Error::new(ErrorKind::OutOfMemory, format!("no thread: {error}")))
        };
        let threads = (0..count).map(spawn).collect::<Result<_>>()?;
        Ok(Self { queues: vec![needed.0, ahead.0], stopping, threads })
    }

    pub fn is_current() -> bool {
        std::thread::current().name() == Some(THREAD_NAME)
    }

    /// Queues `job`. It is dropped unrun at shutdown, so what it owns must fail its waiters then.
    pub fn run(&self, urgency: Urgency, job: impl FnOnce() + Send + 'static) {
        let _ = self.queues[urgency as usize].send(Box::new(job));
    }
}

fn work(needed: &Receiver<Job>, ahead: &Receiver<Job>, stopping: &AtomicBool) {
    while let Ok(job) = select_biased! { recv(needed) -> job => job, recv(ahead) -> job => job } {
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

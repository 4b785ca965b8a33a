//! Running streams: the submitter, in line or on its thread, and the completion thread.

mod completion;
mod descriptors;
mod dynamic;
mod labels;
mod options;
mod queries;
mod replay;
mod submission;
mod submitter;
mod threads;

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use cpu_time::ThreadTime;
use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};

pub use options::{EncoderOptions, FailureHook, ThreadHook};

use crate::stream::Stream;
use crate::timeline::nanoseconds;
use crate::{Counts, Device, Presenter, Result};
use submitter::Submitter;
use threads::Supervisor;

/// How many streams the encoder may be ahead of the submitter.
const QUEUED_STREAMS: usize = 16;

/// The CPU time that this thread has used.
fn thread_cpu_ns() -> u64 {
    ThreadTime::try_now().map_or(0, |time| nanoseconds(time.as_duration()))
}

enum Route {
    Inline(Box<Submitter>),
    Thread { full: Sender<Stream>, empty: Receiver<Stream> },
    Closed,
}

/// The encoder's end of the threads.
pub(crate) struct Link {
    pub presenter: Option<Presenter>,
    route: Route,
    supervisor: Supervisor,
    threads: Vec<JoinHandle<()>>,
}

impl Link {
    pub fn new(device: &Arc<Device>, options: &EncoderOptions) -> Result<Self> {
        let supervisor = Supervisor::new(device, options);
        let presenter = options.presenter.clone();
        let mut link = Self { presenter, route: Route::Closed, supervisor, threads: Vec::new() };
        let (mut submitter, mut completion) = Submitter::new(device, options)?;
        link.threads.push(link.supervisor.spawn("completion", move || completion.run())?);
        if options.inline {
            link.route = Route::Inline(Box::new(submitter));
            return Ok(link);
        }
        let (full, streams) = bounded::<Stream>(QUEUED_STREAMS);
        let (recycle, empty) = bounded(QUEUED_STREAMS + 2);
        link.threads.push(link.supervisor.spawn("submitter", move || {
            let mut since = thread_cpu_ns();
            loop {
                let idle_since = Instant::now();
                let Ok(mut stream) = streams.recv() else { return Ok(()) };
                submitter.count_wait(idle_since);
                since = submitter.run(&mut stream, since)?;
                stream.clear();
                let _ = recycle.try_send(stream);
            }
        })?);
        link.route = Route::Thread { full, empty };
        Ok(link)
    }

    /// Runs or queues `stream`, and leaves an empty one. A failure is left with the device.
    pub fn send(&mut self, stream: &mut Stream, counts: &mut Counts) {
        match &mut self.route {
            Route::Inline(submitter) => self.supervisor.guard("submitter", || {
                let since = thread_cpu_ns();
                counts.inline_cpu_ns += submitter.run(stream, since)? - since;
                Ok(())
            }),
            Route::Thread { full, empty } => {
                if let Err(TrySendError::Full(stream)) = full.try_send(std::mem::take(stream)) {
                    let start = Instant::now();
                    // This ends at a failure too, since the submitter then hangs up.
                    let _ = full.send(stream);
                    counts.wait_ns += nanoseconds(start.elapsed());
                }
                *stream = empty.try_recv().unwrap_or_default();
            }
            Route::Closed => {}
        }
        stream.clear();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.supervisor.device.shut_down();
        self.route = Route::Closed;
        for thread in self.threads.drain(..) {
            // A panic has already become the device's error.
            let _ = thread.join();
        }
        self.presenter.iter().for_each(Presenter::forget_picture);
    }
}

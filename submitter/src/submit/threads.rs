//! Turning whatever goes wrong on a thread into the device's one error.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use crate::{Device, EncoderOptions, Error, FailureHook, Result, ThreadHook};

#[derive(Clone)]
pub(super) struct Supervisor {
    pub device: Arc<Device>,
    on_start: Option<ThreadHook>,
    on_failure: Option<FailureHook>,
}

impl Supervisor {
    pub fn new(device: &Arc<Device>, options: &EncoderOptions) -> Self {
        let (on_start, on_failure) = (options.on_thread_start.clone(), options.on_failure.clone());
        Self { device: device.clone(), on_start, on_failure }
    }

    /// Starts a thread. What `body` owns is dropped only after its failure has been published, so
    /// a thread that sees a channel close finds the cause already there.
    pub fn spawn(
        &self,
        thread: &'static str,
        mut body: impl FnMut() -> Result<()> + Send + 'static,
    ) -> Result<JoinHandle<()>> {
        let supervisor = self.clone();
        let run = move || {
            supervisor.guard(thread, || {
                if let Some(on_start) = &supervisor.on_start {
                    on_start(thread);
                }
                body()
            });
        };
        let spawned = Builder::new().name(format!("xenos-{thread}")).spawn(run);
        spawned.map_err(|error| Error::Thread { thread, message: error.to_string() })
    }

    /// Runs `body`, and stops the device if it fails or panics.
    pub fn guard(&self, thread: &'static str, body: impl FnOnce() -> Result<()>) {
        let error = match catch_unwind(AssertUnwindSafe(body)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error,
            Err(panic) => Error::from_panic(thread, &*panic),
        };
        if self.device.timeline.stop(error.clone())
            && let Some(on_failure) = &self.on_failure
        {
            on_failure(&error);
        }
    }
}

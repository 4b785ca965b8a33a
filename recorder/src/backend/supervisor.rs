//! Turns whatever goes wrong on any thread into one error, and ends every wait with it.

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, select_biased};
use xenos_submitter::Device;

use super::{Host, callbacks};
use crate::{Error, ErrorKind, Result};

pub(super) struct Supervisor {
    pub host: Arc<dyn Host>,
    pub device: Arc<Device>,
    cause: OnceLock<Error>,
    /// Nothing is ever sent. Dropping the sender wakes everyone who waits on `stopped`.
    running: Mutex<Option<Sender<Infallible>>>,
    stopped: Receiver<Infallible>,
}

impl Supervisor {
    pub fn new(host: Arc<dyn Host>, device: Arc<Device>) -> Arc<Self> {
        // Each wait on a channel without room would allocate.
        let (running, stopped) = bounded(1);
        let running = Mutex::new(Some(running));
        Arc::new(Self { host, device, cause: OnceLock::new(), running, stopped })
    }

    /// Fails once the backend has stopped.
    pub fn check(&self) -> Result<()> {
        self.cause.get().cloned().map_or(Ok(()), Err)
    }

    /// Stops the backend, and tells the host unless it had stopped already.
    pub fn fail(&self, error: Error) {
        if self.cause.set(error.clone()).is_ok() {
            self.device.shut_down();
            // The host hears first, so that a call that returns this error finds it informed.
            let _ = catch_unwind(AssertUnwindSafe(|| callbacks::call(|| self.host.failed(&error))));
            self.wake_all();
        }
    }

    /// Stops the backend because the host wants it to.
    pub fn shut_down(&self) {
        let _ = self.cause.set(Error::input("the backend has been shut down"));
        self.device.shut_down();
        self.wake_all();
    }

    fn wake_all(&self) {
        self.running.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// Waits for the cause of a hang-up. A thread that unwinds closes its channels before it has
    /// said why.
    pub fn cause(&self) -> Error {
        let _ = self.stopped.recv();
        self.cause.wait().clone()
    }

    /// Waits for a message, or for the backend to stop.
    pub fn receive<T>(&self, channel: &Receiver<T>) -> Result<T> {
        select_biased! {
            recv(self.stopped) -> _ => Err(self.cause()),
            recv(channel) -> message => message.map_err(|_| self.cause()),
        }
    }

    /// The same, but it also ends, without a message, when `doorbell` rings or time is up.
    pub fn receive_until<T>(
        &self,
        channel: &Receiver<T>,
        doorbell: &Receiver<()>,
        limit: Option<Duration>,
    ) -> Result<Option<T>> {
        select_biased! {
            recv(self.stopped) -> _ => Err(self.cause()),
            recv(channel) -> message => message.map(Some).map_err(|_| self.cause()),
            recv(doorbell) -> _ => Ok(None),
            default(limit.unwrap_or(Duration::MAX)) => Ok(None),
        }
    }

    /// Starts a thread whose error or panic stops the backend.
    pub fn spawn(
        self: &Arc<Self>,
        name: &'static str,
        body: impl FnOnce() -> Result<Infallible> + Send + 'static,
    ) -> Result<JoinHandle<()>> {
        let supervisor = self.clone();
        let run = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                callbacks::mark_backend_thread();
                supervisor.host.thread_started(name);
                body()
            }));
            supervisor.fail(match outcome {
                Ok(Err(error)) => error,
                Err(panic) => xenos_submitter::Error::from_panic(name, &*panic).into(),
            });
        };
        Builder::new().name(format!("xenos-{name}")).spawn(run).map_err(|error| {
            Error::new(ErrorKind::OutOfMemory, format!("the {name} thread cannot start: {error}"))
        })
    }
}

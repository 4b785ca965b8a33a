//! How streams are run, and whom the threads tell.

use std::sync::Arc;
use std::time::Duration;

use crate::{Error, PresentHook, Presenter};

/// Called first on each thread that the encoder starts, with the thread's name.
pub type ThreadHook = Arc<dyn Fn(&str) + Send + Sync>;
/// Called once, on the thread that failed, with the error that stops the device.
pub type FailureHook = Arc<dyn Fn(&Error) + Send + Sync>;

/// How an [`Encoder`](crate::Encoder)'s streams are run.
#[derive(Clone, Default)]
pub struct EncoderOptions {
    /// Whether streams are replayed on the encoder's own thread. The completion thread remains.
    pub inline: bool,
    /// How long a draw waits for its pipeline before it is skipped; `None` is for ever.
    pub pipeline_wait: Option<Duration>,
    /// Whether to gather [`Totals::statistics`](crate::Totals::statistics), where the device can.
    pub pipeline_statistics: bool,
    /// See [`ThreadHook`].
    pub on_thread_start: Option<ThreadHook>,
    /// See [`FailureHook`].
    pub on_failure: Option<FailureHook>,
    /// Where pictures go. Its device is a sibling of the encoder's, and it has no other encoder.
    pub presenter: Option<Presenter>,
    /// See [`PresentHook`].
    pub on_present: Option<PresentHook>,
}

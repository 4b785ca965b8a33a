//! What a backend needs from the program around it.

use std::ops::Range;

use crate::{Error, FrameStats, Writer};

/// The calls that a [`Backend`](crate::Backend) makes to its host. Each does nothing by default.
///
/// They come from the backend's own threads, several at once. From inside one, a host may use only
/// those methods of the backend whose documentation says "never blocks"; the others fail. It must
/// not drop the backend there.
/// A panic in one stops the backend with an error.
#[allow(unused_variables, reason = "the defaults name the parameters that hosts receive")]
pub trait Host: Send + Sync {
    /// One of the backend's threads has started, and is about to make its first other call. A host
    /// that runs guest code in [`interrupt`](Self::interrupt) prepares the thread for that here.
    /// The threads that build pipelines are not announced; they call only [`log`](Self::log).
    fn thread_started(&self, name: &str) {}

    /// Runs the guest's interrupt handler on guest CPU `cpu`, from 0 to 5.
    ///
    /// Source 0 is the vertical blank, on the thread that called
    /// [`Backend::vblank`](crate::Backend::vblank). Source 1 comes from the command stream, on one
    /// of the backend's threads, after every earlier write to guest memory can be seen.
    fn interrupt(&self, source: u32, cpu: u32) {}

    /// Arms one-shot write protection on whole pages of physical memory, which the backend is about
    /// to copy. It is not called under [`Backend::watch_writes`](crate::Backend::watch_writes).
    ///
    /// When the guest next writes such a page, the host calls
    /// [`Backend::invalidate`](crate::Backend::invalidate) and then lifts the protection. It holds
    /// one lock over those two steps, and takes the same lock here. A host that reports every write
    /// by itself needs no protection.
    fn watch(&self, bytes: Range<u32>) {}

    /// The command stream has written these bytes of physical memory: a fence, a query's counters,
    /// or another packet's write. A guest thread can sleep on this instead of polling.
    fn fence_written(&self, bytes: Range<u32>) {}

    /// Whether to copy these bytes to RAM. It is asked for each resolve and memory export that the
    /// `readback` settings select.
    fn wants_readback(&self, writer: Writer, bytes: Range<u32>) -> bool {
        true
    }

    /// The GPU has finished a frame. Frames are reported in order.
    fn frame_completed(&self, stats: &FrameStats) {}

    /// A frame has gone to the window or the frame callback, or has not been `shown`: there is
    /// neither, or neither had room for it. They never hold the guest back; the setting
    /// `frame_limit` does.
    fn presented(&self, shown: bool) {}

    /// The window has stopped working, and has been detached. Rendering goes on.
    fn window_lost(&self, error: &Error) {}

    /// The backend has stopped, as when the device is lost. This is called once, and every later
    /// call that can fail returns the same error.
    fn failed(&self, error: &Error) {}

    /// One line for the host's log.
    fn log(&self, level: LogLevel, message: &str) {}
}

/// A host that wants no calls.
impl Host for () {}

/// What a line of the log is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogLevel {
    /// Something was skipped, mostly because the guest got it wrong. Repeats are only counted; see
    /// [`Backend::warning_totals`](crate::Backend::warning_totals).
    Warning,
    /// An error or warning of the Vulkan validation layer, which is a bug in this library.
    Validation,
}

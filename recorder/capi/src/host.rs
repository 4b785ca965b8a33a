//! The calls that a backend makes to a C host.

use std::ffi::{c_char, c_void};
use std::ops::Range;

use xenos_recorder::{Error, FrameStats, Host, LogLevel, Writer};

use crate::arguments::{c_string, required, Extensible};
use crate::status::{guard, Failure, XenosStatus};

/// What a line of the log is about. Later versions may add levels.
#[repr(u32)]
pub enum XenosLogLevel {
    /// Something was skipped, mostly because the guest got it wrong. Repeats are only counted.
    Warning = 0,
    /// A message of the Vulkan validation layer, which is a bug in this library.
    Validation = 1,
}

/// The kind of GPU work that has written guest memory. Later versions may add kinds.
#[repr(u32)]
pub enum XenosWriter {
    /// A copy from EDRAM.
    Resolve = 0,
    /// A shader's memory export.
    Export = 1,
}

/// The figures of one frame, valid during the callback that gets them.
pub struct XenosFrameStats(FrameStats);

/// Takes one named number. The name is valid during the call.
pub type XenosFigureCallback =
    Option<unsafe extern "C" fn(user: *mut c_void, name: *const c_char, value: u64)>;

/// The host's callbacks, of which any may be null. They come from the backend's own threads,
/// several at once, until xenos_destroy() returns. Their strings are valid during the call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct XenosHost {
    /// sizeof(XenosHost).
    pub size: usize,
    /// The first argument of each callback.
    pub user: *mut c_void,
    /// One of the backend's threads has started. A host that runs guest code in `interrupt`
    /// prepares the thread for that here. Those that build pipelines call only `log`, unannounced.
    pub thread_started: Option<unsafe extern "C" fn(user: *mut c_void, name: *const c_char)>,
    /// Runs the guest's interrupt handler on guest CPU 0 to 5. Source 0 is the vertical blank, on
    /// the thread that called xenos_vblank(). Source 1 comes from the command stream, after every
    /// earlier write to guest memory can be seen.
    pub interrupt: Option<unsafe extern "C" fn(user: *mut c_void, source: u32, cpu: u32)>,
    /// Arms one-shot write protection on whole 4 KiB pages, unless xenos_watch_writes() does that.
    /// When the guest next writes one, the host calls xenos_invalidate() and then lifts the
    /// protection. It holds one lock over those two steps, and takes the same lock here.
    pub watch: Option<unsafe extern "C" fn(user: *mut c_void, address: u32, length: u32)>,
    /// The GPU has finished a frame. Frames are reported in order.
    pub frame_completed:
        Option<unsafe extern "C" fn(user: *mut c_void, stats: *const XenosFrameStats)>,
    /// A frame has gone to the window, or has not been `shown`: there is no window, or it is
    /// minimized, or newer frames came first.
    pub presented: Option<unsafe extern "C" fn(user: *mut c_void, shown: bool)>,
    /// The window has stopped working, and has been detached. Rendering goes on.
    pub window_lost: Option<unsafe extern "C" fn(user: *mut c_void, message: *const c_char)>,
    /// The backend has stopped, as when the device is lost. It is called once.
    pub failed: Option<
        unsafe extern "C" fn(user: *mut c_void, status: XenosStatus, message: *const c_char),
    >,
    /// One line for the host's log.
    pub log: Option<
        unsafe extern "C" fn(user: *mut c_void, level: XenosLogLevel, message: *const c_char),
    >,
    /// The command stream has written these bytes of physical memory: a fence, a query's counters,
    /// or another packet's write. A guest thread can sleep on this instead of polling.
    pub fence_written: Option<unsafe extern "C" fn(user: *mut c_void, address: u32, length: u32)>,
    /// Whether to copy these bytes to RAM. It is asked for each resolve and memory export that the
    /// `readback` settings select.
    pub wants_readback: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            writer: XenosWriter,
            address: u32,
            length: u32,
        ) -> bool,
    >,
}

// SAFETY: every field is a word that may be zero.
unsafe impl Extensible for XenosHost {
    const NAME: &'static str = "XenosHost";
}
// SAFETY: the header tells the host that any thread may call it.
unsafe impl Send for XenosHost {}
// SAFETY: and that several may at once.
unsafe impl Sync for XenosHost {}

/// Calls one of a host's callbacks, if it is set.
macro_rules! call {
    ($host:ident.$callback:ident($($argument:expr),*)) => {
        if let Some(callback) = $host.$callback {
            // SAFETY: the host vouches for its callbacks, and the arguments outlive the call.
            unsafe { callback($host.user, $($argument),*) }
        }
    };
}
pub(crate) use call;

impl Host for XenosHost {
    fn thread_started(&self, name: &str) {
        let name = c_string(name);
        call!(self.thread_started(name.as_ptr()));
    }

    fn interrupt(&self, source: u32, cpu: u32) {
        call!(self.interrupt(source, cpu));
    }

    fn watch(&self, bytes: Range<u32>) {
        call!(self.watch(bytes.start, bytes.end - bytes.start));
    }

    fn fence_written(&self, bytes: Range<u32>) {
        call!(self.fence_written(bytes.start, bytes.end - bytes.start));
    }

    fn wants_readback(&self, writer: Writer, bytes: Range<u32>) -> bool {
        let writer =
            if writer == Writer::Resolve { XenosWriter::Resolve } else { XenosWriter::Export };
        self.wants_readback.is_none_or(|callback| {
            // SAFETY: the host vouches for its callbacks.
            unsafe { callback(self.user, writer, bytes.start, bytes.end - bytes.start) }
        })
    }

    fn frame_completed(&self, stats: &FrameStats) {
        call!(self.frame_completed(&XenosFrameStats(stats.clone())));
    }

    fn presented(&self, shown: bool) {
        call!(self.presented(shown));
    }

    fn window_lost(&self, error: &Error) {
        let message = c_string(&error.to_string());
        call!(self.window_lost(message.as_ptr()));
    }

    fn failed(&self, error: &Error) {
        let failure = Failure::from(error.clone());
        call!(self.failed(failure.status, failure.message.as_ptr()));
    }

    fn log(&self, level: LogLevel, message: &str) {
        let level = match level {
            LogLevel::Validation => XenosLogLevel::Validation,
            _ => XenosLogLevel::Warning,
        };
        let message = c_string(message);
        call!(self.log(level, message.as_ptr()));
    }
}

/// A callback for figures, with its first argument.
pub(crate) struct FigureSink {
    pub callback: XenosFigureCallback,
    pub user: *mut c_void,
}

impl FigureSink {
    pub fn put(&self, name: &str, value: u64) {
        let name = c_string(name);
        call!(self.callback(name.as_ptr(), value));
    }
}

/// Calls `callback` with each figure of a frame, named and ordered as the columns of the CSV are.
/// Later versions may add figures anywhere. Any thread.
#[no_mangle]
pub unsafe extern "C" fn xenos_frame_stats_list(
    stats: Option<&XenosFrameStats>,
    callback: XenosFigureCallback,
    user: *mut c_void,
) -> XenosStatus {
    guard(|| {
        let sink = FigureSink { callback: Some(required(callback, "callback")?), user };
        required(stats, "stats")?.0.columns().iter().for_each(|it| sink.put(&it.name, it.value));
        Ok(())
    })
}

//! The one error type that a host sees.

/// What went wrong, with a message that names the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// Whose fault an [`Error`] is, and so what a host can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, setting or argument was refused, or a capture failed. The backend is as it was.
    Input,
    /// There is no usable driver, or a Vulkan call failed.
    Vulkan,
    /// The host or the device ran out of memory.
    OutOfMemory,
    /// The device was lost. The backend must be created again.
    DeviceLost,
    /// A bug in this library: a thread panicked, or `memo=verify` found a stale value.
    Internal,
}

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn input(message: impl ToString) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

#[doc(hidden)]
impl From<xenos_submitter::Error> for Error {
    fn from(error: xenos_submitter::Error) -> Self {
        use xenos_submitter::Error as Cause;
        let kind = match error {
            Cause::NoSuchDevice { .. } | Cause::HostVulkan(_) => ErrorKind::Input,
            Cause::OutOfMemory(_) => ErrorKind::OutOfMemory,
            Cause::DeviceLost(_) => ErrorKind::DeviceLost,
            Cause::Thread { .. } => ErrorKind::Internal,
            _ => ErrorKind::Vulkan,
        };
        Self::new(kind, error)
    }
}

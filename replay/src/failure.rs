//! Why a command stopped, and the exit status that says so.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::process::ExitCode;

use xenos_recorder::ErrorKind;

#[derive(Debug)]
pub enum Failure {
    /// A comparison or validation failed.
    Check(String),
    /// Bad input or usage.
    Input(String),
    /// Vulkan failed.
    Vulkan(String),
    /// Whoever read the results has stopped reading.
    ClosedPipe,
}

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

impl Failure {
    /// A file that cannot be read, understood or written.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.display()))
    }

    /// Decoding without a backend needs address space too.
    pub fn no_guest_memory(cause: io::Error) -> Self {
        Self::Input(format!("no room for guest memory: {cause}"))
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::ClosedPipe => 0,
            Self::Check(_) => 1,
            Self::Input(_) => 2,
            Self::Vulkan(_) => 3,
        })
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Check(cause) | Self::Input(cause) | Self::Vulkan(cause) => f.write_str(cause),
            Self::ClosedPipe => f.write_str("standard output is closed"),
        }
    }
}

impl From<xenos_recorder::Error> for Failure {
    fn from(error: xenos_recorder::Error) -> Self {
        match error.kind() {
            ErrorKind::Input => Self::Input(error.to_string()),
            ErrorKind::Internal => Self::Check(error.to_string()),
            _ => Self::Vulkan(error.to_string()),
        }
    }
}

/// An error of standard output. Those of files go through [`Failure::file`], which names them.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Input(format!("cannot write the results: {error}")),
        }
    }
}

//! Why a file is refused.

use super::MAX_TRACE_BYTES;

/// Why a trace cannot be read. Each message is one line.
#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    /// The file cannot be opened or read.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// It has no bytes.
    #[error("the file is empty")]
    Empty,
    /// It ends inside the header.
    #[error("the file ends inside the 48-byte trace header")]
    ShortHeader,
    /// It is some other kind of file, described here.
    #[error("this is {0}")]
    Foreign(&'static str),
    /// It starts with no plausible version.
    #[error("this is not an .xtr trace: it starts with {0:#010X} where version 1 should be")]
    NotATrace(u32),
    /// It has another version.
    #[error("trace version {0} is not supported; only version 1 is")]
    Version(u32),
    /// The zstd stream around it is damaged.
    #[error("the zstd stream cannot be read: {0}")]
    Zstd(String),
    /// A record is impossible.
    #[error("the record at byte {offset} {fault}")]
    Record {
        /// Where it starts, after any zstd decompression.
        offset: u64,
        /// What is wrong with it.
        fault: String,
    },
    /// It is past [`MAX_TRACE_BYTES`].
    #[error("the trace is larger than the limit of {} GiB once decompressed", MAX_TRACE_BYTES >> 30)]
    TooLarge,
    /// There is no memory to hold it.
    #[error("there is not enough memory to hold the trace")]
    OutOfMemory(#[from] std::collections::TryReserveError),
    /// It ends inside a record, and no whole frame came before.
    #[error("the trace is cut short before the end of its first frame")]
    CutShort,
    /// It has no swap.
    #[error("the trace holds no frames")]
    NoFrames,
}

//! `.xtr` traces, version 1: little-endian records around big-endian packets.
//!
//! Reading a trace joins its packets into long runs, so that playing one costs what a ring does.

mod capture;
mod error;
mod format;
mod input;
mod play;
mod reader;
mod repeat;
#[cfg(test)]
mod tests;
mod walk;
mod writer;

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

pub use capture::CaptureWriter;
pub use error::TraceError;
pub use format::{EDRAM_SNAPSHOT_BYTES, MAX_TRACE_BYTES};
pub use play::Consumer;
pub use repeat::Stores;
pub use walk::Visit;
pub use writer::TraceWriter;

use crate::edram::WideLayout;
use crate::gamma::GammaPort;
use crate::pm4::Header;
use crate::record::SharedBytes;

/// One thing that playing a trace does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Whole packets: a range of [`Trace::words`].
    Packets(Range<usize>),
    /// A packet that the trace holds only part of.
    CutPacket(Header),
    /// What the guest's CPU had written.
    Memory {
        /// The physical address.
        address: u32,
        /// The bytes, which end inside memory.
        bytes: SharedBytes,
    },
    /// Values for a run of registers.
    Registers {
        /// The first register.
        first: u32,
        /// In the host's byte order.
        values: Box<[u32]>,
        /// Whether they are written as a packet would, with side effects.
        as_writes: bool,
    },
    /// The gamma ramps.
    Gamma(Box<GammaPort>),
    /// All of EDRAM.
    Edram(SharedBytes, WideLayout),
}

/// An indirect buffer whose contents a capture holds in line, in place of the call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineIndirectBuffer {
    /// Where the buffer was.
    pub address: u32,
    /// Its packets, those of nested calls included: a range of [`Trace::words`].
    pub words: Range<usize>,
}

/// A parsed trace, with at least one frame.
#[derive(Debug, Default)]
pub struct Trace {
    title_id: u32,
    words: Vec<u32>,
    steps: Vec<Step>,
    /// For each frame, one past its last step.
    frame_ends: Vec<usize>,
    indirect_buffers: Vec<InlineIndirectBuffer>,
    cut_short: bool,
    repeat_steps: OnceLock<Vec<Step>>,
}

impl Trace {
    /// Reads a `.xtr` file, which may be compressed with zstd.
    pub fn open(path: &Path) -> Result<Self, TraceError> {
        Self::read(File::open(path)?)
    }

    /// Reads a trace, which may be compressed with zstd.
    pub fn read(mut source: impl Read) -> Result<Self, TraceError> {
        let _span = tracing::trace_span!("read a trace").entered();
        reader::read(input::Input::new(&mut source)?)
    }

    /// The title that was captured, or zero.
    pub fn title_id(&self) -> u32 {
        self.title_id
    }

    /// How many whole frames there are. What follows the last is not played.
    pub fn frame_count(&self) -> usize {
        self.frame_ends.len()
    }

    /// The raw words of all packets.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The steps of those of `frames` that exist.
    pub fn steps(&self, frames: Range<usize>) -> &[Step] {
        let start_of = |frame: usize| {
            self.frame_ends[..frame.min(self.frame_count())].last().copied().unwrap_or(0)
        };
        &self.steps[start_of(frames.start.min(frames.end))..start_of(frames.end)]
    }

    /// Whether it holds a snapshot of EDRAM.
    pub fn loads_edram(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Edram(..)))
    }

    /// The indirect buffers that were captured in line, in the order of their calls.
    pub fn inline_indirect_buffers(&self) -> &[InlineIndirectBuffer] {
        &self.indirect_buffers
    }
}

/// Appends packets to `steps`, as part of the last step if it is not before `floor` and they
/// continue it.
fn push_packets(steps: &mut Vec<Step>, floor: usize, words: Range<usize>) {
    match steps[floor..].last_mut() {
        Some(Step::Packets(last)) if last.end == words.start => last.end = words.end,
        _ => steps.push(Step::Packets(words)),
    }
}

//! Playing traces.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use xenos_emu_gpu::trace::{self, TraceError};

use super::Backend;
use crate::{Error, ErrorKind, Result};

/// A GPU trace in Xenia's format, held in memory. Clones share it.
#[derive(Clone, Debug)]
pub struct Trace(Arc<trace::Trace>);

impl Trace {
    /// Reads a `.xtr` or `.xtr.zst` file. An error names the file and the cause, on one line.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::wrap(trace::Trace::open(path))
            .map_err(|error| Error::input(format!("{}: {error}", path.display())))
    }

    /// Reads the contents of a `.xtr` or `.xtr.zst` file.
    pub fn read(source: impl Read) -> Result<Self> {
        Self::wrap(trace::Trace::read(source))
    }

    fn wrap(parsed: Result<trace::Trace, TraceError>) -> Result<Self> {
        parsed.map(|trace| Self(Arc::new(trace))).map_err(Error::input)
    }

    /// How many whole frames it has: at least one.
    pub fn frame_count(&self) -> usize {
        self.0.frame_count()
    }

    /// The title that was captured, or zero.
    pub fn title_id(&self) -> u32 {
        self.0.title_id()
    }

    #[doc(hidden)]
    pub fn parsed(&self) -> &trace::Trace {
        &self.0
    }
}

impl Backend {
    /// Plays frames of a trace, which writes guest memory. Frame 0 resets the registers; any other
    /// needs the frames before it to have been played.
    ///
    /// It returns once the frames are decoded; [`finish`](Self::finish) waits for the rest. Any
    /// thread of the host's.
    pub fn play(&self, trace: &Trace, frames: Range<usize>) -> Result<()> {
        let (Trace(trace), count) = (trace.clone(), trace.frame_count());
        if frames.end > count {
            let (wanted, last) = (frames.end - 1, count - 1);
            return Err(Error::input(format!("there is no frame {wanted}; the last is {last}")));
        }
        self.frame_timer.start();
        self.on_decoder(move |decoding| {
            trace.play(frames, &mut decoding.decoder, &mut decoding.recording)
        })
    }

    /// Plays a whole trace again, straight after a [`play`](Self::play) or repeat of all of it, as
    /// a benchmark does. Memory records whose bytes are in RAM already are left out, and so is a
    /// capture's first snapshot of EDRAM. Everything else is decoded afresh. Any thread of the host's.
    pub fn repeat(&self, trace: &Trace) -> Result<()> {
        let Trace(trace) = trace.clone();
        trace.prepare_repeats().map_err(|error| Error::new(ErrorKind::OutOfMemory, error))?;
        self.frame_timer.start();
        self.on_decoder(move |decoding| {
            trace.repeat(&mut decoding.decoder, &mut decoding.recording)
        })
    }
}

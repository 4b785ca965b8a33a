//! Capturing frames as a trace.

use std::num::NonZeroU32;
use std::path::Path;

use crossbeam_channel::{Receiver, Select, Sender, bounded};

use super::decoding::Request;
use super::{Backend, callbacks};
use crate::recorder::{CaptureToken, Capturing, Recorder};
use crate::{Error, Result};

/// A capture in progress. Dropping this does not stop it; [`cancel`](Self::cancel) does.
#[derive(Debug)]
pub struct Capture {
    outcome: Receiver<Result<()>>,
    token: CaptureToken,
    requests: Sender<Request>,
}

impl Capture {
    /// Whether [`wait`](Self::wait) would return at once. Any thread; never blocks.
    pub fn is_finished(&self) -> bool {
        let mut ready = Select::new();
        ready.recv(&self.outcome);
        ready.try_ready().is_ok()
    }

    /// Ends the capture with an error and without a file, unless it is complete already. Any thread;
    /// never blocks.
    pub fn cancel(&self) {
        let token = self.token.clone();
        let cancel = move |recorder: &mut Recorder| {
            recorder.cancel_capture(&token);
            Ok(())
        };
        let _ = self.requests.send(Request::Job(Box::new(|decoding| {
            decoding.recording.queue(&mut decoding.decoder, cancel).map(drop)
        })));
    }

    /// Waits until the file is complete. After an error there is none, and an earlier file of that
    /// name is as it was. Any thread of the host's that the guest does not need to send its frames.
    pub fn wait(self) -> Result<()> {
        if !self.is_finished() {
            callbacks::check_may_block()?;
        }
        let stopped = || Err(Error::input("the backend stopped before the capture was complete"));
        self.outcome.recv().unwrap_or_else(|_| stopped())
    }
}

impl Backend {
    /// Starts to write the next whole frames to a `.xtr` file, with all that they inherit, so that
    /// `xenos-replay` draws them as they are drawn here. `title_id` goes in the file's header.
    ///
    /// Fails if the folder cannot be written, or another capture is in progress. A capture that
    /// fails leaves the backend running. Any thread of the host's.
    pub fn capture(
        &self,
        path: impl AsRef<Path>,
        title_id: u32,
        frames: NonZeroU32,
    ) -> Result<Capture> {
        let ring = self.on_decoder(|decoding| Ok(decoding.ring.state.buffer))?;
        let ring_address = ring.map_or(0, |ring| ring.address());
        let (sender, outcome) = bounded(1);
        let capturing = Capturing::new(path.as_ref(), [title_id, ring_address], frames, sender)?;
        let token = capturing.token();
        let started = self.on_decoder(move |decoding| {
            decoding.decoder.keep_journal(frames.get());
            decoding.recording.captures.push(capturing.token());
            let start = move |recorder: &mut Recorder| Ok(recorder.start_capture(capturing));
            decoding.recording.queue(&mut decoding.decoder, start)
        })?;
        self.supervisor.receive(&started)??;
        Ok(Capture { outcome, token, requests: self.requests.clone() })
    }
}

//! Writing the host command stream.

mod access;
mod barriers;
mod clear;
mod draw;
mod draw_counts;
mod foreign;
mod hazards;
mod outside;
mod present;
mod ranges;
mod readback;
mod rendering;
mod ring;
mod sampling;
#[cfg(test)]
mod tests;
mod upload;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

pub use access::Access;
pub use clear::ClearValue;
pub use draw::Pass;
pub use outside::{Dispatch, ImageRegion};
pub use rendering::{Attachments, RenderingId};
pub use ring::Ring;
pub use sampling::SampledImage;

use crate::results::Callback;
use crate::stream::Stream;
use crate::submit::Link;
use crate::timeline::nanoseconds;
use crate::{
    BarrierReason, Counts, Device, EncoderOptions, Error, RenderingEnd, Result, Serial,
    StreamPosition, Totals,
};

/// A stream of this weight is submitted between renderings, to keep the GPU fed.
const GOOD_WEIGHT: usize = 16384;
/// A stream of this weight is submitted even if that splits a rendering.
const MAX_WEIGHT: usize = 32768;

/// Records work, finds its hazards and writes its barriers.
///
/// Work outside a rendering may be recorded while one is open. It then runs before that rendering,
/// unless it conflicts with an image that the rendering has used, in which case the rendering ends.
/// Any call that returns a `Result` may also submit, which ends it too. So prepare a draw's
/// resources first, and open or check the rendering last.
///
/// Dropping the encoder shuts the device down: work that has not reached the queue is dropped.
pub struct Encoder {
    stream: Stream,
    rendering: rendering::Open,
    barriers: barriers::Barriers,
    /// The accesses of the outside work that is being recorded.
    accesses: access::Accesses,
    clears: Vec<clear::Deferred>,
    lone_clear: clear::LoneClear,
    staging: upload::Staging,
    frames: present::Frames,
    counts: Counts,
    link: Link,
    device: Arc<Device>,
}

impl Encoder {
    /// Starts the device's only encoder, and its threads.
    pub fn new(device: &Arc<Device>, options: &EncoderOptions) -> Result<Self> {
        if device.has_encoder.swap(true, Ordering::Relaxed) {
            return Err(Error::Unsupported("a second encoder".into()));
        }
        Ok(Self {
            stream: Stream::default(),
            rendering: rendering::Open::default(),
            barriers: barriers::Barriers::default(),
            accesses: access::Accesses::default(),
            clears: Vec::new(),
            lone_clear: clear::LoneClear::default(),
            staging: upload::Staging::new(device)?,
            frames: present::Frames::default(),
            counts: Counts::default(),
            link: Link::new(device, options)?,
            device: device.clone(),
        })
    }

    /// Its device.
    #[inline]
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// The submission that is being recorded.
    pub fn serial(&self) -> Serial {
        self.device.timeline.recording()
    }

    /// A number that rises with whatever is recorded into one submission.
    pub fn recorded(&self) -> usize {
        self.stream.weight()
    }

    /// Where the next command of a rendering goes.
    pub fn position(&self) -> StreamPosition {
        StreamPosition { serial: self.serial(), command: self.stream.commands.len() }
    }

    /// Lets the frame's draws from `first` on be skipped for a late pipeline. The frame ends with this
    /// submission.
    pub fn allow_skipping_from(&mut self, first: StreamPosition) {
        self.stream.skip_permit.first.get_or_init(|| first);
        self.device.timeline.wake();
    }

    /// What has been done since the last call.
    pub fn take_counts(&mut self) -> Counts {
        std::mem::take(&mut self.counts)
    }

    /// Submits if the stream has grown too long. Call it before each draw, to bound memory.
    #[inline]
    pub fn make_room(&mut self) -> Result<()> {
        if self.stream.weight() >= MAX_WEIGHT {
            self.submit_because(RenderingEnd::Full)?;
        }
        Ok(())
    }

    /// Runs `callback` on the completion thread once everything recorded so far, and the rest of
    /// this submission, is complete. Callbacks run in order; after a failure they are dropped.
    pub fn on_complete(&mut self, callback: impl FnOnce(&Totals) + Send + 'static) {
        self.stream.callbacks.push(Callback::Complete(Box::new(callback)));
    }

    /// Hands everything recorded to the submitter. It waits only if that is far behind.
    pub fn submit(&mut self) -> Result<Serial> {
        self.submit_because(RenderingEnd::Submit)
    }

    /// Sleeps until a submission and its callbacks are complete, submitting it first if need be.
    pub fn wait(&mut self, serial: Serial) -> Result<()> {
        if serial >= self.serial() {
            self.submit()?;
        }
        let timeline = &self.device.timeline;
        if timeline.completed() < serial {
            let _span = tracing::trace_span!("wait for the GPU").entered();
            let start = Instant::now();
            timeline.wait(None, || timeline.completed() >= serial)?;
            self.counts.wait_ns += nanoseconds(start.elapsed());
        }
        Ok(())
    }

    /// Submits, and waits for everything. Whatever was dropped before the call is then freed.
    pub fn finish(&mut self) -> Result<()> {
        self.wait(self.serial())
    }

    fn submit_because(&mut self, reason: RenderingEnd) -> Result<Serial> {
        self.end_rendering(reason);
        self.run_old_clears();
        // The submitter ends every submission with one, for read-backs and query results.
        self.counts.barriers[BarrierReason::Readback as usize] += 1;
        if self.device.reports.get().is_some() {
            draw_counts::count_draws(&self.stream);
        }
        let serial = self.device.timeline.hand_over();
        self.stream.serial = serial;
        self.counts.submissions += 1;
        self.counts.joined_draws += self.stream.joined_draws as u64;
        let permit = Some(self.stream.skip_permit.clone()).filter(|it| it.first.get().is_none());
        self.link.send(&mut self.stream, &mut self.counts);
        self.stream.skip_permit = permit.unwrap_or_default();
        self.device.check().map(|()| serial)
    }
}

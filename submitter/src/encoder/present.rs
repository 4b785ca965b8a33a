//! Ending a frame with a picture.

use std::collections::VecDeque;
use std::time::Instant;

use super::access::{ImageAccess, ImageUse};
use super::{BarrierReason, Encoder, RenderingEnd};
use crate::present::{Pacer, Picture};
use crate::timeline::nanoseconds;
use crate::{Display, Image, PresentOptions, Result, Serial};

/// How many frames a window may lag behind the encoder, when the GPU is the slower.
const MAX_LAG: usize = 3;

#[derive(Default)]
pub(super) struct Frames {
    shown: Option<Image>,
    pacer: Pacer,
    /// The last submission of each recent frame.
    recent: VecDeque<Serial>,
}

impl Encoder {
    /// Its window.
    pub fn display(&self) -> &Display {
        &self.link.display
    }

    /// Submits, and has the submitter show `image`: an RGBA image that copies can read, which the
    /// next frame may write again.
    ///
    /// This waits for the frame limit, and with a window for a GPU that is frames behind. It does
    /// not wait for the display: a picture that the window has no room for is skipped.
    pub fn present(&mut self, image: &Image, options: &PresentOptions) -> Result<Serial> {
        let due = self.frames.pacer.due(Instant::now(), options.interval);
        let number = self.display().number_picture();
        self.stream.picture =
            Some(Picture { image: image.clone(), options: *options, number, due });
        self.frames.shown = Some(image.clone());
        let serial = self.submit_because(RenderingEnd::Swap)?;

        let recent = &mut self.frames.recent;
        recent.push_back(serial);
        let oldest = if recent.len() > MAX_LAG { recent.pop_front() } else { None };
        if let Some(oldest) = oldest.filter(|_| self.display().is_attached()) {
            self.wait(oldest)?;
        }
        let start = Instant::now();
        self.device.timeline.wait(Some(due), || false)?;
        self.counts.wait_ns += nanoseconds(start.elapsed());
        Ok(serial)
    }

    /// Ends a stream with the last picture ready for a window, if the device can have one.
    pub(super) fn expose_picture(&mut self) {
        if let Some(image) =
            self.frames.shown.as_ref().filter(|_| self.device.capabilities().swapchain)
        {
            self.accesses.images.push(ImageAccess::whole(image, ImageUse::CopySource));
            self.admit(BarrierReason::Swap);
        }
    }
}

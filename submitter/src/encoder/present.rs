//! Ending a frame with a picture.

use std::collections::VecDeque;
use std::time::Instant;

use super::{Encoder, RenderingEnd};
use crate::present::{Pacer, Picture, PicturePool, screenshot};
use crate::timeline::nanoseconds;
use crate::{ImageView, PresentOptions, Presenter, Result, Scaling, Serial};

/// How many frames a window may lag behind the encoder, when the GPU is the slower.
const MAX_LAG: usize = 3;

#[derive(Default)]
pub(super) struct Frames {
    pool: PicturePool,
    pacer: Pacer,
    /// The last submission of each recent frame.
    recent: VecDeque<Serial>,
}

impl Encoder {
    /// An image of [`PICTURE_FORMAT`](crate::PICTURE_FORMAT) for the next picture, which the host
    /// does not hold. Fill it with one dispatch, as a storage image, and use it in no other way.
    pub fn next_picture(&mut self, size: [u32; 2]) -> Result<ImageView> {
        self.frames.pool.free_image(&self.device, size)
    }

    /// Submits, and has the submitter show and lend the last picture that has been filled.
    ///
    /// This waits for the frame limit, and with a window or a sink for a GPU that is frames behind.
    /// It waits for neither of those: a picture that they have no room for is skipped.
    pub fn present(&mut self, view: &ImageView, options: PresentOptions) -> Result<Serial> {
        let due = self.frames.pacer.due(Instant::now(), options.interval);
        let presenter = self.link.presenter.as_ref();
        let number = presenter.map_or(0, Presenter::number_picture);
        let lease = presenter.filter(|it| it.has_sink()).map(|_| self.frames.pool.lease(view));
        let is_watched = lease.is_some() || presenter.is_some_and(Presenter::is_attached);
        self.stream.picture = Some(Picture { view: view.clone(), options, number, due, lease });
        let serial = self.submit_because(RenderingEnd::Swap)?;

        let recent = &mut self.frames.recent;
        recent.push_back(serial);
        let oldest = if recent.len() > MAX_LAG { recent.pop_front() } else { None };
        if let Some(oldest) = oldest.filter(|_| is_watched) {
            self.wait(oldest)?;
        }
        let start = Instant::now();
        self.device.timeline.sleep_until(due)?;
        self.counts.wait_ns += nanoseconds(start.elapsed());
        Ok(serial)
    }

    /// Submits, waits, and returns the pixels of a picture, or of a window of some size that shows it.
    pub fn screenshot(
        &mut self,
        picture: &ImageView,
        window: Option<(&Scaling, [u32; 2])>,
    ) -> Result<Vec<u8>> {
        self.finish()?;
        screenshot(&self.device, picture, window)
    }
}

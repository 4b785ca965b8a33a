//! Handing frames to the host.

use std::fmt;

use xenos_submitter::vk::{self, Handle};
use xenos_submitter::{LentPicture, MAX_LENT_PICTURES, PICTURE_FORMAT, PictureSink};

use super::Display;

/// A frame of the guest's, after the gamma ramp. Its image stays as it is until this is dropped.
///
/// Work that reads the image first waits for `semaphore` to reach `value`. Drop the frame, on any
/// thread, once the GPU has finished that work. It may outlive its backend and its display.
#[non_exhaustive]
pub struct Frame {
    /// The `VkImage`. It can be sampled, copied and blitted from, on any queue of the display's
    /// family, and must be neither written nor put in another layout.
    pub image: u64,
    /// A `VkImageView` of the image.
    pub image_view: u64,
    /// The image's `VkFormat`: a `UNORM` one, whose values are already encoded for a display.
    pub format: i32,
    /// The image's `VkImageLayout`.
    pub layout: i32,
    /// The image's width and height.
    pub size: [u32; 2],
    /// The shape in which to show it, as a width and a height. Its pixels need not be square.
    pub aspect: [u32; 2],
    /// A timeline `VkSemaphore`.
    pub semaphore: u64,
    /// The semaphore's value when the image is complete. The work has already been submitted.
    pub value: u64,
    _lent: LentPicture,
}

impl Frame {
    /// A host that holds this many frames gets no more until it drops one. It will never fall.
    pub const MAX_HELD: usize = 8;

    fn new(lent: LentPicture) -> Self {
        let ((semaphore, value), bounds) = (lent.ready_at(), lent.view.bounds());
        Self {
            image: lent.view.image().raw().as_raw(),
            image_view: lent.view.raw().as_raw(),
            format: PICTURE_FORMAT.as_raw(),
            layout: vk::ImageLayout::GENERAL.as_raw(),
            size: [bounds.width(), bounds.height()],
            aspect: lent.aspect,
            semaphore: semaphore.as_raw(),
            value,
            _lent: lent,
        }
    }
}

const _: () = assert!(Frame::MAX_HELD == MAX_LENT_PICTURES);

impl fmt::Debug for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut frame = formatter.debug_struct("Frame");
        frame.field("size", &self.size).field("value", &self.value).finish_non_exhaustive()
    }
}

impl Display {
    /// Has `callback` take each frame that follows, in order, or with `None` ends that. The old
    /// callback is not called after this returns. Any thread of the host's.
    ///
    /// The callback runs on one of the backend's threads, as soon as the frame is submitted and
    /// `frame_limit` allows. It should put the frame somewhere and return, and may use only those
    /// methods that never block.
    pub fn set_frame_callback(&self, callback: Option<Box<dyn FnMut(Frame) + Send>>) {
        let sink = callback
            .map(|mut callback| Box::new(move |lent| callback(Frame::new(lent))) as PictureSink);
        self.presenter.set_sink(sink);
    }
}

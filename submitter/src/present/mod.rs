//! Showing pictures in a window, and lending them to the host.
//!
//! The presenter has command buffers of its own, which go to the queue between streams. A picture
//! is written by one dispatch and always stays in the `GENERAL` layout, so it can be shown again at
//! any time.

mod canvas;
mod frame;
mod lending;
mod pacing;
mod presenter;
mod scaler;
mod screenshot;
mod surface;
mod swapchain;
mod window;

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;

pub use frame::{OVERLAY_FRAMES, Overlay, OverlayTarget};
pub(crate) use lending::{Lease, PicturePool};
pub use lending::{LentPicture, MAX_LENT_PICTURES, PictureSink};
pub(crate) use pacing::Pacer;
pub use presenter::{Presenter, PresenterHooks};
pub(crate) use screenshot::screenshot;

use crate::{ImageView, PipelineSlot};

/// The format of every picture.
pub const PICTURE_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// When a picture replaces the one before. A mode that the window lacks becomes the nearest other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PresentMode {
    /// At the display's refresh, in order.
    #[default]
    Fifo,
    /// At the display's refresh, the newest only.
    Mailbox,
    /// At once, which may tear.
    Immediate,
}

/// How a picture is scaled to its place in the window.
///
/// Each pass is a compute pipeline in groups of 8x8, with a helper's layout of two storage images:
/// it reads the first and fills the second. Its push constant is the sharpness.
#[derive(Clone, Default)]
pub struct Scaling {
    /// The shape of that place, as a width and a height. Without one, pixels stay square.
    pub aspect: Option<[u32; 2]>,
    /// `NEAREST` or `LINEAR`, for whatever scaling `upscale` does not do.
    pub filter: vk::Filter,
    /// A pass that enlarges the picture.
    pub upscale: Option<PipelineSlot>,
    /// A pass that keeps the size. It follows `upscale`, and without that runs on the smaller size.
    pub sharpen: Option<PipelineSlot>,
    /// From 0 to 1.
    pub sharpness: f32,
}

/// How one picture is shown.
#[derive(Clone, Default)]
pub struct PresentOptions {
    /// When it replaces the one before.
    pub mode: PresentMode,
    /// How it is scaled.
    pub scaling: Scaling,
    /// The frame limit, as the time from one frame to the next. Zero is none.
    pub interval: Duration,
}

/// Called on the submitter for each picture, with whether the window or the host has got it.
pub type PresentHook = Arc<dyn Fn(bool) + Send + Sync>;

/// A picture on its way to the window and the host.
pub(crate) struct Picture {
    pub view: ImageView,
    pub options: PresentOptions,
    /// Which picture it is, from 1.
    pub number: u64,
    pub due: Instant,
    /// Only a picture with one can be lent.
    pub lease: Option<Lease>,
}

impl Scaling {
    fn aspect_of(&self, picture: &ImageView) -> [u32; 2] {
        self.aspect.unwrap_or(size_of_view(picture))
    }
}

fn size_of_view(view: &ImageView) -> [u32; 2] {
    [view.bounds().width(), view.bounds().height()]
}

/// An image that passes can read and write, and copies too.
fn picture_image(
    device: &Arc<crate::Device>,
    name: &str,
    [width, height]: [u32; 2],
) -> crate::Result<ImageView> {
    use vk::ImageUsageFlags as Usage;
    let usage = Usage::STORAGE | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let desc = crate::ImageDesc::new(name, PICTURE_FORMAT, width, height, usage);
    crate::Image::new(device, &desc)?.whole_view()
}

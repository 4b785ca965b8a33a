//! Drawing one image of the window: the letterboxed picture, then the overlay.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::canvas::{Canvas, PAINTED, Use};
use super::scaler::ScalePlan;
use super::swapchain::SwapchainImage;
use crate::device::Owned;
use crate::{Device, Fault, Rect, Result};

/// How many calls of an overlay the GPU may be working on, the current one included.
pub const OVERLAY_FRAMES: usize = 3;

/// Records commands that draw over the picture.
pub type Overlay = Box<dyn FnMut(&OverlayTarget) + Send>;

/// Where an overlay draws.
#[derive(Clone, Copy, Debug)]
pub struct OverlayTarget {
    /// Recording, outside any rendering. No stream shares it, so anything may be bound in it.
    pub commands: vk::CommandBuffer,
    /// The window's image. It is in `COLOR_ATTACHMENT_OPTIMAL`, and must be left so.
    pub image: vk::Image,
    /// A view of the image.
    pub view: vk::ImageView,
    /// The image's format.
    pub format: vk::Format,
    /// The image's size.
    pub extent: vk::Extent2D,
    /// Where the picture is in the image. It is empty while there is none.
    pub picture: Rect,
    /// Less than [`OVERLAY_FRAMES`]. The GPU has finished the last call with this slot.
    pub slot: usize,
}

const OVERLAID: Use = (
    Layout::COLOR_ATTACHMENT_OPTIMAL,
    Stage::ALL_COMMANDS,
    Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw()),
);
const PRESENTED: Use = (Layout::PRESENT_SRC_KHR, Stage::ALL_COMMANDS, Access::NONE);

/// What drawing one image needs until the GPU has finished it.
pub(super) struct WindowFrame {
    pub canvas: Canvas,
    pub acquired: Owned<vk::Semaphore>,
}

impl WindowFrame {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let acquired = Owned::create(device, Fault::ObjectMemory, "creating a semaphore", |raw| {
            // SAFETY: the call has no preconditions.
            unsafe { raw.create_semaphore(&Default::default(), None) }
        })?;
        Ok(Self { canvas: Canvas::new(device)?, acquired })
    }

    /// Draws into an image that was acquired with this frame's semaphore.
    pub fn draw(
        &mut self,
        picture: Option<&ScalePlan<'_>>,
        place: &OverlayTarget,
        target: SwapchainImage,
        overlay: Option<&mut Overlay>,
    ) -> Result<()> {
        self.canvas.paint(picture, target.image, place.extent)?;
        if let Some(overlay) = overlay {
            self.canvas.transition(target.image, PAINTED, OVERLAID);
            overlay(place);
            self.canvas.transition(target.image, OVERLAID, PRESENTED);
        } else {
            self.canvas.transition(target.image, PAINTED, PRESENTED);
        }
        self.canvas.submit(Some([self.acquired.raw, target.drawn]))
    }
}

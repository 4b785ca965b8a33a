//! The host's own drawing in the window.

use xenos_submitter::vk::Handle;

use super::Display;

/// One image of the window, with the guest's picture in it if there is one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OverlayFrame {
    /// A `VkCommandBuffer` that is recording, outside any rendering, and must be left so. None of
    /// the guest's work shares it, so anything may be bound in it.
    pub command_buffer: u64,
    /// The `VkImage`. It is in `COLOR_ATTACHMENT_OPTIMAL`, and must be left so.
    pub image: u64,
    /// A `VkImageView` of the image.
    pub image_view: u64,
    /// The image's `VkFormat`: a `UNORM` one, which may change when a window is attached.
    pub format: i32,
    /// The image's width and height.
    pub size: [u32; 2],
    /// The x, y, width and height of the picture in the image; zero while there is none.
    pub picture: [u32; 4],
    /// Less than [`SLOTS`](Self::SLOTS). The GPU has finished the commands of the last frame that
    /// had this slot, so their buffers can be filled again.
    pub slot: usize,
}

impl OverlayFrame {
    /// How many frames of an overlay can be on their way at once. It will never rise.
    pub const SLOTS: usize = 3;
}

const _: () = assert!(xenos_submitter::OVERLAY_FRAMES <= OverlayFrame::SLOTS);

/// Draws the host's own interface over the picture. It shows in the window, not in screenshots.
///
/// It is dropped after the GPU has finished its commands and before the device is destroyed, so its
/// `Drop` can free its Vulkan objects.
pub trait Overlay: Send {
    /// Records commands for one image. It runs on a thread of the backend's or the display's, and
    /// may use only those methods that never block.
    fn draw(&mut self, frame: &OverlayFrame);
}

impl Display {
    /// Replaces or removes the overlay. Any thread of the host's.
    pub fn set_overlay(&self, overlay: Option<Box<dyn Overlay>>) {
        self.presenter.set_overlay(overlay.map(adapt));
    }
}

fn adapt(mut overlay: Box<dyn Overlay>) -> xenos_submitter::Overlay {
    Box::new(move |target| {
        let picture = target.picture;
        overlay.draw(&OverlayFrame {
            command_buffer: target.commands.as_raw(),
            image: target.image.as_raw(),
            image_view: target.view.as_raw(),
            format: target.format.as_raw(),
            size: [target.extent.width, target.extent.height],
            picture: [picture.left, picture.top, picture.width(), picture.height()],
            slot: target.slot,
        });
    })
}

//! The window, and the host's overlay in it.

use std::ffi::c_void;
use std::sync::Arc;

use raw_window_handle::{RawDisplayHandle, RawWindowHandle};
use xenos_submitter::vk::Handle;
use xenos_submitter::{PresentHook, Presentation};

use super::{Backend, Host};
use crate::{Error, Result};

/// A backend's Vulkan objects, from which an [`Overlay`] makes its own. The device has Vulkan 1.3
/// with dynamic rendering and `synchronization2`. Its queue is the backend's alone.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VulkanHandles {
    /// The loader's `vkGetInstanceProcAddr`.
    pub get_instance_proc_addr: *const c_void,
    /// The `VkInstance`.
    pub instance: u64,
    /// The `VkPhysicalDevice`.
    pub physical_device: u64,
    /// The `VkDevice`.
    pub device: u64,
    /// The family of the queue that runs the overlay's commands.
    pub queue_family: u32,
}

/// One image of the window, with the guest's picture in it.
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
    /// The x, y, width and height of the picture in the image.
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
    /// Records commands for one image. It runs on one of the backend's threads, and may use only
    /// those methods of the backend that never block.
    fn draw(&mut self, frame: &OverlayFrame);
}

impl Backend {
    /// Shows frames in a window of `size` pixels, in place of any other, starting with the last
    /// frame. It needs [`Options::window`](crate::Options::window). Any thread of the host's that
    /// may use the window.
    ///
    /// # Safety
    /// The handles stay valid until the window is detached or replaced, or the backend is dropped.
    pub unsafe fn attach_window(
        &self,
        display: RawDisplayHandle,
        window: RawWindowHandle,
        size: [u32; 2],
    ) -> Result<()> {
        if !self.options.window {
            return Err(Error::input("this backend's options did not ask for a window"));
        }
        // SAFETY: the caller's promise; dropping the backend drops the encoder.
        Ok(unsafe { self.display.attach(display, window, size) }?)
    }

    /// Tells the window's new size in pixels, or zero while it is minimized, and draws it again.
    /// Any thread; never blocks.
    pub fn resize_window(&self, size: [u32; 2]) {
        self.display.resize(size);
    }

    /// Shows the last frame again with a new overlay, as a menu over a paused guest needs. With
    /// `threads=off` the window changes only with the next frame. Any thread; never blocks.
    pub fn redraw_window(&self) {
        self.display.redraw();
    }

    /// Lets go of the window, which may then be destroyed. Rendering goes on without it. Any thread
    /// of the host's.
    pub fn detach_window(&self) {
        self.display.detach();
    }

    /// Replaces or removes the overlay. Any thread of the host's.
    pub fn set_overlay(&self, overlay: Option<Box<dyn Overlay>>) {
        self.display.set_overlay(overlay.map(adapt));
    }

    /// The Vulkan objects, which live until the backend is dropped. Any thread; never blocks.
    pub fn vulkan(&self) -> VulkanHandles {
        let device = &self.supervisor.device;
        VulkanHandles {
            get_instance_proc_addr: device.entry().static_fn().get_instance_proc_addr as _,
            instance: device.instance().handle().as_raw(),
            physical_device: device.physical().as_raw(),
            device: device.raw().handle().as_raw(),
            queue_family: device.queue_family(),
        }
    }
}

pub(super) fn report_to(host: Arc<dyn Host>) -> PresentHook {
    Arc::new(move |presentation| match presentation {
        Presentation::Shown => host.presented(true),
        Presentation::Skipped => host.presented(false),
        Presentation::WindowLost(cause) => host.window_lost(&cause.clone().into()),
    })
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

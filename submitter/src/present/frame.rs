//! Drawing one image of the window: the letterboxed picture, then the overlay.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::Picture;
use super::swapchain::SwapchainImage;
use crate::device::Owned;
use crate::format::all_color;
use crate::queue::{CommandBuffer, TimelineSemaphore};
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
    /// Where the picture is in the image.
    pub picture: Rect,
    /// Less than [`OVERLAY_FRAMES`]. The GPU has finished the last call with this slot.
    pub slot: usize,
}

type Step = (Layout, Stage, Access);

const ACQUIRED: Step = (Layout::UNDEFINED, Stage::TRANSFER, Access::NONE);
const COPIED: Step = (Layout::TRANSFER_DST_OPTIMAL, Stage::TRANSFER, Access::TRANSFER_WRITE);
const OVERLAID: Step = (
    Layout::COLOR_ATTACHMENT_OPTIMAL,
    Stage::ALL_COMMANDS,
    Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw()),
);
const PRESENTED: Step = (Layout::PRESENT_SRC_KHR, Stage::ALL_COMMANDS, Access::NONE);

/// The largest rectangle in the middle of `window` that has the shape of `picture`.
pub(super) fn letterbox(picture: [u32; 2], window: vk::Extent2D) -> Rect {
    let fit = |side: u32, window_other: u32, other: u32, most: u32| {
        let scaled =
            (u64::from(side) * u64::from(window_other) + u64::from(other / 2)) / u64::from(other);
        scaled.clamp(1, most.into()) as u32
    };
    let width = fit(picture[0], window.height, picture[1], window.width);
    let height = fit(picture[1], window.width, picture[0], window.height);
    Rect::new((window.width - width) / 2, (window.height - height) / 2, width, height)
}

/// What drawing one image needs until the GPU has finished it.
pub(super) struct Frame {
    commands: CommandBuffer,
    pub acquired: Owned<vk::Semaphore>,
    semaphore: TimelineSemaphore,
    uses: u64,
}

impl Frame {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let acquired = Owned::create(device, Fault::ObjectMemory, "creating a semaphore", |raw| {
            // SAFETY: the call has no preconditions.
            unsafe { raw.create_semaphore(&Default::default(), None) }
        })?;
        Ok(Self {
            commands: CommandBuffer::new(device)?,
            acquired,
            semaphore: TimelineSemaphore::new(device)?,
            uses: 0,
        })
    }

    pub fn commands(&self) -> vk::CommandBuffer {
        self.commands.raw
    }

    /// Waits until the GPU has finished its last use.
    pub fn wait(&self) -> Result<()> {
        self.semaphore.wait(self.uses)
    }

    /// Draws into an image that was acquired with this frame's semaphore.
    pub fn draw(
        &mut self,
        picture: &Picture,
        place: &OverlayTarget,
        target: SwapchainImage,
        overlay: Option<&mut Overlay>,
    ) -> Result<()> {
        self.commands.begin()?;
        self.step(target, ACQUIRED, COPIED);
        if place.picture != Rect::new(0, 0, place.extent.width, place.extent.height) {
            self.blacken(target);
            self.step(target, COPIED, COPIED);
        }
        self.blit(picture, target, place.picture);
        if let Some(overlay) = overlay {
            self.step(target, COPIED, OVERLAID);
            overlay(place);
            self.step(target, OVERLAID, PRESENTED);
        } else {
            self.step(target, COPIED, PRESENTED);
        }
        self.commands.end()?;
        self.submit(target)
    }

    fn device(&self) -> &Device {
        &self.acquired.device
    }

    fn step(&self, target: SwapchainImage, from: Step, to: Step) {
        let barriers = [vk::ImageMemoryBarrier2::default()
            .old_layout(from.0)
            .src_stage_mask(from.1)
            .src_access_mask(from.2)
            .new_layout(to.0)
            .dst_stage_mask(to.1)
            .dst_access_mask(to.2)
            .image(target.image)
            .subresource_range(all_color())];
        let info = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        // SAFETY: the buffer is recording, and the image has been acquired.
        unsafe { self.device().raw().cmd_pipeline_barrier2(self.commands(), &info) };
    }

    fn blacken(&self, target: SwapchainImage) {
        let black = vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] };
        // SAFETY: the buffer is recording, and the image is in this layout.
        unsafe {
            self.device().raw().cmd_clear_color_image(
                self.commands(),
                target.image,
                COPIED.0,
                &black,
                &[all_color()],
            )
        };
    }

    fn blit(&self, picture: &Picture, target: SwapchainImage, rect: Rect) {
        let corner = |x: u32, y: u32, z| vk::Offset3D { x: x as i32, y: y as i32, z };
        let layer = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let size = picture.image.extent(0);
        let regions = [vk::ImageBlit {
            src_subresource: layer,
            src_offsets: [corner(0, 0, 0), corner(size.width, size.height, 1)],
            dst_subresource: layer,
            dst_offsets: [corner(rect.left, rect.top, 0), corner(rect.right, rect.bottom, 1)],
        }];
        let (from, layout) = (picture.image.raw(), Layout::TRANSFER_SRC_OPTIMAL);
        let (device, filter) = (self.device().raw(), picture.options.filter);
        // SAFETY: every stream leaves the picture in this layout, and both formats can be blitted.
        unsafe {
            device.cmd_blit_image(
                self.commands(),
                from,
                layout,
                target.image,
                COPIED.0,
                &regions,
                filter,
            )
        };
    }

    fn submit(&mut self, target: SwapchainImage) -> Result<()> {
        let at = |semaphore, stage| {
            vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stage)
        };
        let waits = [at(self.acquired.raw, ACQUIRED.1)];
        let signals = [at(target.drawn, PRESENTED.1), self.semaphore.signal(self.uses + 1)];
        self.commands.submit(&waits, &signals)?;
        self.uses += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_keeps_its_shape_in_the_middle() {
        let place = |picture, width, height| letterbox(picture, vk::Extent2D { width, height });
        assert_eq!(place([1280, 720], 1920, 1080), Rect::new(0, 0, 1920, 1080));
        assert_eq!(place([1280, 720], 640, 480), Rect::new(0, 60, 640, 360));
        assert_eq!(place([640, 480], 1280, 720), Rect::new(160, 0, 960, 720));
        assert_eq!(place([8192, 1], 3, 3), Rect::new(0, 1, 3, 1));
    }
}

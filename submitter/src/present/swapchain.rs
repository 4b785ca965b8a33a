//! A window's images.

use std::sync::Arc;
use std::time::Duration;

use ash::{khr, vk};

use super::surface::Surface;
use crate::device::Garbage;
use crate::error::During;
use crate::timeline::nanoseconds;
use crate::{Device, Fault, PresentMode, Result};

pub(super) const USAGE: vk::ImageUsageFlags = vk::ImageUsageFlags::from_raw(
    vk::ImageUsageFlags::TRANSFER_DST.as_raw() | vk::ImageUsageFlags::COLOR_ATTACHMENT.as_raw(),
);

/// One image of a swapchain.
#[derive(Clone, Copy)]
pub(super) struct SwapchainImage {
    pub index: u32,
    pub image: vk::Image,
    pub view: vk::ImageView,
    /// Only acquiring the image again shows that a present is done with its semaphore, so images
    /// cannot share one.
    pub drawn: vk::Semaphore,
}

/// What a swapchain is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shape {
    pub extent: vk::Extent2D,
    pub mode: PresentMode,
}

impl Shape {
    /// The shape for a window that its host says has `size`, or `None` while it is minimized.
    pub fn of(
        surface: &vk::SurfaceCapabilitiesKHR,
        size: vk::Extent2D,
        mode: PresentMode,
    ) -> Option<Self> {
        let (min, max) = (surface.min_image_extent, surface.max_image_extent);
        let extent = match surface.current_extent.width {
            // The swapchain decides the window's size.
            u32::MAX => vk::Extent2D {
                width: size.width.max(min.width).min(max.width),
                height: size.height.max(min.height).min(max.height),
            },
            _ => surface.current_extent,
        };
        let sides = [size.width, size.height, extent.width, extent.height];
        (!sides.contains(&0)).then_some(Self { extent, mode })
    }
}

pub(super) enum Acquired {
    SwapchainImage(SwapchainImage),
    NotYet,
    OutOfDate,
}

pub(super) struct Swapchain {
    raw: vk::SwapchainKHR,
    functions: khr::swapchain::Device,
    device: Arc<Device>,
    targets: Vec<SwapchainImage>,
    pub shape: Shape,
    pub format: vk::Format,
}

impl Swapchain {
    pub fn new(
        surface: &Surface,
        limits: &vk::SurfaceCapabilitiesKHR,
        shape: Shape,
        old: Option<Self>,
    ) -> Result<Self> {
        use vk::{CompositeAlphaFlagsKHR as Alpha, SurfaceTransformFlagsKHR as Transform};
        let (device, format) = (&surface.device, surface.format()?);
        let most = if limits.max_image_count == 0 { u32::MAX } else { limits.max_image_count };
        let upright = limits.supported_transforms.contains(Transform::IDENTITY);
        // `OPAQUE` is the lowest bit.
        let alpha =
            Alpha::from_raw(1 << limits.supported_composite_alpha.as_raw().trailing_zeros());
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count(limits.min_image_count.max(3).min(most))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(shape.extent)
            .image_array_layers(1)
            .image_usage(USAGE)
            .pre_transform(if upright { Transform::IDENTITY } else { limits.current_transform })
            .composite_alpha(alpha)
            .present_mode(surface.present_mode(shape.mode)?)
            .clipped(true)
            .old_swapchain(old.as_ref().map(|old| old.raw).unwrap_or_default());
        let functions = khr::swapchain::Device::new(device.instance(), device.raw());
        let raw = device.create(Fault::ImageMemory, "creating the swapchain", |_| {
            // SAFETY: every choice is one that the surface offers.
            unsafe { functions.create_swapchain(&info, None) }
        })?;
        let (device, format) = (device.clone(), format.format);
        let mut swapchain = Self { raw, functions, device, targets: Vec::new(), shape, format };
        // SAFETY: the swapchain is the device's.
        let images = unsafe { swapchain.functions.get_swapchain_images(raw) };
        for image in images.during("listing the swapchain's images")? {
            swapchain.add_target(image)?;
        }
        Ok(swapchain)
    }

    fn add_target(&mut self, image: vk::Image) -> Result<()> {
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(self.format)
            .subresource_range(crate::format::all_color());
        let drawn = self.device.create(Fault::ObjectMemory, "creating a semaphore", |raw| {
            // SAFETY: the call has no preconditions.
            unsafe { raw.create_semaphore(&Default::default(), None) }
        })?;
        let view = self.device.create(Fault::ObjectMemory, "creating an image view", |raw| {
            // SAFETY: the image has this format, and can be an attachment.
            unsafe { raw.create_image_view(&info, None) }
        });
        let view = view.inspect_err(|_| self.device.retire(Garbage::object(drawn)))?;
        self.device.set_name(image, "window");
        self.device.set_name(view, "window");
        self.targets.push(SwapchainImage { index: self.targets.len() as u32, image, view, drawn });
        Ok(())
    }

    /// Takes an image, which is ready when `ready`, an unsignalled semaphore, is signalled.
    pub fn acquire(&self, ready: vk::Semaphore, patience: Duration) -> Result<Acquired> {
        // SAFETY: the swapchain is current, and holds no acquired image.
        let acquire = || unsafe {
            self.functions.acquire_next_image(
                self.raw,
                nanoseconds(patience),
                ready,
                vk::Fence::null(),
            )
        };
        match self.device.probe.call(Fault::SurfaceLost, acquire) {
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(Acquired::NotYet),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => Ok(Acquired::OutOfDate),
            // A suboptimal image must still be presented, and that reports it again.
            result => result
                .during("acquiring an image")
                .map(|(index, _)| Acquired::SwapchainImage(self.targets[index as usize])),
        }
    }

    /// Shows a target once it is drawn. Tells whether it was suboptimal, or `None` if out of date.
    pub fn present(&self, target: SwapchainImage) -> Result<Option<bool>> {
        let (waits, swapchains, indices) = ([target.drawn], [self.raw], [target.index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the queue is locked, and the work that signals the semaphore has been submitted.
        match self.device.with_queue(|queue| unsafe { self.functions.queue_present(queue, &info) })
        {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => Ok(None),
            result => result.during("presenting").map(Some),
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.device.wait_idle();
        // SAFETY: the queue has finished with all of it. The window may go next, so it cannot wait.
        unsafe {
            for target in &self.targets {
                self.device.destroy(Garbage::object(target.view));
                self.device.destroy(Garbage::object(target.drawn));
            }
            self.functions.destroy_swapchain(self.raw, None);
        }
        self.device.probe.count_objects(-1);
    }
}

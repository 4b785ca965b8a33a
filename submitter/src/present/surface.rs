//! A window as Vulkan sees it.

use std::sync::Arc;

use ash::{ext, khr, vk};
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

use crate::error::During;
use crate::{Device, Error, PresentMode, Result};

/// Pictures are already encoded for the display, so an sRGB format would encode them twice.
const FORMATS: &[vk::Format] = &[
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::R8G8B8A8_UNORM,
    vk::Format::A2B10G10R10_UNORM_PACK32,
    vk::Format::A2R10G10B10_UNORM_PACK32,
];

const ASKING: &str = "asking what the window supports";

pub(super) struct Surface {
    pub raw: vk::SurfaceKHR,
    pub device: Arc<Device>,
    functions: khr::surface::Instance,
    /// Under Wayland a FIFO present to a hidden window can block until it is shown again.
    avoids_fifo: bool,
}

impl Surface {
    /// # Safety
    /// The handles must outlive the surface.
    pub unsafe fn new(
        device: &Arc<Device>,
        display: RawDisplayHandle,
        window: RawWindowHandle,
    ) -> Result<Self> {
        let names = ash_window::enumerate_required_extensions(display)
            .map_err(|_| Error::Unsupported("this window system".into()))?;
        // SAFETY: they are the static names of extensions.
        let mut names = names.iter().map(|&name| unsafe { std::ffi::CStr::from_ptr(name) });
        names.try_for_each(|name| require(device, name))?;
        // SAFETY: the extensions are enabled, and the caller vouches for the handles.
        let raw = unsafe {
            ash_window::create_surface(device.entry(), device.instance(), display, window, None)
        };
        let mut surface = Self::adopt(device, raw)?;
        surface.avoids_fifo = matches!(display, RawDisplayHandle::Wayland(_));
        Ok(surface)
    }

    pub fn headless(device: &Arc<Device>) -> Result<Self> {
        require(device, ext::headless_surface::NAME)?;
        let functions = ext::headless_surface::Instance::new(device.entry(), device.instance());
        // SAFETY: the extension is enabled.
        Self::adopt(device, unsafe { functions.create_headless_surface(&Default::default(), None) })
    }

    fn adopt(device: &Arc<Device>, raw: Result<vk::SurfaceKHR, vk::Result>) -> Result<Self> {
        let raw = raw.during("opening the window")?;
        device.probe.count_objects(1);
        let functions = khr::surface::Instance::new(device.entry(), device.instance());
        let surface = Self { raw, device: device.clone(), functions, avoids_fifo: false };
        let (physical, family) = (device.physical(), device.queue_family());
        // SAFETY: the surface and the physical device are the instance's.
        let reachable =
            unsafe { surface.functions.get_physical_device_surface_support(physical, family, raw) };
        if !reachable.during(ASKING)?
            || !surface.capabilities()?.supported_usage_flags.contains(super::swapchain::USAGE)
        {
            return Err(Error::Unsupported("presenting to this window".into()));
        }
        surface.format().map(|_| surface)
    }

    pub fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        // SAFETY: the device supports the surface.
        unsafe {
            self.functions
                .get_physical_device_surface_capabilities(self.device.physical(), self.raw)
        }
        .during(ASKING)
    }

    pub fn format(&self) -> Result<vk::SurfaceFormatKHR> {
        // SAFETY: the device supports the surface.
        let offered = unsafe {
            self.functions.get_physical_device_surface_formats(self.device.physical(), self.raw)
        }
        .during(ASKING)?;
        let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
        let can_blit =
            |format| self.device.format_features(format).contains(vk::FormatFeatureFlags::BLIT_DST);
        let mut wanted = FORMATS.iter().map(|&format| vk::SurfaceFormatKHR { format, color_space });
        let found = wanted.find(|it| offered.contains(it) && can_blit(it.format));
        found.ok_or_else(|| Error::Unsupported("a plain colour format for this window".into()))
    }

    pub fn present_mode(&self, mode: PresentMode) -> Result<vk::PresentModeKHR> {
        use vk::PresentModeKHR as Mode;
        // SAFETY: the device supports the surface.
        let offered = unsafe {
            self.functions
                .get_physical_device_surface_present_modes(self.device.physical(), self.raw)
        }
        .during(ASKING)?;
        let wanted: &[Mode] = match mode {
            PresentMode::Fifo if !self.avoids_fifo => &[],
            PresentMode::Fifo | PresentMode::Mailbox => &[Mode::MAILBOX],
            PresentMode::Immediate => &[Mode::IMMEDIATE, Mode::MAILBOX],
        };
        Ok(wanted.iter().copied().find(|it| offered.contains(it)).unwrap_or(Mode::FIFO))
    }
}

fn require(device: &Device, extension: &std::ffi::CStr) -> Result<()> {
    if device.capabilities().swapchain && device.has_instance_extension(extension) {
        return Ok(());
    }
    Err(Error::Unsupported(format!("windows ({} is not enabled)", extension.to_string_lossy())))
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: its swapchain, which the presenter drops first, is gone.
        unsafe { self.functions.destroy_surface(self.raw, None) };
        self.device.probe.count_objects(-1);
    }
}

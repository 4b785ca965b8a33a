//! [`Display`]: the Vulkan device and where frames go, with or without a guest.

mod connection;
mod frames;
mod overlay;
mod vulkan;

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use raw_window_handle::{RawDisplayHandle, RawWindowHandle};
use xenos_submitter::{Device, DeviceOptions, Presenter, PresenterHooks};

pub(super) use connection::Connection;
pub use frames::Frame;
pub use overlay::{Overlay, OverlayFrame};
pub use vulkan::{DeviceDescription, DeviceKind, DeviceRequest, VulkanHandles};
pub use xenos_submitter::{HostDevice, QueueLock, VulkanLoader, VulkanRequirement};

use super::{Host, LogLevel, Options};
use crate::{Error, Result};

/// A Vulkan device, and where frames go: to a window with an overlay, or to the host as images.
///
/// A [`Backend`](crate::Backend) makes its own, unless [`Options::display`] names one. A host makes
/// one to show its interface before and between guests, to use a device of its own, or to take
/// frames. It serves one backend at a time.
///
/// A clone is another handle to the same display, which ends with the last handle and its backend.
/// Its overlay and its frame callback must hold none.
#[derive(Clone)]
pub struct Display {
    presenter: Presenter,
    can_have_window: bool,
    has_backend: Arc<AtomicBool>,
}

// A panic leaves it whole: at worst it has lost its window.
impl UnwindSafe for Display {}
impl RefUnwindSafe for Display {}

impl fmt::Debug for Display {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Display").field(&self.device_name()).finish()
    }
}

struct HostHooks(Arc<dyn Host>);

impl PresenterHooks for HostHooks {
    fn thread_started(&self, name: &str) {
        super::callbacks::mark_backend_thread();
        self.0.thread_started(name);
    }

    fn window_lost(&self, cause: &xenos_submitter::Error) {
        self.0.window_lost(&cause.clone().into());
    }
}

impl Options {
    fn for_device(&self, host: Arc<dyn Host>) -> DeviceOptions {
        DeviceOptions {
            device: self.device.clone(),
            loader: self.loader,
            windows: self.window,
            validate: self.validate,
            messages: Some(Arc::new(move |message| {
                super::callbacks::call(|| host.log(LogLevel::Validation, message))
            })),
            fallbacks: Vec::new(),
            probe: self.probe.clone(),
        }
    }
}

impl Display {
    /// Opens the device that `options` choose. Of `host` it calls [`Host::thread_started`],
    /// [`Host::window_lost`], and [`Host::log`] for validation.
    pub fn new(options: &Options, host: Arc<dyn Host>) -> Result<Self> {
        Ok(Self::over(Device::new(&options.for_device(host.clone()))?, options, host))
    }

    /// The same on a device of the host's. It uses only what that has enabled, and destroys none of
    /// it. A device that lacks something [required](VulkanRequirement) is refused, with its name.
    ///
    /// [`Options::validate`] adds no layer here, but passes on what the host's own reports.
    ///
    /// # Safety
    /// Each field of `device` is zero or as its comment says, and its instance came from
    /// [`Options::loader`], or else from the system's. The two descriptions are read during the
    /// call. The objects outlive the display, its backends, and every [`Frame`].
    pub unsafe fn on_host_device(
        device: &HostDevice,
        options: &Options,
        host: Arc<dyn Host>,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let device = unsafe { Device::borrow(device, &options.for_device(host.clone())) }?;
        Ok(Self::over(device, options, host))
    }

    fn over(device: Arc<Device>, options: &Options, host: Arc<dyn Host>) -> Self {
        let presenter = Presenter::new(device, Box::new(HostHooks(host)));
        Self { presenter, can_have_window: options.window, has_backend: Arc::default() }
    }

    /// The name of the Vulkan device. Any thread; never blocks.
    pub fn device_name(&self) -> &str {
        &self.presenter.device().info().name
    }

    /// Shows frames in a window of `size` pixels, in place of any other, starting with the last
    /// frame. It needs [`Options::window`]. Any thread of the host's that may use the window.
    ///
    /// # Safety
    /// The handles stay valid until the window is detached or replaced, or the display ends.
    pub unsafe fn attach_window(
        &self,
        display: RawDisplayHandle,
        window: RawWindowHandle,
        size: [u32; 2],
    ) -> Result<()> {
        super::check_may_block()?;
        if !self.can_have_window {
            return Err(Error::input("the options did not ask for a window"));
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { self.presenter.attach(display, window, size) }?)
    }

    /// Tells the window's new size in pixels, or zero while it is minimized, and draws it again.
    /// Any thread; never blocks.
    pub fn resize_window(&self, size: [u32; 2]) {
        self.presenter.resize(size);
    }

    /// Draws the overlay again, over the last frame or, while there is none, over black: for a
    /// launcher, a progress bar, or a menu over a paused guest. Any thread; never blocks.
    pub fn redraw_window(&self) {
        self.presenter.redraw();
    }

    /// Lets go of the window, which may then be destroyed. Rendering goes on without it. Any thread
    /// of the host's.
    pub fn detach_window(&self) {
        self.presenter.detach();
    }
}

//! A backend's display, and its pictures at a window's size.

use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

use super::{Backend, Display, Overlay, VulkanHandles};
use crate::{Error, Picture, Result};

impl Backend {
    /// Its display: that of [`Options::display`](crate::Options::display), or its own. Any thread;
    /// never blocks.
    pub fn display(&self) -> &Display {
        &self.connection.display
    }

    /// See [`Display::attach_window`].
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn attach_window(
        &self,
        display: RawDisplayHandle,
        window: RawWindowHandle,
        size: [u32; 2],
    ) -> Result<()> {
        self.check()?;
        // SAFETY: the caller's promise.
        unsafe { self.display().attach_window(display, window, size) }
    }

    /// See [`Display::resize_window`].
    pub fn resize_window(&self, size: [u32; 2]) {
        self.display().resize_window(size);
    }

    /// See [`Display::redraw_window`].
    pub fn redraw_window(&self) {
        self.display().redraw_window();
    }

    /// See [`Display::detach_window`].
    pub fn detach_window(&self) {
        self.display().detach_window();
    }

    /// See [`Display::set_overlay`].
    pub fn set_overlay(&self, overlay: Option<Box<dyn Overlay>>) {
        self.display().set_overlay(overlay);
    }

    /// See [`Display::vulkan`].
    pub fn vulkan(&self) -> VulkanHandles {
        self.display().vulkan()
    }

    /// The [`screenshot`](Self::screenshot) as a window of `size` pixels would show it: in the
    /// display's shape, through `present_filter`, and with black bars. Any thread of the host's.
    pub fn screenshot_at(&self, size @ [width, height]: [u32; 2]) -> Result<Picture> {
        let most = self.connection.device.limits().max_image_dimension2_d;
        if !size.iter().all(|side| (1..=most).contains(side)) {
            let cause = format!("a picture's sides are from 1 to {most}, not {width}x{height}");
            return Err(Error::input(cause));
        }
        // A size that there is no memory for must not stop the backend.
        let picture = self.on_recorder(move |recorder| {
            recorder.finish().map(|()| recorder.screenshot(Some(size)))
        })??;
        picture.ok_or_else(|| Error::input("no frame has been shown, so there is no picture"))
    }
}

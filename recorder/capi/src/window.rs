//! The window, and the host's overlay in it.

use std::ffi::c_void;
use std::num::{NonZeroIsize, NonZeroU32};
use std::ptr::NonNull;

use xenos_recorder::raw_window_handle::*;
use xenos_recorder::{Overlay, OverlayFrame};

use crate::arguments::{required, Extensible};
use crate::host::call;
use crate::status::{Failure, Outcome};

/// A window system: `display` is the HINSTANCE, and `handle` the HWND.
pub const XENOS_WINDOW_WIN32: usize = 1;
/// A window system: `display` is the Display, and `handle` the Window.
pub const XENOS_WINDOW_XLIB: usize = 2;
/// A window system: `display` is the xcb_connection_t, and `handle` the xcb_window_t.
pub const XENOS_WINDOW_XCB: usize = 3;
/// A window system: `display` is the wl_display, and `handle` points to the wl_surface.
pub const XENOS_WINDOW_WAYLAND: usize = 4;
/// A window system: Metal on macOS. `handle` points to an NSView, which gets a CAMetalLayer.
pub const XENOS_WINDOW_APPKIT: usize = 5;
/// A window system: Metal on iOS. `handle` points to a UIView, which gets a CAMetalLayer.
pub const XENOS_WINDOW_UIKIT: usize = 6;
/// A window system: `handle` points to the ANativeWindow.
pub const XENOS_WINDOW_ANDROID: usize = 7;

/// How many frames of an overlay can be on their way at once.
pub const XENOS_OVERLAY_SLOTS: usize = 3;
const _: () = assert!(XENOS_OVERLAY_SLOTS == OverlayFrame::SLOTS);

/// A window of the host's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct XenosWindow {
    /// sizeof(XenosWindow).
    pub size: usize,
    /// A XENOS_WINDOW_ constant, which says what the next two are.
    pub system: usize,
    /// The connection to the window system, where it has one.
    pub display: *mut c_void,
    /// The window.
    pub handle: usize,
    /// Its width in pixels.
    pub width: u32,
    /// Its height in pixels.
    pub height: u32,
}

/// A display's Vulkan objects, from which a host makes its own. The device has Vulkan 1.3 with
/// dynamic rendering and synchronization2. xenos_display_with_queue() gives its queue.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct XenosVulkan {
    /// sizeof(XenosVulkan).
    pub size: usize,
    /// The loader's vkGetInstanceProcAddr.
    pub get_instance_proc_addr: *const c_void,
    /// The VkInstance.
    pub instance: *mut c_void,
    /// The VkPhysicalDevice.
    pub physical_device: *mut c_void,
    /// The VkDevice.
    pub device: *mut c_void,
    /// The family of the queue that runs the overlay's commands.
    pub queue_family: usize,
}

/// One image of the window, with the guest's picture in it if there is one.
#[repr(C)]
pub struct XenosOverlayFrame {
    /// How many bytes of this struct the library has filled.
    pub size: usize,
    /// A VkCommandBuffer that is recording, outside any rendering, and must be left so. None of the
    /// guest's work shares it, so anything may be bound in it.
    pub command_buffer: *mut c_void,
    /// The VkImage. It is in COLOR_ATTACHMENT_OPTIMAL, and must be left so.
    pub image: u64,
    /// A VkImageView of the image.
    pub image_view: u64,
    /// The image's VkFormat: a UNORM one, which may change when a window is attached.
    pub format: i32,
    /// Less than XENOS_OVERLAY_SLOTS. The GPU has finished the last frame that had this slot.
    pub slot: u32,
    /// The image's width.
    pub width: u32,
    /// The image's height.
    pub height: u32,
    /// The x, y, width and height of the picture in the image; zero while there is none.
    pub picture: [u32; 4],
}

/// Draws the host's own interface over the picture. It shows in the window, not in screenshots.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct XenosOverlay {
    /// sizeof(XenosOverlay).
    pub size: usize,
    /// The first argument of each callback.
    pub user: *mut c_void,
    /// Records commands for one image, on a thread of the backend's or the display's.
    pub draw: Option<unsafe extern "C" fn(user: *mut c_void, frame: *const XenosOverlayFrame)>,
    /// Frees the overlay's Vulkan objects, once it has been replaced or its display has ended.
    /// The GPU has finished with them, and the device still exists. It may be null.
    pub destroy: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

// SAFETY: any bits are valid in every field, and the two halves fill a word.
unsafe impl Extensible for XenosWindow {
    const NAME: &'static str = "XenosWindow";
}
// SAFETY: every field is a word that may be zero.
unsafe impl Extensible for XenosVulkan {
    const NAME: &'static str = "XenosVulkan";
}
// SAFETY: every field is a word that may be zero.
unsafe impl Extensible for XenosOverlay {
    const NAME: &'static str = "XenosOverlay";
}

impl XenosWindow {
    pub(crate) fn handles(&self) -> Outcome<(RawDisplayHandle, RawWindowHandle)> {
        let display = || required(NonNull::new(self.display), "XenosWindow.display");
        let window = required(NonNull::new(self.handle as *mut c_void), "XenosWindow.handle")?;
        Ok(match self.system {
            XENOS_WINDOW_WIN32 => {
                let number =
                    |pointer: NonNull<c_void>| NonZeroIsize::new(pointer.as_ptr() as isize);
                let mut handle = Win32WindowHandle::new(required(number(window), "the HWND")?);
                handle.hinstance = number(display()?);
                (WindowsDisplayHandle::new().into(), handle.into())
            }
            XENOS_WINDOW_XLIB => (
                XlibDisplayHandle::new(Some(display()?), 0).into(),
                XlibWindowHandle::new(self.handle as _).into(),
            ),
            XENOS_WINDOW_XCB => {
                let window = required(NonZeroU32::new(self.handle as u32), "the xcb_window_t")?;
                let display = XcbDisplayHandle::new(Some(display()?), 0);
                (display.into(), XcbWindowHandle::new(window).into())
            }
            XENOS_WINDOW_WAYLAND => (
                WaylandDisplayHandle::new(display()?).into(),
                WaylandWindowHandle::new(window).into(),
            ),
            XENOS_WINDOW_APPKIT => {
                (AppKitDisplayHandle::new().into(), AppKitWindowHandle::new(window).into())
            }
            XENOS_WINDOW_UIKIT => {
                (UiKitDisplayHandle::new().into(), UiKitWindowHandle::new(window).into())
            }
            XENOS_WINDOW_ANDROID => {
                (AndroidDisplayHandle::new().into(), AndroidNdkWindowHandle::new(window).into())
            }
            system => return Err(Failure::input(format!("there is no window system {system}"))),
        })
    }
}

pub(crate) struct HostOverlay(pub XenosOverlay);

// SAFETY: the header tells the host that the backend's threads call it.
unsafe impl Send for HostOverlay {}

impl Overlay for HostOverlay {
    fn draw(&mut self, frame: &OverlayFrame) {
        let overlay = self.0;
        let frame = XenosOverlayFrame {
            size: size_of::<XenosOverlayFrame>(),
            command_buffer: frame.command_buffer as _,
            image: frame.image,
            image_view: frame.image_view,
            format: frame.format,
            slot: frame.slot as u32,
            width: frame.size[0],
            height: frame.size[1],
            picture: frame.picture,
        };
        call!(overlay.draw(&frame));
    }
}

impl Drop for HostOverlay {
    fn drop(&mut self) {
        let overlay = self.0;
        call!(overlay.destroy());
    }
}

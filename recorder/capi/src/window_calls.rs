//! The calls for a window: through a backend, and through a display.

use xenos_recorder::{check_may_block, Display};

use crate::arguments::{read_struct, write_struct};
use crate::backend::{on, tell, XenosBackend};
use crate::display::{on_display, tell_display, XenosDisplay};
use crate::status::{Outcome, XenosStatus};
use crate::window::{HostOverlay, XenosOverlay, XenosVulkan, XenosWindow};

/// # Safety
/// `overlay` is null, or as the header says.
unsafe fn set_overlay(display: &Display, overlay: *const XenosOverlay) -> Outcome {
    check_may_block()?;
    // SAFETY: the caller's promise.
    let overlay = (!overlay.is_null()).then(|| unsafe { read_struct(overlay) }).transpose()?;
    display.set_overlay(overlay.map(|overlay| Box::new(HostOverlay(overlay)) as _));
    Ok(())
}

fn detach(display: &Display) -> Outcome {
    Ok(check_may_block().map(|()| display.detach_window())?)
}

fn vulkan_of(display: &Display) -> XenosVulkan {
    let handles = display.vulkan();
    XenosVulkan {
        size: size_of::<XenosVulkan>(),
        get_instance_proc_addr: handles.get_instance_proc_addr,
        instance: handles.instance as _,
        physical_device: handles.physical_device as _,
        device: handles.device as _,
        queue_family: handles.queue_family as usize,
    }
}

/// Shows frames in a window, in place of any other. It needs XENOS_CREATE_WINDOW, and the window
/// must exist until it is detached or replaced. Host threads that may use the window.
#[no_mangle]
pub unsafe extern "C" fn xenos_attach_window(
    backend: Option<&XenosBackend>,
    window: *const XenosWindow,
) -> XenosStatus {
    // SAFETY: the struct and its handles are as the header says.
    on(backend, |backend| unsafe {
        let window = read_struct(window)?;
        let (display, handle) = window.handles()?;
        Ok(backend.attach_window(display, handle, [window.width, window.height])?)
    })
}

/// Tells the window's new size in pixels, or zero while it is minimized. Any thread.
#[no_mangle]
pub extern "C" fn xenos_resize_window(
    backend: Option<&XenosBackend>,
    width: u32,
    height: u32,
) -> XenosStatus {
    tell(backend, |backend| backend.resize_window([width, height]))
}

/// Draws the overlay again, over the last frame or, while there is none, over black. Any thread.
#[no_mangle]
pub extern "C" fn xenos_redraw_window(backend: Option<&XenosBackend>) -> XenosStatus {
    tell(backend, |backend| backend.redraw_window())
}

/// Lets go of the window, which may then be destroyed. Rendering goes on. Host threads.
#[no_mangle]
pub extern "C" fn xenos_detach_window(backend: Option<&XenosBackend>) -> XenosStatus {
    on(backend, |backend| detach(backend.display()))
}

/// Replaces the overlay, or removes it if `overlay` is null. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_set_overlay(
    backend: Option<&XenosBackend>,
    overlay: *const XenosOverlay,
) -> XenosStatus {
    // SAFETY: the struct is as the header says.
    on(backend, |backend| unsafe { set_overlay(backend.display(), overlay) })
}

/// Fills `vulkan`, whose `size` the host has set. The objects live as long as the backend. Any
/// thread.
#[no_mangle]
pub unsafe extern "C" fn xenos_vulkan(
    backend: Option<&XenosBackend>,
    vulkan: *mut XenosVulkan,
) -> XenosStatus {
    // SAFETY: the struct is as the header says.
    on(backend, |backend| unsafe { write_struct(vulkan, &vulkan_of(backend.display())) })
}

/// As xenos_attach_window(), with or without a backend.
#[no_mangle]
pub unsafe extern "C" fn xenos_display_attach_window(
    display: Option<&XenosDisplay>,
    window: *const XenosWindow,
) -> XenosStatus {
    // SAFETY: the struct and its handles are as the header says.
    on_display(display, |display| unsafe {
        let window = read_struct(window)?;
        let (connection, handle) = window.handles()?;
        Ok(display.attach_window(connection, handle, [window.width, window.height])?)
    })
}

/// As xenos_resize_window(), with or without a backend.
#[no_mangle]
pub extern "C" fn xenos_display_resize_window(
    display: Option<&XenosDisplay>,
    width: u32,
    height: u32,
) -> XenosStatus {
    tell_display(display, |display| display.resize_window([width, height]))
}

/// As xenos_redraw_window(), with or without a backend.
#[no_mangle]
pub extern "C" fn xenos_display_redraw_window(display: Option<&XenosDisplay>) -> XenosStatus {
    tell_display(display, Display::redraw_window)
}

/// As xenos_detach_window(), with or without a backend.
#[no_mangle]
pub extern "C" fn xenos_display_detach_window(display: Option<&XenosDisplay>) -> XenosStatus {
    on_display(display, detach)
}

/// As xenos_set_overlay(), with or without a backend.
#[no_mangle]
pub unsafe extern "C" fn xenos_display_set_overlay(
    display: Option<&XenosDisplay>,
    overlay: *const XenosOverlay,
) -> XenosStatus {
    // SAFETY: the struct is as the header says.
    on_display(display, |display| unsafe { set_overlay(display, overlay) })
}

/// As xenos_vulkan(), with or without a backend. The objects live as long as the display.
#[no_mangle]
pub unsafe extern "C" fn xenos_display_vulkan(
    display: Option<&XenosDisplay>,
    vulkan: *mut XenosVulkan,
) -> XenosStatus {
    // SAFETY: the struct is as the header says.
    on_display(display, |display| unsafe { write_struct(vulkan, &vulkan_of(display)) })
}

//! A display that the host makes: before its guest, on its own device, or to take frames.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;

use xenos_recorder::{Display, Host, Options};

use crate::arguments::{optional_text, read_struct, required, Extensible};
use crate::flags::options_of_flags;
use crate::frames::{HeldFrames, XenosFrameCallback};
use crate::host::XenosHost;
use crate::status::{destroy, guard, Outcome, XenosStatus};
use crate::vulkan::{loader, XenosFunction, XenosHostDevice};

/// A Vulkan device, and where frames go. It serves one backend at a time, and can exist before and
/// between them.
pub struct XenosDisplay {
    pub(crate) display: Display,
    pub(crate) frames: Arc<HeldFrames>,
}

/// What a display is made from. Only `size` must be set.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct XenosDisplayInfo {
    /// sizeof(XenosDisplayInfo).
    pub size: usize,
    /// The callbacks, of which it calls `thread_started`, `window_lost`, and `log` for validation.
    pub host: *const XenosHost,
    /// A Vulkan device's index, or part of its name. Without one, the best GPU is taken.
    pub device: *const c_char,
    /// XENOS_CREATE_ flags.
    pub flags: usize,
    /// A vkGetInstanceProcAddr, to use in place of the system's loader.
    pub get_instance_proc_addr: XenosFunction,
    /// A device of the host's, to use in place of opening one.
    pub host_device: *const XenosHostDevice,
}

// SAFETY: every field is a word that may be zero.
unsafe impl Extensible for XenosDisplayInfo {
    const NAME: &'static str = "XenosDisplayInfo";
}

impl XenosDisplayInfo {
    /// What it shares with a backend's description.
    ///
    /// # Safety
    /// Each pointer is null, or what its comment says.
    pub(crate) unsafe fn options(&self) -> Outcome<(Options, Arc<dyn Host>)> {
        let mut options = options_of_flags(self.flags)?;
        // SAFETY: the caller's promise.
        unsafe {
            options.device = optional_text(self.device, "device")?.map(Into::into);
            options.loader = loader(self.get_instance_proc_addr);
            let host: Arc<dyn Host> =
                if self.host.is_null() { Arc::new(()) } else { Arc::new(read_struct(self.host)?) };
            Ok((options, host))
        }
    }
}

/// Runs the body of an exported function that takes a display.
pub(crate) fn on_display(
    display: Option<&XenosDisplay>,
    body: impl FnOnce(&Display) -> Outcome,
) -> XenosStatus {
    guard(|| body(&required(display, "display")?.display))
}

/// The same, for a body that cannot fail.
pub(crate) fn tell_display(
    display: Option<&XenosDisplay>,
    body: impl FnOnce(&Display),
) -> XenosStatus {
    on_display(display, |display| {
        body(display);
        Ok(())
    })
}

/// Opens a Vulkan device, or takes the host's. It needs no guest memory. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_display_create(
    info: *const XenosDisplayInfo,
    display: Option<&mut MaybeUninit<Box<XenosDisplay>>>,
) -> XenosStatus {
    guard(|| {
        let out = required(display, "display")?;
        // SAFETY: the structs and their pointers are as the header says.
        let display = unsafe {
            let info = read_struct(info)?;
            let (options, host) = info.options()?;
            match info.host_device.is_null() {
                true => Display::new(&options, host),
                false => {
                    Display::on_host_device(&read_struct(info.host_device)?.into(), &options, host)
                }
            }
        }?;
        out.write(Box::new(XenosDisplay { display, frames: Arc::default() }));
        Ok(())
    })
}

/// Frees a display, which may be null, and every frame that has not been released: the GPU must have
/// finished with those. A backend that still runs on it keeps the device and the window until it is
/// destroyed too. Host threads, once no other is using it.
#[no_mangle]
pub unsafe extern "C" fn xenos_display_destroy(display: *mut XenosDisplay) {
    let Some(display) = NonNull::new(display) else { return };
    // SAFETY: it is the host's until the callback, which may use it, has ended.
    tell_display(Some(unsafe { display.as_ref() }), |display| display.set_frame_callback(None));
    // SAFETY: it came from `xenos_display_create`, and is not used again.
    destroy(Some(unsafe { Box::from_raw(display.as_ptr()) }));
}

/// Calls `callback` with the VkQueue, which no other thread uses meanwhile. It must not call the
/// display or its backend, except to release frames. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_display_with_queue(
    display: Option<&XenosDisplay>,
    callback: Option<unsafe extern "C" fn(user: *mut c_void, queue: *mut c_void)>,
    user: *mut c_void,
) -> XenosStatus {
    on_display(display, |display| {
        let callback = required(callback, "callback")?;
        xenos_recorder::check_may_block()?;
        // SAFETY: the host vouches for its callback.
        display.with_queue(|queue| unsafe { callback(user, queue as _) });
        Ok(())
    })
}

/// Has `callback` take each frame that follows, in order, or ends that if it is null. It runs on one
/// of the backend's threads as soon as the frame is submitted, and should put the frame somewhere
/// and return. The old callback is not called after this returns. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_display_set_frame_callback(
    display: Option<&XenosDisplay>,
    callback: XenosFrameCallback,
    user: *mut c_void,
) -> XenosStatus {
    guard(|| {
        let XenosDisplay { display, frames } = required(display, "display")?;
        xenos_recorder::check_may_block()?;
        display.set_frame_callback(frames.sink(callback, user));
        Ok(())
    })
}

/// Gives a frame back, once the GPU has finished the host's work that reads it. Any thread.
#[no_mangle]
pub extern "C" fn xenos_display_release_frame(
    display: Option<&XenosDisplay>,
    id: u64,
) -> XenosStatus {
    guard(|| required(display, "display")?.frames.release(id))
}

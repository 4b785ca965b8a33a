//! A backend's life, and what it can be asked about itself.

use std::ffi::{c_char, c_void, CString};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use xenos_recorder::{Backend, Settings};

use crate::arguments::{c_string, frame_count, optional_text, read_struct, required, Extensible};
use crate::display::{XenosDisplay, XenosDisplayInfo};
use crate::host::{FigureSink, XenosFigureCallback, XenosHost};
use crate::settings::XenosSettings;
use crate::status::{destroy, guard, Outcome, XenosStatus};
use crate::vulkan::XenosFunction;

/// The bytes of the guest's physical memory: 512 MiB.
pub const XENOS_MEMORY_SIZE: usize = 536870912;
const _: () = assert!(XENOS_MEMORY_SIZE == Backend::MEMORY_SIZE);

/// The GPU of one guest.
pub struct XenosBackend {
    backend: Backend,
    device_name: CString,
}

/// What a backend is made from. Only `size` and `memory` must be set.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct XenosCreateInfo {
    /// sizeof(XenosCreateInfo).
    pub size: usize,
    /// XENOS_MEMORY_SIZE bytes of big-endian physical memory, aligned to four, which the backend's
    /// threads read and write until xenos_destroy() returns. A host that protects pages either
    /// passes a second, unprotected view, or handles those threads' faults as it does the guest's.
    pub memory: *mut c_void,
    /// The callbacks.
    pub host: *const XenosHost,
    /// The settings, if not the defaults.
    pub settings: *const XenosSettings,
    /// A Vulkan device's index, or part of its name. Without one, the best GPU is taken.
    pub device: *const c_char,
    /// The folder that keeps each title's shaders and pipelines between runs.
    pub cache_dir: *const c_char,
    /// XENOS_CREATE_ flags.
    pub flags: usize,
    /// A vkGetInstanceProcAddr, to use in place of the system's loader.
    pub get_instance_proc_addr: XenosFunction,
    /// The display to run on, in place of one of the backend's own. `device`, `flags` and
    /// `get_instance_proc_addr` are then those that it was made with.
    pub display: *const XenosDisplay,
}

// SAFETY: every field is a word that may be zero.
unsafe impl Extensible for XenosCreateInfo {
    const NAME: &'static str = "XenosCreateInfo";
}

impl XenosCreateInfo {
    /// # Safety
    /// Each pointer is null, or what its comment says.
    unsafe fn start(&self) -> Outcome<Backend> {
        let memory = required(NonNull::new(self.memory.cast()), "memory")?;
        let Self { size, host, device, flags, get_instance_proc_addr, .. } = *self;
        let host_device = std::ptr::null();
        let own =
            XenosDisplayInfo { size, host, device, flags, get_instance_proc_addr, host_device };
        // SAFETY: the caller's promise.
        unsafe {
            let (mut options, host) = own.options()?;
            options.display = self.display.as_ref().map(|it| it.display.clone());
            options.cache_dir = optional_text(self.cache_dir, "cache_dir")?.map(Into::into);
            let settings = self.settings.as_ref().map_or_else(Settings::default, |it| it.0.clone());
            Ok(Backend::new(memory, &settings, &options, host)?)
        }
    }
}

/// Runs the body of an exported function that takes a backend.
pub(crate) fn on(
    backend: Option<&XenosBackend>,
    body: impl FnOnce(&Backend) -> Outcome,
) -> XenosStatus {
    guard(|| body(&required(backend, "backend")?.backend))
}

/// The same, for a body that cannot fail.
pub(crate) fn tell(backend: Option<&XenosBackend>, body: impl FnOnce(&Backend)) -> XenosStatus {
    on(backend, |backend| {
        body(backend);
        Ok(())
    })
}

/// Opens a Vulkan device and starts the backend's threads. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_create(
    info: *const XenosCreateInfo,
    backend: Option<&mut MaybeUninit<Box<XenosBackend>>>,
) -> XenosStatus {
    guard(|| {
        let out = required(backend, "backend")?;
        // SAFETY: the struct and its pointers are as the header says.
        let backend = unsafe { read_struct(info)?.start() }?;
        out.write(Box::new(XenosBackend { device_name: c_string(backend.device_name()), backend }));
        Ok(())
    })
}

/// Shuts a backend down, and frees it: every wait ends, and its threads are joined. It may be null.
/// Host threads, once no other is using it.
#[no_mangle]
pub unsafe extern "C" fn xenos_destroy(backend: *mut XenosBackend) {
    // SAFETY: it came from `xenos_create`, and is not used again.
    destroy(NonNull::new(backend).map(|backend| unsafe { Box::from_raw(backend.as_ptr()) }));
}

/// Returns the error that has stopped the backend, if one has. Any thread.
#[no_mangle]
pub extern "C" fn xenos_check(backend: Option<&XenosBackend>) -> XenosStatus {
    on(backend, |backend| Ok(backend.check()?))
}

/// Gives the name of the Vulkan device, which is valid as long as the backend. Any thread.
#[no_mangle]
pub extern "C" fn xenos_device_name(
    backend: Option<&XenosBackend>,
    name: Option<&mut MaybeUninit<*const c_char>>,
) -> XenosStatus {
    guard(|| {
        required(name, "name")?.write(required(backend, "backend")?.device_name.as_ptr());
        Ok(())
    })
}

/// Calls `callback` with each kind of warning so far, and how often it came. Any thread.
#[no_mangle]
pub unsafe extern "C" fn xenos_list_warnings(
    backend: Option<&XenosBackend>,
    callback: XenosFigureCallback,
    user: *mut c_void,
) -> XenosStatus {
    on(backend, |backend| {
        let sink = FigureSink { callback: Some(required(callback, "callback")?), user };
        backend.warning_totals().into_iter().for_each(|(kind, count)| sink.put(kind, count));
        Ok(())
    })
}

/// Waits until the GPU has completed all that has been decoded, and its frames have been reported.
/// The ring may hold more; a fence tells when that is decoded. Host threads.
#[no_mangle]
pub extern "C" fn xenos_finish(backend: Option<&XenosBackend>) -> XenosStatus {
    on(backend, |backend| Ok(backend.finish()?))
}

/// Stops following the ring, and returns once everything before that is complete. Host threads.
#[no_mangle]
pub extern "C" fn xenos_pause(backend: Option<&XenosBackend>) -> XenosStatus {
    on(backend, |backend| Ok(backend.pause()?))
}

/// Follows the ring again. Any thread.
#[no_mangle]
pub extern "C" fn xenos_resume(backend: Option<&XenosBackend>) -> XenosStatus {
    tell(backend, Backend::resume)
}

/// Changes the live settings. Fails if any other differs from the backend's. Host threads.
#[no_mangle]
pub extern "C" fn xenos_apply_settings(
    backend: Option<&XenosBackend>,
    settings: Option<&XenosSettings>,
) -> XenosStatus {
    on(backend, |backend| Ok(backend.apply_settings(&required(settings, "settings")?.0)?))
}

/// Starts an in-run A/B: the live settings of `a` and `b` take turns of `frames` frames, until
/// xenos_apply_settings(). The figure "ab_side" marks each frame. Host threads.
#[no_mangle]
pub extern "C" fn xenos_alternate_settings(
    backend: Option<&XenosBackend>,
    a: Option<&XenosSettings>,
    b: Option<&XenosSettings>,
    frames: u32,
) -> XenosStatus {
    on(backend, |backend| {
        let (a, b) = (required(a, "a")?, required(b, "b")?);
        Ok(backend.alternate_settings(&a.0, &b.0, frame_count(frames)?)?)
    })
}

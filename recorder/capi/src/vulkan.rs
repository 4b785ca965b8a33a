//! The host's own Vulkan: its loader, its device, and what a backend asks of that.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;

use xenos_recorder::{
    DeviceKind, DeviceRequest, HostDevice, Options, QueueLock, VulkanLoader, VulkanRequirement,
};

use crate::arguments::{c_string, required, Extensible};
use crate::flags::options_of_flags;
use crate::host::call;
use crate::status::{destroy, guard, XenosStatus};

/// A function of any type, such as a vkGetInstanceProcAddr, after a cast. Its library must stay
/// loaded as long as anything that is made with it.
pub type XenosFunction = Option<unsafe extern "C" fn()>;

/// A device that the host has made, and destroys after the display and its backends.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct XenosHostDevice {
    /// sizeof(XenosHostDevice).
    pub size: usize,
    /// The VkInstance, for Vulkan 1.3 or later.
    pub instance: *mut c_void,
    /// The VkInstanceCreateInfo that it was made from, or one with the same version and extensions.
    pub instance_info: *const c_void,
    /// The VkPhysicalDevice.
    pub physical_device: *mut c_void,
    /// The VkDevice.
    pub device: *mut c_void,
    /// The VkDeviceCreateInfo that it was made from, or one with the same extensions and features.
    /// Nothing is used that it leaves out.
    pub device_info: *const c_void,
    /// A VkQueue for graphics and compute.
    pub queue: *mut c_void,
    /// The queue's family.
    pub queue_family: usize,
    /// The first argument of each callback.
    pub user: *mut c_void,
    /// Called before each use of the queue, on any thread. A host that leaves the queue alone needs
    /// neither callback.
    pub lock_queue: Option<unsafe extern "C" fn(user: *mut c_void)>,
    /// Called after it, on the same thread.
    pub unlock_queue: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

// SAFETY: every field is a word that may be zero.
unsafe impl Extensible for XenosHostDevice {
    const NAME: &'static str = "XenosHostDevice";
}
// SAFETY: only its callbacks are kept, and the header tells the host that any thread calls them.
unsafe impl Send for XenosHostDevice {}
// SAFETY: the same.
unsafe impl Sync for XenosHostDevice {}

impl XenosHostDevice {
    fn locked(&self, work: &mut dyn FnMut()) {
        call!(self.lock_queue());
        work();
        call!(self.unlock_queue());
    }
}

impl From<XenosHostDevice> for HostDevice {
    fn from(host: XenosHostDevice) -> Self {
        let mut device = Self::default();
        device.instance = host.instance as u64;
        device.instance_info = host.instance_info;
        device.physical_device = host.physical_device as u64;
        device.device = host.device as u64;
        device.device_info = host.device_info;
        device.queue = host.queue as u64;
        device.queue_family = host.queue_family.try_into().unwrap_or(u32::MAX);
        let lock: QueueLock = Arc::new(move |work| host.locked(work));
        device.queue_lock = Some(lock);
        device
    }
}

/// # Safety
/// The function is null, or a `vkGetInstanceProcAddr`.
pub(crate) unsafe fn loader(function: XenosFunction) -> Option<VulkanLoader> {
    // SAFETY: the caller's promise.
    NonNull::new(function? as *mut c_void).map(|function| unsafe { VulkanLoader::new(function) })
}

/// A device extension or feature that a backend uses. Its strings are valid during the callback.
#[repr(C)]
pub struct XenosRequirement {
    /// How many bytes of this struct the library has filled.
    pub size: usize,
    /// As the specification spells it: "VK_KHR_push_descriptor", "depthClamp".
    pub name: *const c_char,
    /// What a wish is for: "windows", or a capability as the setting `without` names it.
    pub purpose: *const c_char,
    /// Whether it is an extension, and not a feature.
    pub is_extension: bool,
    /// Whether a device that offers it must have it enabled. The others are only wished for.
    pub is_required: bool,
}

/// Calls `callback` with everything that a backend needs or would like of a Vulkan 1.3 device. Any
/// thread.
#[no_mangle]
pub unsafe extern "C" fn xenos_list_requirements(
    callback: Option<unsafe extern "C" fn(user: *mut c_void, item: *const XenosRequirement)>,
    user: *mut c_void,
) -> XenosStatus {
    guard(|| {
        let callback = required(callback, "callback")?;
        for it in VulkanRequirement::all() {
            let [name, purpose] = [it.name, it.purpose].map(c_string);
            let item = XenosRequirement {
                size: size_of::<XenosRequirement>(),
                name: name.as_ptr(),
                purpose: purpose.as_ptr(),
                is_extension: it.is_extension,
                is_required: it.is_required,
            };
            // SAFETY: the host vouches for its callback, and the strings outlive the call.
            unsafe { callback(user, &item) };
        }
        Ok(())
    })
}

/// What has been added to a host's VkDeviceCreateInfo.
pub struct XenosDeviceRequest {
    _request: DeviceRequest,
}

/// Adds to `device_info`, a VkDeviceCreateInfo, each of those that `physical_device` offers. What the
/// host has enabled stays enabled. Features are set in the host's own structures where its chain has
/// them, and otherwise in new ones. The description then points into `request`, so destroy that
/// after xenos_display_create(). `get_instance_proc_addr` may be null; `flags` are XENOS_CREATE_
/// flags. Any thread.
#[no_mangle]
pub unsafe extern "C" fn xenos_device_request_create(
    get_instance_proc_addr: XenosFunction,
    instance: *mut c_void,
    physical_device: *mut c_void,
    flags: usize,
    device_info: *mut c_void,
    request: Option<&mut MaybeUninit<Box<XenosDeviceRequest>>>,
) -> XenosStatus {
    guard(|| {
        let (out, mut options) = (required(request, "request")?, options_of_flags(flags)?);
        let info = required(NonNull::new(device_info), "device_info")?;
        // SAFETY: the arguments are as the header says.
        let _request = unsafe {
            options.loader = loader(get_instance_proc_addr);
            DeviceRequest::add_to(info, instance as u64, physical_device as u64, &options)
        }?;
        out.write(Box::new(XenosDeviceRequest { _request }));
        Ok(())
    })
}

/// Frees a request, which may be null. Any thread.
#[no_mangle]
pub extern "C" fn xenos_device_request_destroy(request: Option<Box<XenosDeviceRequest>>) {
    destroy(request);
}

/// What a Vulkan device is. Later versions may add kinds.
#[repr(u32)]
pub enum XenosDeviceKind {
    /// Anything else, such as a virtual GPU.
    Other = 0,
    /// A GPU that shares the CPU's memory.
    Integrated = 1,
    /// A GPU with its own.
    Discrete = 2,
    /// A driver that draws on the CPU.
    Cpu = 3,
}

/// A Vulkan device, for a host's menu. Its strings are valid during the callback.
#[repr(C)]
pub struct XenosDeviceDescription {
    /// How many bytes of this struct the library has filled.
    pub size: usize,
    /// Its name.
    pub name: *const c_char,
    /// What it lacks if a backend cannot run on it, and otherwise null.
    pub lacks: *const c_char,
    /// What XenosCreateInfo.device calls it, as a decimal number.
    pub index: u32,
    /// What it is.
    pub kind: XenosDeviceKind,
}

/// Calls `callback` with each device that `get_instance_proc_addr` finds, or the system's loader if
/// that is null. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_list_devices(
    get_instance_proc_addr: XenosFunction,
    callback: Option<unsafe extern "C" fn(user: *mut c_void, item: *const XenosDeviceDescription)>,
    user: *mut c_void,
) -> XenosStatus {
    guard(|| {
        let (callback, mut options) = (required(callback, "callback")?, Options::default());
        // SAFETY: the function is as the header says.
        options.loader = unsafe { loader(get_instance_proc_addr) };
        for device in options.list_devices()? {
            let (name, lacks) = (c_string(&device.name), device.lacks.as_deref().map(c_string));
            let item = XenosDeviceDescription {
                size: size_of::<XenosDeviceDescription>(),
                name: name.as_ptr(),
                lacks: lacks.as_ref().map_or(std::ptr::null(), |lacks| lacks.as_ptr()),
                index: device.index as u32,
                kind: match device.kind {
                    DeviceKind::Integrated => XenosDeviceKind::Integrated,
                    DeviceKind::Discrete => XenosDeviceKind::Discrete,
                    DeviceKind::Cpu => XenosDeviceKind::Cpu,
                    _ => XenosDeviceKind::Other,
                },
            };
            // SAFETY: the host vouches for its callback, and the strings outlive the call.
            unsafe { callback(user, &item) };
        }
        Ok(())
    })
}

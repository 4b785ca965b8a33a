//! What a host brings of its own Vulkan. `xenos-recorder` makes these types public, so they name
//! nothing of ash's.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;

use crate::{Error, Result};

/// A `vkGetInstanceProcAddr` of the host's, for a driver that the system's loader does not find.
#[derive(Clone, Copy, Debug)]
pub struct VulkanLoader(vk::PFN_vkGetInstanceProcAddr);

impl VulkanLoader {
    /// # Safety
    /// The pointer is a `vkGetInstanceProcAddr`, whose library stays loaded as long as anything
    /// that is made with it.
    pub unsafe fn new(get_instance_proc_addr: NonNull<c_void>) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe {
            std::mem::transmute::<NonNull<c_void>, vk::PFN_vkGetInstanceProcAddr>(
                get_instance_proc_addr,
            )
        })
    }

    /// The functions of `loader`, or else of the system's.
    pub(super) fn entry(loader: Option<Self>) -> Result<ash::Entry> {
        // SAFETY: the host vouches for its loader, and the system's is trusted. An entry keeps the
        // library that it has opened.
        unsafe {
            match loader {
                Some(Self(get_instance_proc_addr)) => {
                    let global =
                        |name: &CStr| get_instance_proc_addr(vk::Instance::null(), name.as_ptr());
                    if global(c"vkCreateInstance").is_none() {
                        return Err(Error::NoDriver(
                            "the host's loader has no vkCreateInstance".into(),
                        ));
                    }
                    Ok(ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }))
                }
                None => ash::Entry::load()
                    .map_err(|error| Error::NoDriver(format!("the loader did not open: {error}"))),
            }
        }
    }
}

/// Calls its argument once, while no thread of the host's uses the queue.
pub type QueueLock = Arc<dyn Fn(&mut dyn FnMut()) + Send + Sync>;

/// A device that the host has made, and will destroy. Start from the default, and set every field.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct HostDevice {
    /// The `VkInstance`, for Vulkan 1.3 or later.
    pub instance: u64,
    /// The `VkInstanceCreateInfo` that it was made from, or one with the same version and extensions.
    pub instance_info: *const c_void,
    /// The `VkPhysicalDevice`.
    pub physical_device: u64,
    /// The `VkDevice`.
    pub device: u64,
    /// The `VkDeviceCreateInfo` that it was made from, or one with the same extensions and features.
    /// Nothing is used that it leaves out.
    pub device_info: *const c_void,
    /// A `VkQueue` for graphics and compute.
    pub queue: u64,
    /// The queue's family.
    pub queue_family: u32,
    /// Held around each use of the queue. A host that leaves the queue alone needs none.
    pub queue_lock: Option<QueueLock>,
}

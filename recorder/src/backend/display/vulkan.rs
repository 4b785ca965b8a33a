//! Sharing Vulkan with the host: our objects for it, and our needs of its own.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use xenos_submitter::vk::{self, Handle};
use xenos_submitter::{Additions, Device};

use super::Display;
use crate::{Error, Options, Result};

/// A display's Vulkan objects, from which a host makes its own. The device has Vulkan 1.3 with
/// dynamic rendering and `synchronization2`. [`Display::with_queue`] gives its queue.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VulkanHandles {
    /// The loader's `vkGetInstanceProcAddr`.
    pub get_instance_proc_addr: *const c_void,
    /// The `VkInstance`.
    pub instance: u64,
    /// The `VkPhysicalDevice`.
    pub physical_device: u64,
    /// The `VkDevice`.
    pub device: u64,
    /// The family of the queue that runs the overlay's commands.
    pub queue_family: u32,
}

impl Display {
    /// The Vulkan objects, which live as long as the display. Any thread; never blocks.
    pub fn vulkan(&self) -> VulkanHandles {
        let device = self.presenter.device();
        VulkanHandles {
            get_instance_proc_addr: device.entry().static_fn().get_instance_proc_addr as _,
            instance: device.instance().handle().as_raw(),
            physical_device: device.physical().as_raw(),
            device: device.raw().handle().as_raw(),
            queue_family: device.queue_family(),
        }
    }

    /// Runs `work` with the `VkQueue`, which no other thread uses meanwhile. It must not call the
    /// display or its backend. Any thread.
    pub fn with_queue<T>(&self, work: impl FnOnce(u64) -> T) -> T {
        self.presenter.device().with_queue(|queue| work(queue.as_raw()))
    }
}

/// What has been added to a host's `VkDeviceCreateInfo`. Keep it until that has been used.
pub struct DeviceRequest {
    _additions: Additions,
}

impl DeviceRequest {
    /// Adds to `device_info` each [extension and feature](crate::VulkanRequirement) that a backend
    /// can use and `physical_device` offers. What the host has enabled stays enabled. Features are
    /// set in the host's own structures where it has them, and otherwise in new ones.
    ///
    /// # Safety
    /// `instance` is a `VkInstance` for Vulkan 1.3 from [`Options::loader`], or else from the
    /// system's. `device_info` points to a valid `VkDeviceCreateInfo`, which can be written, as can
    /// the structures in its chain.
    pub unsafe fn add_to(
        device_info: NonNull<c_void>,
        instance: u64,
        physical_device: u64,
        options: &Options,
    ) -> Result<Self> {
        if instance == 0 {
            return Err(Error::input("instance is null"));
        }
        let (instance, physical) = (Handle::from_raw(instance), Handle::from_raw(physical_device));
        let options = options.for_device(Arc::new(()));
        // SAFETY: the caller's promise.
        let _additions = unsafe {
            Additions::for_host(&options, instance, physical, device_info.cast().as_mut())
        }?;
        Ok(Self { _additions })
    }
}

/// A Vulkan device, for a host's menu.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceDescription {
    /// What [`Options::device`] calls it, as a decimal number.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// What it is.
    pub kind: DeviceKind,
    /// What it lacks, if a backend cannot run on it.
    pub lacks: Option<String>,
}

/// What a Vulkan device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with its own memory.
    Discrete,
    /// A GPU that shares the CPU's.
    Integrated,
    /// A driver that draws on the CPU.
    Cpu,
    /// Anything else, such as a virtual GPU.
    Other,
}

impl Options {
    /// The devices that [`loader`](Self::loader), or else the system's, finds.
    pub fn list_devices(&self) -> Result<Vec<DeviceDescription>> {
        let devices = Device::list(&self.for_device(Arc::new(())))?.into_iter();
        let described = devices.map(|(info, lacks)| DeviceDescription {
            index: info.index,
            name: info.name,
            kind: match info.kind {
                vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
                vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
                _ => DeviceKind::Other,
            },
            lacks,
        });
        Ok(described.collect())
    }
}

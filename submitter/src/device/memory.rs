//! Device memory, through gpu-allocator. All memory that it maps is coherent.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use super::{Device, Garbage};
use crate::timeline::lock;
use crate::{Error, Fault, Result};

const BLOCK_SIZE: u64 = 64 << 20;

pub(super) fn allocator(
    instance: &ash::Instance,
    device: &ash::Device,
    physical_device: vk::PhysicalDevice,
) -> Result<Allocator> {
    let allocator = Allocator::new(&AllocatorCreateDesc {
        instance: instance.clone(),
        device: device.clone(),
        physical_device,
        debug_settings: Default::default(),
        buffer_device_address: false,
        allocation_sizes: AllocationSizes::new(BLOCK_SIZE, BLOCK_SIZE),
    });
    allocator.map_err(|error| convert(error, "starting the allocator"))
}

fn convert(error: AllocationError, action: &'static str) -> Error {
    match error {
        AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => {
            Error::OutOfMemory(action)
        }
        error => Error::Unsupported(format!("{action} ({error})")),
    }
}

impl Device {
    /// The bytes of device memory that have been taken from the driver.
    pub fn reserved_bytes(&self) -> u64 {
        lock(&self.allocator).capacity()
    }
}

/// The memory behind a buffer or an image.
pub(crate) struct Backing {
    allocation: ManuallyDrop<Allocation>,
    device: Arc<Device>,
}

impl Backing {
    pub fn for_buffer(
        device: &Arc<Device>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
    ) -> Result<Self> {
        Self::new(device, requirements, location, true)
    }

    pub fn for_image(device: &Arc<Device>, requirements: vk::MemoryRequirements) -> Result<Self> {
        Self::new(device, requirements, MemoryLocation::GpuOnly, false)
    }

    fn new(
        device: &Arc<Device>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Self> {
        let (fault, action) = match linear {
            true => (Fault::BufferMemory, "allocating a buffer"),
            false => (Fault::ImageMemory, "allocating an image"),
        };
        if requirements.size > device.capabilities().max_buffer_size || device.probe.strikes(fault)
        {
            return Err(Error::OutOfMemory(action));
        }
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let desc =
            AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        let allocation =
            lock(&device.allocator).allocate(&desc).map_err(|it| convert(it, action))?;
        device.probe.count_objects(1);
        Ok(Self { allocation: ManuallyDrop::new(allocation), device: device.clone() })
    }

    /// The memory object and the offset in it, to bind.
    pub fn place(&self) -> (vk::DeviceMemory, u64) {
        // SAFETY: the handle is only bound, never freed or mapped.
        (unsafe { self.allocation.memory() }, self.allocation.offset())
    }

    pub fn size(&self) -> u64 {
        self.allocation.size()
    }

    #[inline]
    pub fn mapping(&self) -> Option<NonNull<u8>> {
        self.allocation.mapped_ptr().map(NonNull::cast)
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let allocation = unsafe { ManuallyDrop::take(&mut self.allocation) };
        self.device.retire(Garbage::Memory(allocation));
    }
}

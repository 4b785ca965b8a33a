//! Device memory, through gpu-allocator. All memory that it maps is coherent.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use super::{Device, Garbage, heaps};
use crate::timeline::lock;
use crate::{Error, Fault, Result};

const BLOCK_SIZE: u64 = 64 << 20;
/// A smaller image is not worth a call into the kernel.
const LEAST_DEDICATED: u64 = 256 << 10;
/// Asking for the budget can take a system call.
const BUDGET_AGE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Accounts {
    /// The bytes of the buffers and images that have not been dropped.
    in_use: AtomicU64,
    /// How many of them have an allocation to themselves.
    dedicated: AtomicU64,
    /// How many bytes there may be, and when that was found.
    allowance: Mutex<Option<(u64, Instant)>>,
}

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

    /// How many more bytes of buffers and images fit in the memory budget, or with a minus how many
    /// must go.
    pub fn spare_bytes(&self) -> i64 {
        let mut known = lock(&self.accounts.allowance);
        known.take_if(|(_, found)| found.elapsed() > BUDGET_AGE);
        let (allowance, _) = *known.get_or_insert_with(|| (self.read_allowance(), Instant::now()));
        i64::try_from(allowance).unwrap_or(i64::MAX) - self.accounts.in_use.load(Relaxed) as i64
    }

    fn read_allowance(&self) -> u64 {
        let has_budget = self.capabilities().memory_budget;
        let mut budgets = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut chain = vk::PhysicalDeviceMemoryProperties2::default();
        if has_budget {
            chain = chain.push_next(&mut budgets);
        }
        // SAFETY: the chain holds only structures that the device knows.
        unsafe {
            self.instance().get_physical_device_memory_properties2(self.physical(), &mut chain)
        };
        let memory = chain.memory_properties;
        heaps::allowance(&memory, has_budget.then_some(&budgets), self.reserved_bytes())
    }

    /// What does not fit in the device's own memory goes to the system's.
    fn allocate(&self, mut desc: AllocationCreateDesc<'_>) -> Result<Allocation, AllocationError> {
        let mut allocator = lock(&self.allocator);
        // The allocator does this by itself for memory that is mapped.
        if desc.location != MemoryLocation::GpuOnly {
            return allocator.allocate(&desc);
        }
        if !self.probe.strikes(Fault::DeviceHeap) {
            match allocator.allocate(&desc) {
                Err(AllocationError::OutOfMemory) => {}
                outcome => return outcome,
            }
        }
        // SAFETY: the physical device is the instance's.
        let memory =
            unsafe { self.instance().get_physical_device_memory_properties(self.physical()) };
        desc.requirements.memory_type_bits &= heaps::system_types(&memory);
        desc.location = MemoryLocation::Unknown;
        allocator.allocate(&desc).map_err(|_| AllocationError::OutOfMemory)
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
        Self::new(device, requirements, location, true, AllocationScheme::GpuAllocatorManaged)
    }

    /// An image gets memory of its own where the driver prefers that: NVK compresses no other.
    pub fn for_image(device: &Arc<Device>, image: vk::Image) -> Result<Self> {
        let mut dedicated = vk::MemoryDedicatedRequirements::default();
        let mut chain = vk::MemoryRequirements2::default().push_next(&mut dedicated);
        let info = vk::ImageMemoryRequirementsInfo2::default().image(image);
        // SAFETY: the image is the device's.
        unsafe { device.raw().get_image_memory_requirements2(&info, &mut chain) };
        let requirements = chain.memory_requirements;
        // The rest of the device's allocations are left for blocks, and for the host.
        let most = u64::from(device.limits().max_memory_allocation_count / 4);
        let is_dedicated = dedicated.prefers_dedicated_allocation == vk::TRUE
            && requirements.size >= LEAST_DEDICATED
            && device.accounts.dedicated.load(Relaxed) < most;
        let scheme = match is_dedicated {
            true => AllocationScheme::DedicatedImage(image),
            false => AllocationScheme::GpuAllocatorManaged,
        };
        Self::new(device, requirements, MemoryLocation::GpuOnly, false, scheme)
    }

    fn new(
        device: &Arc<Device>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
        allocation_scheme: AllocationScheme,
    ) -> Result<Self> {
        let (fault, action) = match linear {
            true => (Fault::BufferMemory, "allocating a buffer"),
            false => (Fault::ImageMemory, "allocating an image"),
        };
        if requirements.size > device.capabilities().max_buffer_size || device.probe.strikes(fault)
        {
            return Err(Error::OutOfMemory(action));
        }
        let desc =
            AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        let allocation = device.allocate(desc).map_err(|it| convert(it, action))?;
        device.accounts.in_use.fetch_add(allocation.size(), Relaxed);
        device.accounts.dedicated.fetch_add(allocation.is_dedicated().into(), Relaxed);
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
        self.device.accounts.in_use.fetch_sub(allocation.size(), Relaxed);
        self.device.accounts.dedicated.fetch_sub(allocation.is_dedicated().into(), Relaxed);
        self.device.retire(Garbage::Memory(allocation));
    }
}

//! Buffers and their views.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use crate::device::{Backing, Owned};
use crate::error::During;
use crate::{Device, Error, Fault, Result};

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// On the device, out of the CPU's reach.
    Device,
    /// Mapped, and near the device. It may be write-combined: write it in order and never read it.
    Upload,
    /// Mapped, and cached by the CPU.
    Cached,
}

/// A buffer. It can always be copied from and to.
#[derive(Clone)]
pub struct Buffer(Arc<Parts>);

struct Parts {
    buffer: Owned<vk::Buffer>,
    backing: Backing,
    size: u64,
    id: u64,
}

/// Some bytes of a buffer.
#[derive(Clone, Copy)]
pub struct BufferRange<'a> {
    pub(crate) buffer: &'a Buffer,
    pub(crate) offset: u64,
    pub(crate) size: u64,
}

impl Buffer {
    /// Makes a buffer whose contents are undefined.
    pub fn new(
        device: &Arc<Device>,
        name: &str,
        size: u64,
        usage: vk::BufferUsageFlags,
        memory: Memory,
    ) -> Result<Self> {
        if size == 0 || size > device.capabilities().max_buffer_size {
            return Err(Error::Unsupported(format!("a buffer of {size} bytes ({name})")));
        }
        let copies = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage | copies);
        let buffer = Owned::create(device, Fault::ObjectMemory, "creating a buffer", |raw| {
            // SAFETY: the size is within the device's limit.
            unsafe { raw.create_buffer(&info, None) }
        })?;
        device.set_name(buffer.raw, name);
        let location = match memory {
            Memory::Device => MemoryLocation::GpuOnly,
            Memory::Upload => MemoryLocation::CpuToGpu,
            Memory::Cached => MemoryLocation::GpuToCpu,
        };
        // SAFETY: the buffer is the device's.
        let requirements = unsafe { device.raw().get_buffer_memory_requirements(buffer.raw) };
        let backing = Backing::for_buffer(device, requirements, location)?;
        let (block, offset) = backing.place();
        // SAFETY: the memory meets the buffer's requirements.
        unsafe { device.raw().bind_buffer_memory(buffer.raw, block, offset) }
            .during("binding a buffer's memory")?;
        Ok(Self(Arc::new(Parts { buffer, backing, size, id: super::unique_id() })))
    }

    /// Its handle.
    #[inline]
    pub fn raw(&self) -> vk::Buffer {
        self.0.buffer.raw
    }

    /// Its size in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// `size` bytes from `offset`.
    ///
    /// # Panics
    /// If they are not all inside the buffer.
    #[inline]
    pub fn range(&self, offset: u64, size: u64) -> BufferRange<'_> {
        assert!(offset <= self.size() && size <= self.size() - offset, "a range leaves its buffer");
        BufferRange { buffer: self, offset, size }
    }

    /// All of its bytes.
    #[inline]
    pub fn whole(&self) -> BufferRange<'_> {
        self.range(0, self.size())
    }

    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }
}

impl BufferRange<'_> {
    /// Where the bytes are mapped. They stay there until the buffer is destroyed.
    #[inline]
    pub(crate) fn mapping(self) -> NonNull<[u8]> {
        let start = self.buffer.0.backing.mapping().expect("the buffer is in mapped memory");
        // SAFETY: a range lies inside its buffer, all of which is mapped.
        NonNull::slice_from_raw_parts(
            unsafe { start.add(self.offset as usize) },
            self.size as usize,
        )
    }
}

/// A buffer seen as texels.
#[derive(Clone)]
pub struct BufferView {
    view: Arc<Owned<vk::BufferView>>,
    buffer: Buffer,
    offset: u64,
    size: u64,
}

impl BufferView {
    /// Makes a view of `range`, which starts at a multiple of `min_texel_buffer_offset_alignment`.
    pub fn new(range: BufferRange<'_>, format: vk::Format) -> Result<Self> {
        let BufferRange { buffer, offset, size } = range;
        let device = &buffer.0.buffer.device;
        let texels = size / crate::TexelBlock::of(format).map_or(1, |it| u64::from(it.bytes));
        if texels > u64::from(device.limits().max_texel_buffer_elements) {
            return Err(Error::Unsupported(format!("a texel buffer of {texels} elements")));
        }
        let info = vk::BufferViewCreateInfo::default().buffer(buffer.raw()).format(format);
        let view = Owned::create(device, Fault::ObjectMemory, "creating a buffer view", |raw| {
            // SAFETY: the range lies inside the buffer and within the device's limit.
            unsafe { raw.create_buffer_view(&info.offset(offset).range(size), None) }
        })?;
        device.set_name(view.raw, &format!("{format:?} texels"));
        Ok(Self { view: Arc::new(view), buffer: buffer.clone(), offset, size })
    }

    /// Its handle.
    pub fn raw(&self) -> vk::BufferView {
        self.view.raw
    }

    /// The bytes that it shows.
    pub fn range(&self) -> BufferRange<'_> {
        self.buffer.range(self.offset, self.size)
    }
}

//! Uploads, and the staging memory that they come from.

use std::sync::Arc;

use ash::vk;

use super::access::{Access, BufferAccess, User};
use super::outside::copy_region;
use super::{BarrierReason, Encoder, ImageRegion, Ring};
use crate::{Buffer, BufferRange, Device, Image, Memory, Result, Serial};

const STAGING_SIZE: u64 = 32 << 20;
/// Enough for any texel block, and a cache line.
const IMAGE_ALIGNMENT: u64 = 64;
/// Small, so that uploads which are neighbours in their buffer are so here, and make one copy.
const BUFFER_ALIGNMENT: u64 = 4;
/// After this many bytes in buffers of their own, the encoder waits for the GPU to free them.
const MAX_TEMPORARY: u64 = 256 << 20;

pub(super) struct Staging {
    /// Taken out while it allocates, since that needs the encoder.
    ring: Option<Box<Ring>>,
    temporary_bytes: u64,
    /// The submission after which those are all free.
    temporary_until: Serial,
}

impl Staging {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let usage = vk::BufferUsageFlags::empty();
        let ring = Ring::new(device, "staging", STAGING_SIZE, usage, Memory::Cached)?;
        Ok(Self {
            ring: Some(Box::new(ring)),
            temporary_bytes: 0,
            temporary_until: Serial::default(),
        })
    }
}

impl Encoder {
    /// Records a copy into `to`, and returns the bytes that will be copied, for the caller to fill.
    pub fn upload(&mut self, to: BufferRange<'_>) -> Result<&mut [u8]> {
        if to.size == 0 {
            return Ok(&mut []);
        }
        self.stage(to.size, BUFFER_ALIGNMENT, |encoder, from| encoder.record_upload(from, to))
    }

    /// Records a copy into an image, and returns its tightly packed texels, for the caller to fill.
    pub fn upload_image(&mut self, to: &Image, region: &ImageRegion) -> Result<&mut [u8]> {
        self.stage(region.size(to)?, IMAGE_ALIGNMENT, |encoder, from| {
            encoder.copy_buffer_to_image(from, to, region, BarrierReason::Upload);
        })
    }

    fn stage(
        &mut self,
        size: u64,
        alignment: u64,
        copy: impl FnOnce(&mut Self, BufferRange<'_>),
    ) -> Result<&mut [u8]> {
        self.make_room()?;
        let (buffer, offset) = self.find_staging(size, alignment)?;
        let range = buffer.range(offset, size);
        copy(self, range);
        self.counts.uploaded_bytes += size;
        // SAFETY: these bytes are this copy's alone. While they borrow the encoder it cannot submit,
        // so the GPU does not read them and a dropped buffer is not destroyed.
        Ok(unsafe { range.mapping().as_mut() })
    }

    fn find_staging(&mut self, size: u64, alignment: u64) -> Result<(Buffer, u64)> {
        let Some(mut ring) = self.staging.ring.take_if(|ring| size <= ring.max_allocation()) else {
            return Ok((self.temporary_buffer("large upload", size)?, 0));
        };
        let place = ring.allocate(self, size, alignment).map(|at| (ring.buffer().clone(), at));
        self.staging.ring = Some(ring);
        place
    }

    /// Makes a mapped buffer for one copy.
    pub(super) fn temporary_buffer(&mut self, name: &str, size: u64) -> Result<Buffer> {
        if self.staging.temporary_bytes > MAX_TEMPORARY {
            self.wait(self.staging.temporary_until)?;
        }
        if self.device.completed() >= self.staging.temporary_until {
            self.staging.temporary_bytes = 0;
        }
        self.staging.temporary_until = self.serial();
        self.staging.temporary_bytes += size;
        Buffer::new(&self.device, name, size, vk::BufferUsageFlags::empty(), Memory::Cached)
    }

    fn record_upload(&mut self, source: BufferRange<'_>, target: BufferRange<'_>) {
        let write = BufferAccess::new(target, Access::Write, User::Copy);
        let (buffers, region) =
            ([source.buffer.raw(), target.buffer.raw()], copy_region(source, target));
        if self.rendering.conflicts_in_buffer(&write)
            || !self.barriers.hoist(&write, buffers, region, &mut self.stream)
        {
            self.record_copy(source, target, BarrierReason::Upload);
        }
    }
}

//! Buffers, images, their views, and samplers. A clone is another handle to the same object.

mod buffer;
mod image;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;

pub use buffer::{Buffer, BufferRange, BufferView, Memory};
pub(crate) use image::ImageKey;
pub use image::{Image, ImageDesc, ImageView, ViewDesc};

use crate::device::Owned;
use crate::{Device, Fault, Result};

/// A number that no other resource has had, unlike a Vulkan handle.
fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A sampler. The device has room for `max_sampler_allocation_count` of them.
#[derive(Clone)]
pub struct Sampler(Arc<Owned<vk::Sampler>>);

impl Sampler {
    /// Makes a sampler. Anisotropy is cut to what the device has, and without
    /// `Capabilities::mirror_clamp` that mode mirrors for ever.
    pub fn new(device: &Arc<Device>, info: &vk::SamplerCreateInfo<'_>) -> Result<Self> {
        let on = device.capabilities();
        let mut info = *info;
        info.anisotropy_enable &= u32::from(on.anisotropy);
        info.max_anisotropy =
            info.max_anisotropy.min(device.limits().max_sampler_anisotropy).max(1.0);
        if !on.non_seamless_cube {
            info.flags &= !vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT;
        }
        for mode in [&mut info.address_mode_u, &mut info.address_mode_v, &mut info.address_mode_w] {
            if *mode == vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE && !on.mirror_clamp {
                *mode = vk::SamplerAddressMode::MIRRORED_REPEAT;
            }
        }
        let sampler = Owned::create(device, Fault::ObjectMemory, "creating a sampler", |raw| {
            // SAFETY: the description asks only for what is enabled.
            unsafe { raw.create_sampler(&info, None) }
        })?;
        let (filter, wrap) = (info.min_filter, info.address_mode_u);
        device.set_name(sampler.raw, &format!("{filter:?}, {wrap:?}"));
        Ok(Self(Arc::new(sampler)))
    }

    /// Its handle.
    #[inline]
    pub fn raw(&self) -> vk::Sampler {
        self.0.raw
    }
}

//! The driver's cache of compiled pipelines.

use std::sync::Arc;

use ash::vk;

use crate::device::Owned;
use crate::error::During;
use crate::{Device, Fault, Result};

/// A `VkPipelineCache`, which any number of threads may build through.
pub struct PipelineCache(Owned<vk::PipelineCache>);

impl PipelineCache {
    /// Makes an empty cache.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Self::create(device, &[])
    }

    /// Makes a cache from a saved blob, or `None` if another device or driver wrote it.
    ///
    /// Drivers trust what follows the header, so check a stored blob's hash first.
    pub fn load(device: &Arc<Device>, blob: &[u8]) -> Result<Option<Self>> {
        blob.starts_with(&Self::header(device)).then(|| Self::create(device, blob)).transpose()
    }

    /// The 32 bytes that start every blob of this device and driver.
    pub fn header(device: &Device) -> Vec<u8> {
        let properties = device.properties();
        let version = vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32;
        let words = [32, version, properties.vendor_id, properties.device_id];
        words.into_iter().flat_map(u32::to_le_bytes).chain(properties.pipeline_cache_uuid).collect()
    }

    /// The blob to save.
    pub fn blob(&self) -> Result<Vec<u8>> {
        // SAFETY: the cache is the device's, and is synchronized by the driver.
        unsafe { self.0.device.raw().get_pipeline_cache_data(self.0.raw) }
            .during("saving the pipeline cache")
    }

    fn create(device: &Arc<Device>, blob: &[u8]) -> Result<Self> {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(blob);
        let cache =
            Owned::create(device, Fault::ObjectMemory, "creating a pipeline cache", |raw| {
                // SAFETY: the blob is empty, or has this driver's header.
                unsafe { raw.create_pipeline_cache(&info, None) }
            });
        cache.map(Self)
    }

    pub(super) fn raw(&self) -> vk::PipelineCache {
        self.0.raw
    }
}

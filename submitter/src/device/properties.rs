//! Finding a device's [`Capabilities`]: from the table of requirements, and from its properties.

use ash::{ext, khr, vk};

use super::requirements::{Demand, RequirementRow, rows};
use super::selection::Adapter;
use crate::{BINDLESS_TEXTURES, Capabilities, Error, Result};

/// As many as Vulkan promises, so that most devices behave alike.
const MOST_SAMPLERS: u32 = 4000;
const HOST_SAMPLERS: u32 = 100;

impl Capabilities {
    /// Everything that the device could enable, less what its driver gets wrong.
    pub(super) fn offered(instance: &ash::Instance, adapter: &Adapter) -> Self {
        let mut on = Self::within_limits(instance, adapter);
        rows(adapter)
            .filter(|row| !row.not_offered(instance, adapter).is_empty())
            .for_each(|row| on.do_without(row));
        let workarounds = adapter.workarounds();
        on.point_polygons &= on.fill_mode;
        on.multi_draw &= on.full_index_range;
        on.push_descriptors &= !workarounds.avoid_push_descriptors;
        on.view_reinterpretation &= !workarounds.avoid_view_reinterpretation;
        on.triangle_fans &= !workarounds.avoid_triangle_fans;
        on
    }

    /// What of that a device that was made from `info` has.
    ///
    /// # Safety
    /// `info` is valid.
    pub(super) unsafe fn enabled(
        instance: &ash::Instance,
        adapter: &Adapter,
        info: &vk::DeviceCreateInfo<'_>,
    ) -> Result<Self> {
        let (mut on, mut lacking) = (Self::offered(instance, adapter), Vec::new());
        for row in rows(adapter).filter(|row| row.not_offered(instance, adapter).is_empty()) {
            // SAFETY: the caller's promise.
            let names = unsafe { row.not_enabled(info) };
            match row.demand {
                Demand::Always | Demand::WhereOffered => lacking.extend(names),
                _ if !names.is_empty() => on.do_without(row),
                _ => {}
            }
        }
        if !lacking.is_empty() {
            return Err(Error::HostVulkan(format!(
                "its device must enable {}",
                lacking.join(", ")
            )));
        }
        Ok(on)
    }

    fn do_without(&mut self, row: &RequirementRow) {
        match row.demand {
            Demand::For(fallback) => fallback.force(self),
            Demand::Windows => self.swapchain = false,
            Demand::Always | Demand::WhereOffered => {}
        }
    }

    /// What the device's properties allow, if it had every extension and feature.
    fn within_limits(instance: &ash::Instance, adapter: &Adapter) -> Self {
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut sizes = vk::PhysicalDeviceMaintenance4Properties::default();
        let mut memory = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut push = vk::PhysicalDevicePushDescriptorPropertiesKHR::default();
        let mut indexing = vk::PhysicalDeviceDescriptorIndexingProperties::default();
        let mut linking = vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT::default();
        let mut locations = vk::PhysicalDeviceSampleLocationsPropertiesEXT::default();
        let mut chain = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut indexing)
            .push_next(&mut floats)
            .push_next(&mut sizes)
            .push_next(&mut memory);
        if adapter.has_extension(khr::push_descriptor::NAME) {
            chain = chain.push_next(&mut push);
        }
        if adapter.has_extension(ext::graphics_pipeline_library::NAME) {
            chain = chain.push_next(&mut linking);
        }
        if adapter.has_extension(ext::sample_locations::NAME) {
            chain = chain.push_next(&mut locations);
        }
        // SAFETY: the chain holds only structures that the device knows.
        let float_format = unsafe {
            instance.get_physical_device_properties2(adapter.raw, &mut chain);
            instance.get_physical_device_format_properties(adapter.raw, vk::Format::R32_SFLOAT)
        };

        let (limits, stages) = (&adapter.properties.limits, crate::GraphicsStage::COUNT as u32);
        Self {
            timestamps: adapter.timestamp_bits > 0,
            signed_zero_inf_nan: floats.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE,
            flush_denormals: floats.shader_denorm_flush_to_zero_float32 == vk::TRUE,
            round_toward_zero: floats.shader_rounding_mode_rtz_float32 == vk::TRUE,
            sample_locations: takes_any_pattern(&locations, limits),
            float_filtering: (float_format.optimal_tiling_features)
                .contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR),
            texel_buffers: super::limits::has_texel_buffers(limits),
            large_texel_buffers: limits.max_texel_buffer_elements >= 1 << 27,
            bindless_textures: holds_bindless_arrays(&indexing),
            pipeline_libraries: linking.graphics_pipeline_library_fast_linking == vk::TRUE,
            swapchain: true,
            // The set that all draws share takes two sampled images, as texel buffers.
            max_textures: (limits.max_per_stage_descriptor_samplers)
                .min(limits.max_per_stage_descriptor_sampled_images - 2)
                .min(limits.max_descriptor_set_samplers / stages)
                .min((limits.max_descriptor_set_sampled_images / stages).saturating_sub(2))
                .min(crate::MAX_STAGE_TEXTURES),
            max_samplers: limits.max_sampler_allocation_count.min(MOST_SAMPLERS) - HOST_SAMPLERS,
            max_push_descriptors: push.max_push_descriptors,
            max_buffer_size: sizes.max_buffer_size.min(memory.max_memory_allocation_size),
            timestamp_bits: adapter.timestamp_bits,
            ..Self::with_every_flag()
        }
    }
}

/// Dynamic rendering cannot announce a pattern, so each pipeline must be free to have its own.
fn takes_any_pattern(
    locations: &vk::PhysicalDeviceSampleLocationsPropertiesEXT<'_>,
    limits: &vk::PhysicalDeviceLimits,
) -> bool {
    let counts = vk::SampleCountFlags::TYPE_2 | vk::SampleCountFlags::TYPE_4;
    locations.variable_sample_locations == vk::TRUE
        && locations.sample_location_sub_pixel_bits >= 3
        && (locations.sample_location_sample_counts)
            .contains(counts & limits.framebuffer_color_sample_counts)
}

fn holds_bindless_arrays(limits: &vk::PhysicalDeviceDescriptorIndexingProperties<'_>) -> bool {
    // The other sets of a layout count against these limits too.
    const OTHERS: u32 = 64;
    let images = (limits.max_per_stage_descriptor_update_after_bind_sampled_images)
        .min(limits.max_descriptor_set_update_after_bind_sampled_images)
        .min(limits.max_per_stage_update_after_bind_resources);
    let samplers = (limits.max_per_stage_descriptor_update_after_bind_samplers)
        .min(limits.max_descriptor_set_update_after_bind_samplers);
    images >= BINDLESS_TEXTURES + OTHERS && samplers >= BINDLESS_TEXTURES
}

//! Between Vulkan's feature structures and [`Capabilities`].

use ash::{ext, khr, vk};

use super::instance::Instance;
use super::selection::Adapter;
use crate::error::During;
use crate::{BINDLESS_IMAGES, BINDLESS_SAMPLERS, Capabilities, Result};

/// Every feature structure that matters here, to query or to enable.
#[derive(Default)]
struct Features {
    core: vk::PhysicalDeviceFeatures,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    border: vk::PhysicalDeviceCustomBorderColorFeaturesEXT<'static>,
    cube: vk::PhysicalDeviceNonSeamlessCubeMapFeaturesEXT<'static>,
    rate: vk::PhysicalDeviceFragmentShadingRateFeaturesKHR<'static>,
    library: vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT<'static>,
    executables: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'static>,
    portable: vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static>,
}

impl Features {
    /// Links the structures whose extensions pass `has`.
    fn chain(&mut self, has: impl Fn(&std::ffi::CStr) -> bool) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .features(self.core)
            .push_next(&mut self.v12)
            .push_next(&mut self.v13);
        if has(ext::custom_border_color::NAME) {
            chain = chain.push_next(&mut self.border);
        }
        if has(ext::non_seamless_cube_map::NAME) {
            chain = chain.push_next(&mut self.cube);
        }
        if has(khr::fragment_shading_rate::NAME) {
            chain = chain.push_next(&mut self.rate);
        }
        if has(ext::graphics_pipeline_library::NAME) {
            chain = chain.push_next(&mut self.library);
        }
        if has(khr::pipeline_executable_properties::NAME) {
            chain = chain.push_next(&mut self.executables);
        }
        if has(khr::portability_subset::NAME) {
            chain = chain.push_next(&mut self.portable);
        }
        chain
    }

    fn offered(instance: &ash::Instance, adapter: &Adapter) -> Self {
        let mut features = Self::default();
        let mut chain = features.chain(|name| adapter.has_extension(name));
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_features2(adapter.raw, &mut chain) };
        features.core = chain.features;
        features
    }

    fn wanted(on: &Capabilities, offered: &Self) -> Self {
        let mut features = Self::default();
        features.core = (features.core)
            .independent_blend(true)
            .depth_clamp(on.depth_clamp)
            .fill_mode_non_solid(on.fill_mode)
            .shader_clip_distance(true)
            .shader_cull_distance(on.cull_distance)
            .vertex_pipeline_stores_and_atomics(on.vertex_stores)
            .fragment_stores_and_atomics(on.fragment_stores)
            .sample_rate_shading(on.sample_rate_shading)
            .sampler_anisotropy(on.anisotropy)
            .texture_compression_bc(on.block_compression)
            .occlusion_query_precise(on.precise_occlusion)
            .full_draw_index_uint32(on.full_index_range)
            .pipeline_statistics_query(on.pipeline_statistics)
            .shader_sampled_image_array_dynamic_indexing(on.bindless_textures)
            .shader_storage_image_extended_formats(on.extended_storage_formats);
        // Only a portability device can lack it.
        features.core.robust_buffer_access = offered.core.robust_buffer_access;
        features.core.variable_multisample_rate = offered.core.variable_multisample_rate;
        features.v12 = (features.v12)
            .timeline_semaphore(true)
            .sampler_mirror_clamp_to_edge(on.mirror_clamp)
            .runtime_descriptor_array(on.bindless_textures)
            .descriptor_binding_partially_bound(on.bindless_textures)
            .descriptor_binding_sampled_image_update_after_bind(on.bindless_textures)
            .descriptor_binding_update_unused_while_pending(on.bindless_textures);
        features.v13 = (features.v13)
            .dynamic_rendering(true)
            .synchronization2(true)
            .maintenance4(true)
            .robust_image_access(true)
            .shader_terminate_invocation(true)
            .shader_zero_initialize_workgroup_memory(true)
            .shader_demote_to_helper_invocation(true);
        features.border =
            features.border.custom_border_colors(true).custom_border_color_without_format(true);
        features.cube = features.cube.non_seamless_cube_map(true);
        features.rate = features.rate.pipeline_fragment_shading_rate(true);
        features.library = features.library.graphics_pipeline_library(true);
        features.executables = features.executables.pipeline_executable_info(true);
        features.portable = offered.portable;
        features.portable.p_next = std::ptr::null_mut();
        features
    }
}

/// Everything that the device could enable.
pub(super) fn query(instance: &Instance, adapter: &Adapter) -> Capabilities {
    let Features { core, v12, border, cube, rate, library, executables, portable, .. } =
        Features::offered(&instance.raw, adapter);
    let pushes = adapter.has_extension(khr::push_descriptor::NAME);
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let mut sizes = vk::PhysicalDeviceMaintenance4Properties::default();
    let mut memory = vk::PhysicalDeviceMaintenance3Properties::default();
    let mut push = vk::PhysicalDevicePushDescriptorPropertiesKHR::default();
    let mut indexing = vk::PhysicalDeviceDescriptorIndexingProperties::default();
    let mut linking = vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT::default();
    let mut chain = vk::PhysicalDeviceProperties2::default()
        .push_next(&mut indexing)
        .push_next(&mut floats)
        .push_next(&mut sizes)
        .push_next(&mut memory);
    if pushes {
        chain = chain.push_next(&mut push);
    }
    if adapter.has_extension(ext::graphics_pipeline_library::NAME) {
        chain = chain.push_next(&mut linking);
    }
    // SAFETY: the chain holds only structures that the device knows.
    let float_format = unsafe {
        instance.raw.get_physical_device_properties2(adapter.raw, &mut chain);
        instance.raw.get_physical_device_format_properties(adapter.raw, vk::Format::R32_SFLOAT)
    };

    let limits = &adapter.properties.limits;
    let has = |feature| feature == vk::TRUE;
    let unless_subset =
        |feature| has(feature) || !adapter.has_extension(khr::portability_subset::NAME);
    Capabilities {
        depth_clamp: has(core.depth_clamp),
        fill_mode: has(core.fill_mode_non_solid),
        point_polygons: has(core.fill_mode_non_solid) && unless_subset(portable.point_polygons),
        cull_distance: has(core.shader_cull_distance),
        vertex_stores: has(core.vertex_pipeline_stores_and_atomics),
        fragment_stores: has(core.fragment_stores_and_atomics),
        sample_rate_shading: has(core.sample_rate_shading),
        anisotropy: has(core.sampler_anisotropy),
        block_compression: has(core.texture_compression_bc),
        mirror_clamp: has(v12.sampler_mirror_clamp_to_edge),
        custom_border: has(border.custom_border_colors)
            && has(border.custom_border_color_without_format),
        non_seamless_cube: has(cube.non_seamless_cube_map),
        precise_occlusion: has(core.occlusion_query_precise),
        full_index_range: has(core.full_draw_index_uint32),
        triangle_fans: unless_subset(portable.triangle_fans),
        stencil_export: adapter.has_extension(ext::shader_stencil_export::NAME),
        push_descriptors: pushes,
        shading_rate: has(rate.pipeline_fragment_shading_rate),
        pipeline_statistics: has(core.pipeline_statistics_query),
        timestamps: adapter.timestamp_bits > 0,
        signed_zero_inf_nan: has(floats.shader_signed_zero_inf_nan_preserve_float32),
        flush_denormals: has(floats.shader_denorm_flush_to_zero_float32),
        extended_storage_formats: has(core.shader_storage_image_extended_formats),
        view_swizzle: unless_subset(portable.image_view_format_swizzle),
        view_reinterpretation: unless_subset(portable.image_view_format_reinterpretation),
        constant_alpha_blend: unless_subset(portable.constant_alpha_color_blend_factors),
        separate_stencil_masks: unless_subset(portable.separate_stencil_mask_ref),
        float_filtering: (float_format.optimal_tiling_features)
            .contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR),
        large_texel_buffers: limits.max_texel_buffer_elements >= 1 << 27,
        bindless_textures: has(core.shader_sampled_image_array_dynamic_indexing)
            && has(v12.runtime_descriptor_array)
            && has(v12.descriptor_binding_partially_bound)
            && has(v12.descriptor_binding_sampled_image_update_after_bind)
            && has(v12.descriptor_binding_update_unused_while_pending)
            && holds_bindless_arrays(&indexing),
        pipeline_libraries: has(library.graphics_pipeline_library)
            && has(linking.graphics_pipeline_library_fast_linking),
        pipeline_executables: has(executables.pipeline_executable_info),
        swapchain: instance.has_extension(khr::surface::NAME)
            && adapter.has_extension(khr::swapchain::NAME),
        // The set that all draws share takes two sampled images, as texel buffers.
        max_textures: (limits.max_per_stage_descriptor_samplers)
            .min(limits.max_per_stage_descriptor_sampled_images - 2)
            .min(crate::MAX_STAGE_TEXTURES),
        max_push_descriptors: push.max_push_descriptors,
        max_buffer_size: sizes.max_buffer_size.min(memory.max_memory_allocation_size),
        timestamp_bits: adapter.timestamp_bits,
    }
}

fn holds_bindless_arrays(limits: &vk::PhysicalDeviceDescriptorIndexingProperties<'_>) -> bool {
    // The other sets of a layout count against these limits too.
    const OTHERS: u32 = 64;
    let images = (limits.max_per_stage_descriptor_update_after_bind_sampled_images)
        .min(limits.max_descriptor_set_update_after_bind_sampled_images)
        .min(limits.max_per_stage_update_after_bind_resources);
    let samplers = (limits.max_per_stage_descriptor_update_after_bind_samplers)
        .min(limits.max_descriptor_set_update_after_bind_samplers);
    images >= BINDLESS_IMAGES + OTHERS && samplers >= BINDLESS_SAMPLERS
}

/// Creates a device with no more than `on`, so that validation checks each fallback.
pub(super) fn create_device(
    instance: &ash::Instance,
    adapter: &Adapter,
    on: &Capabilities,
) -> Result<ash::Device> {
    let extensions = [
        (khr::swapchain::NAME, on.swapchain),
        (khr::push_descriptor::NAME, on.push_descriptors),
        (khr::fragment_shading_rate::NAME, on.shading_rate),
        (khr::portability_subset::NAME, adapter.has_extension(khr::portability_subset::NAME)),
        (khr::pipeline_executable_properties::NAME, on.pipeline_executables),
        (khr::pipeline_library::NAME, on.pipeline_libraries),
        (ext::graphics_pipeline_library::NAME, on.pipeline_libraries),
        (ext::shader_stencil_export::NAME, on.stencil_export),
        (ext::custom_border_color::NAME, on.custom_border),
        (ext::non_seamless_cube_map::NAME, on.non_seamless_cube),
    ];
    let names: Vec<_> =
        extensions.iter().filter(|(_, on)| *on).map(|(name, _)| name.as_ptr()).collect();
    let mut features = Features::wanted(on, &Features::offered(instance, adapter));
    let mut chain = features.chain(|name| extensions.contains(&(name, true)));
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(adapter.queue_family)
        .queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&names)
        .push_next(&mut chain);
    // SAFETY: every feature is offered by the device or required of all by Vulkan 1.3.
    unsafe { instance.create_device(adapter.raw, &info, None) }.during("creating the device")
}

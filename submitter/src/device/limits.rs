//! The one table of the limits that the library relies on. `docs/devices.md` has those that it reads
//! and adapts to.

use ash::vk::PhysicalDeviceLimits as Limits;

struct Limit {
    /// As the specification spells it.
    name: &'static str,
    value: fn(&Limits) -> u32,
    least: u32,
}

macro_rules! limits {
    ($($name:literal $field:ident $([$index:literal])? >= $least:expr,)*) => {
        &[$(Limit { name: $name, value: |limits| limits.$field $([$index])?, least: $least }),*]
    };
}

#[rustfmt::skip]
const LIMITS: &[Limit] = limits! {
    // Vulkan 1.3 promises less of these.
    // The window of constants.
    "maxUniformBufferRange" max_uniform_buffer_range >= 1 << 16,
    // Helpers run in groups of 16x16.
    "maxComputeWorkGroupInvocations" max_compute_work_group_invocations >= 256,
    // The guest's largest texture.
    "maxImageDimension2D" max_image_dimension2_d >= 8192,
    // A target that is 1920 wide, at scale 4.
    "maxFramebufferWidth" max_framebuffer_width >= 7680,
    "maxFramebufferHeight" max_framebuffer_height >= 7680,
    "maxViewportDimensions[0]" max_viewport_dimensions[0] >= 7680,
    "maxViewportDimensions[1]" max_viewport_dimensions[1] >= 7680,
    // Sixteen interpolators, point coordinates, and the built-in variables.
    "maxVertexOutputComponents" max_vertex_output_components >= 80,
    "maxFragmentInputComponents" max_fragment_input_components >= 76,
    // Four targets, and both halves of guest memory for exports.
    "maxFragmentCombinedOutputResources" max_fragment_combined_output_resources >= 6,

    // It promises these, but a portability driver need not conform.
    "maxStorageBufferRange" max_storage_buffer_range >= 1 << 27,
    "maxPushConstantsSize" max_push_constants_size >= 128,
    "maxBoundDescriptorSets" max_bound_descriptor_sets >= 2,
    "maxPerStageDescriptorSamplers" max_per_stage_descriptor_samplers >= 16,
    "maxPerStageDescriptorSampledImages" max_per_stage_descriptor_sampled_images >= 16,
    "maxPerStageDescriptorStorageImages" max_per_stage_descriptor_storage_images >= 4,
    "maxPerStageDescriptorStorageBuffers" max_per_stage_descriptor_storage_buffers >= 4,
    "maxPerStageResources" max_per_stage_resources >= 44,
    "maxColorAttachments" max_color_attachments >= 4,
    "maxComputeWorkGroupSize[0]" max_compute_work_group_size[0] >= 128,
    "maxComputeWorkGroupSize[1]" max_compute_work_group_size[1] >= 16,
    "maxComputeWorkGroupCount[0]" max_compute_work_group_count[0] >= 65535,
    "maxComputeWorkGroupCount[1]" max_compute_work_group_count[1] >= 65535,
    "maxImageArrayLayers" max_image_array_layers >= 64,
    "maxSamplerAllocationCount" max_sampler_allocation_count >= 1024,
    // The guest's vertices snap to a sixteenth of a pixel.
    "subPixelPrecisionBits" sub_pixel_precision_bits >= 4,
};

/// Where guest memory is four storage buffers. Vulkan 1.3 promises less of both.
#[rustfmt::skip]
const WITHOUT_TEXEL_BUFFERS: &[Limit] = limits! {
    // Those, and one of indices.
    "maxPerStageDescriptorStorageBuffers" max_per_stage_descriptor_storage_buffers >= 5,
    // Those, and four targets.
    "maxFragmentCombinedOutputResources" max_fragment_combined_output_resources >= 9,
};

/// Whether two views of 32-bit words can span guest memory.
pub(super) fn has_texel_buffers(limits: &Limits) -> bool {
    limits.max_texel_buffer_elements >= 1 << 26
}

/// Each limit that is too low, with the value that it needs.
pub(super) fn shortfalls(limits: &Limits) -> impl Iterator<Item = String> {
    let more = if has_texel_buffers(limits) { &[] } else { WITHOUT_TEXEL_BUFFERS };
    LIMITS.iter().chain(more).filter_map(|Limit { name, value, least }| {
        let value = value(limits);
        (value < *least).then(|| format!("{name} of {least} (it has {value})"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From the specification's table of required limits.
    fn promised_by_vulkan_1_3() -> Limits {
        Limits {
            max_texel_buffer_elements: 65536,
            max_uniform_buffer_range: 16384,
            max_compute_work_group_invocations: 128,
            max_image_dimension2_d: 4096,
            max_framebuffer_width: 4096,
            max_framebuffer_height: 4096,
            max_viewport_dimensions: [4096; 2],
            max_vertex_output_components: 64,
            max_fragment_input_components: 64,
            max_fragment_combined_output_resources: 4,
            max_storage_buffer_range: 1 << 27,
            max_push_constants_size: 128,
            max_bound_descriptor_sets: 4,
            max_per_stage_descriptor_samplers: 16,
            max_per_stage_descriptor_sampled_images: 16,
            max_per_stage_descriptor_storage_images: 4,
            max_per_stage_descriptor_storage_buffers: 4,
            max_per_stage_resources: 128,
            max_color_attachments: 4,
            max_compute_work_group_size: [128, 128, 64],
            max_compute_work_group_count: [65535; 3],
            max_image_array_layers: 256,
            max_sampler_allocation_count: 4000,
            sub_pixel_precision_bits: 4,
            ..Limits::default()
        }
    }

    #[test]
    fn the_manual_names_each_limit_past_what_vulkan_promises() {
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/devices.md");
        let (manual, least) = (std::fs::read_to_string(manual).unwrap(), promised_by_vulkan_1_3());
        let shortfalls: Vec<_> = shortfalls(&least).collect();
        assert!(shortfalls.contains(&"maxUniformBufferRange of 65536 (it has 16384)".into()));
        for shortfall in shortfalls {
            let name = shortfall.split([' ', '[']).next().unwrap();
            assert!(manual.contains(&format!("`{name}`")), "docs/devices.md lacks {name}");
        }
    }
}

//! The one table of the extensions and features that we use.
//!
//! What we enable, what we ask of a host, and what we may use of a host's device all follow from it.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::features::{Feature, Switch, device_extensions, field, vk_feature};
use super::selection::Adapter;
use crate::Fallback::{self, *};

/// Why a row of the table is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    Always,
    /// A device may lack it, but one that has it must have it enabled.
    WhereOffered,
    /// For the capability that this fallback clears.
    For(Fallback),
    /// To present to a window.
    Windows,
}

/// Extensions and features that are of use only together.
pub(super) struct RequirementRow {
    pub demand: Demand,
    pub extensions: &'static [&'static CStr],
    pub features: &'static [Feature],
}

const fn row(
    demand: Demand,
    extensions: &'static [&'static CStr],
    features: &'static [Feature],
) -> RequirementRow {
    RequirementRow { demand, extensions, features }
}

const SUBSET: &CStr = khr::portability_subset::NAME;

#[rustfmt::skip]
const TABLE: &[RequirementRow] = {
    use Demand::*;
    &[
        row(Always, &[], &[
            vk_feature!("independentBlend", independent_blend),
            vk_feature!("timelineSemaphore", PhysicalDeviceTimelineSemaphoreFeatures.timeline_semaphore, PhysicalDeviceVulkan12Features),
            vk_feature!("dynamicRendering", PhysicalDeviceDynamicRenderingFeatures.dynamic_rendering, PhysicalDeviceVulkan13Features),
            vk_feature!("synchronization2", PhysicalDeviceSynchronization2Features.synchronization2, PhysicalDeviceVulkan13Features),
            vk_feature!("maintenance4", PhysicalDeviceMaintenance4Features.maintenance4, PhysicalDeviceVulkan13Features),
            vk_feature!("robustImageAccess", PhysicalDeviceImageRobustnessFeatures.robust_image_access, PhysicalDeviceVulkan13Features),
            vk_feature!("shaderTerminateInvocation", PhysicalDeviceShaderTerminateInvocationFeatures.shader_terminate_invocation, PhysicalDeviceVulkan13Features),
            vk_feature!("shaderZeroInitializeWorkgroupMemory", PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures.shader_zero_initialize_workgroup_memory, PhysicalDeviceVulkan13Features),
            vk_feature!("shaderDemoteToHelperInvocation", PhysicalDeviceShaderDemoteToHelperInvocationFeatures.shader_demote_to_helper_invocation, PhysicalDeviceVulkan13Features),
        ]),
        row(WhereOffered, &[], &[vk_feature!("robustBufferAccess", robust_buffer_access)]),
        row(For(RobustBuffers), &[], &[vk_feature!("robustBufferAccess", robust_buffer_access)]),
        row(WhereOffered, &[], &[vk_feature!("variableMultisampleRate", variable_multisample_rate)]),
        row(WhereOffered, &[SUBSET], &[]),
        row(Windows, &[khr::swapchain::NAME], &[]),

        row(For(DepthClamp), &[], &[vk_feature!("depthClamp", depth_clamp)]),
        row(For(FillMode), &[], &[vk_feature!("fillModeNonSolid", fill_mode_non_solid)]),
        row(For(ClipDistance), &[], &[vk_feature!("shaderClipDistance", shader_clip_distance)]),
        row(For(WideLines), &[], &[vk_feature!("wideLines", wide_lines)]),
        row(For(CullDistance), &[], &[vk_feature!("shaderCullDistance", shader_cull_distance)]),
        row(For(VertexStores), &[], &[vk_feature!("vertexPipelineStoresAndAtomics", vertex_pipeline_stores_and_atomics)]),
        row(For(FragmentStores), &[], &[vk_feature!("fragmentStoresAndAtomics", fragment_stores_and_atomics)]),
        row(For(SampleRateShading), &[], &[vk_feature!("sampleRateShading", sample_rate_shading)]),
        row(For(Anisotropy), &[], &[vk_feature!("samplerAnisotropy", sampler_anisotropy)]),
        row(For(BlockCompression), &[], &[vk_feature!("textureCompressionBC", texture_compression_bc)]),
        row(For(PreciseOcclusion), &[], &[vk_feature!("occlusionQueryPrecise", occlusion_query_precise)]),
        row(For(FullIndexRange), &[], &[vk_feature!("fullDrawIndexUint32", full_draw_index_uint32)]),
        row(For(PipelineStatistics), &[], &[vk_feature!("pipelineStatisticsQuery", pipeline_statistics_query)]),
        row(For(ExtendedStorageFormats), &[], &[vk_feature!("shaderStorageImageExtendedFormats", shader_storage_image_extended_formats)]),
        row(For(MirrorClamp), &[], &[Feature {
            name: "samplerMirrorClampToEdge",
            own: Switch::Extension(khr::sampler_mirror_clamp_to_edge::NAME),
            merged: Some(field!(PhysicalDeviceVulkan12Features.sampler_mirror_clamp_to_edge)),
        }]),
        row(For(BindlessTextures), &[], &[
            vk_feature!("shaderSampledImageArrayDynamicIndexing", shader_sampled_image_array_dynamic_indexing),
            vk_feature!("runtimeDescriptorArray", PhysicalDeviceDescriptorIndexingFeatures.runtime_descriptor_array, PhysicalDeviceVulkan12Features),
            vk_feature!("descriptorBindingPartiallyBound", PhysicalDeviceDescriptorIndexingFeatures.descriptor_binding_partially_bound, PhysicalDeviceVulkan12Features),
            vk_feature!("descriptorBindingSampledImageUpdateAfterBind", PhysicalDeviceDescriptorIndexingFeatures.descriptor_binding_sampled_image_update_after_bind, PhysicalDeviceVulkan12Features),
            vk_feature!("descriptorBindingUpdateUnusedWhilePending", PhysicalDeviceDescriptorIndexingFeatures.descriptor_binding_update_unused_while_pending, PhysicalDeviceVulkan12Features),
        ]),

        row(For(StencilExport), &[ext::shader_stencil_export::NAME], &[]),
        row(For(SampleLocations), &[ext::sample_locations::NAME], &[]),
        row(For(MemoryBudget), &[ext::memory_budget::NAME], &[]),
        row(For(PushDescriptors), &[khr::push_descriptor::NAME], &[]),
        row(For(MultiDraw), &[ext::multi_draw::NAME], &[
            vk_feature!("multiDraw", PhysicalDeviceMultiDrawFeaturesEXT.multi_draw),
            vk_feature!("shaderDrawParameters", PhysicalDeviceShaderDrawParametersFeatures.shader_draw_parameters, PhysicalDeviceVulkan11Features),
        ]),
        row(For(CustomBorder), &[ext::custom_border_color::NAME], &[
            vk_feature!("customBorderColors", PhysicalDeviceCustomBorderColorFeaturesEXT.custom_border_colors),
            vk_feature!("customBorderColorWithoutFormat", PhysicalDeviceCustomBorderColorFeaturesEXT.custom_border_color_without_format),
        ]),
        row(For(NonSeamlessCube), &[ext::non_seamless_cube_map::NAME], &[
            vk_feature!("nonSeamlessCubeMap", PhysicalDeviceNonSeamlessCubeMapFeaturesEXT.non_seamless_cube_map),
        ]),
        row(For(PixelInterlock), &[ext::fragment_shader_interlock::NAME], &[
            vk_feature!("fragmentShaderPixelInterlock", PhysicalDeviceFragmentShaderInterlockFeaturesEXT.fragment_shader_pixel_interlock),
        ]),
        row(For(ShadingRate), &[khr::fragment_shading_rate::NAME], &[
            vk_feature!("pipelineFragmentShadingRate", PhysicalDeviceFragmentShadingRateFeaturesKHR.pipeline_fragment_shading_rate),
        ]),
        row(For(PipelineLibraries), &[khr::pipeline_library::NAME, ext::graphics_pipeline_library::NAME], &[
            vk_feature!("graphicsPipelineLibrary", PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT.graphics_pipeline_library),
        ]),
        row(For(FloatControls2), &[khr::shader_float_controls2::NAME], &[
            vk_feature!("shaderFloatControls2", PhysicalDeviceShaderFloatControls2FeaturesKHR.shader_float_controls2),
        ]),
        row(For(PipelineExecutables), &[khr::pipeline_executable_properties::NAME], &[
            vk_feature!("pipelineExecutableInfo", PhysicalDevicePipelineExecutablePropertiesFeaturesKHR.pipeline_executable_info),
        ]),

        row(For(PointPolygons), &[SUBSET], &[vk_feature!("pointPolygons", PhysicalDevicePortabilitySubsetFeaturesKHR.point_polygons)]),
        row(For(TriangleFans), &[SUBSET], &[vk_feature!("triangleFans", PhysicalDevicePortabilitySubsetFeaturesKHR.triangle_fans)]),
        row(For(ViewSwizzle), &[SUBSET], &[vk_feature!("imageViewFormatSwizzle", PhysicalDevicePortabilitySubsetFeaturesKHR.image_view_format_swizzle)]),
        row(For(ViewReinterpretation), &[SUBSET], &[vk_feature!("imageViewFormatReinterpretation", PhysicalDevicePortabilitySubsetFeaturesKHR.image_view_format_reinterpretation)]),
        row(For(ConstantAlphaBlend), &[SUBSET], &[vk_feature!("constantAlphaColorBlendFactors", PhysicalDevicePortabilitySubsetFeaturesKHR.constant_alpha_color_blend_factors)]),
        row(For(SeparateStencilMasks), &[SUBSET], &[vk_feature!("separateStencilMaskRef", PhysicalDevicePortabilitySubsetFeaturesKHR.separate_stencil_mask_ref)]),
    ]
};

/// The rows that mean something on a device. One that is no portability subset can do all that a
/// subset may lack, without being asked.
pub(super) fn rows(adapter: &Adapter) -> impl Iterator<Item = &'static RequirementRow> {
    let is_subset = adapter.has_extension(SUBSET);
    TABLE.iter().filter(move |row| is_subset || !row.extensions.contains(&SUBSET))
}

fn text(extension: &'static CStr) -> &'static str {
    extension.to_str().unwrap_or_default()
}

impl RequirementRow {
    /// The names of what the device lacks of it.
    pub fn not_offered(&self, instance: &ash::Instance, adapter: &Adapter) -> Vec<&'static str> {
        // Only a device with the extensions may be asked for their features.
        let lacking = self.lacking(|name| adapter.has_extension(name), |_| true);
        if !lacking.is_empty() {
            return lacking;
        }
        self.lacking(|_| true, |feature| feature.is_offered(instance, adapter))
    }

    /// The names of what `info` leaves out of it.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn not_enabled(&self, info: &vk::DeviceCreateInfo<'_>) -> Vec<&'static str> {
        // SAFETY: the caller's promise.
        unsafe {
            self.lacking(
                |name| device_extensions(info).any(|it| it == name),
                |feature| feature.is_enabled_in(info),
            )
        }
    }

    fn lacking(
        &self,
        has_extension: impl Fn(&CStr) -> bool,
        has_feature: impl Fn(&Feature) -> bool,
    ) -> Vec<&'static str> {
        let extensions = self.extensions.iter().filter(|name| !has_extension(name));
        let features = self.features.iter().filter(|feature| !has_feature(feature));
        extensions.copied().map(text).chain(features.map(|feature| feature.name)).collect()
    }
}

/// A device extension or feature that a backend uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VulkanRequirement {
    /// As the specification spells it: `VK_KHR_push_descriptor`, `depthClamp`.
    pub name: &'static str,
    /// Whether it is an extension, and not a feature.
    pub is_extension: bool,
    /// Whether a device that offers it must have it enabled. The others are only wished for.
    pub is_required: bool,
    /// What a wish is for: `windows`, or a capability as the setting `without` names it.
    pub purpose: &'static str,
}

impl VulkanRequirement {
    /// Everything that a backend needs or would like of a Vulkan 1.3 device.
    pub fn all() -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for row in TABLE {
            let (is_required, purpose) = match row.demand {
                Demand::Always | Demand::WhereOffered => (true, ""),
                Demand::For(fallback) => (false, fallback.name()),
                Demand::Windows => (false, "windows"),
            };
            let extensions = row.extensions.iter().map(|&name| (text(name), true));
            for (name, is_extension) in
                extensions.chain(row.features.iter().map(|feature| (feature.name, false)))
            {
                if all.iter().all(|known| known.name != name) {
                    all.push(Self { name, is_extension, is_required, purpose });
                }
            }
        }
        all
    }
}

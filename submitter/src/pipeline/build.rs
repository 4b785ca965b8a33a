//! Building pipelines, whole or from libraries, on any thread.

use std::sync::Arc;

use ash::vk::{self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Subset};

use super::slot::BuiltPipeline;
use crate::device::{Garbage, Owned};
use crate::{
    Device, Error, Fault, FragmentDesc, GraphicsDesc, GraphicsStage, Layout, OutputDesc,
    PipelineCache, PipelinePromise, Result, ShaderCode, VertexDesc,
};

const DYNAMIC_STATE: &[Dynamic] = &[
    Dynamic::VIEWPORT,
    Dynamic::SCISSOR,
    Dynamic::BLEND_CONSTANTS,
    Dynamic::PRIMITIVE_TOPOLOGY,
    Dynamic::PRIMITIVE_RESTART_ENABLE,
    Dynamic::CULL_MODE,
    Dynamic::FRONT_FACE,
    Dynamic::RASTERIZER_DISCARD_ENABLE,
    Dynamic::LINE_WIDTH,
    Dynamic::DEPTH_BIAS_ENABLE,
    Dynamic::DEPTH_BIAS,
    Dynamic::DEPTH_TEST_ENABLE,
    Dynamic::DEPTH_WRITE_ENABLE,
    Dynamic::DEPTH_COMPARE_OP,
    Dynamic::STENCIL_TEST_ENABLE,
    Dynamic::STENCIL_OP,
    Dynamic::STENCIL_COMPARE_MASK,
    Dynamic::STENCIL_WRITE_MASK,
    Dynamic::STENCIL_REFERENCE,
];

/// A shader module for the length of one build.
struct ShaderModule<'a> {
    device: &'a Device,
    stage: vk::PipelineShaderStageCreateInfo<'static>,
}

impl<'a> ShaderModule<'a> {
    fn new(device: &'a Device, code: ShaderCode<'_>, stage: vk::ShaderStageFlags) -> Result<Self> {
        let info = vk::ShaderModuleCreateInfo::default().code(code.words());
        let module = device.create(Fault::ObjectMemory, "creating a shader module", |raw| {
            // SAFETY: whoever made the `ShaderCode` has vouched for it.
            unsafe { raw.create_shader_module(&info, None) }
        })?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(stage);
        Ok(Self { device, stage: stage.module(module).name(c"main") })
    }
}

impl Drop for ShaderModule<'_> {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not need its modules once it is built.
        unsafe { self.device.destroy(Garbage::object(self.stage.module)) };
    }
}

/// A part of a graphics pipeline that was built alone, for [`PipelinePromise::link`].
#[derive(Clone)]
pub struct PipelineLibrary(Arc<Owned<vk::Pipeline>>);

/// Builds libraries for the pipelines of one layout.
#[derive(Clone, Copy)]
pub struct LibraryBuilder<'a> {
    device: &'a Arc<Device>,
    cache: &'a PipelineCache,
    layout: Layout,
}

impl<'a> LibraryBuilder<'a> {
    /// Fails on a device without [`pipeline_libraries`](crate::Capabilities::pipeline_libraries).
    pub fn new(device: &'a Arc<Device>, cache: &'a PipelineCache, layout: Layout) -> Result<Self> {
        match device.capabilities().pipeline_libraries {
            true => Ok(Self { device, cache, layout }),
            false => Err(Error::Unsupported("pipeline libraries".into())),
        }
    }

    /// Compiles a vertex shader.
    pub fn vertex(self, desc: VertexDesc<'_>) -> Result<PipelineLibrary> {
        self.build(GraphicsParts { vertex: Some(desc), ..GraphicsParts::default() })
    }

    /// Compiles a fragment shader.
    pub fn fragment(self, desc: FragmentDesc<'_>) -> Result<PipelineLibrary> {
        self.build(GraphicsParts { fragment: Some(desc), ..GraphicsParts::default() })
    }

    /// Compiles blending and the writes to attachments.
    pub fn output(self, desc: OutputDesc) -> Result<PipelineLibrary> {
        self.build(GraphicsParts { output: Some(desc), ..GraphicsParts::default() })
    }

    fn build(self, parts: GraphicsParts<'_>) -> Result<PipelineLibrary> {
        let mut subset = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(parts.subset());
        let mut flags = vk::PipelineCreateFlags::LIBRARY_KHR;
        // A draw is waiting for it, and a pipeline that is optimized as a whole will replace it.
        if !self.device.workarounds().keep_linked_pipelines {
            flags |= vk::PipelineCreateFlags::DISABLE_OPTIMIZATION;
        }
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(flags)
            .layout(self.layout.raw)
            .push_next(&mut subset);
        Ok(PipelineLibrary(Arc::new(parts.build(self.device, self.cache, info)?)))
    }
}

impl PipelinePromise {
    /// Builds a compute pipeline into the slot.
    pub fn build_compute(
        &self,
        cache: &PipelineCache,
        name: &str,
        code: ShaderCode<'_>,
    ) -> Result<()> {
        let module = ShaderModule::new(self.device(), code, vk::ShaderStageFlags::COMPUTE)?;
        let info = vk::ComputePipelineCreateInfo::default()
            .flags(self.device().statistics_flags())
            .stage(module.stage)
            .layout(self.layout().raw);
        let pipeline = create(self.device(), |raw| {
            // SAFETY: the module, the layout and the cache are the device's.
            unsafe { raw.create_compute_pipelines(cache.raw(), &[info], None) }
        })?;
        self.keep_whole(pipeline, name, vk::ShaderStageFlags::COMPUTE)
    }

    /// Builds a graphics pipeline into the slot, with its stages optimized together.
    pub fn build_graphics(
        &self,
        cache: &PipelineCache,
        name: &str,
        desc: &GraphicsDesc<'_>,
    ) -> Result<()> {
        let GraphicsDesc { vertex, fragment, output } = *desc;
        let parts =
            GraphicsParts { vertex: Some(vertex), fragment: Some(fragment), output: Some(output) };
        let info = vk::GraphicsPipelineCreateInfo::default().layout(self.layout().raw);
        let pipeline =
            parts.build(self.device(), cache, info.flags(self.device().statistics_flags()))?;
        let stages = GraphicsStage::ALL.into_iter().filter(|&stage| parts.code(stage).is_some());
        let stages = stages.fold(vk::ShaderStageFlags::empty(), |all, it| all | it.shader_flag());
        self.keep_whole(pipeline, name, stages)
    }

    /// Links a vertex, a fragment and an output library into the slot. It compiles nothing.
    pub fn link(&self, name: &str, libraries: [PipelineLibrary; 3]) -> Result<()> {
        let handles = libraries.each_ref().map(|library| library.0.raw);
        let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .layout(self.layout().raw)
            .push_next(&mut linked);
        let pipeline = create(self.device(), |raw| {
            // SAFETY: the libraries and the layout are the device's.
            unsafe { raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
        })?;
        self.keep(BuiltPipeline { pipeline, libraries: libraries.into() }, name);
        Ok(())
    }
}

/// The parts that one call of the driver builds.
#[derive(Clone, Copy, Default)]
struct GraphicsParts<'a> {
    vertex: Option<VertexDesc<'a>>,
    fragment: Option<FragmentDesc<'a>>,
    output: Option<OutputDesc>,
}

impl GraphicsParts<'_> {
    fn subset(&self) -> Subset {
        let vertex = Subset::VERTEX_INPUT_INTERFACE | Subset::PRE_RASTERIZATION_SHADERS;
        self.vertex.map_or(Subset::empty(), |_| vertex)
            | self.fragment.map_or(Subset::empty(), |_| Subset::FRAGMENT_SHADER)
            | self.output.map_or(Subset::empty(), |_| Subset::FRAGMENT_OUTPUT_INTERFACE)
    }

    fn code(&self, stage: GraphicsStage) -> Option<ShaderCode<'_>> {
        match stage {
            GraphicsStage::Vertex => Some(self.vertex?.code),
            GraphicsStage::Fragment => self.fragment?.code,
        }
    }

    /// Adds the shaders and the fixed-function state to `info`, and builds it.
    fn build(
        &self,
        device: &Arc<Device>,
        cache: &PipelineCache,
        info: vk::GraphicsPipelineCreateInfo<'_>,
    ) -> Result<Owned<vk::Pipeline>> {
        let module =
            |stage| Some(ShaderModule::new(device, self.code(stage)?, stage.shader_flag()));
        let modules: Vec<_> =
            GraphicsStage::ALL.into_iter().filter_map(module).collect::<Result<_>>()?;
        let stages: Vec<_> = modules.iter().map(|module| module.stage).collect();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(DYNAMIC_STATE);
        let mut info = info.stages(&stages).dynamic_state(&dynamic);

        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let (assembly, rasterization);
        if let Some(vertex) = &self.vertex {
            assembly =
                vk::PipelineInputAssemblyStateCreateInfo::default().topology(vertex.topology);
            rasterization = vertex.rasterization(device);
            info = (info.vertex_input_state(&input).input_assembly_state(&assembly))
                .viewport_state(&viewport)
                .rasterization_state(&rasterization);
        }

        let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default();
        if self.fragment.is_some() {
            info = info.depth_stencil_state(&depth_stencil);
        }

        let mut rendering = vk::PipelineRenderingCreateInfo::default();
        let (formats, blends, blend): (Vec<_>, Vec<_>, _);
        let (mut multisample, mut locations);
        if let Some(output) = &self.output {
            let colors = output.used_colors(device).iter();
            (formats, blends) = colors.map(|color| (color.format, color.state(device))).unzip();
            blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
            multisample = vk::PipelineMultisampleStateCreateInfo::default()
                .rasterization_samples(output.samples)
                .sample_mask(std::slice::from_ref(&output.sample_mask));
            if let Some(pattern) = output.sample_pattern {
                locations = vk::PipelineSampleLocationsStateCreateInfoEXT::default()
                    .sample_locations_enable(true)
                    .sample_locations_info(pattern.info);
                multisample = multisample.push_next(&mut locations);
            }
            info = info.color_blend_state(&blend).multisample_state(&multisample);
            rendering = rendering
                .color_attachment_formats(&formats)
                .depth_attachment_format(output.format_of(vk::ImageAspectFlags::DEPTH))
                .stencil_attachment_format(output.format_of(vk::ImageAspectFlags::STENCIL));
        }
        info = info.push_next(&mut rendering);

        let mut rate = vk::PipelineFragmentShadingRateStateCreateInfoKHR::default()
            .fragment_size(vk::Extent2D { width: 2, height: 2 });
        let is_coarse = self.vertex.is_some_and(|vertex| vertex.coarse_shading)
            || self.fragment.is_some_and(|fragment| fragment.coarse_shading);
        if is_coarse && device.capabilities().shading_rate {
            info = info.push_next(&mut rate);
        }
        create(device, |raw| {
            // SAFETY: everything that `info` points to lives through the call, and is enabled.
            unsafe { raw.create_graphics_pipelines(cache.raw(), &[info], None) }
        })
    }
}

/// Every pipeline and library is made here.
fn create(
    device: &Arc<Device>,
    call: impl FnOnce(&ash::Device) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
) -> Result<Owned<vk::Pipeline>> {
    device.build_counts.count_driver_call();
    Owned::create(device, Fault::PipelineMemory, "building a pipeline", |raw| {
        call(raw).map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
    })
}

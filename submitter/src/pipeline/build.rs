//! Building pipelines from plain descriptions, on any thread.

use std::ffi::CStr;

use ash::vk::{self, DynamicState as Dynamic};

use crate::device::Garbage;
use crate::{Capabilities, Device, Fault, PipelineCache, PipelinePromise, Result, format};

/// The most colour targets in a rendering.
pub const MAX_COLOR_TARGETS: usize = 4;

const DYNAMIC_STATE: &[Dynamic] = &[
    Dynamic::VIEWPORT,
    Dynamic::SCISSOR,
    Dynamic::BLEND_CONSTANTS,
    Dynamic::PRIMITIVE_TOPOLOGY,
    Dynamic::PRIMITIVE_RESTART_ENABLE,
    Dynamic::CULL_MODE,
    Dynamic::FRONT_FACE,
    Dynamic::RASTERIZER_DISCARD_ENABLE,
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

/// A valid SPIR-V module, and where to enter it.
#[derive(Clone, Copy, Debug)]
pub struct ShaderCode<'a> {
    /// The module.
    pub words: &'a [u32],
    /// The entry point's name.
    pub entry: &'a CStr,
}

impl<'a> ShaderCode<'a> {
    /// A module that is entered at `main`.
    pub fn main(words: &'a [u32]) -> Self {
        Self { words, entry: c"main" }
    }
}

/// A blend equation, each half as source factor, operation and destination factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blend {
    /// For red, green and blue.
    pub color: (vk::BlendFactor, vk::BlendOp, vk::BlendFactor),
    /// For alpha.
    pub alpha: (vk::BlendFactor, vk::BlendOp, vk::BlendFactor),
}

/// One colour attachment of a pipeline. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ColorTarget {
    /// The format of the rendering's attachment, or `UNDEFINED` where it has none.
    pub format: vk::Format,
    /// The components that are written.
    pub write_mask: vk::ColorComponentFlags,
    /// How they blend. A format that cannot blend is overwritten.
    pub blend: Option<Blend>,
}

impl ColorTarget {
    /// A target that is overwritten whole.
    pub fn opaque(format: vk::Format) -> Self {
        Self { format, write_mask: vk::ColorComponentFlags::RGBA, blend: None }
    }

    fn state(&self, device: &Device) -> vk::PipelineColorBlendAttachmentState {
        let state =
            vk::PipelineColorBlendAttachmentState::default().color_write_mask(self.write_mask);
        let blends = vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND;
        let blend = self.blend.filter(|_| device.format_features(self.format).contains(blends));
        let Some(Blend { color, alpha }) = blend else { return state };
        let color_factor = |factor| match factor {
            _ if device.capabilities().constant_alpha_blend => factor,
            vk::BlendFactor::CONSTANT_ALPHA => vk::BlendFactor::CONSTANT_COLOR,
            vk::BlendFactor::ONE_MINUS_CONSTANT_ALPHA => vk::BlendFactor::ONE_MINUS_CONSTANT_COLOR,
            _ => factor,
        };
        state
            .blend_enable(true)
            .src_color_blend_factor(color_factor(color.0))
            .color_blend_op(color.1)
            .dst_color_blend_factor(color_factor(color.2))
            .src_alpha_blend_factor(alpha.0)
            .alpha_blend_op(alpha.1)
            .dst_alpha_blend_factor(alpha.2)
    }
}

/// What a graphics pipeline fixes; the rest is set on the encoder. It has no vertex input.
/// Whatever the device lacks of it is left out.
#[derive(Clone, Copy, Debug)]
pub struct GraphicsDesc<'a> {
    /// Its name in debuggers.
    pub name: &'a str,
    /// The vertex shader.
    pub vertex: ShaderCode<'a>,
    /// The fragment shader, unless only depth is drawn.
    pub fragment: Option<ShaderCode<'a>>,
    /// Any topology of the class that will be drawn.
    pub topology: vk::PrimitiveTopology,
    /// Whether polygons are filled.
    pub polygon_mode: vk::PolygonMode,
    /// Whether depth is clamped instead of clipped.
    pub depth_clamp: bool,
    /// The colour attachments, exactly as the rendering has them.
    pub colors: [ColorTarget; MAX_COLOR_TARGETS],
    /// The format of the rendering's depth attachment, or `UNDEFINED`.
    pub depth_format: vk::Format,
    /// The samples of a pixel.
    pub samples: vk::SampleCountFlags,
    /// The samples that are drawn.
    pub sample_mask: u32,
    /// Whether the fragment shader runs once for 2x2 pixels.
    pub coarse_shading: bool,
}

impl<'a> GraphicsDesc<'a> {
    /// Filled triangles at one sample, into no attachment yet.
    pub fn new(name: &'a str, vertex: ShaderCode<'a>, fragment: Option<ShaderCode<'a>>) -> Self {
        Self {
            name,
            vertex,
            fragment,
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            polygon_mode: vk::PolygonMode::FILL,
            depth_clamp: false,
            colors: Default::default(),
            depth_format: vk::Format::UNDEFINED,
            samples: vk::SampleCountFlags::TYPE_1,
            sample_mask: u32::MAX,
            coarse_shading: false,
        }
    }

    /// The colour targets up to the last one that exists.
    fn used_colors(&self) -> &[ColorTarget] {
        let last = self.colors.iter().rposition(|it| it.format != vk::Format::UNDEFINED);
        &self.colors[..last.map_or(0, |last| last + 1)]
    }

    fn blend_states(&self, device: &Device) -> Vec<vk::PipelineColorBlendAttachmentState> {
        // Without a fragment shader, colours would be written with undefined values.
        let state = |it: &ColorTarget| self.fragment.map(|_| it.state(device)).unwrap_or_default();
        self.used_colors().iter().map(state).collect()
    }

    fn rasterization(&self, on: &Capabilities) -> vk::PipelineRasterizationStateCreateInfo<'_> {
        let polygon_mode = match self.polygon_mode {
            _ if !on.fill_mode => vk::PolygonMode::FILL,
            vk::PolygonMode::POINT if !on.point_polygons => vk::PolygonMode::LINE,
            mode => mode,
        };
        vk::PipelineRasterizationStateCreateInfo::default()
            .polygon_mode(polygon_mode)
            .depth_clamp_enable(self.depth_clamp && on.depth_clamp)
            .line_width(1.0)
    }

    fn multisample(&self) -> vk::PipelineMultisampleStateCreateInfo<'_> {
        vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(self.samples)
            .sample_mask(std::slice::from_ref(&self.sample_mask))
    }

    /// The depth format, if it has `aspect`.
    fn format_of(&self, aspect: vk::ImageAspectFlags) -> vk::Format {
        let has = format::aspects(self.depth_format).contains(aspect);
        if has { self.depth_format } else { vk::Format::UNDEFINED }
    }
}

/// A shader module for the length of one build.
struct Module<'a> {
    device: &'a Device,
    stage: vk::PipelineShaderStageCreateInfo<'a>,
}

impl<'a> Module<'a> {
    fn new(device: &'a Device, code: ShaderCode<'a>, stage: vk::ShaderStageFlags) -> Result<Self> {
        let info = vk::ShaderModuleCreateInfo::default().code(code.words);
        let module = device.create(Fault::ObjectMemory, "creating a shader module", |raw| {
            // SAFETY: a `ShaderCode` holds valid SPIR-V.
            unsafe { raw.create_shader_module(&info, None) }
        })?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(stage);
        Ok(Self { device, stage: stage.module(module).name(code.entry) })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not need its modules once it is built.
        unsafe { self.device.destroy(Garbage::object(self.stage.module)) };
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
        let device = self.device().clone();
        let module = Module::new(&device, code, vk::ShaderStageFlags::COMPUTE)?;
        let info =
            vk::ComputePipelineCreateInfo::default().stage(module.stage).layout(self.layout().raw);
        let pipeline = device.create(Fault::PipelineMemory, "building a pipeline", |raw| {
            // SAFETY: the module, the layout and the cache are the device's.
            only(unsafe { raw.create_compute_pipelines(cache.raw(), &[info], None) })
        })?;
        self.keep(pipeline, name);
        Ok(())
    }

    /// Builds a graphics pipeline into the slot.
    pub fn build_graphics(&self, cache: &PipelineCache, desc: &GraphicsDesc<'_>) -> Result<()> {
        let device = self.device().clone();
        let mut modules = vec![Module::new(&device, desc.vertex, vk::ShaderStageFlags::VERTEX)?];
        if let Some(code) = desc.fragment {
            modules.push(Module::new(&device, code, vk::ShaderStageFlags::FRAGMENT)?);
        }
        let stages: Vec<_> = modules.iter().map(|module| module.stage).collect();
        let info =
            vk::GraphicsPipelineCreateInfo::default().stages(&stages).layout(self.layout().raw);
        let pipeline = create_graphics(&device, cache, desc, info)?;
        self.keep(pipeline, desc.name);
        Ok(())
    }
}

/// Adds the fixed-function state to `info`, and builds it.
fn create_graphics(
    device: &Device,
    cache: &PipelineCache,
    desc: &GraphicsDesc<'_>,
    info: vk::GraphicsPipelineCreateInfo<'_>,
) -> Result<vk::Pipeline> {
    let on = device.capabilities();
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(desc.topology);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let (rasterization, multisample) = (desc.rasterization(on), desc.multisample());
    let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default();
    let blends = desc.blend_states(device);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(DYNAMIC_STATE);
    let formats: Vec<_> = desc.used_colors().iter().map(|target| target.format).collect();
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&formats)
        .depth_attachment_format(desc.format_of(vk::ImageAspectFlags::DEPTH))
        .stencil_attachment_format(desc.format_of(vk::ImageAspectFlags::STENCIL));
    let mut rate = vk::PipelineFragmentShadingRateStateCreateInfoKHR::default()
        .fragment_size(vk::Extent2D { width: 2, height: 2 });
    let mut info = info
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth_stencil)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .push_next(&mut rendering);
    if desc.coarse_shading && on.shading_rate {
        info = info.push_next(&mut rate);
    }
    device.create(Fault::PipelineMemory, "building a pipeline", |raw| {
        // SAFETY: everything that `info` points to lives through the call, and is enabled.
        only(unsafe { raw.create_graphics_pipelines(cache.raw(), &[info], None) })
    })
}

fn only(
    built: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
) -> Result<vk::Pipeline, vk::Result> {
    built.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
}

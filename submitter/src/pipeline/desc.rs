//! A graphics pipeline as plain data, in the three parts that can be built apart.
//!
//! Whatever the device lacks of it is left out. The rest of the state is set on the encoder, and
//! there is no vertex input.

use ash::vk;

use crate::{Device, SamplePattern, format};

/// The most colour targets in a rendering.
pub const MAX_COLOR_TARGETS: usize = 4;

/// A SPIR-V module that the driver can be given.
#[derive(Clone, Copy, Debug)]
pub struct ShaderCode<'a>(&'a [u32]);

impl<'a> ShaderCode<'a> {
    /// # Safety
    /// Drivers do not check modules. `words` must be valid for Vulkan 1.3, need only what the
    /// device has enabled, and have an entry point `main` that suits the stage and the layout with
    /// which it is built.
    pub unsafe fn new(words: &'a [u32]) -> Self {
        Self(words)
    }

    pub(super) fn words(self) -> &'a [u32] {
        self.0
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

    pub(super) fn state(&self, device: &Device) -> vk::PipelineColorBlendAttachmentState {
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

/// All that comes before rasterization.
#[derive(Clone, Copy, Debug)]
pub struct VertexDesc<'a> {
    /// The vertex shader.
    pub code: ShaderCode<'a>,
    /// Any topology of the class that will be drawn.
    pub topology: vk::PrimitiveTopology,
    /// Whether polygons are filled.
    pub polygon_mode: vk::PolygonMode,
    /// Whether depth is clamped instead of clipped.
    pub depth_clamp: bool,
    /// Whether fragments are shaded once for 2x2 pixels. It must be as in the [`FragmentDesc`].
    pub coarse_shading: bool,
}

impl<'a> VertexDesc<'a> {
    /// Filled triangles.
    pub fn new(code: ShaderCode<'a>) -> Self {
        Self {
            code,
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            polygon_mode: vk::PolygonMode::FILL,
            depth_clamp: false,
            coarse_shading: false,
        }
    }

    pub(super) fn rasterization(
        &self,
        device: &Device,
    ) -> vk::PipelineRasterizationStateCreateInfo<'static> {
        let on = device.capabilities();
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
}

/// The shading of fragments.
#[derive(Clone, Copy, Debug, Default)]
pub struct FragmentDesc<'a> {
    /// The fragment shader. Without one, no colour may be written.
    pub code: Option<ShaderCode<'a>>,
    /// As in the [`VertexDesc`].
    pub coarse_shading: bool,
}

/// Where fragments go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputDesc {
    /// The colour attachments, exactly as the rendering has them.
    pub colors: [ColorTarget; MAX_COLOR_TARGETS],
    /// The format of the rendering's depth attachment, or `UNDEFINED`.
    pub depth_format: vk::Format,
    /// The samples of a pixel.
    pub samples: vk::SampleCountFlags,
    /// The samples that are drawn.
    pub sample_mask: u32,
    /// Where they lie, if not at the standard places. A depth attachment must have the same.
    pub sample_pattern: Option<&'static SamplePattern>,
}

impl Default for OutputDesc {
    /// One sample, and no attachment.
    fn default() -> Self {
        Self {
            colors: Default::default(),
            depth_format: vk::Format::UNDEFINED,
            samples: vk::SampleCountFlags::TYPE_1,
            sample_mask: u32::MAX,
            sample_pattern: None,
        }
    }
}

impl OutputDesc {
    pub(super) fn used_colors(&self, device: &Device) -> &[ColorTarget] {
        let last = self.colors.iter().rposition(|it| it.format != vk::Format::UNDEFINED);
        &self.colors[..color_attachment_count(device, last)]
    }

    /// The depth format, if it has `aspect`.
    pub(super) fn format_of(&self, aspect: vk::ImageAspectFlags) -> vk::Format {
        let has = format::aspects(self.depth_format).contains(aspect);
        if has { self.depth_format } else { vk::Format::UNDEFINED }
    }
}

/// How many colour attachments a pipeline and its rendering name, given the last that exists.
pub(crate) fn color_attachment_count(device: &Device, last: Option<usize>) -> usize {
    last.map_or(device.workarounds().always_name_a_color_attachment.into(), |last| last + 1)
}

/// A whole graphics pipeline.
#[derive(Clone, Copy, Debug)]
pub struct GraphicsDesc<'a> {
    /// Its first part.
    pub vertex: VertexDesc<'a>,
    /// Its second.
    pub fragment: FragmentDesc<'a>,
    /// Its last.
    pub output: OutputDesc,
}

impl<'a> GraphicsDesc<'a> {
    /// Filled triangles, shaded for each pixel.
    pub fn new(vertex: ShaderCode<'a>, fragment: ShaderCode<'a>, output: OutputDesc) -> Self {
        let fragment = FragmentDesc { code: Some(fragment), coarse_shading: false };
        Self { vertex: VertexDesc::new(vertex), fragment, output }
    }
}

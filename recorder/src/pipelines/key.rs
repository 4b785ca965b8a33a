//! What tells one guest pipeline from another, in three parts that are built apart.

use std::sync::{Arc, LazyLock};

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::{PolygonMode, PolygonType};
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{
    DrawSetup, EdramOutput, Expansion, Features, PixelKey, PrimitiveClass, TextureVariant,
    VertexKey,
};
use xenos_submitter::{FragmentDesc, ShaderCode, VertexDesc, vk};

use crate::edram::{OutputKey, OutputMerger, TargetWrites};

/// A shader, and the variant of each of its textures.
#[derive(Clone, Copy)]
pub(crate) struct ShaderUse<'a> {
    pub shader: &'a Arc<Shader>,
    pub textures: &'a [TextureVariant],
}

/// Everything that a pipeline is derived from, in the guest's terms.
#[derive(Clone, Copy)]
pub(crate) struct PipelineRequest<'a> {
    pub registers: &'a RegisterFile,
    pub vertex: ShaderUse<'a>,
    pub pixel: Option<ShaderUse<'a>>,
    pub class: PrimitiveClass,
    pub expansion: Expansion,
    pub writes: TargetWrites,
}

/// All that comes before rasterization. Nothing of the pixel shader is in it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct VertexStageKey {
    pub hash: u64,
    pub variant: VertexKey,
    /// A [`PolygonType`].
    polygon_type: u8,
    draws_lines: u8,
    clamps_depth: u8,
    coarse_shading: u8,
    padding: [u8; 4],
}

/// The shading of fragments. Of the vertex shader it has only which of its inputs are written.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FragmentStageKey {
    /// 0 without a pixel shader.
    pub hash: u64,
    pub variant: PixelKey,
    pub edram: EdramOutput,
    coarse_shading: u8,
    padding: u8,
}

/// Derives keys for one device and one set of settings.
#[derive(Clone)]
pub(crate) struct KeyContext {
    pub features: Features,
    pub coarse_shading: bool,
    /// Whether users see or name shaders, so that two which differ only in what follows their
    /// programs must be kept apart.
    pub names_shaders: bool,
    pub merger: Arc<dyn OutputMerger>,
}

impl KeyContext {
    /// The register groups that keys read, besides [`Group::Program`].
    pub const STATE_READS: &[Group] =
        &[Group::ClipControl, Group::Raster, Group::AlphaTest, Group::Targets, Group::Blend];

    pub fn vertex(&self, request: &PipelineRequest<'_>) -> VertexStageKey {
        let PipelineRequest { registers, vertex, class, .. } = *request;
        let mut variant = VertexKey::new(registers, vertex.shader, &self.setup(request));
        variant.textures.iter_mut().zip(vertex.textures).for_each(|(to, from)| *to = *from);
        VertexStageKey {
            hash: self.hash(vertex.shader),
            variant,
            polygon_type: polygon_type(registers, class) as u8,
            draws_lines: (class == PrimitiveClass::Lines
                || request.expansion == Expansion::QuadOutlines)
                .into(),
            clamps_depth: registers.get::<PaClClipCntl>().clip_disable().into(),
            coarse_shading: self.shades_coarsely(registers).into(),
            padding: [0; _],
        }
    }

    pub fn fragment(&self, request: &PipelineRequest<'_>) -> FragmentStageKey {
        self.fragment_after(request, request.vertex.shader.interpolators())
    }

    /// The same after any vertex shader that writes these interpolators.
    pub fn fragment_after(
        &self,
        request: &PipelineRequest<'_>,
        interpolators: u16,
    ) -> FragmentStageKey {
        let PipelineRequest { registers, writes, .. } = *request;
        let mut key = FragmentStageKey::zeroed();
        key.coarse_shading = self.shades_coarsely(registers).into();
        if let Some(ShaderUse { shader, textures }) = self.pixel_shader(request) {
            let (output, edram) = self.merger.shader_output(registers, shader, writes);
            let setup = self.setup(request);
            (key.hash, key.edram) = (self.hash(shader), edram);
            key.variant = PixelKey::new(registers, shader, interpolators, &setup, output);
            key.variant.mask_samples(registers, self.merger.sample_mask(writes.layout.msaa()));
            key.variant.textures.iter_mut().zip(textures).for_each(|(to, from)| *to = *from);
        }
        key
    }

    /// The guest's, or an empty one where there is none and user clip planes, the sample mask or
    /// the depth test need one.
    #[inline]
    pub fn pixel_shader<'a>(&self, request: &PipelineRequest<'a>) -> Option<ShaderUse<'a>> {
        static EMPTY: LazyLock<Arc<Shader>> = LazyLock::new(|| Shader::empty_pixel().into());
        request.pixel.or_else(|| {
            let clips = PixelKey::planes_tested(request.registers, self.features) > 0;
            let tests = self.merger.is_in_shader() && request.writes.layout.depth().is_some();
            (clips || tests || PixelKey::masks_samples(request.registers))
                .then(|| ShaderUse { shader: &EMPTY, textures: &[] })
        })
    }

    pub fn output(&self, request: &PipelineRequest<'_>) -> OutputKey {
        self.merger.output_key(request.registers, request.writes)
    }

    fn hash(&self, shader: &Shader) -> u64 {
        if self.names_shaders { shader.hash().0 } else { shader.program_hash() }
    }

    fn setup(&self, request: &PipelineRequest<'_>) -> DrawSetup {
        DrawSetup {
            features: self.features,
            expansion: request.expansion,
            primitive: request.class,
        }
    }

    /// Coarse shading turns alpha to coverage into a ghost of its dither.
    fn shades_coarsely(&self, registers: &RegisterFile) -> bool {
        self.coarse_shading && !registers.get::<RbColorControl>().alpha_to_mask_enable()
    }
}

impl VertexStageKey {
    pub(super) fn desc<'a>(&self, code: ShaderCode<'a>) -> VertexDesc<'a> {
        VertexDesc {
            code,
            topology: match self.draws_lines {
                0 => vk::PrimitiveTopology::TRIANGLE_LIST,
                _ => vk::PrimitiveTopology::LINE_LIST,
            },
            polygon_mode: match PolygonType::from_bits(self.polygon_type.into()) {
                PolygonType::Points => vk::PolygonMode::POINT,
                PolygonType::Lines => vk::PolygonMode::LINE,
                PolygonType::Triangles => vk::PolygonMode::FILL,
            },
            depth_clamp: self.clamps_depth != 0,
            coarse_shading: self.coarse_shading != 0,
        }
    }
}

impl FragmentStageKey {
    pub(super) fn desc<'a>(&self, code: Option<ShaderCode<'a>>) -> FragmentDesc<'a> {
        FragmentDesc { code, coarse_shading: self.coarse_shading != 0 }
    }
}

/// Vulkan has one mode for both faces. The barer one is the more likely to be meant.
pub(crate) fn polygon_type(registers: &RegisterFile, class: PrimitiveClass) -> PolygonType {
    let mode = registers.get::<PaSuScModeCntl>();
    if class != PrimitiveClass::Polygons || mode.poly_mode() != PolygonMode::Dual {
        return PolygonType::Triangles;
    }
    let faces = [
        (mode.cull_front(), mode.polymode_front_ptype()),
        (mode.cull_back(), mode.polymode_back_ptype()),
    ];
    let drawn = faces.into_iter().filter(|(culled, _)| !culled).map(|(_, kind)| kind);
    drawn.min_by_key(|&kind| kind as u32).unwrap_or(PolygonType::Triangles)
}

//! What tells one guest pipeline from another.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::state::Group;
use xenos_emu_gpu::types::{BlendFactor, BlendOp, PolygonMode, PolygonType};
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{
    DrawSetup, Expansion, Features, PixelKey, PrimitiveClass, TextureVariant, VertexKey,
};
use xenos_submitter::{Blend, vk};

use crate::edram::TargetLayout;

/// A shader, and the variant of each of its textures.
pub(crate) type Stage<'a> = (&'a Arc<Shader>, &'a [TextureVariant]);

/// Everything that a pipeline is derived from, in the guest's terms.
pub(crate) struct PipelineRequest<'a> {
    pub registers: &'a RegisterFile,
    pub vertex: Stage<'a>,
    pub pixel: Option<Stage<'a>>,
    pub color_masks: [u8; 4],
    pub class: PrimitiveClass,
    pub expansion: Expansion,
    pub layout: TargetLayout,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PipelineKey {
    pub vertex_hash: u64,
    /// 0 without a pixel shader.
    pub pixel_hash: u64,
    pub vertex: VertexKey,
    pub pixel: PixelKey,
    pub layout: TargetLayout,
    /// The controls of the targets that are written, and zero for the rest.
    blends: [RbBlendControl; 4],
    pub color_masks: [u8; 4],
    /// A [`PolygonType`].
    polygon_type: u8,
    pub draws_lines: u8,
    pub clamps_depth: u8,
    padding: u8,
}

// A key is long and mostly zeros, so a cheap fold leaves the hasher one word.
impl Hash for PipelineKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let words: &[u64] = bytemuck::cast_slice(std::slice::from_ref(self));
        hasher.write_u64(words.iter().fold(0, |sum, &word| sum.rotate_left(11).wrapping_add(word)));
    }
}

impl PartialEq for PipelineKey {
    fn eq(&self, other: &Self) -> bool {
        bytemuck::bytes_of(self) == bytemuck::bytes_of(other)
    }
}

impl Eq for PipelineKey {}

impl PipelineKey {
    /// The register groups that [`PipelineKey::derive`] reads.
    pub const READS: &[Group] = &[
        Group::Program,
        Group::Viewport,
        Group::Raster,
        Group::Blend,
        Group::Equations,
        Group::Targets,
    ];

    pub fn derive(request: &PipelineRequest<'_>, features: Features) -> Self {
        let PipelineRequest { registers, class, expansion, layout, .. } = *request;
        let color_masks =
            [0, 1, 2, 3].map(|n| layout.color(n).map_or(0, |_| request.color_masks[n] & 0xF));
        let setup = DrawSetup {
            features,
            expansion,
            primitive: class,
            color_targets: (0..4).map(|n| u8::from(color_masks[n] != 0) << n).sum(),
            has_depth: layout.depth().is_some(),
        };
        let (vertex, pixel) = (&**request.vertex.0, request.pixel.map(|pixel| &**pixel.0));
        let blend =
            |n: usize| if color_masks[n] == 0 { 0.into() } else { registers.blend_control(n) };
        let mut key = Self {
            vertex_hash: vertex.hash(),
            vertex: VertexKey::new(registers, vertex, pixel, &setup),
            layout,
            blends: [0, 1, 2, 3].map(blend),
            color_masks,
            polygon_type: polygon_type(registers, class) as u8,
            draws_lines: (class == PrimitiveClass::Lines).into(),
            clamps_depth: registers.get::<PaClClipCntl>().clip_disable().into(),
            ..Self::zeroed()
        };
        key.vertex.textures.iter_mut().zip(request.vertex.1).for_each(|(to, from)| *to = *from);
        if let Some((pixel, variants)) = request.pixel {
            key.pixel_hash = pixel.hash();
            key.pixel = PixelKey::new(registers, vertex, pixel, &setup);
            key.pixel.textures.iter_mut().zip(variants).for_each(|(to, from)| *to = *from);
        }
        key
    }

    pub fn polygon_mode(&self) -> vk::PolygonMode {
        match PolygonType::from_bits(self.polygon_type.into()) {
            PolygonType::Points => vk::PolygonMode::POINT,
            PolygonType::Lines => vk::PolygonMode::LINE,
            PolygonType::Triangles => vk::PolygonMode::FILL,
        }
    }

    /// `None` where the target is simply overwritten.
    pub fn blend(&self, target: usize) -> Option<Blend> {
        const OVERWRITE: (BlendFactor, BlendOp, BlendFactor) =
            (BlendFactor::One, BlendOp::Add, BlendFactor::Zero);
        let it = self.blends[target];
        let color = (it.color_srcblend(), it.color_comb_fcn(), it.color_destblend());
        let alpha = (it.alpha_srcblend(), it.alpha_comb_fcn(), it.alpha_destblend());
        let host = |(source, op, dest)| (blend_factor(source), blend_op(op), blend_factor(dest));
        (self.color_masks[target] != 0 && [color, alpha] != [OVERWRITE; 2])
            .then(|| Blend { color: host(color), alpha: host(alpha) })
    }
}

/// Vulkan has one mode for both faces. The barer one is the more likely to be meant.
fn polygon_type(registers: &RegisterFile, class: PrimitiveClass) -> PolygonType {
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

fn blend_factor(factor: BlendFactor) -> vk::BlendFactor {
    use vk::BlendFactor as Host;
    match factor {
        BlendFactor::Zero => Host::ZERO,
        BlendFactor::One => Host::ONE,
        BlendFactor::SrcColor => Host::SRC_COLOR,
        BlendFactor::OneMinusSrcColor => Host::ONE_MINUS_SRC_COLOR,
        BlendFactor::SrcAlpha => Host::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => Host::ONE_MINUS_SRC_ALPHA,
        BlendFactor::DstColor => Host::DST_COLOR,
        BlendFactor::OneMinusDstColor => Host::ONE_MINUS_DST_COLOR,
        BlendFactor::DstAlpha => Host::DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => Host::ONE_MINUS_DST_ALPHA,
        BlendFactor::ConstantColor => Host::CONSTANT_COLOR,
        BlendFactor::OneMinusConstantColor => Host::ONE_MINUS_CONSTANT_COLOR,
        BlendFactor::ConstantAlpha => Host::CONSTANT_ALPHA,
        BlendFactor::OneMinusConstantAlpha => Host::ONE_MINUS_CONSTANT_ALPHA,
        BlendFactor::SrcAlphaSaturate => Host::SRC_ALPHA_SATURATE,
    }
}

fn blend_op(op: BlendOp) -> vk::BlendOp {
    match op {
        BlendOp::Add => vk::BlendOp::ADD,
        BlendOp::Subtract => vk::BlendOp::SUBTRACT,
        BlendOp::Min => vk::BlendOp::MIN,
        BlendOp::Max => vk::BlendOp::MAX,
        BlendOp::RevSubtract => vk::BlendOp::REVERSE_SUBTRACT,
    }
}

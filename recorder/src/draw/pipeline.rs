//! Which pipeline a draw uses: that of its material, which is its shaders and the state around them.

use std::convert::Infallible;

use xenos_emu_gpu::registers::{Group, RegisterFile};
use xenos_shader_xlate::abi::TextureVariant;

use super::current::{CurrentDraw, Dropped};
use super::indices::Vertices;
use super::plan::Plan;
use super::primitive::Primitive;
use super::shaders::DrawShaders;
use super::textures::DrawTextures;
use crate::edram::{BoundTargets, TargetLayout, TargetWrites};
use crate::memo::{Input, Inputs, MemoKind, Step};
use crate::pipelines::{
    KeyContext, Material, PipelineId, PipelineRequest, Pipelines, ShaderUse, StateId,
};

const STATE: Step = Step {
    memo: MemoKind::PipelineState,
    reads: Inputs::of(
        KeyContext::STATE_READS,
        &[Input::Assembly, Input::Outputs, Input::Rendering],
    ),
    result: Input::PipelineState,
};

/// It runs the one above.
const PIPELINE: Step = Step {
    memo: MemoKind::Pipeline,
    reads: STATE.reads.with(Inputs::of(
        &[Group::Program],
        &[
            Input::VertexShader,
            Input::PixelShader,
            Input::VertexTextureVariants,
            Input::PixelTextureVariants,
            Input::PipelineCache,
        ],
    )),
    result: Input::Pipeline,
};

pub(super) struct PipelineStep {
    pub cache: Pipelines,
    /// The hashes of the last draw's shaders; 0 for none.
    shaders: [u64; 2],
    state: StateId,
    chosen: Option<PipelineId>,
}

impl PipelineStep {
    pub fn new(cache: Pipelines) -> Self {
        Self { cache, shaders: [0; 2], state: StateId::default(), chosen: None }
    }

    #[inline(always)]
    pub fn choose(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        plan: &Plan,
        vertices: &Vertices,
        textures: &DrawTextures,
        targets: &BoundTargets,
    ) -> Result<PipelineId, Dropped> {
        let Self { cache, shaders: [vertex_hash, pixel_hash], state, chosen } = self;
        let (memos, shaders) = (&mut draw.resources.gpu.memos, draw.shaders);
        let hashes = shaders.hashes();
        memos.observe(Input::VertexShader, vertex_hash, hashes[0]);
        memos.observe(Input::PixelShader, pixel_hash, hashes[1]);
        let Ok(()) = PIPELINE.try_run(memos, chosen, |memos| {
            let (registers, primitive) = (&draw.state.registers, &vertices.primitive);
            STATE.run(memos, state, || {
                let writes = TargetWrites::new(targets.layout, plan.outputs.color_masks);
                cache.materials.state(registers, writes, primitive.class, primitive.expansion)
            });
            let (variants, padded) = (textures.variants(), textures.padded_variants());
            let material =
                Material::new(hashes, registers, *state, padded, variants.map(<[_]>::len));
            let held = material.and_then(|material| cache.recall(material));
            MemoKind::Material.get(memos, held.map(Some), |_| {
                let request = pipeline_request(
                    registers,
                    shaders,
                    variants,
                    plan,
                    *primitive,
                    targets.layout,
                );
                Ok::<_, Infallible>(cache.get(&request, material))
            })
        });
        chosen.ok_or(Dropped::Skipped)
    }
}

/// `variants` are those of the vertex shader's textures, and of the pixel shader's.
#[inline]
pub(super) fn pipeline_request<'a>(
    registers: &'a RegisterFile,
    shaders: DrawShaders<'a>,
    variants: [&'a [TextureVariant]; 2],
    plan: &Plan,
    primitive: Primitive,
    layout: TargetLayout,
) -> PipelineRequest<'a> {
    PipelineRequest {
        registers,
        vertex: ShaderUse { shader: &shaders.vertex.shader, textures: variants[0] },
        pixel: shaders
            .pixel
            .map(|pixel| ShaderUse { shader: &pixel.shader, textures: variants[1] }),
        class: primitive.class,
        expansion: primitive.expansion,
        writes: TargetWrites::new(layout, plan.outputs.color_masks),
    }
}

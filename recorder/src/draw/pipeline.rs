//! Which pipeline a draw uses: that of its material, which is its shaders and the state around them.

use std::convert::Infallible;

use xenos_emu_gpu::registers::{Group, RegisterFile};
use xenos_shader_xlate::abi::TextureVariant;

use super::current::CurrentDraw;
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
    reads: Inputs::of(KeyContext::STATE_READS, &[Input::Outputs, Input::Rendering]),
    result: Input::PipelineState,
};

/// It runs the one above.
const PIPELINE: Step = Step {
    memo: MemoKind::Pipeline,
    reads: STATE.reads.with(Inputs::of(
        &[Group::Program],
        &[
            Input::HostPrimitive,
            Input::VertexShader,
            Input::PixelShader,
            Input::VertexTextureVariants,
            Input::PixelTextureVariants,
            Input::PipelineCache,
        ],
    )),
    result: Input::Pipeline,
};

#[derive(Default)]
pub(super) struct PipelineStep {
    state: StateId,
    chosen: Option<PipelineId>,
}

impl PipelineStep {
    /// `None` if the device cannot have it.
    #[inline(always)]
    pub fn choose(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        cache: &mut Pipelines,
        plan: &Plan,
        vertices: &Vertices,
        textures: &DrawTextures,
        targets: &BoundTargets,
    ) -> Option<PipelineId> {
        let Self { state, chosen } = self;
        let (memos, shaders) = (&mut draw.resources.gpu.memos, draw.shaders);
        let Ok(()) = PIPELINE.try_run(
            memos,
            chosen,
            #[inline(always)]
            |memos| {
                let (registers, primitive) = (&draw.state.registers, &vertices.primitive);
                STATE.run(memos, state, || {
                    let writes = TargetWrites::new(targets.layout, plan.outputs.color_masks);
                    cache.materials.state(registers, writes)
                });
                let (variants, padded) = (textures.variants(), textures.padded_variants());
                let material = Material::new(
                    shaders.hashes(),
                    registers,
                    (*state, primitive.class, primitive.expansion),
                    padded,
                    variants.map(<[_]>::len),
                );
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
            },
        );
        *chosen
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

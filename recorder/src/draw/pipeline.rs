//! Which pipeline a draw uses: its three parts, each found again only when its own inputs change.

use xenos_emu_gpu::registers::RegisterFile;
use xenos_shader_xlate::abi::TextureVariant;

use super::current::{CurrentDraw, Dropped};
use super::indices::Vertices;
use super::plan::Plan;
use super::primitive::Primitive;
use super::shaders::DrawShaders;
use super::textures::DrawTextures;
use crate::edram::{BoundTargets, TargetLayout, TargetWrites};
use crate::memo::{Input, Inputs, MemoKind, Step};
use crate::pipelines::{KeyContext, PartIds, PipelineId, PipelineRequest, Pipelines, ShaderUse};

const VERTEX_STAGE: Step = Step {
    memo: MemoKind::VertexStage,
    reads: Inputs::of(
        KeyContext::VERTEX_READS,
        &[Input::VertexShader, Input::VertexTextureVariants, Input::Assembly, Input::PipelineCache],
    ),
    result: Input::VertexStage,
};

const FRAGMENT_STAGE: Step = Step {
    memo: MemoKind::FragmentStage,
    reads: Inputs::of(
        KeyContext::FRAGMENT_READS,
        &[
            Input::VertexShader,
            Input::PixelShader,
            Input::PixelTextureVariants,
            Input::Assembly,
            Input::Outputs,
            Input::Rendering,
            Input::ShaderBlend,
            Input::PipelineCache,
        ],
    ),
    result: Input::FragmentStage,
};

const OUTPUT_STATE: Step = Step {
    memo: MemoKind::OutputState,
    reads: Inputs::of(
        KeyContext::OUTPUT_READS,
        &[Input::Outputs, Input::Rendering, Input::PipelineCache],
    ),
    result: Input::OutputState,
};

/// It runs the three above.
const PIPELINE: Step = Step {
    memo: MemoKind::Pipeline,
    reads: VERTEX_STAGE.reads.with(FRAGMENT_STAGE.reads).with(OUTPUT_STATE.reads),
    result: Input::Pipeline,
};

pub(super) struct PipelineStep {
    pub cache: Pipelines,
    /// The hashes of the last draw's shaders; 0 for none.
    shaders: [u64; 2],
    parts: PartIds,
    chosen: Option<PipelineId>,
}

impl PipelineStep {
    pub fn new(cache: Pipelines) -> Self {
        Self { cache, shaders: [0; 2], parts: PartIds::default(), chosen: None }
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
        let Self { cache, shaders: [vertex_hash, pixel_hash], parts, chosen } = self;
        let (memos, shaders) = (&mut draw.resources.gpu.memos, draw.shaders);
        let hashes = shaders.hashes();
        memos.observe(Input::VertexShader, vertex_hash, hashes[0]);
        memos.observe(Input::PixelShader, pixel_hash, hashes[1]);
        PIPELINE.try_run(memos, chosen, |memos| {
            let (registers, variants) = (&draw.state.registers, textures.variants());
            let request = pipeline_request(
                registers,
                shaders,
                variants,
                plan,
                vertices.primitive,
                targets.layout,
            );
            let [vertex, fragment, output] = parts;
            VERTEX_STAGE.run(memos, vertex, || cache.vertex_stage(&request));
            FRAGMENT_STAGE.run(memos, fragment, || cache.fragment_stage(&request));
            OUTPUT_STATE.run(memos, output, || cache.output_state(&request));
            Ok::<_, Dropped>(cache.get(*parts, &request))
        })?;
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

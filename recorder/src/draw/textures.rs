//! A draw's textures, bound again only where a fetch constant has changed.

use bytemuck::Zeroable;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::state::GpuState;
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::abi::{MAX_TEXTURES, TextureBinding, TextureVariant};
use xenos_submitter::TextureHandle;

use super::current::CurrentDraw;
use super::shaders::{ParsedShader, slots_of};
use crate::Result;
use crate::memo::{Input, Inputs, MemoKind};
use crate::resources::Resources;
use crate::textures::{ParametersId, TextureId};

pub(super) struct DrawTextures {
    /// By [`ShaderStage`].
    stages: [StageTextures; 2],
    /// The fetch slots written since the last draw that was recorded.
    changed_slots: u128,
}

/// Parallel arrays, because each goes somewhere else as a whole.
pub(super) struct StageTextures {
    count: usize,
    bindings: [TextureBinding; MAX_TEXTURES],
    ids: [TextureId; MAX_TEXTURES],
    handles: [TextureHandle; MAX_TEXTURES],
    /// Zeros follow the last.
    variants: [TextureVariant; MAX_TEXTURES],
    pub are_plain: bool,
    parameters: [ParametersId; MAX_TEXTURES],
    /// The texture cache's generation at the start of the last update.
    generation: u64,
}

/// What later steps call a stage's texture parameters.
#[inline(always)]
pub(super) fn parameters_input(stage: ShaderStage) -> Input {
    [Input::VertexTextureParameters, Input::PixelTextureParameters][stage as usize]
}

/// The same for its handles and its parameters.
#[inline(always)]
pub(super) fn texture_inputs(stage: ShaderStage) -> Inputs {
    Inputs::from(Input::Textures).with(parameters_input(stage).into())
}

#[inline(always)]
fn prefetch(resources: &Resources, registers: &RegisterFile, bindings: &[TextureBinding]) {
    for &binding in bindings {
        resources.textures.prefetch(registers.texture_fetch_words(binding.constant()), binding);
    }
}

impl Default for DrawTextures {
    fn default() -> Self {
        let stage = || StageTextures {
            count: 0,
            bindings: Zeroable::zeroed(),
            ids: Default::default(),
            handles: Default::default(),
            variants: Zeroable::zeroed(),
            are_plain: true,
            parameters: Default::default(),
            generation: 0,
        };
        Self { stages: [stage(), stage()], changed_slots: 0 }
    }
}

impl DrawTextures {
    /// Notes which fetch constants have changed. Their bindings are rarely in the cache, so it is
    /// called well before [`bind`](Self::bind).
    #[inline(always)]
    pub fn look_ahead(&mut self, draw: &mut CurrentDraw<'_>) {
        let changed_slots = self.changed_slots | draw.state.take_dirty_fetch_slots();
        self.changed_slots = changed_slots;
        if let Some(pixel) = draw.shaders.pixel.filter(|it| it.texture_slots & changed_slots != 0) {
            prefetch(draw.resources, &draw.state.registers, pixel.shader.textures());
        }
    }

    /// The same before [`follow`](Self::follow).
    #[inline(always)]
    pub fn look_ahead_in_series(&self, resources: &Resources, registers: &RegisterFile) {
        let pixel = self.stage(ShaderStage::Pixel);
        prefetch(resources, registers, &pixel.bindings[..pixel.count]);
    }

    /// [`bind`](Self::bind) for a draw with the last one's pixel shader, in a rendering that samples
    /// its textures. It gives up at one that needs loading or another variant of the shader.
    #[inline(never)]
    pub fn follow(&mut self, resources: &mut Resources, state: &GpuState) -> bool {
        let (registers, changed_slots) = (&state.registers, state.dirty_fetch_slots());
        let (Resources { gpu, textures, .. }, pixel) =
            (resources, &mut self.stages[ShaderStage::Pixel as usize]);
        for n in 0..pixel.count.min(MAX_TEXTURES) {
            let binding = pixel.bindings[n];
            if changed_slots & slots_of(binding) == 0 {
                continue;
            }
            let known = textures.known(registers.texture_fetch_words(binding.constant()), binding);
            let Some(bound) = known.filter(|it| it.variant == pixel.variants[n]) else {
                return false;
            };
            gpu.memos.observe(
                Input::PixelTextureParameters,
                &mut pixel.parameters[n],
                bound.parameters,
            );
            (pixel.handles[n], pixel.ids[n]) = (bound.handle, bound.id);
            gpu.memos.mark(Input::Textures);
            gpu.memos.count(MemoKind::TextureBinding, true);
            textures.use_in_rendering(gpu, bound.id, ShaderStage::Pixel);
        }
        true
    }

    /// Brings both stages' textures up to date. It may end the open rendering.
    #[inline(never)]
    pub fn bind(&mut self, draw: &mut CurrentDraw<'_>) -> Result<()> {
        let ([vertex, pixel], shaders) = (&mut self.stages, draw.shaders);
        // Binding one texture can evict or replace another of the same draw. The cache spares those
        // that it has just bound, so this settles.
        loop {
            let generation = draw.resources.textures.generation();
            vertex.bind(draw, ShaderStage::Vertex, Some(shaders.vertex), self.changed_slots)?;
            pixel.bind(draw, ShaderStage::Pixel, shaders.pixel, self.changed_slots)?;
            if generation == draw.resources.textures.generation() {
                return Ok(());
            }
        }
    }

    /// For when a draw has been recorded.
    #[inline(always)]
    pub fn take_changed_slots(&mut self) -> u128 {
        std::mem::take(&mut self.changed_slots)
    }

    #[inline(always)]
    pub fn stage(&self, stage: ShaderStage) -> &StageTextures {
        &self.stages[stage as usize]
    }

    #[inline(always)]
    pub fn ids(&self) -> [&[TextureId]; 2] {
        self.stages.each_ref().map(|stage| &stage.ids[..stage.count])
    }

    #[inline(always)]
    pub fn handles(&self) -> [&[TextureHandle]; 2] {
        self.stages.each_ref().map(StageTextures::handles)
    }

    #[inline(always)]
    pub fn variants(&self) -> [&[TextureVariant]; 2] {
        self.stages.each_ref().map(|stage| &stage.variants[..stage.count])
    }

    #[inline(always)]
    pub fn padded_variants(&self) -> [&[TextureVariant; MAX_TEXTURES]; 2] {
        self.stages.each_ref().map(|stage| &stage.variants)
    }
}

impl StageTextures {
    #[inline(always)]
    fn bind(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        stage: ShaderStage,
        parsed: Option<&ParsedShader>,
        changed_slots: u128,
    ) -> Result<()> {
        match parsed.map_or(&[][..], |it| it.shader.textures()) {
            [] if self.count == 0 => Ok(()),
            wanted => {
                self.update(draw.resources, &draw.state.registers, stage, wanted, changed_slots)
            }
        }
    }

    #[inline(always)]
    fn update(
        &mut self,
        Resources { gpu, mirror, textures, .. }: &mut Resources,
        registers: &RegisterFile,
        stage: ShaderStage,
        wanted: &[TextureBinding],
        changed_slots: u128,
    ) -> Result<()> {
        let variants_input =
            [Input::VertexTextureVariants, Input::PixelTextureVariants][stage as usize];
        let is_new_generation =
            std::mem::replace(&mut self.generation, textures.generation()) != self.generation;
        // In a new generation the same numbers may stand for other things.
        let kept = if is_new_generation { 0 } else { self.count };
        if is_new_generation || self.count != wanted.len() {
            gpu.memos.mark(texture_inputs(stage));
        }
        if self.count != wanted.len() {
            self.variants[wanted.len()..].fill(Zeroable::zeroed());
            gpu.memos.mark(variants_input);
        }
        // Nothing is kept if a binding fails.
        self.count = 0;
        for (n, &binding) in wanted.iter().enumerate() {
            let holds = n < kept
                && self.bindings[n] == binding
                && changed_slots & slots_of(binding) == 0
                && self.generation == textures.generation();
            MemoKind::StageTextures.refresh(
                gpu,
                holds,
                #[inline(always)]
                |gpu| {
                    let words = registers.texture_fetch_words(binding.constant());
                    let (bound, memos) =
                        (textures.bind(gpu, mirror, words, binding)?, &mut gpu.memos);
                    self.bindings[n] = binding;
                    Result::<_>::Ok(
                        memos.observe(Input::Textures, &mut self.handles[n], bound.handle)
                            | memos.observe(Input::Textures, &mut self.ids[n], bound.id)
                            | memos.observe(variants_input, &mut self.variants[n], bound.variant)
                            | memos.observe(
                                parameters_input(stage),
                                &mut self.parameters[n],
                                bound.parameters,
                            ),
                    )
                },
            )?;
        }
        self.count = wanted.len();
        if gpu.memos.has_changed(variants_input) {
            self.are_plain = self.variants[..self.count].iter().all(|variant| variant.is_plain());
        }
        Ok(())
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline(always)]
    pub fn handles(&self) -> &[TextureHandle] {
        &self.handles[..self.count]
    }

    #[inline(always)]
    pub fn parameters(&self) -> &[ParametersId] {
        &self.parameters[..self.count]
    }
}

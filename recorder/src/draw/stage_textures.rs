//! The textures of one shader stage, bound again only where a fetch constant has changed.

use bytemuck::Zeroable;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_shader_xlate::abi::{MAX_TEXTURES, TextureBinding, TextureVariant};
use xenos_submitter::Texture;

use super::shaders::{Program, Programs, slots_of};
use crate::Result;
use crate::memo::MemoKind;
use crate::resources::Resources;
use crate::textures::{ParametersId, TextureId};

/// Parallel arrays, because each goes somewhere else as a whole.
pub(super) struct StageTextures {
    count: usize,
    bindings: [TextureBinding; MAX_TEXTURES],
    ids: [TextureId; MAX_TEXTURES],
    descriptors: [Texture; MAX_TEXTURES],
    variants: [TextureVariant; MAX_TEXTURES],
    parameters: [ParametersId; MAX_TEXTURES],
    /// The fetch slots written since the last update.
    stale_slots: u128,
    /// The texture cache's generation at the start of the last update.
    generation: u64,
    pub versions: Versions,
}

/// Each rises when its array changes.
#[derive(Clone, Copy, Default)]
pub(super) struct Versions {
    pub descriptors: u64,
    pub variants: u64,
    pub parameters: u64,
}

/// Stores `new`, and tells whether it differs from what was there.
#[inline]
fn replace<T: PartialEq>(old: &mut T, new: T, version: &mut u64) -> bool {
    let differs = *old != new;
    *version += u64::from(differs);
    *old = new;
    differs
}

/// Brings the vertex and the pixel stage's textures up to date. It may end the open rendering.
#[inline(always)]
pub(super) fn bind(
    [vertex, pixel]: &mut [StageTextures; 2],
    resources: &mut Resources,
    registers: &RegisterFile,
    programs: Programs<'_>,
) -> Result<()> {
    // Binding one texture can evict or replace another of the same draw. The cache spares those
    // that it has just bound, so this settles.
    loop {
        let generation = resources.textures.generation();
        vertex.follow(resources, registers, Some(programs.vertex))?;
        pixel.follow(resources, registers, programs.pixel)?;
        if generation == resources.textures.generation() {
            return Ok(());
        }
    }
}

impl StageTextures {
    pub fn new() -> Self {
        Self {
            count: 0,
            bindings: Zeroable::zeroed(),
            ids: Default::default(),
            descriptors: Default::default(),
            variants: Zeroable::zeroed(),
            parameters: Default::default(),
            stale_slots: 0,
            generation: 0,
            versions: Versions::default(),
        }
    }

    #[inline]
    pub fn expire(&mut self, slots: u128) {
        self.stale_slots |= slots;
    }

    #[inline(always)]
    fn follow(
        &mut self,
        resources: &mut Resources,
        registers: &RegisterFile,
        program: Option<&Program>,
    ) -> Result<()> {
        match program.map_or(&[][..], |it| it.shader.textures()) {
            [] if self.count == 0 => Ok(()),
            wanted => self.update(resources, registers, wanted),
        }
    }

    #[inline(never)]
    fn update(
        &mut self,
        resources: &mut Resources,
        registers: &RegisterFile,
        wanted: &[TextureBinding],
    ) -> Result<()> {
        let Resources { gpu, mirror, textures, .. } = resources;
        if std::mem::replace(&mut self.generation, textures.generation()) != self.generation {
            // The same ids may now stand for other things.
            self.resize(0);
        }
        let kept = self.count;
        for (n, &binding) in wanted.iter().enumerate() {
            let holds = n < kept
                && self.bindings[n] == binding
                && self.stale_slots & slots_of(binding) == 0;
            if gpu.memos.reuses(MemoKind::StageTextures, holds) {
                continue;
            }
            let words = registers.texture_fetch_words(binding.constant());
            let bound = textures.bind(gpu, mirror, words, binding)?;
            let descriptor = Texture { view: bound.view, sampler: bound.sampler };
            let versions = &mut self.versions;
            let changed = replace(&mut self.descriptors[n], descriptor, &mut versions.descriptors)
                | replace(&mut self.ids[n], bound.id, &mut versions.descriptors)
                | replace(&mut self.variants[n], bound.variant, &mut versions.variants)
                | replace(&mut self.parameters[n], bound.parameters, &mut versions.parameters);
            self.bindings[n] = binding;
            let holds = holds && self.generation == textures.generation();
            gpu.memos.derived(MemoKind::StageTextures, holds, !changed);
        }
        self.resize(wanted.len());
        self.stale_slots = 0;
        Ok(())
    }

    fn resize(&mut self, count: usize) {
        let differs = u64::from(std::mem::replace(&mut self.count, count) != count);
        self.versions.descriptors += differs;
        self.versions.parameters += differs;
    }

    pub fn ids(&self) -> &[TextureId] {
        &self.ids[..self.count]
    }

    pub fn descriptors(&self) -> &[Texture] {
        &self.descriptors[..self.count]
    }

    pub fn variants(&self) -> &[TextureVariant] {
        &self.variants[..self.count]
    }

    pub fn parameters(&self) -> &[ParametersId] {
        &self.parameters[..self.count]
    }
}

//! The stages of shaders that no draw has used yet, built for the state that most draws have.

use std::sync::Arc;

use ahash::AHashSet;
use xenos_emu_gpu::edram::Storage;
use xenos_emu_gpu::registers::{PaClVteCntl, RbBlendControl};
use xenos_emu_gpu::types::{BlendFactor, MsaaSamples, ShaderStage};
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{Expansion, PrimitiveClass, TextureBinding, TextureVariant};
use xenos_submitter::{PipelineCache, PipelineLibrary};

use super::build::{BuildContext, Built};
use super::parts::PipelinePart;
use super::stored::{self, StoredShaders};
use super::translation::{Translation, VariantKey};
use super::{PipelineRequest, Pipelines, ShaderUse};
use crate::builds::Urgency;
use crate::edram::{TargetLayout, TargetWrites};
use crate::pipeline_store::{Entry, kind};

/// Keeps a stage in its table, though no pipeline has it.
pub(super) type HeldStage = Arc<dyn Send + Sync>;

impl Pipelines {
    /// Starts on the shipped shaders among `entries`, and then on their depth-only forms. Once a
    /// shader has been `drawn` with, its pipelines say better what it needs.
    pub(super) fn build_shipped(&mut self, entries: &[Entry], drawn: &StoredShaders) {
        let mut shaders = Vec::from_iter(stored::parse(entries, kind::SHIPPED_SHADERS));
        shaders.retain(|it| !drawn.contains_key(&(it.stage(), it.program_hash())));
        shaders.iter().for_each(|shader| self.build_usual_stage(shader));
        shaders.retain(|it| self.trims_shaders && it.stage() == ShaderStage::Vertex);
        let mut seen = AHashSet::new();
        for shader in shaders.iter().filter_map(|it| it.depth_only()) {
            if seen.insert(shader.program_hash()) {
                self.build_usual_stage(&Arc::new(shader));
            }
        }
    }

    /// Starts to build a shader's stage for triangles in clip space, with ordinary textures,
    /// 8-bit targets and no alpha test. A draw in other state builds its own.
    fn build_usual_stage(&mut self, shader: &Arc<Shader>) {
        let mut registers = stored::unstored();
        registers.set(PaClVteCntl::new().with_vtx_w0_fmt(true));
        let opaque = RbBlendControl::new()
            .with_color_srcblend(BlendFactor::One)
            .with_alpha_srcblend(BlendFactor::One);
        registers.set(opaque);
        let variant =
            |&binding: &TextureBinding| TextureVariant::of(&binding.usual_texture(), binding);
        let textures = Vec::from_iter(shader.textures().iter().map(variant));
        let targets = std::array::from_fn(|slot| {
            Some(if slot < 4 { Storage::Rgba8 } else { Storage::Depth24 })
        });
        let usage = ShaderUse { shader, textures: &textures };
        let request = PipelineRequest {
            registers: &registers,
            vertex: usage,
            pixel: Some(usage),
            class: PrimitiveClass::Polygons,
            expansion: Expansion::None,
            writes: TargetWrites::new(TargetLayout::new(targets, MsaaSamples::X1), [0xF; 4]),
        };
        match shader.stage() {
            ShaderStage::Vertex => {
                let part = self.vertex_part(&request).1.clone();
                self.build_alone(part, BuildContext::vertex_library);
            }
            ShaderStage::Pixel => {
                let key = self.keys.fragment_after(&request, u16::MAX);
                let translation = || {
                    Some(Translation::new(
                        shader.clone(),
                        VariantKey::Pixel(key.variant, key.edram),
                    ))
                };
                let part = self.fragment_stages.get(key, translation).1.clone();
                self.build_alone(part, BuildContext::fragment_library);
            }
        }
    }

    /// Without pipeline libraries, a stage can only be translated.
    fn build_alone<K: Send + Sync + 'static>(
        &mut self,
        part: Arc<PipelinePart<K>>,
        library: BuildLibrary<K>,
    ) {
        // Those past the budget still reach the driver's cache.
        if self.held_stages.len() < self.budget {
            self.held_stages.push(part.clone());
        }
        let context = self.builder.context.clone();
        self.builder.builds.try_in_background(Urgency::Ahead, move |cache| {
            let is_translated = context.code(&part).is_some();
            Ok(is_translated && context.links && library(&context, cache, &part)?.is_some())
        });
    }
}

type BuildLibrary<K> =
    fn(&BuildContext, &PipelineCache, &PipelinePart<K>) -> Built<PipelineLibrary>;

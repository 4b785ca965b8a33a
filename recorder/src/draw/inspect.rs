//! The draw path's own steps, run without a device for `xenos-replay`.

use std::sync::Arc;

use xenos_emu_gpu::edram::{Claim, DEPTH_SLOT};
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::texture::TextureFetch;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{Features, PixelKey, TextureBinding, TextureVariant, VertexKey};

use super::pipeline::pipeline_request;
use super::plan::{Plan, Planner};
use super::shaders::{DrawShaders, ParsedShader};
use crate::edram::{HostTargetMerger, TargetLayout};
use crate::memo::MemoControl;
use crate::pipelines::KeyContext;

/// What the draw path makes of a draw's registers, on a device that lacks nothing.
pub struct DrawPlan<'a> {
    registers: &'a RegisterFile,
    vertex: ParsedShader,
    pixel: Option<ParsedShader>,
    plan: Plan,
}

impl<'a> DrawPlan<'a> {
    /// `None` for a primitive type that is not drawn.
    pub fn new(
        registers: &'a RegisterFile,
        vertex: &Arc<Shader>,
        pixel: Option<&Arc<Shader>>,
    ) -> Option<Self> {
        let vertex = ParsedShader::new(vertex.clone());
        let pixel =
            pixel.filter(|_| DrawShaders::shade_pixels(registers)).cloned().map(ParsedShader::new);
        let mut shaders = DrawShaders { vertex: &vertex, pixel: pixel.as_ref() };
        let mut planner = Planner::new(Arc::new(HostTargetMerger::default()));
        let plan =
            *planner.plan(&mut MemoControl::default(), registers, &mut shaders, false).ok()?;
        let runs_pixel_shader = shaders.pixel.is_some();
        Some(Self { registers, vertex, pixel: pixel.filter(|_| runs_pixel_shader), plan })
    }

    /// Whether the pixel shader has any effect.
    pub fn runs_pixel_shader(&self) -> bool {
        self.pixel.is_some()
    }

    /// The colour targets that it writes and then depth, each with the pixels that it may touch.
    pub fn written(&self) -> [Option<Claim>; 5] {
        let Plan { area, outputs, .. } = self.plan;
        let mut slots = outputs.targets.claims(area).slots;
        slots[DEPTH_SLOT].take_if(|_| !outputs.targets.depth_written);
        slots.map(|claim| {
            let claim = claim?;
            let area = area.intersection(claim.view.extent(claim.limit));
            (!area.is_empty()).then_some(Claim { area, ..claim })
        })
    }

    /// The keys of its shaders.
    pub fn keys(&self) -> (VertexKey, PixelKey) {
        let Self { registers, plan, .. } = self;
        let shaders = DrawShaders { vertex: &self.vertex, pixel: self.pixel.as_ref() };
        let variant = |&binding: &TextureBinding| {
            let fetch = TextureFetch::from_words(registers.texture_fetch_words(binding.constant()));
            TextureVariant::of(&fetch, binding)
        };
        let variants: [Vec<_>; 2] = [Some(shaders.vertex), shaders.pixel]
            .map(|parsed| parsed.iter().flat_map(|it| it.shader.textures()).map(variant).collect());
        let (targets, variants) = (plan.outputs.targets, [&*variants[0], &*variants[1]]);
        let storages = targets.claims(plan.area).slots.map(|claim| Some(claim?.view.storage));
        let layout = TargetLayout::new(storages, targets.msaa);
        let request = pipeline_request(registers, shaders, variants, plan, plan.primitive, layout);
        let merger = Arc::new(HostTargetMerger::default());
        let keys = KeyContext {
            features: Features::FULL,
            coarse_shading: false,
            names_shaders: false,
            merger,
        };
        (keys.vertex(&request).variant, keys.fragment(&request).variant)
    }
}

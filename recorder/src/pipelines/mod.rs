//! The guest's pipelines. Asking for one never waits: a worker builds it, and the submitter waits.

mod features;
mod key;
mod stored;
mod variant;

use std::sync::Arc;

use ahash::AHashMap;
use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::Features;
use xenos_submitter::{
    BindingKind, ColorTarget, Error as VulkanError, GraphicsDesc, PipelineCache, PipelinePromise,
    PipelineSlot, ShaderCode, vk,
};

pub(crate) use key::{PipelineKey, PipelineRequest};
use variant::{ShaderFolders, Variant, VariantKey};

use crate::Result;
use crate::builds::{Builds, Urgency};
use crate::edram::HostFormats;
use crate::gpu::Gpu;
use crate::settings::ShadingRate;
use crate::store::{Entry, kind};

/// The table starts afresh at this size. Large titles need a few thousand.
const MAX_PIPELINES: usize = 1 << 16;

/// A place in the table. It means nothing once [`Pipelines::generation`] has risen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PipelineId(u32);

/// What every build needs.
struct Factory {
    formats: HostFormats,
    folders: ShaderFolders,
    coarse_shading: bool,
    warnings: Warnings,
}

pub(crate) struct Pipelines {
    ids: AHashMap<PipelineKey, PipelineId>,
    /// Each with whether a draw has asked for it, and not only the store.
    slots: Vec<(PipelineSlot, Urgency)>,
    variants: AHashMap<(u64, VariantKey), Arc<Variant>>,
    generation: u64,
    features: Features,
    shared_bindings: [BindingKind; 6],
    factory: Arc<Factory>,
    builds: Builds,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, formats: HostFormats, shared_bindings: [BindingKind; 6]) -> Self {
        let (features, settings) = (features::shader_features(gpu), &gpu.settings);
        let folders = ShaderFolders {
            dump: settings.shader_dump_folder.clone(),
            replacements: settings.shader_folder.clone(),
        };
        let coarse_shading = settings.shading_rate == ShadingRate::Coarse;
        Self {
            ids: AHashMap::new(),
            slots: Vec::new(),
            variants: AHashMap::new(),
            generation: 0,
            features,
            shared_bindings,
            factory: Arc::new(Factory {
                formats,
                folders,
                coarse_shading,
                warnings: gpu.warnings.clone(),
            }),
            builds: gpu.builds.clone(),
        }
    }

    #[inline]
    pub fn generation(&self) -> u64 {
        self.generation
    }

    #[inline]
    pub fn slot(&self, id: PipelineId) -> &PipelineSlot {
        &self.slots[id.0 as usize].0
    }

    /// `None` if the device cannot have such a pipeline, which is a warning.
    pub fn get(&mut self, request: &PipelineRequest<'_>) -> Result<Option<PipelineId>> {
        let key = PipelineKey::derive(request, self.features);
        let known = self.ids.get(&key).copied().filter(|id| {
            // A stored pipeline may be far down the queue, and a draw must not wait behind that.
            let (slot, urgency) = &self.slots[id.0 as usize];
            *urgency == Urgency::Needed || slot.is_ready()
        });
        known.map_or_else(|| self.start(request, key, Urgency::Needed), |id| Ok(Some(id)))
    }

    /// Starts to build the pipelines of a store. Those that make no sense here are passed over.
    pub fn build_stored(&mut self, entries: &[Entry]) {
        let shaders = stored::shaders(entries);
        for entry in entries.iter().filter(|entry| entry.kind == kind::PIPELINE) {
            stored::read(&entry.words, &shaders, |request| {
                let key = PipelineKey::derive(request, self.features);
                if !self.ids.contains_key(&key) {
                    let _ = self.start(request, key, Urgency::Ahead);
                }
            });
        }
    }

    /// Forgets every pipeline, so that each is asked for, and stored, again.
    pub fn clear(&mut self) {
        self.ids.clear();
        self.slots.clear();
        self.variants.clear();
        self.generation += 1;
    }

    #[cold]
    fn start(
        &mut self,
        request: &PipelineRequest<'_>,
        key: PipelineKey,
        urgency: Urgency,
    ) -> Result<Option<PipelineId>> {
        if self.slots.len() == MAX_PIPELINES {
            self.clear();
        }
        let textures = request.vertex.1.len() + request.pixel.map_or(0, |pixel| pixel.1.len());
        let layout = match self.builds.device.draw_layout(&self.shared_bindings, textures as u32) {
            Err(error @ VulkanError::Unsupported(_)) => {
                self.factory
                    .warnings
                    .raise(Warning::BadDraw, || format!("a draw was skipped: {error}"));
                return Ok(None);
            }
            layout => layout?,
        };
        let (slot, promise) = PipelineSlot::new(&self.builds.device, layout);
        let vertex = self.variant(request.vertex.0, VariantKey::Vertex(key.vertex));
        let pixel = request.pixel.map(|pixel| self.variant(pixel.0, VariantKey::Pixel(key.pixel)));
        let factory = self.factory.clone();
        let build = move |promise: &_, cache: &_| {
            factory.build(promise, cache, &key, &vertex, pixel.as_deref())
        };
        self.builds.start(urgency, promise, || stored::entries(request), build);

        let id = PipelineId(self.slots.len() as u32);
        self.slots.push((slot, urgency));
        self.ids.insert(key, id);
        Ok(Some(id))
    }

    fn variant(&mut self, shader: &Arc<Shader>, key: VariantKey) -> Arc<Variant> {
        let new = || Arc::new(Variant::new(shader.clone(), key));
        self.variants.entry((shader.hash(), key)).or_insert_with(new).clone()
    }
}

impl Factory {
    /// Tells whether there is a pipeline now. Without one, the submitter skips its draws.
    fn build(
        &self,
        promise: &PipelinePromise,
        cache: &PipelineCache,
        key: &PipelineKey,
        vertex: &Variant,
        pixel: Option<&Variant>,
    ) -> Result<bool> {
        let code =
            |variant| Variant::spirv(variant, &self.folders, &self.warnings).map(ShaderCode::main);
        let (Some(vertex), pixel @ (None | Some(Some(_)))) = (code(vertex), pixel.map(code)) else {
            return Ok(false);
        };
        let name = format!("vs {:016x} ps {:016x}", key.vertex_hash, key.pixel_hash);
        let (formats, samples) =
            (self.formats.color_formats(key.layout), self.formats.samples(key.layout.msaa()));
        let mut desc = GraphicsDesc {
            polygon_mode: key.polygon_mode(),
            depth_clamp: key.clamps_depth != 0,
            colors: [0, 1, 2, 3].map(|n| ColorTarget {
                format: formats[n],
                write_mask: vk::ColorComponentFlags::from_raw(key.color_masks[n].into()),
                blend: key.blend(n),
            }),
            depth_format: self.formats.depth_format(key.layout),
            samples: samples.flags(),
            sample_mask: samples.mask,
            // Coarse shading turns alpha to coverage into a ghost of its dither.
            coarse_shading: self.coarse_shading && !key.pixel.alpha_to_coverage(),
            ..GraphicsDesc::new(&name, vertex, pixel.flatten())
        };
        if key.draws_lines != 0 {
            desc.topology = vk::PrimitiveTopology::LINE_LIST;
        }
        match promise.build_graphics(cache, &desc) {
            Err(error @ (VulkanError::Vulkan { .. } | VulkanError::Unsupported(_))) => {
                self.warnings.raise(Warning::BadShader, || {
                    format!("the draws of {name} are skipped: {error}")
                });
                Ok(false)
            }
            built => Ok(built.map(|()| true)?),
        }
    }
}

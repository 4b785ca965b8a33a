//! The guest's pipelines. Asking for one never waits: a worker builds it, and the submitter waits.
//!
//! Where the device has pipeline libraries, each stage is compiled once, a pipeline is linked from
//! its stages, and one that is optimized as a whole takes its slot later.

mod build;
mod features;
mod key;
mod materials;
mod parts;
mod shader_files;
mod shipped;
mod stored;
mod translation;

use std::sync::Arc;

use ahash::AHashMap;
use xenos_emu_gpu::warnings::Warning;
use xenos_submitter::{Layout, PipelineSlot};

pub use build::shader_names;
use build::{BuildContext, PipelineBuilder, PipelineParts};
pub(crate) use features::shader_features;
use key::{FragmentStageKey, VertexStageKey};
pub(crate) use key::{KeyContext, PipelineRequest, ShaderUse, polygon_type};
use materials::Materials;
pub(crate) use materials::{Material, StateId};
use parts::{PartId, PartTable, PipelinePart};
use shader_files::ShaderFolders;
pub(crate) use translation::report_bad_shader;
use translation::{Translation, VariantKey};

use crate::builds::Urgency;
use crate::edram::{OutputKey, OutputMerger};
use crate::gpu::Gpu;
use crate::pipeline_store::{Entry, kind};
use crate::settings::ShadingRate;

/// A place in the table, which another pipeline may take after the end of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PipelineId(u32);

/// A pipeline's vertex stage, fragment stage and output state.
type PartIds = [PartId; 3];

struct CachedPipeline {
    slot: PipelineSlot,
    /// The frame in which a draw last asked for it, from 1; 0 if only the store has.
    last_used: u64,
    parts: PipelineParts,
}

pub(crate) struct Pipelines {
    keys: KeyContext,
    vertex_stages: PartTable<VertexStageKey>,
    fragment_stages: PartTable<FragmentStageKey>,
    output_states: PartTable<OutputKey>,
    ids: AHashMap<PartIds, PipelineId>,
    pub materials: Materials,
    cached: Vec<Option<CachedPipeline>>,
    vacant: Vec<PipelineId>,
    held_stages: Vec<shipped::HeldStage>,
    trims_shaders: bool,
    /// Whether a draw may have a pipeline from [`Self::without_shortcuts`].
    pub has_general_pipelines: bool,
    frame: u64,
    /// How many stay at the end of a frame. Within one, there are never twice as many.
    budget: usize,
    builder: PipelineBuilder,
}

fn budget(gpu: &Gpu) -> usize {
    let most = gpu.device.workarounds().most_pipelines.unwrap_or(u32::MAX);
    gpu.settings.pipeline_budget.0.min(most) as usize
}

impl Pipelines {
    pub fn new(gpu: &Gpu, layout: Layout, merger: Arc<dyn OutputMerger>) -> Self {
        let settings = &gpu.settings;
        let folders = ShaderFolders::new(settings);
        // The driver's statistics are those of whole pipelines.
        let links = gpu.device.capabilities().pipeline_libraries && !settings.shader_statistics;
        let (device, warnings) = (gpu.device.clone(), gpu.warnings.clone());
        Self {
            keys: KeyContext {
                features: shader_features(gpu),
                // An interlocked shader writes only its own pixel.
                coarse_shading: settings.shading_rate == ShadingRate::Coarse
                    && !merger.is_in_shader(),
                names_shaders: settings.names_shaders(),
                merger: merger.clone(),
            },
            vertex_stages: PartTable::new(),
            fragment_stages: PartTable::new(),
            output_states: PartTable::new(),
            ids: AHashMap::new(),
            materials: Materials::default(),
            cached: Vec::new(),
            vacant: Vec::new(),
            held_stages: Vec::new(),
            trims_shaders: settings.trims_shaders(),
            has_general_pipelines: false,
            frame: 1,
            budget: budget(gpu),
            builder: PipelineBuilder {
                context: Arc::new(BuildContext {
                    device,
                    layout,
                    merger,
                    folders,
                    links,
                    warnings,
                }),
                builds: gpu.builds.clone(),
            },
        }
    }

    #[inline(always)]
    pub fn slot(&self, id: PipelineId) -> &PipelineSlot {
        &self.cached[id.0 as usize].as_ref().expect("an id is asked for again in each frame").slot
    }

    fn part_ids(&mut self, request: &PipelineRequest<'_>) -> PartIds {
        [self.vertex_part(request).0, self.fragment_part(request).0, self.output_part(request).0]
    }

    #[inline]
    fn vertex_part(
        &mut self,
        request: &PipelineRequest<'_>,
    ) -> &(PartId, Arc<PipelinePart<VertexStageKey>>) {
        let (key, shader) = (self.keys.vertex(request), request.vertex.shader);
        self.vertex_stages
            .get(key, || Some(Translation::new(shader.clone(), VariantKey::Vertex(key.variant))))
    }

    #[inline]
    fn fragment_part(
        &mut self,
        request: &PipelineRequest<'_>,
    ) -> &(PartId, Arc<PipelinePart<FragmentStageKey>>) {
        let key = self.keys.fragment(request);
        self.fragment_stages.get(key, || {
            let shader = self.keys.pixel_shader(request)?.shader;
            Some(Translation::new(shader.clone(), VariantKey::Pixel(key.variant, key.edram)))
        })
    }

    #[inline]
    fn output_part(
        &mut self,
        request: &PipelineRequest<'_>,
    ) -> &(PartId, Arc<PipelinePart<OutputKey>>) {
        self.output_states.get(self.keys.output(request), || None)
    }

    /// The pipeline that [`Self::get`] has given for a material, if it still has it.
    #[inline(always)]
    pub fn recall(&mut self, material: Material) -> Option<PipelineId> {
        let id = self.materials.get(material)?;
        self.cached[id.0 as usize].as_mut()?.last_used = self.frame;
        Some(id)
    }

    /// The pipeline for `request`, whose material this is. `None` if the device cannot have it,
    /// which is a warning.
    #[inline(never)]
    pub fn get(
        &mut self,
        request: &PipelineRequest<'_>,
        material: Option<Material>,
    ) -> Option<PipelineId> {
        let id = self.find_or_add(request)?;
        material.into_iter().for_each(|material| self.materials.insert(material, id));
        Some(id)
    }

    fn find_or_add(&mut self, request: &PipelineRequest<'_>) -> Option<PipelineId> {
        let parts = self.part_ids(request);
        let Some(&id) = self.ids.get(&parts) else { return self.add(request, Urgency::Needed) };
        let cached = self.cached[id.0 as usize].as_mut()?;
        // A stored pipeline may be far down the queue, and a draw must not wait behind that.
        if std::mem::replace(&mut cached.last_used, self.frame) == 0 && !cached.slot.is_ready() {
            self.builder.start(&cached.slot, &cached.parts, request, Urgency::Needed);
        }
        Some(id)
    }

    /// Starts to build the pipelines of a store. Those that make no sense here are passed over.
    pub fn build_stored(&mut self, entries: &[Entry]) {
        let shaders = stored::shaders(entries);
        for entry in entries.iter().filter(|entry| entry.kind == kind::PIPELINE) {
            stored::read(&entry.words, &shaders, |request| self.add_stored(request));
        }
        self.build_shipped(entries, &shaders);
    }

    /// A store may have the whole vertex shader where a draw will ask for its depth-only form.
    fn add_stored(&mut self, request: &PipelineRequest<'_>) -> Option<PipelineId> {
        let whole = request.vertex;
        let trims = self.trims_shaders && request.pixel.is_none();
        let Some(shader) = trims.then(|| whole.shader.depth_only()).flatten().map(Arc::new) else {
            return self.add(request, Urgency::Ahead);
        };
        let variant = |binding| {
            Some(whole.textures[whole.shader.textures().iter().position(|it| it == binding)?])
        };
        let textures: Vec<_> = shader.textures().iter().map(variant).collect::<Option<_>>()?;
        let vertex = ShaderUse { shader: &shader, textures: &textures };
        self.add(&PipelineRequest { vertex, ..*request }, Urgency::Ahead)
    }

    /// Forgets every pipeline, so that each is asked for, and stored, again.
    pub fn clear(&mut self) {
        self.held_stages.clear();
        self.evict(0, u64::MAX);
    }

    /// Evicts what is over the budget and was not used in this frame.
    pub fn end_frame(&mut self, gpu: &Gpu) {
        self.budget = budget(gpu);
        if self.ids.len() > self.budget {
            self.evict(self.budget, self.frame);
        }
        self.frame += 1;
    }

    #[cold]
    fn add(&mut self, request: &PipelineRequest<'_>, urgency: Urgency) -> Option<PipelineId> {
        let BuildContext { device, layout, warnings, .. } = &*self.builder.context;
        let textures =
            request.vertex.textures.len().max(request.pixel.map_or(0, |it| it.textures.len()));
        let can = device.capabilities();
        if !can.bindless_textures && textures > can.max_textures as usize {
            let text = || {
                format!(
                    "a draw was skipped: the device has no room for {textures} textures in a shader"
                )
            };
            warnings.raise(Warning::BadDraw, text);
            return None;
        }
        // What a shader exports may never be written again.
        let exports =
            request.pixel.iter().chain([&request.vertex]).any(|it| it.shader.exports_memory());
        let (mut slot, _) =
            PipelineSlot::new(device, if exports { layout.never_skipped() } else { *layout });
        let (vertex_id, vertex) = self.vertex_part(request).clone();
        let (fragment_id, fragment) = self.fragment_part(request).clone();
        let (output_id, output) = self.output_part(request).clone();
        let (ids, parts) =
            ([vertex_id, fragment_id, output_id], PipelineParts { vertex, fragment, output });
        if let Some(&id) = self.ids.get(&ids) {
            return Some(id);
        }
        if self.ids.len() >= 2 * self.budget {
            self.evict(self.budget, u64::MAX);
        }
        match self.without_shortcuts(request) {
            Some(general) => (slot, self.has_general_pipelines) = (general, true),
            None => self.builder.start(&slot, &parts, request, urgency),
        }

        let id = self.vacant.pop().unwrap_or_else(|| {
            self.cached.push(None);
            PipelineId(self.cached.len() as u32 - 1)
        });
        let last_used = if urgency == Urgency::Needed { self.frame } else { 0 };
        self.cached[id.0 as usize] = Some(CachedPipeline { slot, last_used, parts });
        self.ids.insert(ids, id);
        Some(id)
    }

    /// The pipeline that samples each texture in the general way, if a store has had it built.
    /// The first release's stores hold only those.
    fn without_shortcuts(&mut self, request: &PipelineRequest<'_>) -> Option<PipelineSlot> {
        let general = |usage: ShaderUse| {
            let textures = usage.textures.iter().zip(usage.shader.textures());
            Vec::from_iter(textures.map(|(variant, &binding)| variant.without_shortcuts(binding)))
        };
        let (vertex, pixel) =
            (general(request.vertex), request.pixel.map(general).unwrap_or_default());
        let request = PipelineRequest {
            vertex: ShaderUse { textures: &vertex, ..request.vertex },
            pixel: request.pixel.map(|usage| ShaderUse { textures: &pixel, ..usage }),
            ..*request
        };
        let ids = self.part_ids(&request);
        let CachedPipeline { slot, last_used, .. } =
            self.cached[self.ids.get(&ids)?.0 as usize].as_ref()?;
        (*last_used == 0 && slot.is_ready()).then(|| slot.clone())
    }

    /// Evicts the least recently used of those last used before `frame`, until `kept` are left.
    fn evict(&mut self, kept: usize, frame: u64) {
        let last_used =
            |id: PipelineId| self.cached[id.0 as usize].as_ref().map_or(0, |it| it.last_used);
        let mut victims =
            Vec::from_iter(self.ids.iter().map(|(&ids, &id)| (last_used(id), ids, id)));
        victims.sort_unstable_by_key(|victim| victim.0);
        victims.truncate(victims.len().saturating_sub(kept));
        victims.retain(|victim| victim.0 < frame);
        if !victims.is_empty() {
            self.materials.forget_pipelines();
        }
        for (_, ids, id) in victims {
            self.ids.remove(&ids);
            self.cached[id.0 as usize] = None;
            self.vacant.push(id);
        }
        self.vertex_stages.drop_unused();
        self.fragment_stages.drop_unused();
        self.output_states.drop_unused();
    }
}

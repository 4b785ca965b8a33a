//! What workers do to make a guest's pipeline: link it from its parts, or compile it whole.

use std::sync::Arc;

use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::ShaderHash;
use xenos_submitter::{
    Device, Error as VulkanError, FragmentDesc, GraphicsDesc, Layout, LibraryBuilder,
    PipelineCache, PipelineLibrary, PipelinePromise, PipelineSlot, ShaderCode, VertexDesc,
};

use super::key::{FragmentStageKey, PipelineRequest, VertexStageKey};
use super::parts::PipelinePart;
use super::shader_files::ShaderFolders;
use super::stored;
use crate::Result;
use crate::builds::{Builds, Urgency};
use crate::edram::{OutputKey, OutputMerger};

/// What every build needs.
pub(super) struct BuildContext {
    pub device: Arc<Device>,
    pub layout: Layout,
    pub merger: Arc<dyn OutputMerger>,
    pub folders: ShaderFolders,
    /// Whether pipelines are linked from libraries.
    pub links: bool,
    pub warnings: Warnings,
}

/// Gives the workers their jobs.
pub(super) struct PipelineBuilder {
    pub context: Arc<BuildContext>,
    pub builds: Builds,
}

impl PipelineBuilder {
    #[cold]
    pub fn start(
        &self,
        slot: &PipelineSlot,
        parts: &PipelineParts,
        request: &PipelineRequest<'_>,
        urgency: Urgency,
    ) {
        let (device, entries) = (&self.context.device, || stored::entries(request));
        let for_a_job = || (self.context.clone(), parts.clone());
        let keeps_linked = device.workarounds().keep_linked_pipelines;
        // Nothing waits for a stored pipeline, so it gets its best form at once.
        if !self.context.links || urgency == Urgency::Ahead && !keeps_linked {
            let (context, parts) = for_a_job();
            let build = move |promise: &_, cache: &_| parts.build_whole(&context, promise, cache);
            return self.builds.start(urgency, slot.promise(), entries, build);
        }
        if urgency == Urgency::Needed && parts.vertex.library.get().is_none() {
            // So that two workers share the wait. The link finds any failure again.
            let (context, parts) = for_a_job();
            self.builds.try_in_background(urgency, move |cache| {
                Ok(context.vertex_library(cache, &parts.vertex)?.is_some())
            });
        }
        let (context, linked) = for_a_job();
        let link = move |promise: &_, cache: &_| linked.link(&context, promise, cache);
        self.builds.start(urgency, slot.promise(), entries, link);
        if !keeps_linked {
            let ((context, parts), slot) = (for_a_job(), slot.clone());
            self.builds.try_in_background(Urgency::Optimization, move |cache| {
                Ok(slot.wait()? && parts.build_whole(&context, &slot.promise(), cache)?)
            });
        }
    }
}

pub(super) type Built<T> = Result<Option<T>, VulkanError>;

/// Each of these gives `None` if the stage's shader cannot be translated, which has been reported.
impl BuildContext {
    pub fn code<'a, K>(&self, part: &'a PipelinePart<K>) -> Option<ShaderCode<'a>> {
        part.translation.as_ref()?.code(&self.folders, &self.warnings)
    }

    fn vertex_desc<'a>(&self, part: &'a PipelinePart<VertexStageKey>) -> Option<VertexDesc<'a>> {
        Some(part.key.desc(self.code(part)?))
    }

    fn fragment_desc<'a>(
        &self,
        part: &'a PipelinePart<FragmentStageKey>,
    ) -> Option<FragmentDesc<'a>> {
        let code = self.code(part);
        (code.is_some() == part.translation.is_some()).then(|| part.key.desc(code))
    }

    pub fn vertex_library(
        &self,
        cache: &PipelineCache,
        part: &PipelinePart<VertexStageKey>,
    ) -> Built<PipelineLibrary> {
        self.library(cache, part, |builder| Some(builder.vertex(self.vertex_desc(part)?)))
    }

    pub fn fragment_library(
        &self,
        cache: &PipelineCache,
        part: &PipelinePart<FragmentStageKey>,
    ) -> Built<PipelineLibrary> {
        self.library(cache, part, |builder| Some(builder.fragment(self.fragment_desc(part)?)))
    }

    fn library<K>(
        &self,
        cache: &PipelineCache,
        part: &PipelinePart<K>,
        build: impl FnOnce(LibraryBuilder<'_>) -> Option<Result<PipelineLibrary, VulkanError>>,
    ) -> Built<PipelineLibrary> {
        let build = || build(LibraryBuilder::new(&self.device, cache, self.layout)?).transpose();
        part.library.get_or_init(build).clone()
    }
}

/// The parts of one pipeline.
#[derive(Clone)]
pub(super) struct PipelineParts {
    pub vertex: Arc<PipelinePart<VertexStageKey>>,
    pub fragment: Arc<PipelinePart<FragmentStageKey>>,
    pub output: Arc<PipelinePart<OutputKey>>,
}

/// Each of these tells whether it made a pipeline. Without one, the submitter skips the draws.
impl PipelineParts {
    pub fn link(
        &self,
        context: &BuildContext,
        promise: &PipelinePromise,
        cache: &PipelineCache,
    ) -> Result<bool> {
        self.reporting(context, |name| {
            // Another worker may be at the vertex stage, so that comes last.
            let output = context.library(cache, &self.output, |builder| {
                Some(builder.output(context.merger.output_desc(&self.output.key)))
            })?;
            let fragment = context.fragment_library(cache, &self.fragment)?;
            let vertex = context.vertex_library(cache, &self.vertex)?;
            let (Some(vertex), Some(fragment), Some(output)) = (vertex, fragment, output) else {
                return Ok(None);
            };
            promise.link(name, [vertex, fragment, output]).map(Some)
        })
    }

    pub fn build_whole(
        &self,
        context: &BuildContext,
        promise: &PipelinePromise,
        cache: &PipelineCache,
    ) -> Result<bool> {
        self.reporting(context, |name| {
            let stages = (context.vertex_desc(&self.vertex), context.fragment_desc(&self.fragment));
            let (Some(vertex), Some(fragment)) = stages else { return Ok(None) };
            let output = context.merger.output_desc(&self.output.key);
            promise
                .build_graphics(cache, name, &GraphicsDesc { vertex, fragment, output })
                .map(Some)
        })
    }

    /// What the driver refuses is a warning. Anything worse is an error.
    fn reporting(
        &self,
        context: &BuildContext,
        build: impl FnOnce(&str) -> Built<()>,
    ) -> Result<bool> {
        let [vertex, pixel] = [&self.vertex.translation, &self.fragment.translation]
            .map(|stage| stage.as_ref().map_or(ShaderHash(0), |it| it.shader().hash()));
        let name = format!("vs {vertex} ps {pixel}");
        match build(&name) {
            Err(error @ (VulkanError::Vulkan { .. } | VulkanError::Unsupported(_))) => {
                context.warnings.raise(Warning::BadShader, || {
                    format!("the draws of {name} are skipped: {error}")
                });
                Ok(false)
            }
            built => Ok(built?.is_some()),
        }
    }
}

/// From a pipeline's name, those of its vertex and its pixel shader. A helper pass's are its own.
pub fn shader_names(pipeline: &str) -> [&str; 2] {
    let hashes = pipeline.strip_prefix("vs ").and_then(|rest| rest.split_once(" ps "));
    hashes.map_or([pipeline; 2], Into::into)
}

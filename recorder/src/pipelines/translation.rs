//! One translation of a shader, made by the first worker that needs it.

use std::sync::{Arc, OnceLock};

use xenos_emu_gpu::types::ShaderStage;
use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::abi::{EdramOutput, PixelKey, VertexKey};
use xenos_shader_xlate::{
    Shader, ShaderError, translate_interlocked, translate_pixel, translate_vertex,
};
use xenos_submitter::ShaderCode;

use super::shader_files::ShaderFolders;

pub(super) enum VariantKey {
    Vertex(VertexKey),
    /// Without targets in EDRAM, it writes to attachments.
    Pixel(PixelKey, EdramOutput),
}

pub(super) struct Translation {
    shader: Arc<Shader>,
    key: VariantKey,
    spirv: OnceLock<Option<Vec<u32>>>,
}

impl Translation {
    pub fn new(shader: Arc<Shader>, key: VariantKey) -> Self {
        Self { shader, key, spirv: OnceLock::new() }
    }

    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    /// `None` if the shader cannot be translated, which is reported the first time.
    pub fn code(&self, folders: &ShaderFolders, warnings: &Warnings) -> Option<ShaderCode<'_>> {
        let words = self.spirv.get_or_init(|| self.translate(folders, warnings)).as_deref()?;
        // SAFETY: the translator writes valid modules for any key, within the key's features and
        // the one layout. A replacement is code that the user has installed, as a driver is: the
        // setting says that it must be valid too.
        Some(unsafe { ShaderCode::new(words) })
    }

    fn translate(&self, folders: &ShaderFolders, warnings: &Warnings) -> Option<Vec<u32>> {
        let _span = tracing::trace_span!("translate a shader").entered();
        let shader = &*self.shader;
        let translated = match &self.key {
            VariantKey::Vertex(key) => translate_vertex(shader, key),
            VariantKey::Pixel(key, edram) if edram.has_targets() => {
                translate_interlocked(shader, key, edram)
            }
            VariantKey::Pixel(key, _) => translate_pixel(shader, key),
        };
        let report = |cause| report_bad_shader(warnings, shader.stage(), shader.hash().0, &cause);
        let spirv = translated.map_err(report).ok()?;
        folders.replace(shader, &spirv, warnings).or(Some(spirv))
    }
}

pub(crate) fn report_bad_shader(
    warnings: &Warnings,
    stage: ShaderStage,
    hash: u64,
    cause: &ShaderError,
) {
    let stage = ["vertex", "pixel"][stage as usize];
    warnings.raise(Warning::BadShader, || {
        format!("the draws of {stage} shader {hash:016x} are skipped: {cause}")
    });
}

//! One translation of a shader, made by the first worker that needs it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rspirv::dr::Operand;
use rspirv::spirv::ExecutionModel;
use xenos_emu_gpu::types::ShaderStage;
use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::abi::{PixelKey, VertexKey};
use xenos_shader_xlate::{Shader, ShaderError, translate_pixel, translate_vertex};
use xenos_submitter::ShaderCode;
use xxhash_rust::xxh3::xxh3_64;

pub(super) enum VariantKey {
    Vertex(VertexKey),
    Pixel(PixelKey),
}

/// Where translated shaders are written, and where their replacements are looked for.
pub(super) struct ShaderFolders {
    pub dump: Option<PathBuf>,
    pub replacements: Option<PathBuf>,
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
            VariantKey::Pixel(key) => translate_pixel(shader, key),
        };
        let report = |cause| report_bad_shader(warnings, shader.stage(), shader.hash(), &cause);
        let spirv = translated.map_err(report).ok()?;

        let bytes = bytemuck::cast_slice(&spirv);
        let name = format!("{:016x}-{:016x}.spv", shader.hash(), xxh3_64(bytes));
        let warn = |path: &Path, cause: String| {
            warnings.raise(Warning::ShaderFile, || format!("shader file {path:?}: {cause}"));
        };
        if let Some(folder) = &folders.dump {
            let path = folder.join(&name);
            let written =
                std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, bytes));
            written.unwrap_or_else(|error| warn(&path, error.to_string()));
        }
        let path = folders.replacements.as_ref().map(|folder| folder.join(name));
        let replacement = path.filter(|path| path.exists()).and_then(|path| {
            read_spirv(&path, shader.stage())
                .map_err(|cause| warn(&path, format!("{cause}; it is not used")))
                .ok()
        });
        replacement.or(Some(spirv))
    }
}

/// Refuses what is plainly no module for `stage`. It is not a validator.
fn read_spirv(path: &Path, stage: ShaderStage) -> Result<Vec<u32>, Box<dyn std::error::Error>> {
    let words = xenos_submitter::ash::util::read_spv(&mut std::fs::File::open(path)?)?;
    let model = match stage {
        ShaderStage::Vertex => ExecutionModel::Vertex,
        ShaderStage::Pixel => ExecutionModel::Fragment,
    };
    let is_main = |operands: &[Operand]| {
        operands.first() == Some(&model.into()) && operands.get(2) == Some(&"main".into())
    };
    match rspirv::dr::load_words(&words)?.entry_points.iter().any(|it| is_main(&it.operands)) {
        true => Ok(words),
        false => Err(format!("it has no {model:?} entry point named main").into()),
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

//! Translations as files: dumped, and replaced. A file is named `GUESTHASH-SPIRVHASH.spv`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rspirv::dr::Operand;
use rspirv::spirv::ExecutionModel;
use xenos_emu_gpu::types::ShaderStage;
use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::Shader;
use xxhash_rust::xxh3::xxh3_64;

use crate::Settings;

pub(super) struct ShaderFolders {
    dump: Option<PathBuf>,
    replacements: Option<PathBuf>,
    files: OnceLock<Vec<Replacement>>,
}

struct Replacement {
    path: PathBuf,
    guest_hash: u64,
    spirv_hash: u64,
    /// Whether it has been used, or reported as out of date.
    is_accounted_for: AtomicBool,
}

fn warn(warnings: &Warnings, path: &Path, cause: impl std::fmt::Display) {
    warnings.raise(Warning::ShaderFile, || format!("shader file {path:?}: {cause}"));
}

impl ShaderFolders {
    pub fn new(settings: &Settings) -> Self {
        let (dump, replacements) =
            (settings.shader_dump_folder.clone(), settings.shader_folder.clone());
        Self { dump, replacements, files: OnceLock::new() }
    }

    /// Dumps a translation, and gives what is to be used in its place, if anything.
    pub fn replace(&self, shader: &Shader, spirv: &[u32], warnings: &Warnings) -> Option<Vec<u32>> {
        let bytes = bytemuck::cast_slice(spirv);
        let spirv_hash = xxh3_64(bytes);
        let name = format!("{}-{spirv_hash:016x}.spv", shader.hash());
        if let Some(folder) = &self.dump {
            let path = folder.join(&name);
            let written =
                std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, bytes));
            written.unwrap_or_else(|error| warn(warnings, &path, error));
        }
        let folder = self.replacements.as_ref()?;
        let hashes = [shader.hash().0, shader.program_hash()];
        let files = self.files.get_or_init(|| list(folder, warnings));
        let its_own = files.iter().filter(|file| hashes.contains(&file.guest_hash));
        let Some(file) = its_own.clone().find(|file| file.spirv_hash == spirv_hash) else {
            for file in its_own.filter(|file| !file.is_accounted_for.swap(true, Relaxed)) {
                let cause = format!(
                    "it no longer matches the shader's translation, which is {name}, and is not used \
                     for it; it was made for another release, device, setting or variant"
                );
                warn(warnings, &file.path, cause);
            }
            return None;
        };
        file.is_accounted_for.store(true, Relaxed);
        let report = |cause| warn(warnings, &file.path, format!("{cause}; it is not used"));
        read_spirv(&file.path, shader.stage()).map_err(report).ok()
    }
}

fn list(folder: &Path, warnings: &Warnings) -> Vec<Replacement> {
    let replacement = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.to_lowercase();
        let (guest, spirv) = name.strip_suffix(".spv")?.split_once('-')?;
        let [guest_hash, spirv_hash] =
            [guest, spirv].map(|digits| u64::from_str_radix(digits, 16).ok());
        Some(Replacement {
            path,
            guest_hash: guest_hash?,
            spirv_hash: spirv_hash?,
            is_accounted_for: false.into(),
        })
    };
    let entries = std::fs::read_dir(folder).map_err(|error| warn(warnings, folder, error));
    entries.into_iter().flatten().filter_map(|entry| replacement(entry.ok()?.path())).collect()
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

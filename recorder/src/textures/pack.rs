//! A folder of files that replace guest textures, each named for the contents that it replaces.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ahash::{HashMap, HashSet};
use xenos_emu_gpu::texture::file::{FileError, MAX_FILE_BYTES, TextureFile, TextureName};
use xenos_emu_gpu::texture::{Dimension, Swizzle, TextureLayout};
use xenos_emu_gpu::warnings::Warning;
use xenos_submitter::ImageRegion;
use xenos_submitter::vk;

use super::host_format::HostFormat;
use super::image::{HostImage, Plan};
use super::request::Form;
use super::source::Source;
use crate::gpu::Gpu;
use crate::memory::Mirror;
use crate::{Error, Result};

/// Why a file does not replace its texture.
#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("it must be a cube, a volume or a stack of as many layers just where the original is")]
    Shape,
    #[error("the device cannot sample its format at its size")]
    Device,
}

#[derive(Default)]
pub(super) struct Pack {
    /// By hash.
    files: HashMap<u64, (TextureName, PathBuf)>,
    /// The sizes of the textures that they replace.
    sizes: HashSet<[u32; 2]>,
}

impl Pack {
    /// Lists the folder and those inside it. Files are read when their texture appears.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let mut pack = Self::default();
        if let Some(folder) = folder {
            pack.add_folder(folder).map_err(|error| {
                Error::input(format!("cannot read the texture pack {}: {error}", folder.display()))
            })?;
        }
        Ok(pack)
    }

    /// Of two files for one texture, the one that sorts last wins.
    fn add_folder(&mut self, folder: &Path) -> io::Result<()> {
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                self.add_folder(&path)?;
            } else if let Some(name) = name_of(&path) {
                self.sizes.insert(name.size);
                self.files.insert(name.hash, (name, path));
            }
        }
        Ok(())
    }

    /// The file for what the texture now holds, if there is one.
    pub fn find(
        &self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        source: &Source,
    ) -> Result<Option<TextureName>> {
        let ([width, height, _], key, base) = (source.size(), source.key, source.extents[0]);
        let can_be_replaced = self.sizes.contains(&[width, height])
            && key.form == Form::Whole
            && key.needs.swizzle.is_none_or(|swizzle| swizzle == Swizzle::IDENTITY)
            && !mirror.is_gpu_written(base);
        if !can_be_replaced {
            return Ok(None);
        }
        // This arms the write watch, so that a change after the hash is heard of.
        mirror.require(gpu, base)?;
        let layout = TextureLayout::of(&key.storage).ok();
        let name = layout.and_then(|layout| TextureName::of(&key.storage, &layout, mirror.guest()));
        Ok(name.and_then(|name| self.files.get(&name.hash)).map(|file| file.0))
    }

    /// Uploads the replacement that was found for `source`. A bad file is reported once, and
    /// forgotten.
    pub fn load(&mut self, gpu: &mut Gpu, source: &mut Source) -> Result<Option<HostImage>> {
        let found = source.contents.replacement.and_then(|name| self.files.get(&name.hash));
        let Some((name, path)) = found.cloned() else {
            return Ok(None);
        };
        let (file, plan) = match read(&path).and_then(|file| plan(gpu, source, name, file)) {
            Ok(usable) => usable,
            Err(cause) => {
                gpu.warnings.raise(Warning::BadTexturePack, || {
                    format!("{} does not replace its texture: {cause}", path.display())
                });
                self.files.remove(&name.hash);
                source.contents.replacement = None;
                return Ok(None);
            }
        };
        let host = HostImage::new(gpu, plan, &source.name())?;
        for (level, texels) in (0..).zip(&file.levels) {
            let region = ImageRegion::level(host.image(), level);
            gpu.encoder.upload_image(host.image(), &region)?.copy_from_slice(texels);
        }
        Ok(Some(host))
    }
}

fn name_of(path: &Path) -> Option<TextureName> {
    let extension = path.extension()?.to_ascii_lowercase();
    let is_texture = (extension == "dds" || extension == "ktx2") && path.is_file();
    TextureName::parse(path.file_stem()?.to_str()?).filter(|_| is_texture)
}

fn read(path: &Path) -> Result<TextureFile, Unusable> {
    let mut file = File::open(path)?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(FileError::TooLarge.into());
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(TextureFile::parse(&bytes)?)
}

fn plan(
    gpu: &Gpu,
    source: &Source,
    name: TextureName,
    file: TextureFile,
) -> Result<(TextureFile, Plan), Unusable> {
    let (shape, info) = (file.shape, source.key.storage.format().info());
    let layers_match = shape.dimension == Dimension::D3 || shape.size[2] == source.size()[2];
    if shape.dimension != source.dimension().max(Dimension::D2) || !layers_match {
        return Err(Unusable::Shape);
    }
    let in_file = name.reorder([0, 1, 2, 3]);
    let channels = [0, 1, 2, 3].map(|c| in_file[info.stored_component(c)]);
    let channels = channels.map(|channel: u8| channel.min(shape.format.components - 1));
    let host = HostFormat::plain(vk::Format::from_raw(shape.format.vulkan()), channels);
    let levels = file.levels.len() as u32;
    let plan = Plan::filled_once(&gpu.device, host, shape.dimension, shape.size, levels);
    let can_reorder = gpu.device.capabilities().view_swizzle || channels == [0, 1, 2, 3];
    if can_reorder && plan.fits(&gpu.device) { Ok((file, plan)) } else { Err(Unusable::Device) }
}

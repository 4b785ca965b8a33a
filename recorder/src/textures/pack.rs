//! A folder of files that replace guest textures, each named for the contents that it replaces.

use std::fmt::Display;
use std::path::Path;

use ahash::{HashMap, HashSet};
use xenos_emu_gpu::texture::file::{FileError, PackFile, PackListing, TextureFile, TextureName};
use xenos_emu_gpu::texture::{Sign, Swizzle, TextureLayout};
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
    File(#[from] FileError),
    #[error("the device cannot sample its format at its size")]
    Device,
    #[error("a draw reads it as a slice, or folded into rows, and gets the original")]
    Form,
    #[error("a draw reads it with a swizzle that must be in its texels, and gets the original")]
    Swizzle,
}

#[derive(Default)]
pub(super) struct Pack {
    /// By hash.
    files: HashMap<u64, PackFile>,
    /// The sizes of the textures that they replace.
    sizes: HashSet<[u32; 2]>,
}

impl Pack {
    /// Lists the folder of the settings, if any. Files are read when their texture appears.
    pub fn open(gpu: &Gpu) -> Result<Self> {
        let Some(folder) = &gpu.settings.texture_pack else { return Ok(Self::default()) };
        let PackListing { files, left_out } = PackListing::of(folder).map_err(|error| {
            Error::input(format!("cannot read the texture pack {}: {error}", folder.display()))
        })?;
        left_out.iter().for_each(|(path, cause)| report(gpu, path, cause));
        let sizes = files.values().map(|file| file.name.size).collect();
        Ok(Self { files: files.into_iter().collect(), sizes })
    }

    /// The file for what the texture now holds, if there is one.
    pub fn find(
        &self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        source: &Source,
    ) -> Result<Option<TextureName>> {
        let (key, base) = (source.key, source.extents[0]);
        let [width, height, _] = key.storage.size();
        if !self.sizes.contains(&[width, height]) || mirror.is_gpu_written(base) {
            return Ok(None);
        }
        // This arms the write watch, so that a change after the hash is heard of.
        mirror.require(gpu, base)?;
        let layout = TextureLayout::of(&key.storage).ok();
        let name = layout.and_then(|layout| TextureName::of(&key.storage, &layout, mirror.guest()));
        let Some(file) = name.and_then(|name| self.files.get(&name.hash)) else { return Ok(None) };
        let obstacle = match key.needs.swizzle {
            _ if key.form != Form::Whole => Unusable::Form,
            Some(swizzle) if swizzle != Swizzle::IDENTITY => Unusable::Swizzle,
            _ => return Ok(Some(file.name)),
        };
        report(gpu, &file.path, &obstacle);
        Ok(None)
    }

    /// Uploads the replacement that was found for `source`. A bad file is reported once, and
    /// forgotten.
    pub fn load(&mut self, gpu: &mut Gpu, source: &mut Source) -> Result<Option<HostImage>> {
        let found = source.contents.replacement.and_then(|name| self.files.get(&name.hash));
        let Some(found) = found.cloned() else {
            return Ok(None);
        };
        let (file, plan) = match read(gpu, source, &found) {
            Ok(usable) => usable,
            Err(cause) => {
                report(gpu, &found.path, &cause);
                self.files.remove(&found.name.hash);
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

fn report(gpu: &Gpu, path: &Path, cause: &dyn Display) {
    let text = || format!("{} does not replace its texture: {cause}", path.display());
    gpu.warnings.raise(Warning::BadTexturePack, text);
}

fn read(gpu: &Gpu, source: &Source, found: &PackFile) -> Result<(TextureFile, Plan), Unusable> {
    let sign =
        |c: u8| if source.key.needs.signed >> c & 1 != 0 { Sign::Signed } else { Sign::Unsigned };
    let file = found.read(&source.key.storage.with_signs([0, 1, 2, 3].map(sign)))?;
    let (name, shape, info) = (found.name, file.shape, source.key.storage.format().info());
    let in_file = name.reorder([0, 1, 2, 3]);
    let channels = [0, 1, 2, 3].map(|c| in_file[info.stored_component(c)]);
    let channels = channels.map(|channel: u8| channel.min(shape.format.components - 1));
    let host = HostFormat::plain(vk::Format::from_raw(shape.format.vulkan()), channels);
    let levels = file.levels.len() as u32;
    let plan = Plan::filled_once(&gpu.device, host, shape.dimension, shape.size, levels);
    let can_reorder = gpu.device.capabilities().view_swizzle || channels == [0, 1, 2, 3];
    if can_reorder && plan.fits(&gpu.device) { Ok((file, plan)) } else { Err(Unusable::Device) }
}

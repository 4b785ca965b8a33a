//! The files of a texture pack.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{FileError, FileShape, MAX_FILE_BYTES, TextureFile, TextureName};
use crate::texture::layout::shrink;
use crate::texture::{Dimension, TextureFetch};

/// What a folder and those inside it hold. No file has been read yet.
#[derive(Debug, Default)]
pub struct PackListing {
    /// By hash.
    pub files: HashMap<u64, PackFile>,
    /// The files that will never be read, and why.
    pub left_out: Vec<(PathBuf, LeftOut)>,
}

/// A file that is named for a texture.
#[derive(Clone, Debug)]
pub struct PackFile {
    /// What its name says.
    pub name: TextureName,
    /// Where it is.
    pub path: PathBuf,
}

/// Why a file is never read.
#[derive(Debug, thiserror::Error)]
pub enum LeftOut {
    /// It is some other kind of file.
    #[error("its name does not end in .png, .dds or .ktx2")]
    Extension,
    /// It names no texture.
    #[error("its name does not start with v1-HASH-WIDTHxHEIGHT, as that of a dump does")]
    Name,
    /// It is a broken link, a link to a folder, or a device.
    #[error("it is not a file, nor a link to one")]
    NotAFile,
    /// Another file wins.
    #[error("{} replaces the same texture", .0.display())]
    Overridden(PathBuf),
}

impl PackListing {
    /// Lists a pack.
    pub fn of(folder: &Path) -> io::Result<Self> {
        let mut listing = Self::default();
        listing.add_folder(folder, false)?;
        Ok(listing)
    }

    /// Hidden files, such as those of version control, are left out without a word.
    fn add_folder(&mut self, folder: &Path, is_hidden: bool) -> io::Result<()> {
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let is_hidden = is_hidden || entry.file_name().as_encoded_bytes().starts_with(b".");
            if entry.file_type()?.is_dir() {
                self.add_folder(&entry.path(), is_hidden)?;
                continue;
            }
            match PackFile::at(entry.path()) {
                Ok(file) => self.add(file),
                Err(_) if is_hidden => {}
                Err(cause) => self.left_out.push((entry.path(), cause)),
            }
        }
        Ok(())
    }

    /// Of two files for one texture the later wins, unless only it is a PNG: that is likely to be
    /// what the other was made from.
    fn add(&mut self, mut file: PackFile) {
        if let Some(mut loser) = self.files.remove(&file.name.hash) {
            if has_extension(&file.path, "png") && !has_extension(&loser.path, "png") {
                std::mem::swap(&mut file, &mut loser);
            }
            self.left_out.push((loser.path, LeftOut::Overridden(file.path.clone())));
        }
        self.files.insert(file.name.hash, file);
    }
}

impl PackFile {
    fn at(path: PathBuf) -> Result<Self, LeftOut> {
        if !path.is_file() {
            return Err(LeftOut::NotAFile);
        }
        if !["png", "dds", "ktx2"].iter().any(|extension| has_extension(&path, extension)) {
            return Err(LeftOut::Extension);
        }
        let name = path.file_stem().and_then(|stem| TextureName::parse(&stem.to_string_lossy()));
        Ok(Self { name: name.ok_or(LeftOut::Name)?, path })
    }

    /// Reads it as the replacement of `original`.
    pub fn read(&self, original: &TextureFetch) -> Result<TextureFile, FileError> {
        let mut file = File::open(&self.path)?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(FileError::TooLarge);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let original = original.with_signs(self.name.reorder(original.signs()));
        let mut file = TextureFile::parse(&bytes, &original)?;
        let (dimension, layers) = (file.shape.dimension, file.shape.size[2]);
        let fits = dimension == original.dimension().max(Dimension::D2)
            && (dimension == Dimension::D3 || layers == original.size()[2]);
        file.levels.truncate(useful_levels(&file.shape, &original));
        if fits { Ok(file) } else { Err(FileError::Shape) }
    }
}

/// A title may stop short of the smallest mips. A file stops at the same size, or the same level.
fn useful_levels(shape: &FileShape, original: &TextureFetch) -> usize {
    let smallest = shrink(original.dimension(), original.size(), original.max_level());
    let is_larger =
        |level: &u32| shape.level_size(*level).iter().zip(smallest).any(|(a, b)| *a > b);
    (0..shape.most_levels()).take_while(is_larger).count().max(original.max_level() as usize) + 1
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

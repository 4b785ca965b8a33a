//! Textures as files: what `xenos-replay textures` dumps, and what a texture pack holds.

mod dds;
mod formats;
mod ktx;
mod masks;
mod name;
mod pack;
mod png;

pub use formats::FileFormat;
pub use name::TextureName;
pub use pack::{LeftOut, PackFile, PackListing};
pub use png::png_sheet;

use super::{Dimension, Sign, TextureFetch, TextureLayout};
use crate::memory::GuestMemory;

/// The most bytes that a file, and the texels in it, may take.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// Why a file cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It cannot be opened or read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It starts with none of the signatures.
    #[error("it is not a PNG, DDS or KTX2 file")]
    UnknownKind,
    /// The PNG is damaged.
    #[error("bad PNG: {0}")]
    Png(#[from] ::png::DecodingError),
    /// The texture does not fit in a PNG.
    #[error(transparent)]
    PngEncoding(#[from] ::png::EncodingError),
    /// The DDS header is wrong.
    #[error("bad DDS header: {0}")]
    Dds(#[from] ddsfile::Error),
    /// The KTX2 header is wrong.
    #[error("bad KTX2 header: {0}")]
    Ktx(#[from] ktx2::ParseError),
    /// It is well formed, but uses something that a pack may not.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The header promises more levels than the size has, or no texels.
    #[error("its size and its count of levels are impossible")]
    BadSize,
    /// It is past [`MAX_FILE_BYTES`].
    #[error("it holds more than {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    /// It holds fewer texels than its header promises.
    #[error("level {0} is cut short or damaged")]
    Damaged(u32),
    /// It cannot stand in for its texture.
    #[error("it must be a cube, a volume or a stack of as many layers just where the original is")]
    Shape,
}

/// The format and the extent of a file's texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileShape {
    /// The format of every level.
    pub format: &'static FileFormat,
    /// Never 1D: a row is an image of height 1.
    pub dimension: Dimension,
    /// The first level's texels across and down, and its slices, layers or faces.
    pub size: [u32; 3],
}

impl FileShape {
    /// Texels across and down, and slices, layers or faces.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        super::layout::shrink(self.dimension, self.size, level)
    }

    /// The bytes of a level, with all its layers.
    fn level_bytes(&self, level: u32) -> usize {
        let ([width, height, depth], side) = (self.level_size(level), self.format.block_side);
        let factors = [width.div_ceil(side), height.div_ceil(side), depth, self.format.block_bytes];
        factors.iter().fold(1, |bytes: usize, &factor| bytes.saturating_mul(factor as usize))
    }

    /// The levels down to a single texel.
    fn most_levels(&self) -> u32 {
        let [width, height, depth] = self.size;
        let depth = if self.dimension == Dimension::D3 { depth } else { 1 };
        width.max(height).max(depth).max(1).ilog2() + 1
    }

    /// Refuses a header before anything is allocated for it.
    fn check(&self, levels: u32) -> Result<(), FileError> {
        if self.size.contains(&0) || levels > self.most_levels() {
            return Err(FileError::BadSize);
        }
        let bytes = (0..levels).map(|level| self.level_bytes(level)).fold(0, usize::saturating_add);
        if bytes as u64 > MAX_FILE_BYTES { Err(FileError::TooLarge) } else { Ok(()) }
    }
}

/// The contents of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextureFile {
    /// What the levels hold.
    pub shape: FileShape,
    /// At least one level, largest first; each holds its layers in order, with no padding.
    pub levels: Vec<Vec<u8>>,
}

impl TextureFile {
    /// Reads a PNG, DDS or KTX2 file. The texture that it replaces, with its signs in the order of
    /// the file's components, settles what the file leaves open.
    pub fn parse(bytes: &[u8], original: &TextureFetch) -> Result<Self, FileError> {
        if bytes.starts_with(png::MAGIC) {
            png::parse(bytes, original)
        } else if bytes.starts_with(b"DDS ") {
            dds::parse(bytes, original.format().info().components())
        } else if bytes.starts_with(&ktx2::MAGIC) {
            ktx::parse(bytes)
        } else {
            Err(FileError::UnknownKind)
        }
    }

    /// Copies a guest texture without loss: DXT blocks as they are, and other texels as 8-bit
    /// fractions where that is exact, otherwise as floats.
    pub fn of_guest(
        fetch: &TextureFetch,
        layout: &TextureLayout,
        memory: &GuestMemory,
        name: TextureName,
    ) -> Self {
        let (info, signed) = (fetch.format().info(), fetch.signs().map(|s| s == Sign::Signed));
        let is_unsigned = !signed.contains(&true);
        let compressed = FileFormat::of_blocks(info.encoding).filter(|_| is_unsigned);
        let fits_bytes =
            is_unsigned && (0..4).all(|component| 8u32.is_multiple_of(info.width(component)));
        let format =
            compressed.unwrap_or(if fits_bytes { formats::BYTES } else { formats::FLOATS });
        let levels = layout.levels.iter().map(|level| {
            let blocks = layout.read_blocks(level, memory);
            if compressed.is_some() {
                return blocks;
            }
            let values = info.texels(level, &blocks, signed).flat_map(|t| name.reorder(t));
            if fits_bytes {
                values.map(|value| (value * 255.0).round() as u8).collect()
            } else {
                values.flat_map(f32::to_le_bytes).collect()
            }
        });
        let dimension = fetch.dimension().max(Dimension::D2);
        let shape = FileShape { format, dimension, size: layout.levels[0].size };
        Self { shape, levels: levels.collect() }
    }

    /// The bytes of a DDS file.
    pub fn to_dds(&self) -> Result<Vec<u8>, FileError> {
        dds::write(self)
    }

    /// The bytes of a KTX2 file.
    pub fn to_ktx2(&self) -> Result<Vec<u8>, FileError> {
        ktx::write(self)
    }
}

#[cfg(test)]
mod tests;

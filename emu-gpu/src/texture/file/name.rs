//! Names for textures that depend only on their contents. Packs rely on them: a change to the hash
//! needs a new version in [`PREFIX`], beside this one.

use xxhash_rust::xxh3::Xxh3;

use crate::memory::GuestMemory;
use crate::texture::{Dimension, Swizzle, TextureFetch, TextureLayout};

const PREFIX: &str = "v1-";
const BGR: &str = "-bgr";
/// Those of the largest 2D texture. Rows can overlap, so memory does not bound a texture's size.
const MAX_TEXELS: u64 = 8192 * 8192;

/// What a file's name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureName {
    /// XXH3 of the shape, the format and the base level's blocks. The address, the tiling, the
    /// byte order, the mips and the sampler play no part.
    pub hash: u64,
    /// The original's width and height, which spare the hashing of textures of other sizes.
    pub size: [u32; 2],
    /// Whether the file's red and blue are the guest's z and x, so that it looks right in an editor.
    pub bgr: bool,
}

impl TextureName {
    /// The name of a guest texture, unless its base level is missing or absurdly large.
    pub fn of(fetch: &TextureFetch, layout: &TextureLayout, memory: &GuestMemory) -> Option<Self> {
        let texels: u64 = fetch.size().map(u64::from).iter().product();
        let base = layout.levels.first().filter(|base| base.index == 0 && texels <= MAX_TEXELS)?;
        let [width, height, depth] = base.size;
        let shape = [fetch.dimension() as u32, fetch.format().base() as u32, width, height, depth];
        let mut hasher = Xxh3::new();
        hasher.update(shape.map(u32::to_le_bytes).as_flattened());
        hasher.update(&layout.read_blocks(base, memory));
        Some(Self { hash: hasher.digest(), size: [width, height], bgr: is_bgr(fetch) })
    }

    /// Reads a file's name without its extension. What follows the height, up to the mark of
    /// the order, is free text.
    pub fn parse(stem: &str) -> Option<Self> {
        let mut parts = stem.strip_prefix(PREFIX)?.split(['-', 'x']);
        let hash = u64::from_str_radix(parts.next()?, 16).ok()?;
        let mut length = || parts.next()?.parse().ok();
        Some(Self { hash, size: [length()?, length()?], bgr: stem.ends_with(BGR) })
    }

    /// The name of the dump of `fetch`, without an extension.
    pub fn stem(&self, fetch: &TextureFetch) -> String {
        let [width, height, depth] = fetch.size();
        let extent = match fetch.dimension() {
            Dimension::Cube => "-cube".into(),
            _ if depth > 1 => format!("x{depth}"),
            _ => String::new(),
        };
        let (format, order) = (fetch.format().base().name(), if self.bgr { BGR } else { "" });
        format!("{PREFIX}{:016x}-{width}x{height}{extent}-{format}{order}", self.hash)
    }

    /// Puts a texel of the guest in the order of a file with this name, or the other way round.
    pub fn reorder<T>(&self, [x, y, z, w]: [T; 4]) -> [T; 4] {
        if self.bgr { [z, y, x, w] } else { [x, y, z, w] }
    }
}

/// Direct3D's ARGB formats keep blue in x. Compressed blocks cannot be reordered.
fn is_bgr(fetch: &TextureFetch) -> bool {
    let info = fetch.format().info();
    let swapped = fetch.swizzle().starts_with(&[Swizzle::Z, Swizzle::Y, Swizzle::X]);
    swapped && info.components() >= 3 && !info.is_block_compressed()
}

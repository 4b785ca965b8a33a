//! The guest's side of a cached texture: where its levels lie, and what they hold.

use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::texture::file::TextureName;
use xenos_emu_gpu::texture::{
    Dimension, Encoding, LayoutError, Level, TextureFetch, TextureLayout,
};
use xenos_shader_xlate::abi::FOLDED_WIDTH;

use super::image::MAX_IMAGE_BYTES;
use super::pack::Pack;
use super::request::{Form, GuestKey};
use super::stale::TrackedLevel;
use crate::Result;
use crate::gpu::Gpu;
use crate::memory::{BitSet, Mirror};

/// Why a texture gets no image.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error("the faces of a cube must be square")]
    OblongCube,
    #[error("it is past the limit of {} MiB, or a limit of the device", MAX_IMAGE_BYTES >> 20)]
    TooLarge,
    #[error("the textures of one draw are far past texture_budget_mib")]
    NoRoom,
}

/// What, in a texture's memory, decides the kind of image that it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Contents {
    /// A scaled resolve has left more pixels there than the guest's texels hold.
    pub scaled: bool,
    /// It may hold half floats above 65504.
    pub beyond_half: bool,
    /// The file of the texture pack that replaces it.
    pub replacement: Option<TextureName>,
}

impl Contents {
    pub fn of(
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        source: &Source,
        beyond_half: &BitSet,
        pack: &Pack,
    ) -> Result<Self> {
        Ok(Self {
            scaled: source.can_be_resolved_to()
                && source.extents.iter().any(|&extent| mirror.has_scaled_resolve(extent)),
            beyond_half: source.holds_halves()
                && source.extents.iter().any(|extent| beyond_half.any(extent.pages())),
            replacement: pack.find(gpu, mirror, source)?,
        })
    }
}

pub(super) struct Source {
    pub key: GuestKey,
    /// The levels that the image holds, as it holds them.
    pub levels: Vec<TrackedLevel>,
    /// The memory of the first level, and that of the others.
    pub extents: [GuestRange; 2],
    pub contents: Contents,
    /// Whether any band of any level is.
    pub stale: bool,
}

impl Source {
    pub fn of(key: GuestKey) -> Result<Self, Refusal> {
        let [width, height, _] = key.storage.size();
        if key.storage.dimension() == Dimension::Cube && width != height {
            return Err(Refusal::OblongCube);
        }
        let mut levels = TextureLayout::of(&key.storage)?.levels;
        match key.form {
            Form::Whole => {}
            Form::FirstSlice => levels.retain(|level| level.index <= width.max(height).ilog2()),
            Form::Folded => levels.retain(|level| level.index == 0),
        }
        let levels: Vec<_> = levels.into_iter().map(|level| arrange(level, key)).collect();
        let (first, others) = levels.split_first().ok_or(LayoutError::NoAddress)?;
        let others = others.iter().map(|level| level.range).reduce(|all, range| GuestRange {
            start: all.start.min(range.start),
            end: all.end.max(range.end),
        });
        let extents = [first.range, others.unwrap_or(GuestRange::EMPTY)];
        Ok(Self { key, levels, extents, contents: Contents::default(), stale: true })
    }

    /// The guest texels of the image's level 0: across, down, and slices or layers.
    pub fn size(&self) -> [u32; 3] {
        let [width, height, depth] = self.key.storage.size();
        match self.key.form {
            Form::Whole => [width, height, depth],
            Form::FirstSlice => [width, height, 1],
            Form::Folded => self.levels[0].level.size,
        }
    }

    /// How the image's texels are arranged.
    pub fn dimension(&self) -> Dimension {
        if self.key.form == Form::Whole { self.key.storage.dimension() } else { Dimension::D2 }
    }

    /// Resolves write only tiled texels.
    pub fn can_be_resolved_to(&self) -> bool {
        self.key.storage.tiled() && self.key.storage.format().info().block_width == 1
    }

    pub fn holds_halves(&self) -> bool {
        let info = self.key.storage.format().info();
        info.encoding == Encoding::Float && info.width(0) == 16
    }

    pub fn name(&self) -> String {
        describe(&self.key.storage)
    }

    pub fn mark_fresh(&mut self) {
        self.levels.iter_mut().for_each(TrackedLevel::mark_fresh);
        self.stale = false;
    }

    /// Marks what `changed` touches, except one layer of the level at one index.
    pub fn mark(&mut self, changed: GuestRange, spared: Option<(usize, u32)>) -> bool {
        let mut marked = false;
        for (index, level) in self.levels.iter_mut().enumerate() {
            let layer = spared.filter(|spared| spared.0 == index).map(|spared| spared.1);
            marked |= level.mark(changed, layer);
        }
        self.stale |= marked;
        marked
    }
}

fn arrange(mut level: Level, key: GuestKey) -> TrackedLevel {
    if key.form == Form::FirstSlice {
        (level.size[2], level.blocks[2]) = (1, 1);
    }
    let range = level.range();
    if key.form == Form::Folded {
        let rows = level.size[0].div_ceil(FOLDED_WIDTH);
        level.surface.pitch = FOLDED_WIDTH / key.storage.format().info().block_width;
        (level.size, level.blocks) = ([FOLDED_WIDTH, rows, 1], [level.surface.pitch, rows, 1]);
    }
    TrackedLevel::new(level, range)
}

/// A texture in a few words, for warnings and debuggers.
pub(super) fn describe(fetch: &TextureFetch) -> String {
    let ([width, height, depth], format) = (fetch.size(), fetch.format().name());
    format!("the {width}x{height}x{depth} {format} texture at {:#010x}", fetch.base_address())
}

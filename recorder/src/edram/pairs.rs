//! The two tiles that hold the same 64-bit samples. Other views can take one and leave the other.

use std::ops::Range;

use xenos_emu_gpu::edram::{GuestRect, Storage, TILE_COUNT, View};
use xenos_submitter::vk::ColorComponentFlags as Components;

use super::images::{EdramImages, all_tiles};
use super::targets::Role;
use crate::Result;
use crate::gpu::Gpu;

/// The words of each sample that some tiles hold. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Words {
    All,
    Low,
    High,
}

impl Words {
    pub const fn from_bits(bits: u8) -> Self {
        [Self::All, Self::Low, Self::High][bits as usize % 3]
    }

    pub const fn into_bits(self) -> u8 {
        self as u8
    }

    /// Cuts a span where it holds one tile of a pair: at its start, and at its end.
    pub fn split(view: View, span: Range<u32>) -> impl Iterator<Item = (Range<u32>, Self)> {
        let (words, Range { start, end }) = (view.storage.words(), span);
        let first_whole = start.next_multiple_of(words).min(end);
        let last_whole = (end - end % words).max(first_whole);
        let parts = [start..first_whole, first_whole..last_whole, last_whole..end];
        let parts = parts.into_iter().zip([Self::Low, Self::All, Self::High]);
        parts.filter(|(part, _)| !part.is_empty())
    }

    /// The components of a colour that they hold.
    pub fn components(self, storage: Storage) -> Components {
        let low = match storage.has_four_components() {
            true => Components::R | Components::G,
            false => Components::R,
        };
        match self {
            Self::All => Components::RGBA,
            Self::Low => low,
            Self::High => Components::RGBA & !low,
        }
    }
}

impl EdramImages {
    /// Gives both tiles of each pair under `rect` to one image, so that a pass can read them.
    pub(super) fn join_pairs(&mut self, gpu: &mut Gpu, view: View, rect: GuestRect) -> Result<()> {
        let runs = view.spans(rect, u32::MAX).flat_map(|span| self.owners.runs(view.base(), span));
        let seconds = runs.map(|(run, _)| run.start).filter(|start| start % 2 == 1);
        let tiles = seconds.flat_map(|second| [second - 1, second]);
        let tiles: Vec<_> = tiles.map(|tile| (view.base() + tile) % TILE_COUNT).collect();
        let Some(last) = tiles.iter().max() else { return Ok(()) };
        let rows = all_tiles().extent(last + 1).bottom;
        let keeper = self.targets.obtain(gpu, all_tiles(), Role::Drawn, rows)?;
        self.claim(gpu, keeper, tiles.iter().map(|&tile| tile..tile + 1))
    }
}

//! Which bands of rows of one level no longer match guest memory.

use std::ops::Range;

use xenos_emu_gpu::edram::GuestRect;
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::texture::{Level, TILE_BLOCKS};

/// A box of a level: some rows of blocks, in some layers or slices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub rows: Range<u32>,
    pub layers: Range<u32>,
}

impl Piece {
    /// Two pieces that make up this one, unless it is a single row.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let split = |r: &Range<u32>| {
            let middle = r.start.midpoint(r.end);
            (r.len() > 1).then_some([r.start..middle, middle..r.end])
        };
        let by_layer = split(&self.layers).map(|h| h.map(|layers| Self { layers, ..self.clone() }));
        by_layer.or_else(|| Some(split(&self.rows)?.map(|rows| Self { rows, ..self.clone() })))
    }
}

/// A level of a cached texture, with one bit for each band of each layer.
pub(super) struct TrackedLevel {
    pub level: Level,
    /// The memory that holds its texels.
    pub range: GuestRange,
    band_rows: u32,
    stale: Box<[u64]>,
}

impl TrackedLevel {
    /// Starts with everything stale.
    pub fn new(level: Level, range: GuestRange) -> Self {
        let band_rows = level.blocks[1].div_ceil(u64::BITS).next_multiple_of(TILE_BLOCKS);
        let stale = vec![0; level.blocks[2] as usize].into();
        let mut tracked = Self { level, range, band_rows, stale };
        let all = bits(0..tracked.bands());
        tracked.stale.fill(all);
        tracked
    }

    pub fn range_of(&self, piece: &Piece) -> GuestRange {
        self.level.range_of(piece.rows.clone(), piece.layers.clone()).intersection(self.range)
    }

    /// Marks the bands that `changed` touches, except in the layer `spared`. True if it marked any.
    pub fn mark(&mut self, changed: GuestRange, spared: Option<u32>) -> bool {
        if !changed.overlaps(self.range) {
            return false;
        }
        let mut marked = false;
        for layer in (0..self.level.blocks[2]).filter(|&layer| Some(layer) != spared) {
            let touches = |bands: Range<u32>| {
                self.range_of(&self.piece(bands, layer..layer + 1)).overlaps(changed)
            };
            let known = self.stale[layer as usize];
            if known == bits(0..self.bands()) || !touches(0..self.bands()) {
                continue;
            }
            let touched = (0..self.bands()).filter(|&band| touches(band..band + 1));
            self.stale[layer as usize] = touched.fold(known, |mask, band| mask | 1 << band);
            marked |= self.stale[layer as usize] != known;
        }
        marked
    }

    /// Notes that some blocks of a layer were written in another way than by a load.
    pub fn refreshed(&mut self, rect: GuestRect, layer: u32) {
        let [across, down, _] = self.level.blocks;
        let end = if rect.bottom >= down { self.bands() } else { rect.bottom / self.band_rows };
        if rect.width() >= across {
            self.stale[layer as usize] &= !bits(rect.top.div_ceil(self.band_rows)..end);
        }
    }

    pub fn mark_fresh(&mut self) {
        self.stale.fill(0);
    }

    /// What is stale, in few boxes.
    pub fn stale_pieces(&self, mut each: impl FnMut(Piece)) {
        let mut layer = 0;
        for alike in self.stale.chunk_by(u64::eq) {
            let (mut bands, layers) = (alike[0], layer..layer + alike.len() as u32);
            while bands != 0 {
                let first = bands.trailing_zeros();
                let run = first..first + (bands >> first).trailing_ones();
                bands &= !bits(run.clone());
                each(self.piece(run, layers.clone()));
            }
            layer = layers.end;
        }
    }

    fn bands(&self) -> u32 {
        self.level.blocks[1].div_ceil(self.band_rows)
    }

    fn piece(&self, bands: Range<u32>, layers: Range<u32>) -> Piece {
        let end = (bands.end * self.band_rows).min(self.level.blocks[1]);
        Piece { rows: bands.start * self.band_rows..end, layers }
    }
}

fn bits(range: Range<u32>) -> u64 {
    u64::MAX.unbounded_shl(range.start) & !u64::MAX.unbounded_shl(range.end)
}

#[cfg(test)]
mod tests {
    use xenos_emu_gpu::texture::{Dimension, TextureFetch, TextureFormat, TextureLayout};

    use super::*;

    const BASE: u32 = 0x1000;
    const BAND: u32 = 32 * 128 * 4;
    const FACE: u32 = 4 * BAND;

    fn cube() -> TrackedLevel {
        let fetch = TextureFetch::default()
            .with_format(TextureFormat::K8_8_8_8)
            .with_dimension(Dimension::Cube)
            .with_size([128, 128, 6])
            .with_pitch_tiles(4)
            .with_tiled(true)
            .with_base_page(1);
        let level = TextureLayout::of(&fetch).unwrap().levels[0];
        TrackedLevel::new(level, level.range())
    }

    fn take(level: &mut TrackedLevel) -> Vec<(Range<u32>, Range<u32>)> {
        let mut pieces = Vec::new();
        level.stale_pieces(|piece| pieces.push((piece.rows, piece.layers)));
        level.mark_fresh();
        pieces
    }

    #[test]
    fn only_the_changed_bands_and_faces_are_reloaded() {
        let mut level = cube();
        assert_eq!(take(&mut level), [(0..128, 0..6)]);
        assert!(!level.mark(GuestRange::clamped(0, BASE.into()), None));
        assert!(level.mark(GuestRange::clamped(BASE + 2 * FACE + 2 * BAND - 1, 2), None));
        assert!(level.mark(GuestRange::clamped(BASE + 5 * FACE - 1, 2), Some(4)));
        assert_eq!(take(&mut level), [(32..96, 2..3), (0..32, 5..6)]);
        assert_eq!(take(&mut level), []);
    }

    #[test]
    fn a_direct_write_refreshes_only_the_bands_that_it_covers() {
        let mut level = cube();
        level.refreshed(GuestRect::new(0, 8, 128, 100), 0);
        level.refreshed(GuestRect::new(8, 0, 128, 128), 1);
        assert_eq!(take(&mut level), [(0..32, 0..1), (96..128, 0..1), (0..128, 1..6)]);
    }
}

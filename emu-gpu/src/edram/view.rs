//! Where a target's pixels and samples lie in the tiles.

use std::ops::Range;

use super::{GuestRect, Storage};
use crate::types::MsaaSamples;

/// The tiles in EDRAM. Addresses wrap after the last.
pub const TILE_COUNT: u32 = 2048;
/// The words across a tile.
pub const TILE_WIDTH: u32 = 80;
/// The rows in a tile.
pub const TILE_HEIGHT: u32 = 16;
/// The size of a tile.
pub const TILE_BYTES: u32 = TILE_WIDTH * TILE_HEIGHT * 4;
/// The size of EDRAM, and of a snapshot: tile after tile, each row after row of little-endian words.
pub const EDRAM_BYTES: usize = (TILE_COUNT * TILE_BYTES) as usize;
/// How far along its row the low word of a 64-bit sample lies from the place of the high one.
pub const LOW_WORD_SHIFT: u32 = 16;

/// Where a snapshot has the two words of a 64-bit sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WideLayout {
    /// As on the console: see [`View::word_indices`].
    #[default]
    TilePairs,
    /// As in Xenia and in our first release: 40 samples to a tile's row, low word first.
    SideBySide,
}

/// Where a sample lies in the single-sampled view of the same tiles, as column and row.
///
/// Samples interleave within blocks of 4x4. Of two samples the first is the upper one; of four,
/// bit 0 of the index is horizontal.
fn sample_place(samples: MsaaSamples, [x, y]: [u32; 2], sample: u32) -> [u32; 2] {
    let spread = |at: u32| (at & !1) << 1 | at & 1;
    match samples {
        MsaaSamples::X1 => [x, y],
        MsaaSamples::X2 => [x & !2 | sample << 1, spread(y) | x & 2],
        MsaaSamples::X4 => [spread(x) | (sample & 1) << 1, spread(y) | sample & 2],
    }
}

/// One way of reading the tiles as a picture.
///
/// A *span* is a range of tiles counted from the view's base, row after row. A view of 64-bit
/// samples has two tiles for the same pixels: the first for their high words, then the low ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    base: u16,
    pitch: u16,
    /// The samples in a pixel.
    pub samples: MsaaSamples,
    /// What a sample's words mean.
    pub storage: Storage,
}

impl View {
    /// The view from tile `base` on, with rows of at least `width` pixels.
    pub fn new(base: u32, width: u32, samples: MsaaSamples, storage: Storage) -> Self {
        let columns = width.clamp(1, 1 << 14) << u32::from(samples == MsaaSamples::X4);
        let pitch = columns.div_ceil(TILE_WIDTH) * storage.words();
        Self { base: (base % TILE_COUNT) as u16, pitch: pitch as u16, samples, storage }
    }

    /// The first tile.
    pub fn base(self) -> u32 {
        self.base.into()
    }

    /// The tiles in a row.
    pub fn pitch(self) -> u32 {
        self.pitch.into()
    }

    /// The pixels across a tile.
    pub fn tile_width(self) -> u32 {
        TILE_WIDTH >> u32::from(self.samples == MsaaSamples::X4)
    }

    /// The pixels down a tile.
    pub fn tile_height(self) -> u32 {
        TILE_HEIGHT >> u32::from(self.samples != MsaaSamples::X1)
    }

    /// The pixels of the rows of tiles that the first `tiles` tiles reach.
    pub fn extent(self, tiles: u32) -> GuestRect {
        let height = tiles.div_ceil(self.pitch()) * self.tile_height();
        GuestRect::of_size(self.pitch() / self.storage.words() * self.tile_width(), height)
    }

    /// The pixels of the tiles that `rect` touches.
    pub fn touched(self, rect: GuestRect) -> GuestRect {
        let (width, height) = (self.tile_width(), self.tile_height());
        GuestRect::new(
            rect.left - rect.left % width,
            rect.top - rect.top % height,
            rect.right.next_multiple_of(width),
            rect.bottom.next_multiple_of(height),
        )
    }

    /// The pixels of the tiles that `rect` covers whole.
    pub fn covered(self, rect: GuestRect) -> GuestRect {
        let (width, height) = (self.tile_width(), self.tile_height());
        GuestRect::new(
            rect.left.next_multiple_of(width),
            rect.top.next_multiple_of(height),
            rect.right - rect.right % width,
            rect.bottom - rect.bottom % height,
        )
    }

    /// The tiles before tile `limit` that `rect` touches, in as few spans as they make.
    pub fn spans(self, rect: GuestRect, limit: u32) -> impl Iterator<Item = Range<u32>> + Clone {
        let (pitch, width, height) = (self.pitch(), self.tile_width(), self.tile_height());
        let words = self.storage.words();
        let columns = rect.left / width * words..(rect.right.div_ceil(width) * words).min(pitch);
        let rows = rect.top / height..rect.bottom.div_ceil(height);
        let (count, length) = match columns.len() as u32 {
            _ if rect.is_empty() => (0, 0),
            across if across == pitch => (1, rows.len() as u32 * pitch),
            across => (rows.len() as u32, across),
        };
        (rows.start..rows.start + count)
            .map(move |row| row * pitch + columns.start)
            .map(move |start| start..(start + length).min(limit))
            .take_while(|span| !span.is_empty())
    }

    /// The pixels with a word in a span: the end of a row, whole rows, and the start of a row.
    pub fn rects(self, span: Range<u32>) -> impl Iterator<Item = GuestRect> {
        let (words, width, height) = (self.storage.words(), self.tile_width(), self.tile_height());
        let (pitch, span) = (self.pitch() / words, span.start / words..span.end.div_ceil(words));
        let whole_start = span.start.next_multiple_of(pitch).min(span.end);
        let whole_end = (span.end - span.end % pitch).max(whole_start);
        [span.start..whole_start, whole_start..whole_end, whole_end..span.end]
            .into_iter()
            .filter(|part| !part.is_empty())
            .map(move |Range { start, end }| {
                let (right, bottom) = ((end - 1) % pitch + 1, end.div_ceil(pitch));
                let (left, top) = (start % pitch, start / pitch);
                GuestRect::new(left * width, top * height, right * width, bottom * height)
            })
    }

    /// The pixels of `other` that hold just the words of `rect`, if those make a rectangle for a
    /// simple reason: the two views have the same rows of tiles.
    pub fn same_words_in(self, other: Self, rect: GuestRect) -> Option<GuestRect> {
        let shape = |view: Self| (view.base, view.pitch, view.storage.words());
        let [across, down] = [TILE_WIDTH / self.tile_width(), TILE_HEIGHT / self.tile_height()];
        let (columns, rows) = (
            [rect.left, rect.right].map(|x| x * across),
            [rect.top, rect.bottom].map(|y| y * down),
        );
        // Samples interleave within blocks of 4x4, and depth swaps the halves of a tile.
        let block = if self.samples == other.samples { 1 } else { 4 };
        let step = match self.storage.is_depth() == other.storage.is_depth() {
            true => block,
            false => TILE_WIDTH,
        };
        let is_aligned =
            columns.iter().all(|x| x % step == 0) && rows.iter().all(|y| y % block == 0);
        let [left, right] = columns.map(|x| x * other.tile_width() / TILE_WIDTH);
        let [top, bottom] = rows.map(|y| y * other.tile_height() / TILE_HEIGHT);
        (shape(self) == shape(other) && is_aligned)
            .then(|| GuestRect::new(left, top, right, bottom))
    }

    /// The same samples from `rows` of pixels higher up, which must be whole rows of tiles.
    pub fn moved_up(self, rows: u32) -> Self {
        let tiles = rows / self.tile_height() * self.pitch();
        Self { base: (self.base().wrapping_sub(tiles) % TILE_COUNT) as u16, ..self }
    }

    /// The indices in a snapshot of a sample's low and high word. Those of a 32-bit one are equal.
    pub fn word_indices(self, pixel: [u32; 2], sample: u32) -> [usize; 2] {
        let [column, row] = sample_place(self.samples, pixel, sample);
        let first = row / TILE_HEIGHT * self.pitch() + column / TILE_WIDTH * self.storage.words();
        let index = |later_tiles: u32, shift: u32| {
            let tile = (self.base() + first + later_tiles) % TILE_COUNT;
            let start = (tile * TILE_HEIGHT + row % TILE_HEIGHT) * TILE_WIDTH;
            (start + (column + shift) % TILE_WIDTH) as usize
        };
        match self.storage.words() {
            2 => [index(1, LOW_WORD_SHIFT), index(0, 0)],
            // Depth has the two halves of each tile the other way round.
            _ => [index(0, u32::from(self.storage.is_depth()) * TILE_WIDTH / 2); 2],
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    fn views() -> impl Strategy<Value = View> {
        (0..2048u32, 1..400u32, 0..3u32, 0..12usize).prop_map(|(base, width, samples, storage)| {
            View::new(base, width, MsaaSamples::from_bits(samples), Storage::ALL[storage])
        })
    }

    fn words_of(view: View, rect: GuestRect) -> impl Iterator<Item = usize> {
        let pixels =
            (rect.top..rect.bottom).flat_map(move |y| (rect.left..rect.right).map(move |x| [x, y]));
        pixels
            .flat_map(move |at| (0..view.samples.count()).map(move |s| view.word_indices(at, s)))
            .flat_map(move |words| words.into_iter().take(view.storage.words() as usize))
    }

    #[test]
    fn samples_interleave_within_blocks_of_four() {
        let four = [0, 1, 2, 3].map(|sample| sample_place(MsaaSamples::X4, [3, 1], sample));
        assert_eq!(four, [[5, 1], [7, 1], [5, 3], [7, 3]]);
        assert_eq!(
            [0, 1].map(|sample| sample_place(MsaaSamples::X2, [6, 3], sample)),
            [[4, 7], [6, 7]]
        );
    }

    #[test]
    fn depth_swaps_the_halves_of_a_tile_and_addresses_wrap() {
        let depth = View::new(2047, 160, MsaaSamples::X1, Storage::Depth24);
        let words = [0, 40, 80].map(|x| depth.word_indices([x, 0], 0)[0]);
        assert_eq!(words, [2047 * 1280 + 40, 2047 * 1280, 40]);
    }

    #[test]
    fn a_wide_sample_has_its_high_word_in_one_tile_and_its_low_word_further_on_in_the_next() {
        let wide = View::new(0, 160, MsaaSamples::X1, Storage::Float32x2);
        let words = [0, 70, 80].map(|x| wide.word_indices([x, 0], 0));
        assert_eq!(words, [[1280 + 16, 0], [1280 + 6, 70], [3 * 1280 + 16, 2 * 1280]]);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(192))]

        #[test]
        fn the_rectangles_of_a_span_fill_its_tiles(view in views(), start in 0..40u32, length in 0..12u32) {
            let [start, length] = [start, length].map(|tiles| tiles * view.storage.words());
            let mut words: Vec<_> =
                view.rects(start..start + length).flat_map(|rect| words_of(view, rect)).collect();
            let mut expected: Vec<_> = (start..start + length)
                .map(|tile| ((view.base() + tile) % TILE_COUNT) as usize)
                .flat_map(|tile| tile * 1280..(tile + 1) * 1280)
                .collect();
            words.sort_unstable();
            expected.sort_unstable();
            prop_assert_eq!(words, expected);
        }

        #[test]
        fn a_rectangle_keeps_its_words_in_another_view(
            [first, second] in [0..36usize, 0..36],
            edges in [0..3u32, 0..5, 0..5, 0..9],
            steps in [prop::sample::select(vec![1, 2, 4, 40]), prop::sample::select(vec![1, 2, 4])],
        ) {
            let [view, other] = [first, second].map(|n| {
                let samples = MsaaSamples::from_bits(n as u32 % 3);
                View::new(2046, 160 >> u32::from(samples == MsaaSamples::X4), samples, Storage::ALL[n / 3])
            });
            let [left, top, right, bottom] = [0, 1, 2, 3].map(|n| edges[n] * steps[n % 2]);
            let rect = GuestRect::new(left, top, right, bottom).intersection(view.extent(TILE_COUNT));
            if let Some(same) = view.same_words_in(other, rect) {
                prop_assert_eq!(BTreeSet::from_iter(words_of(view, rect)), words_of(other, same).collect());
            }
            prop_assert_eq!(view.same_words_in(view, rect), Some(rect));
        }

        #[test]
        fn spans_are_the_tiles_that_a_rectangle_touches(view in views(), edges in [0..200u32, 0..40, 0..400, 0..60]) {
            let [left, top, right, bottom] = edges;
            let rect = GuestRect::new(left, top, right, bottom).intersection(view.extent(TILE_COUNT));
            let tiles = view.spans(rect, TILE_COUNT).flatten();
            let tiles: BTreeSet<_> = tiles.map(|tile| (view.base() + tile) % TILE_COUNT).collect();
            prop_assert_eq!(tiles, words_of(view, rect).map(|word| word as u32 / 1280).collect());
        }
    }
}

//! The tiles of the buffer that still hold a snapshot in [`WideLayout::SideBySide`].
//!
//! A snapshot does not say which tiles have 64-bit samples. The first view to use them does.

use std::ops::Range;

use xenos_emu_gpu::edram::{TILE_BYTES, TILE_COUNT, TILE_HEIGHT, TILE_WIDTH, View, WideLayout};

const TILE: usize = TILE_BYTES as usize;

/// The bytes of each such tile.
pub(super) struct SideBySideTiles(Vec<Option<Vec<u8>>>);

impl SideBySideTiles {
    /// `None` if the layout makes no difference.
    pub fn of(snapshot: &[u8], layout: WideLayout) -> Option<Self> {
        let tile = |n: usize| snapshot.get(n * TILE..(n + 1) * TILE).unwrap_or(&[0; TILE]).to_vec();
        (layout == WideLayout::SideBySide && snapshot.iter().any(|&byte| byte != 0))
            .then(|| Self((0..TILE_COUNT as usize).map(|n| Some(tile(n))).collect()))
    }

    /// The tiles of a span that must change for `view`, with their new bytes.
    pub fn rearranged(&self, view: View, span: Range<u32>) -> impl Iterator<Item = (u32, Vec<u8>)> {
        let firsts = span.filter(move |tile| view.storage.words() == 2 && tile % 2 == 0);
        let pairs = firsts.filter_map(move |first| {
            let tiles = [first, first + 1].map(|tile| (view.base() + tile) % TILE_COUNT);
            let [left, right] = tiles.map(|tile| self.0[tile as usize].as_deref());
            Some(tiles.into_iter().zip(as_pair(view, [left?, right?])))
        });
        pairs.flatten()
    }

    /// What is left once a view has used a span.
    pub fn without(mut self, view: View, span: Range<u32>) -> Option<Self> {
        span.for_each(|tile| self.0[((view.base() + tile) % TILE_COUNT) as usize] = None);
        self.0.iter().any(Option::is_some).then_some(self)
    }
}

/// Two tiles of 40 samples a row, as the console has them.
fn as_pair(view: View, tiles: [&[u8]; 2]) -> [Vec<u8>; 2] {
    let (pair, mut bytes) = (View::new(0, 1, Default::default(), view.storage), vec![0; 2 * TILE]);
    for [x, y] in (0..TILE_HEIGHT).flat_map(|y| (0..TILE_WIDTH).map(move |x| [x, y])) {
        for (column, index) in (2 * x..).zip(pair.word_indices([x, y], 0)) {
            let (tile, word) = (column / TILE_WIDTH, y * TILE_WIDTH + column % TILE_WIDTH);
            bytes[4 * index..][..4]
                .copy_from_slice(&tiles[tile as usize][4 * word as usize..][..4]);
        }
    }
    let second = bytes.split_off(TILE);
    [bytes, second]
}

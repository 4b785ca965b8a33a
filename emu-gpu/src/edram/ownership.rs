//! Which host image holds the present contents of each tile.

use std::ops::Range;

use super::TILE_COUNT;

/// An owner, or none, for every tile.
///
/// Methods take a `base` and a span counted from it, which wraps past the last tile.
#[derive(Clone, Debug)]
pub struct Ownership<Owner> {
    /// The first tile of each run, from 0 upwards. Neighbours have different owners.
    runs: Vec<(u32, Option<Owner>)>,
}

impl<Owner> Default for Ownership<Owner> {
    fn default() -> Self {
        let mut runs = Vec::with_capacity(TILE_COUNT as usize + 2);
        runs.push((0, None));
        Self { runs }
    }
}

impl<Owner: Copy + Eq> Ownership<Owner> {
    /// Splits `span` where its owner changes.
    pub fn runs(
        &self,
        base: u32,
        mut span: Range<u32>,
    ) -> impl Iterator<Item = (Range<u32>, Option<Owner>)> {
        std::iter::from_fn(move || {
            let start = span.start;
            let mut found = None;
            // A run that reaches the last tile may go on at the first.
            while !span.is_empty() {
                let tile = (base + span.start) % TILE_COUNT;
                let (end, owner) = self.run_at(tile);
                if *found.get_or_insert(owner) != owner {
                    break;
                }
                span.start = (span.start + end - tile).min(span.end);
            }
            found.map(|owner| (start..span.start, owner))
        })
    }

    /// Whether every tile of `span` is `owner`'s.
    pub fn owns(&self, owner: Owner, base: u32, span: Range<u32>) -> bool {
        self.runs(base, span).all(|(_, found)| found == Some(owner))
    }

    /// Whether any tile is `owner`'s.
    pub fn owns_any(&self, owner: Owner) -> bool {
        self.runs.iter().any(|&(_, found)| found == Some(owner))
    }

    /// Gives the tiles of `span` to `owner`.
    pub fn assign(&mut self, owner: Owner, base: u32, span: Range<u32>) {
        let start = (base + span.start) % TILE_COUNT;
        let end = start + (span.len() as u32).min(TILE_COUNT);
        self.overwrite(start..end.min(TILE_COUNT), owner);
        self.overwrite(0..end.saturating_sub(TILE_COUNT), owner);
    }

    /// Leaves the tiles of `owner` without one.
    pub fn release(&mut self, owner: Owner) {
        for (_, found) in &mut self.runs {
            found.take_if(|found| *found == owner);
        }
        self.runs.dedup_by_key(|run| run.1);
    }

    /// The end and the owner of the run that holds `tile`.
    fn run_at(&self, tile: u32) -> (u32, Option<Owner>) {
        let next = self.runs.partition_point(|run| run.0 <= tile);
        (self.runs.get(next).map_or(TILE_COUNT, |run| run.0), self.runs[next - 1].1)
    }

    fn overwrite(&mut self, tiles: Range<u32>, owner: Owner) {
        if tiles.is_empty() {
            return;
        }
        let first = self.runs.partition_point(|run| run.0 < tiles.start);
        let after = self.runs.partition_point(|run| run.0 <= tiles.end);
        let rest = (tiles.end, self.runs[after - 1].1);
        self.runs.drain(first..after);
        if tiles.end < TILE_COUNT {
            self.runs.insert(first, rest);
        }
        self.runs.insert(first, (tiles.start, Some(owner)));
        self.runs.dedup_by_key(|run| run.1);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_span_wraps_past_the_last_tile() {
        let mut tiles = Ownership::default();
        tiles.assign('z', 1008, 0..1260);
        assert!(tiles.owns('z', 1008, 0..1260));
        tiles.assign('c', 0, 0..1008);
        let runs: Vec<_> = tiles.runs(1008, 0..1260).collect();
        assert_eq!(runs, [(0..1040, Some('z')), (1040..1260, Some('c'))]);
        tiles.release('c');
        assert!(tiles.owns_any('z') && !tiles.owns_any('c'));
    }

    proptest! {
        #[test]
        fn runs_agree_with_an_array(
            claims in prop::collection::vec((0..4u8, 0..2048u32, 0..2100u32, 0..2100u32), 0..12),
            base in 0..2048u32,
            length in 0..5000u32,
        ) {
            let (mut tiles, mut array) = (Ownership::default(), [None; 2048]);
            for (owner, base, start, end) in claims {
                tiles.assign(owner, base, start..end);
                (start..end).for_each(|tile| array[(base + tile) as usize % 2048] = Some(owner));
            }
            let runs: Vec<_> = tiles.runs(base, 0..length).collect();
            prop_assert!(runs.windows(2).all(|pair| pair[0].1 != pair[1].1));
            let found = runs.into_iter().flat_map(|(span, owner)| span.map(move |tile| (tile, owner)));
            prop_assert!(found.eq((0..length).map(|tile| (tile, array[(base + tile) as usize % 2048]))));
        }
    }
}

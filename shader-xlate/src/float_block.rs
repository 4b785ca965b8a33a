//! Where a shader's float constants lie in the constant window.
//!
//! A shader that names all its constants gets one block with those alone. One with relative
//! addressing can reach any of the 256, and gets them in two blocks: so a palette is written only
//! when it changes, and not with the few constants beside it that change for each draw.

use std::ops::{Range, RangeInclusive};

/// Unused constants are copied along when that joins two runs: a copy costs more to start than
/// this many constants cost to move.
const MERGED_GAP: u16 = 4;
/// Wider gaps are filled where there would be more. With so many, a block is a cache line.
const MAX_RUNS: usize = 14;

/// Direct3D's compiler puts literals from here on. They change only with the shader.
const FIRST_LITERAL: u16 = 252;

/// Some float constants of a stage, packed together.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatBlock {
    mask: [u64; 4],
    runs: [Run; MAX_RUNS],
    run_count: u16,
    vectors: u16,
}

#[derive(Clone, Copy, Debug, Default)]
struct Run {
    first: u8,
    /// How many follow that.
    more: u8,
}

fn has(mask: &[u64; 4], index: u16) -> bool {
    mask[usize::from(index / 64)] >> (index % 64) & 1 != 0
}

impl FloatBlock {
    /// The blocks of a shader that names the constants in `named`, and indexes from `bases`.
    pub(crate) fn pair(named: &[u64; 4], bases: Option<&RangeInclusive<u8>>) -> [Self; 2] {
        let named = (0..256).filter(|&index| has(named, index));
        let Some(bases) = bases else { return [Self::of(named), Self::default()] };
        let (first, last) = (u16::from(*bases.start()), u16::from(*bases.end()));
        let split = match named.clone().next() {
            Some(lowest) if lowest < first => first,
            _ => named.clone().find(|&index| last < index && index < FIRST_LITERAL).unwrap_or(0),
        };
        let upper = Self::of(split..256);
        [Self::of(0..split), Self { vectors: upper.vectors + 1, ..upper }]
    }

    fn of(indices: impl Iterator<Item = u16> + Clone) -> Self {
        let merged = |gap| {
            let mut runs = Vec::<Range<u16>>::new();
            for index in indices.clone() {
                match runs.last_mut() {
                    Some(last) if index - last.end <= gap => last.end = index + 1,
                    _ => runs.push(index..index + 1),
                }
            }
            Some(runs).filter(|runs| runs.len() <= MAX_RUNS)
        };
        let runs = (MERGED_GAP..256).find_map(merged).expect("the widest gap leaves one run");
        let mut block = Self { run_count: runs.len() as u16, ..Self::default() };
        indices.for_each(|index| block.mask[usize::from(index / 64)] |= 1 << (index % 64));
        for (run, Range { start, end }) in block.runs.iter_mut().zip(runs) {
            *run = Run { first: start as u8, more: (end - start - 1) as u8 };
            block.vectors += end - start;
        }
        block
    }

    /// A bit for each constant that the shader can read from it. Its runs may hold others.
    #[inline]
    pub fn mask(&self) -> &[u64; 4] {
        &self.mask
    }

    /// The runs of constants that it holds, one after another.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let runs = self.runs.iter().take(self.run_count.into());
        runs.map(|run| run.first.into()..usize::from(run.first) + usize::from(run.more) + 1)
    }

    /// Its size in vectors. One that follows the runs is zero, for an index that is out of range.
    #[inline]
    pub fn vectors(&self) -> usize {
        self.vectors.into()
    }

    /// Where in the block a constant lies, if the shader can read it from there.
    pub fn place(&self, index: u8) -> Option<usize> {
        let before = |run: Range<usize>| usize::from(index).clamp(run.start, run.end) - run.start;
        has(&self.mask, index.into()).then(|| self.runs().map(before).sum())
    }
}

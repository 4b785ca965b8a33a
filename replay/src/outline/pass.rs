//! Passes: runs of draws to the same targets.

use std::fmt::{self, Display};
use std::ops::Range;

use xenos_emu_gpu::edram::GuestRect;

use super::{Draw, Frame};
use crate::target::Region;

/// A resolve, or as many draws in a row as agree on the target in each slot that they write.
pub struct Pass {
    /// Never empty.
    pub draws: Range<usize>,
    pub is_resolve: bool,
    /// What they may write, by slot.
    pub written: Vec<Region>,
}

impl Frame {
    pub fn passes(&self) -> Vec<Pass> {
        let mut passes: Vec<Pass> = Vec::new();
        for (number, draw) in self.draws.iter().enumerate() {
            match passes.last_mut().filter(|pass| pass.admits(draw)) {
                Some(pass) => pass.add(draw),
                None => passes.push(Pass {
                    draws: number..number + 1,
                    is_resolve: draw.is_resolve,
                    written: draw.written.clone(),
                }),
            }
        }
        passes
    }

    /// The pass of a draw that exists.
    pub fn pass_of(&self, draw: usize) -> Pass {
        let mut passes = self.passes().into_iter();
        passes.find(|pass| pass.draws.contains(&draw)).expect("every draw is in a pass")
    }
}

impl Pass {
    fn admits(&self, draw: &Draw) -> bool {
        let agree = |a: &Region, b: &Region| match a.slot == b.slot {
            true => a.view == b.view,
            false => a.view.samples == b.view.samples && a.view.base() != b.view.base(),
        };
        !self.is_resolve
            && !draw.is_resolve
            && draw.written.iter().all(|new| self.written.iter().all(|old| agree(old, new)))
    }

    fn add(&mut self, draw: &Draw) {
        self.draws.end += 1;
        for new in &draw.written {
            match self.written.binary_search_by_key(&new.slot, |old| old.slot) {
                Ok(place) => self.written[place].rect = around(self.written[place].rect, new.rect),
                Err(place) => self.written.insert(place, *new),
            }
        }
    }

    pub fn last(&self) -> usize {
        self.draws.end - 1
    }
}

/// As `skip=draws:` takes them.
impl Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.draws.len() {
            1 => write!(f, "{}", self.draws.start),
            _ => write!(f, "{}-{}", self.draws.start, self.last()),
        }
    }
}

fn around(a: GuestRect, b: GuestRect) -> GuestRect {
    let (left, top) = (a.left.min(b.left), a.top.min(b.top));
    GuestRect::new(left, top, a.right.max(b.right), a.bottom.max(b.bottom))
}

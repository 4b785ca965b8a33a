//! Random choices.

use std::ops::Range;

use crate::guest::Rect;

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub fn within(&mut self, range: Range<u32>) -> u32 {
        self.0.u32(range)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.within(0..count) == 0
    }

    pub fn choose<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.within(0..choices.len() as u32) as usize]
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.choose(choices)
    }

    pub fn float(&mut self, range: Range<f32>) -> f32 {
        range.start + self.0.f32() * (range.end - range.start)
    }

    pub fn vector(&mut self, range: Range<f32>) -> [f32; 4] {
        [(); 4].map(|()| self.float(range.clone()))
    }

    pub fn bytes(&mut self, count: u32) -> Vec<u8> {
        (0..count).map(|_| self.0.u8(..)).collect()
    }

    /// A part of an area of this size, with edges at multiples of `steps`. It is never empty.
    pub fn rect(&mut self, size: [u32; 2], steps: [u32; 2]) -> Rect {
        let [[x, width], [y, height]] = [0, 1].map(|axis| {
            let count = size[axis].div_ceil(steps[axis]);
            let first = self.within(0..count.div_ceil(2));
            let (start, end) = (first * steps[axis], self.within(first..count) + 1);
            [start, (end * steps[axis]).min(size[axis]) - start]
        });
        [x, y, width, height]
    }
}

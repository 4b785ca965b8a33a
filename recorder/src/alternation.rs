//! In-run A/B: two sets of settings that take turns.

use std::num::NonZeroU32;

use crate::Settings;

/// The frames after a flip that count for neither side: memos refill, and the GPU is still
/// working on the other side's frames.
const SETTLING_FRAMES: u64 = 2;

pub(crate) struct Alternation {
    sides: [Settings; 2],
    /// The frames in one side's turn.
    window: u64,
    frames_begun: u64,
}

impl Alternation {
    pub fn new(sides: [Settings; 2], window: NonZeroU32) -> Self {
        Self { sides, window: window.get().into(), frames_begun: 0 }
    }

    /// The next frame's [`ab_side`](crate::FrameStats::ab_side), and its settings if they flip.
    pub fn begin_frame(&mut self) -> (u64, Option<Settings>) {
        let (side, place) = (self.frames_begun / self.window % 2, self.frames_begun % self.window);
        self.frames_begun += 1;
        let mark = if place < SETTLING_FRAMES { 0 } else { 1 + side };
        (mark, (place == 0).then(|| self.sides[side as usize].clone()))
    }
}

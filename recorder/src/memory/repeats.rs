//! Which resolves a title repeats in every frame, and which it makes once.

use ahash::AHashMap;
use xenos_emu_gpu::memory::GuestRange;

/// The earlier frames that show a resolve to be repeated, with the last frame in bit 1. A title may
/// take turns with two or three destinations.
const RHYTHMS: [u8; 3] = [0b10, 0b1_0100, 0b100_1000];

#[derive(Default)]
pub(super) struct ResolveHistory {
    /// A bit for each recent frame that resolved to a range. This frame's is the lowest.
    frames: AHashMap<GuestRange, u8>,
}

impl ResolveHistory {
    pub fn add(&mut self, range: GuestRange) {
        *self.frames.entry(range).or_default() |= 1;
    }

    pub fn is_repeated(&self, range: GuestRange) -> bool {
        let frames = self.frames.get(&range).copied().unwrap_or(0);
        RHYTHMS.into_iter().any(|rhythm| rhythm & !frames == 0)
    }

    pub fn end_frame(&mut self) {
        self.frames.retain(|_, frames| {
            *frames <<= 1;
            *frames != 0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the resolve is taken as repeated, in each frame that has it.
    fn verdicts(period: usize) -> Vec<bool> {
        let mut history = ResolveHistory::default();
        let mut resolve = || {
            history.add(GuestRange::ALL);
            let is_repeated = history.is_repeated(GuestRange::ALL);
            (0..period).for_each(|_| history.end_frame());
            is_repeated
        };
        (0..4).map(|_| resolve()).collect()
    }

    #[test]
    fn a_resolve_is_repeated_once_it_has_a_short_rhythm() {
        assert_eq!(verdicts(1), [false, true, true, true]);
        assert_eq!(verdicts(3), [false, false, true, true]);
        assert_eq!(verdicts(4), [false; 4]);
    }
}

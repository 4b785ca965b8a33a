//! Images that only get sampled, as most textures do. Declaring one again costs a rendering one
//! store, and no search for hazards.

/// Stands for an image that has been declared as sampled. The default is none.
#[derive(Clone, Copy, Debug, Default)]
pub struct SampledImage {
    /// One more than its index.
    number: u32,
}

impl SampledImage {
    pub(super) fn at(index: u32) -> Self {
        Self { number: index + 1 }
    }
}

/// An image needs more than a note before it can be sampled.
const UNREADY: u64 = 0;
/// It is ready, and no rendering has been noted.
const READY: u64 = 1;

pub(super) struct Samplings {
    /// For each [`SampledImage`], one of the two above or the last rendering that sampled it.
    last: Vec<u64>,
    /// The open rendering, or the next.
    rendering: u64,
    /// The first rendering of this batch of hazards.
    first_of_batch: u64,
}

impl Default for Samplings {
    fn default() -> Self {
        Self { last: Vec::new(), rendering: READY + 1, first_of_batch: READY + 1 }
    }
}

impl Samplings {
    /// Notes that the open rendering samples an image, and tells whether that was enough.
    #[inline(always)]
    pub fn note(&mut self, image: SampledImage) -> bool {
        let last = self.last.get_mut(image.number as usize).filter(|last| **last != UNREADY);
        last.map(|last| *last = self.rendering).is_some()
    }

    /// For when an image has got the layout for sampling, or is about to leave it.
    pub fn set_ready(&mut self, index: u32, is_ready: bool) {
        let number = SampledImage::at(index).number as usize;
        if self.last.len() <= number {
            self.last.resize(number + 1, UNREADY);
        }
        self.last[number] = if is_ready { self.last[number].max(READY) } else { UNREADY };
    }

    pub fn is_in_open_rendering(&self, index: u32) -> bool {
        self.last(index) == self.rendering
    }

    pub fn is_in_batch(&self, index: u32) -> bool {
        self.last(index) >= self.first_of_batch
    }

    pub fn end_rendering(&mut self) {
        self.rendering += 1;
    }

    /// A rendering that is still open comes after the barrier.
    pub fn end_batch(&mut self) {
        self.first_of_batch = self.rendering;
    }

    fn last(&self, index: u32) -> u64 {
        self.last.get(SampledImage::at(index).number as usize).copied().unwrap_or(UNREADY)
    }
}

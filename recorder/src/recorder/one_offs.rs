//! The draws of a frame that no later frame repeats, and so must wait for their pipelines.

use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::texture::{TextureFetch, TextureLayout};
use xenos_submitter::{Encoder, StreamPosition};

/// This frame's resolves that the frames before it did not make.
#[derive(Default)]
pub(super) struct OneOffResolves(Vec<(GuestRange, StreamPosition)>);

impl OneOffResolves {
    pub fn add(&mut self, destination: GuestRange, encoder: &Encoder) {
        self.0.push((destination, encoder.position()));
    }

    /// Treats the draws so far as if such a resolve followed them.
    pub fn keep_draws_so_far(&mut self, encoder: &Encoder) {
        self.0.clear();
        self.add(GuestRange::EMPTY, encoder);
    }

    /// Any draw before such a resolve may have gone into it, through a texture if not directly. A
    /// front buffer is not one of them: the next frame replaces it.
    pub fn end_frame(&mut self, registers: &RegisterFile, encoder: &mut Encoder) {
        if !self.0.is_empty() {
            let front =
                TextureLayout::of(&TextureFetch::from_words(registers.texture_fetch_words(0)));
            let front = front.ok().and_then(|layout| Some(layout.levels.first()?.range()));
            self.0.retain(|(range, _)| !front.is_some_and(|front| front.overlaps(*range)));
        }
        encoder.allow_skipping_from(self.0.last().map(|last| last.1).unwrap_or_default());
        self.0.clear();
    }
}

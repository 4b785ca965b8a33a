//! The draw in hand, as its steps see it.

use xenos_emu_gpu::record::{Batch, Draw};
use xenos_emu_gpu::state::GpuState;

use super::shaders::DrawShaders;
use crate::Error;
use crate::memo::{HasMemos, MemoControl};
use crate::resources::Resources;

pub(super) struct CurrentDraw<'a> {
    pub resources: &'a mut Resources,
    pub state: &'a mut GpuState,
    /// Once the draw is planned, without a pixel shader that has no effect.
    pub shaders: DrawShaders<'a>,
    pub batch: &'a Batch,
    pub record: &'a Draw,
    /// Whether an occlusion query may be asking.
    pub counts_samples: bool,
    /// Where its screen extents are measured, or 0. With a slot, its vertex shader must run.
    pub extent_slot: u32,
}

impl HasMemos for CurrentDraw<'_> {
    #[inline(always)]
    fn memos(&mut self) -> &mut MemoControl {
        &mut self.resources.gpu.memos
    }
}

/// Why a draw goes no further.
pub(super) enum Dropped {
    /// It could not write anything.
    Empty,
    /// It is knocked out, or faulty, which has been reported.
    Skipped,
    /// A clear has taken its place.
    Cleared {
        /// How many of the guest's it would have passed.
        samples: u32,
    },
    Failed(Box<Error>),
}

impl<E: Into<Error>> From<E> for Dropped {
    #[cold]
    fn from(error: E) -> Self {
        Self::Failed(Box::new(error.into()))
    }
}

//! The recorder's part of a save state: EDRAM, what the GPU has written, and the query counter.

use xenos_emu_gpu::edram::EDRAM_BYTES;
use xenos_emu_gpu::save::SaveState;

use super::{Recorder, VisibilityAnswers};
use crate::Result;
use crate::resources::Resources;

impl Recorder {
    /// Completes everything recorded, and fills in its part of `state`.
    pub fn save(&mut self, state: &mut SaveState) -> Result<()> {
        self.finish()?;
        let Resources { gpu, mirror, edram, .. } = &mut self.resources;
        state.queries = self.draws.queries.save(&mut gpu.encoder)?;
        state.edram = edram.snapshot(gpu)?;
        state.memory = mirror.download_gpu_written(gpu)?;
        self.check()
    }

    /// Takes on its part of `state`. The registers and shaders come as records.
    pub fn restore(&mut self, state: &SaveState) -> Result<()> {
        self.abandon_capture("a state was restored");
        self.finish()?;
        // A state has neither, so the guest gets the answers with which it skips nothing.
        self.draws.extents.stop();
        self.visibility = VisibilityAnswers::new();
        let Resources { gpu, mirror, textures, edram } = &mut self.resources;
        self.draws.queries.restore(&mut gpu.encoder, state.queries)?;
        mirror.restore(gpu, &state.memory)?;
        state.memory.iter().for_each(|(range, _)| textures.assume_resolved(*range));
        // A state leaves off the zeros at the end, which may cut a row.
        let mut tiles = state.edram.clone();
        tiles.resize(EDRAM_BYTES, 0);
        edram.load_snapshot(gpu, &tiles, state.wide_layout)
    }
}

//! What a frame cost, and where it went.

use xenos_submitter::{BarrierReason, Counts, RenderingEnd, Totals};

use crate::memo::{MemoCounts, MemoKind};

/// One figure of a [`FrameStats`], as a column of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its name. One that ends in `_ns` or `_bytes` has that unit; the rest are counts.
    pub name: String,
    /// What it measures.
    pub meaning: String,
    /// Its value in this frame.
    pub value: u64,
}

xenos_submitter::reasons! {
    /// Why `bands=single` left draws to each band.
    BandFallback {
        /// A band has other draws or shaders than the first.
        Draws = "draws",
        /// A draw has other registers or constants than it had in the first band.
        State = "state",
        /// Memory that the scene reads has changed since.
        Memory = "memory",
        /// A band does not start from a clear, or from another one than the first.
        Contents = "contents",
        /// The bands do not fit one target, a band ends within a tile, or their targets share tiles.
        Layout = "layout",
        /// A draw ignores the window offset, reads its pixels' position or exports memory.
        Shader = "shader",
        /// A query needs the samples of each band.
        Query = "query",
        /// The guest or the host needed a result in the middle of a band, or the scene is too long.
        Interrupted = "interrupted",
        /// The scenes before this one fell back, so it was not tried.
        Resting = "resting",
    }
}

macro_rules! frame_stats {
    ($($(#[doc = $doc:literal])+ $name:ident,)+) => {
        /// The figures of one frame. [`FrameStats::columns`] adds the breakdowns by reason and memo.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct FrameStats {
            $($(#[doc = $doc])+ pub $name: u64,)+
            pub(crate) renderings_by_reason: [u64; RenderingEnd::COUNT],
            pub(crate) barriers_by_reason: [u64; BarrierReason::COUNT],
            pub(crate) band_fallbacks_by_reason: [u64; BandFallback::COUNT],
            pub(crate) memos: MemoCounts,
        }

        impl FrameStats {
            fn plain_columns(&self) -> Vec<Column> {
                vec![$(column(stringify!($name), concat!($($doc),+).trim(), self.$name)),+]
            }
        }
    };
}

frame_stats! {
    /// The frame's number, from 0.
    frame,
    /// In an in-run A/B, 1 for side A and 2 for side B. Otherwise, and just after a flip, 0.
    ab_side,
    /// Wall time since the frame before.
    frame_ns,
    /// GPU time, from one pair of timestamps a submission.
    gpu_ns,
    /// CPU time of the decoder.
    decoder_cpu_ns,
    /// CPU time of the recorder.
    recorder_cpu_ns,
    /// CPU time of the submitter, with its calls into the driver.
    submitter_cpu_ns,
    /// Time that the decoder waited for the guest or the recorder.
    decoder_wait_ns,
    /// Time that the recorder waited for the decoder, the submitter or the GPU.
    recorder_wait_ns,
    /// Time that the submitter waited for the recorder, a pipeline, the GPU or the window.
    submitter_wait_ns,
    /// Draws, with the resolves.
    draws,
    /// Draws that were skipped for a fault, a late pipeline or a knock-out.
    skipped_draws,
    /// Draws that were left out because they write nothing.
    empty_draws,
    /// Dynamic renderings.
    renderings,
    /// Barrier commands.
    barriers,
    /// Submissions to the queue.
    submissions,
    /// Compute dispatches.
    dispatches,
    /// Resolves.
    resolves,
    /// Resolves that also wrote straight into a texture.
    direct_resolves,
    /// Draws that shared a call into the driver with the one before.
    joined_draws,
    /// Draws that became clears.
    clear_draws,
    /// Clears that became a rendering's load.
    folded_clears,
    /// Bands that `bands=single` served from a scene that was drawn once.
    served_bands,
    /// The draws of those bands, which were not drawn again.
    served_draws,
    /// Times that `bands=single` had to leave draws to each band.
    band_fallbacks,
    /// Moves of EDRAM tiles from one target to another.
    transfers,
    /// Loads and reloads of textures.
    texture_loads,
    /// Textures that were evicted to keep within the budget.
    textures_evicted,
    /// Guest memory and other data sent to the GPU, without constants.
    uploaded_bytes,
    /// The guest's writes to memory that were reported, which under a write watch are its faults.
    invalidations,
    /// Shader constants sent to the GPU.
    constant_bytes,
    /// Pipelines that workers finished.
    pipelines_built,
    /// Pipelines that were built on the decoder, the recorder or the submitter.
    pipelines_built_on_command_threads,
    /// Pipelines that were not ready when the submitter reached them.
    pipelines_waited_for,
    /// Time that the submitter waited for pipelines.
    pipeline_wait_ns,
    /// Device memory held at the end of the frame.
    device_memory_bytes,
    /// The part of it that cached textures take.
    texture_memory_bytes,
    /// The part of it that render targets take.
    target_memory_bytes,
    /// Draws whose vertex shader differs from the last draw's, or whose pixel shader does.
    draws_changing_shaders,
    /// Draws that change fixed-function registers.
    draws_changing_state,
    /// Draws that change the fetch constant of a texture that they sample.
    draws_changing_textures,
    /// Draws that change the fetch constant of a vertex buffer that they read.
    draws_changing_vertex_buffers,
    /// Draws that change a float constant that they read.
    draws_changing_constants,
    /// Primitives that were assembled, with `pipeline_statistics=on`.
    primitives,
    /// Vertex shader invocations, with `pipeline_statistics=on`.
    vertex_invocations,
    /// Fragment shader invocations, with `pipeline_statistics=on`.
    fragment_invocations,
    /// Compute shader invocations, with `pipeline_statistics=on`.
    compute_invocations,
}

fn column(name: impl Into<String>, meaning: impl Into<String>, value: u64) -> Column {
    Column { name: name.into(), meaning: meaning.into(), value }
}

impl FrameStats {
    /// Every figure, in the order of the CSV. Later versions may add columns anywhere.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns = self.plain_columns();
        for (reason, &count) in RenderingEnd::ALL.iter().zip(&self.renderings_by_reason) {
            let meaning = format!("Renderings that ended for the reason `{}`.", reason.name());
            columns.push(column(format!("renderings_{}", reason.name()), meaning, count));
        }
        for (reason, &count) in BarrierReason::ALL.iter().zip(&self.barriers_by_reason) {
            let meaning = format!("Barriers ahead of work of the kind `{}`.", reason.name());
            columns.push(column(format!("barriers_{}", reason.name()), meaning, count));
        }
        for (reason, &count) in BandFallback::ALL.iter().zip(&self.band_fallbacks_by_reason) {
            let meaning =
                format!("Fallbacks of `bands=single` for the reason `{}`.", reason.name());
            columns.push(column(format!("band_fallbacks_{}", reason.name()), meaning, count));
        }
        for (memo, counts) in MemoKind::NAMES.iter().zip(self.memos) {
            for (outcome, count) in ["hits", "misses"].into_iter().zip(counts) {
                let meaning = format!("The {outcome} of the `{memo}` memo.");
                columns.push(column(format!("memo_{memo}_{outcome}"), meaning, count));
            }
        }
        columns
    }

    pub(crate) fn count_band_fallback(&mut self, reason: BandFallback) {
        self.band_fallbacks += 1;
        self.band_fallbacks_by_reason[reason as usize] += 1;
    }

    pub(crate) fn add_encoded(&mut self, counts: &Counts) {
        self.renderings_by_reason = counts.renderings;
        self.barriers_by_reason = counts.barriers;
        self.renderings = counts.renderings.iter().sum();
        self.barriers = counts.barriers.iter().sum();
        self.submissions = counts.submissions;
        self.dispatches = counts.dispatches;
        self.joined_draws = counts.joined_draws;
        self.folded_clears = counts.folded_clears;
        self.uploaded_bytes = counts.uploaded_bytes;
        self.recorder_wait_ns += counts.wait_ns;
        self.recorder_cpu_ns = self.recorder_cpu_ns.saturating_sub(counts.inline_cpu_ns);
    }

    pub(crate) fn add_submitted(&mut self, before: &Totals, after: &Totals) {
        self.gpu_ns = after.gpu_ns - before.gpu_ns;
        self.submitter_cpu_ns = after.cpu_ns - before.cpu_ns;
        self.submitter_wait_ns = after.wait_ns - before.wait_ns;
        self.skipped_draws += after.skipped_draws - before.skipped_draws;
        self.pipelines_waited_for = after.pipelines_waited_for - before.pipelines_waited_for;
        self.pipeline_wait_ns = after.pipeline_wait_ns - before.pipeline_wait_ns;
        let (before, after) = (before.statistics, after.statistics);
        self.primitives = after.primitives - before.primitives;
        self.vertex_invocations = after.vertex_invocations - before.vertex_invocations;
        self.fragment_invocations = after.fragment_invocations - before.fragment_invocations;
        self.compute_invocations = after.compute_invocations - before.compute_invocations;
    }
}

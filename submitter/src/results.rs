//! What comes back from the GPU, and the callbacks that receive it.

/// The samples that passed the tests while queries with one tag were counting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueryResult {
    /// What `Encoder::begin_query` was given.
    pub tag: u32,
    /// Host samples.
    pub samples: u64,
}

/// Counts of the GPU's work, helpers included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PipelineStatistics {
    /// Primitives that were assembled.
    pub primitives: u64,
    /// Runs of vertex shaders.
    pub vertex_invocations: u64,
    /// Runs of fragment shaders.
    pub fragment_invocations: u64,
    /// Runs of compute shaders.
    pub compute_invocations: u64,
}

/// What running streams has cost, from the first to the one that has just completed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// CPU nanoseconds of the submitter and the completion thread, in the driver or not.
    pub cpu_ns: u64,
    /// Nanoseconds that the submitter waited for streams, the GPU, pipelines and the display.
    pub wait_ns: u64,
    /// Nanoseconds between each submission's two timestamps.
    pub gpu_ns: u64,
    /// Pipelines that were not built when their turn came.
    pub pipelines_waited_for: u64,
    /// The part of `wait_ns` that was for pipelines.
    pub pipeline_wait_ns: u64,
    /// Draws and dispatches whose pipeline was late or had failed.
    pub skipped_draws: u64,
    /// What the GPU did, if the encoder's options ask for it.
    pub statistics: PipelineStatistics,
}

type OnQueries = Box<dyn FnOnce(&[QueryResult]) + Send>;

pub(crate) enum Callback {
    Complete(Box<dyn FnOnce(&Totals) + Send>),
    /// For the queries of earlier streams, and the first `before` of this one.
    Queries {
        before: usize,
        run: OnQueries,
    },
}

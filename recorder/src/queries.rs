//! Occlusion queries: running counts of passed samples, written to guest RAM as the GPU finds them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use xenos_emu_gpu::edram::Scale;
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::save::QueryCounter;
use xenos_submitter::{Encoder, QueryResult};

use crate::Result;

/// A query's tag is what one host sample is worth, in these parts of a guest sample.
const PARTS: u32 = 4;

pub(crate) struct Queries {
    memory: GuestMemory,
    scale: Scale,
    /// The guest subtracts one event's counters from another's, so nothing counts before the first.
    is_counting: bool,
    /// It wraps. Only the completion thread adds to it.
    passed: Arc<AtomicU32>,
    /// Reports that have not reached RAM.
    pending: Arc<AtomicU32>,
}

impl Queries {
    pub fn new(memory: GuestMemory, scale: Scale) -> Self {
        Self { memory, scale, is_counting: false, passed: Arc::default(), pending: Arc::default() }
    }

    #[inline]
    pub fn is_counting(&self) -> bool {
        self.is_counting
    }

    /// Includes the next draw, whose pixels have these many samples.
    #[inline]
    pub fn count_draw(encoder: &mut Encoder, guest_samples: u32, host_samples: u32) {
        encoder.begin_query(guest_samples * PARTS / host_samples);
    }

    /// Has the counters as of this point written to `address`, once the GPU has come this far.
    pub fn report(&mut self, encoder: &mut Encoder, address: u32) {
        self.is_counting = true;
        let (memory, pending) = (self.memory.clone(), self.pending.clone());
        pending.fetch_add(1, Ordering::Relaxed);
        self.add_up(encoder, move |total| {
            write_counters(&memory, address, total);
            pending.fetch_sub(1, Ordering::Release);
        });
    }

    pub fn has_pending_reports(&self) -> bool {
        self.pending.load(Ordering::Acquire) != 0
    }

    /// Waits for the GPU, and returns the count as of this point.
    pub fn save(&self, encoder: &mut Encoder) -> Result<QueryCounter> {
        self.add_up(encoder, drop);
        encoder.finish()?;
        let passed = self.passed.load(Ordering::Relaxed);
        Ok(QueryCounter { is_counting: self.is_counting, passed })
    }

    /// Counts on from `counter`, once the earlier draws are out of the way.
    pub fn restore(&mut self, encoder: &mut Encoder, counter: QueryCounter) -> Result<()> {
        self.save(encoder)?;
        self.is_counting = counter.is_counting;
        self.passed.store(counter.passed, Ordering::Relaxed);
        Ok(())
    }

    fn add_up(&self, encoder: &mut Encoder, with_total: impl FnOnce(u32) + Send + 'static) {
        let passed = self.passed.clone();
        let parts_per_sample = u64::from(PARTS * self.scale.planes());
        encoder.read_queries(move |results: &[QueryResult]| {
            let parts: u64 = results.iter().map(|it| it.samples * u64::from(it.tag)).sum();
            // Upwards, so that what is visible at all never counts as hidden.
            let samples = parts.div_ceil(parts_per_sample) as u32;
            with_total(passed.fetch_add(samples, Ordering::Relaxed).wrapping_add(samples));
        });
    }
}

/// Total, depth-failed, passed and stencil-failed samples, each as two little-endian words that
/// Direct3D adds up. Vulkan counts only those that pass.
fn write_counters(memory: &GuestMemory, address: u32, passed: u32) {
    // Direct3D polls the passed and the depth-failed counters, so the first of them comes last.
    for (word, value) in [(0, passed), (1, 0), (6, 0), (7, 0), (5, 0), (4, passed), (3, 0), (2, 0)]
    {
        memory.write_word(address.wrapping_add(4 * word), value);
    }
}

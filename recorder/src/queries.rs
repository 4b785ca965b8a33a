//! Occlusion queries: running counts of passed samples.
//!
//! A query has no begin or end. Each event writes the counters, and the guest subtracts.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ahash::AHashMap;
use crossbeam_channel::{Receiver, Sender, unbounded};
use xenos_emu_gpu::edram::Scale;
use xenos_emu_gpu::save::QueryCounter;
use xenos_submitter::{Encoder, QueryResult};

use crate::Result;
use crate::settings::Occlusion;

/// A query's tag is what one host sample is worth, in these parts of a guest sample.
const PARTS: u32 = 4;
/// Direct3D keeps the counters of a query's two events in one such block.
const QUERY_BYTES: u32 = 64;
/// The frames without an event after which counting stops, when a query may still be open.
const LONGEST_QUERY_FRAMES: u32 = 30;
/// What `occlusion=previous` answers before a query has a result: that its draws are visible.
const FIRST_ANSWER: u32 = 1000;
const MAX_REMEMBERED: usize = 1 << 16;

pub(crate) struct Queries {
    scale: Scale,
    is_counting: bool,
    /// Zero when each query's block has had an even number of events.
    unpaired_events: u64,
    /// Frames that have ended since the last event.
    idle_frames: u32,
    /// As of the last event whose counters were written. It wraps.
    passed: u32,
    /// The samples since the last event that the GPU has not been asked to count. It wraps.
    known: u32,
    /// The parts of samples since the last event that the GPU counted before a survey.
    carried: Arc<AtomicU64>,
    /// During a survey, whether samples were being counted, and those that were known.
    suspended: Option<(bool, u32)>,
    /// The events that the GPU has not reached. One with an address has had its answer already.
    measuring: VecDeque<Option<u32>>,
    sender: Sender<u32>,
    measured: Receiver<u32>,
    /// The samples before the last measured event at each address, for `occlusion=previous`.
    previous: AHashMap<u32, u32>,
}

impl Queries {
    pub fn new(scale: Scale) -> Self {
        let (sender, measured) = unbounded();
        Self {
            scale,
            is_counting: false,
            unpaired_events: 0,
            idle_frames: 0,
            passed: 0,
            known: 0,
            carried: Arc::default(),
            suspended: None,
            measuring: VecDeque::new(),
            sender,
            measured,
            previous: AHashMap::new(),
        }
    }

    /// Whether the guest can be asking for the samples of the next draw.
    #[inline]
    pub fn is_counting(&self) -> bool {
        self.is_counting
    }

    /// Whether a query has begun and not ended.
    pub fn is_open(&self) -> bool {
        self.is_counting && self.unpaired_events != 0
    }

    /// The tag of the query for a draw whose pixels have these many samples.
    #[inline]
    pub fn tag([guest_samples, host_samples]: [u32; 2]) -> u32 {
        guest_samples * PARTS / host_samples
    }

    /// Includes a draw that the GPU does not draw, of which every sample passes.
    pub fn count_known(&mut self, samples: u32) {
        if self.is_counting {
            self.known = self.known.wrapping_add(samples);
        }
    }

    /// Records an event, and returns the samples since the one before if they are to be guessed.
    /// Otherwise they come from [`next_measured`](Self::next_measured), after a call of `on_measured`.
    pub fn event(
        &mut self,
        encoder: &mut Encoder,
        address: u32,
        mode: Occlusion,
        on_measured: impl FnOnce() + Send + 'static,
    ) -> Option<u32> {
        (self.is_counting, self.idle_frames) = (true, 0);
        self.unpaired_events ^= xxhash_rust::xxh3::xxh3_64(&(address / QUERY_BYTES).to_le_bytes());
        let guessed = (mode == Occlusion::Previous).then_some(address);
        self.measure(encoder, guessed, on_measured);
        self.remember_guessed();
        guessed.map(|address| self.previous.get(&address).copied().unwrap_or(FIRST_ANSWER))
    }

    fn measure(
        &mut self,
        encoder: &mut Encoder,
        guessed: Option<u32>,
        done: impl FnOnce() + Send + 'static,
    ) {
        let (sender, parts_per_sample) =
            (self.sender.clone(), u64::from(PARTS * self.scale.planes()));
        self.measuring.push_back(guessed);
        let (known, carried) = (std::mem::take(&mut self.known), self.carried.clone());
        encoder.read_queries(move |results: &[QueryResult]| {
            let parts = parts_of(results).wrapping_add(carried.swap(0, Relaxed));
            // Upwards, so that what is visible at all never counts as hidden.
            let _ = sender.send(known.wrapping_add(parts.div_ceil(parts_per_sample) as u32));
            done();
        });
    }

    /// Counts the samples of the draws that follow apart from all others, for a visibility query.
    pub fn begin_survey(&mut self, encoder: &mut Encoder) {
        let carried = self.carried.clone();
        encoder.read_queries(move |results| _ = carried.fetch_add(parts_of(results), Relaxed));
        self.suspended = Some((self.is_counting, self.known));
        (self.is_counting, self.known) = (true, 0);
    }

    /// Has the completion thread tell `done` whether any sample of the survey passed.
    pub fn end_survey(&mut self, encoder: &mut Encoder, done: impl FnOnce(bool) + Send + 'static) {
        let is_known = self.known != 0;
        encoder.read_queries(move |results| done(is_known || parts_of(results) != 0));
        (self.is_counting, self.known) = self.suspended.take().unwrap_or_default();
    }

    fn remember_guessed(&mut self) {
        while let Some(&Some(address)) = self.measuring.front()
            && let Ok(samples) = self.measured.try_recv()
        {
            self.measuring.pop_front();
            if self.previous.len() == MAX_REMEMBERED {
                self.previous.clear();
            }
            self.previous.insert(address, samples);
        }
    }

    /// The samples before the oldest event that is waiting for them, if the GPU has come that far.
    pub fn next_measured(&mut self) -> Option<u32> {
        self.remember_guessed();
        self.measuring.front().filter(|guessed| guessed.is_none())?;
        self.measured.try_recv().ok().inspect(|_| _ = self.measuring.pop_front())
    }

    /// Adds an event's samples, and returns the words of its counters in the order to write them.
    ///
    /// There are total, depth-failed, passed and stencil-failed samples, each as two little-endian
    /// words that Direct3D adds up. Vulkan counts only those that pass.
    pub fn add_samples(&mut self, samples: u32) -> [(u32, u32); 8] {
        self.passed = self.passed.wrapping_add(samples);
        // Direct3D polls the passed and the depth-failed counters, so the first of them comes last.
        [(0, self.passed), (1, 0), (6, 0), (7, 0), (5, 0), (4, self.passed), (3, 0), (2, 0)]
    }

    /// Counting ends after a whole frame without an event, or later if a query seems to be open.
    pub fn end_frame(&mut self) {
        let patience = if self.unpaired_events == 0 { 1 } else { LONGEST_QUERY_FRAMES };
        self.idle_frames = self.idle_frames.saturating_add(1);
        if self.idle_frames > patience {
            (self.is_counting, self.unpaired_events) = (false, 0);
        }
    }

    /// Waits for the GPU, and returns the count as of this point. No event is waiting for samples.
    pub fn save(&mut self, encoder: &mut Encoder) -> Result<QueryCounter> {
        self.measure(encoder, None, || {});
        encoder.finish()?;
        let samples = self.next_measured().unwrap_or(0);
        self.passed = self.passed.wrapping_add(samples);
        Ok(QueryCounter { is_counting: self.is_counting, passed: self.passed })
    }

    /// Counts on from `counter`, once the earlier draws are out of the way.
    pub fn restore(&mut self, encoder: &mut Encoder, counter: QueryCounter) -> Result<()> {
        self.save(encoder)?;
        QueryCounter { is_counting: self.is_counting, passed: self.passed } = counter;
        // A state does not tell whether a query is open.
        (self.unpaired_events, self.idle_frames) = (counter.is_counting.into(), 0);
        self.previous.clear();
        Ok(())
    }
}

fn parts_of(results: &[QueryResult]) -> u64 {
    results.iter().map(|it| it.samples.wrapping_mul(it.tag.into())).fold(0, u64::wrapping_add)
}

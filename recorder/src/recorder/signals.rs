//! What the guest sees of the stream, in the stream's order.
//!
//! Most of it goes out as it is recorded. Query results and read-backs need the GPU, so they wait
//! in a queue, and whatever follows them waits behind them. The recorder goes on meanwhile, and the
//! completion thread rings a doorbell when the queue can move.

use std::collections::VecDeque;

use crossbeam_channel::{Receiver, Sender, bounded};
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::record::{Origin, Store, Visibility};
use xenos_emu_gpu::types::Endian;
use xenos_submitter::Serial;

use super::Recorder;
use crate::Result;
use crate::memory::Deadline;
use crate::resources::Resources;

/// A guest that never lets the recorder submit must not fill memory.
const MAX_WAITING: usize = 1 << 16;
const COUNTER_BYTES: u64 = 32;
const EXTENT_BYTES: u64 = 12;

#[derive(Clone, Copy)]
pub(super) enum Signal {
    /// The oldest of the mirror's held stores.
    Store,
    /// The oldest of the mirror's downloads.
    WriteBack,
    Report {
        register: u32,
        value: u32,
    },
    Interrupt {
        cpus: u8,
    },
    Counters {
        range: GuestRange,
        /// Since the event before, unless the GPU is to tell.
        samples: Option<u32>,
        /// A bit for each word that a later store has written already.
        superseded: u8,
    },
    Extents {
        range: GuestRange,
        endian: Endian,
        superseded: u8,
    },
    Visibility(Visibility),
}

pub(super) struct Signals {
    waiting: VecDeque<Signal>,
    /// The last submission that they need.
    needed: Serial,
    /// It holds the counters and extents that are waiting.
    counters: GuestRange,
    bell: Sender<()>,
    doorbell: Receiver<()>,
}

impl Signals {
    pub fn new() -> Self {
        let (bell, doorbell) = bounded(1);
        let (needed, counters) = Default::default();
        Self { waiting: VecDeque::new(), needed, counters, bell, doorbell }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    fn ringer(&self) -> impl FnOnce() + Send + 'static {
        let bell = self.bell.clone();
        move || _ = bell.try_send(())
    }

    /// Keeps earlier counters from landing on a store that is written now.
    fn supersede(&mut self, stored: GuestRange) {
        if !self.counters.overlaps(stored) {
            return;
        }
        for signal in &mut self.waiting {
            if let Signal::Counters { range, superseded, .. }
            | Signal::Extents { range, superseded, .. } = signal
                && range.overlaps(stored)
            {
                let bytes = range.intersection(stored).offsets_in(*range);
                (bytes.start / 4..bytes.end.div_ceil(4)).for_each(|word| *superseded |= 1 << word);
            }
        }
    }
}

impl Recorder {
    pub(super) fn store(&mut self, store: &Store, bytes: &[u8]) -> Result<()> {
        self.start_downloads(Deadline::Fence)?;
        if !self.signals.is_empty() {
            // Nobody watches a replay, and its memory records must be in RAM for the next draw.
            if self.hooks.is_live && store.origin == Origin::Gpu {
                self.resources.mirror.hold(&mut self.resources.gpu, store, bytes)?;
                return self.signal(Signal::Store);
            } else if self.hooks.is_live {
                self.wait_for_signals()?;
            }
            self.signals.supersede(store.range);
        }
        self.resources.mirror.commit(&mut self.resources.gpu, store, bytes)?;
        if store.origin == Origin::Gpu {
            (self.hooks.fence_written)(store.range);
        }
        Ok(())
    }

    pub(super) fn sample_count_event(&mut self, address: u32) -> Result<()> {
        let gpu = &mut self.resources.gpu;
        let (mode, ringer) = (gpu.settings.occlusion, self.signals.ringer());
        let samples = self.draws.queries.event(&mut gpu.encoder, address, mode, ringer);
        if samples.is_none() {
            self.signals.needed = gpu.encoder.serial();
        }
        let range = GuestRange::clamped(address, COUNTER_BYTES);
        self.signal(Signal::Counters { range, samples, superseded: 0 })?;
        self.signals.counters = self.signals.counters.hull(range);
        Ok(())
    }

    pub(super) fn report_extents(&mut self, address: u32, endian: Endian) -> Result<()> {
        self.draws.extents.report();
        let range = GuestRange::clamped(address, EXTENT_BYTES);
        self.signal(Signal::Extents { range, endian, superseded: 0 })?;
        self.signals.counters = self.signals.counters.hull(range);
        Ok(())
    }

    /// Has the GPU hand over the extents of the draws so far. That ends the rendering.
    pub(super) fn read_extents(&mut self) -> Result<()> {
        let encoder = &mut self.resources.gpu.encoder;
        if self.draws.extents.read(encoder)? {
            let ring = self.signals.ringer();
            encoder.on_complete(|_| ring());
            self.signals.needed = encoder.serial();
        }
        Ok(())
    }

    pub(super) fn visibility_step(&mut self, step: Visibility) -> Result<()> {
        let (gpu, answers) = (&mut self.resources.gpu, &mut self.visibility);
        let query = match step {
            Visibility::OnlyIfVisible(query) => {
                if answers.unsettled >> query & 1 != 0 {
                    self.wait_for_signals()?;
                }
                self.visibility.hides_next_draw = self.visibility.is_hidden(query);
                return Ok(());
            }
            Visibility::BeforeSurvey => {
                answers.skipped_before = gpu.stats.skipped_draws;
                self.draws.queries.begin_survey(&mut gpu.encoder);
                return Ok(());
            }
            Visibility::AfterSurvey(query) => {
                let was_skipped = gpu.stats.skipped_draws != answers.skipped_before;
                let (sender, ring) = (answers.sender(), self.signals.ringer());
                self.draws.queries.end_survey(&mut gpu.encoder, move |is_seen| {
                    let _ = sender.send(is_seen || was_skipped);
                    ring();
                });
                self.one_offs.keep_draws_so_far(&gpu.encoder);
                self.signals.needed = gpu.encoder.serial();
                query
            }
            Visibility::Begin(query)
            | Visibility::AssumeVisible(query)
            | Visibility::End(query) => query,
        };
        answers.unsettled |= 1 << query;
        self.signal(Signal::Visibility(step))
    }

    /// Sends `signal` after everything before it.
    pub(super) fn signal(&mut self, signal: Signal) -> Result<()> {
        self.start_downloads(Deadline::Fence)?;
        self.resources.mirror.note_fence();
        self.signals.waiting.push_back(signal);
        match self.signals.waiting.len() {
            1 => self.send_signals(),
            MAX_WAITING.. => self.wait_for_signals(),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn start_downloads(&mut self, deadline: Deadline) -> Result<()> {
        let Resources { gpu, mirror, .. } = &mut self.resources;
        let count = mirror.start_downloads(gpu, deadline)?;
        if count != 0 {
            let ring = self.signals.ringer();
            gpu.encoder.on_complete(|_| ring());
            if let Deadline::Fence = deadline {
                self.signals.waiting.extend(std::iter::repeat_n(Signal::WriteBack, count));
                self.signals.needed = gpu.encoder.serial();
            }
        }
        Ok(())
    }

    /// Gives the guest whatever no longer has to wait for the GPU.
    pub fn send_signals(&mut self) -> Result<()> {
        while let Some(&signal) = self.signals.waiting.front() {
            if !self.try_to_send(signal)? {
                break;
            }
            self.signals.waiting.pop_front();
        }
        if self.signals.is_empty() {
            (self.signals.counters, self.visibility.unsettled) = (GuestRange::EMPTY, 0);
        }
        while self.resources.mirror.write_back(&mut self.resources.gpu, Deadline::None)? {}
        Ok(())
    }

    fn try_to_send(&mut self, signal: Signal) -> Result<bool> {
        let (Resources { gpu, mirror, .. }, hooks) = (&mut self.resources, &self.hooks);
        match signal {
            Signal::Store => mirror.release_store().into_iter().for_each(&hooks.fence_written),
            Signal::WriteBack => return mirror.write_back(gpu, Deadline::Fence),
            Signal::Report { register, value } => (hooks.report)(register, value),
            Signal::Interrupt { cpus } => (hooks.interrupt)(cpus),
            Signal::Counters { range, samples, superseded } => {
                let queries = &mut self.draws.queries;
                let Some(samples) = samples.or_else(|| queries.next_measured()) else {
                    return Ok(false);
                };
                let words = queries.add_samples(samples).into_iter();
                mirror.write_words(range, words.filter(|(word, _)| superseded >> word & 1 == 0));
                (hooks.fence_written)(range);
            }
            Signal::Extents { range, endian, superseded } => {
                let Some(words) = self.draws.extents.next_report() else { return Ok(false) };
                let words = (0..).zip(words.map(|word| endian.swap(word)));
                mirror.write_words(range, words.filter(|(word, _)| superseded >> word & 1 == 0));
                (hooks.fence_written)(range);
            }
            Signal::Visibility(step) => {
                return Ok(self.visibility.try_to_take(step, &hooks.report));
            }
        }
        Ok(true)
    }

    /// Waits for the GPU if need be, and gives the guest everything so far.
    #[cold]
    pub(super) fn wait_for_signals(&mut self) -> Result<()> {
        self.read_extents()?;
        self.resources.gpu.encoder.wait(self.signals.needed)?;
        self.send_signals()
    }

    /// Nothing is waiting to be recorded, so the guest may be waiting for a signal.
    pub fn idle(&mut self) -> Result<()> {
        self.release_held_signals()?;
        if self.signals.is_empty() {
            return Ok(());
        }
        self.read_extents()?;
        let encoder = &mut self.resources.gpu.encoder;
        if self.signals.needed >= encoder.serial() {
            encoder.submit()?;
        }
        Ok(())
    }

    /// It gets a message when [`send_signals`](Self::send_signals) may have work.
    pub fn doorbell(&self) -> Receiver<()> {
        self.signals.doorbell.clone()
    }

    pub fn has_waiting_signals(&self) -> bool {
        !self.signals.is_empty()
    }
}

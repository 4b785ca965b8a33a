//! The recorder's stage: on its own thread, or in line on the decoder's.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, never};
use xenos_emu_gpu::decoder::Decoder;
use xenos_emu_gpu::record::{Batch, Record};
use xenos_emu_gpu::trace::Consumer;

use super::clock::{Clock, Spent, nanoseconds, thread_cpu};
use super::registers::PublishedRegisters;
use super::supervisor::Supervisor;
use crate::recorder::{CaptureToken, Recorder};
use crate::{Error, Result};

/// How many batches the decoder may be ahead of the recorder.
const QUEUED_BATCHES: usize = 8;

type Job = Box<dyn FnOnce(&mut Recorder) -> Result<()> + Send>;

#[allow(clippy::large_enum_variant, reason = "a box would be an allocation for each batch")]
enum Work {
    Batch {
        batch: Batch,
        /// What the decoder spent on the frame that this batch ends.
        decoded_frame: Option<Spent>,
    },
    /// The decoder has nothing to do until the guest acts.
    Idle,
    /// The GPU has finished something that the guest is waiting for.
    Doorbell,
    Job(Job),
}

struct RecorderStage {
    recorder: Recorder,
    clock: Clock,
    supervisor: Arc<Supervisor>,
    recycle: Sender<Batch>,
    is_behind: Arc<AtomicBool>,
}

impl RecorderStage {
    fn run(mut self, queue: &Receiver<Work>) -> Result<Infallible> {
        let doorbell = self.recorder.doorbell();
        loop {
            let work = self.clock.wait(|| self.supervisor.receive_until(queue, &doorbell, None))?;
            self.work(work.unwrap_or(Work::Doorbell))?;
            self.note_progress(queue.is_empty());
        }
    }

    fn note_progress(&self, is_queue_empty: bool) {
        let is_behind = !is_queue_empty || self.recorder.has_waiting_signals();
        self.is_behind.store(is_behind, Ordering::Relaxed);
    }

    fn work(&mut self, work: Work) -> Result<()> {
        match work {
            Work::Batch { batch, decoded_frame } => {
                self.recorder.record(&batch)?;
                let _ = self.recycle.try_send(batch);
                decoded_frame.map_or(Ok(()), |decoder| self.end_frame(decoder))
            }
            Work::Idle => self.recorder.idle(),
            Work::Doorbell => self.recorder.send_signals(),
            Work::Job(job) => self.recorder.interrupt_band().and_then(|()| job(&mut self.recorder)),
        }
    }

    fn end_frame(&mut self, decoder: Spent) -> Result<()> {
        self.recorder.end_frame(|stats| {
            let recorder = self.clock.end_frame();
            stats.decoder_cpu_ns = nanoseconds(decoder.cpu);
            stats.decoder_wait_ns = nanoseconds(decoder.waiting);
            stats.recorder_cpu_ns = nanoseconds(recorder.cpu);
            stats.recorder_wait_ns = nanoseconds(recorder.waiting);
        })
    }
}

enum Route {
    Thread(Sender<Work>),
    Inline {
        stage: Box<RecorderStage>,
        /// The thread's CPU time when the stage last returned.
        left_at: Duration,
    },
}

/// The decoder's end of the stage.
pub(super) struct Recording {
    route: Route,
    recycled: Receiver<Batch>,
    supervisor: Arc<Supervisor>,
    /// The decoder's clock.
    pub clock: Clock,
    /// Swaps handed over so far.
    pub frames: u64,
    /// Whether the recorder has been told that nothing follows the last batch.
    idle: bool,
    is_behind: Arc<AtomicBool>,
    /// When it rings, [`answer_doorbell`](Self::answer_doorbell) is due.
    pub doorbell: Receiver<()>,
    /// Those that the decoder keeps its journal for.
    pub captures: Vec<CaptureToken>,
    pub registers: PublishedRegisters,
}

impl Recording {
    /// Starts the stage, and returns its thread if it has one.
    pub fn start(
        recorder: Recorder,
        threaded: bool,
        registers: PublishedRegisters,
        supervisor: &Arc<Supervisor>,
    ) -> Result<(Self, Option<JoinHandle<()>>)> {
        let (recycle, recycled) = bounded(QUEUED_BATCHES + 2);
        let is_behind = Arc::<AtomicBool>::default();
        let doorbell = if threaded { never() } else { recorder.doorbell() };
        let stage = RecorderStage {
            recorder,
            clock: Clock::default(),
            supervisor: supervisor.clone(),
            recycle,
            is_behind: is_behind.clone(),
        };
        let (route, thread) = if threaded {
            let (sender, queue) = bounded(QUEUED_BATCHES);
            (Route::Thread(sender), Some(supervisor.spawn("recorder", move || stage.run(&queue))?))
        } else {
            (Route::Inline { stage: Box::new(stage), left_at: Duration::ZERO }, None)
        };
        let recording = Self {
            route,
            recycled,
            supervisor: supervisor.clone(),
            clock: Clock::default(),
            frames: 0,
            idle: true,
            is_behind,
            doorbell,
            captures: Vec::new(),
            registers,
        };
        Ok((recording, thread))
    }

    fn send(&mut self, work: Work) -> Result<()> {
        let _span = tracing::trace_span!("hand over to the recorder").entered();
        self.supervisor.check()?;
        self.is_behind.store(true, Ordering::Relaxed);
        match &mut self.route {
            Route::Thread(queue) => {
                self.clock.wait(|| queue.send(work).map_err(|_| self.supervisor.cause()))
            }
            Route::Inline { stage, left_at } => {
                let entered_at = thread_cpu();
                stage.clock.exclude(entered_at.saturating_sub(*left_at));
                let result = stage.work(work);
                stage.note_progress(true);
                *left_at = thread_cpu();
                self.clock.exclude(left_at.saturating_sub(entered_at));
                result
            }
        }
    }

    /// Hands over what the decoder has, and has the recorder do whatever the guest may be waiting
    /// for. Calling it again before there is more costs nothing.
    pub fn go_idle(&mut self, decoder: &mut Decoder) -> Result<()> {
        self.take(decoder)?;
        if std::mem::replace(&mut self.idle, true) { Ok(()) } else { self.send(Work::Idle) }
    }

    /// A recorder with a thread of its own answers by itself.
    pub fn answer_doorbell(&mut self) -> Result<()> {
        match self.route {
            Route::Thread(_) => Ok(()),
            Route::Inline { .. } => self.send(Work::Doorbell),
        }
    }

    /// Whether the guest has yet to see something that has been decoded.
    pub fn is_behind(&self) -> bool {
        self.is_behind.load(Ordering::Relaxed)
    }

    /// Has the recorder run `job` after everything decoded so far. Its result comes on the channel.
    pub fn queue<T: Send + 'static>(
        &mut self,
        decoder: &mut Decoder,
        job: impl FnOnce(&mut Recorder) -> Result<T> + Send + 'static,
    ) -> Result<Receiver<T>> {
        let (reply, result) = bounded(1);
        let job = move |recorder: &mut Recorder| job(recorder).map(|value| _ = reply.send(value));
        self.take(decoder)?;
        self.send(Work::Job(Box::new(job)))?;
        Ok(result)
    }
}

impl Consumer for Recording {
    type Error = Error;

    fn take(&mut self, decoder: &mut Decoder) -> Result<()> {
        if !self.captures.is_empty() && self.captures.iter().all(CaptureToken::is_over) {
            self.captures.clear();
            decoder.stop_journal();
        }
        if !decoder.has_records() {
            return Ok(());
        }
        self.registers.update(decoder.registers());
        let mut batch = self.recycled.try_recv().unwrap_or_default();
        decoder.take_batch(&mut batch);
        let ends_frame = matches!(batch.records().last(), Some(Record::Swap(_)));
        self.frames += u64::from(ends_frame);
        self.idle = false;
        let decoded_frame = ends_frame.then(|| self.clock.end_frame());
        self.send(Work::Batch { batch, decoded_frame })
    }

    fn settle(&mut self, decoder: &mut Decoder) -> Result<()> {
        let finished = self.queue(decoder, Recorder::finish)?;
        self.clock.wait(|| self.supervisor.receive(&finished))
    }
}

//! Replaying streams into command buffers, and submitting them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::completion::Completion;
use super::replay::Replay;
use super::submission::Submission;
use super::thread_cpu_ns;
use crate::present::Picture;
use crate::queue::TimelineSemaphore;
use crate::stream::Stream;
use crate::timeline::nanoseconds;
use crate::{Device, EncoderOptions, Error, Fault, PresentHook, Presenter, Result, Serial, Totals};

/// How many submissions the GPU may be behind the submitter.
const IN_FLIGHT: usize = 8;

pub(super) struct Submitter {
    device: Arc<Device>,
    semaphore: Arc<TimelineSemaphore>,
    presenter: Option<Presenter>,
    on_present: Option<PresentHook>,
    submitted: Sender<Submission>,
    completed: Receiver<Submission>,
    submissions: usize,
    totals: Totals,
    pipeline_wait: Option<Duration>,
    statistics: bool,
}

impl Submitter {
    pub fn new(device: &Arc<Device>, options: &EncoderOptions) -> Result<(Self, Completion)> {
        let semaphore = Arc::new(TimelineSemaphore::new(device)?);
        let (submitted, running) = bounded(IN_FLIGHT);
        let (recycle, completed) = bounded(IN_FLIGHT);
        let submitter = Self {
            device: device.clone(),
            semaphore: semaphore.clone(),
            presenter: options.presenter.clone(),
            on_present: options.on_present.clone(),
            submitted,
            completed,
            submissions: 0,
            totals: Totals::default(),
            pipeline_wait: options.pipeline_wait,
            statistics: options.pipeline_statistics,
        };
        Ok((submitter, Completion::new(semaphore, running, recycle)))
    }

    /// Replays and submits a stream. It counts this thread's CPU time from `cpu_since`, and
    /// returns the time up to which it has counted.
    pub fn run(&mut self, stream: &mut Stream, cpu_since: u64) -> Result<u64> {
        let _span = tracing::trace_span!("submit").entered();
        self.device.check()?;
        assert!(!self.device.probe.strikes(Fault::SubmitterPanic), "injected fault");
        let mut submission = self.next_submission()?;
        submission.serial = stream.serial;
        submission.begin(&stream.queries)?;
        Replay::new(&self.device, stream, &mut submission, &mut self.totals, self.pipeline_wait)
            .run()?;
        submission.end()?;
        submission.commands.submit(&[], &[self.semaphore.signal(stream.serial.0)])?;
        self.device.timeline.publish_submitted(stream.serial);

        let cpu_now = self.count_cpu(cpu_since);
        submission.totals = self.totals;
        submission.callbacks.append(&mut stream.callbacks);
        self.submitted.send(submission).map_err(|_| Error::ShutDown)?;
        match stream.picture.take() {
            Some(picture) => self.show(picture, stream.serial, cpu_now),
            None => Ok(cpu_now),
        }
    }

    /// Shows the picture of a submission when it is due, and counts CPU time as `run` does.
    fn show(&mut self, picture: Picture, serial: Serial, cpu_since: u64) -> Result<u64> {
        let start = Instant::now();
        self.device.timeline.sleep_until(picture.due)?;
        let is_shown = match &self.presenter {
            Some(presenter) => presenter.show(picture, &self.semaphore, serial)?,
            None => false,
        };
        self.on_present.iter().for_each(|on_present| on_present(is_shown));
        let cpu_now = self.count_cpu(cpu_since);
        self.totals.wait_ns += nanoseconds(start.elapsed()).saturating_sub(cpu_now - cpu_since);
        Ok(cpu_now)
    }

    pub fn count_wait(&mut self, since: Instant) {
        self.totals.wait_ns += nanoseconds(since.elapsed());
    }

    fn count_cpu(&mut self, since: u64) -> u64 {
        let now = thread_cpu_ns().max(since);
        self.totals.cpu_ns += now - since;
        now
    }

    fn next_submission(&mut self) -> Result<Submission> {
        if let Ok(submission) = self.completed.try_recv() {
            return Ok(submission);
        }
        if self.submissions < IN_FLIGHT {
            self.submissions += 1;
            return Submission::new(&self.device, self.statistics);
        }
        let start = Instant::now();
        self.device.timeline.wait(None, || !self.completed.is_empty())?;
        self.count_wait(start);
        self.completed.try_recv().map_err(|_| Error::ShutDown)
    }
}

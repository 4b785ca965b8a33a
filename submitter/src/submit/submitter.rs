//! Replaying streams into command buffers, and submitting them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use crossbeam_channel::{Receiver, Sender, bounded};

use super::completion::Completion;
use super::replay::Replay;
use super::submission::Submission;
use super::{Totals, nanoseconds, thread_cpu_ns};
use crate::device::Owned;
use crate::error::During;
use crate::stream::Stream;
use crate::{Device, EncoderOptions, Error, Fault, Result};

/// How many submissions the GPU may be behind the submitter.
const IN_FLIGHT: usize = 8;

pub(super) struct Submitter {
    device: Arc<Device>,
    queue: vk::Queue,
    semaphore: Arc<Owned<vk::Semaphore>>,
    submitted: Sender<Submission>,
    completed: Receiver<Submission>,
    submissions: usize,
    totals: Totals,
    pipeline_wait: Option<Duration>,
    statistics: bool,
}

impl Submitter {
    pub fn new(device: &Arc<Device>, options: &EncoderOptions) -> Result<(Self, Completion)> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        let semaphore =
            Owned::create(device, Fault::ObjectMemory, "creating a semaphore", |raw| {
                // SAFETY: timeline semaphores are enabled.
                unsafe { raw.create_semaphore(&info, None) }
            })?;
        let semaphore = Arc::new(semaphore);
        let (submitted, running) = bounded(IN_FLIGHT);
        let (recycle, completed) = bounded(IN_FLIGHT);
        let submitter = Self {
            device: device.clone(),
            // SAFETY: the device was made with this queue.
            queue: unsafe { device.raw().get_device_queue(device.queue_family(), 0) },
            semaphore: semaphore.clone(),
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
        self.submit(&submission)?;

        let cpu_now = thread_cpu_ns().max(cpu_since);
        self.totals.cpu_ns += cpu_now - cpu_since;
        submission.totals = self.totals;
        submission.callbacks.append(&mut stream.callbacks);
        self.submitted.send(submission).map_err(|_| Error::ShutDown)?;
        Ok(cpu_now)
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
        self.totals.wait_ns += nanoseconds(start.elapsed());
        self.completed.try_recv().map_err(|_| Error::ShutDown)
    }

    fn submit(&mut self, submission: &Submission) -> Result<()> {
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(submission.commands)];
        let signals = [vk::SemaphoreSubmitInfo::default()
            .semaphore(self.semaphore.raw)
            .value(submission.serial.0)
            .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let info = vk::SubmitInfo2::default().command_buffer_infos(&commands);
        let info = info.signal_semaphore_infos(&signals);
        // SAFETY: only the submitter uses the queue, and serials rise.
        let submit =
            || unsafe { self.device.raw().queue_submit2(self.queue, &[info], vk::Fence::null()) };
        self.device.probe.call(Fault::LostAtSubmit, submit).during("submitting")?;
        self.device.timeline.publish_submitted(submission.serial);
        Ok(())
    }
}

//! The thread that follows the GPU. It sees only work that has been submitted.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use super::submission::Submission;
use super::thread_cpu_ns;
use crate::queue::TimelineSemaphore;
use crate::results::Callback;
use crate::{Fault, PipelineStatistics, QueryResult, Result, Totals};

pub(super) struct Completion {
    semaphore: Arc<TimelineSemaphore>,
    running: Receiver<Submission>,
    recycle: Sender<Submission>,
    gpu_ns: u64,
    statistics: PipelineStatistics,
    /// The samples that no callback has been given yet.
    unread: Vec<QueryResult>,
}

impl Completion {
    pub fn new(
        semaphore: Arc<TimelineSemaphore>,
        running: Receiver<Submission>,
        recycle: Sender<Submission>,
    ) -> Self {
        let statistics = PipelineStatistics::default();
        Self { semaphore, running, recycle, gpu_ns: 0, statistics, unread: Vec::new() }
    }

    pub fn run(&mut self) -> Result<()> {
        let device = self.semaphore.device().clone();
        while let Ok(mut submission) = self.running.recv() {
            let serial = submission.serial;
            self.semaphore.wait(serial.0)?;
            let _span = tracing::trace_span!("complete").entered();
            assert!(!device.probe.strikes(Fault::CompletionPanic), "injected fault");
            self.report(&mut submission);
            device.collect_garbage(serial);
            // The channel has room for every submission, so this fails only at shutdown.
            let _ = self.recycle.try_send(submission);
            device.timeline.publish_completed(serial);
        }
        Ok(())
    }

    fn report(&mut self, submission: &mut Submission) {
        let queries = &mut submission.queries;
        self.gpu_ns += queries.gpu_ns();
        queries.add_statistics(&mut self.statistics);
        let results = queries.occlusion();
        let totals = Totals {
            cpu_ns: submission.totals.cpu_ns + thread_cpu_ns(),
            gpu_ns: self.gpu_ns,
            statistics: self.statistics,
            ..submission.totals
        };
        let mut summed = 0;
        for callback in submission.callbacks.drain(..) {
            match callback {
                Callback::Complete(run) => run(&totals),
                Callback::Queries { before, run } => {
                    self.sum(&results[summed..before]);
                    summed = before;
                    run(&self.unread);
                    self.unread.clear();
                }
            }
        }
        self.sum(&results[summed..]);
    }

    fn sum(&mut self, results: &[QueryResult]) {
        for result in results {
            match self.unread.iter_mut().find(|sum| sum.tag == result.tag) {
                Some(sum) => sum.samples = sum.samples.wrapping_add(result.samples),
                None => self.unread.push(*result),
            }
        }
    }
}

//! Bringing what resolves and memory exports wrote back to RAM, without waiting for the GPU.

use std::collections::VecDeque;

use crossbeam_channel::{Receiver, Sender, unbounded};
use xenos_emu_gpu::memory::GuestRange;

use super::compare::Comparison;
use super::ranges::GuestRanges;
use super::saving::Contents;
use super::{Mirror, Writer};
use crate::gpu::Gpu;
use crate::settings::ReadbackMode;
use crate::{Result, Settings};

/// The host's say in whether a write is read back.
pub(crate) type ReadbackFilter = Box<dyn Fn(Writer, GuestRange) -> bool + Send>;

/// When the guest gets a download.
#[derive(Clone, Copy)]
pub(crate) enum Deadline {
    /// Before it sees a later fence.
    Fence,
    /// Whenever the GPU has finished the frame.
    None,
}

struct Download {
    range: GuestRange,
    /// The bytes that RAM has had newer values for since the download was recorded.
    spared: GuestRanges,
}

struct DownloadQueue {
    /// What the GPU has written and no download covers yet.
    wanted: GuestRanges,
    under_way: VecDeque<Download>,
    sender: Sender<Vec<u8>>,
    arrived: Receiver<Vec<u8>>,
}

pub(super) struct Readback {
    /// One for each [`Deadline`].
    queues: [DownloadQueue; 2],
    pub filter: ReadbackFilter,
}

impl Readback {
    pub fn new() -> Self {
        let queue = |()| {
            let (sender, arrived) = unbounded();
            DownloadQueue {
                wanted: GuestRanges::default(),
                under_way: VecDeque::new(),
                sender,
                arrived,
            }
        };
        Self { queues: [(); 2].map(queue), filter: Box::new(|_, _| true) }
    }

    pub fn note(
        &mut self,
        settings: &Settings,
        range: GuestRange,
        writer: Writer,
        is_repeated: bool,
    ) {
        let mode = match writer {
            Writer::Resolve => settings.readback_resolves,
            Writer::Export => settings.readback_exports.into(),
        };
        let deadline = match (mode, settings.readback) {
            (ReadbackMode::Auto, true) | (ReadbackMode::On, _) => Deadline::Fence,
            (ReadbackMode::Once, _) if !is_repeated => Deadline::Fence,
            (ReadbackMode::Late, _) => Deadline::None,
            _ => return,
        };
        if (self.filter)(writer, range) {
            self.queues[deadline as usize].wanted.insert(range);
        }
    }

    /// Keeps the downloads that are under way from writing these bytes.
    pub fn spare(&mut self, range: GuestRange) {
        for download in self.queues.iter_mut().flat_map(|queue| &mut queue.under_way) {
            download.spared.insert(download.range.intersection(range));
        }
    }

    /// Whether bytes of `range` are on their way to RAM, and a fence has been promised them.
    #[inline]
    pub fn is_due(&self, range: GuestRange) -> bool {
        self.queues[Deadline::Fence as usize].under_way.iter().any(|it| it.range.overlaps(range))
    }
}

impl Mirror {
    /// Records the downloads that are wanted by `deadline`, and returns their number.
    #[inline]
    pub fn start_downloads(&mut self, gpu: &mut Gpu, deadline: Deadline) -> Result<usize> {
        let mut count = 0;
        while let Some(range) = { self.readback.queues[deadline as usize].wanted.iter().next() } {
            self.end_exporter_of(&mut gpu.encoder, range);
            let sender = self.readback.queues[deadline as usize].sender.clone();
            let deliver = move |bytes: &[u8]| drop(sender.send(bytes.to_vec()));
            gpu.encoder.read_buffer(self.bytes(range), deliver)?;
            let queue = &mut self.readback.queues[deadline as usize];
            queue.wanted.remove(range);
            queue.under_way.push_back(Download { range, spared: GuestRanges::default() });
            count += 1;
        }
        Ok(count)
    }

    /// Writes the oldest download to RAM if it has arrived, and tells whether it had.
    pub fn write_back(&mut self, gpu: &mut Gpu, deadline: Deadline) -> Result<bool> {
        let queue = &self.readback.queues[deadline as usize];
        let Some(range) = queue.under_way.front().map(|download| download.range) else {
            return Ok(false);
        };
        let Ok(bytes) = queue.arrived.try_recv() else { return Ok(false) };
        let _span = tracing::trace_span!("write back").entered();
        // What the guest has written meanwhile is newer.
        self.notice_cpu_writes();
        self.merge_cpu_writes(gpu, range)?;
        let mut parts = GuestRanges::default();
        self.gpu_written.bytes().within(range).for_each(|part| parts.insert(part));
        if let Some(download) = self.readback.queues[deadline as usize].under_way.pop_front() {
            download.spared.iter().for_each(|spared| parts.remove(spared));
        }
        parts.iter().for_each(|part| self.write_changes(part, &bytes[part.offsets_in(range)]));
        Ok(true)
    }

    /// Writes only the words that the GPU changed, since the guest may be writing the others.
    fn write_changes(&mut self, range: GuestRange, bytes: &[u8]) {
        self.invalidations.during_own_write(range, || {
            for page in range.pages() {
                let whole = GuestRange::of_page(page);
                let part = whole.intersection(range);
                let old = &self.gpu_written.snapshot(page)[part.offsets_in(whole)];
                let comparison =
                    Comparison { address: part.start, old, new: &bytes[part.offsets_in(range)] };
                for run in comparison.runs::<4>() {
                    self.port.memory().write(run.start, &bytes[run.offsets_in(range)]);
                }
            }
        });
        self.gpu_written.update_snapshots(range.start, bytes);
    }

    /// What the GPU's copy holds in each of `ranges`, after one wait.
    pub fn download(&mut self, gpu: &mut Gpu, ranges: &[GuestRange]) -> Result<Contents> {
        let _span = tracing::trace_span!("read back").entered();
        let (sender, downloads) = unbounded();
        for &range in ranges.iter().filter(|range| !range.is_empty()) {
            self.end_exporter_of(&mut gpu.encoder, range);
            let sender = sender.clone();
            let deliver = move |bytes: &[u8]| drop(sender.send((range, bytes.to_vec())));
            gpu.encoder.read_buffer(self.bytes(range), deliver)?;
        }
        gpu.encoder.finish()?;
        Ok(downloads.try_iter().collect())
    }
}

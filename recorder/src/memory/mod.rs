//! The GPU's copy of guest memory, and which of its pages are current.
//!
//! A page is *resident* from its upload until the guest CPU writes it. Resolves and memory exports
//! change only this copy, and make a page *GPU-written*.

mod bits;
mod invalidations;
mod reads;
mod saving;
mod scaled;

use std::ops::Range;
use std::sync::Arc;

use xenos_emu_gpu::memory::{GuestMemory, GuestRange, MEMORY_SIZE, PAGE_COUNT, PAGE_SIZE};
use xenos_emu_gpu::record::{Origin, Store};
use xenos_emu_gpu::store::StorePort;
use xenos_submitter::{
    Access, Buffer, BufferRange, BufferView, Encoder, Memory, RenderingEnd, RenderingId, vk,
};

pub(crate) use bits::BitSet;
pub(crate) use invalidations::Invalidations;
use reads::ReadLog;
use saving::{Contents, pieces};
pub(crate) use scaled::ScaledRange;
use scaled::ScaledResolveMemory;

use crate::Result;
use crate::gpu::Gpu;

/// The most that every device binds as one storage buffer, and the alignment that all accept.
pub(crate) const MAX_WINDOW: u32 = 128 << 20;
const WINDOW_ALIGNMENT: u32 = 256;
/// The size of one upload, which must fit the staging ring.
const UPLOAD_PIECE: u32 = 1 << 20;
/// The bytes that share one stamp.
const STAMP_SPAN: u32 = 16 << 10;

/// Arms the host's one-shot write protection on whole pages.
pub(crate) type Watch = Box<dyn Fn(GuestRange) + Send>;

pub(crate) struct Mirror {
    port: StorePort,
    buffer: Buffer,
    resident: BitSet,
    gpu_written: BitSet,
    invalidations: Arc<Invalidations>,
    watch: Watch,
    /// The rendering that `reads` belongs to.
    reader: Option<RenderingId>,
    reads: ReadLog,
    /// Ranges whose contents changed, until the texture cache takes them.
    changes: Vec<GuestRange>,
    stamps: Vec<u64>,
    last_stamp: u64,
    /// What the GPU has written and RAM is still to get, under `readback=on`.
    unread: Vec<GuestRange>,
    scaled: ScaledResolveMemory,
    scratch: Vec<u8>,
    /// Copies of the uploads, during a capture.
    kept_uploads: Option<Contents>,
}

fn bytes_of(pages: Range<u32>) -> GuestRange {
    GuestRange { start: pages.start * PAGE_SIZE, end: pages.end * PAGE_SIZE }
}

fn stamp_span(range: GuestRange) -> Range<usize> {
    (range.start / STAMP_SPAN) as usize..range.end.div_ceil(STAMP_SPAN) as usize
}

impl Mirror {
    pub fn new(
        gpu: &Gpu,
        port: StorePort,
        invalidations: Arc<Invalidations>,
        watch: Watch,
    ) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::INDEX_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        Ok(Self {
            port,
            buffer: Buffer::new(
                &gpu.device,
                "guest memory",
                MEMORY_SIZE.into(),
                usage,
                Memory::Device,
            )?,
            resident: BitSet::new(PAGE_COUNT),
            gpu_written: BitSet::new(PAGE_COUNT),
            invalidations,
            watch,
            reader: None,
            reads: ReadLog::new(),
            changes: Vec::new(),
            stamps: vec![0; stamp_span(GuestRange::ALL).end],
            last_stamp: 0,
            unread: Vec::new(),
            scaled: ScaledResolveMemory::new(gpu.scale()),
            scratch: Vec::new(),
            kept_uploads: None,
        })
    }

    #[inline]
    pub fn guest(&self) -> &GuestMemory {
        self.port.memory()
    }

    #[inline]
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Views of its words from the start and from the middle. Only a large one reaches the end.
    pub fn texel_views(&self, large: bool) -> Result<[BufferView; 2]> {
        let half = u64::from(MEMORY_SIZE / 2);
        let view =
            |start, len| BufferView::new(self.buffer.range(start, len), vk::Format::R32_UINT);
        Ok([view(0, if large { 2 * half } else { half })?, view(half, half)?])
    }

    fn bytes(&self, range: GuestRange) -> BufferRange<'_> {
        self.buffer.range(range.start.into(), range.len().into())
    }

    /// A storage binding that holds `range`, or its first 128 MiB, and the range's offset in it.
    pub fn window(&self, range: GuestRange) -> (BufferRange<'_>, u32) {
        let start = range.start.min(MEMORY_SIZE - 1) & !(WINDOW_ALIGNMENT - 1);
        let end = range.end.max(start + 1).next_multiple_of(16).min(start + MAX_WINDOW);
        (self.bytes(GuestRange { start, end }), range.start - start)
    }

    #[inline]
    pub fn is_gpu_written(&self, range: GuestRange) -> bool {
        self.gpu_written.any(range.pages())
    }

    /// A number that differs after any write to `range`, if such a write would be noticed.
    pub fn stamp(&self, range: GuestRange) -> Option<u64> {
        let stamps = self.stamps[stamp_span(range)].iter().copied();
        stamps.max().filter(|_| self.resident.all(range.pages()))
    }

    /// Forgets the pages that the guest CPU has written. Textures must hear of them next, as
    /// `Resources::notice_writes` sees to.
    pub fn notice_cpu_writes(&mut self) {
        if self.invalidations.any() {
            self.invalidations.clone().drain(|pages| self.evict(pages));
        }
    }

    fn evict(&mut self, mut pages: Range<u32>) {
        while let Some(run) = self.resident.next_run(&mut pages, true) {
            self.resident.remove(run.clone());
            self.gpu_written.remove(run.clone());
            self.scaled.discard(run.clone());
            self.changed(bytes_of(run));
        }
    }

    fn changed(&mut self, range: GuestRange) {
        self.last_stamp += 1;
        self.stamps[stamp_span(range)].fill(self.last_stamp);
        self.changes.push(range);
    }

    /// Whether there are writes of the CPU's to notice, or changes to take.
    #[inline]
    pub fn has_changes(&self) -> bool {
        self.invalidations.any() || !self.changes.is_empty()
    }

    /// The ranges whose contents have changed since the last call.
    pub fn take_changes(&mut self) -> impl Iterator<Item = GuestRange> + '_ {
        self.changes.drain(..)
    }

    /// Uploads what is stale of `range`.
    #[inline(always)]
    pub fn require(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        if self.resident.all(range.pages()) { Ok(()) } else { self.make_resident(gpu, range) }
    }

    #[cold]
    fn make_resident(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        let _span = tracing::trace_span!("upload").entered();
        let mut pages = range.pages();
        while let Some(run) = self.resident.next_run(&mut pages, false) {
            // Watch first: a write during the copy then marks the page again.
            (self.watch)(bytes_of(run.clone()));
            self.upload(gpu, bytes_of(run.clone()))?;
            self.resident.insert(run);
        }
        Ok(())
    }

    fn upload(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        self.end_reader_of(&mut gpu.encoder, range, RenderingEnd::Upload);
        for piece in pieces(range) {
            let staged = gpu.encoder.upload(self.bytes(piece))?;
            self.guest().read(piece.start, staged);
            if let Some(kept) = &mut self.kept_uploads {
                kept.push((piece, staged.to_vec()));
            }
        }
        Ok(())
    }

    /// A write normally moves ahead of the open rendering, but not past a draw that read it.
    fn end_reader_of(&mut self, encoder: &mut Encoder, range: GuestRange, reason: RenderingEnd) {
        if self.reader == encoder.rendering() && self.reads.overlaps(range) {
            encoder.end_rendering(reason);
        }
    }

    /// Declares that a draw of the open rendering reads these ranges, which are resident.
    #[inline]
    pub fn read_by_draw(&mut self, encoder: &mut Encoder, ranges: &[GuestRange]) {
        if self.reader != encoder.rendering() {
            self.reader = encoder.rendering();
            self.reads.clear();
            encoder.use_buffer(&self.buffer, Access::Read);
        }
        ranges.iter().for_each(|&range| self.reads.add(range));
    }

    /// Prepares for work that writes some of `range` on the GPU.
    pub fn begin_gpu_write(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        self.require(gpu, range)?;
        self.end_reader_of(&mut gpu.encoder, range, RenderingEnd::MemoryWrite);
        self.gpu_written.insert(range.pages());
        self.changed(range);
        if gpu.settings.readback && self.unread.last() != Some(&range) {
            self.unread.push(range);
        }
        Ok(())
    }

    /// The same for a memory export, which is never scaled.
    pub fn begin_export(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        self.scaled.discard(range.pages());
        self.begin_gpu_write(gpu, range)
    }

    /// The planes that hold `range` at the scale in use; none at scale 1, or if they are too big.
    pub fn scaled_range(
        &mut self,
        gpu: &mut Gpu,
        range: GuestRange,
    ) -> Result<Option<ScaledRange>> {
        self.require(gpu, range)?;
        self.scaled.cover(gpu, &self.buffer, range)
    }

    /// Whether a scaled resolve wrote any of `range`.
    pub fn has_scaled_resolve(&self, range: GuestRange) -> bool {
        self.scaled.current().any_shared_with(&self.gpu_written, range.pages())
    }

    /// Writes a store to RAM, and exactly its bytes to the resident pages that it touches.
    pub fn commit(&mut self, gpu: &mut Gpu, store: &Store, bytes: &[u8]) -> Result<()> {
        if !self.resident.any(store.range.pages()) {
            self.port.commit(store, bytes);
            return Ok(());
        }
        let range = self.differing_part(store.range, bytes);
        match store.origin {
            Origin::Gpu => self.write_own(store.range, |port| port.commit(store, bytes)),
            Origin::Trace => self.port.commit(store, bytes),
        }
        let mut pages = range.pages();
        while let Some(run) = self.resident.next_run(&mut pages, true) {
            let part = bytes_of(run.clone()).intersection(range);
            self.upload(gpu, part)?;
            self.scaled.discard(run);
            self.changed(part);
        }
        if store.origin == Origin::Trace {
            let whole_pages = range.start.div_ceil(PAGE_SIZE)..range.end / PAGE_SIZE;
            self.gpu_written.remove(whole_pages);
        }
        Ok(())
    }

    /// Captures repeat whole buffers of which little or nothing has changed.
    fn differing_part(&mut self, range: GuestRange, bytes: &[u8]) -> GuestRange {
        if self.is_gpu_written(range) {
            return range;
        }
        self.scratch.resize(range.len() as usize, 0);
        self.port.memory().read(range.start, &mut self.scratch);
        let pairs = || self.scratch.chunks(32).zip(bytes.chunks(32));
        let first = pairs().position(|(old, new)| old != new);
        let last = pairs().rposition(|(old, new)| old != new);
        first.zip(last).map_or(GuestRange::EMPTY, |(first, last)| GuestRange {
            start: range.start + 32 * first as u32,
            end: range.end.min(range.start + 32 * (last as u32 + 1)),
        })
    }

    /// Our own write to RAM may trip the host's watch, which must not cost a page what only the
    /// GPU holds. Other pages stay marked, since the guest may have written them meanwhile.
    fn write_own(&mut self, range: GuestRange, write: impl FnOnce(&StorePort)) {
        self.notice_cpu_writes();
        write(&self.port);
        let mut pages = range.pages();
        while let Some(run) = self.gpu_written.next_run(&mut pages, true) {
            self.invalidations.forget(run.clone());
            (self.watch)(bytes_of(run));
        }
    }

    /// Under `readback=on`, waits for what the GPU has written and copies it to RAM.
    #[inline]
    pub fn read_back(&mut self, gpu: &mut Gpu) -> Result<()> {
        if self.unread.is_empty() {
            return Ok(());
        }
        let ranges = std::mem::take(&mut self.unread);
        for (range, bytes) in self.download(gpu, &ranges)? {
            // The guest may have written over a page during the wait, and its bytes are newer.
            self.notice_cpu_writes();
            let mut pages = range.pages();
            while let Some(run) = self.gpu_written.next_run(&mut pages, true) {
                let part = bytes_of(run).intersection(range);
                let bytes = &bytes[(part.start - range.start) as usize..][..part.len() as usize];
                self.write_own(part, |port| port.memory().write(part.start, bytes));
            }
        }
        Ok(())
    }

    /// What the GPU's copy holds in each of `ranges`, after one wait.
    pub fn download(
        &self,
        gpu: &mut Gpu,
        ranges: &[GuestRange],
    ) -> Result<Vec<(GuestRange, Vec<u8>)>> {
        let _span = tracing::trace_span!("read back").entered();
        let (sender, downloads) = crossbeam_channel::unbounded();
        for &range in ranges.iter().filter(|range| !range.is_empty()) {
            let sender = sender.clone();
            let deliver = move |bytes: &[u8]| drop(sender.send((range, bytes.to_vec())));
            gpu.encoder.read_buffer(self.bytes(range), deliver)?;
        }
        gpu.encoder.finish()?;
        Ok(downloads.try_iter().collect())
    }

    pub fn end_frame(&mut self) {
        self.scaled.drop_unused();
    }
}

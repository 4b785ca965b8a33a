//! The GPU's copy of guest memory, and which of its pages are current.
//!
//! A page is *resident* from its upload until the guest CPU writes it. Resolves and memory exports
//! change only this copy, and make a page *GPU-written*. When the CPU writes such a page, only the
//! CPU's bytes are uploaded.

mod bits;
mod compare;
mod gpu_written;
mod invalidations;
mod kept_reads;
mod ranges;
mod readback;
mod reads;
mod repeats;
mod resolves_and_exports;
mod saving;
mod scaled;
mod stores;
mod uploads;

use std::ops::Range;
use std::sync::Arc;

use xenos_emu_gpu::memory::{GuestMemory, GuestRange, MEMORY_SIZE, PAGE_COUNT, PAGE_SIZE};
use xenos_emu_gpu::store::StorePort;
use xenos_submitter::{Access, Buffer, BufferRange, BufferView, Encoder, Memory, RenderingId, vk};

pub(crate) use bits::BitSet;
use gpu_written::GpuWritten;
pub(crate) use invalidations::Invalidations;
use kept_reads::KeptReads;
use ranges::GuestRanges;
use readback::Readback;
pub(crate) use readback::{Deadline, ReadbackFilter};
use reads::ReadLog;
use repeats::ResolveHistory;
use resolves_and_exports::NextExport;
use saving::Contents;
pub(crate) use scaled::ScaledRange;
use scaled::ScaledResolveMemory;
use stores::HeldStores;
use uploads::RecentPages;

use crate::Result;
use crate::gpu::Gpu;

/// The most that every device binds as one storage buffer, and the alignment that all accept.
pub(crate) const MAX_WINDOW: u32 = 128 << 20;
const WINDOW_ALIGNMENT: u32 = 256;
/// The bytes that share one stamp.
const STAMP_SPAN: u32 = 16 << 10;
/// A buffer counts as dynamic for up to this many frames, since its memory may get another use.
const DYNAMIC_FRAMES: u64 = 1024;

/// Arms the host's one-shot write protection on whole pages.
pub(crate) type Watch = Box<dyn Fn(GuestRange) + Send>;

type Page = [u8; PAGE_SIZE as usize];

/// The kind of GPU work that has written guest memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Writer {
    /// A copy from EDRAM.
    Resolve,
    /// A shader's memory export.
    Export,
}

pub(crate) struct Mirror {
    port: StorePort,
    buffer: Buffer,
    resident: BitSet,
    /// The last page of each buffer that was written while a rendering had it bound.
    dynamic: BitSet,
    gpu_written: GpuWritten,
    invalidations: Arc<Invalidations>,
    watch: Watch,
    /// The rendering that `reads` belongs to.
    reader: Option<RenderingId>,
    reads: ReadLog,
    /// The rendering that `exports` belongs to.
    exporter: Option<RenderingId>,
    exports: GuestRanges,
    next_export: NextExport,
    recent_pages: RecentPages,
    held_stores: HeldStores,
    kept_reads: KeptReads,
    /// Ranges whose contents changed, until the texture cache takes them.
    changes: Vec<GuestRange>,
    stamps: Vec<u64>,
    last_stamp: u64,
    resolves: ResolveHistory,
    readback: Readback,
    scaled: ScaledResolveMemory,
    scratch: Vec<u8>,
    /// Copies of the uploads, during a capture.
    kept_uploads: Option<Contents>,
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
            dynamic: BitSet::new(PAGE_COUNT),
            gpu_written: GpuWritten::new(invalidations.clone()),
            invalidations,
            watch,
            reader: None,
            reads: ReadLog::default(),
            exporter: None,
            exports: GuestRanges::default(),
            next_export: NextExport::default(),
            recent_pages: RecentPages::new(),
            held_stores: HeldStores::default(),
            kept_reads: KeptReads::new(),
            changes: Vec::new(),
            stamps: vec![0; stamp_span(GuestRange::ALL).end],
            last_stamp: 0,
            resolves: ResolveHistory::default(),
            readback: Readback::new(),
            scaled: ScaledResolveMemory::new(gpu.scale()),
            scratch: Vec::new(),
            kept_uploads: None,
        })
    }

    pub fn set_readback_filter(&mut self, filter: ReadbackFilter) {
        self.readback.filter = filter;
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

    /// Whether RAM may lack bytes of `range` that the GPU's copy has.
    #[inline(always)]
    pub fn is_gpu_written(&self, range: GuestRange) -> bool {
        self.gpu_written.pages().any(range.pages()) || self.held_stores.overlaps(range)
    }

    /// Whether bytes of `range` are due in RAM as soon as the GPU has caught up.
    #[inline]
    pub fn is_due_in_ram(&self, range: GuestRange) -> bool {
        self.held_stores.overlaps(range) || self.readback.is_due(range)
    }

    /// Whether the GPU's copy of `range` is current.
    #[inline(always)]
    pub fn is_resident(&self, range: GuestRange) -> bool {
        // A draw asks this of each buffer, and most end within one word of the set.
        let (first, last) = (range.start / PAGE_SIZE, range.end.wrapping_sub(1) / PAGE_SIZE);
        self.resident.run_in_word(first) > last.wrapping_sub(first)
            || self.resident.all(range.pages())
    }

    /// Whether a draw should work out which part of this buffer it reads.
    #[inline(always)]
    pub fn is_dynamic(&self, buffer: GuestRange) -> bool {
        self.dynamic.contains(buffer.end.wrapping_sub(1) / PAGE_SIZE)
    }

    /// A number that differs after any write to `range`, if such a write would be noticed.
    pub fn stamp(&self, range: GuestRange) -> Option<u64> {
        let stamp = match self.stamps[stamp_span(range)] {
            [only] => Some(only),
            ref several => several.iter().copied().max(),
        };
        stamp.filter(|_| self.is_resident(range))
    }

    /// Forgets the pages that the guest CPU has written. Textures must hear of them next, as
    /// `Resources::notice_writes` sees to.
    pub fn notice_cpu_writes(&mut self) {
        if self.invalidations.any() {
            self.invalidations.clone().drain(|range, is_exact| {
                if is_exact { self.overwritten(range) } else { self.evict(range.pages()) }
            });
        }
    }

    /// Has every page watched again before it is used.
    pub fn forget_watches(&mut self) {
        self.evict(0..PAGE_COUNT);
    }

    /// Notes that RAM has new bytes in all of `range`.
    fn overwritten(&mut self, range: GuestRange) {
        self.evict(range.pages());
        if self.gpu_written.pages().any(range.pages()) {
            self.gpu_written.overwrite(range);
            self.scaled.discard(range.pages());
            self.readback.spare(range);
        }
    }

    fn evict(&mut self, mut pages: Range<u32>) {
        while let Some(mut run) = self.resident.next_run(&mut pages, true) {
            self.resident.remove(run.clone());
            self.changed(GuestRange::of_pages(run.clone()));
            while let Some(from_ram) = self.gpu_written.pages().next_run(&mut run, false) {
                self.scaled.discard(from_ram);
            }
        }
    }

    fn watch_pages(&self, pages: Range<u32>) {
        self.invalidations.forget_recent(pages.clone());
        (self.watch)(GuestRange::of_pages(pages));
    }

    fn changed(&mut self, range: GuestRange) {
        self.last_stamp += 1;
        self.stamps[stamp_span(range)].fill(self.last_stamp);
        self.changes.push(range);
        self.kept_reads.note_change(range);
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

    /// Makes `range` current for the work that is recorded next.
    #[inline(always)]
    pub fn require(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        if self.exporter.is_some() {
            self.end_exporter_of(&mut gpu.encoder, range);
        }
        if self.is_resident(range) { Ok(()) } else { self.make_resident(gpu, range) }
    }

    /// Declares that a draw of the open rendering reads these ranges, which are resident.
    #[inline(always)]
    pub fn read_by_draw(&mut self, encoder: &mut Encoder, ranges: &[GuestRange]) {
        if self.reader != encoder.rendering() {
            self.reader = encoder.rendering();
            self.reads.clear();
            encoder.use_buffer(&self.buffer, Access::Read);
        }
        for &range in ranges {
            self.reads.add(range);
        }
    }

    /// Notes that the guest is being told of progress, and may then write what draws have read.
    #[inline]
    pub fn note_fence(&mut self) {
        self.reads.fence();
    }

    /// The planes that hold `range` at the scale in use; none at scale 1, or if they are too big.
    pub fn scaled_range(
        &mut self,
        gpu: &mut Gpu,
        range: GuestRange,
    ) -> Result<Option<ScaledRange>> {
        // Planes are filled from whole pages.
        self.require(gpu, GuestRange::of_pages(range.pages()))?;
        self.scaled.cover(gpu, &self.buffer, range)
    }

    /// Whether a scaled resolve wrote any of `range`.
    pub fn has_scaled_resolve(&self, range: GuestRange) -> bool {
        self.scaled.current().any_shared_with(self.gpu_written.pages(), range.pages())
    }

    pub fn end_frame(&mut self, Gpu { stats, .. }: &mut Gpu) {
        stats.invalidations = self.invalidations.take_report_count();
        self.scaled.drop_unused();
        self.resolves.end_frame();
        self.kept_reads.end_frame();
        self.invalidations.forget_recent(0..PAGE_COUNT);
        if stats.frame % DYNAMIC_FRAMES == DYNAMIC_FRAMES - 1 {
            self.dynamic.clear();
        }
    }
}

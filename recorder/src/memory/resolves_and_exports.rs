//! Resolves and memory exports, which change only the GPU's copy.

use std::ops::Range;

use xenos_emu_gpu::memory::{GuestRange, PAGE_COUNT, PAGE_SIZE};
use xenos_submitter::{Access, Encoder, RenderingEnd};

use super::{Mirror, Writer};
use crate::Result;
use crate::gpu::Gpu;

/// A draw that exports, between its preparation and its place in a rendering.
#[derive(Default)]
pub(super) struct NextExport {
    ranges: Vec<GuestRange>,
    can_be_joined: bool,
}

impl Mirror {
    /// Prepares for a resolve that writes `range`.
    pub fn begin_gpu_write(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        self.resolves.add(range);
        let is_repeated = self.resolves.is_repeated(range);
        self.begin_write(gpu, range, Writer::Resolve)?;
        self.readback.note(&gpu.settings, range, Writer::Resolve, is_repeated);
        Ok(())
    }

    /// Whether the frames before this one made a resolve to `range` too.
    pub fn is_repeated_resolve(&self, range: GuestRange) -> bool {
        self.resolves.is_repeated(range)
    }

    /// Prepares for a draw that exports to some of `ranges`, which are never scaled.
    pub fn begin_exports(
        &mut self,
        gpu: &mut Gpu,
        ranges: &[GuestRange],
        can_be_joined: bool,
    ) -> Result<()> {
        for &range in ranges.iter().filter(|range| !range.is_empty()) {
            self.scaled.discard(range.pages());
            self.begin_write(gpu, range, Writer::Export)?;
            self.readback.note(&gpu.settings, range, Writer::Export, false);
        }
        self.next_export.ranges.clear();
        self.next_export.ranges.extend(ranges);
        self.next_export.can_be_joined = can_be_joined;
        Ok(())
    }

    /// Declares that the open rendering has that draw.
    pub fn end_exports(&mut self, encoder: &mut Encoder) {
        if self.exporter != encoder.rendering() {
            self.exporter = encoder.rendering();
            self.exports.clear();
            encoder.use_buffer(&self.buffer, Access::Write);
        }
        self.next_export.ranges.iter().for_each(|&range| self.exports.insert(range));
        if !self.next_export.can_be_joined {
            encoder.end_rendering(RenderingEnd::MemoryWrite);
        }
    }

    /// Whether a draw of the open rendering has exported.
    #[inline]
    pub fn is_exporting(&self, encoder: &Encoder) -> bool {
        self.exporter.is_some() && self.exporter == encoder.rendering()
    }

    /// Work that uses what the open rendering exports must follow it.
    #[cold]
    pub(super) fn end_exporter_of(&mut self, encoder: &mut Encoder, range: GuestRange) {
        if self.is_exporting(encoder) && self.exports.overlaps(range) {
            encoder.end_rendering(RenderingEnd::MemoryWrite);
        }
        self.exporter = self.exporter.filter(|_| self.is_exporting(encoder));
    }

    fn begin_write(&mut self, gpu: &mut Gpu, range: GuestRange, writer: Writer) -> Result<()> {
        self.reads.fence();
        self.end_reader_of(&mut gpu.encoder, range, RenderingEnd::MemoryWrite);
        self.require(gpu, range)?;
        let mut pages = range.pages();
        while let Some(run) = self.gpu_written.pages().next_run(&mut pages, false) {
            self.take_snapshots(gpu, run)?;
        }
        self.gpu_written.add_bytes(range, writer);
        self.changed(range);
        Ok(())
    }

    /// The guest may be writing these pages just now, so each snapshot is uploaded too: a write that
    /// it holds would otherwise never be found.
    #[cold]
    fn take_snapshots(&mut self, gpu: &mut Gpu, pages: Range<u32>) -> Result<()> {
        self.watch_for_gpu_write(pages.clone());
        let mut ram = [0; PAGE_SIZE as usize];
        for page in pages {
            self.guest().read(page * PAGE_SIZE, &mut ram);
            self.upload_page(gpu, page, &ram)?;
            self.recent_pages.forget(page..page + 1);
            self.gpu_written.add_page(page, &ram);
        }
        Ok(())
    }

    /// A host holds its lock in `watch`. So a handler that has not seen these pages marked has made
    /// its report by the time that this returns.
    pub(super) fn watch_for_gpu_write(&self, pages: Range<u32>) {
        self.invalidations.set_gpu_written(pages.clone(), true);
        self.watch_pages(pages);
    }

    /// Brings the CPU's writes into the GPU-written pages of `range` that are stale.
    pub(super) fn merge_cpu_writes(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        let mut pages = range.pages();
        if pages.is_empty() {
            return Ok(());
        }
        // A unit is judged as a whole.
        let unit = |page| self.invalidations.unit_around(page).unwrap_or(page..page + 1);
        pages = unit(pages.start).start..PAGE_COUNT.min(unit(pages.end - 1).end);
        while let Some(mut written) = self.gpu_written.pages().next_run(&mut pages, true) {
            while let Some(run) = self.resident.next_run(&mut written, false) {
                self.merge_run(gpu, run)?;
            }
        }
        Ok(())
    }

    fn merge_run(&mut self, gpu: &mut Gpu, pages: Range<u32>) -> Result<()> {
        self.watch_pages(pages.clone());
        let replaced = self.gpu_written.find_cpu_writes(self.port.memory(), pages.clone());
        for &range in &replaced {
            self.end_reader_of(&mut gpu.encoder, range, RenderingEnd::Upload);
            for page in range.pages() {
                let whole = GuestRange::of_page(page);
                let (part, ram) = (whole.intersection(range), *self.gpu_written.snapshot(page));
                self.upload_bytes(gpu, part, &ram[part.offsets_in(whole)])?;
            }
        }
        replaced.into_iter().for_each(|range| self.forget_gpu_write(range));
        self.resident.insert(pages);
        Ok(())
    }

    /// Notes that the GPU's copy of `range` has been given bytes that are not the GPU's.
    pub(super) fn forget_gpu_write(&mut self, range: GuestRange) {
        self.scaled.discard(range.pages());
        if self.gpu_written.pages().any(range.pages()) {
            self.gpu_written.remove(range);
            self.readback.spare(range);
        }
    }
}

//! Copying RAM to the GPU, ahead of the open rendering wherever that changes no draw's input.

use std::ops::Range;

use xenos_emu_gpu::memory::{GuestRange, PAGE_COUNT, PAGE_SIZE};
use xenos_submitter::{Encoder, RenderingEnd};

use super::compare::Comparison;
use super::{BitSet, Mirror, Page};
use crate::Result;
use crate::gpu::Gpu;

/// The size of one upload, which must fit the staging ring.
pub(super) const UPLOAD_PIECE: u32 = 1 << 20;
/// So few bytes are uploaded whole, and then make one copy with their neighbours.
const SHORT_STORE: u32 = 256;
const RECENT_PAGES: usize = 256;

pub(super) fn pieces(range: GuestRange) -> impl Iterator<Item = GuestRange> {
    let starts = (range.start..range.end).step_by(UPLOAD_PIECE as usize);
    starts.map(move |start| GuestRange { start, end: range.end.min(start + UPLOAD_PIECE) })
}

/// What the GPU's copy holds in the pages at the ends of recent uploads. A guest appends to such a
/// page, and comparing shows that the bytes which earlier draws read are as they were.
pub(super) struct RecentPages {
    kept: BitSet,
    numbers: [u32; RECENT_PAGES],
    contents: Box<[Page]>,
    /// The place that was last given away.
    newest: usize,
}

impl RecentPages {
    pub fn new() -> Self {
        let contents = bytemuck::zeroed_slice_box(RECENT_PAGES);
        Self {
            kept: BitSet::new(PAGE_COUNT),
            numbers: [PAGE_COUNT; RECENT_PAGES],
            contents,
            newest: 0,
        }
    }

    pub fn forget(&mut self, pages: Range<u32>) {
        self.kept.remove(pages);
    }

    fn place_of(&self, page: u32) -> Option<usize> {
        self.numbers.iter().position(|&number| number == page)
    }

    fn take(&mut self, page: u32) -> Option<Page> {
        let place = self.kept.contains(page).then(|| self.place_of(page))??;
        self.forget(page..page + 1);
        Some(self.contents[place])
    }

    fn keep(&mut self, page: u32, contents: &Page) {
        let place = self.place_of(page).unwrap_or_else(|| {
            self.newest = (self.newest + 1) % RECENT_PAGES;
            self.newest
        });
        (self.numbers[place], self.contents[place]) = (page, *contents);
        self.kept.insert(page..page + 1);
    }
}

impl Mirror {
    #[cold]
    pub(super) fn make_resident(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<()> {
        let _span = tracing::trace_span!("upload").entered();
        self.merge_cpu_writes(gpu, range)?;
        let mut pages = range.pages();
        while let Some(run) = self.resident.next_run(&mut pages, false) {
            // Watch first: a write during the copy then marks the page again.
            self.watch_pages(run.clone());
            let (first, last) = (run.start, run.end - 1);
            self.upload_page_from_ram(gpu, first)?;
            if last > first {
                self.upload_pages_from_ram(gpu, first + 1..last)?;
                self.upload_page_from_ram(gpu, last)?;
            }
            self.kept_reads.note_upload(run.clone());
            self.resident.insert(run);
        }
        Ok(())
    }

    fn upload_pages_from_ram(&mut self, gpu: &mut Gpu, pages: Range<u32>) -> Result<()> {
        self.recent_pages.forget(pages.clone());
        let range = GuestRange::of_pages(pages);
        self.end_reader_of(&mut gpu.encoder, range, RenderingEnd::Upload);
        pieces(range).try_for_each(|piece| {
            self.stage(gpu, piece, |mirror, staged| mirror.guest().read(piece.start, staged))
        })
    }

    fn upload_page_from_ram(&mut self, gpu: &mut Gpu, page: u32) -> Result<()> {
        let mut ram = [0; PAGE_SIZE as usize];
        self.guest().read(page * PAGE_SIZE, &mut ram);
        self.upload_page(gpu, page, &ram)
    }

    pub(super) fn upload_page(&mut self, gpu: &mut Gpu, page: u32, ram: &Page) -> Result<()> {
        let range = GuestRange::of_page(page);
        let mut new = *ram;
        self.held_stores.patch(range, &mut new);
        if let Some(old) = self.recent_pages.take(page) {
            self.upload_changes(gpu, Comparison { address: range.start, old: &old, new: &new })?;
        } else {
            self.end_reader_of(&mut gpu.encoder, range, RenderingEnd::Upload);
            self.upload_bytes(gpu, range, &new)?;
        }
        self.recent_pages.keep(page, &new);
        Ok(())
    }

    /// Uploads what differs from the GPU's copy, which is the old side, and returns its range.
    pub(super) fn upload_changes(
        &mut self,
        gpu: &mut Gpu,
        bytes: Comparison<'_>,
    ) -> Result<GuestRange> {
        let span = bytes.span();
        if span.is_empty() {
            return Ok(span);
        }
        if self.is_read(&gpu.encoder, span)
            && let Some(read) = bytes.runs::<1>().find(|&run| self.is_read(&gpu.encoder, run))
        {
            self.end_reader_of(&mut gpu.encoder, read, RenderingEnd::Upload);
        }
        let all = GuestRange::clamped(bytes.address, bytes.new.len() as u64);
        let uploaded = if all.len() <= SHORT_STORE { all } else { span };
        self.upload_bytes(gpu, uploaded, &bytes.new[uploaded.offsets_in(all)]).map(|()| span)
    }

    /// The caller has ended a rendering that must not see these bytes.
    pub(super) fn upload_bytes(
        &mut self,
        gpu: &mut Gpu,
        range: GuestRange,
        bytes: &[u8],
    ) -> Result<()> {
        pieces(range).try_for_each(|piece| {
            self.stage(gpu, piece, |_, staged| {
                staged.copy_from_slice(&bytes[piece.offsets_in(range)])
            })
        })
    }

    fn stage(
        &mut self,
        gpu: &mut Gpu,
        range: GuestRange,
        fill: impl FnOnce(&Self, &mut [u8]),
    ) -> Result<()> {
        if self.exporter.is_some() {
            self.end_exporter_of(&mut gpu.encoder, range);
        }
        let staged = gpu.encoder.upload(self.bytes(range))?;
        fill(self, staged);
        self.held_stores.patch(range, staged);
        if let Some(kept) = &mut self.kept_uploads {
            kept.push((range, staged.to_vec()));
        }
        Ok(())
    }

    pub(super) fn is_read(&mut self, encoder: &Encoder, range: GuestRange) -> bool {
        self.reader.is_some() && self.reader == encoder.rendering() && self.reads.overlaps(range)
    }

    /// A write normally moves ahead of the open rendering, but not past a draw that read it. The
    /// draw may only have bound those bytes, so its buffer is looked at more closely from now on.
    pub(super) fn end_reader_of(
        &mut self,
        encoder: &mut Encoder,
        range: GuestRange,
        reason: RenderingEnd,
    ) {
        if self.is_read(encoder, range) {
            for read in self.reads.overlapping(range) {
                self.dynamic.insert(read.pages().end - 1..read.pages().end);
            }
            encoder.end_rendering(reason);
        }
    }
}

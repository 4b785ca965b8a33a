//! The mirror's part in captures and save states.

use xenos_emu_gpu::memory::{GuestRange, PAGE_COUNT, PAGE_SIZE};
use xenos_submitter::RenderingEnd;

use super::compare::Comparison;
use super::uploads::pieces;
use super::{Mirror, Writer};
use crate::Result;
use crate::gpu::Gpu;

/// Ranges of guest memory, each with its bytes.
pub(crate) type Contents = Vec<(GuestRange, Vec<u8>)>;

impl Mirror {
    /// Waits for the GPU, and returns the pages that it has written, in rising order.
    pub fn download_gpu_written(&mut self, gpu: &mut Gpu) -> Result<Contents> {
        self.notice_cpu_writes();
        self.merge_cpu_writes(gpu, GuestRange::ALL)?;
        let mut pages = 0..PAGE_COUNT;
        let runs = std::iter::from_fn(|| self.gpu_written.pages().next_run(&mut pages, true));
        let ranges: Vec<_> = runs.map(GuestRange::of_pages).flat_map(pieces).collect();
        let mut contents = self.download(gpu, &ranges)?;
        contents.sort_by_key(|(range, _)| range.start);
        Ok(contents)
    }

    /// Forgets every page, and takes these whole pages as written by the GPU.
    pub fn restore(&mut self, gpu: &mut Gpu, contents: &Contents) -> Result<()> {
        gpu.encoder.end_rendering(RenderingEnd::Upload);
        self.notice_cpu_writes();
        self.overwritten(GuestRange::ALL);
        self.recent_pages.forget(0..PAGE_COUNT);
        let mut ram = [0; PAGE_SIZE as usize];
        for (range, bytes) in contents {
            self.watch_for_gpu_write(range.pages());
            self.upload_bytes(gpu, *range, bytes)?;
            for (page, new) in range.pages().zip(bytes.chunks(PAGE_SIZE as usize)) {
                let address = page * PAGE_SIZE;
                self.guest().read(address, &mut ram);
                self.gpu_written.add_page(page, &ram);
                // A state does not tell who wrote what. A resolve fills its pages.
                let differing = Comparison { address, old: &ram, new }.span();
                let writer =
                    if differing.len() == PAGE_SIZE { Writer::Resolve } else { Writer::Export };
                self.gpu_written.add_bytes(GuestRange::of_page(page), writer);
            }
            self.resident.insert(range.pages());
            self.changed(*range);
        }
        Ok(())
    }

    /// Starts to keep a copy of each upload. Pages that came from RAM are forgotten, so that those
    /// which are needed from here on are uploaded again.
    pub fn keep_uploads(&mut self) {
        let mut pages = 0..PAGE_COUNT;
        while let Some(run) = self.gpu_written.pages().next_run(&mut pages, false) {
            self.evict(run);
        }
        self.recent_pages.forget(0..PAGE_COUNT);
        self.kept_uploads = Some(Vec::new());
    }

    /// The uploads since the last call.
    pub fn take_uploads(&mut self) -> Contents {
        self.kept_uploads.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn stop_keeping_uploads(&mut self) {
        self.kept_uploads = None;
    }
}

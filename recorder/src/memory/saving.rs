//! The mirror's part in captures and save states.

use xenos_emu_gpu::memory::{GuestRange, PAGE_COUNT};
use xenos_submitter::RenderingEnd;

use super::{Mirror, UPLOAD_PIECE, bytes_of};
use crate::Result;
use crate::gpu::Gpu;

/// Stretches of guest memory, each with its bytes.
pub(crate) type Contents = Vec<(GuestRange, Vec<u8>)>;

pub(super) fn pieces(range: GuestRange) -> impl Iterator<Item = GuestRange> {
    let starts = (range.start..range.end).step_by(UPLOAD_PIECE as usize);
    starts.map(move |start| GuestRange { start, end: range.end.min(start + UPLOAD_PIECE) })
}

impl Mirror {
    /// Waits for the GPU, and returns the pages that it has written, in rising order.
    pub fn download_gpu_written(&mut self, gpu: &mut Gpu) -> Result<Contents> {
        self.notice_cpu_writes();
        let mut pages = 0..PAGE_COUNT;
        let runs = std::iter::from_fn(|| self.gpu_written.next_run(&mut pages, true));
        let mut contents =
            self.download(gpu, &runs.map(bytes_of).flat_map(pieces).collect::<Vec<_>>())?;
        contents.sort_by_key(|(range, _)| range.start);
        Ok(contents)
    }

    /// Forgets every page, and takes these whole pages as written by the GPU.
    pub fn restore(&mut self, gpu: &mut Gpu, contents: &Contents) -> Result<()> {
        gpu.encoder.end_rendering(RenderingEnd::Upload);
        self.notice_cpu_writes();
        self.evict(0..PAGE_COUNT);
        self.unread.clear();
        for (range, bytes) in contents {
            (self.watch)(*range);
            for (piece, bytes) in pieces(*range).zip(bytes.chunks(UPLOAD_PIECE as usize)) {
                gpu.encoder.upload(self.bytes(piece))?.copy_from_slice(bytes);
            }
            self.resident.insert(range.pages());
            self.gpu_written.insert(range.pages());
            self.changed(*range);
        }
        Ok(())
    }

    /// Starts to keep a copy of each upload. Pages that came from RAM are forgotten, so that those
    /// which are needed from here on are uploaded again.
    pub fn keep_uploads(&mut self) {
        let mut pages = 0..PAGE_COUNT;
        while let Some(run) = self.gpu_written.next_run(&mut pages, false) {
            self.evict(run);
        }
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

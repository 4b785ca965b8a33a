//! How a backend learns of the guest CPU's writes to physical memory.

use std::ops::Range;

use xenos_emu_gpu::memory::GuestRange;

use super::{Backend, callbacks};
use crate::watch::{MemoryView, WriteWatch};
use crate::{Error, Result};

fn physical(bytes: Range<u32>) -> GuestRange {
    GuestRange::clamped(bytes.start, bytes.len() as u64)
}

impl Backend {
    /// Turns on the library's write watch, in place of [`Host::watch`](crate::Host::watch). `views`
    /// are all the mappings through which the guest writes. `page_size` is the unit of protection:
    /// the system's page, or a larger power of two.
    ///
    /// Faults that are not the watch's go on to the handler that was installed before it. A handler
    /// that is installed later must pass on the faults that it does not know. Any thread of the
    /// host's, once.
    ///
    /// # Safety
    /// Each view is readable and writable, and stays mapped until the backend has been dropped.
    /// Nothing else changes its protection meanwhile.
    pub unsafe fn watch_writes(&self, views: &[MemoryView], page_size: Option<u32>) -> Result<()> {
        callbacks::check_may_block()?;
        // SAFETY: the caller's promise; the watch is dropped with the backend.
        let watch = unsafe { WriteWatch::start(views, page_size, self.invalidations.clone()) }?;
        self.write_watch.get_or_init(|| watch);
        // Whatever has been copied so far is not protected.
        self.on_recorder(|recorder| {
            recorder.resources().mirror.forget_watches();
            Ok(())
        })
    }

    /// Keeps these bytes writable under [the watch](Self::watch_writes) until
    /// [`end_write`](Self::end_write). A system call that writes a protected page fails and does not
    /// fault, so a file read needs this. Ranges may overlap. Any thread; never blocks.
    pub fn begin_write(&self, bytes: Range<u32>) {
        if let Some(watch) = self.write_watch.get() {
            watch.pin(physical(bytes));
        }
    }

    /// Ends a [`begin_write`](Self::begin_write) of the same bytes, of which the first `written`
    /// have been written. Any thread; never blocks.
    pub fn end_write(&self, bytes: Range<u32>, written: u32) -> Result<()> {
        let range = physical(bytes);
        if self.write_watch.get().is_some_and(|watch| !watch.unpin(range)) {
            let GuestRange { start, end } = range;
            return Err(Error::input(format!("no write of {start:#X}..{end:#X} has begun")));
        }
        self.invalidations
            .add_exact(GuestRange::clamped(range.start, written.min(range.len()).into()));
        Ok(())
    }

    /// Reports that the guest writes physical memory, for a host without the library's watch.
    ///
    /// In whole pages, only the bytes that turn out to have changed replace what the GPU has
    /// written. Any other range replaces it exactly, and so does all of memory. Any thread; never
    /// blocks, takes no lock and allocates nothing, so a fault handler may call it.
    pub fn invalidate(&self, bytes: Range<u32>) {
        self.invalidations.add(physical(bytes));
    }

    /// The 4 KiB pages that a host's own fault handler should invalidate and unprotect for a write to
    /// a physical address. They are more than one while the guest is filling a buffer. Any thread;
    /// never blocks, takes no lock and allocates nothing.
    pub fn writable_around(&self, address: u32) -> Range<u32> {
        let window = self.invalidations.writable_around(address);
        window.start..window.end
    }
}

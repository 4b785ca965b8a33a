//! What draws, resolves and swaps all work on.

use crate::edram::Edram;
use crate::gpu::Gpu;
use crate::memory::Mirror;
use crate::textures::Textures;
use crate::{ErrorKind, Result};

/// The GPU, and the guest's three kinds of memory as the GPU holds them.
pub(crate) struct Resources {
    pub gpu: Gpu,
    pub mirror: Mirror,
    pub textures: Textures,
    pub edram: Edram,
}

impl Resources {
    /// Runs `work`. If memory runs out, empties the caches and runs it once more.
    ///
    /// This is the only place that recovers. So `work` must be safe to start again: nothing that
    /// it does before it can fail may keep a second run from doing the rest.
    #[inline(always)]
    pub fn evicting_if_needed<T>(
        &mut self,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        // No loop: the compiler would hoist much of a draw's rare work out of it, into every draw.
        match work(self) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => self.evict_and_retry(work),
            result => result,
        }
    }

    #[cold]
    #[inline(never)]
    fn evict_and_retry<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.edram.drop_ownerless();
        self.textures.release_memory(&mut self.gpu)?;
        self.notice_writes();
        work(self)
    }

    /// Makes stale whatever was made from memory that has since been written.
    #[inline(always)]
    pub fn notice_writes(&mut self) {
        if self.mirror.has_changes() {
            self.pass_on_changes();
        }
    }

    #[cold]
    fn pass_on_changes(&mut self) {
        self.mirror.notice_cpu_writes();
        self.mirror.take_changes().for_each(|range| self.textures.memory_changed(range));
    }
}

//! Writes to guest RAM, which travel as records so that they stay in order with the draws.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering, fence};

use crate::memory::GuestMemory;
use crate::record::{Batch, Record, Store};

/// Guest RAM, with a count of the stores that have reached it.
///
/// The decoder and the recorder each hold a clone. Until the recorder has committed a store, the
/// decoder lays it over what it reads.
#[derive(Clone, Debug)]
pub struct StorePort {
    memory: GuestMemory,
    /// Twice the serial of the last store that was committed, plus one while the next is being written.
    progress: Arc<AtomicU64>,
}

impl StorePort {
    /// A port through which nothing has been committed.
    pub fn new(memory: GuestMemory) -> Self {
        Self { memory, progress: Arc::default() }
    }

    /// The memory behind the port.
    #[inline]
    pub fn memory(&self) -> &GuestMemory {
        &self.memory
    }

    /// Writes a store's bytes to RAM. Every store must be committed, in order, from one thread at a time.
    pub fn commit(&self, store: &Store, bytes: &[u8]) {
        self.progress.store(2 * store.serial - 1, Ordering::Relaxed);
        // Whoever sees the bytes must also see the count above, and every earlier store. A release
        // store would order neither before the writes that follow it.
        fence(Ordering::Release);
        self.memory.write(store.range.start, bytes);
        self.progress.store(2 * store.serial, Ordering::Release);
    }

    /// Commits every store of a batch, for a reader that draws nothing.
    pub fn commit_all(&self, batch: &Batch) {
        for record in batch.records() {
            if let Record::Store(store) = record {
                self.commit(store, batch.bytes(store.bytes));
            }
        }
    }

    /// The serial of the last store that has been committed, and whether the next is being written.
    pub(crate) fn progress(&self) -> (u64, bool) {
        let progress = self.progress.load(Ordering::Acquire);
        (progress / 2, progress % 2 == 1)
    }
}

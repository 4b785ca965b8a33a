//! Guest memory as the decoder must see it: with its own stores, also those still on their way.

use std::collections::VecDeque;

use crate::memory::{GuestMemory, GuestRange, PAGE_COUNT, PAGE_SIZE};
use crate::record::SharedBytes;
use crate::store::StorePort;

/// The longest store that is kept without an allocation. Fences and extents fit.
const SHORT_BYTES: usize = 16;

#[derive(Debug)]
enum Bytes {
    Short([u8; SHORT_BYTES]),
    Long(SharedBytes),
}

#[derive(Debug)]
struct Pending {
    range: GuestRange,
    bytes: Bytes,
}

impl Pending {
    /// Copies the part of the store that lies in `range` over `bytes`, which hold that range.
    fn patch(&self, range: GuestRange, bytes: &mut [u8]) {
        let shared = self.range.intersection(range);
        if shared.is_empty() {
            return;
        }
        let source: &[u8] = match &self.bytes {
            Bytes::Short(bytes) => bytes,
            Bytes::Long(bytes) => bytes,
        };
        let within = |outer: GuestRange| {
            (shared.start - outer.start) as usize..(shared.end - outer.start) as usize
        };
        bytes[within(range)].copy_from_slice(&source[within(self.range)]);
    }
}

#[derive(Debug)]
pub(super) struct PendingStores {
    port: StorePort,
    /// The stores after `committed`, in order.
    pending: VecDeque<Pending>,
    /// The serial of the last store that we know to be committed.
    committed: u64,
    /// For each page, the serial of the last store to it.
    last_store: Box<[u64; PAGE_COUNT as usize]>,
}

impl PendingStores {
    pub(super) fn new(port: StorePort) -> Self {
        let last_store = bytemuck::zeroed_box();
        Self { committed: port.progress().0, port, pending: VecDeque::new(), last_store }
    }

    /// Remembers a store, and returns its serial.
    pub(super) fn push(&mut self, range: GuestRange, bytes: &[u8]) -> u64 {
        let mut short = [0; SHORT_BYTES];
        let Some(start) = short.get_mut(..bytes.len()) else {
            return self.push_shared(range, SharedBytes::new(bytes.to_vec()));
        };
        start.copy_from_slice(bytes);
        self.push_pending(Pending { range, bytes: Bytes::Short(short) })
    }

    /// The same, without a copy.
    pub(super) fn push_shared(&mut self, range: GuestRange, bytes: SharedBytes) -> u64 {
        self.push_pending(Pending { range, bytes: Bytes::Long(bytes) })
    }

    fn push_pending(&mut self, store: Pending) -> u64 {
        let serial = self.committed + self.pending.len() as u64 + 1;
        store.range.pages().for_each(|page| self.last_store[page as usize] = serial);
        self.pending.push_back(store);
        serial
    }

    /// Forgets the stores that have been committed.
    pub(super) fn retire(&mut self) {
        let committed = loop {
            // A guest may see a fence, and overwrite it, before it is counted as committed. Laying the
            // fence over that write would undo it.
            let (committed, writing) = self.port.progress();
            let next = self.pending.get((committed - self.committed) as usize);
            if !writing || next.is_some_and(|store| store.range.len() as usize > SHORT_BYTES) {
                break committed;
            }
            std::thread::yield_now();
        };
        self.pending.drain(..(committed - self.committed) as usize);
        self.committed = committed;
    }

    /// The guest's own memory, if no store may be on its way to so many bytes at `address`.
    #[inline(always)]
    pub(super) fn settled(&self, address: u32, len: u32) -> Option<&GuestMemory> {
        (self.last_store_to(address, len) <= self.committed).then(|| self.port.memory())
    }

    #[inline(always)]
    fn last_store_to(&self, address: u32, len: u32) -> u64 {
        match address % PAGE_SIZE + len <= PAGE_SIZE {
            true => self.last_store[(address / PAGE_SIZE % PAGE_COUNT) as usize],
            false => self.last_store_in(GuestRange::clamped(address, len.into())),
        }
    }

    /// Copies `range` to `bytes`, and zeros to any that lie past the end of memory.
    #[inline(always)]
    pub(super) fn read(&mut self, range: GuestRange, bytes: &mut [u8]) {
        let last = self.last_store_to(range.start, range.len());
        if last <= self.committed {
            self.port.memory().read(range.start, bytes);
        } else {
            self.read_through_stores(range, last, bytes);
        }
    }

    #[inline(never)]
    fn last_store_in(&self, range: GuestRange) -> u64 {
        range.pages().map(|page| self.last_store[page as usize]).max().unwrap_or(0)
    }

    #[inline(never)]
    fn read_through_stores(&mut self, range: GuestRange, last: u64, bytes: &mut [u8]) {
        self.retire();
        // RAM is not read in vain, since the recorder is writing those very lines.
        let covering =
            self.last_covering(range, last).filter(|_| bytes.len() == range.len() as usize);
        if covering.is_none() {
            self.port.memory().read(range.start, bytes);
        }
        self.patch(range, covering, last, bytes);
    }

    /// How many pending stores have a serial up to `last`.
    fn count_up_to(&self, last: u64) -> usize {
        last.saturating_sub(self.committed) as usize
    }

    /// A packet mostly reads what was stored just before it, so this search is usually one step.
    fn last_covering(&self, range: GuestRange, last: u64) -> Option<usize> {
        self.pending.range(..self.count_up_to(last)).rposition(|store| store.range.contains(range))
    }

    /// Lays the stores from a `covering` one up to serial `last` over `bytes`, which hold `range`.
    fn patch(&self, range: GuestRange, covering: Option<usize>, last: u64, bytes: &mut [u8]) {
        for store in self.pending.range(covering.unwrap_or(0)..self.count_up_to(last)) {
            store.patch(range, bytes);
        }
    }

    /// Reads an aligned word that the guest may be writing, as a little-endian number.
    pub(super) fn read_word(&mut self, address: u32) -> u32 {
        let range = GuestRange::clamped(address & !3, 4);
        self.retire();
        let mut bytes = self.port.memory().read_word(address).to_le_bytes();
        let last = self.last_store[range.pages().start as usize];
        self.patch(range, self.last_covering(range, last), last, &mut bytes);
        u32::from_le_bytes(bytes)
    }
}

//! The library's own write watch: page protection over the host's views of guest memory, and the
//! fault handler that lifts it.
//!
//! One lock covers every change of protection. A page is reported before it becomes writable, and
//! cannot be armed between the two, so no thread can write it unnoticed.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
mod protection;

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use xenos_emu_gpu::memory::{GuestRange, MEMORY_SIZE};

use crate::memory::Invalidations;
use crate::{Error, Result};
use protection::Protection;

/// A mapping through which the guest writes physical memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryView {
    address: usize,
    physical: GuestRange,
}

impl MemoryView {
    /// All of physical memory, from `base`.
    pub fn whole(base: NonNull<u8>) -> Self {
        Self::part(base, 0..MEMORY_SIZE)
    }

    /// These bytes of physical memory, of which the first is at `base`.
    pub fn part(base: NonNull<u8>, physical: Range<u32>) -> Self {
        let physical = GuestRange { start: physical.start, end: physical.end };
        Self { address: base.as_ptr().expose_provenance(), physical }
    }

    fn physical_address(&self, address: usize) -> Option<u32> {
        let offset = u32::try_from(address.checked_sub(self.address)?).ok()?;
        (offset < self.physical.len()).then(|| self.physical.start + offset)
    }
}

/// A fault in a view whose page was not protected when the handler looked.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Retry {
    thread: usize,
    address: usize,
    lifts: u64,
}

struct Watches {
    active: Vec<Protection>,
    /// The views of the last watch that ended, in which a fault may still be on its way.
    ended: Vec<MemoryView>,
    /// How often protection has been lifted.
    lifts: u64,
    /// Threads that share a slot only retry more often.
    retries: [Option<Retry>; 31],
}

static WATCHES: Mutex<Watches> =
    Mutex::new(Watches { active: Vec::new(), ended: Vec::new(), lifts: 0, retries: [None; 31] });

/// The handler may wait for this lock: its holder never touches guest memory, so never faults.
fn watches() -> MutexGuard<'static, Watches> {
    WATCHES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells whether the faulting instruction should run again. If not, the fault is somebody else's.
fn handle_fault(address: usize) -> bool {
    let watches = &mut *watches();
    let mut is_in_view = watches.ended.iter().any(|view| view.physical_address(address).is_some());
    for protection in &mut watches.active {
        if let Some(physical) = protection.physical_address(address) {
            is_in_view = true;
            if protection.lift_for_fault(physical) {
                watches.lifts += 1;
                return true;
            }
        }
    }
    // Another thread may have lifted the protection since. Then the same fault does not come twice.
    let retry = Retry { thread: os::thread_id(), address, lifts: watches.lifts };
    let last = &mut watches.retries[retry.thread % watches.retries.len()];
    is_in_view && last.take_if(|last| *last == retry).is_none() && {
        *last = Some(retry);
        true
    }
}

/// One backend's watch. Dropping it makes its views writable.
pub(crate) struct WriteWatch(Arc<Invalidations>);

impl WriteWatch {
    /// # Safety
    /// The views stay mapped until this is dropped, and nothing else changes their protection.
    pub unsafe fn start(
        views: &[MemoryView],
        page_size: Option<u32>,
        invalidations: Arc<Invalidations>,
    ) -> Result<Self> {
        let protection = Protection::new(views, page_size, invalidations.clone())?;
        os::install_handler().map_err(|error| {
            Error::input(format!("the write watch cannot install its fault handler: {error}"))
        })?;
        let mut watches = watches();
        if watches
            .active
            .iter()
            .any(|other| other.reports_to(&invalidations) || other.shares_views_with(&protection))
        {
            return Err(Error::input("this backend, or this memory, has a write watch already"));
        }
        watches.active.push(protection);
        Ok(Self(invalidations))
    }

    fn with(&self, change: impl FnOnce(&mut Protection)) {
        watches().active.iter_mut().find(|it| it.reports_to(&self.0)).map(change);
    }

    /// Protects `range`, until the guest writes it.
    pub fn arm(&self, range: GuestRange) {
        self.with(|protection| protection.arm(range));
    }

    /// Keeps `range` writable until [`unpin`](Self::unpin).
    pub fn pin(&self, range: GuestRange) {
        self.with(|protection| protection.pin(range));
        watches().lifts += 1;
    }

    /// Tells whether exactly this range was pinned.
    pub fn unpin(&self, range: GuestRange) -> bool {
        let mut was_pinned = false;
        self.with(|protection| was_pinned = protection.unpin(range));
        was_pinned
    }
}

impl Drop for WriteWatch {
    fn drop(&mut self) {
        let mut watches = watches();
        if let Some(place) = watches.active.iter().position(|it| it.reports_to(&self.0)) {
            watches.ended = watches.active.swap_remove(place).end();
            watches.lifts += 1;
        }
    }
}

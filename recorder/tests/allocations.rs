//! Once warm, a draw allocates nothing. This is a binary of its own, so that it can count.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use xenos_recorder::{Backend, Options, Settings, Trace};

struct Counting;

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The host's thread draws nothing, and allocates when a reply is late enough to sleep for.
    static IS_HOST: Cell<bool> = const { Cell::new(false) };
}

// SAFETY: it only counts, and leaves the rest to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add((!IS_HOST.get()).into(), Ordering::Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The allocations of the leanest of several warm frames. Buffers are recycled in no fixed order,
/// so now and then one of them still grows.
fn allocations_in_a_frame(draws: u32) -> u64 {
    let trace = Trace::read(&xenos_tools::busy_frame(draws).stream().to_trace()[..]).unwrap();
    let backend =
        Backend::headless(&Settings::default(), &Options::default(), Arc::new(())).unwrap();
    backend.play(&trace, 0..1).unwrap();
    let frame = |_| {
        let before = ALLOCATIONS.load(Ordering::Relaxed);
        backend.repeat(&trace).unwrap();
        backend.finish().unwrap();
        ALLOCATIONS.load(Ordering::Relaxed) - before
    };
    (0..40).map(frame).min().unwrap()
}

#[test]
fn ten_times_the_draws_allocate_no_more() {
    IS_HOST.set(true);
    let (few, many) = (allocations_in_a_frame(200), allocations_in_a_frame(2000));
    assert!(many <= few, "{few} allocations in a frame of 200 draws, {many} in one of 2,000");
}

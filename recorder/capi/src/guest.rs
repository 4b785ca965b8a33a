//! The calls of a live guest: its ring, its registers and its memory.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use xenos_recorder::{Backend, MemoryView};

use crate::arguments::required;
use crate::backend::{on, tell, XenosBackend};
use crate::status::{guard, Failure, XenosStatus};

/// The register that holds the ring's write pointer, in words.
pub const XENOS_WRITE_POINTER: u32 = 453;
const _: () = assert!(XENOS_WRITE_POINTER == Backend::WRITE_POINTER);

/// The bytes that xenos_write_swap() fills.
pub const XENOS_SWAP_BYTES: usize = 256;

/// Starts following a ring of `1 << (size_log2 + 3)` bytes at a physical address, with both
/// pointers at zero. Any thread.
#[no_mangle]
pub extern "C" fn xenos_set_ring(
    backend: Option<&XenosBackend>,
    address: u32,
    size_log2: u32,
) -> XenosStatus {
    on(backend, |backend| Ok(backend.set_ring(address, size_log2)?))
}

/// Has the read pointer written, big-endian, to a physical address: after each
/// `1 << block_size_log2` quadwords, and whenever the ring is empty or a packet waits. Any thread.
#[no_mangle]
pub extern "C" fn xenos_enable_read_pointer_write_back(
    backend: Option<&XenosBackend>,
    address: u32,
    block_size_log2: u32,
) -> XenosStatus {
    tell(backend, |backend| backend.enable_read_pointer_write_back(address, block_size_log2))
}

/// Writes a register, whose index is its offset in the MMIO window divided by four. Writing
/// XENOS_WRITE_POINTER runs the ring up to there. Any thread.
#[no_mangle]
pub extern "C" fn xenos_write_register(
    backend: Option<&XenosBackend>,
    index: u32,
    value: u32,
) -> XenosStatus {
    tell(backend, |backend| backend.write_register(index, value))
}

/// Reads a register, as the guest's CPU sees it. Any thread.
#[no_mangle]
pub extern "C" fn xenos_read_register(
    backend: Option<&XenosBackend>,
    index: u32,
    value: Option<&mut MaybeUninit<u32>>,
) -> XenosStatus {
    on(backend, |backend| {
        required(value, "value")?.write(backend.read_register(index));
        Ok(())
    })
}

/// Counts a vertical blank, and calls `interrupt` with source 0 on this thread. Host threads: the
/// command stream may be waiting for what the handler does.
#[no_mangle]
pub extern "C" fn xenos_vblank(backend: Option<&XenosBackend>) -> XenosStatus {
    tell(backend, Backend::vblank)
}

/// Fills XENOS_SWAP_BYTES at `packets`, the ring space that a guest hands to VdSwap, with what shows
/// a front buffer. `fetch` is its texture fetch constant: six native words, with a physical
/// address. Any thread.
#[no_mangle]
pub unsafe extern "C" fn xenos_write_swap(
    packets: *mut u8,
    fetch: *const u32,
    width: u32,
    height: u32,
) -> XenosStatus {
    guard(|| {
        let packets = required(NonNull::new(packets), "packets")?.cast::<[u8; XENOS_SWAP_BYTES]>();
        let fetch = required(NonNull::new(fetch.cast_mut()), "fetch")?.cast::<[u32; 6]>();
        // SAFETY: both are as long as the header says.
        unsafe { packets.write(Backend::swap_packets(fetch.read(), width, height)) };
        Ok(())
    })
}

/// A mapping through which the guest writes physical memory. It is whole pages of the system's.
#[repr(C)]
pub struct XenosMemoryView {
    /// Where its first byte is mapped.
    pub base: *mut c_void,
    /// That byte's physical address.
    pub address: u32,
    /// How many bytes it has.
    pub length: u32,
}

/// Turns on the library's write watch, in place of the callback `watch`. `views` are all the mappings
/// through which the guest writes. They are readable and writable, and until xenos_destroy() returns
/// they stay mapped and nothing else changes their protection. `page_size` is the unit of
/// protection: 0 for the system's page, or a larger power of two.
///
/// Faults that are not the watch's go on to the handler that was installed before it. A handler that
/// is installed later must pass on the faults that it does not know. Host threads, once.
#[no_mangle]
pub unsafe extern "C" fn xenos_watch_writes(
    backend: Option<&XenosBackend>,
    views: *const XenosMemoryView,
    count: usize,
    page_size: u32,
) -> XenosStatus {
    on(backend, |backend| {
        let views = required(NonNull::new(views.cast_mut()), "views")?;
        // SAFETY: the host passes that many.
        let views =
            unsafe { NonNull::slice_from_raw_parts(views, count).as_ref() }.iter().map(|view| {
                let base = required(NonNull::new(view.base.cast()), "a view's base")?;
                Ok(MemoryView::part(base, view.address..view.address.saturating_add(view.length)))
            });
        let views = views.collect::<Result<Vec<_>, Failure>>()?;
        // SAFETY: the host vouches for the views.
        Ok(unsafe { backend.watch_writes(&views, (page_size != 0).then_some(page_size)) }?)
    })
}

/// Keeps these bytes writable under the library's watch until xenos_end_write(). A system call that
/// writes a protected page fails and does not fault, so a file read needs this. Any thread.
#[no_mangle]
pub extern "C" fn xenos_begin_write(
    backend: Option<&XenosBackend>,
    address: u32,
    length: u32,
) -> XenosStatus {
    tell(backend, |backend| backend.begin_write(address..address.saturating_add(length)))
}

/// Ends a xenos_begin_write() of the same bytes, of which the first `written` have been written. Any
/// thread.
#[no_mangle]
pub extern "C" fn xenos_end_write(
    backend: Option<&XenosBackend>,
    address: u32,
    length: u32,
    written: u32,
) -> XenosStatus {
    on(backend, |backend| Ok(backend.end_write(address..address.saturating_add(length), written)?))
}

/// Gives the 4 KiB pages that a host's own fault handler should invalidate and unprotect for a write
/// to a physical address. They are more than one while the guest is filling a buffer. Any thread, and
/// a signal handler.
#[no_mangle]
pub extern "C" fn xenos_writable_around(
    backend: Option<&XenosBackend>,
    address: u32,
    start: Option<&mut MaybeUninit<u32>>,
    length: Option<&mut MaybeUninit<u32>>,
) -> XenosStatus {
    on(backend, |backend| {
        let (start, length) = (required(start, "start")?, required(length, "length")?);
        let window = backend.writable_around(address);
        start.write(window.start);
        length.write(window.end - window.start);
        Ok(())
    })
}

/// Reports that the guest writes physical memory, for a host without the library's watch. In whole
/// pages, only the bytes that turn out to have changed replace what the GPU has written. Any other
/// range replaces it exactly, and so does all of memory. Any thread. It takes no lock and allocates
/// nothing, so a signal handler may call it.
#[no_mangle]
pub extern "C" fn xenos_invalidate(
    backend: Option<&XenosBackend>,
    address: u32,
    length: u32,
) -> XenosStatus {
    tell(backend, |backend| backend.invalidate(address..address.saturating_add(length)))
}

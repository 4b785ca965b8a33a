//! The calls of a live guest: its ring, its registers and its memory.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use xenos_recorder::Backend;

use crate::arguments::required;
use crate::backend::{on, tell, XenosBackend};
use crate::status::{guard, XenosStatus};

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

/// Reports that the guest writes these bytes of physical memory. Any thread. It takes no lock and
/// allocates nothing, so a signal handler may call it.
#[no_mangle]
pub extern "C" fn xenos_invalidate(
    backend: Option<&XenosBackend>,
    address: u32,
    length: u32,
) -> XenosStatus {
    tell(backend, |backend| backend.invalidate(address..address.saturating_add(length)))
}

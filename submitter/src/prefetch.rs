//! Asking for the stream ahead of its use. Another core wrote it, and the driver's work between two
//! commands hides the pattern from the processor.

#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
    let _ = address;
}

/// What lies a few cache lines after the start of `item`, in its list.
#[inline(always)]
pub(crate) fn prefetch_after<T: ?Sized>(item: &T) {
    prefetch(std::ptr::from_ref(item).cast::<u8>().wrapping_add(256));
}

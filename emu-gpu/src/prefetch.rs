//! Asking for memory ahead of its use. A command thread spends more on cache misses than on work.

/// Starts to bring the line at `address` into the cache. Any address will do.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch cannot fault, and changes nothing that a program can see.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// The same for every line of `value`.
#[inline(always)]
pub fn prefetch_whole<T>(value: &T) {
    let start = std::ptr::from_ref(value);
    (0..size_of::<T>() + 63).step_by(64).for_each(|at| prefetch(start.wrapping_byte_add(at)));
}

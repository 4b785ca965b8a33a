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

/// Fetches the end of a list that is about to grow. A store to a line must first read it.
#[inline(always)]
pub fn prefetch_spare<T>(list: &[T]) {
    prefetch(list.as_ptr_range().end.wrapping_byte_add(256));
}

/// Fetches a stream that is used in bursts at an even pace, so that its misses overlap other work.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadAhead {
    next: usize,
}

impl ReadAhead {
    /// The most that it runs ahead, in bytes: a few whole banks of floats.
    const REACH: usize = 16 << 10;
    const LINES: usize = 8;

    /// Fetches a few more of the lines that follow `position`.
    #[inline(always)]
    pub fn advance<T>(&mut self, position: *const T) {
        let ahead = self.next.wrapping_sub(position.addr());
        if (Self::REACH..Self::REACH + 64 * Self::LINES).contains(&ahead) {
            return;
        }
        // Otherwise the stream has overtaken it, or has moved elsewhere.
        let first = position.wrapping_byte_add(if ahead < Self::REACH { ahead } else { 0 });
        (0..Self::LINES).for_each(|line| prefetch(first.wrapping_byte_add(64 * line)));
        self.next = first.addr() + 64 * Self::LINES;
    }
}

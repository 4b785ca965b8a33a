//! The guest's physical memory.
//!
//! The guest writes its RAM at any time, so nothing here lends a slice of it: every access copies
//! or compares.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bytemuck::{Pod, Zeroable};
use memmap2::{MmapOptions, MmapRaw};

/// Bytes of physical memory.
pub const MEMORY_SIZE: u32 = 512 << 20;
/// The bits of an address that reach memory.
pub const ADDRESS_MASK: u32 = MEMORY_SIZE - 1;
/// Bytes in a page, the unit of write tracking.
pub const PAGE_SIZE: u32 = 4096;
/// Pages of physical memory.
pub const PAGE_COUNT: u32 = MEMORY_SIZE / PAGE_SIZE;

/// A range of bytes that lies inside physical memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct GuestRange {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl GuestRange {
    /// No bytes.
    pub const EMPTY: Self = Self { start: 0, end: 0 };
    /// All of memory.
    pub const ALL: Self = Self { start: 0, end: MEMORY_SIZE };

    /// `len` bytes from the physical address of `start`, cut at the end of memory.
    #[inline]
    pub fn clamped(start: u32, len: u64) -> Self {
        let start = start & ADDRESS_MASK;
        Self { start, end: start + len.min(u64::from(MEMORY_SIZE - start)) as u32 }
    }

    /// The bytes of these pages.
    #[inline]
    pub fn of_pages(pages: Range<u32>) -> Self {
        Self { start: pages.start * PAGE_SIZE, end: pages.end * PAGE_SIZE }
    }

    /// The bytes of one page.
    #[inline]
    pub fn of_page(page: u32) -> Self {
        Self::of_pages(page..page + 1)
    }

    /// The length in bytes.
    #[inline]
    pub const fn len(self) -> u32 {
        self.end.saturating_sub(self.start)
    }

    /// Whether it holds no byte.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.start >= self.end
    }

    /// Whether the two share a byte.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    /// Whether every byte of `other` is in this range.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        other.is_empty() || (self.start <= other.start && other.end <= self.end)
    }

    /// The bytes that the two share.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        let start = self.start.max(other.start);
        Self { start, end: self.end.min(other.end).max(start) }
    }

    /// The shortest range that holds the bytes of both.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self { start: self.start.min(other.start), end: self.end.max(other.end) },
        }
    }

    /// Where its bytes are in a copy of `outer`, which contains it.
    #[inline]
    pub fn offsets_in(self, outer: Self) -> Range<usize> {
        (self.start - outer.start) as usize..(self.end - outer.start) as usize
    }

    /// The numbers of the pages that it covers.
    #[inline]
    pub fn whole_pages(self) -> Range<u32> {
        let first = self.start.div_ceil(PAGE_SIZE);
        first..first.max(self.end / PAGE_SIZE)
    }

    /// The numbers of the pages that it touches.
    #[inline]
    pub fn pages(self) -> Range<u32> {
        let first = self.start / PAGE_SIZE;
        first..if self.is_empty() { first } else { self.end.div_ceil(PAGE_SIZE) }
    }
}

/// A cheap handle to the 512 MiB of physical memory.
///
/// Addresses are masked to memory. Past its end, reads give zeros and writes are dropped.
#[derive(Clone, Debug)]
pub struct GuestMemory {
    base: NonNull<u8>,
    _mapping: Option<Arc<MmapRaw>>,
}

// SAFETY: the memory outlives every handle, and is only ever copied through raw pointers.
unsafe impl Send for GuestMemory {}
// SAFETY: as above; a racing copy gives torn bytes, which every reader treats as untrusted.
unsafe impl Sync for GuestMemory {}

impl GuestMemory {
    /// Zeroed memory of our own. Pages are committed when they are first written.
    pub fn allocate() -> std::io::Result<Self> {
        let mapping = MmapRaw::from(MmapOptions::new().len(MEMORY_SIZE as usize).map_anon()?);
        let base = NonNull::new(mapping.as_mut_ptr()).ok_or(std::io::ErrorKind::OutOfMemory)?;
        Ok(Self { base, _mapping: Some(Arc::new(mapping)) })
    }

    /// A handle to memory that the host owns.
    ///
    /// # Safety
    /// `base` is aligned to four bytes, and 512 MiB from it stay readable and writable from any
    /// thread until the last clone of the handle is dropped.
    pub unsafe fn from_raw(base: NonNull<u8>) -> Self {
        Self { base, _mapping: None }
    }

    /// Where it is mapped.
    pub fn base(&self) -> NonNull<u8> {
        self.base
    }

    /// Copies memory into `bytes`.
    #[inline(always)]
    pub fn read(&self, address: u32, bytes: &mut [u8]) {
        let range = GuestRange::clamped(address, bytes.len() as u64);
        let (inside, outside) = bytes.split_at_mut(range.len() as usize);
        // SAFETY: the range lies in memory, and `inside` is as long and cannot alias it.
        unsafe { self.at(range.start).copy_to_nonoverlapping(inside.as_mut_ptr(), inside.len()) };
        if !outside.is_empty() {
            outside.fill(0);
        }
    }

    /// The same for a few words, as they lie. `None` if they pass the end of memory.
    #[inline(always)]
    pub fn read_array<const N: usize>(&self, address: u32) -> Option<[u32; N]> {
        // SAFETY: they lie in memory, and any bits are words.
        self.words_at(address, N).map(|words| unsafe { words.cast::<[u32; N]>().read_unaligned() })
    }

    /// Whether memory has `words`, as they lie, at `address`. It costs half as much as a copy and its
    /// comparison. Some versions of `memcmp` read out of bounds if their bytes change meanwhile.
    pub fn holds(&self, address: u32, words: &[u32]) -> bool {
        self.words_at(address, words.len()).is_some_and(|start| {
            // SAFETY: they lie in memory.
            let found = (0..words.len()).map(|n| unsafe { start.add(n).read_unaligned() });
            found.zip(words).fold(0, |flips, (found, word)| flips | found ^ word) == 0
        })
    }

    /// Where `count` words are, which may not be aligned, unless they pass the end of memory.
    #[inline(always)]
    pub(crate) fn words_at(&self, address: u32, count: usize) -> Option<*const u32> {
        let fits = (address & ADDRESS_MASK) as usize + 4 * count <= MEMORY_SIZE as usize;
        fits.then(|| self.at(address).cast_const().cast())
    }

    /// Copies `bytes` into memory. A guest that polls an aligned word never sees half of it.
    #[inline]
    pub fn write(&self, address: u32, bytes: &[u8]) {
        if let (Ok(word), 0) = (bytes.try_into(), address % 4) {
            return self.word(address).store(u32::from_ne_bytes(word), Ordering::Release);
        }
        let range = GuestRange::clamped(address, bytes.len() as u64);
        // SAFETY: the range lies in memory, and `bytes` is at least as long and cannot alias it.
        unsafe {
            self.at(range.start).copy_from_nonoverlapping(bytes.as_ptr(), range.len() as usize);
        }
    }

    /// The aligned word around `address` as the GPU reads it before any
    /// [`Endian`](crate::types::Endian) swap: little-endian.
    #[inline]
    pub fn read_word(&self, address: u32) -> u32 {
        u32::from_le(self.word(address).load(Ordering::Acquire))
    }

    /// Writes what [`read_word`](Self::read_word) reads.
    #[inline]
    pub fn write_word(&self, address: u32, value: u32) {
        self.word(address).store(value.to_le(), Ordering::Release);
    }

    #[inline]
    fn at(&self, address: u32) -> *mut u8 {
        self.base.as_ptr().wrapping_add((address & ADDRESS_MASK) as usize)
    }

    #[inline]
    fn word(&self, address: u32) -> &AtomicU32 {
        // SAFETY: the word is aligned and in memory, which outlives `self`.
        unsafe { AtomicU32::from_ptr(self.at(address & !3).cast()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_read_and_compared_only_within_memory() {
        let (memory, last) = (GuestMemory::allocate().unwrap(), MEMORY_SIZE - 4);
        memory.write(last, &[1, 2, 3, 4]);
        assert_eq!(memory.read_array(last), Some([u32::from_ne_bytes([1, 2, 3, 4])]));
        assert_eq!(memory.read_array::<2>(last), None);
        assert!(memory.holds(last, &[u32::from_ne_bytes([1, 2, 3, 4])]));
        assert!(!memory.holds(last, &[u32::from_ne_bytes([1, 2, 3, 4]), 0]));
    }

    #[test]
    fn accesses_stop_at_the_end_of_memory() {
        let memory = GuestMemory::allocate().unwrap();
        memory.write(u32::MAX - 1, &[1, 2, 3, 4]);
        let mut bytes = [9; 4];
        memory.read(MEMORY_SIZE - 2, &mut bytes);
        assert_eq!(bytes, [1, 2, 0, 0]);
        assert_eq!(memory.read_word(0), 0);
        assert_eq!(memory.read_word(MEMORY_SIZE - 1), 0x0201_0000);
    }

    #[test]
    fn ranges_stay_inside_memory() {
        let range = GuestRange::clamped(0xFFFF_EFFF, u64::MAX);
        assert_eq!((range.len(), range.pages()), (4097, PAGE_COUNT - 2..PAGE_COUNT));
        assert!(GuestRange::clamped(100, 0).pages().is_empty());
        assert!(!GuestRange::clamped(100, 0).overlaps(GuestRange::ALL));
    }
}

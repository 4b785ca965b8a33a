//! Checks what a C caller passes.

use std::ffi::{c_char, CStr};
use std::mem::MaybeUninit;
use std::num::NonZeroU32;
use std::slice;

pub(crate) use crate::status::c_string;
use crate::status::{Failure, Outcome};

/// No version of a struct will be longer, so a greater size was never set.
const LONGEST_STRUCT: usize = 4096;

/// A struct that starts with its size as a `size_t`.
///
/// # Safety
/// It does so, has no padding at its end, and is valid when any of its last words are zero.
pub(crate) unsafe trait Extensible: Copy {
    const NAME: &'static str;
}

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Outcome<T> {
    pointer.ok_or_else(|| Failure::input(format!("{name} is null")))
}

pub(crate) fn frame_count(frames: u32) -> Outcome<NonZeroU32> {
    NonZeroU32::new(frames).ok_or_else(|| Failure::input("frames must be at least 1"))
}

/// # Safety
/// `pointer` is null, or a string that outlives `'a`.
pub(crate) unsafe fn optional_text<'a>(
    pointer: *const c_char,
    name: &str,
) -> Outcome<Option<&'a str>> {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.map(CStr::to_str).transpose().map_err(|_| Failure::input(format!("{name} is not UTF-8")))
}

/// # Safety
/// As for [`optional_text`].
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    // SAFETY: the caller's promise.
    required(unsafe { optional_text(pointer, name) }?, name)
}

/// # Safety
/// `pointer` is null, or points to a struct that is as long as its first field says.
unsafe fn size_at<T: Extensible>(pointer: *const T) -> Outcome<usize> {
    // SAFETY: the caller's promise.
    let size = *required(unsafe { pointer.cast::<usize>().as_ref() }, T::NAME)?;
    if size == 0 || size % size_of::<usize>() != 0 || size > LONGEST_STRUCT {
        return Err(Failure::input(format!("{}.size is {size}; set it to the sizeof", T::NAME)));
    }
    Ok(size)
}

/// Copies a host's struct. Fields that it lacks are zero, and those that we lack must be.
///
/// # Safety
/// As for [`size_at`].
pub(crate) unsafe fn read_struct<T: Extensible>(pointer: *const T) -> Outcome<T> {
    let mut copy = MaybeUninit::<T>::zeroed();
    // SAFETY: `size` bytes can be read, no more than `T` has are copied, and the rest may be zero.
    unsafe {
        let (size, bytes) = (size_at(pointer)?, pointer.cast::<u8>());
        let known = size.min(size_of::<T>());
        if slice::from_raw_parts(bytes.add(known), size - known).iter().any(|&byte| byte != 0) {
            let message = format!("{} sets a field that needs a newer xenos-vk", T::NAME);
            return Err(Failure::input(message));
        }
        bytes.copy_to_nonoverlapping(copy.as_mut_ptr().cast(), known);
        Ok(copy.assume_init())
    }
}

/// Fills as much of a host's struct as it has, after its size. Fields that we lack become zero.
///
/// # Safety
/// As for [`size_at`], and the struct can be written.
pub(crate) unsafe fn write_struct<T: Extensible>(pointer: *mut T, value: &T) -> Outcome {
    // SAFETY: `size` bytes can be written, and no more than `T` has are copied.
    unsafe {
        let (size, bytes) = (size_at(pointer)?, pointer.cast::<u8>());
        bytes.write_bytes(0, size);
        bytes.copy_from_nonoverlapping(std::ptr::from_ref(value).cast(), size.min(size_of::<T>()));
        pointer.cast::<usize>().write(size);
    }
    Ok(())
}

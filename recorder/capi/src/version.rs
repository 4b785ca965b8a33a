//! The library's version.

use std::ffi::c_char;

/// The version of this header.
pub const XENOS_VERSION_MAJOR: u32 = 0;
/// Its second number.
pub const XENOS_VERSION_MINOR: u32 = 1;
/// Its third number.
pub const XENOS_VERSION_PATCH: u32 = 0;

const fn is_number(text: &str, number: u32) -> bool {
    matches!(u32::from_str_radix(text, 10), Ok(parsed) if parsed == number)
}
const _: () = assert!(
    is_number(env!("CARGO_PKG_VERSION_MAJOR"), XENOS_VERSION_MAJOR)
        && is_number(env!("CARGO_PKG_VERSION_MINOR"), XENOS_VERSION_MINOR)
        && is_number(env!("CARGO_PKG_VERSION_PATCH"), XENOS_VERSION_PATCH)
);

/// The version of the library that is running, as in "1.2.3". Never null. Any thread.
#[no_mangle]
pub extern "C" fn xenos_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

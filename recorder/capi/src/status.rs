//! Error codes, their messages, and the guard that keeps a panic on this side.

use std::cell::RefCell;
use std::ffi::{c_char, CString};
use std::panic::{catch_unwind, AssertUnwindSafe};

use xenos_recorder::{Error, ErrorKind};

/// How a call went. Later versions may add failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum XenosStatus {
    /// It succeeded.
    Ok = 0,
    /// A file, setting or argument was refused, or a capture failed. The backend is as it was.
    Input = 1,
    /// There is no usable driver, or a Vulkan call failed.
    Vulkan = 2,
    /// The host or the device ran out of memory.
    OutOfMemory = 3,
    /// The device was lost. The backend must be created again.
    DeviceLost = 4,
    /// A bug in this library.
    Internal = 5,
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub status: XenosStatus,
    pub message: CString,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn input(message: impl AsRef<str>) -> Self {
        Self { status: XenosStatus::Input, message: c_string(message.as_ref()) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Input => XenosStatus::Input,
            ErrorKind::Vulkan => XenosStatus::Vulkan,
            ErrorKind::OutOfMemory => XenosStatus::OutOfMemory,
            ErrorKind::DeviceLost => XenosStatus::DeviceLost,
            _ => XenosStatus::Internal,
        };
        Self { status, message: c_string(&error.to_string()) }
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

static NO_MESSAGE: c_char = 0;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function. Success allocates nothing and takes no lock.
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> XenosStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        let message = c_string(&format!("xenos-vk panicked: {text}"));
        Err(Failure { status: XenosStatus::Internal, message })
    });
    let Err(failure) = outcome else { return XenosStatus::Ok };
    // A thread that is exiting has nowhere to keep the message.
    let _ = LAST_ERROR.try_with(|last| last.replace(failure.message));
    failure.status
}

/// Frees an object that the host has been holding.
pub(crate) fn destroy<T>(object: Option<Box<T>>) {
    guard(|| {
        drop(object);
        Ok(())
    });
}

/// The message of this thread's last failed call, valid until its next. Never null. Any thread.
#[no_mangle]
pub extern "C" fn xenos_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(&NO_MESSAGE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(guard(|| panic!("at\0{}", 7)), XenosStatus::Internal);
        LAST_ERROR.with_borrow(|last| assert_eq!(last.to_str(), Ok("xenos-vk panicked: at 7")));
    }
}

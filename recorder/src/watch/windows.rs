//! Page protection and faults, with `VirtualProtect` and a vectored exception handler.

use std::sync::OnceLock;
use std::{io, mem, ptr};

use windows_sys::Win32::Foundation::EXCEPTION_ACCESS_VIOLATION;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_EXECUTION, EXCEPTION_CONTINUE_SEARCH,
    EXCEPTION_POINTERS,
};
use windows_sys::Win32::System::Memory::{PAGE_READONLY, PAGE_READWRITE, VirtualProtect};
use windows_sys::Win32::System::SystemInformation::{GetSystemInfo, SYSTEM_INFO};
use windows_sys::Win32::System::Threading::GetCurrentThreadId;

/// The first parameter of an access violation by a write.
const WRITE: usize = 1;

pub fn page_size() -> u32 {
    // SAFETY: zeros are a valid struct, which the call fills.
    unsafe {
        let mut info: SYSTEM_INFO = mem::zeroed();
        GetSystemInfo(&mut info);
        info.dwPageSize
    }
}

pub fn thread_id() -> usize {
    // SAFETY: it has no precondition.
    unsafe { GetCurrentThreadId() as usize }
}

/// # Safety
/// These are whole pages of one mapping, in which a fault is handled.
pub unsafe fn protect(address: usize, len: usize, is_writable: bool) -> bool {
    let access = if is_writable { PAGE_READWRITE } else { PAGE_READONLY };
    // SAFETY: the caller's promise.
    unsafe { VirtualProtect(ptr::with_exposed_provenance(address), len, access, &mut 0) != 0 }
}

/// The handler stays for the life of the process. What it declines goes on to the earlier ones.
pub fn install_handler() -> io::Result<()> {
    static IS_INSTALLED: OnceLock<bool> = OnceLock::new();
    // SAFETY: the handler is ready for any exception.
    let install = || !unsafe { AddVectoredExceptionHandler(1, Some(on_exception)) }.is_null();
    if *IS_INSTALLED.get_or_init(install) { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) }
}

unsafe extern "system" fn on_exception(pointers: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system passes a record.
    let record = unsafe { &*(*pointers).ExceptionRecord };
    let [access, address, ..] = record.ExceptionInformation;
    if record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION
        && access == WRITE
        && super::handle_fault(address)
    {
        EXCEPTION_CONTINUE_EXECUTION
    } else {
        EXCEPTION_CONTINUE_SEARCH
    }
}

//! Page protection and faults, with `mprotect` and signals.

use std::ffi::{c_int, c_void};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{io, mem, ptr};

/// Apple's systems report a protected page with the second.
const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];

/// What handled each signal before us.
static PREVIOUS: [OnceLock<libc::sigaction>; 2] = [const { OnceLock::new() }; 2];

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

pub fn page_size() -> u32 {
    // SAFETY: it only reads a constant.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u32 }
}

pub fn thread_id() -> usize {
    // SAFETY: it has no precondition.
    unsafe { libc::pthread_self() as usize }
}

/// # Safety
/// These are whole pages, in which a fault is handled.
pub unsafe fn protect(address: usize, len: usize, is_writable: bool) -> bool {
    let access = libc::PROT_READ | if is_writable { libc::PROT_WRITE } else { 0 };
    // SAFETY: the caller's promise.
    unsafe { libc::mprotect(ptr::with_exposed_provenance_mut(address), len, access) == 0 }
}

/// The handler stays for the life of the process, since a later one may pass faults on to it.
pub fn install_handler() -> io::Result<()> {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _alone = INSTALLING.lock().unwrap_or_else(PoisonError::into_inner);
    let exchange = |signal, action: Option<&libc::sigaction>| {
        // SAFETY: zeros are an empty action, and ours is ready for either signal.
        unsafe {
            let mut old: libc::sigaction = mem::zeroed();
            match libc::sigaction(signal, action.map_or(ptr::null(), ptr::from_ref), &mut old) {
                0 => Ok(old),
                _ => Err(io::Error::last_os_error()),
            }
        }
    };
    for (signal, previous) in SIGNALS.into_iter().zip(&PREVIOUS) {
        if previous.get().is_none() {
            // The earlier handler runs inside ours, and needs the stack and the mask that it chose.
            let mut action = exchange(signal, None)?;
            previous.get_or_init(|| action);
            action.sa_sigaction = on_signal as Handler as usize;
            action.sa_flags = action.sa_flags & !libc::SA_RESETHAND | libc::SA_SIGINFO;
            exchange(signal, Some(&action))?;
        }
    }
    Ok(())
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let interrupted = errno::errno();
    // SAFETY: the kernel passes `info` to a handler with SA_SIGINFO.
    let is_handled = super::handle_fault(unsafe { (*info).si_addr() }.addr());
    errno::set_errno(interrupted);
    let previous = PREVIOUS[usize::from(signal == SIGNALS[1])].get();
    let Some(previous) = previous.filter(|_| !is_handled) else { return };
    // SAFETY: the earlier handler is called as its flags say that the kernel would have.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Handler>(handler)(signal, info, context);
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

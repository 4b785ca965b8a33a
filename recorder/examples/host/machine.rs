//! Guest memory with its write watches, and the backend over it.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::{env, io, mem};

use libc::{MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE};
use xenos_recorder::{Backend, Host, LogLevel, Options, Settings};

use crate::Outcome;

/// The unit of protection: a multiple of any host's page size.
const BLOCK: u32 = 0x10000;

// A signal handler can reach only statics.
static MEMORY: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());
static GPU: AtomicPtr<Backend> = AtomicPtr::new(ptr::null_mut());
pub static FAULTS: AtomicU32 = AtomicU32::new(0);

fn protect(bytes: Range<u32>, access: c_int) {
    let start = MEMORY.load(Acquire).wrapping_add(bytes.start as usize);
    // SAFETY: the range is part of guest memory, in which a fault is handled.
    assert_eq!(unsafe { libc::mprotect(start.cast(), bytes.len(), access) }, 0);
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes `info`, and the backend lives as long as anyone writes guest memory.
    let (address, gpu) = unsafe { ((*info).si_addr(), GPU.load(Acquire).as_ref()) };
    let offset = address.addr().wrapping_sub(MEMORY.load(Acquire).addr());
    let Some(gpu) = gpu.filter(|_| offset < Backend::MEMORY_SIZE) else {
        // SAFETY: this is a real crash, which now happens again without us.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        return;
    };
    // In the other order, a new watch could come between the two, and be lifted unreported.
    let start = offset as u32 / BLOCK * BLOCK;
    protect(start..start + BLOCK, PROT_READ | PROT_WRITE);
    gpu.invalidate(start..start + BLOCK);
    FAULTS.fetch_add(1, Relaxed);
}

/// What the backend calls.
#[derive(Default)]
pub struct Board {
    pub vblanks: AtomicU32,
    pub stream_interrupts: AtomicU32,
}

impl Host for Board {
    fn watch(&self, bytes: Range<u32>) {
        protect(bytes.start / BLOCK * BLOCK..bytes.end, PROT_READ);
    }

    /// An emulator runs the guest's handler here.
    fn interrupt(&self, source: u32, _cpu: u32) {
        if source == 0 { &self.vblanks } else { &self.stream_interrupts }.fetch_add(1, Relaxed);
    }

    /// This guest gives no cause for a warning. The panic becomes the backend's error.
    fn log(&self, _level: LogLevel, message: &str) {
        panic!("{message}");
    }
}

pub struct Machine {
    pub gpu: Box<Backend>,
    pub board: Arc<Board>,
}

impl Machine {
    /// Call it once: the memory and the fault handler last as long as the process.
    pub fn power_on() -> Outcome<Self> {
        let (access, kind) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON);
        // SAFETY: a new mapping touches nothing.
        let memory =
            unsafe { libc::mmap(ptr::null_mut(), Backend::MEMORY_SIZE, access, kind, -1, 0) };
        let memory = NonNull::new(memory).filter(|memory| memory.as_ptr() != MAP_FAILED);
        let memory = memory.ok_or_else(io::Error::last_os_error)?.cast();
        MEMORY.store(memory.as_ptr(), Release);
        // SAFETY: zeros are an empty action, and the handler takes no lock and allocates nothing.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
            libc::sigaction(libc::SIGBUS, &action, ptr::null_mut());
        }

        let mut settings = Settings::default();
        // A game would rather skip a draw than wait for its pipeline, but we check every pixel.
        settings.set("pipeline_wait_ms", "600000")?;
        let mut options = Options::default();
        options.validate = env::var_os("XENOS_VALIDATE").is_some();
        let board = Arc::new(Board::default());
        // SAFETY: the memory is never unmapped, and the handler serves the backend's threads too.
        let gpu = Box::new(unsafe { Backend::new(memory, &settings, &options, board.clone()) }?);
        GPU.store(ptr::from_ref(&*gpu).cast_mut(), Release);
        Ok(Self { gpu, board })
    }

    fn word(&self, address: u32) -> &AtomicU32 {
        assert!((address as usize) < Backend::MEMORY_SIZE && address.is_multiple_of(4));
        // SAFETY: the word is aligned and in the mapping.
        unsafe { AtomicU32::from_ptr(MEMORY.load(Acquire).add(address as usize).cast()) }
    }

    /// A load by the guest's CPU.
    pub fn load(&self, address: u32) -> u32 {
        u32::from_be(self.word(address).load(Acquire))
    }

    /// A store by the guest's CPU. It tells nobody: that is the watches' job.
    pub fn store(&self, address: u32, value: u32) {
        self.word(address).store(value.to_be(), Release);
    }
}

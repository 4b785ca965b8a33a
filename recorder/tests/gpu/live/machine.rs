//! A host: it owns the guest's memory, keeps write watches, and writes a small ring.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use memmap2::{MmapMut, MmapRaw};
use xenos_emu_gpu::memory::{GuestMemory, GuestRange, PAGE_COUNT, PAGE_SIZE};
use xenos_emu_gpu::pm4::Header;
use xenos_recorder::{Error, MemoryView, Picture, Writer};

use crate::common::*;

/// The memory that the machine keeps for itself, where no test or trace has anything.
pub const RESERVED: Range<u32> = 0x1C00_0000..0x1C20_0000;
const RING: u32 = RESERVED.start;
const READ_POINTER: u32 = RING + 0x1000;
pub const FENCE: u32 = READ_POINTER + 4;
/// A word for tests to wait on.
pub const FLAG: u32 = READ_POINTER + 8;
const BUFFERS: Range<u32> = RING + 0x2000..RESERVED.end;

/// The host refuses to have a write to this address read back.
pub const NOT_READ_BACK: u32 = 0x0BAD_0000;

const RING_SIZE_LOG2: u32 = 7;
const RING_WORDS: u32 = 2 << RING_SIZE_LOG2;
/// In an address: the word there is big-endian.
pub const BIG: u32 = 2;
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

/// A call that the backend makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    ThreadStarted(&'a str),
    Interrupt { source: u32, cpu: u32 },
    Watch,
    FrameCompleted,
}

pub struct Board {
    pub witness: Witness,
    pub failures: Mutex<Vec<Error>>,
    /// A page's write protection. The lock stands in for the atomicity of a page fault.
    watched: Mutex<Vec<bool>>,
    on_event: Box<dyn Fn(Event<'_>) + Send + Sync>,
}

impl Host for Board {
    fn thread_started(&self, name: &str) {
        (self.on_event)(Event::ThreadStarted(name));
    }

    fn interrupt(&self, source: u32, cpu: u32) {
        (self.on_event)(Event::Interrupt { source, cpu });
    }

    fn watch(&self, bytes: Range<u32>) {
        let pages = (bytes.start / PAGE_SIZE) as usize..(bytes.end / PAGE_SIZE) as usize;
        self.watched.lock().unwrap()[pages].fill(true);
        (self.on_event)(Event::Watch);
    }

    fn wants_readback(&self, _: Writer, bytes: Range<u32>) -> bool {
        bytes.start != NOT_READ_BACK
    }

    fn frame_completed(&self, stats: &FrameStats) {
        self.witness.frame_completed(stats);
        (self.on_event)(Event::FrameCompleted);
    }

    fn failed(&self, error: &Error) {
        self.failures.lock().unwrap().push(error.clone());
    }

    fn log(&self, level: LogLevel, message: &str) {
        self.witness.log(level, message);
    }
}

pub struct Machine {
    /// Drops before the memory under it.
    pub backend: Arc<Backend>,
    pub board: Arc<Board>,
    pub memory: GuestMemory,
    /// The unit in which writes are reported.
    pub page_size: u32,
    write_pointer: u32,
    last_fence: u32,
    next_buffer: u32,
    /// Unless the test has mapped it.
    ram: Option<MmapRaw>,
}

pub fn command(opcode: Opcode, body: &[u32]) -> Vec<u32> {
    [&[Header::command(opcode, body.len()).0], body].concat()
}

impl Machine {
    pub fn new(changes: &[&str]) -> Self {
        Self::with(changes, &options(), |_| {})
    }

    pub fn with(
        changes: &[&str],
        options: &Options,
        on_event: impl Fn(Event<'_>) + Send + Sync + 'static,
    ) -> Self {
        let ram = MmapRaw::from(MmapMut::map_anon(Backend::MEMORY_SIZE).unwrap());
        let base = NonNull::new(ram.as_mut_ptr()).unwrap();
        // SAFETY: the mapping is that long, and is dropped last.
        Self { ram: Some(ram), ..unsafe { Self::start(base, changes, options, on_event) } }
    }

    /// A machine under the library's write watch, with real faults.
    pub fn watched(changes: &[&str], page_size: u32) -> Self {
        let machine = Self::new(changes);
        let views = [MemoryView::whole(machine.base())];
        // SAFETY: the mapping outlives the backend.
        unsafe { machine.backend.watch_writes(&views, Some(page_size)) }.unwrap();
        machine
    }

    /// # Safety
    /// As for [`Backend::new`].
    pub unsafe fn over(base: NonNull<u8>, changes: &[&str]) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::start(base, changes, &options(), |_| {}) }
    }

    unsafe fn start(
        base: NonNull<u8>,
        changes: &[&str],
        options: &Options,
        on_event: impl Fn(Event<'_>) + Send + Sync + 'static,
    ) -> Self {
        let board = Arc::new(Board {
            witness: Witness::default(),
            failures: Mutex::default(),
            watched: Mutex::new(vec![false; PAGE_COUNT as usize]),
            on_event: Box::new(on_event),
        });
        // A busy test machine must not make a pipeline late.
        let settings = settings(&[&["pipeline_wait_ms=3600000"], changes].concat());
        // SAFETY: the caller's promise, as for `Backend::new`.
        let (backend, memory) = unsafe {
            let backend = Backend::new(base, &settings, options, board.clone());
            (Arc::new(backend.unwrap()), GuestMemory::from_raw(base))
        };
        backend.set_ring(RING, RING_SIZE_LOG2).unwrap();
        backend.enable_read_pointer_write_back(READ_POINTER, 4);
        let next_buffer = BUFFERS.start;
        Self {
            backend,
            board,
            memory,
            page_size: PAGE_SIZE,
            write_pointer: 0,
            last_fence: 0,
            next_buffer,
            ram: None,
        }
    }

    pub fn base(&self) -> NonNull<u8> {
        NonNull::new(self.ram.as_ref().unwrap().as_mut_ptr()).unwrap()
    }

    /// Writes memory as a guest under write protection does: only a watched page is reported.
    pub fn write(&self, address: u32, bytes: &[u8]) {
        let mut watched = self.board.watched.lock().unwrap();
        for page in GuestRange::clamped(address, bytes.len() as u64).pages() {
            let start = page * PAGE_SIZE / self.page_size * self.page_size;
            let unit = GuestRange::clamped(start, self.page_size.into());
            let armed = &mut watched[unit.pages().start as usize..unit.pages().end as usize];
            if armed.contains(&true) {
                self.backend.invalidate(unit.start..unit.end);
                armed.fill(false);
            }
        }
        self.memory.write(address, bytes);
    }

    /// Takes over another machine's RAM up to `end`, and its place in the ring, as from a save.
    pub fn copy_guest(&mut self, other: &Self, end: u32) {
        for range in [0..end, RESERVED] {
            let mut bytes = vec![0; range.len()];
            other.memory.read(range.start, &mut bytes);
            self.memory.write(range.start, &bytes);
        }
        self.write_pointer = other.write_pointer;
        self.last_fence = other.last_fence;
        self.next_buffer = other.next_buffer;
    }

    pub fn word(&self, address: u32) -> u32 {
        self.memory.read_word(address).swap_bytes()
    }

    #[track_caller]
    pub fn wait_until(&self, done: impl Fn() -> bool) {
        let start = Instant::now();
        while !done() {
            self.backend.check().unwrap();
            assert!(start.elapsed() < PATIENCE, "the backend hangs");
            if start.elapsed() < Duration::from_micros(200) {
                thread::yield_now();
            } else {
                thread::sleep(Duration::from_micros(100));
            }
        }
    }

    /// Sends native words. One that would not fit in the ring goes through an indirect buffer.
    pub fn send(&mut self, packet: &[u32]) {
        if packet.len() as u32 > RING_WORDS / 2 {
            let call = self.store_buffer(packet);
            return self.send(&call);
        }
        let used = || self.write_pointer.wrapping_sub(self.word(READ_POINTER)) % RING_WORDS;
        self.wait_until(|| used() + (packet.len() as u32) < RING_WORDS);
        for word in packet {
            self.memory.write(RING + 4 * self.write_pointer, &word.to_be_bytes());
            self.write_pointer = (self.write_pointer + 1) % RING_WORDS;
        }
        self.backend.write_register(Backend::WRITE_POINTER, self.write_pointer);
    }

    /// Stores native words as an indirect buffer, and returns the packet that calls it.
    pub fn store_buffer(&mut self, words: &[u32]) -> Vec<u32> {
        if self.next_buffer + size_of_val(words) as u32 > BUFFERS.end {
            self.drain();
            self.next_buffer = BUFFERS.start;
        }
        let address = self.next_buffer;
        self.next_buffer += size_of_val(words) as u32;
        self.write(address, &xenos_tools::stream::big_endian(words));
        command(Opcode::IndirectBuffer, &[address, words.len() as u32])
    }

    /// Runs a guest's steps without waiting for anything but room in the ring.
    pub fn run(&mut self, stream: &Stream) {
        for step in stream.live_steps() {
            match step {
                Step::Memory { address, bytes } => self.write(address, &bytes),
                Step::Packet(words) => self.send(&words),
                Step::Indirect { .. } => unreachable!("live steps call their buffers"),
            }
        }
    }

    pub fn fence(&mut self) -> u32 {
        self.last_fence += 1;
        self.send(&command(Opcode::EventWriteShd, &[4, FENCE | BIG, self.last_fence]));
        self.last_fence
    }

    pub fn has_passed(&self, fence: u32) -> bool {
        self.word(FENCE) >= fence
    }

    /// Returns once nothing that was sent needs guest memory any more.
    pub fn drain(&mut self) {
        let fence = self.fence();
        self.wait_until(|| self.has_passed(fence));
    }

    pub fn picture(&mut self) -> Picture {
        self.drain();
        self.backend.screenshot().unwrap()
    }
}

//! A guest that sends Direct3D's own sequences: start-up, callbacks, flips and predicated tiling.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::pm4::Header;
use xenos_recorder::MemoryView;
use xenos_tools::stream::big_endian;

use super::machine::{BIG, Event, Machine, command};
use crate::common::*;

const WIDTH: u32 = 64;
const BAND: u32 = 32;
const BANDS: u32 = 3;
/// Each band's bins. The first also has the bit under which extents are reported.
const SELECTS: [u32; 3] = [0x8000_0003, 0xC, 0x30];

const RING: u32 = 0x10_0000;
const RING_SIZE_LOG2: u32 = 12;
const RING_WORDS: u32 = 2 << RING_SIZE_LOG2;
/// Fillers after each call, so that the ring wraps.
const PADDING: usize = 5;
const SCRATCH: u32 = 0x11_0000;
const FLIP_PENDING: u32 = SCRATCH + 0x40;
const FENCE: u32 = SCRATCH + 0x44;
const POOL_POSITION: u32 = SCRATCH + 0x48;
const READ_POINTER: u32 = SCRATCH + 0x4C;
const EXTENTS: u32 = SCRATCH + 0x80;
/// Commands and inline vertices share it.
const POOL: u32 = 0x20_0000;
const POOL_BYTES: u32 = 2 << 20;
const FRAME_BYTES: u32 = POOL_BYTES / 128;

/// The routines that a callback can name.
const PATCH_MASK: u32 = 1;
const QUEUE_FLIP: u32 = 2;

fn load(memory: &GuestMemory, address: u32) -> u32 {
    memory.read_word(address).swap_bytes()
}

fn store(memory: &GuestMemory, address: u32, value: u32) {
    memory.write(address, &value.to_be_bytes());
}

/// `last_block` is the last row of blocks that the extents should hold.
fn interrupt_handler(memory: &GuestMemory, source: u32, last_block: u32) {
    if source == 0 {
        return store(memory, FLIP_PENDING, 0);
    }
    match load(memory, SCRATCH + 16) {
        PATCH_MASK => {
            let rows = load(memory, EXTENTS + 4);
            assert_eq!(rows, last_block, "the extents come before the callback");
            store(memory, EXTENTS + 4, 0);
            // From now on the draw is left out of the second band.
            store(memory, load(memory, SCRATCH + 20), !SELECTS[1]);
        }
        _ => store(memory, FLIP_PENDING, 1),
    }
    store(memory, SCRATCH, 0);
}

fn wait_for(guest: &mut Guest, address: u32, value: u32) {
    guest.command(Opcode::WaitRegMem, &[0x13, address | BIG, value, u32::MAX, 0x100]);
}

fn callback(guest: &mut Guest, routine: u32, argument: u32) {
    for (number, value) in [(4, routine), (5, argument), (0, 4)] {
        guest.set_words(index::SCRATCH_REG0 + number, &[value]);
        wait_for(guest, SCRATCH + 4 * number, value);
    }
    guest.command(Opcode::Interrupt, &[1 << 2]);
    wait_for(guest, SCRATCH, 0);
}

fn predicated(guest: &mut Guest, mask: u32, opcode: Opcode, body: &[u32]) {
    guest.command(Opcode::SetBinMaskLo, &[mask]);
    let mut packet = command(opcode, body);
    packet[0] |= 1;
    guest.packet(&packet);
}

fn color(frame: u32) -> [u8; 3] {
    [frame as u8, (frame >> 1) as u8, 255]
}

struct Direct3d {
    guest: Guest,
    machine: Machine,
    write_pointer: u32,
    next_free: u32,
}

impl Direct3d {
    fn put(&mut self, words: &[u32]) -> u32 {
        let address = self.next_free;
        self.next_free += size_of_val(words) as u32;
        self.machine.memory.write(address, &big_endian(words));
        address
    }

    /// The packets that the guest has made since the last call.
    fn packets(&mut self) -> Vec<u32> {
        let mut words = Vec::new();
        for step in self.guest.take_stream().live_steps() {
            match step {
                Step::Packet(packet) => words.extend(packet),
                Step::Memory { address, bytes } => self.machine.memory.write(address, &bytes),
                Step::Indirect { .. } => unreachable!("live steps call their buffers"),
            }
        }
        words
    }

    /// Puts those packets in the pool, and returns the packet that calls them.
    fn close_buffer(&mut self) -> Vec<u32> {
        let words = self.packets();
        command(Opcode::IndirectBuffer, &[self.put(&words), words.len() as u32])
    }

    fn kick(&mut self, packet: &[u32]) {
        for &word in packet.iter().chain(&[Header::FILLER.0; PADDING]) {
            let next = (self.write_pointer + 1) % RING_WORDS;
            self.machine.wait_until(|| self.machine.word(READ_POINTER) != next);
            store(&self.machine.memory, RING + 4 * self.write_pointer, word);
            self.write_pointer = next;
        }
        self.machine.backend.write_register(Backend::WRITE_POINTER, self.write_pointer);
    }

    fn flush(&mut self) {
        let call = self.close_buffer();
        self.kick(&call);
    }

    fn start_up(&mut self) {
        self.machine.backend.set_ring(RING, RING_SIZE_LOG2).unwrap();
        self.machine.backend.enable_read_pointer_write_back(READ_POINTER, 6);
        self.kick(&command(Opcode::MeInit, &[0; 18]));
        self.guest.set_words(index::SCRATCH_UMSK, &[0x37]);
        self.guest.set_words(index::SCRATCH_ADDR, &[SCRATCH]);
        self.guest.clear(0, FAR);
        self.flush();
    }

    /// A column through all bands. Returns the call of its buffer, and where its bin mask lies.
    fn scene(&mut self, frame: u32) -> (Vec<u32>, u32) {
        let x = (frame % WIDTH) as f32;
        let vertices = self.put(&[x, 0.0, x + 1.0, 0.0, x, 1.0, x + 1.0, 1.0].map(f32::to_bits));
        let guest = &mut self.guest;
        for (band, select) in (0..).zip(SELECTS) {
            let (mask, top) = (select & 0xFF, band * BAND);
            let offset = PaScWindowOffset::new().with_window_y_offset(-(top as i32)).into();
            let window =
                [index::PA_SC_WINDOW_OFFSET, offset, top << 16, (top + BAND) << 16 | WIDTH];
            predicated(guest, mask, Opcode::SetConstant2, &window);
        }
        guest.shaders(QUAD_VS, FLAT_PS);
        guest.place([0, 0, 1, BANDS * BAND], 0.5);
        guest.bind_vertices(95, vertices, 32);
        let [red, green, blue] = color(frame).map(|level| f32::from(level) / 255.0);
        guest.ps_constants(0, &[[red, green, blue, 1.0]]);
        predicated(guest, 1 << 31, Opcode::EventWrite, &[0x19]);
        guest.command(Opcode::SetBinMaskLo, &[u32::MAX]);
        let head = self.packets();

        let guest = &mut self.guest;
        guest.packet(&head);
        guest.predicated = true;
        guest.draw(PrimitiveType::TriangleStrip, 4);
        predicated(guest, 1 << 31, Opcode::EventWriteExt, &[0x1A, EXTENTS | 1]);
        predicated(guest, 1 << 31, Opcode::EventWrite, &[0x19]);
        for (band, select) in (0..).zip(SELECTS) {
            guest.command(Opcode::SetBinMaskLo, &[select & 0xFF]);
            let address = Some(guest.front.base_address() + 4 * WIDTH * BAND * band);
            let (rect, clear_color) = (Some([0, band * BAND, WIDTH, BAND]), Some(0));
            guest.resolve(
                guest.front,
                Resolve { rect, address, clear_color, swap_red_blue: true, ..Resolve::default() },
            );
        }
        guest.predicated = false;
        let mask = self.next_free + 4 * (head.len() as u32 - 1);
        (self.close_buffer(), mask)
    }

    fn frame(&mut self, frame: u32) {
        self.next_free = POOL + frame * FRAME_BYTES % POOL_BYTES;
        wait_for(&mut self.guest, FLIP_PENDING, 0);
        self.flush();
        let (scene, mask) = self.scene(frame);
        for select in SELECTS {
            self.kick(&command(Opcode::SetBinSelectLo, &[select]));
            self.kick(&scene);
            if select == SELECTS[0] {
                callback(&mut self.guest, PATCH_MASK, mask);
                self.flush();
            }
        }
        self.guest.swap();
        callback(&mut self.guest, QUEUE_FLIP, 0);
        self.guest.fence(POOL_POSITION, self.next_free);
        self.guest.fence(FENCE, frame + 1);
        self.flush();
    }
}

/// Stops the vertical blank, also when a check fails.
struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn three_hundred_tiled_frames_with_callbacks_and_flips_are_right() {
    check_tiled_frames(300, &[], 8192 / 8);
}

/// The callback takes the draw out of the second band, and writes the page of its vertices.
#[test]
fn the_last_band_is_served_from_the_first_across_a_callback() {
    let frames = check_tiled_frames(20, &["bands=single"], 8192 / 8);
    assert!(frames.iter().all(|frame| (frame.served_bands, frame.band_fallbacks) == (1, 0)));
}

#[test]
fn measured_extents_reach_the_callback_and_hold_the_rows_of_later_bands() {
    check_tiled_frames(8, &["screen_extents=measured"], BANDS * BAND / 8 - 1);
}

fn check_tiled_frames(frames: u32, settings: &[&str], last_block: u32) -> Vec<FrameStats> {
    let memory = Arc::new(OnceLock::new());
    let handled = memory.clone();
    let machine = Machine::with(settings, &options(), move |event| {
        if let Event::Interrupt { source, .. } = event {
            interrupt_handler(handled.get().unwrap(), source, last_block);
        }
    });
    memory.get_or_init(|| machine.memory.clone());
    // SAFETY: the machine's mapping outlives its backend.
    unsafe { machine.backend.watch_writes(&[MemoryView::whole(machine.base())], None) }.unwrap();
    let guest = Guest::new(WIDTH, BANDS * BAND);
    let mut driver =
        Direct3d { guest, machine, write_pointer: 0, next_free: POOL + POOL_BYTES / 2 };
    let (backend, is_over) = (driver.machine.backend.clone(), AtomicBool::new(false));

    thread::scope(|scope| {
        let _stop = StopOnDrop(&is_over);
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                backend.vblank();
                thread::sleep(Duration::from_millis(1));
            }
        });
        driver.start_up();
        for frame in 0..frames {
            driver.frame(frame);
            driver.machine.wait_until(|| driver.machine.word(FENCE) > frame);
            for (at, pixel) in (0..).zip(backend.screenshot().unwrap().rgba.chunks(4)) {
                let is_drawn = at % WIDTH == frame % WIDTH && at / WIDTH / BAND != 1;
                assert_eq!(
                    pixel[..3],
                    if is_drawn { color(frame) } else { [0; 3] },
                    "frame {frame}, pixel {at}"
                );
            }
        }
    });
    assert_eq!(backend.warning_totals(), []);
    backend.finish().unwrap();
    let stats = driver.machine.board.witness.frames.lock().unwrap().clone();
    assert_eq!(stats.len(), frames as usize);
    stats
}

//! What a title and its Direct3D would do. The tests' miniature driver builds the packets.

use std::sync::atomic::Ordering::Relaxed;

use xenos_recorder::Backend;
use xenos_tools::prelude::*;

use crate::Outcome;
use crate::machine::Machine;

pub const SIDE: u32 = 64;
pub const FRAMES: u32 = 32;
pub const STRIPE: u32 = SIDE / FRAMES;

const RING: u32 = 0x10000;
const RING_SIZE_LOG2: u32 = 7;
const RING_WORDS: u32 = 2 << RING_SIZE_LOG2;
const READ_POINTER: u32 = 0x20000;
const FENCE: u32 = 0x20004;

pub fn color(frame: u32) -> [u8; 4] {
    [8 * frame as u8, 255, 0, 255]
}

pub fn run(machine: &Machine) -> Outcome {
    machine.gpu.set_ring(RING, RING_SIZE_LOG2)?;
    machine.gpu.enable_read_pointer_write_back(READ_POINTER, 3);
    let mut cpu = Cpu { machine, write_pointer: 0 };
    let mut driver = Guest::new(SIDE, SIDE);
    let swatch = driver.reserve(texture(1, 1, TextureFormat::K8_8_8_8));

    for frame in 0..FRAMES {
        driver.paint(swatch, |_, _| color(frame));
        driver.show([frame * STRIPE, 0, STRIPE, SIDE], swatch);
        driver.resolve(driver.front, Resolve { swap_red_blue: true, ..Resolve::default() });
        // The kernel's VdSwap does this part.
        let swap = Backend::swap_packets(driver.front.words(), SIDE, SIDE);
        driver.packet(&words(&swap).collect::<Vec<_>>());
        driver.command(Opcode::Interrupt, &[1 << 2]);
        driver.fence(FENCE, frame + 1);
        cpu.run(&driver.take_stream())?;

        // Only the fence says that the texture may be overwritten.
        let vblanks = || machine.board.vblanks.load(Relaxed);
        let seen = vblanks();
        cpu.kick_and_wait(|| machine.load(FENCE) > frame && vblanks() != seen)?;
    }
    Ok(())
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word))
}

struct Cpu<'a> {
    machine: &'a Machine,
    write_pointer: u32,
}

impl Cpu<'_> {
    fn run(&mut self, stream: &Stream) -> Outcome {
        for step in stream.live_steps() {
            match step {
                Step::Packet(packet) => packet.into_iter().try_for_each(|word| self.put(word))?,
                Step::Memory { address, bytes } => {
                    let places = (address..).step_by(4);
                    places.zip(words(&bytes)).for_each(|(at, word)| self.machine.store(at, word));
                }
                Step::Indirect { .. } => unreachable!("live steps call their buffers"),
            }
        }
        Ok(())
    }

    fn put(&mut self, word: u32) -> Outcome {
        let next = (self.write_pointer + 1) % RING_WORDS;
        let has_room = || self.machine.load(READ_POINTER) != next;
        if !has_room() {
            self.kick_and_wait(has_room)?;
        }
        self.machine.store(RING + 4 * self.write_pointer, word);
        self.write_pointer = next;
        Ok(())
    }

    fn kick_and_wait(&self, done: impl Fn() -> bool) -> Outcome {
        self.machine.gpu.write_register(Backend::WRITE_POINTER, self.write_pointer);
        while !self.machine.board.wait_briefly(&done) {
            self.machine.gpu.check()?;
        }
        Ok(())
    }
}

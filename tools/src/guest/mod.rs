//! A miniature guest driver: state and draws in, a [`Stream`] out.
//!
//! It serves tests and the demo, so misuse, such as a shader that does not assemble, panics.

mod clear;
mod draw;
mod resolve;
mod state;
#[cfg(test)]
mod tests;
mod textures;

use std::collections::HashMap;
use std::mem;

pub use clear::{CLEAR_PS, CLEAR_VS, ClearDraw, ClearVertex};
pub use draw::{FLAT_PS, QUAD_VS, TEXTURE_PS};
pub use resolve::{FAR, Resolve};
pub use state::{Target, blend, depth_test};
pub use textures::{filtered, swizzle, texture};
use xenos_emu_gpu::RegisterFile;
use xenos_emu_gpu::memory::PAGE_SIZE;
use xenos_emu_gpu::pm4::Opcode;
use xenos_emu_gpu::registers::{Register, SqProgramCntl, index};
use xenos_emu_gpu::texture::{TextureFetch, TextureFormat};

use crate::Microcode;
use crate::stream::{Step, Stream, big_endian, type0, type3};

/// Left, top, width and height, in pixels.
pub type Rect = [u32; 4];

/// A guest allocates from here up. Memory below is free for a ring and for fences.
pub const HEAP_START: u32 = 0x0100_0000;

/// Builds a stream. It starts with sane state and an 8_8_8_8 target of the screen's size.
#[derive(Clone)]
pub struct Guest {
    /// The texture that [`Guest::present`] resolves to and [`Guest::swap`] shows.
    pub front: TextureFetch,
    /// Whether draw packets obey the bin mask.
    pub predicated: bool,
    stream: Stream,
    registers: RegisterFile,
    /// The size of the bound target.
    size: [u32; 2],
    next_free: u32,
    /// Each shader's address and microcode, by its text.
    shaders: HashMap<String, (u32, Microcode)>,
    /// The address of each stage's current shader.
    loaded: [u32; 2],
    /// Where the vertices of each resolved rectangle are.
    rectangles: HashMap<Rect, u32>,
    unit_square: u32,
}

impl Guest {
    /// A guest whose screen has this size.
    pub fn new(width: u32, height: u32) -> Self {
        let mut guest = Self {
            front: TextureFetch::default(),
            predicated: false,
            stream: Stream::default(),
            registers: RegisterFile::after_reset(),
            size: [width, height],
            next_free: HEAP_START,
            shaders: HashMap::new(),
            loaded: [0; 2],
            rectangles: HashMap::new(),
            unit_square: 0,
        };
        let front = texture(width, height, TextureFormat::K8_8_8_8).with_swizzle(swizzle("zyx1"));
        guest.front = guest.reserve(front);
        guest.unit_square = guest.put_floats(&[0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
        guest.set_defaults();
        guest.target(Target::new(width, height));
        guest
    }

    /// What the guest has done so far.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Hands over what the guest has done since the last call. Its state carries on.
    pub fn take_stream(&mut self) -> Stream {
        mem::take(&mut self.stream)
    }

    /// The registers as the stream has left them.
    pub fn registers(&self) -> &RegisterFile {
        &self.registers
    }

    /// Sets aside whole pages of memory.
    pub fn allocate(&mut self, size: u32) -> u32 {
        self.next_free = self.next_free.next_multiple_of(PAGE_SIZE);
        self.allocate_packed(size.next_multiple_of(PAGE_SIZE))
    }

    /// Sets aside memory that may share its pages, as a title's small buffers do.
    pub fn allocate_packed(&mut self, size: u32) -> u32 {
        let address = self.next_free.next_multiple_of(32);
        self.next_free = address + size;
        address
    }

    /// Writes guest memory from the CPU, in order with the packets.
    pub fn write(&mut self, address: u32, bytes: &[u8]) {
        self.stream.steps.push(Step::Memory { address, bytes: bytes.to_vec() });
    }

    /// Stores bytes at a new address.
    pub fn put(&mut self, bytes: &[u8]) -> u32 {
        let address = self.allocate_packed(bytes.len() as u32);
        self.write(address, bytes);
        address
    }

    /// Stores big-endian floats at a new address.
    pub fn put_floats(&mut self, values: &[f32]) -> u32 {
        self.put(&big_endian(bytemuck::cast_slice(values)))
    }

    /// Sends any words as one packet.
    pub fn packet(&mut self, words: &[u32]) {
        self.stream.steps.push(Step::Packet(words.to_vec()));
    }

    /// Sends a type-3 packet, with at least one operand.
    pub fn command(&mut self, opcode: Opcode, operands: &[u32]) {
        self.packet(&type3(opcode, false, operands));
    }

    /// Has the GPU store `value`, big-endian, once all earlier work has read its inputs.
    pub fn fence(&mut self, address: u32, value: u32) {
        const CACHE_FLUSH_TIMESTAMP: u32 = 4;
        const SWAP_8_IN_32: u32 = 2;
        self.command(
            Opcode::EventWriteShd,
            &[CACHE_FLUSH_TIMESTAMP, address | SWAP_8_IN_32, value],
        );
    }

    /// Goes on at the end of `stream`, and returns what it has sent so far.
    pub fn replace_stream(&mut self, stream: Stream) -> Stream {
        mem::replace(&mut self.stream, stream)
    }

    /// Puts whatever `work` sends into an indirect buffer, and calls it.
    pub fn indirect(&mut self, work: impl FnOnce(&mut Self)) {
        let outer = self.take_stream();
        work(self);
        let contents = self.replace_stream(outer);
        let length = |step: &Step| if let Step::Packet(words) = step { words.len() } else { 0 };
        let words: usize = contents.live_steps().iter().map(length).sum();
        let address = self.allocate_packed(4 * words as u32);
        self.stream.steps.push(Step::Indirect { address, contents });
    }

    /// Writes a register.
    pub fn set<R: Register>(&mut self, value: R) {
        self.set_words(R::INDEX, &[value.into()]);
    }

    /// Changes some fields of a register.
    pub fn update<R: Register>(&mut self, change: impl FnOnce(R) -> R) {
        self.set(change(self.registers.get()));
    }

    /// Writes a register for the length of `work`, and puts the old value back.
    pub fn with<R: Register>(&mut self, value: R, work: impl FnOnce(&mut Self)) {
        let old: R = self.registers.get();
        self.set(value);
        work(self);
        self.set(old);
    }

    /// Puts back every register that `work` changes. The shaders stay as it leaves them.
    pub fn preserving_registers(&mut self, work: impl FnOnce(&mut Self)) {
        let before = self.registers.clone();
        work(self);
        let program: SqProgramCntl = self.registers.get();
        for (index, &old) in (0..index::COUNT).zip(before.words()) {
            if self.registers.word(index) != old {
                self.set_words(index, &[old]);
            }
        }
        self.set(program);
    }

    /// Writes consecutive registers.
    pub fn set_words(&mut self, first: u32, values: &[u32]) {
        for (index, &value) in (first..).zip(values) {
            self.registers.set_word(index, value);
        }
        if !values.is_empty() {
            self.packet(&type0(first, values));
        }
    }

    /// Writes consecutive registers that hold floats.
    pub fn set_floats(&mut self, first: u32, values: &[f32]) {
        self.set_words(first, bytemuck::cast_slice(values));
    }
}

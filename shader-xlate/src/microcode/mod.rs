//! Shader microcode in typed form.
//!
//! A program starts with 48-bit control-flow instructions, two to every three words. Its `exec`s
//! point at runs of 96-bit ALU and fetch instructions further on.

mod alu;
mod excerpt;
mod fetch;
mod flow;
mod opcodes;

pub use alu::{Addressing, Alu, Destination, Export, Source, Storage, Write};
pub(crate) use excerpt::{Kept, excerpt};
pub use fetch::{
    Dimension, FetchResult, FetchSelect, TextureInstruction, TextureOp, VertexAddress,
    VertexInstruction,
};
pub use flow::{Allocation, Condition, Exec, Flow, MAX_INSTRUCTIONS, Program};
pub use opcodes::{Comparison, Infinity, ScalarOp, ScalarOperands, VectorOp};

/// How many loops, and how many calls, the sequencer keeps track of.
pub const STACK_DEPTH: usize = 4;

/// The bits of a vertex index that count.
pub const INDEX_MASK: u32 = 0xFF_FFFF;

/// How often a program of `size` instructions may go round, so that no guest can hang the device.
/// Nested loops share the allowance, which is always enough for one loop at its longest.
pub fn repeat_limit(size: usize) -> u32 {
    const INSTRUCTIONS_RUN: usize = 1 << 22;
    (INSTRUCTIONS_RUN / size.max(1)).clamp(255, 65_535) as u32
}

/// One of the 64 temporary registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// The register's number.
    pub index: u8,
    /// Whether the loop index `aL` is added to the number.
    pub relative: bool,
}

/// An ALU or fetch instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instruction {
    /// The value that `p0` must have for the instruction to take effect.
    pub predicate: Option<bool>,
    /// What it does.
    pub operation: Operation,
}

/// The work of an [`Instruction`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// A vector and a scalar operation, issued together.
    Alu(Alu),
    /// A read from a vertex buffer.
    Vertex(VertexInstruction),
    /// A read from a texture, or other work of the texture unit.
    Texture(TextureInstruction),
}

/// A set of the four components; bit 0 is x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes(pub u8);

impl Lanes {
    /// x, y, z and w.
    pub const ALL: Self = Self(0b1111);

    /// Whether the set holds no component.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether the set holds component `lane`.
    pub fn has(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    /// The components in the set, from x to w.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..4).filter(move |&lane| self.has(lane))
    }
}

impl FromIterator<usize> for Lanes {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        Self(lanes.into_iter().fold(0, |set, lane| set | 1 << lane))
    }
}

/// An instruction word, from which fields are cut by first bit and width.
#[derive(Clone, Copy)]
struct Bits(u64);

impl Bits {
    fn wide(self, first: u32, width: u32) -> usize {
        (self.0 >> first & ((1 << width) - 1)) as usize
    }

    fn field(self, first: u32, width: u32) -> u8 {
        self.wide(first, width) as u8
    }

    fn signed(self, first: u32, width: u32) -> i32 {
        ((self.0 >> first) as i32) << (32 - width) >> (32 - width)
    }

    fn flag(self, bit: u32) -> bool {
        self.field(bit, 1) != 0
    }

    fn register(self, first: u32) -> Register {
        Register { index: self.field(first, 6), relative: self.flag(first + 6) }
    }
}

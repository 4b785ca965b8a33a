//! ALU instructions.

use xenos_emu_gpu::types::ShaderStage;

use super::{Bits, Instruction, Lanes, Operation, Register, ScalarOp, ScalarOperands, VectorOp};
use crate::ShaderError;

/// What is added to a constant's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// Nothing.
    Absolute,
    /// `a0`
    AddressRegister,
    /// `aL`
    LoopIndex,
}

/// Where a source is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A temporary register.
    Register(Register),
    /// One of the stage's 256 float constants.
    Constant(u8, Addressing),
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// Where it is read from.
    pub storage: Storage,
    /// The stored component that each lane takes.
    pub swizzle: [u8; 4],
    /// Whether the sign is dropped, before `negate`.
    pub absolute: bool,
    /// Whether the sign is flipped.
    pub negate: bool,
}

impl Source {
    fn lane(self, lane: usize) -> Self {
        Self { swizzle: [self.swizzle[lane]; 4], ..self }
    }
}

/// An output of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    /// `o0` to `o15`.
    Interpolator(u8),
    /// `oPos`
    Position,
    /// `oPts`: the point size in x, the edge flag in y and the vertex kill in z.
    Misc,
    /// `oC0` to `oC3`.
    Color(u8),
    /// `oDepth`, in x.
    Depth,
    /// `eA`, which describes a memory export.
    Address,
    /// `eM0` to `eM4`, the elements of a memory export.
    Data(u8),
    /// A number that means nothing in this stage. The write is lost.
    Unused(u8),
}

impl Export {
    /// How many elements one memory export writes at most.
    pub const ELEMENTS: usize = 5;

    fn decode(stage: ShaderStage, number: u8) -> Self {
        match (stage, number) {
            (_, 32) => Self::Address,
            (_, 33..=37) => Self::Data(number - 33),
            (ShaderStage::Vertex, 0..=15) => Self::Interpolator(number),
            (ShaderStage::Vertex, 62) => Self::Position,
            (ShaderStage::Vertex, 63) => Self::Misc,
            (ShaderStage::Pixel, 0..=3) => Self::Color(number),
            (ShaderStage::Pixel, 61) => Self::Depth,
            _ => Self::Unused(number),
        }
    }
}

/// Where a result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A temporary register.
    Register(Register),
    /// An output.
    Export(Export),
}

/// How a result is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    /// Where it goes.
    pub target: Destination,
    /// The components that are written.
    pub lanes: Lanes,
    /// Whether it is clamped to 0..1 first, a NaN to 0.
    pub saturate: bool,
}

/// A vector and a scalar operation. Both read their sources before either changes anything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alu {
    /// The vector operation.
    pub vector: VectorOp,
    /// Where its result goes.
    pub vector_write: Write,
    /// The scalar operation.
    pub scalar: ScalarOp,
    /// Where its result goes.
    pub scalar_write: Write,
    /// Where it finds its operands.
    pub scalar_operands: ScalarOperands,
    /// The components of an export that become 0.
    pub zeros: Lanes,
    /// The components of an export that become 1.
    pub ones: Lanes,
    /// The vector and the scalar operation's names.
    pub mnemonics: [&'static str; 2],
    vector_sources: [Source; 3],
    vector_source_count: usize,
    scalar_sources: [Source; 2],
}

impl Alu {
    /// The vector operation's sources: none if it has no effect at all.
    pub fn vector_sources(&self) -> &[Source] {
        let idle = self.vector_write.lanes.is_empty() && !self.vector.has_side_effect();
        &self.vector_sources[..if idle { 0 } else { self.vector_source_count }]
    }

    /// The lanes that the vector operation takes of each of its sources.
    pub(crate) fn vector_source_lanes(&self) -> Lanes {
        if self.vector.is_lanewise() { self.vector_write.lanes } else { Lanes::ALL }
    }

    /// The scalar operation's `a` and `b`, each with one component in every lane.
    pub fn scalar_sources(&self) -> &[Source] {
        &self.scalar_sources[..match self.scalar_operands {
            ScalarOperands::None => 0,
            ScalarOperands::One => 1,
            ScalarOperands::Two | ScalarOperands::ConstantAndRegister => 2,
        }]
    }
}

pub(super) fn decode(
    stage: ShaderStage,
    address: usize,
    words: [Bits; 3],
) -> Result<Instruction, ShaderError> {
    let [w0, w1, w2] = words;
    let unknown = |unit, opcode| ShaderError::UnknownOpcode { address, unit, opcode };
    let (vector_opcode, scalar_opcode) = (w2.field(24, 5), w0.field(26, 6));
    let (vector, vector_name, vector_source_count) =
        VectorOp::decode(vector_opcode).ok_or(unknown("vector", vector_opcode))?;
    let (scalar, scalar_name, scalar_operands) =
        ScalarOp::decode(scalar_opcode).ok_or(unknown("scalar", scalar_opcode))?;

    let vector_sources = [0, 1, 2].map(|slot| source(words, slot, is_register(words, slot)));
    let third = vector_sources[2];
    let scalar_sources = match scalar_operands {
        ScalarOperands::ConstantAndRegister => constant_and_register(words),
        // When the vector operation takes the third source too, `b` moves from lane x to z.
        _ => [third.lane(3), third.lane(if vector_source_count == 3 { 2 } else { 0 })],
    };

    let (vector_mask, scalar_mask) = (w0.field(16, 4), w0.field(20, 4));
    let mut targets = [w0.register(0), w0.register(8)].map(Destination::Register);
    let (mut zeros, mut ones) = (0, 0);
    if w0.flag(15) {
        targets = [Destination::Export(Export::decode(stage, w0.field(0, 6))); 2];
        ones = vector_mask & scalar_mask;
        zeros = if w0.flag(14) { Lanes::ALL.0 & !(vector_mask | scalar_mask) } else { 0 };
    }
    let write = |target, mask: u8, saturate| Write { target, lanes: Lanes(mask & !ones), saturate };

    Ok(Instruction {
        predicate: w1.flag(28).then_some(w1.flag(27)),
        operation: Operation::Alu(Alu {
            vector,
            vector_write: write(targets[0], vector_mask, w0.flag(24)),
            scalar,
            scalar_write: write(targets[1], scalar_mask, w0.flag(25)),
            scalar_operands,
            zeros: Lanes(zeros),
            ones: Lanes(ones),
            mnemonics: [vector_name, scalar_name],
            vector_sources,
            vector_source_count,
            scalar_sources,
        }),
    })
}

fn is_register([_, _, w2]: [Bits; 3], slot: u32) -> bool {
    w2.flag(31 - slot)
}

fn source(words: [Bits; 3], slot: u32, in_register: bool) -> Source {
    let [w0, w1, w2] = words;
    let first = 16 - 8 * slot;
    // Each lane's field counts from the lane's own component.
    let swizzle = [0, 1, 2, 3].map(|lane| (w1.field(first + 2 * lane, 2) + lane as u8) % 4);
    let (storage, absolute) = if in_register {
        (Storage::Register(w2.register(first)), w2.flag(first + 7))
    } else {
        // The first constant has its own addressing bit, and any others share one.
        let is_first = (0..slot).all(|earlier| is_register(words, earlier));
        let addressing = match (w1.flag(if is_first { 31 } else { 30 }), w1.flag(29)) {
            (false, _) => Addressing::Absolute,
            (true, true) => Addressing::AddressRegister,
            (true, false) => Addressing::LoopIndex,
        };
        (Storage::Constant(w2.field(first, 8), addressing), w0.flag(7))
    };
    Source { storage, swizzle, absolute, negate: w1.flag(26 - slot) }
}

fn constant_and_register(words: [Bits; 3]) -> [Source; 2] {
    let [w0, w1, w2] = words;
    let constant = source(words, 2, false);
    let index = w0.field(26, 1) | w2.field(29, 1) << 1 | w1.field(2, 4) << 2;
    let storage = Storage::Register(Register { index, relative: false });
    [constant.lane(3), Source { storage, ..constant.lane(0) }]
}

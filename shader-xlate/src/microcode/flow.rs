//! Control-flow instructions, and the walk that finds a program in its microcode.

use xenos_emu_gpu::types::ShaderStage;

use super::{Bits, Instruction, alu, fetch};
use crate::ShaderError;

/// The most instructions that a shader's `exec`s may name: twice what the console can hold.
pub const MAX_INSTRUCTIONS: usize = 8192;

/// An `exec` has twelve bits for its address, so control flow lies below this many triples.
const MAX_FLOW_PAIRS: usize = 4096;

/// When a control-flow instruction takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Every time.
    Always,
    /// If the boolean constant with this number has this value.
    Bool(u8, bool),
    /// If `p0` has this value.
    Predicate(bool),
}

/// What an `alloc` reserves room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    /// Nothing.
    None,
    /// The position.
    Position,
    /// Interpolators or colours.
    Parameters,
    /// A memory export, which completes the one before.
    Memory,
}

/// A run of ALU and fetch instructions.
#[derive(Clone, Debug, PartialEq)]
pub struct Exec {
    /// Tested once, before the first instruction.
    pub condition: Condition,
    /// The first instruction's place in the microcode, in triples of words.
    pub address: usize,
    /// The instructions.
    pub instructions: Vec<Instruction>,
    /// Whether the shader ends here, if the condition held.
    pub ends: bool,
}

/// A control-flow instruction. Targets are places in [`Program::flow`].
#[derive(Clone, Debug, PartialEq)]
pub enum Flow {
    /// Does nothing, or is never reached.
    Nop,
    /// Runs instructions.
    Exec(Exec),
    /// Enters a loop.
    LoopStart {
        /// The loop constant that gives the count and the first `aL`.
        constant: u8,
        /// Whether `aL` starts from its present value instead.
        keeps_index: bool,
        /// Where to go if the count is zero.
        skip: usize,
    },
    /// Repeats or leaves a loop.
    LoopEnd {
        /// The loop constant that gives the step of `aL`.
        constant: u8,
        /// The value of `p0` that ends the loop early.
        breaks: Option<bool>,
        /// Where to go to repeat.
        body: usize,
    },
    /// Calls a subroutine.
    Call(Condition, usize),
    /// Returns from a subroutine; outside one it does nothing.
    Return,
    /// Goes elsewhere.
    Jump(Condition, usize),
    /// Reserves room for outputs.
    Alloc(Allocation),
}

impl Flow {
    /// Where it can go, other than to the next instruction.
    pub fn target(&self) -> Option<usize> {
        match *self {
            Self::LoopStart { skip: target, .. }
            | Self::LoopEnd { body: target, .. }
            | Self::Call(_, target)
            | Self::Jump(_, target) => Some(target),
            _ => None,
        }
    }

    /// The ALU and fetch instructions that it runs.
    pub fn instructions(&self) -> &[Instruction] {
        match self {
            Self::Exec(exec) => &exec.instructions,
            _ => &[],
        }
    }
}

/// A parsed shader. Running off the end of `flow` ends it.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// The control-flow instructions.
    pub flow: Vec<Flow>,
    /// How many words of the microcode belong to the program.
    pub length: usize,
}

impl Program {
    /// Decodes what can be reached from the start. Anything else may be garbage: libxenon, for
    /// one, loads four times as many words as a shader has.
    pub fn parse(stage: ShaderStage, words: &[u32]) -> Result<Self, ShaderError> {
        let triples = words.as_chunks::<3>().0;
        if triples.is_empty() {
            return Err(ShaderError::TooShort(words.len()));
        }
        let encoded = encoded_flow(triples);
        let mut flow = vec![None; encoded.len()];
        let (mut instructions, mut triples_used, mut flow_used) = (0, 0, 0);
        // Each place comes with whether it is inside a subroutine, where `ret` does not go on.
        let mut seen = vec![[false; 2]; encoded.len()];
        let mut pending = vec![(0, false)];
        while let Some((place, called)) = pending.pop() {
            flow_used = flow_used.max(place);
            if place == encoded.len()
                || std::mem::replace(&mut seen[place][usize::from(called)], true)
            {
                continue;
            }
            let step = decode(stage, encoded[place], triples)?;
            if let Some(target) = step.target() {
                if target > encoded.len() {
                    return Err(ShaderError::TargetOutOfRange(target));
                }
                pending.push((target, called || matches!(step, Flow::Call(..))));
            }
            if goes_on(&step, called) {
                pending.push((place + 1, called));
            }
            if let (Flow::Exec(exec), None) = (&step, &flow[place]) {
                instructions += exec.instructions.len();
                triples_used = triples_used.max(exec.address + exec.instructions.len());
            }
            if instructions > MAX_INSTRUCTIONS {
                return Err(ShaderError::TooLarge {
                    what: "instructions",
                    limit: MAX_INSTRUCTIONS,
                });
            }
            flow[place] = Some(step);
        }
        flow.truncate(flow_used + 1);
        Ok(Self {
            length: 3 * triples_used.max(flow.len().div_ceil(2)).min(triples.len()),
            flow: flow.into_iter().map(|step| step.unwrap_or(Flow::Nop)).collect(),
        })
    }

    /// How many instructions of all kinds it has.
    pub fn size(&self) -> usize {
        self.flow.len() + self.instructions().count()
    }

    /// Every ALU and fetch instruction, in the order of the control flow.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.flow.iter().flat_map(Flow::instructions)
    }
}

fn goes_on(step: &Flow, called: bool) -> bool {
    match step {
        Flow::Exec(Exec { condition: Condition::Always, ends: true, .. })
        | Flow::Jump(Condition::Always, _) => false,
        Flow::Return => !called,
        _ => true,
    }
}

fn is_exec(bits: Bits) -> bool {
    matches!(bits.field(44, 4), 1..=6 | 13 | 14)
}

/// Nothing gives the length of the control flow, but it ends before the first instruction.
fn encoded_flow(triples: &[[u32; 3]]) -> Vec<Bits> {
    let mut end = triples.len().min(MAX_FLOW_PAIRS);
    let mut encoded = Vec::new();
    while encoded.len() / 2 < end {
        let [low, middle, high] = triples[encoded.len() / 2].map(u64::from);
        for bits in [Bits(low | middle << 32), Bits(middle >> 16 | high << 16)] {
            if is_exec(bits) && bits.field(12, 3) > 0 {
                end = end.min(bits.wide(0, 12));
            }
            encoded.push(bits);
        }
    }
    encoded
}

fn decode(stage: ShaderStage, bits: Bits, triples: &[[u32; 3]]) -> Result<Flow, ShaderError> {
    let on_bool = Condition::Bool(bits.field(34, 8), bits.flag(42));
    let on_predicate = Condition::Predicate(bits.flag(42));
    let exec = |condition, ends| {
        let instructions = instructions(stage, bits, triples)?;
        let address = if instructions.is_empty() { 0 } else { bits.wide(0, 12) };
        Ok(Flow::Exec(Exec { condition, address, instructions, ends }))
    };
    let (target, constant) = (bits.wide(0, 13), bits.field(16, 5));
    let branch_condition = match (bits.flag(13), bits.flag(14)) {
        (true, _) => Condition::Always,
        (false, true) => on_predicate,
        (false, false) => on_bool,
    };
    Ok(match bits.field(44, 4) {
        opcode @ (1 | 2) => exec(Condition::Always, opcode == 2)?,
        opcode @ (3 | 4 | 13 | 14) => exec(on_bool, opcode % 2 == 0)?,
        opcode @ (5 | 6) => exec(on_predicate, opcode == 6)?,
        7 => Flow::LoopStart { constant, keeps_index: bits.flag(13), skip: target },
        8 => {
            Flow::LoopEnd { constant, breaks: bits.flag(21).then_some(bits.flag(42)), body: target }
        }
        9 => Flow::Call(branch_condition, target),
        10 => Flow::Return,
        11 => Flow::Jump(branch_condition, target),
        12 => Flow::Alloc(match bits.field(41, 2) {
            0 => Allocation::None,
            1 => Allocation::Position,
            2 => Allocation::Parameters,
            _ => Allocation::Memory,
        }),
        // 15 only hints that no vertex fetch follows.
        _ => Flow::Nop,
    })
}

fn instructions(
    stage: ShaderStage,
    exec: Bits,
    triples: &[[u32; 3]],
) -> Result<Vec<Instruction>, ShaderError> {
    let sequence = Bits(exec.wide(16, 12) as u64);
    (0..exec.wide(12, 3))
        .map(|n| {
            let address = exec.wide(0, 12) + n;
            let words = triples.get(address).ok_or(ShaderError::InstructionOutOfRange(address))?;
            let words = words.map(|word| Bits(word.into()));
            if sequence.flag(2 * n as u32) {
                fetch::decode(address, words)
            } else {
                alu::decode(stage, address, words)
            }
        })
        .collect()
}

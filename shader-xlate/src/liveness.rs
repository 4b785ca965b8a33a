//! Which parts of a vertex program its position, point size and kill flag depend on.

use std::ops::{BitOr, BitOrAssign};

use crate::microcode::{
    Addressing, Alu, Condition, Destination, Exec, Export, Flow, Instruction, Kept, Lanes,
    Operation, Program, Register, ScalarOp, Source, Storage, TextureOp, VectorOp, Write,
};

/// Loops and subroutines take a few sweeps to settle. A program that takes more is given up.
const MAX_SWEEPS: usize = 32;

/// What must stay at each place of the program. No register may be addressed relatively.
pub(crate) fn needed_for_position(program: &Program) -> Option<Vec<Kept>> {
    let flow = &program.flow;
    let mut needed = vec![Kept::default(); flow.len()];
    let mut live = vec![Values::NONE; flow.len() + 1];
    for _ in 0..MAX_SWEEPS {
        let returns = flow.iter().zip(&live[1..]).filter(|it| matches!(it.0, Flow::Call(..)));
        let after_calls = returns.fold(Values::NONE, |all, (_, after)| all | *after);
        let (mut next_needed, mut is_settled) = (flow.len(), true);
        for (place, step) in flow.iter().enumerate().rev() {
            let at_target = step.target().and_then(|it| live.get(it)).copied().unwrap_or_default();
            let (next, control) = (live[place + 1], Kept { itself: true, instructions: 0 });
            let found = match *step {
                Flow::Nop | Flow::Alloc(_) => (Kept::default(), next),
                Flow::Exec(ref exec) => through_exec(exec, next),
                Flow::Jump(_, target) if (place + 1..=next_needed).contains(&target) => {
                    (Kept::default(), next)
                }
                Flow::Jump(Condition::Always, _) => (control, at_target),
                Flow::Jump(condition, _) | Flow::Call(condition, _) => {
                    (control, next | at_target | tested_by(condition))
                }
                Flow::LoopEnd { breaks: Some(_), .. } => (control, next | at_target | PREDICATE),
                Flow::LoopStart { .. } | Flow::LoopEnd { .. } => (control, next | at_target),
                Flow::Return => (control, next | after_calls),
            };
            is_settled &= found == (needed[place], live[place]);
            (needed[place], live[place]) = found;
            if needed[place].itself {
                next_needed = place;
            }
        }
        if is_settled {
            return Some(needed);
        }
    }
    None
}

/// What must stay of an `exec`, and what is live before it.
fn through_exec(exec: &Exec, after: Values) -> (Kept, Values) {
    let (mut live, mut instructions) = (if exec.ends { Values::NONE } else { after }, 0);
    for (n, instruction) in exec.instructions.iter().enumerate().rev() {
        if let Some(before) = live_before(instruction, live) {
            (live, instructions) = (before, instructions | 1 << n);
        }
    }
    let itself = instructions != 0 || exec.ends;
    if itself && exec.condition != Condition::Always {
        live |= after | tested_by(exec.condition);
    }
    (Kept { itself, instructions }, live)
}

/// `None` if the instruction is not needed.
fn live_before(instruction: &Instruction, after: Values) -> Option<Values> {
    let units = units_of(&instruction.operation);
    let needed = units.iter().filter(|it| it.is_output || it.writes.intersects(after));
    let reads = needed.map(|it| it.reads).reduce(BitOr::bitor)?;
    Some(match instruction.predicate {
        None => reads | after.without(units[0].writes | units[1].writes),
        Some(_) => reads | after | PREDICATE,
    })
}

fn tested_by(condition: Condition) -> Values {
    if matches!(condition, Condition::Predicate(_)) { PREDICATE } else { Values::NONE }
}

/// The work of one unit in an instruction. The vector and the scalar ALU are needed apart.
#[derive(Default)]
struct UnitWork {
    reads: Values,
    writes: Values,
    is_output: bool,
}

fn units_of(operation: &Operation) -> [UnitWork; 2] {
    let (reads, writes) = match operation {
        Operation::Alu(alu) => return [vector_work(alu), scalar_work(alu)],
        Operation::Vertex(fetch) => {
            let result = Values::of(fetch.result.register, fetch.result.written().iter());
            match fetch.address {
                Some(it) => (Values::of(it.register, [it.component.into()]), result | VERTEX),
                None => (VERTEX, result),
            }
        }
        Operation::Texture(fetch) => {
            let source = Values::of(fetch.source, fetch.swizzle.map(usize::from));
            match fetch.op {
                TextureOp::SetLod => (source, LOD),
                TextureOp::SetGradientH => (source, GRADIENT_H),
                TextureOp::SetGradientV => (source, GRADIENT_V),
                _ => (
                    source | LOD | GRADIENT_H | GRADIENT_V,
                    Values::of(fetch.result.register, fetch.result.written().iter()),
                ),
            }
        }
    };
    [UnitWork { reads, writes, is_output: false }, UnitWork::default()]
}

fn vector_work(alu: &Alu) -> UnitWork {
    let mut work = alu_work(alu.vector_sources(), alu.vector_source_lanes(), alu.vector_write);
    match alu.vector {
        VectorOp::PredicatePush(_) => work.writes |= PREDICATE,
        VectorOp::MaxAddress => work.writes |= ADDRESS,
        _ => {}
    }
    work
}

fn scalar_work(alu: &Alu) -> UnitWork {
    use ScalarOp::*;
    let mut work = alu_work(alu.scalar_sources(), Lanes::ALL, alu.scalar_write);
    work.is_output &= !alu.scalar_write.lanes.is_empty();
    match alu.scalar {
        AddPrevious | SubPrevious | MulPrevious | MulPreviousLit | Retain => work.reads |= PREVIOUS,
        MaxAddress | MaxAddressFloor => work.writes |= ADDRESS,
        Predicate(_) | PredicateInvert | PredicatePop | PredicateClear | PredicateRestore => {
            work.writes |= PREDICATE
        }
        _ => {}
    }
    if alu.scalar != Retain {
        work.writes |= PREVIOUS;
    }
    work
}

fn alu_work(sources: &[Source], lanes: Lanes, write: Write) -> UnitWork {
    let read = |source: &Source| match source.storage {
        Storage::Register(it) => Values::of(it, lanes.iter().map(|n| source.swizzle[n].into())),
        Storage::Constant(_, Addressing::AddressRegister) => ADDRESS,
        Storage::Constant(..) => Values::NONE,
    };
    let reads = sources.iter().map(read).fold(Values::NONE, BitOr::bitor);
    match write.target {
        Destination::Register(register) => {
            UnitWork { reads, writes: Values::of(register, write.lanes.iter()), is_output: false }
        }
        Destination::Export(export) => {
            let is_output = matches!(export, Export::Position | Export::Misc);
            UnitWork { reads, writes: Values::NONE, is_output }
        }
    }
}

/// A set of what one instruction can leave for another: a word of registers for each lane, and
/// one for the values below.
#[derive(Clone, Copy, Default, PartialEq)]
struct Values([u64; 5]);

const PREDICATE: Values = Values::special(0);
const ADDRESS: Values = Values::special(1);
const PREVIOUS: Values = Values::special(2);
/// Where the last full vertex fetch found its vertex.
const VERTEX: Values = Values::special(3);
const LOD: Values = Values::special(4);
const GRADIENT_H: Values = Values::special(5);
const GRADIENT_V: Values = Values::special(6);

impl Values {
    const NONE: Self = Self([0; 5]);

    const fn special(bit: u32) -> Self {
        Self([0, 0, 0, 0, 1 << bit])
    }

    fn of(register: Register, lanes: impl IntoIterator<Item = usize>) -> Self {
        let mut values = Self::NONE;
        lanes.into_iter().for_each(|lane| values.0[lane] = 1 << register.index);
        values
    }

    fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|n| self.0[n] & !other.0[n]))
    }

    fn intersects(self, other: Self) -> bool {
        self.without(other) != self
    }
}

impl BitOr for Values {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|n| self.0[n] | other.0[n]))
    }
}

impl BitOrAssign for Values {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

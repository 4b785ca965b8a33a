//! Which colour targets a pixel shader can write, where its branches decide that.

use smallvec::SmallVec;

use crate::microcode::{Condition, Destination, Export, Flow, Instruction, Operation, Program};

/// A bit for each colour target that an instruction names.
fn targets_of(instruction: &Instruction) -> u8 {
    match instruction.operation {
        Operation::Alu(alu) => match alu.vector_write.target {
            Destination::Export(Export::Color(n)) => 1 << n,
            _ => 0,
        },
        _ => 0,
    }
}

/// The targets that are written on every path, as far as the layout of the program shows.
pub fn certain_targets(program: &Program) -> u8 {
    let (mut certain, mut skipped_until) = (0, 0);
    for (place, step) in program.flow.iter().enumerate() {
        match step {
            Flow::Exec(exec) => {
                if exec.condition == Condition::Always && place >= skipped_until {
                    let unpredicated = exec.instructions.iter().filter(|it| it.predicate.is_none());
                    certain |= unpredicated.map(targets_of).fold(0, |all, target| all | target);
                }
                if exec.ends {
                    break;
                }
            }
            // A subroutine may end the shader.
            Flow::Call(..) => break,
            _ => skipped_until = skipped_until.max(step.target().unwrap_or(0)),
        }
    }
    certain
}

/// The targets that some pixel may write, given the boolean constants.
pub fn reachable_targets(program: &Program, bools: &[u32; 8]) -> u8 {
    let may_be = |condition, outcome: bool| match condition {
        Condition::Always => outcome,
        Condition::Predicate(_) => true,
        Condition::Bool(n, wanted) => {
            ((bools[usize::from(n / 32)] >> (n % 32) & 1 != 0) == wanted) == outcome
        }
    };
    // Going backwards reaches nothing new in a loop. After any other such jump, give up.
    let (mut targets, mut is_reached, mut pending) = (0, true, SmallVec::<[usize; 16]>::new());
    for (place, step) in program.flow.iter().enumerate() {
        is_reached |= pending.contains(&place);
        pending.retain(|target| *target > place);
        match *step {
            _ if !is_reached => {}
            Flow::Exec(ref exec) if may_be(exec.condition, true) => {
                targets =
                    exec.instructions.iter().map(targets_of).fold(targets, |all, it| all | it);
                is_reached = !exec.ends || may_be(exec.condition, false);
            }
            Flow::Jump(condition, target) | Flow::Call(condition, target)
                if may_be(condition, true) =>
            {
                if target <= place {
                    return u8::MAX;
                }
                pending.push(target);
                is_reached = may_be(condition, false) || matches!(step, Flow::Call(..));
            }
            Flow::LoopStart { skip: target, .. } | Flow::LoopEnd { body: target, .. } => {
                let loops = matches!(
                    program.flow.get(target.wrapping_sub(1)),
                    Some(Flow::LoopStart { .. })
                );
                if target <= place && !loops {
                    return u8::MAX;
                }
                pending.push(target);
            }
            _ => {}
        }
    }
    targets
}

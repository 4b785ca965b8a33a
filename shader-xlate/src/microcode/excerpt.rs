//! Microcode for a part of a program.
//!
//! Its layout depends only on what is kept, so equal parts of two programs are equal words.

use super::{Condition, Flow, Operation, Program};

/// The addresses of an excerpt of a program up to this size fit an `exec`'s twelve bits.
const MAX_SIZE: usize = 2048;
/// The instructions for which an `exec` says whether they fetch.
const EXEC_LENGTH: usize = 6;
/// In a vertex fetch's first word: how many words the mini fetches after it will want.
const PREFETCH_HINT: u32 = 0b111 << 27;

/// What is kept of a control-flow instruction.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Kept {
    pub itself: bool,
    /// A bit for each instruction of an `exec`.
    pub instructions: u8,
}

/// An ALU or fetch instruction, as it was loaded.
struct Encoded {
    words: [u32; 3],
    is_fetch: bool,
}

enum Step<'a> {
    Exec { condition: Condition, ends: bool, instructions: Vec<Encoded> },
    Control(&'a Flow),
}

/// The microcode of what is `kept` at each place of `program`, which was parsed from `words`.
pub(crate) fn excerpt(program: &Program, words: &[u32], kept: &[Kept]) -> Option<Vec<u32>> {
    if program.size() > MAX_SIZE {
        return None;
    }
    let (steps, new_places) = arrange(program, words.as_chunks().0, kept);
    let first_address = steps.len().div_ceil(2);
    let (mut flow, mut body) = (Vec::new(), Vec::new());
    for step in &steps {
        flow.push(match *step {
            Step::Exec { condition, ends, ref instructions } => {
                let address = first_address + body.len();
                body.extend(instructions.iter().map(|it| it.words));
                encode_exec(condition, ends, address, instructions)
            }
            Step::Control(step) => {
                let target = step.target().map(|it| *new_places.get(it).unwrap_or(&steps.len()));
                encode_control(step) | target.unwrap_or(0) as u64
            }
        });
    }
    flow.resize(2 * first_address, 0);
    let pairs = flow.as_chunks().0.iter();
    let pairs = pairs.map(|&[a, b]| [a, a >> 32 | b << 16, b >> 16].map(|word| word as u32));
    Some(pairs.chain(body).flatten().collect())
}

/// The steps that are left, and the one that each old place has become.
fn arrange<'a>(
    program: &'a Program,
    triples: &[[u32; 3]],
    kept: &[Kept],
) -> (Vec<Step<'a>>, Vec<usize>) {
    let old = || program.flow.iter().zip(kept);
    let targets: Vec<_> = old().filter(|it| it.1.itself).filter_map(|it| it.0.target()).collect();
    let (mut steps, mut new_places) = (Vec::new(), Vec::new());
    // Unconditional instructions, which are packed afresh up to the next step or target.
    let mut run = Vec::new();
    for (place, (step, kept)) in old().enumerate() {
        let joins_run = matches!(step, Flow::Exec(it) if it.condition == Condition::Always);
        if targets.contains(&place) || kept.itself && !joins_run {
            pack(&mut run, &mut steps);
        }
        new_places.push(steps.len());
        match step {
            _ if !kept.itself => {}
            Flow::Exec(exec) => {
                let all = exec.instructions.iter().zip(&triples[exec.address..]).enumerate();
                let chosen = all.filter(|(n, _)| kept.instructions >> n & 1 != 0);
                let mut instructions: Vec<_> =
                    chosen.map(|(_, (it, &words))| Encoded::new(&it.operation, words)).collect();
                if joins_run {
                    run.append(&mut instructions);
                }
                if exec.ends || !joins_run {
                    pack(&mut run, &mut steps);
                    let (condition, ends) = (exec.condition, exec.ends);
                    steps.push(Step::Exec { condition, ends, instructions });
                }
            }
            _ => steps.push(Step::Control(step)),
        }
    }
    pack(&mut run, &mut steps);
    (steps, new_places)
}

fn pack(run: &mut Vec<Encoded>, steps: &mut Vec<Step<'_>>) {
    while !run.is_empty() {
        let instructions = run.drain(..run.len().min(EXEC_LENGTH)).collect();
        steps.push(Step::Exec { condition: Condition::Always, ends: false, instructions });
    }
}

impl Encoded {
    fn new(operation: &Operation, mut words: [u32; 3]) -> Self {
        if let Operation::Vertex(_) = operation {
            words[0] &= !PREFETCH_HINT;
        }
        Self { words, is_fetch: !matches!(operation, Operation::Alu(_)) }
    }
}

fn encode_exec(condition: Condition, ends: bool, address: usize, instructions: &[Encoded]) -> u64 {
    let opcode = match condition {
        Condition::Always => 1,
        Condition::Bool(..) => 3,
        Condition::Predicate(_) => 5,
    };
    let sequence = instructions.iter().rfold(0, |later, it| later << 2 | u64::from(it.is_fetch));
    let run = (address | instructions.len() << 12) as u64 | sequence << 16;
    (opcode + u64::from(ends)) << 44 | encode_test(condition) | run
}

/// Without its target.
fn encode_control(step: &Flow) -> u64 {
    let branch = |condition| match condition {
        Condition::Always => 1 << 13,
        Condition::Bool(..) => encode_test(condition),
        Condition::Predicate(_) => 1 << 14 | encode_test(condition),
    };
    match *step {
        Flow::LoopStart { constant, keeps_index, .. } => {
            7 << 44 | u64::from(constant) << 16 | u64::from(keeps_index) << 13
        }
        Flow::LoopEnd { constant, breaks, .. } => {
            let test = breaks.map_or(0, |it| 1 << 21 | encode_test(Condition::Predicate(it)));
            8 << 44 | u64::from(constant) << 16 | test
        }
        Flow::Call(condition, _) => 9 << 44 | branch(condition),
        Flow::Return => 10 << 44,
        Flow::Jump(condition, _) => 11 << 44 | branch(condition),
        Flow::Nop | Flow::Alloc(_) | Flow::Exec(_) => 0,
    }
}

fn encode_test(condition: Condition) -> u64 {
    match condition {
        Condition::Always => 0,
        Condition::Bool(constant, wanted) => u64::from(constant) << 34 | u64::from(wanted) << 42,
        Condition::Predicate(wanted) => u64::from(wanted) << 42,
    }
}

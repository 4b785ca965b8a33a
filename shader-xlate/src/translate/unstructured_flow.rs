//! Control flow in its general form, for programs that have no structure.
//!
//! Every basic block is guarded by a test of a program counter, in the order of the microcode. A
//! forward jump is then taken within one pass over the blocks, and pixels that parted ways meet
//! again. Only going backwards takes another pass, and the passes are counted.

use std::array;

use super::machine::Machine;
use crate::builder::{Bool, Uint, Variable};
use crate::microcode::{Allocation, Flow, STACK_DEPTH, repeat_limit};
use crate::structure::Node;

/// On the call stack, the lack of a caller.
const NO_CALLER: u32 = u32::MAX;

/// One of the sequencer's stacks. Pushing on a full one loses the oldest entry.
struct Stack<'b> {
    /// The newest first.
    entries: [Variable<'b, u32>; STACK_DEPTH],
    empty: u32,
}

impl<'b> Stack<'b> {
    fn top(&self) -> Variable<'b, u32> {
        self.entries[0]
    }

    fn push_if(&self, guard: Bool<'b>, value: Uint<'b>) {
        for n in (1..STACK_DEPTH).rev() {
            self.entries[n].set_if(guard, self.entries[n - 1].get());
        }
        self.top().set_if(guard, value);
    }

    fn pop_if(&self, guard: Bool<'b>) {
        for n in 1..STACK_DEPTH {
            self.entries[n - 1].set_if(guard, self.entries[n].get());
        }
        self.entries[STACK_DEPTH - 1].set_if(guard, self.empty);
    }
}

/// The sequencer's stacks.
struct Sequencer<'b> {
    callers: Stack<'b>,
    /// How many more times each loop runs.
    counts: Stack<'b>,
    /// `aL` in each loop.
    indices: Stack<'b>,
}

impl<'b> Machine<'b> {
    pub fn run_general(&self) {
        let (builder, program) = (self.builder, &self.shader.program);
        let stack =
            |empty: u32| Stack { entries: array::from_fn(|_| builder.variable(empty)), empty };
        let mut indices = stack(0);
        indices.entries[0] = self.loop_index;
        let counter = builder.variable(0);
        let sequencer = Sequencer { callers: stack(NO_CALLER), counts: stack(0), indices };
        let passes = builder.variable(repeat_limit(program.size()));
        let as_quad = program.flow.iter().any(|step| self.needs_quad(step.instructions()));
        builder.repeat(|| {
            for (first, steps) in basic_blocks(&program.flow) {
                let needs_quad = steps.iter().any(|step| self.needs_quad(step.instructions()));
                self.diverge(counter.get().eq(first), needs_quad, || {
                    for (next, step) in (first + 1..).zip(steps) {
                        counter.set(self.general_step(&sequencer, step, builder.constant(next)));
                    }
                });
            }
            passes.set(passes.get() - 1);
            let running = counter.get().lt(program.flow.len() as u32);
            passes.get().ne(0) & if as_quad { running.in_any_of_quad() } else { running }
        });
    }

    /// Runs one control-flow instruction, and gives the place of the one to follow it.
    fn general_step(&self, sequencer: &Sequencer<'b>, step: &Flow, next: Uint<'b>) -> Uint<'b> {
        let Sequencer { callers, counts, indices } = sequencer;
        let go = |taken: Bool<'b>, target: usize| taken.select(target as u32, next);
        match *step {
            Flow::Exec(ref exec) => {
                let ends = self.test(exec.condition) & self.builder.constant(exec.ends);
                let then = vec![Node::Run(&exec.instructions)];
                let node = Node::If { condition: exec.condition, then, otherwise: Vec::new() };
                self.run_nodes(&[node], self.enclosing(self.builder.constant(0)));
                go(ends, self.shader.program.flow.len())
            }
            Flow::LoopStart { constant, keeps_index, skip } => {
                let control = self.loop_control(constant);
                let enters = control.count.ne(0);
                counts.push_if(enters, control.count);
                indices.push_if(
                    enters,
                    if keeps_index { self.loop_index.get() } else { control.start },
                );
                go(!enters, skip)
            }
            Flow::LoopEnd { constant, breaks, body } => {
                let again = !counts.top().get().lt(2) & self.does_not_break(breaks);
                counts.top().set(counts.top().get() - 1);
                indices.top().set(self.loop_index.get() + self.loop_control(constant).step);
                counts.pop_if(!again);
                indices.pop_if(!again);
                go(again, body)
            }
            Flow::Call(condition, target) => {
                callers.push_if(self.test(condition), next);
                go(self.test(condition), target)
            }
            Flow::Return => {
                let caller = callers.top().get();
                callers.pop_if(self.builder.constant(true));
                caller.eq(NO_CALLER).select(next, caller)
            }
            Flow::Jump(condition, target) => go(self.test(condition), target),
            Flow::Alloc(Allocation::Memory) => {
                self.complete_export();
                next
            }
            Flow::Nop | Flow::Alloc(_) => next,
        }
    }
}

/// The runs of instructions that are entered only at the first and left only at the last.
fn basic_blocks(flow: &[Flow]) -> Vec<(u32, &[Flow])> {
    let mut starts = vec![0, flow.len()];
    for (next, step) in (1..).zip(flow) {
        let ends = matches!(step, Flow::Exec(exec) if exec.ends);
        if ends || step.target().is_some() || *step == Flow::Return {
            starts.extend([next].into_iter().chain(step.target()));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts.windows(2).map(|pair| (pair[0] as u32, &flow[pair[0]..pair[1]])).collect()
}

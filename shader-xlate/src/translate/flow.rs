//! Control flow: the structured form, and what the general form shares with it.
//!
//! `p0` is tested for each pixel, but derivatives need all four pixels of a quad. So where code
//! under such a test takes derivatives, the whole quad runs it if any pixel wants to, and the
//! others undo what they did.

use std::mem::offset_of;

use super::machine::Machine;
use crate::abi::{BlockId, FlowConstants};
use crate::builder::{Bool, Uint, Variable};
use crate::microcode::{Condition, Instruction, Operation, repeat_limit};
use crate::structure::{Loop, Node, Tree};

/// In place of an `endloop`'s place, that none has been reached.
const NOT_ENDED: u32 = u32::MAX;

/// What code needs to know of the loops around it.
#[derive(Clone, Copy)]
pub struct Enclosing<'b> {
    /// How often a loop here may run its body: nested loops share one allowance.
    repeats: Uint<'b>,
    /// The place of the `endloop` that has ended this round of the innermost loop.
    ended_at: Variable<'b, u32>,
    /// Whether that lets the loop go on.
    goes_on: Variable<'b, bool>,
}

/// The fields of a loop constant.
pub struct LoopControl<'b> {
    pub count: Uint<'b>,
    pub start: Uint<'b>,
    pub step: Uint<'b>,
}

impl<'b> Machine<'b> {
    /// Runs the whole program.
    pub fn run(&self) {
        let structured = !self.variant.features.general_flow();
        match structured.then(|| Tree::of(&self.shader.program)).flatten() {
            Some(tree) => self.run_nodes(
                &tree.nodes,
                self.enclosing(self.builder.constant(repeat_limit(tree.size))),
            ),
            None => self.run_general(),
        }
        self.complete_export();
    }

    pub fn enclosing(&self, repeats: Uint<'b>) -> Enclosing<'b> {
        let (ended_at, goes_on) = (self.builder.variable(NOT_ENDED), self.builder.variable(true));
        Enclosing { repeats, ended_at, goes_on }
    }

    fn flow_constant(&self, offset: usize) -> Uint<'b> {
        self.resources.block(BlockId::Flow).word(offset)
    }

    pub fn loop_control(&self, constant: u8) -> LoopControl<'b> {
        let word = self.flow_constant(offset_of!(FlowConstants, loops) + 4 * usize::from(constant));
        LoopControl {
            count: word.field(0, 8),
            start: word.field(8, 8),
            step: word.signed_field(16, 8),
        }
    }

    pub fn test(&self, condition: Condition) -> Bool<'b> {
        match condition {
            Condition::Always => self.builder.constant(true),
            Condition::Predicate(wanted) => self.predicate.get().is(wanted),
            Condition::Bool(index, wanted) => {
                let offset = offset_of!(FlowConstants, bools) + 4 * usize::from(index / 32);
                self.flow_constant(offset).bit(u32::from(index % 32)).is(wanted)
            }
        }
    }

    /// Whether `p0`, tested at the end of a loop, lets it go on.
    pub fn does_not_break(&self, breaks: Option<bool>) -> Bool<'b> {
        self.test(breaks.map_or(Condition::Always, |value| Condition::Predicate(!value)))
    }

    pub fn needs_quad(&self, instructions: &[Instruction]) -> bool {
        let derives = |instruction: &Instruction| match instruction.operation {
            Operation::Texture(fetch) => fetch.takes_derivatives(),
            _ => false,
        };
        self.is_pixel() && instructions.iter().any(derives)
    }

    fn nodes_need_quad(&self, nodes: &[Node]) -> bool {
        let derives = |node: &Node| matches!(node, Node::Run(run) if self.needs_quad(run));
        nodes.iter().any(|node| node.any(&derives))
    }

    /// Runs `body` for the whole quad, with a lasting effect only where `wanted` holds.
    fn run_along(&self, wanted: Bool<'b>, body: impl FnOnce()) {
        let may_export = self.may_export.get();
        self.may_export.set(may_export & wanted);
        self.builder.tentatively(wanted, body);
        self.may_export.set(may_export);
    }

    /// Runs `body` where a condition holds that may differ from pixel to pixel.
    pub fn diverge(&self, wanted: Bool<'b>, needs_quad: bool, body: impl FnOnce()) {
        match needs_quad {
            true => self.builder.when(wanted.in_any_of_quad(), || self.run_along(wanted, body)),
            false => self.builder.when(wanted, body),
        }
    }

    pub fn run_nodes(&self, nodes: &[Node], around: Enclosing<'b>) {
        for node in nodes {
            match node {
                Node::Run(instructions) => self.execute(instructions),
                Node::NextExport => self.complete_export(),
                Node::If { condition, then, otherwise } => {
                    self.run_if(*condition, then, otherwise, around)
                }
                Node::Loop(inner) => self.run_loop(inner, around),
                &Node::EndLoop { place, step_constant, breaks } => {
                    around.ended_at.set(place as u32);
                    around.goes_on.set(self.does_not_break(breaks));
                    let step = self.loop_control(step_constant).step;
                    self.loop_index.set(self.loop_index.get() + step);
                }
                Node::RestOfRound(nodes) => {
                    self.run_where(around.ended_at.get().eq(NOT_ENDED), nodes, around)
                }
            }
        }
    }

    fn run_where(&self, wanted: Bool<'b>, nodes: &[Node], around: Enclosing<'b>) {
        self.diverge(wanted, self.nodes_need_quad(nodes), || self.run_nodes(nodes, around));
    }

    fn run_if(
        &self,
        condition: Condition,
        then: &[Node],
        otherwise: &[Node],
        around: Enclosing<'b>,
    ) {
        let holds = self.test(condition);
        let Condition::Predicate(wanted) = condition else {
            let arm = |nodes| move || self.run_nodes(nodes, around);
            return self.builder.branch(holds, arm(then), arm(otherwise));
        };
        for (nodes, taken) in [(then, true), (otherwise, false)] {
            let needs_quad = self.nodes_need_quad(nodes);
            if !nodes.is_empty() {
                self.diverge(holds.is(taken), needs_quad, || {
                    // The compiler predicates the instructions too, which this makes free, and
                    // lets the pixels that only run along compute their coordinates.
                    self.predicate.assume(wanted == taken);
                    self.run_nodes(nodes, around);
                });
            }
        }
    }

    fn run_loop(&self, this: &Loop, around: Enclosing<'b>) {
        let builder = self.builder;
        let control = self.loop_control(this.count_constant);
        let count = control.count.min(around.repeats);
        let outer_index = self.loop_index.get();
        let breaks = |node: &Node| matches!(node, Node::EndLoop { breaks: Some(_), .. });
        let as_quad =
            this.body.iter().any(|node| node.any(&breaks)) && self.nodes_need_quad(&this.body);
        let ended_at = builder.variable(NOT_ENDED);
        builder.when(count.ne(0), || {
            let inside = Enclosing { ended_at, ..self.enclosing(around.repeats / count) };
            let left = builder.variable(count);
            self.loop_index.set(if this.keeps_index { outer_index } else { control.start });
            builder.repeat(|| {
                let round = || {
                    ended_at.set(NOT_ENDED);
                    self.run_nodes(&this.body, inside);
                };
                let goes_on = if as_quad {
                    self.run_along(inside.goes_on.get(), round);
                    inside.goes_on.get().in_any_of_quad()
                } else {
                    round();
                    inside.goes_on.get()
                };
                left.set(left.get() - 1);
                goes_on & left.get().ne(0)
            });
        });
        self.loop_index.set(outer_index);
        for (place, nodes) in this.exits.iter().filter(|exit| !exit.1.is_empty()) {
            self.run_where(ended_at.get().eq(*place as u32), nodes, around);
        }
    }
}

//! Finds the `if`s, loops and subroutines that a compiler turned into jumps.

use std::ops::Range;

use crate::microcode::{
    Allocation, Condition, Flow, Instruction, MAX_INSTRUCTIONS, Program, STACK_DEPTH,
};

/// A tree that is deeper or larger than this, with its subroutines in line, is given up.
const MAX_DEPTH: usize = 48;
const MAX_SIZE: usize = 2 * MAX_INSTRUCTIONS;

/// The place that stands for leaving the present subroutine.
const RETURN: usize = usize::MAX;
/// The place that stands for the end of a round of a loop, which only an `endloop` reaches.
const ROUND_END: usize = usize::MAX - 1;

/// A piece of a structured program.
pub enum Node<'p> {
    Run(&'p [Instruction]),
    /// An `alloc` of a memory export.
    NextExport,
    If {
        condition: Condition,
        then: Vec<Node<'p>>,
        otherwise: Vec<Node<'p>>,
    },
    Loop(Loop<'p>),
    /// An `endloop`, which ends this round of the innermost loop.
    EndLoop {
        place: usize,
        step_constant: u8,
        breaks: Option<bool>,
    },
    /// What follows a branch that holds an `endloop`. It runs unless that was reached.
    RestOfRound(Vec<Node<'p>>),
}

/// A `loop`. Every path through its body ends at an `endloop`: a compiler leaves a loop early by
/// a second one, inside a branch.
pub struct Loop<'p> {
    pub count_constant: u8,
    pub keeps_index: bool,
    pub body: Vec<Node<'p>>,
    pub exits: Vec<LoopExit<'p>>,
}

/// The place of an `endloop`, and what runs once the loop has been left there.
pub type LoopExit<'p> = (usize, Vec<Node<'p>>);

impl Node<'_> {
    /// Whether `test` holds for it or for a node within it.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        let any = |nodes: &[Node]| nodes.iter().any(|node| node.any(test));
        test(self)
            || match self {
                Self::If { then, otherwise, .. } => any(then) || any(otherwise),
                Self::Loop(it) => any(&it.body) || it.exits.iter().any(|exit| any(&exit.1)),
                Self::RestOfRound(nodes) => any(nodes),
                Self::Run(_) | Self::NextExport | Self::EndLoop { .. } => false,
            }
    }
}

/// A program as a tree.
pub struct Tree<'p> {
    pub nodes: Vec<Node<'p>>,
    /// How many instructions of all kinds it holds.
    pub size: usize,
}

impl<'p> Tree<'p> {
    /// Fails if the program jumps backwards or across the edge of a construct, or nests deeply.
    pub fn of(program: &'p Program) -> Option<Self> {
        let mut finder = Finder { flow: &program.flow, size: 0, open_loops: Vec::new() };
        let end = program.flow.len();
        let whole = Region { end, exit: end, falls_out: true, depth: 0, calls: 0 };
        Some(Self { nodes: finder.sequence(0, whole)?, size: finder.size })
    }
}

/// Whether a program is a tree without a loop in a loop. In any other, how a value is rounded or
/// how often a loop may run depends on instructions that the value does not need.
pub(crate) fn has_plain_flow(program: &Program) -> bool {
    let is_loop = |node: &Node| matches!(node, Node::Loop(_));
    let nests = |node: &Node| match node {
        Node::Loop(it) => it.body.iter().any(|node| node.any(&is_loop)),
        _ => false,
    };
    Tree::of(program).is_some_and(|tree| !tree.nodes.iter().any(|node| node.any(&nests)))
}

/// A stretch of the program that has one way out.
#[derive(Clone, Copy)]
struct Region {
    /// The first place after it.
    end: usize,
    /// Where control goes when it is done.
    exit: usize,
    /// Whether reaching `end` is as good as going to `exit`.
    falls_out: bool,
    depth: usize,
    calls: usize,
}

impl Region {
    fn is_left_by(self, target: usize) -> bool {
        target == self.exit || self.falls_out && target == self.end
    }

    /// A region within this one.
    fn inner(self, end: usize, exit: usize) -> Self {
        Self { end, exit, falls_out: end == exit, ..self }
    }
}

struct Finder<'p> {
    flow: &'p [Flow],
    size: usize,
    open_loops: Vec<OpenLoop>,
}

/// A loop whose body is being read.
struct OpenLoop {
    /// The first place of its body, and the first after it.
    body: Range<usize>,
    /// How many calls deep it lies.
    calls: usize,
    /// The places of the `endloop`s that have been found.
    ends: Vec<usize>,
}

impl<'p> Finder<'p> {
    fn sequence(&mut self, mut place: usize, region: Region) -> Option<Vec<Node<'p>>> {
        let region = Region { depth: region.depth + 1, ..region };
        let mut nodes = Vec::new();
        while !region.is_left_by(place) {
            self.size += 1 + self.flow.get(place)?.instructions().len();
            if place >= region.end || region.depth > MAX_DEPTH || self.size > MAX_SIZE {
                return None;
            }
            let ends = self.ends_found();
            place = self.step(place, region, &mut nodes)?;
            if self.ends_found() > ends && !region.is_left_by(place) {
                nodes.push(Node::RestOfRound(self.sequence(place, region)?));
                break;
            }
        }
        Some(nodes)
    }

    fn ends_found(&self) -> usize {
        self.open_loops.last().map_or(0, |open| open.ends.len())
    }

    /// Adds the construct that starts at `place`, and gives the place after it.
    fn step(&mut self, place: usize, region: Region, nodes: &mut Vec<Node<'p>>) -> Option<usize> {
        let next = place + 1;
        let mut add =
            |condition, then, otherwise| nodes.push(Node::If { condition, then, otherwise });
        match &self.flow[place] {
            Flow::Exec(exec) if exec.ends => {
                region.is_left_by(self.flow.len()).then_some(())?;
                let rest = match exec.condition {
                    Condition::Always => Vec::new(),
                    _ => self.sequence(next, region)?,
                };
                add(exec.condition, vec![Node::Run(&exec.instructions)], rest);
                return Some(region.exit);
            }
            Flow::Exec(exec) => {
                add(exec.condition, vec![Node::Run(&exec.instructions)], Vec::new())
            }
            &Flow::Jump(_, target) if target < next => return None,
            &Flow::Jump(Condition::Always, target) => return self.within(target, region),
            &Flow::Jump(condition, target) => {
                let ([then, otherwise], after) = self.arms(next, target, region)?;
                add(condition, then, otherwise);
                return Some(after);
            }
            &Flow::Call(condition, target) if region.calls < STACK_DEPTH => {
                let callee =
                    Region { calls: region.calls + 1, ..region.inner(self.flow.len(), RETURN) };
                add(condition, self.sequence(target, callee)?, Vec::new());
            }
            Flow::Return if region.calls > 0 => return self.within(RETURN, region),
            &Flow::LoopStart { constant, keeps_index, skip } => {
                let (body, exits) = self.loop_parts(next..skip, region)?;
                nodes.push(Node::Loop(Loop { count_constant: constant, keeps_index, body, exits }));
                return Some(skip);
            }
            &Flow::LoopEnd { constant, breaks, body } => {
                let is_ours =
                    |open: &&mut OpenLoop| (open.body.start, open.calls) == (body, region.calls);
                self.open_loops.last_mut().filter(is_ours)?.ends.push(place);
                nodes.push(Node::EndLoop { place, step_constant: constant, breaks });
                return Some(region.exit);
            }
            Flow::Alloc(Allocation::Memory) => nodes.push(Node::NextExport),
            Flow::Nop | Flow::Alloc(_) | Flow::Return => {}
            Flow::Call(..) => return None,
        }
        Some(next)
    }

    /// `target`, if control may go there from within `region`.
    fn within(&self, target: usize, region: Region) -> Option<usize> {
        (target < region.end || region.is_left_by(target)).then_some(target)
    }

    /// What runs if a forward jump is taken, what runs if not, and where the two meet.
    fn arms(
        &mut self,
        next: usize,
        target: usize,
        region: Region,
    ) -> Option<([Vec<Node<'p>>; 2], usize)> {
        if region.is_left_by(self.within(target, region)?) {
            return Some(([Vec::new(), self.sequence(next, region)?], target));
        }
        // In an if-else, the code that is skipped ends by going past the code that is jumped to.
        // A jump out of the loop is no such thing: it follows an `endloop`.
        let open = self.open_loops.last().filter(|open| open.calls == region.calls);
        let loop_end = open.map_or(usize::MAX, |open| open.body.end);
        let meet = match &self.flow[target - 1] {
            &Flow::Jump(Condition::Always, beyond) if (target..loop_end).contains(&beyond) => {
                beyond
            }
            Flow::Exec(exec) if exec.ends && exec.condition == Condition::Always => self.flow.len(),
            Flow::Return if region.calls > 0 => RETURN,
            _ => target,
        };
        let leaves = region.is_left_by(self.within(meet, region)?);
        let taken =
            self.sequence(target, if leaves { region } else { region.inner(meet, meet) })?;
        Some(([taken, self.sequence(next, region.inner(target, meet))?], meet))
    }

    /// The body of a loop, and its exits.
    fn loop_parts(
        &mut self,
        body: Range<usize>,
        region: Region,
    ) -> Option<(Vec<Node<'p>>, Vec<LoopExit<'p>>)> {
        let Range { start, end } = body;
        (start < end && end <= region.end && self.open_loops.len() < STACK_DEPTH).then_some(())?;
        self.open_loops.push(OpenLoop { body, calls: region.calls, ends: Vec::new() });
        let nodes = self.sequence(start, region.inner(end, ROUND_END))?;
        let mut ends = self.open_loops.pop()?.ends;
        ends.sort_unstable();
        ends.dedup();
        let exit = |place| Some((place, self.sequence(place + 1, region.inner(end, end))?));
        Some((nodes, ends.into_iter().map(exit).collect::<Option<_>>()?))
    }
}

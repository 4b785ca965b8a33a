//! Finds the `if`s, loops and subroutines that a compiler turned into jumps.

use crate::microcode::{
    Allocation, Condition, Flow, Instruction, MAX_INSTRUCTIONS, Program, STACK_DEPTH,
};

/// A tree that is deeper or larger than this, with its subroutines in line, is given up.
const MAX_DEPTH: usize = 48;
const MAX_SIZE: usize = 2 * MAX_INSTRUCTIONS;

/// The place that stands for leaving the present subroutine.
const RETURN: usize = usize::MAX;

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
}

/// A `loop` and its `endloop`.
pub struct Loop<'p> {
    pub count_constant: u8,
    pub step_constant: u8,
    pub keeps_index: bool,
    pub breaks: Option<bool>,
    pub body: Vec<Node<'p>>,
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
        let mut finder = Finder { flow: &program.flow, size: 0 };
        let end = program.flow.len();
        let whole = Region { end, exit: end, falls_out: true, depth: 0, loops: 0, calls: 0 };
        Some(Self { nodes: finder.sequence(0, whole)?, size: finder.size })
    }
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
    loops: usize,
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
            place = self.step(place, region, &mut nodes)?;
        }
        Some(nodes)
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
                nodes.push(Node::Loop(self.find_loop(
                    next,
                    skip,
                    constant,
                    keeps_index,
                    region,
                )?));
                return Some(skip);
            }
            Flow::Alloc(Allocation::Memory) => nodes.push(Node::NextExport),
            Flow::Nop | Flow::Alloc(_) | Flow::Return => {}
            Flow::Call(..) | Flow::LoopEnd { .. } => return None,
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
        let meet = match &self.flow[target - 1] {
            &Flow::Jump(Condition::Always, beyond) if beyond > target => beyond,
            Flow::Exec(exec) if exec.ends && exec.condition == Condition::Always => self.flow.len(),
            Flow::Return if region.calls > 0 => RETURN,
            _ => target,
        };
        let leaves = region.is_left_by(self.within(meet, region)?);
        let taken =
            self.sequence(target, if leaves { region } else { region.inner(meet, meet) })?;
        Some(([taken, self.sequence(next, region.inner(target, meet))?], meet))
    }

    fn find_loop(
        &mut self,
        start: usize,
        skip: usize,
        count_constant: u8,
        keeps_index: bool,
        region: Region,
    ) -> Option<Loop<'p>> {
        let end = skip.checked_sub(1).filter(|end| (start..region.end).contains(end))?;
        match self.flow[end] {
            Flow::LoopEnd { constant, breaks, body }
                if body == start && region.loops < STACK_DEPTH =>
            {
                let inside = Region { loops: region.loops + 1, ..region.inner(end, end) };
                let body = self.sequence(start, inside)?;
                Some(Loop { count_constant, step_constant: constant, keeps_index, breaks, body })
            }
            _ => None,
        }
    }
}

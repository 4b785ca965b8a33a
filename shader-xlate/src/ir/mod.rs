//! The intermediate representation between microcode and SPIR-V.
//!
//! A shader is one list of scalar instructions in SSA form. Control flow is structured, and lies in
//! the list as markers such as [`Op::If`] and [`Op::EndIf`]. Each operation says what [`Effect`] it
//! has, and passes go by that alone: they know no stage, resource or opcode of the host's.

mod display;
mod op;
mod range;

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

pub use op::{Effect, HostOp, Op};
pub use range::Range;

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u32);

impl Id {
    pub fn new(number: u32) -> Self {
        Self(number)
    }

    pub fn number(self) -> u32 {
        self.0
    }
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// That of an instruction without a result.
    Void,
    Bool,
    /// 32 bits; each operation says whether it takes them as signed.
    Int,
    Float,
    /// A vector, a pointer or an image, as the module declares it.
    Declared(Id),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    pub kind: Type,
    pub args: SmallVec<[Id; 4]>,
}

/// The one function of a shader.
#[derive(Default)]
pub struct Function {
    /// Every instruction that was ever made, with what is known of its value.
    arena: Vec<(Instruction, Range)>,
    constants: ahash::AHashMap<(Type, u32), Id>,
    /// Those that run, in order. Constants and declarations are not among them.
    body: Vec<Id>,
}

impl Index<Id> for Function {
    type Output = Instruction;

    fn index(&self, id: Id) -> &Instruction {
        &self.arena[id.0 as usize].0
    }
}

impl IndexMut<Id> for Function {
    fn index_mut(&mut self, id: Id) -> &mut Instruction {
        &mut self.arena[id.0 as usize].0
    }
}

/// A `T` for each instruction that a function had when the table was made.
pub struct Table<T>(Vec<T>);

impl<T> Index<Id> for Table<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.0[id.0 as usize]
    }
}

impl<T> IndexMut<Id> for Table<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.0[id.0 as usize]
    }
}

impl Function {
    pub fn body(&self) -> &[Id] {
        &self.body
    }

    pub fn table<T: Clone>(&self, value: T) -> Table<T> {
        Table(vec![value; self.arena.len()])
    }

    pub fn range(&self, id: Id) -> Range {
        self.arena[id.0 as usize].1
    }

    /// The bits, if it is a constant.
    pub fn known(&self, id: Id) -> Option<u32> {
        match self[id].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The arguments, if it is an `op`.
    pub fn args_of<const N: usize>(&self, id: Id, op: Op) -> Option<[Id; N]> {
        (self[id].op == op).then(|| self[id].args[..].try_into().ok())?
    }

    fn allocate(&mut self, op: Op, kind: Type, args: &[Id]) -> Id {
        let instruction = Instruction { op, kind, args: SmallVec::from_slice(args) };
        let range = Range::of(self, &instruction);
        self.arena.push((instruction, range));
        Id(self.arena.len() as u32 - 1)
    }

    /// An id for something that the module declares outside the function.
    pub fn declare(&mut self) -> Id {
        self.allocate(Op::Declared, Type::Void, &[])
    }

    pub fn constant(&mut self, kind: Type, bits: u32) -> Id {
        if let Some(&id) = self.constants.get(&(kind, bits)) {
            return id;
        }
        let id = self.allocate(Op::Constant(bits), kind, &[]);
        self.constants.insert((kind, bits), id);
        id
    }

    pub fn float(&mut self, value: f32) -> Id {
        self.constant(Type::Float, value.to_bits())
    }

    /// Appends an instruction to the body.
    pub fn push(&mut self, op: Op, kind: Type, args: &[Id]) -> Id {
        let id = self.allocate(op, kind, args);
        self.body.push(id);
        id
    }

    pub fn retain(&mut self, keep: impl FnMut(&Id) -> bool) {
        self.body.retain(keep);
    }

    /// Shows `rule` each instruction in order. Where it gives a value, that takes the instruction's
    /// place in all that follows; what it pushes goes before the instruction.
    pub fn rewrite(&mut self, mut rule: impl FnMut(&mut Self, Id) -> Option<Id>) {
        let mut replacements = self.table(None);
        let update = |instruction: &mut Instruction, replacements: &Table<Option<Id>>| {
            instruction.args.iter_mut().for_each(|arg| *arg = replacements[*arg].unwrap_or(*arg));
        };
        let mut looking_ahead = Vec::new();
        for id in std::mem::take(&mut self.body) {
            if matches!(self[id].op, Op::Loop | Op::LoopPhi) {
                looking_ahead.push((id, self[id].args.clone()));
            }
            update(&mut self[id], &replacements);
            self.arena[id.0 as usize].1 = Range::of(self, &self[id]);
            replacements[id] = rule(self, id);
            if replacements[id].is_none() {
                self.body.push(id);
            }
        }
        for (id, args) in looking_ahead {
            self[id].args = args;
            update(&mut self[id], &replacements);
        }
    }

    /// Marks `roots`, and the arguments that `follows` picks of each instruction that is marked.
    pub fn slice(
        &self,
        roots: impl IntoIterator<Item = Id>,
        mut follows: impl FnMut(Id, &mut Vec<Id>),
    ) -> Table<bool> {
        let (mut marked, mut pending) = (self.table(false), Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut marked[id], true) {
                follows(id, &mut pending);
            }
        }
        marked
    }

    /// What must not depend on the code that a driver finds around it, even where arithmetic may be
    /// relaxed: a position, a rounding, and whatever is cut to a whole number.
    pub fn precise_values(&self) -> Table<bool> {
        let roots = self.args_of_all(|op| op.is_precise() || op == Op::Rounded || op.is_step());
        self.slice(roots, |id, more| more.extend(self[id].args.iter().copied()))
    }

    /// The arguments of each instruction whose operation `picks` takes.
    pub fn args_of_all(&self, picks: impl Fn(Op) -> bool) -> impl Iterator<Item = Id> {
        let picked = self.body.iter().map(|&id| &self[id]).filter(move |it| picks(it.op));
        picked.flat_map(|instruction| instruction.args.iter().copied())
    }
}

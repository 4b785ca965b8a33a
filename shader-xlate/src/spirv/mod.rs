//! A layer over `rspirv` in which a shader is written as ordinary expressions on scalars.
//!
//! It shares types and constants, reuses a value that is computed twice, keeps variables out of
//! memory while their values are known, and drops whatever no output needs. So the translator can
//! compute all four lanes of everything and still emit lean code.

mod control;
mod finish;
mod value;

use std::cell::RefCell;

use ahash::AHashMap;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass, Word};

pub use control::Variable;
pub use finish::disassemble_spirv;
pub use value::{Bool, Float, Scalar, Uint, Value};

/// The most instructions that are built for one shader, before the dead ones are dropped.
const MAX_EMITTED: usize = 500_000;

/// The id of the `GLSL.std.450` instruction set.
const GLSL: Word = 1;

/// An instruction without its result id.
type Expression = (Op, Option<Word>, Vec<Operand>);

/// A module with one function, under construction.
#[derive(Default)]
pub struct Builder(RefCell<Parts>);

#[derive(Default)]
struct Parts {
    ids: Word,
    capabilities: Vec<Capability>,
    modes: Vec<(ExecutionMode, Option<u32>)>,
    annotations: Vec<Instruction>,
    globals: Vec<Instruction>,
    shared_globals: AHashMap<Expression, Word>,
    /// The bits of each scalar constant.
    constants: AHashMap<Word, u32>,
    /// The function's instructions, from after its variables.
    body: Vec<Instruction>,
    /// The expressions that are already computed on every path to here.
    available: AHashMap<Expression, Word>,
    available_order: Vec<Expression>,
    locals: Vec<control::Local>,
    /// The index of each local that has been set, in order.
    writes: Vec<usize>,
}

impl Parts {
    fn id(&mut self) -> Word {
        self.ids += 1;
        GLSL + self.ids
    }

    fn is_full(&self) -> bool {
        self.body.len() >= MAX_EMITTED
    }

    fn push(&mut self, op: Op, kind: Option<Word>, id: Option<Word>, operands: Vec<Operand>) {
        if !self.is_full() {
            self.body.push(Instruction::new(op, kind, id, operands));
        }
    }
}

/// Ids as operands.
pub fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

impl Builder {
    /// Whether the module has grown too large, so that [`Self::finish`] will fail.
    pub fn is_full(&self) -> bool {
        self.0.borrow().is_full()
    }

    /// Declares a capability.
    pub fn require(&self, capability: Capability) {
        let capabilities = &mut self.0.borrow_mut().capabilities;
        if !capabilities.contains(&capability) {
            capabilities.push(capability);
        }
    }

    /// Gives the entry point an execution mode.
    pub fn mode(&self, mode: ExecutionMode, argument: Option<u32>) {
        self.0.borrow_mut().modes.push((mode, argument));
    }

    /// Decorates an id.
    pub fn decorate(&self, id: Word, decoration: Decoration, argument: Option<Operand>) {
        let operands = [id_ref(id), decoration.into()].into_iter().chain(argument).collect();
        self.0.borrow_mut().annotations.push(Instruction::new(Op::Decorate, None, None, operands));
    }

    /// A type or a constant, declared on first use.
    pub fn global(&self, op: Op, kind: Option<Word>, operands: Vec<Operand>) -> Word {
        let expression = (op, kind, operands);
        if let Some(&id) = self.0.borrow().shared_globals.get(&expression) {
            return id;
        }
        let id = self.distinct_global(op, kind, expression.2.clone());
        self.0.borrow_mut().shared_globals.insert(expression, id);
        id
    }

    /// A declaration that is shared with no other, so that it can be decorated.
    pub fn distinct_global(&self, op: Op, kind: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut parts = self.0.borrow_mut();
        let id = parts.id();
        parts.globals.push(Instruction::new(op, kind, Some(id), operands));
        id
    }

    /// The type of `count` components: a vector, or the scalar itself.
    pub fn vector_type<T: Scalar>(&self, count: usize) -> Word {
        let (op, operands) = T::declaration();
        let scalar = self.global(op, None, operands);
        match count {
            1 => scalar,
            _ => self.global(Op::TypeVector, None, vec![id_ref(scalar), (count as u32).into()]),
        }
    }

    /// The type of a pointer.
    pub fn pointer_type(&self, class: StorageClass, pointee: Word) -> Word {
        self.global(Op::TypePointer, None, vec![class.into(), id_ref(pointee)])
    }

    /// A block whose one member is `array`, with elements `stride` bytes apart.
    pub fn block_type(&self, array: Word, stride: u32) -> Word {
        let block = self.distinct_global(Op::TypeStruct, None, ids([array]));
        self.decorate(array, Decoration::ArrayStride, Some(stride.into()));
        self.decorate(block, Decoration::Block, None);
        let offset = vec![id_ref(block), 0u32.into(), Decoration::Offset.into(), 0u32.into()];
        let offset = Instruction::new(Op::MemberDecorate, None, None, offset);
        self.0.borrow_mut().annotations.push(offset);
        block
    }

    /// The type of an array of `length` elements.
    pub fn array_type(&self, element: Word, length: u32) -> Word {
        self.distinct_global(Op::TypeArray, None, ids([element, self.constant(length).id()]))
    }

    /// An input, an output or a resource.
    pub fn interface(&self, class: StorageClass, kind: Word) -> Word {
        self.distinct_global(Op::Variable, Some(self.pointer_type(class, kind)), vec![class.into()])
    }

    /// An instruction whose result depends on its operands alone.
    pub fn compute(&self, op: Op, kind: Word, operands: Vec<Operand>) -> Word {
        let mut parts = self.0.borrow_mut();
        let expression = (op, Some(kind), operands);
        if let Some(&id) = parts.available.get(&expression) {
            return id;
        }
        let id = parts.id();
        if !parts.is_full() {
            parts.push(op, Some(kind), Some(id), expression.2.clone());
            parts.available_order.push(expression.clone());
            parts.available.insert(expression, id);
        }
        id
    }

    /// The same, computed anew even if it already has been.
    pub fn compute_here(&self, op: Op, kind: Word, operands: Vec<Operand>) -> Word {
        let mut parts = self.0.borrow_mut();
        let id = parts.id();
        parts.push(op, Some(kind), Some(id), operands);
        id
    }

    /// An instruction that is there for its effect. `kind` is the type of its result, if it has one.
    pub fn effect(&self, op: Op, kind: Option<Word>, operands: Vec<Operand>) {
        let mut parts = self.0.borrow_mut();
        let id = kind.map(|_| parts.id());
        parts.push(op, kind, id, operands);
    }

    /// Joins scalars into a vector. One scalar stays what it is.
    pub fn join<T: Scalar>(&self, lanes: &[Value<T>]) -> Word {
        if let [only] = lanes {
            return only.id();
        }
        let operands = ids(lanes.iter().map(|lane| lane.id()));
        self.compute(Op::CompositeConstruct, self.vector_type::<T>(lanes.len()), operands)
    }

    /// Computes a vector of `N` components and takes it apart.
    pub fn split<T: Scalar, const N: usize>(
        &self,
        op: Op,
        operands: Vec<Operand>,
    ) -> [Value<'_, T>; N] {
        let whole = self.compute(op, self.vector_type::<T>(N), operands);
        std::array::from_fn(|lane| match N {
            1 => Value::new(self, whole),
            _ => self.scalar(Op::CompositeExtract, vec![id_ref(whole), (lane as u32).into()]),
        })
    }

    /// Computes a scalar.
    pub fn scalar<T: Scalar>(&self, op: Op, operands: Vec<Operand>) -> Value<'_, T> {
        Value::new(self, self.compute(op, self.vector_type::<T>(1), operands))
    }

    /// A scalar constant.
    pub fn constant<T: Scalar>(&self, value: T) -> Value<'_, T> {
        let (op, operands) = value.literal();
        let id = self.global(op, Some(self.vector_type::<T>(1)), operands);
        self.0.borrow_mut().constants.insert(id, value.bits());
        Value::new(self, id)
    }
}

fn id_ref(id: Word) -> Operand {
    Operand::IdRef(id)
}

//! Builds the IR from ordinary expressions on scalars.
//!
//! It turns variables into SSA form and folds conditions that are constant, and leaves the rest to
//! the passes. So the translator can compute all four lanes of everything.

mod control;
mod value;

use std::cell::RefCell;

use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::{self, Capability, Decoration, ExecutionMode, StorageClass, Word};
use smallvec::SmallVec;

pub use control::Variable;
pub use value::{Bool, Float, Scalar, Uint, Value};

use crate::ShaderError;
use crate::ir::{Effect, Function, HostOp, Id, Op, Type};
use crate::spirv::{Declaration, Declarations};

/// The most instructions that are built for one shader, before the passes.
const MAX_INSTRUCTIONS: usize = 1_000_000;

/// A shader under construction. A [`Word`] here is the number of an [`Id`].
#[derive(Default)]
pub struct Builder(RefCell<Parts>);

#[derive(Default)]
struct Parts {
    function: Function,
    declarations: Declarations,
    locals: Vec<control::Local>,
}

/// Ids as operands.
pub fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Builder {
    /// Whether the shader has grown too large, so that [`Self::finish`] will fail.
    pub fn is_full(&self) -> bool {
        self.0.borrow().function.body().len() >= MAX_INSTRUCTIONS
    }

    pub fn finish(self) -> Result<(Function, Declarations), ShaderError> {
        if self.is_full() {
            return Err(ShaderError::TooLarge {
                what: "host instructions",
                limit: MAX_INSTRUCTIONS,
            });
        }
        let Parts { function, declarations, .. } = self.0.into_inner();
        Ok((function, declarations))
    }

    /// Declares a capability.
    pub fn require(&self, capability: Capability) {
        add_once(&mut self.0.borrow_mut().declarations.capabilities, capability);
    }

    /// Declares an extension.
    pub fn extend(&self, extension: &'static str) {
        add_once(&mut self.0.borrow_mut().declarations.extensions, extension);
    }

    /// Gives the entry point an execution mode.
    pub fn mode(&self, mode: ExecutionMode, argument: Option<u32>) {
        add_once(&mut self.0.borrow_mut().declarations.modes, (mode, argument));
    }

    /// Decorates a declaration.
    pub fn decorate(&self, id: Word, decoration: Decoration, argument: Option<Operand>) {
        let operands = [decoration.into()].into_iter().chain(argument).collect();
        self.annotate(id, spirv::Op::Decorate, operands);
    }

    fn annotate(&self, id: Word, opcode: spirv::Op, operands: Vec<Operand>) {
        let decoration = (Id::new(id), Declaration { opcode, kind: None, operands });
        self.0.borrow_mut().declarations.decorations.push(decoration);
    }

    /// A type, declared on first use.
    pub fn global(&self, opcode: spirv::Op, kind: Option<Word>, operands: Vec<Operand>) -> Word {
        let Parts { function, declarations, .. } = &mut *self.0.borrow_mut();
        let declaration = Declaration { opcode, kind: kind.map(Id::new), operands };
        declarations.shared(function, declaration).number()
    }

    /// A declaration that is shared with no other, so that it can be decorated.
    pub fn distinct_global(
        &self,
        opcode: spirv::Op,
        kind: Option<Word>,
        operands: Vec<Operand>,
    ) -> Word {
        let Parts { function, declarations, .. } = &mut *self.0.borrow_mut();
        let declaration = Declaration { opcode, kind: kind.map(Id::new), operands };
        declarations.distinct(function, declaration).number()
    }

    /// The type of `count` components: a vector, or the scalar itself.
    pub fn vector_type<T: Scalar>(&self, count: usize) -> Word {
        let scalar = {
            let Parts { function, declarations, .. } = &mut *self.0.borrow_mut();
            declarations.of_type(function, T::TYPE).number()
        };
        let operands = || vec![Operand::IdRef(scalar), (count as u32).into()];
        if count == 1 { scalar } else { self.global(spirv::Op::TypeVector, None, operands()) }
    }

    /// The type of a pointer.
    pub fn pointer_type(&self, class: StorageClass, pointee: Word) -> Word {
        self.global(spirv::Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    /// A block whose one member is `array`, with elements `stride` bytes apart.
    pub fn block_type(&self, array: Word, stride: u32) -> Word {
        let block = self.distinct_global(spirv::Op::TypeStruct, None, ids([array]));
        self.decorate(array, Decoration::ArrayStride, Some(stride.into()));
        self.decorate(block, Decoration::Block, None);
        let offset = vec![0u32.into(), Decoration::Offset.into(), 0u32.into()];
        self.annotate(block, spirv::Op::MemberDecorate, offset);
        block
    }

    /// The type of an array of `length` elements.
    pub fn array_type(&self, element: Word, length: u32) -> Word {
        self.distinct_global(spirv::Op::TypeArray, None, ids([element, self.constant(length).id()]))
    }

    /// An input, an output or a resource.
    pub fn interface(&self, class: StorageClass, kind: Word) -> Word {
        let pointer = Some(self.pointer_type(class, kind));
        let variable = self.distinct_global(spirv::Op::Variable, pointer, vec![class.into()]);
        if class == StorageClass::Input {
            // The stages' interfaces must match, whatever each uses.
            self.0.borrow_mut().declarations.kept.push(Id::new(variable));
        }
        variable
    }

    fn push(&self, op: Op, kind: Type, args: &[Id]) -> Id {
        self.0.borrow_mut().function.push(op, kind, args)
    }

    /// A SPIR-V instruction with this effect. At most one operand is no id.
    fn host(&self, effect: Effect, opcode: spirv::Op, kind: Type, operands: Vec<Operand>) -> Id {
        let (mut args, mut literal) = (SmallVec::<[Id; 4]>::new(), None);
        for operand in operands {
            match operand {
                Operand::IdRef(id) => args.push(Id::new(id)),
                _ => literal = Some((args.len() as u8, operand.assemble()[0])),
            }
        }
        self.push(Op::Host(HostOp { opcode, effect, literal }), kind, &args)
    }

    /// A [pure](Effect::Pure) SPIR-V instruction.
    pub fn compute(&self, opcode: spirv::Op, kind: Word, operands: Vec<Operand>) -> Word {
        self.host(Effect::Pure, opcode, Type::Declared(Id::new(kind)), operands).number()
    }

    /// An instruction that is there for its effect. `kind` is the type of its result, if it has one.
    pub fn effect(&self, opcode: spirv::Op, kind: Option<Word>, operands: Vec<Operand>) {
        let kind = kind.map_or(Type::Void, |kind| Type::Declared(Id::new(kind)));
        self.host(Effect::Write, opcode, kind, operands);
    }

    /// Joins scalars into a vector. One scalar stays what it is.
    pub fn join<T: Scalar>(&self, lanes: &[Value<T>]) -> Word {
        if let [only] = lanes {
            return only.id();
        }
        let kind = Type::Declared(Id::new(self.vector_type::<T>(lanes.len())));
        self.push(Op::Construct, kind, &Vec::from_iter(lanes.iter().map(|lane| lane.id))).number()
    }

    /// The `N` components of the result of a SPIR-V instruction with this effect.
    pub fn lanes<T: Scalar, const N: usize>(
        &self,
        effect: Effect,
        opcode: spirv::Op,
        operands: Vec<Operand>,
    ) -> [Value<'_, T>; N] {
        let vector = || Type::Declared(Id::new(self.vector_type::<T>(N)));
        let whole = self.host(effect, opcode, if N == 1 { T::TYPE } else { vector() }, operands);
        std::array::from_fn(|lane| match N {
            1 => Value::new(self, whole),
            _ => self.operation(Op::Extract(lane as u8), &[whole]),
        })
    }

    /// The same for a [pure](Effect::Pure) one.
    pub fn split<T: Scalar, const N: usize>(
        &self,
        opcode: spirv::Op,
        operands: Vec<Operand>,
    ) -> [Value<'_, T>; N] {
        self.lanes(Effect::Pure, opcode, operands)
    }

    /// The same for a scalar.
    pub fn scalar<T: Scalar>(&self, opcode: spirv::Op, operands: Vec<Operand>) -> Value<'_, T> {
        self.split::<T, 1>(opcode, operands)[0]
    }

    fn operation<T: Scalar>(&self, op: Op, args: &[Id]) -> Value<'_, T> {
        Value::new(self, self.push(op, T::TYPE, args))
    }

    /// A scalar constant.
    pub fn constant<T: Scalar>(&self, value: T) -> Value<'_, T> {
        Value::new(self, self.0.borrow_mut().function.constant(T::TYPE, value.bits()))
    }
}

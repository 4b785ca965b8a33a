//! What a module holds besides its function. Only what the function uses is emitted.

use ahash::AHashMap;
use rspirv::dr::Operand;
use rspirv::spirv::{Capability, ExecutionMode, Op};

use crate::ir::{Function, Id, Type};

/// A type, a variable or a decoration. Its ids are those of the IR.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Declaration {
    pub opcode: Op,
    pub kind: Option<Id>,
    pub operands: Vec<Operand>,
}

#[derive(Default)]
pub struct Declarations {
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<&'static str>,
    pub modes: Vec<(ExecutionMode, Option<u32>)>,
    /// Each with the id that it decorates.
    pub decorations: Vec<(Id, Declaration)>,
    /// Variables that are emitted even if nothing uses them.
    pub kept: Vec<Id>,
    pub(super) globals: AHashMap<Id, Declaration>,
    shared: AHashMap<Declaration, Id>,
}

impl Declarations {
    /// A declaration that is shared with no other, so that it can be decorated.
    pub fn distinct(&mut self, function: &mut Function, declaration: Declaration) -> Id {
        let id = function.declare();
        self.globals.insert(id, declaration);
        id
    }

    /// A declaration that is made on first use.
    pub fn shared(&mut self, function: &mut Function, declaration: Declaration) -> Id {
        if let Some(&id) = self.shared.get(&declaration) {
            return id;
        }
        let id = self.distinct(function, declaration.clone());
        self.shared.insert(declaration, id);
        id
    }

    pub fn of_type(&mut self, function: &mut Function, kind: Type) -> Id {
        let (opcode, operands) = match kind {
            Type::Declared(id) => return id,
            Type::Void => (Op::TypeVoid, Vec::new()),
            Type::Bool => (Op::TypeBool, Vec::new()),
            Type::Int => (Op::TypeInt, vec![32u32.into(), 0u32.into()]),
            Type::Float => (Op::TypeFloat, vec![32u32.into()]),
        };
        self.shared(function, Declaration { opcode, kind: None, operands })
    }
}

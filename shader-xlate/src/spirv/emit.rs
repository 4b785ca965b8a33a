//! Writes a function, and the declarations that it needs, as a module.

use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, FPFastMathMode, MAGIC_NUMBER,
    MemoryModel, Op as Core, Word,
};

use super::opcodes::{self, Opcode};
use super::{Declaration, Declarations};
use crate::abi::Features;
use crate::ir::{Function, Id, Op, Table, Type};

const VERSION_1_5: Word = 0x0001_0500;
/// The ids of the `GLSL.std.450` instruction set and of the function.
const GLSL: Word = 1;
const MAIN: Word = 2;
/// The control mask of a function, a selection or a loop that asks for nothing.
const NO_CONTROL: Word = 0;

/// Instructions, as words.
#[derive(Default)]
struct Section(Vec<Word>);

impl Section {
    fn add(&mut self, opcode: Core, operands: &[Word]) {
        self.0.push((operands.len() as Word + 1) << 16 | opcode as Word);
        self.0.extend(operands);
    }
}

/// The labels of an open construct.
enum Construct {
    /// `then_end` is the block that the first arm ended in.
    If {
        otherwise: Word,
        merge: Word,
        then_end: Word,
    },
    Loop {
        header: Word,
        latch: Word,
        merge: Word,
        again: Id,
    },
}

struct Emitter<'a> {
    function: &'a Function,
    declarations: &'a Declarations,
    /// The declarations of `Void`, `Bool`, `Int` and `Float`.
    scalar_types: [Id; 4],
    /// The SPIR-V id of each value that has been named, or 0.
    names: Table<Word>,
    bound: Word,
    interface: Vec<Word>,
    decorations: Section,
    globals: Section,
    code: Section,
    open: Vec<Construct>,
    block: Word,
    /// The blocks that the phis at the start of this one choose between.
    predecessors: [Word; 2],
}

pub fn emit(
    mut function: Function,
    mut declarations: Declarations,
    model: ExecutionModel,
    features: Features,
) -> Vec<Word> {
    if features.fuses_legacy_products() {
        declarations.capabilities.push(Capability::FloatControls2);
        declarations.extensions.push("SPV_KHR_float_controls2");
    }
    let scalar_types = [Type::Void, Type::Bool, Type::Int, Type::Float]
        .map(|kind| declarations.of_type(&mut function, kind));
    let operands = vec![Operand::IdRef(scalar_types[0].number())];
    let signature = Declaration { opcode: Core::TypeFunction, kind: None, operands };
    let signature = declarations.shared(&mut function, signature);
    let mut emitter = Emitter {
        function: &function,
        declarations: &declarations,
        scalar_types,
        names: function.table(0),
        bound: MAIN + 1,
        interface: Vec::new(),
        decorations: Section::default(),
        globals: Section::default(),
        code: Section::default(),
        open: Vec::new(),
        block: 0,
        predecessors: [0; 2],
    };
    emitter.write_function(signature);
    emitter.forbid_contraction(features);
    emitter.into_module(model)
}

fn text(text: &str) -> Vec<Word> {
    Operand::from(text).assemble()
}

impl Emitter<'_> {
    fn fresh(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    /// The SPIR-V id of a value. A constant or a declaration is emitted when it is first named.
    fn name(&mut self, id: Id) -> Word {
        let instruction = &self.function[id];
        if instruction.op.is_annotation() {
            return self.name(instruction.args[0]);
        }
        if self.names[id] == 0 {
            self.names[id] = self.fresh();
            match instruction.op {
                Op::Constant(bits) => self.write_constant(id, bits),
                Op::Declared => self.write_global(id),
                _ => {}
            }
        }
        self.names[id]
    }

    fn type_name(&mut self, kind: Type) -> Word {
        self.name(match kind {
            Type::Void => self.scalar_types[0],
            Type::Bool => self.scalar_types[1],
            Type::Int => self.scalar_types[2],
            Type::Float => self.scalar_types[3],
            Type::Declared(id) => id,
        })
    }

    fn write_constant(&mut self, id: Id, bits: u32) {
        let kind = self.function[id].kind;
        let words = [self.type_name(kind), self.names[id], bits];
        match (kind, bits) {
            (Type::Bool, 0) => self.globals.add(Core::ConstantFalse, &words[..2]),
            (Type::Bool, _) => self.globals.add(Core::ConstantTrue, &words[..2]),
            _ => self.globals.add(Core::Constant, &words),
        }
    }

    fn write_global(&mut self, id: Id) {
        let global = &self.declarations.globals[&id];
        let words = self.operands(id, global);
        self.globals.add(global.opcode, &words);
        if global.opcode == Core::Variable {
            self.interface.push(self.names[id]);
        }
    }

    fn operands(&mut self, id: Id, declaration: &Declaration) -> Vec<Word> {
        let mut words = Vec::from_iter(declaration.kind.map(|kind| self.name(kind)));
        words.push(self.names[id]);
        for operand in &declaration.operands {
            match *operand {
                Operand::IdRef(number) => words.push(self.name(Id::new(number))),
                _ => operand.assemble_into(&mut words),
            }
        }
        words
    }

    fn write_function(&mut self, signature: Id) {
        let definition = [self.type_name(Type::Void), MAIN, NO_CONTROL, self.name(signature)];
        self.code.add(Core::Function, &definition);
        let first = self.fresh();
        self.label(first);
        let (function, mut in_header) = (self.function, false);
        for &id in function.body() {
            let op = function[id].op;
            if in_header && op != Op::LoopPhi {
                self.end_header();
            }
            in_header = matches!(op, Op::Loop | Op::LoopPhi);
            self.write_instruction(id);
        }
        self.code.add(Core::Return, &[]);
        self.code.add(Core::FunctionEnd, &[]);
    }

    fn write_instruction(&mut self, id: Id) {
        let instruction = &self.function[id];
        match instruction.op {
            op if op.is_annotation() => {}
            Op::If => {
                let [otherwise, merge] = [self.fresh(), self.fresh()];
                self.select(instruction.args[0], otherwise, merge);
                self.open.push(Construct::If { otherwise, merge, then_end: 0 });
            }
            Op::KillIf => {
                let merge = self.fresh();
                self.select(instruction.args[0], merge, merge);
                self.code.add(Core::Kill, &[]);
                self.label(merge);
            }
            Op::Loop => {
                let [header, latch, merge] = [(); 3].map(|()| self.fresh());
                self.predecessors = [self.block, latch];
                self.go(header, header);
                self.open.push(Construct::Loop {
                    header,
                    latch,
                    merge,
                    again: instruction.args[0],
                });
            }
            Op::Else | Op::EndIf | Op::EndLoop => self.end_arm(instruction.op),
            Op::Phi | Op::LoopPhi => {
                let [a, b] = [0, 1].map(|n| self.name(instruction.args[n]));
                let (kind, [from_a, from_b]) =
                    (self.type_name(instruction.kind), self.predecessors);
                let words = [kind, self.name(id), a, from_a, b, from_b];
                self.code.add(Core::Phi, &words);
            }
            _ => self.write_operation(id),
        }
    }

    fn write_operation(&mut self, id: Id) {
        let instruction = &self.function[id];
        let mut words = Vec::from_iter(instruction.args.iter().map(|&arg| self.name(arg)));
        let opcode = match opcodes::of(instruction.op) {
            Opcode::Core(opcode, literal) => {
                literal.inspect(|&(place, word)| words.insert(place.into(), word));
                opcode
            }
            Opcode::Glsl(function) => {
                words.splice(0..0, [GLSL, function as Word]);
                Core::ExtInst
            }
        };
        if instruction.kind != Type::Void {
            words.splice(0..0, [self.type_name(instruction.kind), self.name(id)]);
        }
        self.code.add(opcode, &words);
    }

    fn label(&mut self, label: Word) {
        self.code.add(Core::Label, &[label]);
        self.block = label;
    }

    /// Ends this block with a branch to `target`, and starts `next`.
    fn go(&mut self, target: Word, next: Word) {
        self.code.add(Core::Branch, &[target]);
        self.label(next);
    }

    /// Starts a block that runs if `condition` holds.
    fn select(&mut self, condition: Id, otherwise: Word, merge: Word) {
        let (condition, then) = (self.name(condition), self.fresh());
        self.code.add(Core::SelectionMerge, &[merge, NO_CONTROL]);
        self.code.add(Core::BranchConditional, &[condition, then, otherwise]);
        self.label(then);
    }

    fn end_header(&mut self) {
        if let Some(&Construct::Loop { latch, merge, .. }) = self.open.last() {
            let start = self.fresh();
            self.code.add(Core::LoopMerge, &[merge, latch, NO_CONTROL]);
            self.go(start, start);
        }
    }

    fn end_arm(&mut self, op: Op) {
        match self.open.pop().expect("the builder closes only what it opened") {
            Construct::If { otherwise, merge, .. } if op == Op::Else => {
                self.open.push(Construct::If { otherwise, merge, then_end: self.block });
                self.go(merge, otherwise);
            }
            Construct::If { merge, then_end, .. } => {
                self.predecessors = [then_end, self.block];
                self.go(merge, merge);
            }
            Construct::Loop { header, latch, merge, again } => {
                self.go(latch, latch);
                let again = self.name(again);
                self.code.add(Core::BranchConditional, &[again, header, merge]);
                self.label(merge);
            }
        }
    }

    /// The guest rounds after every operation.
    fn forbid_contraction(&mut self, features: Features) {
        let (function, precise) = (self.function, self.function.precise_values());
        let is_sparse = features.fast_math() || features.sparse_no_contraction();
        for &id in function.body().iter().filter(|&&id| !is_sparse || precise[id]) {
            let decoration: &[Word] = match function[id].op {
                // A mode that does not allow contraction forbids it too.
                Op::Fma if features.fuses_legacy_products() => {
                    &[Decoration::FPFastMathMode as Word, FPFastMathMode::NSZ.bits()]
                }
                Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Fma => {
                    &[Decoration::NoContraction as Word]
                }
                _ => continue,
            };
            self.decorations.add(Core::Decorate, &[&[self.names[id]], decoration].concat());
        }
    }

    fn into_module(mut self, model: ExecutionModel) -> Vec<Word> {
        let declarations = self.declarations;
        for &variable in &declarations.kept {
            self.name(variable);
        }
        for (id, decoration) in &declarations.decorations {
            if self.names[*id] != 0 {
                let words = self.operands(*id, decoration);
                self.decorations.add(decoration.opcode, &words);
            }
        }
        let mut head = Section(vec![MAGIC_NUMBER, VERSION_1_5, 0, self.bound, 0]);
        for &capability in [Capability::Shader].iter().chain(&declarations.capabilities) {
            head.add(Core::Capability, &[capability as Word]);
        }
        declarations.extensions.iter().for_each(|name| head.add(Core::Extension, &text(name)));
        head.add(Core::ExtInstImport, &[vec![GLSL], text("GLSL.std.450")].concat());
        head.add(
            Core::MemoryModel,
            &[AddressingModel::Logical as Word, MemoryModel::GLSL450 as Word],
        );
        head.add(
            Core::EntryPoint,
            &[vec![model as Word, MAIN], text("main"), self.interface].concat(),
        );
        for &(mode, argument) in &declarations.modes {
            let words = Vec::from_iter([MAIN, mode as Word].into_iter().chain(argument));
            head.add(Core::ExecutionMode, &words);
        }
        [head.0, self.decorations.0, self.globals.0, self.code.0].concat()
    }
}

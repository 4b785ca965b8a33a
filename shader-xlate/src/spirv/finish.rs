//! From the built parts to the words of a module, without what nothing needs.

use rspirv::binary::{Assemble, Disassemble};
use rspirv::dr::{Block, Function, Instruction, Module, ModuleHeader, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, FunctionControl, MemoryModel, Op,
    StorageClass, Word,
};

use super::{Builder, GLSL, MAX_EMITTED, Parts, id_ref, ids};
use crate::ShaderError;

impl Builder {
    /// Assembles the module.
    pub fn finish(self, model: ExecutionModel) -> Result<Vec<u32>, ShaderError> {
        self.require(Capability::Shader);
        self.effect(Op::Return, None, Vec::new());
        let void = self.global(Op::TypeVoid, None, Vec::new());
        let signature = self.global(Op::TypeFunction, None, ids([void]));
        let start = self.first_block();
        let mut parts = self.0.into_inner();
        if parts.is_full() {
            return Err(ShaderError::TooLarge { what: "host instructions", limit: MAX_EMITTED });
        }
        let main = parts.id();
        let operands = vec![FunctionControl::NONE.into(), id_ref(signature)];
        let definition = Instruction::new(Op::Function, Some(void), Some(main), operands);
        parts.body.splice(0..0, [definition].into_iter().chain(start));
        parts.prune();
        parts.forbid_contraction();
        Ok(parts.into_module(model, main).assemble())
    }

    /// The function's first label and its variables.
    fn first_block(&self) -> Vec<Instruction> {
        let label = Instruction::new(Op::Label, None, Some(self.0.borrow_mut().id()), Vec::new());
        let locals: Vec<_> = self.0.borrow().locals.iter().map(|l| (l.pointer, l.kind)).collect();
        let variables = locals.into_iter().map(|(pointer, kind)| {
            let class = StorageClass::Function;
            let kind = self.pointer_type(class, kind);
            Instruction::new(Op::Variable, Some(kind), Some(pointer), vec![class.into()])
        });
        [label].into_iter().chain(variables).collect()
    }
}

fn first_id(instruction: &Instruction) -> Option<Word> {
    instruction.operands.first().and_then(Operand::id_ref_any)
}

impl Parts {
    /// Drops the instructions on which no effect depends.
    fn prune(&mut self) {
        let id_count = (GLSL + self.ids + 1) as usize;
        let mut is_local = vec![false; id_count];
        self.locals.iter().for_each(|local| is_local[local.pointer as usize] = true);
        // The id whose use keeps an instruction; none if it is kept anyway.
        let owner = |instruction: &Instruction| match instruction.class.opcode {
            Op::Store => first_id(instruction).filter(|&pointer| is_local[pointer as usize]),
            Op::Function | Op::Label | Op::AtomicAnd | Op::AtomicOr => None,
            // The stages' interfaces must match, whatever each uses.
            Op::Variable if instruction.operands[0] == StorageClass::Input.into() => None,
            _ => instruction.result_id,
        };

        let mut owned: Vec<Vec<&Instruction>> = vec![Vec::new(); id_count];
        let mut pending = Vec::new();
        for instruction in self.globals.iter().chain(&self.body) {
            match owner(instruction) {
                Some(id) => owned[id as usize].push(instruction),
                None => pending.push(instruction),
            }
        }
        let mut used = vec![false; id_count];
        while let Some(instruction) = pending.pop() {
            let operands = instruction.operands.iter().filter_map(Operand::id_ref_any);
            for id in operands.chain(instruction.result_type).chain(instruction.result_id) {
                used[id as usize] = true;
                pending.append(&mut owned[id as usize]);
            }
        }

        let is_used = |id: Option<Word>| id.is_none_or(|id| used[id as usize]);
        self.globals.retain(|instruction| is_used(owner(instruction)));
        self.body.retain(|instruction| is_used(owner(instruction)));
        self.annotations.retain(|annotation| is_used(first_id(annotation)));
    }

    /// The guest rounds after every operation, and two shaders that compute a position in the
    /// same way must get the same bits.
    fn forbid_contraction(&mut self) {
        for instruction in &self.body {
            if let (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, Some(id)) =
                (instruction.class.opcode, instruction.result_id)
            {
                let operands = vec![id_ref(id), Decoration::NoContraction.into()];
                self.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
            }
        }
    }

    fn into_module(self, model: ExecutionModel, main: Word) -> Module {
        let plain = |op, operands| Instruction::new(op, None, None, operands);
        let variables = self.globals.iter().filter(|global| global.class.opcode == Op::Variable);
        let mut entry = vec![model.into(), id_ref(main), "main".into()];
        entry.extend(ids(variables.filter_map(|variable| variable.result_id)));
        let modes = self.modes.iter().map(|&(mode, argument)| {
            let operands = [id_ref(main), mode.into()].into_iter().chain(argument.map(Into::into));
            plain(Op::ExecutionMode, operands.collect())
        });
        let mut header = ModuleHeader::new(GLSL + self.ids + 1);
        header.set_version(1, 5);
        let glsl =
            Instruction::new(Op::ExtInstImport, None, Some(GLSL), vec!["GLSL.std.450".into()]);
        let memory_model = vec![AddressingModel::Logical.into(), MemoryModel::GLSL450.into()];
        Module {
            header: Some(header),
            capabilities: self
                .capabilities
                .iter()
                .map(|&c| plain(Op::Capability, vec![c.into()]))
                .collect(),
            ext_inst_imports: vec![glsl],
            memory_model: Some(plain(Op::MemoryModel, memory_model)),
            entry_points: vec![plain(Op::EntryPoint, entry)],
            execution_modes: modes.collect(),
            annotations: self.annotations,
            types_global_values: self.globals,
            functions: vec![function(self.body)],
            ..Module::default()
        }
    }
}

fn function(body: Vec<Instruction>) -> Function {
    let end = Some(Instruction::new(Op::FunctionEnd, None, None, Vec::new()));
    let mut function = Function { end, ..Function::default() };
    for instruction in body {
        match (instruction.class.opcode, function.blocks.last_mut()) {
            (Op::Label, _) => {
                function.blocks.push(Block { label: Some(instruction), instructions: Vec::new() });
            }
            (_, Some(block)) => block.instructions.push(instruction),
            (_, None) => function.def = Some(instruction),
        }
    }
    function
}

/// A SPIR-V module as text, or why it cannot be read.
pub fn disassemble_spirv(words: &[u32]) -> Result<String, String> {
    let module = rspirv::dr::load_words(words).map_err(|error| error.to_string())?;
    Ok(module.disassemble())
}

//! One pass over a program, to find what it reads and writes.

use std::ops::RangeInclusive;

use smallvec::{Array, SmallVec};
use xenos_emu_gpu::types::ShaderStage;

use crate::ShaderError;
use crate::microcode::{
    Addressing, Alu, Condition, Destination, Export, Flow, Instruction, Lanes, Operation, Program,
    Register, ScalarOp, Source, Storage, TextureOp, VectorOp,
};
use crate::reachable::certain_targets;
use crate::texture_binding::{MAX_TEXTURES, TextureBinding};

/// What a shader reads and writes, on any path.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// A bit for each float constant that is read by its number.
    pub floats: [u64; 4],
    /// The lowest and the highest constant from which relative addressing counts.
    pub relative_floats: Option<RangeInclusive<u8>>,
    pub flow_constants: bool,
    /// These two lie in line, since every draw reads them.
    pub vertex_slots: SmallVec<[u8; 16]>,
    pub textures: SmallVec<[TextureBinding; 8]>,
    /// One more than the highest register number that an instruction names.
    pub registers: u8,
    pub relative_registers: bool,
    /// A bit for each register whose value at the start may be read.
    pub inputs: u64,
    pub interpolators: u16,
    pub misc: Lanes,
    pub colors: u8,
    pub depth: bool,
    pub kills: bool,
    /// The colour targets that every pixel writes.
    pub certain_colors: u8,
    pub measures_textures: bool,
    /// A bit for each `eM` that is written.
    pub export_elements: u8,
    /// The constants that may describe the stream of a memory export.
    pub stream_constants: SmallVec<[u8; 8]>,
}

impl Usage {
    pub fn of(stage: ShaderStage, program: &Program) -> Result<Self, ShaderError> {
        let mut walk =
            Walk { stage, usage: Self::default(), written: [0; 64], computed_stream: false };
        let mut straight = true;
        for step in &program.flow {
            straight &= step.target().is_none();
            walk.usage.flow_constants |= reads_flow_constant(step);
            let always = matches!(step, Flow::Exec(exec) if exec.condition == Condition::Always);
            for instruction in step.instructions() {
                walk.visit(instruction, straight && always && instruction.predicate.is_none());
            }
        }
        let Walk { mut usage, computed_stream, .. } = walk;
        usage.certain_colors = certain_targets(program);
        if usage.textures.len() > MAX_TEXTURES {
            return Err(ShaderError::TooLarge { what: "texture bindings", limit: MAX_TEXTURES });
        }
        if usage.export_elements == 0 {
            usage.stream_constants.clear();
        } else if computed_stream {
            let is_read = |index: &u8| {
                usage.relative_floats.is_some()
                    || usage.floats[usize::from(index / 64)] >> (index % 64) & 1 != 0
            };
            usage.stream_constants = (0..=255).filter(is_read).collect();
        }
        Ok(usage)
    }
}

fn reads_flow_constant(step: &Flow) -> bool {
    match step {
        Flow::Exec(exec) => matches!(exec.condition, Condition::Bool(..)),
        Flow::Call(condition, _) | Flow::Jump(condition, _) => {
            matches!(condition, Condition::Bool(..))
        }
        Flow::LoopStart { .. } | Flow::LoopEnd { .. } => true,
        Flow::Nop | Flow::Return | Flow::Alloc(_) => false,
    }
}

fn add_once<A: Array<Item: PartialEq>>(list: &mut SmallVec<A>, item: A::Item) {
    if !list.contains(&item) {
        list.push(item);
    }
}

struct Walk {
    stage: ShaderStage,
    usage: Usage,
    /// The components of each register that every path has written by now.
    written: [u8; 64],
    /// Whether `eA` is made in some way other than the compiler's `mad`.
    computed_stream: bool,
}

impl Walk {
    /// `certain` says that the instruction runs before all that follow it, on every path.
    fn visit(&mut self, instruction: &Instruction, certain: bool) {
        match &instruction.operation {
            Operation::Alu(alu) => self.visit_alu(alu, certain),
            Operation::Vertex(fetch) => {
                if let Some(address) = fetch.address {
                    self.read(address.register, [address.component]);
                    add_once(&mut self.usage.vertex_slots, address.slot);
                }
                self.write(fetch.result.register, fetch.result.written(), certain);
            }
            Operation::Texture(fetch) => {
                self.read(fetch.source, fetch.swizzle);
                if fetch.reads_texture() {
                    self.usage.measures_textures |= fetch.op != TextureOp::Sample
                        || fetch.unnormalized
                        || fetch.register_gradients
                        || fetch.offset != [0.0; 3];
                    add_once(&mut self.usage.textures, TextureBinding::of(self.stage, fetch));
                }
                self.write(fetch.result.register, fetch.result.written(), certain);
            }
        }
    }

    fn visit_alu(&mut self, alu: &Alu, certain: bool) {
        for source in alu.vector_sources() {
            self.read_source(source, alu.vector_source_lanes());
        }
        for source in alu.scalar_sources() {
            self.read_source(source, Lanes::ALL);
        }
        self.usage.kills |= self.stage == ShaderStage::Pixel
            && (matches!(alu.vector, VectorOp::Kill(_))
                || matches!(alu.scalar, ScalarOp::Kill(_) | ScalarOp::KillOne));
        for write in [alu.vector_write, alu.scalar_write] {
            match write.target {
                Destination::Register(register) => self.write(register, write.lanes, certain),
                Destination::Export(export) => {
                    self.export(alu, export, Lanes(write.lanes.0 | alu.zeros.0 | alu.ones.0));
                }
            }
        }
    }

    fn read_source(&mut self, source: &Source, lanes: Lanes) {
        match source.storage {
            Storage::Register(register) => {
                self.read(register, lanes.iter().map(|lane| source.swizzle[lane]));
            }
            Storage::Constant(index, Addressing::Absolute) => {
                self.usage.floats[usize::from(index / 64)] |= 1 << (index % 64);
            }
            Storage::Constant(base, _) => {
                let bases = self.usage.relative_floats.get_or_insert(base..=base);
                *bases = base.min(*bases.start())..=base.max(*bases.end());
            }
        }
    }

    fn name(&mut self, register: Register) {
        self.usage.registers = self.usage.registers.max(register.index + 1);
        self.usage.relative_registers |= register.relative;
    }

    fn read(&mut self, register: Register, components: impl IntoIterator<Item = u8>) {
        self.name(register);
        let read: Lanes = components.into_iter().map(usize::from).collect();
        if register.relative {
            self.usage.inputs = u64::MAX;
        } else if read.0 & !self.written[usize::from(register.index)] != 0 {
            self.usage.inputs |= 1 << register.index;
        }
    }

    fn write(&mut self, register: Register, lanes: Lanes, certain: bool) {
        if !lanes.is_empty() {
            self.name(register);
        }
        if certain && !register.relative {
            self.written[usize::from(register.index)] |= lanes.0;
        }
    }

    fn export(&mut self, alu: &Alu, export: Export, lanes: Lanes) {
        if lanes.is_empty() {
            return;
        }
        match export {
            Export::Interpolator(n) => self.usage.interpolators |= 1 << n,
            Export::Misc => self.usage.misc.0 |= lanes.0,
            Export::Color(n) => self.usage.colors |= 1 << n,
            Export::Depth => self.usage.depth |= lanes.has(0),
            Export::Data(n) => self.usage.export_elements |= 1 << n,
            Export::Address => match (alu.vector, alu.vector_sources().last().map(|s| s.storage)) {
                (VectorOp::MulAdd, Some(Storage::Constant(index, Addressing::Absolute))) => {
                    add_once(&mut self.usage.stream_constants, index);
                }
                _ => self.computed_stream = true,
            },
            Export::Position | Export::Unused(_) => {}
        }
    }
}

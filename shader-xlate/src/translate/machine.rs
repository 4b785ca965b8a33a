//! The state of one guest invocation, as shader variables.

use std::array;

use rspirv::spirv::Word;
use xenos_emu_gpu::types::ShaderStage;

use super::interface::Resources;
use crate::Shader;
use crate::abi::{BlockId, FACTOR_LIMIT, Features, TextureVariant};
use crate::builder::{Bool, Builder, Float, Uint, Variable};
use crate::microcode::{
    Addressing, Destination, Export, FetchResult, FetchSelect, Instruction, Operation, Register,
    Source, Storage,
};

/// The four components of a register.
pub type Vector<'b> = [Float<'b>; 4];

/// The part of a key that both stages have.
#[derive(Clone, Copy)]
pub struct Variant<'b> {
    pub features: Features,
    pub textures: &'b [TextureVariant],
    /// How many registers relative addressing can reach.
    pub registers: u8,
}

/// An export register.
pub struct Output<'b> {
    export: Export,
    pub lanes: [Variable<'b, f32>; 4],
    /// Whether anything has been written to it.
    pub written: Variable<'b, bool>,
}

/// What the last full vertex fetch left for the mini fetches after it.
pub struct VertexCursor<'b> {
    /// The fetch constant.
    pub constant: [Variable<'b, u32>; 2],
    /// Where the vertex starts in its buffer, in words.
    pub start: Variable<'b, u32>,
}

/// A guest invocation. Each unit's instructions are methods, in that unit's module.
pub struct Machine<'b> {
    pub builder: &'b Builder,
    pub resources: &'b Resources<'b>,
    pub shader: &'b Shader,
    pub variant: Variant<'b>,
    pub registers: Vec<[Variable<'b, f32>; 4]>,
    outputs: Vec<Output<'b>>,
    /// `ps`
    pub previous: Variable<'b, f32>,
    /// `p0`
    pub predicate: Variable<'b, bool>,
    /// `a0`
    pub address: Variable<'b, u32>,
    /// `aL`
    pub loop_index: Variable<'b, u32>,
    /// A killed pixel runs on to the end, since its neighbours take derivatives across it.
    pub killed: Variable<'b, bool>,
    /// Whether memory exports take effect here.
    pub may_export: Variable<'b, bool>,
    pub cursor: VertexCursor<'b>,
    /// In a pixel shader that needs it.
    pub host_pixel: [Uint<'b>; 2],
    /// The ids of the components of the interpolators.
    pub interpolated: Vec<Word>,
    /// The value of `setTexLOD`.
    pub lod: Variable<'b, f32>,
    /// The values of `setGradientH` and `setGradientV`.
    pub gradients: [[Variable<'b, f32>; 3]; 2],
}

impl<'b> Machine<'b> {
    /// An invocation with every register zero.
    pub fn new(
        builder: &'b Builder,
        resources: &'b Resources<'b>,
        shader: &'b Shader,
        variant: Variant<'b>,
    ) -> Self {
        let (float, word, flag) =
            (|| builder.variable(0.0), || builder.variable(0), || builder.variable(false));
        let mut outputs: Vec<Output> = Vec::new();
        for instruction in shader.program.instructions() {
            if let Operation::Alu(alu) = instruction.operation
                && let Destination::Export(export) = alu.vector_write.target
                && outputs.iter().all(|output| output.export != export)
            {
                outputs.push(Output {
                    export,
                    lanes: array::from_fn(|_| float()),
                    written: flag(),
                });
            }
        }
        let register_count = shader.usage.registers.max(variant.registers).clamp(1, 64);
        Self {
            builder,
            resources,
            shader,
            variant,
            registers: (0..register_count).map(|_| array::from_fn(|_| float())).collect(),
            outputs,
            previous: float(),
            predicate: flag(),
            address: word(),
            loop_index: word(),
            killed: flag(),
            may_export: flag(),
            cursor: VertexCursor { constant: [word(), word()], start: word() },
            host_pixel: [builder.constant(0); 2],
            interpolated: Vec::new(),
            lod: float(),
            gradients: array::from_fn(|_| array::from_fn(|_| float())),
        }
    }

    pub fn is_pixel(&self) -> bool {
        self.shader.stage() == ShaderStage::Pixel
    }

    pub fn zero(&self) -> Float<'b> {
        self.builder.constant(0.0)
    }

    /// An export register, if the program names it.
    pub fn output(&self, export: Export) -> Option<&Output<'b>> {
        self.outputs.iter().find(|output| output.export == export)
    }

    /// What has been exported to a register; zero at first.
    pub fn exported(&self, export: Export) -> Vector<'b> {
        self.output(export).map_or([self.zero(); 4], |output| output.lanes.map(Variable::get))
    }

    /// Runs instructions. A predicated one is computed in any case, so that it has derivatives.
    pub fn execute(&self, instructions: &[Instruction]) {
        for instruction in instructions.iter().take_while(|_| !self.builder.is_full()) {
            let guard = match instruction.predicate {
                Some(wanted) => self.predicate.get().is(wanted),
                None => self.builder.constant(true),
            };
            match &instruction.operation {
                Operation::Alu(alu) => self.alu(guard, alu),
                Operation::Vertex(fetch) => self.vertex_fetch(guard, fetch),
                Operation::Texture(fetch) => self.texture_instruction(guard, fetch),
            }
        }
    }

    /// Each register that `register` may mean, and when it does. Choosing among variables keeps
    /// them out of scratch memory, and makes a number out of range mean none.
    fn candidates(&self, register: Register) -> Vec<(Bool<'b>, [Variable<'b, f32>; 4])> {
        if !register.relative {
            let named = self.registers.get(usize::from(register.index));
            return Vec::from_iter(named.map(|&lanes| (self.builder.constant(true), lanes)));
        }
        let number = self.loop_index.get() + u32::from(register.index);
        (0u32..).zip(&self.registers).map(|(n, &lanes)| (number.eq(n), lanes)).collect()
    }

    pub fn read_register(&self, register: Register) -> Vector<'b> {
        self.candidates(register).into_iter().fold([self.zero(); 4], |others, (meant, lanes)| {
            array::from_fn(|lane| meant.select(lanes[lane].get(), others[lane]))
        })
    }

    fn read_constant(&self, index: u8, addressing: Addressing) -> Vector<'b> {
        let blocks = self.shader.float_blocks();
        let ids = [0, 1].map(|n| BlockId::Floats(self.shader.stage(), n));
        let displacement = match addressing {
            Addressing::Absolute => {
                let found =
                    blocks.iter().zip(ids).find_map(|(it, id)| Some((id, it.place(index)?)));
                let (id, place) = found.expect("a block holds each constant that is named");
                return self.resources.block(id).floats(16 * place);
            }
            Addressing::AddressRegister => self.address.get(),
            Addressing::LoopIndex => self.loop_index.get(),
        };
        // Whatever is out of range, below as above, reads the zeros that follow the last constant.
        let (number, split) =
            ((displacement + u32::from(index)).min(256), blocks[0].vectors() as u32);
        let [lower, upper] = ids.map(|id| self.resources.block_in_window(id));
        let upper = upper.skip(self.builder.constant(split.wrapping_neg()));
        let block = if split == 0 { upper } else { lower.or_else(number.lt(split), upper) };
        block.skip(number).floats(0)
    }

    pub fn read(&self, source: &Source) -> Vector<'b> {
        let stored = match source.storage {
            Storage::Register(register) => self.read_register(register),
            Storage::Constant(index, addressing) => {
                let is_clamped = self.variant.features.needs_clamped_constants(self.shader);
                let bounded = |it: Float<'b>| {
                    if is_clamped { it.within(-FACTOR_LIMIT, FACTOR_LIMIT) } else { it }
                };
                self.read_constant(index, addressing).map(bounded)
            }
        };
        source.swizzle.map(|component| {
            let value = stored[usize::from(component)];
            let value = if source.absolute { value.abs() } else { value };
            if source.negate { -value } else { value }
        })
    }

    /// Writes the components that are given, where `guard` holds.
    pub fn write(&self, guard: Bool<'b>, target: Destination, values: [Option<Float<'b>>; 4]) {
        if values.iter().all(Option::is_none) {
            return;
        }
        // A kill stops the memory exports that follow it, and not those before it.
        let guard = match target {
            Destination::Export(Export::Address | Export::Data(_)) => guard & !self.killed.get(),
            _ => guard,
        };
        let destinations = match target {
            Destination::Register(register) => self.candidates(register),
            Destination::Export(export) => Vec::from_iter(self.output(export).map(|output| {
                output.written.set(output.written.get() | guard);
                (guard, output.lanes)
            })),
        };
        for (meant, lanes) in destinations {
            for (lane, value) in lanes.into_iter().zip(values) {
                value.inspect(|&value| lane.set_if(guard & meant, value));
            }
        }
    }

    pub fn write_fetched(&self, guard: Bool<'b>, result: &FetchResult, fetched: Vector<'b>) {
        let values = result.select.map(|select| match select {
            FetchSelect::Component(component) => Some(fetched[usize::from(component)]),
            FetchSelect::Zero => Some(self.zero()),
            FetchSelect::One => Some(self.builder.constant(1.0)),
            FetchSelect::Keep => None,
        });
        self.write(guard, Destination::Register(result.register), values);
    }
}

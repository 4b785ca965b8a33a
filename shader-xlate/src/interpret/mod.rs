//! Runs a shader on the CPU, one invocation at a time.
//!
//! It bounds small draws for the recorder, and is the reference that translated shaders are tested
//! against, so it shares no arithmetic with the translator. It samples no textures and writes no
//! memory.

mod alu;
mod fetch;
mod inspect;

pub use inspect::{Attribute, InspectedVertex, inspect_vertex};
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::registers::{
    LoopConstant, RegisterFile, VertexFetch, VgtIndxOffset, VgtMaxVtxIndx, VgtMinVtxIndx,
};

use crate::Shader;
use crate::microcode::{
    Addressing, Condition, Destination, Export, Flow, INDEX_MASK, Instruction, Operation, Register,
    STACK_DEPTH, Source, Storage, VertexInstruction,
};

type Vector = [f32; 4];
/// Sees each vertex fetch, with the components that it read.
type FetchObserver<'a> = &'a mut dyn FnMut(&VertexInstruction, Vector);

/// Bounding a draw is worth no more instructions a vertex than this.
const POSITION_STEPS: usize = 2048;

/// What an invocation exported. Whatever it did not write is zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs {
    /// `oPos`
    pub position: Vector,
    /// `oPts.x`, if it was written.
    pub point_size: Option<f32>,
    /// `o0` to `o15`.
    pub interpolators: [Vector; 16],
    /// `oC0` to `oC3`.
    pub colors: [Vector; 4],
    /// `oDepth.x`
    pub depth: f32,
    /// Whether the pixel was killed, or the vertex has its kill flag.
    pub killed: bool,
    /// Whether it cut to a whole number what the GPU, which rounds such products toward zero, may
    /// find to be just under one.
    pub is_on_a_step: bool,
}

/// Why an invocation did not finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// It reached an instruction that needs a texture or its neighbours.
    #[error("the shader uses the texture unit")]
    Texture,
    /// It used up its steps.
    #[error("the shader runs for too long")]
    OutOfSteps,
}

/// Runs a vertex shader for a native `index`, to which it applies the offset and the limits.
/// Gives nothing if the shader samples a texture or runs for long.
pub fn run_vertex(
    shader: &Shader,
    registers: &RegisterFile,
    memory: &GuestMemory,
    index: u32,
) -> Option<Outputs> {
    let index = vertex_index(registers, index);
    run_with_inputs(shader, registers, memory, &[[index as f32, 0.0, 0.0, 0.0]])
}

/// The same for either stage, whose first registers hold `inputs`.
pub fn run_with_inputs(
    shader: &Shader,
    registers: &RegisterFile,
    memory: &GuestMemory,
    inputs: &[Vector],
) -> Option<Outputs> {
    Interpreter::new(shader, registers, memory, inputs)
        .run(POSITION_STEPS)
        .ok()
        .filter(|it| !it.is_on_a_step)
}

fn vertex_index(registers: &RegisterFile, index: u32) -> u32 {
    (index.wrapping_add(registers.get::<VgtIndxOffset>().indx_offset()) & INDEX_MASK)
        .max(registers.get::<VgtMinVtxIndx>().min_indx())
        .min(registers.get::<VgtMaxVtxIndx>().max_indx())
}

/// One of the sequencer's stacks. Pushing on a full one loses the oldest entry.
#[derive(Default)]
struct Stack<T>([T; STACK_DEPTH]);

impl<T: Copy + Default> Stack<T> {
    fn push(&mut self, entry: T) {
        self.0.rotate_right(1);
        self.0[0] = entry;
    }

    fn pop(&mut self) -> T {
        let top = std::mem::take(&mut self.0[0]);
        self.0.rotate_left(1);
        top
    }
}

#[derive(Clone, Copy, Default)]
struct Loop {
    left: u32,
    index: i32,
}

/// One invocation of a shader.
pub struct Interpreter<'a> {
    shader: &'a Shader,
    state: &'a RegisterFile,
    memory: &'a GuestMemory,
    registers: [Vector; 64],
    previous: f32,
    has_rounded_up: bool,
    predicate: bool,
    address: i32,
    loops: Stack<Loop>,
    callers: Stack<Option<usize>>,
    /// The buffer of the last full vertex fetch, and the word at which its vertex starts.
    cursor: (VertexFetch, i32),
    outputs: Outputs,
    on_fetch: Option<FetchObserver<'a>>,
}

impl<'a> Interpreter<'a> {
    /// An invocation whose first registers hold `inputs`, and the others zero.
    pub fn new(
        shader: &'a Shader,
        state: &'a RegisterFile,
        memory: &'a GuestMemory,
        inputs: &[Vector],
    ) -> Self {
        Self {
            shader,
            state,
            memory,
            registers: std::array::from_fn(|n| inputs.get(n).copied().unwrap_or_default()),
            previous: 0.0,
            has_rounded_up: false,
            predicate: false,
            address: 0,
            loops: Stack::default(),
            callers: Stack::default(),
            cursor: Default::default(),
            outputs: Outputs::default(),
            on_fetch: None,
        }
    }

    /// Runs to the end, in at most `steps` instructions of all kinds.
    pub fn run(mut self, mut steps: usize) -> Result<Outputs, Stop> {
        let mut place = 0;
        while let Some(step) = self.shader.program.flow.get(place) {
            steps = steps.checked_sub(1 + step.instructions().len()).ok_or(Stop::OutOfSteps)?;
            place = self.step(step, place + 1)?.unwrap_or(place + 1);
        }
        Ok(self.outputs)
    }

    /// Gives the place to go to, if that is not `next`.
    fn step(&mut self, step: &Flow, next: usize) -> Result<Option<usize>, Stop> {
        let control = |n: u8| LoopConstant::from(self.state.loop_constants()[usize::from(n)]);
        Ok(match *step {
            Flow::Exec(ref exec) if self.holds(exec.condition) => {
                exec.instructions.iter().try_for_each(|instruction| self.execute(instruction))?;
                exec.ends.then_some(self.shader.program.flow.len())
            }
            Flow::LoopStart { constant, skip, .. } if control(constant).count() == 0 => Some(skip),
            Flow::LoopStart { constant, keeps_index, .. } => {
                let control = control(constant);
                let index = if keeps_index { self.loop_index() } else { control.start() as i32 };
                self.loops.push(Loop { left: control.count(), index });
                None
            }
            Flow::LoopEnd { constant, breaks, body } => {
                let (step, Loop { left, index }) = (control(constant).step(), self.loops.pop());
                (left > 1 && breaks != Some(self.predicate)).then(|| {
                    self.loops.push(Loop { left: left - 1, index: index.wrapping_add(step) });
                    body
                })
            }
            Flow::Call(condition, target) if self.holds(condition) => {
                self.callers.push(Some(next));
                Some(target)
            }
            Flow::Return => self.callers.pop(),
            Flow::Jump(condition, target) if self.holds(condition) => Some(target),
            _ => None,
        })
    }

    fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Always => true,
            Condition::Predicate(wanted) => self.predicate == wanted,
            Condition::Bool(n, wanted) => {
                (self.state.bool_constants()[usize::from(n / 32)] >> (n % 32) & 1 != 0) == wanted
            }
        }
    }

    fn execute(&mut self, instruction: &Instruction) -> Result<(), Stop> {
        match &instruction.operation {
            _ if instruction.predicate == Some(!self.predicate) => {}
            Operation::Alu(alu) => self.alu(alu),
            Operation::Vertex(fetch) => self.vertex_fetch(fetch),
            Operation::Texture(fetch) if fetch.result.takes_data() => return Err(Stop::Texture),
            Operation::Texture(fetch) => self.write_fetched(&fetch.result, [0.0; 4]),
        }
        Ok(())
    }

    fn loop_index(&self) -> i32 {
        self.loops.0[0].index
    }

    /// Which register is meant; none if relative addressing leaves the shader's own.
    fn locate(&self, register: Register) -> Option<usize> {
        if !register.relative {
            return Some(register.index.into());
        }
        let number = u8::try_from(self.loop_index().wrapping_add(register.index.into())).ok()?;
        (number < self.shader.relative_reach(self.state)).then_some(number.into())
    }

    fn read_register(&self, register: Register) -> Vector {
        self.locate(register).map_or([0.0; 4], |n| self.registers[n])
    }

    fn read(&self, source: &Source) -> Vector {
        let stored = match source.storage {
            Storage::Register(register) => self.read_register(register),
            Storage::Constant(index, addressing) => {
                let number = i32::from(index).wrapping_add(match addressing {
                    Addressing::Absolute => 0,
                    Addressing::AddressRegister => self.address,
                    Addressing::LoopIndex => self.loop_index(),
                });
                let constants = self.state.float_constants(self.shader.stage());
                constants.get(number as usize).map_or([0.0; 4], |bits| bits.map(f32::from_bits))
            }
        };
        const SIGN: u32 = 1 << 31;
        let (cleared, flipped) =
            (SIGN * u32::from(source.absolute), SIGN * u32::from(source.negate));
        let values = stored.map(f32::to_bits).map(|bits| {
            let flushed = if bits & f32::INFINITY.to_bits() == 0 { bits & SIGN } else { bits };
            f32::from_bits(flushed & !cleared ^ flipped)
        });
        source.swizzle.map(|component| values[usize::from(component % 4)])
    }

    fn write(&mut self, target: Destination, lane: usize, value: f32) {
        let outputs = &mut self.outputs;
        match (target, lane) {
            (Destination::Register(register), _) => {
                if let Some(n) = self.locate(register) {
                    self.registers[n][lane] = value;
                }
            }
            (Destination::Export(Export::Position), _) => outputs.position[lane] = value,
            (Destination::Export(Export::Interpolator(n)), _) => {
                outputs.interpolators[usize::from(n)][lane] = value;
            }
            (Destination::Export(Export::Color(n)), _) => {
                outputs.colors[usize::from(n)][lane] = value
            }
            (Destination::Export(Export::Depth), 0) => outputs.depth = value,
            (Destination::Export(Export::Misc), 0) => outputs.point_size = Some(value),
            (Destination::Export(Export::Misc), 2) => outputs.killed = value.abs().to_bits() != 0,
            (Destination::Export(_), _) => {}
        }
    }
}

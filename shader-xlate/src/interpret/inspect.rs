//! One vertex with what its shader fetched, for tools.

use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::registers::RegisterFile;

use super::{Interpreter, Outputs, Stop, Vector, vertex_index};
use crate::Shader;
use crate::microcode::VertexInstruction;

/// Far more instructions than a title runs for a vertex.
const STEPS: usize = 1 << 16;

/// What a vertex shader did for one index.
pub struct InspectedVertex {
    /// The index after the offset and the limits.
    pub index: u32,
    /// Each vertex fetch that it ran, in order.
    pub attributes: Vec<Attribute>,
    /// What it exported, if it came to its end.
    pub outputs: Result<Outputs, Stop>,
}

/// What one vertex fetch read.
pub struct Attribute {
    /// The fetch constant.
    pub slot: u8,
    /// Words from the start of the vertex.
    pub offset: i32,
    /// Each component of its format, before the swizzle.
    pub values: Vec<f32>,
}

/// Runs a vertex shader for a native `index`.
pub fn inspect_vertex(
    shader: &Shader,
    registers: &RegisterFile,
    memory: &GuestMemory,
    index: u32,
) -> InspectedVertex {
    let index = vertex_index(registers, index);
    let (mut attributes, mut slot) = (Vec::new(), 0);
    let mut keep = |fetch: &VertexInstruction, values: Vector| {
        slot = fetch.address.map_or(slot, |address| address.slot);
        let values = values[..fetch.layout().map_or(0, |layout| layout.components())].to_vec();
        attributes.push(Attribute { slot, offset: fetch.offset, values });
    };
    let interpreter = Interpreter::new(shader, registers, memory, &[[index as f32, 0.0, 0.0, 0.0]]);
    let outputs = Interpreter { on_fetch: Some(&mut keep), ..interpreter }.run(STEPS);
    InspectedVertex { index, attributes, outputs }
}

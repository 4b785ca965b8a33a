//! The positions of a few vertices, which are run on the CPU. Passes and resolves have the same ones
//! in every frame.

use std::convert::Infallible;
use std::hash::BuildHasher;

use arrayvec::ArrayVec;
use foldhash::fast::FixedState;
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::registers::{RegisterFile, index};
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::{Shader, run_vertex};

use crate::memo::{MemoControl, MemoKind};

/// Two triangles as a list.
pub(super) const MAX_VERTICES: usize = 6;
/// Enough for a few constants, and a buffer that holds just these vertices.
const MAX_INPUT_WORDS: usize = 96;
const SETS: usize = 64;
const WAYS: usize = 4;
/// Those that the interpreter reads, beside constants.
const REGISTERS: [u32; 4] = [
    index::VGT_INDX_OFFSET,
    index::VGT_MIN_VTX_INDX,
    index::VGT_MAX_VTX_INDX,
    index::SQ_PROGRAM_CNTL,
];

/// All that a run reads.
type RunInputs = ArrayVec<u32, MAX_INPUT_WORDS>;

/// A vertex shader on at most [`MAX_VERTICES`] indices.
#[derive(Clone, Copy)]
pub(crate) struct VertexRun<'a> {
    pub shader: &'a Shader,
    pub registers: &'a RegisterFile,
    pub memory: &'a GuestMemory,
    pub indices: &'a [u32],
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Positions {
    /// As bits, so that a NaN equals itself.
    bits: [[u32; 4]; MAX_VERTICES],
    pub is_any_killed: bool,
}

impl Positions {
    pub fn get(&self, vertex: usize) -> [f32; 4] {
        self.bits[vertex].map(f32::from_bits)
    }
}

impl VertexRun<'_> {
    /// `None` if the interpreter cannot tell.
    pub fn positions(self) -> Option<Positions> {
        let mut positions = Positions::default();
        for (bits, &index) in positions.bits.iter_mut().zip(self.indices) {
            let vertex = run_vertex(self.shader, self.registers, self.memory, index)?;
            *bits = vertex.position.map(f32::to_bits);
            positions.is_any_killed |= vertex.killed;
        }
        Some(positions)
    }

    /// `None` if they are too many to be worth comparing.
    fn inputs(self) -> Option<RunInputs> {
        let Self { shader, registers, memory, indices } = self;
        if shader.reads_flow_constants() {
            return None;
        }
        let (mut inputs, hash) = (RunInputs::new(), shader.program_hash());
        inputs.extend([hash as u32, (hash >> 32) as u32, indices.len() as u32]);
        inputs.extend(REGISTERS.map(|register| registers.word(register)));
        inputs.try_extend_from_slice(indices).ok()?;
        let floats = registers.padded_float_constants(ShaderStage::Vertex);
        for run in shader.float_blocks().iter().flat_map(|block| block.runs()) {
            inputs.try_extend_from_slice(floats[run].as_flattened()).ok()?;
        }
        for &slot in shader.vertex_slots() {
            // Without its address, since Direct3D takes a new place for each draw's vertices.
            let (buffer, mut words) = (registers.vertex_fetch(slot.into()), [0; MAX_INPUT_WORDS]);
            let words = words.get_mut(..buffer.size_words() as usize)?;
            if buffer.range().len() as usize != size_of_val(words) {
                return None;
            }
            memory.read(buffer.address(), bytemuck::cast_slice_mut(words));
            inputs.try_push(buffer.0[1]).ok()?;
            inputs.try_extend_from_slice(words).ok()?;
        }
        Some(inputs)
    }
}

#[derive(Clone, Default)]
struct KnownRun {
    inputs: RunInputs,
    positions: Option<Positions>,
}

/// The latest runs.
pub(crate) struct KnownPositions {
    /// The newest of each set comes first.
    sets: Box<[[KnownRun; WAYS]]>,
}

impl Default for KnownPositions {
    fn default() -> Self {
        Self { sets: vec![Default::default(); SETS].into() }
    }
}

impl KnownPositions {
    /// [`VertexRun::positions`].
    pub fn of(&mut self, memos: &mut MemoControl, run: VertexRun<'_>) -> Option<Positions> {
        let Some(inputs) = run.inputs() else { return run.positions() };
        let set = &mut self.sets[FixedState::default().hash_one(&inputs) as usize % SETS];
        let held = set.iter().find(|it| it.inputs == inputs).map(|it| it.positions);
        let Ok(positions) =
            MemoKind::Positions.get(memos, held, |_| Ok::<_, Infallible>(run.positions()));
        // A guest that wrote its vertices meanwhile must spoil no later draw.
        if held.is_none() && run.inputs().as_ref() == Some(&inputs) {
            set.rotate_right(1);
            set[0] = KnownRun { inputs, positions };
        }
        positions
    }
}

#[cfg(test)]
mod tests {
    use xenos_tools::assemble;
    use xenos_tools::prelude::*;

    use super::*;

    #[test]
    fn a_run_is_known_again_only_if_all_that_it_reads_is_the_same() {
        let parse = |text: &str| {
            Shader::parse(ShaderStage::Vertex, &assemble(text).unwrap().words).unwrap()
        };
        let (memory, mut guest) = (GuestMemory::allocate().unwrap(), Guest::new(8, 8));
        let write = |address, x: f32| memory.write(address, &x.to_be_bytes().repeat(2));
        let (mut known, mut memos) = (KnownPositions::default(), MemoControl::default());
        // Gives the hits and the misses so far.
        let mut check = |guest: &Guest, shader: &str, indices: &[u32]| {
            let (shader, registers) = (&parse(shader), guest.registers());
            let run = VertexRun { shader, registers, memory: &memory, indices };
            assert!(run.positions().is_some() && known.of(&mut memos, run) == run.positions());
            memos.counts[MemoKind::Positions as usize]
        };
        guest.place([0, 0, 8, 8], 0.5);
        for address in [0x1000, 0x2000] {
            write(address + 8, 1.0);
            guest.bind_vertices(95, address, 32);
            check(&guest, QUAD_VS, &[0, 1]);
        }
        assert_eq!(check(&guest, QUAD_VS, &[1, 0]), [1, 2]);
        check(&guest, &QUAD_VS.replace("c0.zw", "c0.wz"), &[1, 0]);
        write(0x2008, 2.0);
        check(&guest, QUAD_VS, &[1, 0]);
        guest.vs_constants(1, &[[0.25; 4]]);
        check(&guest, QUAD_VS, &[1, 0]);
        guest.set(VgtIndxOffset::new().with_indx_offset(1));
        assert_eq!(check(&guest, QUAD_VS, &[1, 0]), [1, 6]);
    }
}

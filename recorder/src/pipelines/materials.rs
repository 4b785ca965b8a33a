//! The short way to a pipeline: from a draw's shaders and their state, without the keys of its parts.

use ahash::AHashMap;
use xenos_emu_gpu::registers::{Group, RegisterFile, index};
use xenos_shader_xlate::abi::{Expansion, MAX_TEXTURES, PrimitiveClass, TextureVariant};

use super::{KeyContext, PipelineId};
use crate::edram::TargetWrites;
use crate::memo::{Key, Table, pair};

/// The table starts again when it holds this many. Many states can come to one pipeline.
const MAX_STATES: usize = 1 << 16;
/// Numbers go on rising when the table starts again, since the last one is still in use.
const STATE_BITS: u32 = 20;
/// The most textures in a material's vertex shader, and in its pixel shader.
const TEXTURES: [usize; 2] = [2, 10];

/// Those of [`Group::Program`] that a key reads. They come with the shaders.
const PROGRAM: [u32; 3] =
    [index::SQ_PROGRAM_CNTL, index::SQ_CONTEXT_MISC, index::SQ_INTERPOLATOR_CNTL];
/// The registers of every other group that a key reads.
const STATE: [u32; Group::count(KeyContext::STATE_READS)] = Group::list(KeyContext::STATE_READS);

/// Stands for all that a pipeline takes from outside its shaders, their registers, their textures
/// and its primitive. It has [`STATE_BITS`] bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StateId(u32);

#[derive(PartialEq, Eq, Hash)]
struct State {
    registers: [u32; STATE.len()],
    /// The [`TargetWrites`].
    writes: [u32; 3],
}

/// All that a pipeline is derived from.
#[derive(Clone, Copy)]
pub(crate) struct Material(Key<7>);

impl Material {
    /// Each stage has `counts` of `variants`, and zeros after them. `None` if those are too many.
    #[inline(always)]
    pub fn new(
        hashes: [u64; 2],
        registers: &RegisterFile,
        (state, class, expansion): (StateId, PrimitiveClass, Expansion),
        [vertex, pixel]: [&[TextureVariant; MAX_TEXTURES]; 2],
        counts: [usize; 2],
    ) -> Option<Self> {
        let [control, context, interpolators] = PROGRAM.map(|index| registers.word(index));
        let word = |variants: &[TextureVariant], n: usize| {
            bytemuck::cast::<_, u32>([variants[2 * n], variants[2 * n + 1]])
        };
        if counts[0] > TEXTURES[0] || counts[1] > TEXTURES[1] {
            return None;
        }
        Some(Self([
            hashes[0],
            hashes[1],
            pair(control, context),
            pair(interpolators, ((class as u32) << 8 | expansion as u32) << STATE_BITS | state.0),
            pair(word(pixel, 0), word(pixel, 1)),
            pair(word(pixel, 2), word(pixel, 3)),
            pair(word(pixel, 4), word(vertex, 0)),
        ]))
    }
}

#[derive(Default)]
pub(crate) struct Materials {
    states: AHashMap<State, StateId>,
    last_state: u32,
    pipelines: Table<7, PipelineId>,
}

impl Materials {
    #[inline(never)]
    pub fn state(&mut self, registers: &RegisterFile, writes: TargetWrites) -> StateId {
        if self.states.len() == MAX_STATES {
            *self = Self { last_state: self.last_state, ..Self::default() };
        }
        let (registers, writes) =
            (STATE.map(|index| registers.word(index)), bytemuck::cast(writes));
        let state = State { registers, writes };
        *self.states.entry(state).or_insert_with(|| {
            self.last_state = (self.last_state + 1) % (1 << STATE_BITS);
            StateId(self.last_state)
        })
    }

    #[inline(always)]
    pub(super) fn get(&self, material: Material) -> Option<PipelineId> {
        self.pipelines.get(material.0)
    }

    pub(super) fn insert(&mut self, material: Material, pipeline: PipelineId) {
        if self.pipelines.is_full() {
            self.forget_pipelines();
        }
        self.pipelines.insert(material.0, pipeline);
    }

    pub(super) fn forget_pipelines(&mut self) {
        self.pipelines = Table::default();
    }
}

//! The blocks of constants that shaders read, each written again only when its inputs change.
//!
//! Blocks go one after another into a window of a mapped ring. A draw names its blocks in the push
//! constants, so a descriptor is bound only when the window moves on.

use xenos_emu_gpu::prefetch::prefetch;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::state::{GpuState, Group};
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::abi::{
    DrawParameters, FlowConstants, MAX_TEXTURES, StageBlocks, SystemConstants, TextureParameters,
    WINDOW_VECTORS,
};
use xenos_submitter::{BufferRange, Memory, Ring, vk};

use super::shaders::{Program, Programs};
use super::stage_textures::StageTextures;
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::{MemoKind, Versioned};
use crate::resources::Resources;

const RING_BYTES: u64 = 32 << 20;
const VECTOR_BYTES: usize = 16;
const WINDOW_BYTES: usize = WINDOW_VECTORS as usize * VECTOR_BYTES;
/// The largest that `minUniformBufferOffsetAlignment` may be.
const WINDOW_ALIGNMENT: u64 = 256;
/// The most that one draw writes: for each stage 256 floats, 96 vertex buffers and its textures.
const MAX_DRAW_BYTES: usize = 2
    * (256 * 16 + 96 * 8 + MAX_TEXTURES * size_of::<TextureParameters>())
    + size_of::<FlowConstants>()
    + size_of::<SystemConstants>();

/// Where a block lies in the window, and what it was made from.
#[derive(Clone, Copy, Default)]
struct Block<K> {
    made_from: Option<K>,
    start: usize,
}

#[derive(Clone, Copy, Default)]
struct StageMemory {
    /// From the mask of the constants that it holds, which many shaders share.
    floats: Block<[u64; 4]>,
    textures: Block<u64>,
}

#[derive(Default)]
struct Blocks {
    stages: [StageMemory; 2],
    flow: Block<u64>,
    system: Block<u64>,
}

struct Window {
    ring: Ring,
    offset: u64,
    used: usize,
}

pub(super) struct Constants {
    window: Window,
    blocks: Blocks,
}

impl Window {
    /// The ring is too large to stay in the cache, and a store to a line first reads it.
    #[inline(always)]
    fn prefetch_ahead(&mut self) {
        let next = self.ring.bytes(self.offset + self.used as u64, 0).as_ptr();
        (16..22).for_each(|line| prefetch(next.wrapping_add(64 * line)));
    }

    /// Takes `len` bytes for `fill` to write, and returns their start.
    #[inline(always)]
    fn append(&mut self, gpu: &mut Gpu, len: usize, fill: impl FnOnce(&mut [u8])) -> usize {
        let start = self.used;
        fill(self.ring.bytes(self.offset + start as u64, len));
        self.used += len.next_multiple_of(VECTOR_BYTES);
        gpu.stats.constant_bytes += len as u64;
        start
    }

    /// The start of `block` in vectors, once it holds what `fill` writes.
    #[inline(always)]
    fn place<K: PartialEq>(
        &mut self,
        gpu: &mut Gpu,
        block: &mut Block<K>,
        inputs: K,
        len: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> u32 {
        let holds = block.made_from.as_ref() == Some(&inputs);
        if len > 0 && !gpu.memos.reuses(MemoKind::Constants, holds) {
            let start = self.append(gpu, len, fill);
            if holds && gpu.memos.verifies(MemoKind::Constants) {
                self.verify(gpu, [block.start, start], len);
            }
            *block = Block { made_from: Some(inputs), start };
        }
        (block.start / VECTOR_BYTES) as u32
    }

    #[cold]
    fn verify(&mut self, gpu: &mut Gpu, [old, new]: [usize; 2], len: usize) {
        let bytes = self.ring.bytes(self.offset, WINDOW_BYTES);
        gpu.memos.derived(MemoKind::Constants, true, bytes[old..][..len] == bytes[new..][..len]);
    }
}

impl Constants {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        // Short scattered writes are slow to write-combined memory.
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER;
        let ring = Ring::new(&gpu.device, "constants", RING_BYTES, usage, Memory::Cached)?;
        Ok(Self {
            window: Window { ring, offset: 0, used: WINDOW_BYTES },
            blocks: Blocks::default(),
        })
    }

    /// What the dynamic uniform buffer's descriptor shows.
    pub fn descriptor_range(&self) -> BufferRange<'_> {
        self.window.ring.buffer().range(0, WINDOW_BYTES as u64)
    }

    #[inline]
    pub fn window_offset(&self) -> u32 {
        self.window.offset as u32
    }

    /// Moves to a new window unless any draw fits this one. It may end the open rendering.
    #[inline]
    pub fn make_room(&mut self, gpu: &mut Gpu) -> Result<()> {
        let window = &mut self.window;
        if window.used + MAX_DRAW_BYTES > WINDOW_BYTES {
            window.offset =
                window.ring.allocate(&mut gpu.encoder, WINDOW_BYTES as u64, WINDOW_ALIGNMENT)?;
            window.used = 0;
            self.blocks = Blocks::default();
        }
        Ok(())
    }

    /// Brings the blocks of a draw up to date, and says where they are.
    #[inline(always)]
    pub fn write(
        &mut self,
        resources: &mut Resources,
        state: &mut GpuState,
        Programs { vertex, pixel }: Programs<'_>,
        textures: &[StageTextures; 2],
        system: Versioned<'_, SystemConstants>,
    ) -> DrawParameters {
        self.window.prefetch_ahead();
        let (mut parameters, mut changed) = (DrawParameters::default(), false);
        let mut reads_flow = vertex.shader.reads_flow_constants();
        let stage = (ShaderStage::Vertex, vertex, &textures[0]);
        parameters.vertex = self.write_stage(resources, state, stage, &mut changed);
        if let Some(pixel) = pixel {
            let stage = (ShaderStage::Pixel, pixel, &textures[1]);
            parameters.pixel = self.write_stage(resources, state, stage, &mut changed);
            reads_flow |= pixel.shader.reads_flow_constants();
        }
        let (Self { window, blocks }, gpu) = (self, &mut resources.gpu);
        gpu.stats.draws_changing_constants += u64::from(changed);
        if reads_flow {
            let (epoch, len) = (state.epoch(Group::Flow), size_of::<FlowConstants>());
            parameters.flow = window.place(gpu, &mut blocks.flow, epoch, len, |bytes| {
                bytes.copy_from_slice(bytemuck::bytes_of(&FlowConstants::of(&state.registers)));
            });
        }
        let values = bytemuck::bytes_of(system.value);
        let copy = |bytes: &mut [u8]| bytes.copy_from_slice(values);
        parameters.system =
            window.place(gpu, &mut blocks.system, system.version, values.len(), copy);
        parameters
    }

    /// Sets `changed` if a float that the shader reads has changed since the stage last ran.
    #[inline(always)]
    fn write_stage(
        &mut self,
        Resources { gpu, textures: cache, .. }: &mut Resources,
        state: &mut GpuState,
        (stage, program, textures): (ShaderStage, &Program, &StageTextures),
        changed: &mut bool,
    ) -> StageBlocks {
        let (shader, window) = (&*program.shader, &mut self.window);
        let (held, mut blocks) = (&mut self.blocks.stages[stage as usize], StageBlocks::default());

        let used = shader.float_constants();
        if used.count() > 0 {
            if intersect(used.mask(), &state.take_dirty_floats(stage)) {
                (held.floats.made_from, *changed) = (None, true);
            }
            let pack =
                |bytes: &mut [u8]| pack_floats(bytes, &state.registers, stage, used.ranges());
            let len = used.count() * VECTOR_BYTES;
            blocks.floats = window.place(gpu, &mut held.floats, *used.mask(), len, pack);
        }

        // These change with nearly every draw, and cost less to write than to check.
        if let slots @ [_, ..] = shader.vertex_slots() {
            let start = window.append(gpu, slots.len() * 8, |bytes| {
                for (words, &slot) in bytes.as_chunks_mut::<8>().0.iter_mut().zip(slots) {
                    *words = bytemuck::cast(state.registers.vertex_fetch(slot.into()).0);
                }
            });
            blocks.vertex_fetch = (start / VECTOR_BYTES) as u32;
        }

        if let ids @ [_, ..] = textures.parameters() {
            const SIZE: usize = size_of::<TextureParameters>();
            let version = textures.versions.parameters;
            blocks.textures =
                window.place(gpu, &mut held.textures, version, ids.len() * SIZE, |bytes| {
                    for (to, &id) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(ids) {
                        *to = bytemuck::cast(*cache.parameters(id));
                    }
                });
        }
        blocks
    }
}

#[inline]
fn intersect(left: &[u64; 4], right: &[u64; 4]) -> bool {
    left.iter().zip(right).fold(0, |shared, (left, right)| shared | left & right) != 0
}

#[inline]
fn pack_floats(
    mut bytes: &mut [u8],
    registers: &RegisterFile,
    stage: ShaderStage,
    runs: impl Iterator<Item = std::ops::Range<usize>>,
) {
    for run in runs {
        let values: &[u8] = bytemuck::cast_slice(&registers.float_constants(stage)[run]);
        let (packed, rest) = bytes.split_at_mut(values.len());
        packed.copy_from_slice(values);
        bytes = rest;
    }
}

//! The blocks of constants that shaders read, each written again only when its inputs change.
//!
//! Blocks go one after another into a window of a mapped ring. A draw names its blocks in the push
//! constants, so a descriptor is bound only when the window moves on.

use std::convert::Infallible;

use xenos_emu_gpu::prefetch::ReadAhead;
use xenos_emu_gpu::registers::{Group, VgtIndxOffset};
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{
    DrawParameters, EdramConstants, FACTOR_LIMIT, Features, FloatBlock, FlowConstants,
    MAX_TEXTURES, StageBlocks, SystemConstants, TextureParameters, WINDOW_VECTORS,
};
use xenos_submitter::{BufferRange, Memory, Ring, TextureHandle, vk};

use super::current::CurrentDraw;
use super::shaders::{DrawShaders, ParsedShader};
use super::textures::DrawTextures;
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::{HasMemos, Input, Inputs, MemoKind};
use crate::pipelines::shader_features;
use crate::resources::Resources;

const RING_BYTES: u64 = 32 << 20;
const VECTOR_BYTES: usize = 16;
const WINDOW_BYTES: usize = WINDOW_VECTORS as usize * VECTOR_BYTES;
/// The largest that `minUniformBufferOffsetAlignment` may be.
const WINDOW_ALIGNMENT: u64 = 256;
/// The most that one draw writes: for each stage 257 floats, 96 vertex buffers and its textures.
const MAX_DRAW_BYTES: usize = 2
    * (257 * 16 + 96 * 8 + MAX_TEXTURES * (8 + size_of::<TextureParameters>()))
    + size_of::<FlowConstants>()
    + size_of::<SystemConstants>()
    + size_of::<EdramConstants>()
    + DrawParameters::BOUND_BLOCKS.len() * WINDOW_ALIGNMENT as usize;

/// Where a block starts in the window, in bytes, for as long as it is up to date.
type Place = Option<u32>;

#[derive(Clone, Copy, Default)]
struct StagePlaces {
    /// Each with the mask of its constants, which many shaders share.
    floats: [(Place, [u64; 4]); 2],
    are_clamped: bool,
    textures: Place,
    /// Whether the last draw ran this stage, so that the parameters have all its blocks.
    has_run: bool,
}

#[derive(Default)]
struct Places {
    stages: [StagePlaces; 2],
    flow: Place,
    system: Place,
}

struct ConstantWindow {
    ring: Ring,
    offset: u64,
    used: usize,
    read_ahead: ReadAhead,
    /// One less than what the start of each block that may be bound is a multiple of.
    alignment_mask: usize,
}

pub(super) struct ConstantRing {
    window: ConstantWindow,
    places: Places,
    /// Changed in place: a copy would wait for the stores to the ring, which miss the cache.
    parameters: DrawParameters,
    features: Features,
    /// Otherwise those of plain textures are left out, since their shaders do not read them.
    pub keeps_all_texture_parameters: bool,
}

impl ConstantWindow {
    /// The ring is too large to stay in the cache, and a store to a line first reads it. A draw
    /// calls this at several points, since a core has only so many reads under way.
    #[inline(always)]
    fn prefetch_ahead(&mut self) {
        self.read_ahead.advance(self.ring.address(self.offset + self.used as u64));
    }

    /// Takes `len` bytes for `fill` to write, and returns their start.
    #[inline(always)]
    fn append(&mut self, gpu: &mut Gpu, len: usize, fill: impl FnOnce(&mut [u8])) -> u32 {
        let start = self.used;
        fill(self.ring.bytes(self.offset + start as u64, len));
        self.used += len.next_multiple_of(VECTOR_BYTES);
        gpu.stats.constant_bytes += len as u64;
        start as u32
    }

    /// Lets the next block be bound on its own.
    #[inline(always)]
    fn align(&mut self) {
        self.used = (self.used + self.alignment_mask) & !self.alignment_mask;
    }

    /// The start of a block that holds what `fill` writes. Shaders read only its bytes in `read`.
    #[inline(always)]
    fn place(
        &mut self,
        gpu: &mut Gpu,
        place: &mut Place,
        len: usize,
        read: impl Iterator<Item = usize>,
        fill: impl FnOnce(&mut [u8]),
    ) -> u32 {
        let Ok(()) = MemoKind::Constants.refresh(
            gpu,
            place.is_some(),
            #[inline(always)]
            |gpu| {
                let new = self.append(gpu, len, fill);
                Ok::<_, Infallible>(
                    place.replace(new).is_none_or(|old| self.differ([old, new], read)),
                )
            },
        );
        place.unwrap_or_default()
    }

    /// The same for a block that is read whole.
    #[inline(always)]
    fn place_whole(
        &mut self,
        gpu: &mut Gpu,
        place: &mut Place,
        len: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> u32 {
        self.place(gpu, place, len, 0..len, fill)
    }

    #[cold]
    fn differ(&mut self, blocks: [u32; 2], mut read: impl Iterator<Item = usize>) -> bool {
        let bytes = self.ring.bytes(self.offset, WINDOW_BYTES);
        let [old, new] = blocks.map(|start| start as usize);
        read.any(|n| bytes[old + n] != bytes[new + n])
    }
}

impl ConstantRing {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        // Short scattered writes are slow to write-combined memory.
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER;
        let ring = Ring::new(&gpu.device, "constants", RING_BYTES, usage, Memory::Cached)?;
        let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment;
        let alignment_mask = if gpu.binds_constant_blocks() { alignment as usize - 1 } else { 0 };
        let (used, read_ahead) = (WINDOW_BYTES, ReadAhead::default());
        Ok(Self {
            window: ConstantWindow { ring, offset: 0, used, read_ahead, alignment_mask },
            places: Places::default(),
            parameters: DrawParameters::default(),
            features: shader_features(gpu),
            keeps_all_texture_parameters: false,
        })
    }

    /// What the dynamic uniform buffer's descriptor shows.
    pub fn descriptor_range(&self) -> BufferRange<'_> {
        self.window.ring.buffer().range(0, WINDOW_BYTES as u64)
    }

    /// The same for each of the blocks that may be bound on their own.
    pub fn block_ranges(&self) -> [BufferRange<'_>; 3] {
        DrawParameters::BOUND_BLOCKS
            .map(|(_, bytes)| self.window.ring.buffer().range(0, bytes as u64))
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
            self.places = Places::default();
        }
        window.prefetch_ahead();
        Ok(())
    }

    /// Brings the blocks of a draw up to date, and says where they are.
    #[inline(always)]
    pub fn write(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        textures: &DrawTextures,
        system: &SystemConstants,
        edram: Option<&EdramConstants>,
    ) -> &mut DrawParameters {
        self.window.prefetch_ahead();
        self.expire(&draw.resources.gpu, textures);
        let DrawShaders { vertex, pixel } = draw.shaders;
        let mut changed = false;
        self.update_stage(draw, ShaderStage::Vertex, vertex, textures, &mut changed);
        match pixel {
            Some(pixel) => {
                self.update_stage(draw, ShaderStage::Pixel, pixel, textures, &mut changed)
            }
            None => self.places.stages[ShaderStage::Pixel as usize].has_run = false,
        }

        let (Self { window, places, parameters, .. }, gpu, registers) =
            (self, &mut draw.resources.gpu, &draw.state.registers);
        gpu.stats.draws_changing_constants += u64::from(changed);
        if draw.shaders.iter().any(|parsed| parsed.shader.reads_flow_constants()) {
            parameters.flow =
                window.place_whole(gpu, &mut places.flow, size_of::<FlowConstants>(), |bytes| {
                    bytes.copy_from_slice(bytemuck::bytes_of(&FlowConstants::of(registers)));
                });
        }
        window.align();
        let len = size_of_val(system) + edram.map_or(0, size_of_val);
        parameters.system = window.place_whole(gpu, &mut places.system, len, |bytes| {
            let (first, rest) = bytes.split_at_mut(size_of_val(system));
            first.copy_from_slice(bytemuck::bytes_of(system));
            if let Some(edram) = edram {
                rest.copy_from_slice(bytemuck::bytes_of(edram));
            }
        });
        window.prefetch_ahead();
        parameters.base_vertex = registers.get::<VgtIndxOffset>().indx_offset();
        parameters
    }

    /// Forgets the blocks whose inputs have changed, whether or not this draw reads them.
    #[inline(always)]
    fn expire(&mut self, Gpu { memos, .. }: &Gpu, textures: &DrawTextures) {
        let Places { stages: [vertex, pixel], flow, system } = &mut self.places;
        for (place, reads) in [
            (flow, Inputs::of(&[Group::Flow], &[])),
            (system, Input::SystemConstants.into()),
            (&mut vertex.textures, textures.stage(ShaderStage::Vertex).parameters_input.into()),
            (&mut pixel.textures, textures.stage(ShaderStage::Pixel).parameters_input.into()),
        ] {
            place.take_if(|_| memos.has_changed(reads));
        }
    }

    /// Sets `changed` if a float that the shader reads has changed since the stage last ran.
    #[inline(always)]
    fn update_stage(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        stage: ShaderStage,
        parsed: &ParsedShader,
        textures: &DrawTextures,
        changed: &mut bool,
    ) {
        let shader = [Input::VertexShader, Input::PixelShader][stage as usize];
        // The program's registers say where the stage's constants start.
        let reads = Inputs::of(&[Group::Program], &[shader, Input::Pipeline]);
        let reads = reads.with(textures.stage(stage).inputs());
        let holds = std::mem::replace(&mut self.places.stages[stage as usize].has_run, true)
            && !draw.state.has_dirty_floats(stage)
            && !draw.memos().has_changed(reads)
            && parsed.vertex_slots & textures.changed_slots() == 0;
        let Ok(()) = MemoKind::StageConstants.refresh(
            draw,
            holds,
            #[inline(always)]
            |draw| {
                let old = blocks_of(&mut self.parameters, stage).fetches;
                self.write_stage(draw, stage, &parsed.shader, textures, changed);
                // The other blocks verify themselves.
                let fetched = 8 * parsed.shader.vertex_slots().len()
                    + size_of_val(self.handles(textures, stage));
                let new = blocks_of(&mut self.parameters, stage).fetches;
                Ok::<_, Infallible>(holds && self.window.differ([old, new], 0..fetched))
            },
        );
    }

    #[inline(always)]
    fn handles<'a>(&self, textures: &'a DrawTextures, stage: ShaderStage) -> &'a [TextureHandle] {
        if self.features.bindless_textures() { textures.stage(stage).handles() } else { &[] }
    }

    #[inline(always)]
    fn write_stage(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        stage: ShaderStage,
        shader: &Shader,
        textures: &DrawTextures,
        changed: &mut bool,
    ) {
        let (Resources { gpu, textures: cache, .. }, dirty) =
            (&mut *draw.resources, draw.state.take_dirty_floats(stage));
        let (slots, handles) = (shader.vertex_slots(), self.handles(textures, stage));
        let (window, places, registers) =
            (&mut self.window, &mut self.places.stages[stage as usize], &draw.state.registers);
        let (textures, blocks) = (textures.stage(stage), blocks_of(&mut self.parameters, stage));

        let clamps = self.features.needs_clamped_constants(shader);
        if places.are_clamped != clamps {
            (places.are_clamped, places.floats) = (clamps, Default::default());
        }
        for (n, block) in shader.float_blocks().iter().enumerate() {
            let (place, mask) = &mut places.floats[n];
            if block.vectors() == 0 {
                place.take_if(|_| intersect(mask, &dirty));
                blocks.floats[n] = 0;
            } else {
                let is_dirty = intersect(block.mask(), &dirty);
                *changed |= is_dirty;
                if is_dirty || mask != block.mask() {
                    (*place, *mask) = (None, *block.mask());
                }
                let vectors = (0..=u8::MAX).filter_map(|index| block.place(index));
                let read = vectors.flat_map(|n| n * VECTOR_BYTES..(n + 1) * VECTOR_BYTES);
                if n == 0 {
                    window.align();
                }
                blocks.floats[n] =
                    window.place(gpu, place, block.vectors() * VECTOR_BYTES, read, |bytes| {
                        pack_floats(bytes, registers.float_constants(stage), block);
                        if clamps {
                            clamp_floats(bytes);
                        }
                    });
            }
        }

        // These change with nearly every draw, and cost less to write than to check.
        blocks.fetches = window.append(gpu, 8 * slots.len() + size_of_val(handles), |bytes| {
            let (buffers, images) = bytes.split_at_mut(8 * slots.len());
            for (words, &slot) in buffers.as_chunks_mut::<8>().0.iter_mut().zip(slots) {
                let buffer = registers.vertex_fetch(slot.into());
                *words = bytemuck::cast([buffer.address(), buffer.0[1]]);
            }
            for (word, handle) in images.as_chunks_mut().0.iter_mut().zip(handles) {
                *word = handle.0.to_ne_bytes();
            }
        });

        if let ids @ [_, ..] = textures.parameters()
            && (self.keeps_all_texture_parameters
                || shader.measures_textures()
                || !textures.are_plain)
        {
            const SIZE: usize = size_of::<TextureParameters>();
            blocks.textures =
                window.place_whole(gpu, &mut places.textures, ids.len() * SIZE, |bytes| {
                    for (to, &id) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(ids) {
                        *to = bytemuck::cast(*cache.parameters(id));
                    }
                });
        }
    }
}

#[inline(always)]
fn blocks_of(parameters: &mut DrawParameters, stage: ShaderStage) -> &mut StageBlocks {
    match stage {
        ShaderStage::Vertex => &mut parameters.vertex,
        ShaderStage::Pixel => &mut parameters.pixel,
    }
}

#[inline]
fn intersect(left: &[u64; 4], right: &[u64; 4]) -> bool {
    left.iter().zip(right).fold(0, |shared, (left, right)| shared | left & right) != 0
}

#[inline]
fn pack_floats(mut bytes: &mut [u8], constants: &[[u32; 4]; 256], block: &FloatBlock) {
    for run in block.runs() {
        let values: &[u8] = bytemuck::cast_slice(&constants[run]);
        let (packed, rest) = bytes.split_at_mut(values.len());
        packed.copy_from_slice(values);
        bytes = rest;
    }
    if let Some(zeros) = bytes.first_chunk_mut() {
        *zeros = [0; VECTOR_BYTES];
    }
}

/// A NaN becomes the limit too.
fn clamp_floats(bytes: &mut [u8]) {
    const SIGN: u32 = 1 << 31;
    for word in bytes.as_chunks_mut().0 {
        let bits = u32::from_ne_bytes(*word);
        *word = (bits & SIGN | (bits & !SIGN).min(FACTOR_LIMIT.to_bits())).to_ne_bytes();
    }
}

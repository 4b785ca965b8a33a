//! The blocks of constants that shaders read, each written again only when its inputs change.
//!
//! Blocks go one after another into a window of a mapped ring. A draw names its blocks in its push
//! constants and its base vertex, so a descriptor is bound only when the window moves on.

mod floats;
mod verify;
mod window;

use xenos_emu_gpu::registers::{Group, RegisterFile, VgtIndxOffset};
use xenos_emu_gpu::state::GpuState;
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::abi::{
    BlockId, DrawParameters, EdramConstants, Features, FlowConstants, MAX_TEXTURES,
    SystemConstants, TextureParameters, VertexHeader,
};
use xenos_submitter::{BufferRange, TextureHandle};

use floats::StageFloats;
use window::{ConstantWindow, Place, WINDOW_ALIGNMENT, WINDOW_BYTES};

use super::current::CurrentDraw;
use super::indices::Vertices;
use super::shaders::{DrawShaders, ParsedShader};
use super::textures::{DrawTextures, StageTextures, parameters_input, texture_inputs};
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::{HasMemos, Input, Inputs, MemoKind};
use crate::pipelines::shader_features;
use crate::resources::Resources;
use crate::textures::Textures;

/// The most that one draw writes: for each stage 257 floats, 96 vertex buffers and its textures.
const MAX_DRAW_BYTES: usize = 2
    * (257 * 16 + 96 * 8 + MAX_TEXTURES * (8 + size_of::<TextureParameters>()))
    + size_of::<VertexHeader>()
    + size_of::<FlowConstants>()
    + size_of::<SystemConstants>()
    + size_of::<EdramConstants>()
    + BlockId::BOUND.len() * WINDOW_ALIGNMENT as usize;

#[derive(Clone, Copy, Default)]
struct StagePlaces {
    floats: StageFloats,
    /// Only a block without buffers is kept, since nearly every draw has others.
    fetches: Place,
    textures: Place,
    reads_texture_parameters: bool,
}

#[derive(Clone, Copy, Default)]
struct Places {
    stages: [StagePlaces; 2],
    flow: Place,
    system: Place,
}

/// What a draw's blocks are made from, beside its registers.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub system: &'a SystemConstants,
    pub edram: Option<&'a EdramConstants>,
    pub textures: &'a DrawTextures,
    pub vertices: &'a Vertices,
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

impl ConstantRing {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            window: ConstantWindow::new(gpu)?,
            places: Places::default(),
            parameters: DrawParameters::default(),
            features: shader_features(gpu),
            keeps_all_texture_parameters: false,
        })
    }

    /// What the dynamic uniform buffer's descriptor shows.
    pub fn descriptor_range(&self) -> BufferRange<'_> {
        self.window.descriptor_range(WINDOW_BYTES)
    }

    /// The same for each of the blocks that may be bound on their own.
    pub fn block_ranges(&self) -> [BufferRange<'_>; 3] {
        BlockId::BOUND.map(|(_, bytes)| self.window.descriptor_range(bytes))
    }

    #[inline]
    pub fn window_offset(&self) -> u32 {
        self.window.offset()
    }

    /// Whether any draw fits the window.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.window.has_room_for(MAX_DRAW_BYTES)
    }

    /// Moves to a new window if need be. It may end the open rendering.
    #[inline(always)]
    pub fn make_room(&mut self, gpu: &mut Gpu) -> Result<()> {
        let writings = 1 + usize::from(gpu.memos.verifies(MemoKind::Constants));
        if !self.window.has_room_for(writings * MAX_DRAW_BYTES) {
            self.window.move_on(gpu)?;
            self.forget_places(gpu);
        }
        self.prefetch_ahead();
        Ok(())
    }

    fn forget_places(&mut self, gpu: &mut Gpu) {
        self.places = Places::default();
        gpu.memos.mark(Input::ConstantWindow);
    }

    #[inline(always)]
    pub fn prefetch_ahead(&mut self) {
        self.window.prefetch_ahead();
    }

    /// Brings the blocks of a draw up to date, and says where they are.
    #[inline(always)]
    pub fn write(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        sources: Sources<'_>,
    ) -> &mut DrawParameters {
        match draw.memos().is_on(MemoKind::Constants) {
            true => self.write_changed(draw, sources),
            false => self.write_afresh(draw, sources),
        }
        &mut self.parameters
    }

    #[inline(always)]
    fn write_changed(&mut self, draw: &mut CurrentDraw<'_>, sources: Sources<'_>) {
        use ShaderStage::{Pixel, Vertex};
        let (DrawShaders { vertex, pixel }, textures) = (draw.shaders, sources.textures);
        self.window.prefetch_ahead();
        self.write_shared(draw, sources);
        let mut changed = self.write_stage(draw, Vertex, vertex, textures, Some(sources.vertices));
        self.parameters.vertex_textures = self.parameters.vertex.textures;
        match pixel {
            Some(pixel) => changed |= self.write_stage(draw, Pixel, pixel, textures, None),
            // The next one will not hear what has changed for this draw.
            None => self.places.stages[Pixel as usize].fetches = None,
        }
        draw.resources.gpu.stats.draws_changing_constants += u64::from(changed);
        self.window.prefetch_ahead();
    }

    /// The same for a draw that continues a series. Tells whether any of the pixel shader's blocks
    /// has moved.
    #[inline(always)]
    pub fn follow(
        &mut self,
        Resources { gpu, textures: cache, .. }: &mut Resources,
        state: &mut GpuState,
        vertices: &Vertices,
        (buffer_slots, vertex): (&[u8], &StageTextures),
        pixel: Option<&StageTextures>,
    ) -> bool {
        use ShaderStage::{Pixel, Vertex};
        let vertex_floats = self.write_floats(gpu, state, Vertex);
        let buffers = (&state.registers, buffer_slots);
        self.write_fetches(gpu, (Vertex, Some(vertices)), buffers, vertex.handles());
        let pixel_floats = pixel.is_some()
            && state.has_dirty_floats(Pixel)
            && self.write_floats(gpu, state, Pixel);
        gpu.stats.draws_changing_constants += u64::from(vertex_floats | pixel_floats);
        let textures = pixel.filter(|_| gpu.memos.has_changed(texture_inputs(Pixel)));
        if let Some(textures) = textures {
            self.write_fetches(gpu, (Pixel, None), (&state.registers, &[]), textures.handles());
            self.write_texture_parameters(gpu, cache, Pixel, textures);
        }
        self.window.prefetch_ahead();
        pixel_floats || textures.is_some()
    }

    #[inline(always)]
    pub fn parameters(&mut self) -> &mut DrawParameters {
        &mut self.parameters
    }

    /// The blocks that both stages read.
    #[inline(always)]
    fn write_shared(&mut self, draw: &mut CurrentDraw<'_>, sources: Sources<'_>) {
        let (Self { window, places, parameters, .. }, gpu, registers) =
            (self, &mut draw.resources.gpu, &draw.state.registers);
        if gpu.memos.has_changed(Inputs::of(&[Group::Flow], &[])) {
            places.flow = None;
        }
        let DrawShaders { vertex, pixel } = draw.shaders;
        if vertex.reads_flow_constants || pixel.is_some_and(|pixel| pixel.reads_flow_constants) {
            parameters.flow =
                window.place(gpu, &mut places.flow, size_of::<FlowConstants>(), |bytes| {
                    bytes.copy_from_slice(bytemuck::bytes_of(&FlowConstants::of(registers)));
                });
        }
        if gpu.memos.has_changed(Input::SystemConstants) || places.system.is_none() {
            places.system = None;
            window.align();
        }
        let Sources { system, edram, .. } = sources;
        let len = size_of_val(system) + edram.map_or(0, size_of_val);
        parameters.system = window.place(gpu, &mut places.system, len, |bytes| {
            let (first, rest) = bytes.split_at_mut(size_of_val(system));
            first.copy_from_slice(bytemuck::bytes_of(system));
            if let Some(edram) = edram {
                rest.copy_from_slice(bytemuck::bytes_of(edram));
            }
        });
    }

    /// Tells whether a float that the shader reads has changed since the stage last ran. A vertex
    /// shader comes with its `vertices`.
    #[inline(always)]
    fn write_stage(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        stage: ShaderStage,
        parsed: &ParsedShader,
        textures: &DrawTextures,
        vertices: Option<&Vertices>,
    ) -> bool {
        let Resources { gpu, textures: cache, .. } = &mut *draw.resources;
        let (shader, textures) = (&parsed.shader, textures.stage(stage));
        let input = [Input::VertexShader, Input::PixelShader][stage as usize];
        if gpu.memos.has_changed(Inputs::of(&[], &[input, Input::ConstantWindow])) {
            self.parameters.blocks_of(stage).floats = [0; 2];
            let is_clamped = self.features.needs_clamped_constants(shader);
            self.places.stages[stage as usize].floats.adopt(shader, is_clamped);
        }
        let changed = self.write_floats(gpu, draw.state, stage);

        let places = &mut self.places.stages[stage as usize];
        places.reads_texture_parameters = !textures.is_empty()
            && (self.keeps_all_texture_parameters
                || shader.measures_textures()
                || !textures.are_plain);
        if vertices.is_none()
            && parsed.vertex_slots == 0
            && places.fetches.is_some()
            && !gpu.memos.has_changed(Input::Textures)
        {
            gpu.memos.count(MemoKind::Constants, true);
        } else {
            let buffers = (&draw.state.registers, shader.vertex_slots());
            self.write_fetches(gpu, (stage, vertices), buffers, textures.handles());
        }
        self.write_texture_parameters(gpu, cache, stage, textures);
        changed
    }

    #[inline(always)]
    fn write_floats(&mut self, gpu: &mut Gpu, state: &mut GpuState, stage: ShaderStage) -> bool {
        let starts = &mut self.parameters.blocks_of(stage).floats;
        let floats = &mut self.places.stages[stage as usize].floats;
        floats.write((gpu, state), stage, &mut self.window, starts)
    }

    /// Writes where a shader's buffers and textures are.
    #[inline(always)]
    fn write_fetches(
        &mut self,
        gpu: &mut Gpu,
        (stage, vertices): (ShaderStage, Option<&Vertices>),
        (registers, slots): (&RegisterFile, &[u8]),
        handles: &[TextureHandle],
    ) {
        let header =
            vertices.map(Vertices::address_and_count).map(|[index_address, index_count]| {
                VertexHeader {
                    index_offset: registers.get::<VgtIndxOffset>().indx_offset(),
                    upper_floats: self.parameters.vertex.floats[1],
                    index_address,
                    index_count,
                }
            });
        let handles = if self.features.bindless_textures() { handles } else { &[] };
        let header_len = header.as_ref().map_or(0, size_of_val);
        let block = self.window.append(
            gpu,
            header_len + 8 * slots.len() + size_of_val(handles),
            #[inline(always)]
            |bytes| {
                let (front, rest) = bytes.split_at_mut(header_len);
                let (buffers, images) = rest.split_at_mut(8 * slots.len());
                header.iter().for_each(|it| front.copy_from_slice(bytemuck::bytes_of(it)));
                for (words, &slot) in buffers.as_chunks_mut::<8>().0.iter_mut().zip(slots) {
                    let buffer = registers.vertex_fetch(slot.into());
                    *words = bytemuck::cast([buffer.address(), buffer.0[1]]);
                }
                for (word, handle) in images.as_chunks_mut().0.iter_mut().zip(handles) {
                    *word = handle.0.to_ne_bytes();
                }
            },
        );
        self.parameters.blocks_of(stage).fetches = block.start;
        match header {
            Some(header) => self.parameters.header = header,
            None => self.places.stages[stage as usize].fetches = slots.is_empty().then_some(block),
        }
    }

    #[inline(always)]
    fn write_texture_parameters(
        &mut self,
        gpu: &mut Gpu,
        cache: &Textures,
        stage: ShaderStage,
        textures: &StageTextures,
    ) {
        const SIZE: usize = size_of::<TextureParameters>();
        let StagePlaces { textures: place, reads_texture_parameters, .. } =
            &mut self.places.stages[stage as usize];
        if gpu.memos.has_changed(parameters_input(stage)) {
            *place = None;
        }
        if *reads_texture_parameters {
            let ids = textures.parameters();
            self.parameters.blocks_of(stage).textures =
                self.window.place(gpu, place, ids.len() * SIZE, |bytes| {
                    for (to, &id) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(ids) {
                        *to = bytemuck::cast(*cache.parameters(id));
                    }
                });
        }
    }
}

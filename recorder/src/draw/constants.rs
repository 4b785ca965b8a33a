//! The blocks of constants that shaders read, each written again only when its inputs change.
//!
//! Blocks go one after another into a window of a mapped ring. A draw names its blocks in its push
//! constants and its base vertex, so a descriptor is bound only when the window moves on.

mod floats;
mod window;

use std::convert::Infallible;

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
    textures: Place,
    reads_texture_parameters: bool,
}

#[derive(Default)]
struct Places {
    stages: [StagePlaces; 2],
    flow: Place,
    system: Place,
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
        if !self.has_room() {
            self.window.move_on(gpu)?;
            self.places = Places::default();
            gpu.memos.mark(Input::ConstantWindow);
        }
        self.prefetch_ahead();
        Ok(())
    }

    #[inline(always)]
    pub fn prefetch_ahead(&mut self) {
        self.window.prefetch_ahead();
    }

    /// Brings up to date the blocks that the draws of a series share.
    #[inline(always)]
    pub fn write_shared(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        (system, edram): (&SystemConstants, Option<&EdramConstants>),
    ) -> &mut DrawParameters {
        let (Self { window, places, parameters, features, .. }, gpu, registers) =
            (self, &mut draw.resources.gpu, &draw.state.registers);
        window.prefetch_ahead();
        places.flow.take_if(|_| gpu.memos.has_changed(Inputs::of(&[Group::Flow], &[])));
        if draw.shaders.iter().any(|parsed| parsed.shader.reads_flow_constants()) {
            parameters.flow =
                window.place_whole(gpu, &mut places.flow, size_of::<FlowConstants>(), |bytes| {
                    bytes.copy_from_slice(bytemuck::bytes_of(&FlowConstants::of(registers)));
                });
        }
        window.align();
        places.system.take_if(|_| gpu.memos.has_changed(Input::SystemConstants));
        let len = size_of_val(system) + edram.map_or(0, size_of_val);
        parameters.system = window.place_whole(gpu, &mut places.system, len, |bytes| {
            let (first, rest) = bytes.split_at_mut(size_of_val(system));
            first.copy_from_slice(bytemuck::bytes_of(system));
            if let Some(edram) = edram {
                rest.copy_from_slice(bytemuck::bytes_of(edram));
            }
        });

        let DrawShaders { vertex, pixel } = draw.shaders;
        for (stage, parsed) in [(ShaderStage::Vertex, Some(vertex)), (ShaderStage::Pixel, pixel)] {
            if let Some(parsed) = parsed.filter(|_| gpu.memos.has_changed(start_of(stage))) {
                let are_clamped = features.needs_clamped_constants(&parsed.shader);
                places.stages[stage as usize].floats.adopt(&parsed.shader, are_clamped);
            }
        }
        parameters
    }

    /// The same for each stage's own blocks. Then the parameters say where they all are.
    #[inline(always)]
    pub fn write_stages(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        textures: &DrawTextures,
        vertices: &Vertices,
    ) -> &mut DrawParameters {
        let DrawShaders { vertex, pixel } = draw.shaders;
        let mut changed = self.update_floats(draw, ShaderStage::Vertex);
        let header = self.header(&draw.state.registers, vertices);
        self.update_fetches(draw, (ShaderStage::Vertex, Some(header)), vertex, textures);
        if let Some(pixel) = pixel {
            changed |= self.update_floats(draw, ShaderStage::Pixel);
            self.update_fetches(draw, (ShaderStage::Pixel, None), pixel, textures);
        }
        draw.resources.gpu.stats.draws_changing_constants += u64::from(changed);
        self.window.prefetch_ahead();
        &mut self.parameters
    }

    /// Tells whether a float that the shader reads has changed since the stage last ran.
    #[inline(always)]
    fn update_floats(&mut self, draw: &mut CurrentDraw<'_>, stage: ShaderStage) -> bool {
        let holds =
            !draw.state.has_dirty_floats(stage) && !draw.memos().has_changed(start_of(stage));
        let mut changed = false;
        let Ok(()) = MemoKind::StageConstants.refresh(
            draw,
            holds,
            #[inline(always)]
            |draw| {
                let (places, starts) = (
                    &mut self.places.stages[stage as usize].floats,
                    &mut self.parameters.blocks_of(stage).floats,
                );
                changed = places.write(
                    (&mut draw.resources.gpu, draw.state),
                    stage,
                    &mut self.window,
                    starts,
                );
                // The blocks verify themselves.
                Ok::<_, Infallible>(false)
            },
        );
        changed
    }

    #[inline(always)]
    fn update_fetches(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        (stage, header): (ShaderStage, Option<VertexHeader>),
        parsed: &ParsedShader,
        textures: &DrawTextures,
    ) {
        let textures_read = texture_inputs(stage).with(Input::Pipeline.into());
        let holds = parsed.vertex_slots & textures.changed_slots() == 0
            && !draw.memos().has_changed(start_of(stage))
            && (!draw.memos().has_changed(textures_read) || textures.stage(stage).is_empty())
            && header.is_none_or(|header| header == self.parameters.header);
        let Ok(()) = MemoKind::StageConstants.refresh(
            draw,
            holds,
            #[inline(always)]
            |draw| {
                let old = self.parameters.blocks_of(stage).fetches;
                let (Resources { gpu, textures: cache, .. }, shader) =
                    (&mut *draw.resources, &parsed.shader);
                let (slots, textures) = (shader.vertex_slots(), textures.stage(stage));
                let buffers = (&draw.state.registers, slots);
                let len = self.write_fetches(gpu, (stage, header), buffers, textures.handles());
                let places = &mut self.places.stages[stage as usize];
                places.reads_texture_parameters = !textures.is_empty()
                    && (self.keeps_all_texture_parameters
                        || shader.measures_textures()
                        || !textures.are_plain);
                self.write_texture_parameters(gpu, cache, stage, textures);
                let new = self.parameters.blocks_of(stage).fetches;
                Ok::<_, Infallible>(holds && self.window.differ([old, new], 0..len))
            },
        );
    }

    /// [`Self::write_stages`] for a draw that continues a series. Tells whether any of the pixel
    /// shader's blocks has moved.
    #[inline(always)]
    pub fn rewrite_stages(
        &mut self,
        Resources { gpu, textures: cache, .. }: &mut Resources,
        state: &mut GpuState,
        buffer_slots: &[u8],
        vertices: &Vertices,
        pixel: Option<&StageTextures>,
    ) -> bool {
        use ShaderStage::{Pixel, Vertex};
        let vertex_floats = self.rewrite_floats(gpu, state, Vertex);
        let header = self.header(&state.registers, vertices);
        self.write_fetches(gpu, (Vertex, Some(header)), (&state.registers, buffer_slots), &[]);
        let pixel_floats = pixel.is_some()
            && state.has_dirty_floats(Pixel)
            && self.rewrite_floats(gpu, state, Pixel);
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

    #[inline(always)]
    fn rewrite_floats(&mut self, gpu: &mut Gpu, state: &mut GpuState, stage: ShaderStage) -> bool {
        let starts = &mut self.parameters.blocks_of(stage).floats;
        let floats = &mut self.places.stages[stage as usize].floats;
        floats.rewrite((gpu, state), stage, &mut self.window, starts)
    }

    #[inline(always)]
    fn header(&self, registers: &RegisterFile, vertices: &Vertices) -> VertexHeader {
        let [index_address, index_count] = vertices.address_and_count();
        VertexHeader {
            index_offset: registers.get::<VgtIndxOffset>().indx_offset(),
            upper_floats: self.parameters.vertex.floats[1],
            index_address,
            index_count,
        }
    }

    /// Writes where a shader's buffers and textures are, and gives the length of that block.
    #[inline(always)]
    fn write_fetches(
        &mut self,
        gpu: &mut Gpu,
        (stage, header): (ShaderStage, Option<VertexHeader>),
        (registers, slots): (&RegisterFile, &[u8]),
        handles: &[TextureHandle],
    ) -> usize {
        let handles = if self.features.bindless_textures() { handles } else { &[] };
        let header_len = header.as_ref().map_or(0, size_of_val);
        let len = header_len + 8 * slots.len() + size_of_val(handles);
        self.parameters.blocks_of(stage).fetches = self.window.append(
            gpu,
            len,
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
        header.into_iter().for_each(|header| self.parameters.header = header);
        len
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
                self.window.place_whole(gpu, place, ids.len() * SIZE, |bytes| {
                    for (to, &id) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(ids) {
                        *to = bytemuck::cast(*cache.parameters(id));
                    }
                });
            self.parameters.vertex_textures = self.parameters.vertex.textures;
        }
    }
}

/// What makes a stage look at all of its blocks.
#[inline(always)]
fn start_of(stage: ShaderStage) -> Inputs {
    let shader = [Input::VertexShader, Input::PixelShader][stage as usize];
    Inputs::of(&[], &[shader, Input::ConstantWindow])
}

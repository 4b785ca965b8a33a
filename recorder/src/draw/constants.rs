//! The blocks of constants that shaders read, each written again only when its inputs change.
//!
//! Blocks go one after another into a window of a mapped ring. A draw names its blocks in its push
//! constants and its base vertex, so a descriptor is bound only when the window moves on.

mod floats;
mod window;

use std::convert::Infallible;

use xenos_emu_gpu::registers::{Group, VgtIndxOffset};
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{
    BlockId, DrawParameters, EdramConstants, Features, FlowConstants, MAX_TEXTURES,
    SystemConstants, TextureParameters, VertexHeader,
};
use xenos_submitter::BufferRange;

use floats::{FloatPlace, Floats};
use window::{ConstantWindow, Place, WINDOW_ALIGNMENT, WINDOW_BYTES};

use super::current::CurrentDraw;
use super::shaders::{DrawShaders, ParsedShader};
use super::textures::{DrawTextures, StageTextures};
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::{HasMemos, Input, Inputs, MemoKind};
use crate::pipelines::shader_features;
use crate::resources::Resources;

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
    floats: [FloatPlace; 2],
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

    /// Moves to a new window unless any draw fits this one. It may end the open rendering.
    #[inline(always)]
    pub fn make_room(&mut self, gpu: &mut Gpu) -> Result<()> {
        if !self.window.has_room_for(MAX_DRAW_BYTES) {
            self.window.move_on(gpu)?;
            self.places = Places::default();
        }
        self.window.prefetch_ahead();
        Ok(())
    }

    /// Brings the blocks of a draw up to date, and says where they are. The address and the count
    /// are those of any indices that the vertex shader reads itself.
    #[inline(always)]
    pub fn write(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        textures: &DrawTextures,
        (system, edram): (&SystemConstants, Option<&EdramConstants>),
        [index_address, index_count]: [u32; 2],
    ) -> &mut DrawParameters {
        self.window.prefetch_ahead();
        self.expire(&draw.resources.gpu, textures);
        let DrawShaders { vertex, pixel } = draw.shaders;
        let mut changed = false;
        let is_same_shader = self.update_floats(draw, ShaderStage::Vertex, vertex, &mut changed);
        let header = VertexHeader {
            index_offset: draw.state.registers.get::<VgtIndxOffset>().indx_offset(),
            upper_floats: self.parameters.vertex.floats[1],
            index_address,
            index_count,
        };
        let may_hold =
            std::mem::replace(&mut self.parameters.header, header) == header && is_same_shader;
        self.update_fetches(draw, (ShaderStage::Vertex, Some(header)), vertex, textures, may_hold);
        match pixel {
            Some(pixel) => {
                let may_hold = self.update_floats(draw, ShaderStage::Pixel, pixel, &mut changed);
                self.update_fetches(draw, (ShaderStage::Pixel, None), pixel, textures, may_hold);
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
        parameters.vertex_textures = parameters.vertex.textures;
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

    /// Sets `changed` if a float that the shader reads has changed since the stage last ran. Tells
    /// whether the last draw ran this shader.
    #[inline(always)]
    fn update_floats(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        stage: ShaderStage,
        parsed: &ParsedShader,
        changed: &mut bool,
    ) -> bool {
        let input = [Input::VertexShader, Input::PixelShader][stage as usize];
        let has_run = std::mem::replace(&mut self.places.stages[stage as usize].has_run, true);
        let is_same_shader = has_run && !draw.memos().has_changed(input);

        // The program's registers say where the stage's constants start.
        let holds = is_same_shader
            && !draw.state.has_dirty_floats(stage)
            && !draw.memos().has_changed(Inputs::of(&[Group::Program], &[]));
        let Ok(()) = MemoKind::StageConstants.refresh(
            draw,
            holds,
            #[inline(always)]
            |draw| {
                // The blocks verify themselves.
                *changed |= self.write_floats(draw, stage, &parsed.shader, is_same_shader);
                Ok::<_, Infallible>(false)
            },
        );
        is_same_shader
    }

    #[inline(always)]
    fn update_fetches(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        (stage, header): (ShaderStage, Option<VertexHeader>),
        parsed: &ParsedShader,
        textures: &DrawTextures,
        may_hold: bool,
    ) {
        let textures_read = textures.stage(stage).inputs().with(Input::Pipeline.into());
        let holds = may_hold
            && parsed.vertex_slots & textures.changed_slots() == 0
            && (textures.stage(stage).is_empty() || !draw.memos().has_changed(textures_read));
        let Ok(()) = MemoKind::StageConstants.refresh(
            draw,
            holds,
            #[inline(always)]
            |draw| {
                let old = self.parameters.blocks_of(stage).fetches;
                let len = self.write_fetches(
                    draw,
                    (stage, header),
                    &parsed.shader,
                    textures.stage(stage),
                );
                let new = self.parameters.blocks_of(stage).fetches;
                Ok::<_, Infallible>(holds && self.window.differ([old, new], 0..len))
            },
        );
    }

    /// Tells whether a float that the shader reads has changed since the stage last ran.
    #[inline(always)]
    fn write_floats(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        stage: ShaderStage,
        shader: &Shader,
        is_same_shader: bool,
    ) -> bool {
        let (gpu, dirty) = (&mut draw.resources.gpu, draw.state.take_dirty_floats(stage));
        let (window, places) = (&mut self.window, &mut self.places.stages[stage as usize]);
        let blocks = self.parameters.blocks_of(stage);
        if !is_same_shader && places.are_clamped != self.features.needs_clamped_constants(shader) {
            (places.are_clamped, places.floats) = (!places.are_clamped, Default::default());
        }
        let (registers, are_clamped) = (&draw.state.registers, places.are_clamped);
        let floats = Floats { registers, stage, dirty, is_same_shader, are_clamped };
        let ([first, second], [first_place, second_place]) =
            (shader.float_blocks(), &mut places.floats);
        if first.vectors() != 0 {
            window.align();
        }
        blocks.floats[0] = floats.place(gpu, window, first, first_place);
        blocks.floats[1] = floats.place(gpu, window, second, second_place);
        floats.have_changed(first) || second.vectors() != 0 && floats.have_changed(second)
    }

    /// Writes where the shader's buffers and textures are, and gives the length of that block.
    #[inline(always)]
    fn write_fetches(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        (stage, header): (ShaderStage, Option<VertexHeader>),
        shader: &Shader,
        textures: &StageTextures,
    ) -> usize {
        let (Resources { gpu, textures: cache, .. }, slots) =
            (&mut *draw.resources, shader.vertex_slots());
        let handles = if self.features.bindless_textures() { textures.handles() } else { &[] };
        let (window, blocks) = (&mut self.window, self.parameters.blocks_of(stage));
        let header_len = header.as_ref().map_or(0, size_of_val);
        let len = header_len + 8 * slots.len() + size_of_val(handles);
        blocks.fetches = window.append(
            gpu,
            len,
            #[inline(always)]
            |bytes| {
                let (front, rest) = bytes.split_at_mut(header_len);
                let (buffers, images) = rest.split_at_mut(8 * slots.len());
                header.iter().for_each(|it| front.copy_from_slice(bytemuck::bytes_of(it)));
                for (words, &slot) in buffers.as_chunks_mut::<8>().0.iter_mut().zip(slots) {
                    let buffer = draw.state.registers.vertex_fetch(slot.into());
                    *words = bytemuck::cast([buffer.address(), buffer.0[1]]);
                }
                for (word, handle) in images.as_chunks_mut().0.iter_mut().zip(handles) {
                    *word = handle.0.to_ne_bytes();
                }
            },
        );

        if let ids @ [_, ..] = textures.parameters()
            && (self.keeps_all_texture_parameters
                || shader.measures_textures()
                || !textures.are_plain)
        {
            const SIZE: usize = size_of::<TextureParameters>();
            let place = &mut self.places.stages[stage as usize].textures;
            blocks.textures = window.place_whole(gpu, place, ids.len() * SIZE, |bytes| {
                for (to, &id) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(ids) {
                    *to = bytemuck::cast(*cache.parameters(id));
                }
            });
        }
        len
    }
}

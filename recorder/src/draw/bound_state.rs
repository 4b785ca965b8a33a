//! Writes a draw into the host command stream, leaving out what the rendering already has bound.

use xenos_emu_gpu::types::{IndexFormat, ShaderStage};
use xenos_shader_xlate::abi::{DrawParameters, Expansion};
use xenos_submitter::{Buffer, DescriptorSet, Encoder, PipelineSlot, RenderingId, Topology, vk};

use super::corners::corner_indices;
use super::dynamic_state::DynamicState;
use super::indices::{IndexOrigin, Vertices};
use super::textures::DrawTextures;
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::Input;
use crate::resources::Resources;

/// What a draw binds, and leaves for any that continue its series. Its rendering is open.
pub(super) struct DrawState<'a> {
    pub pipeline: &'a PipelineSlot,
    pub dynamic_state: &'a DynamicState,
    /// Where the window of constants starts in their ring.
    pub constant_window: u32,
    pub textures: &'a DrawTextures,
    pub vertices: &'a Vertices,
    /// That of its query, if samples are counted.
    pub query_tag: Option<u32>,
    pub exports: bool,
}

/// What the host numbers a draw's vertices by.
#[derive(Clone, Copy)]
enum Indexing {
    None,
    /// The draw's own indices, of two to this power bytes each.
    Own(u8),
    Corners,
}

/// What the open rendering has bound.
pub(super) struct BoundState {
    shared_set: DescriptorSet,
    staged_indices: Buffer,
    corner_indices: Buffer,
    is_bindless: bool,
    joins_draws: bool,
    rendering: Option<RenderingId>,
    dynamic_state: DynamicState,
    topology: Topology,
    constant_window: u32,
    /// The dynamic offsets of the window and of the blocks, where those are bound on their own.
    block_offsets: Option<[u32; 4]>,
    index_buffer: Option<(vk::Buffer, vk::IndexType)>,
    indexing: Indexing,
    /// Whether draws with this state can share a call.
    may_join: bool,
    query_tag: Option<u32>,
}

impl BoundState {
    pub fn new(gpu: &mut Gpu, shared_set: DescriptorSet, staged_indices: Buffer) -> Result<Self> {
        Ok(Self {
            corner_indices: corner_indices(gpu)?,
            shared_set,
            staged_indices,
            is_bindless: gpu.device.capabilities().bindless_textures,
            joins_draws: gpu.joins_draws(),
            rendering: None,
            dynamic_state: DynamicState::default(),
            topology: Topology::default(),
            constant_window: 0,
            block_offsets: gpu.binds_constant_blocks().then_some([0; _]),
            index_buffer: None,
            indexing: Indexing::None,
            may_join: false,
            query_tag: None,
        })
    }

    #[inline(always)]
    pub fn bind(&mut self, resources: &mut Resources, state: DrawState<'_>) {
        let Resources { gpu, mirror, textures, .. } = resources;
        let is_new =
            std::mem::replace(&mut self.rendering, gpu.encoder.rendering()) != self.rendering;
        if is_new || gpu.memos.has_changed(Input::DynamicState) {
            self.set_dynamic_state(&mut gpu.encoder, state.dynamic_state, is_new);
        }
        let topology =
            Topology { kind: state.vertices.primitive.topology, restarts: state.vertices.restarts };
        if std::mem::replace(&mut self.topology, topology) != topology || is_new {
            gpu.encoder.set_topology(topology);
        }
        gpu.encoder.bind_pipeline(state.pipeline);
        let window = state.constant_window;
        if std::mem::replace(&mut self.constant_window, window) != window || is_new {
            match &mut self.block_offsets {
                Some(bound) => *bound = [u32::MAX; _],
                None => gpu.encoder.bind_set(&self.shared_set, window),
            }
        }
        if is_new || gpu.memos.has_changed(Input::Textures) {
            let [vertex, pixel] = state.textures.ids();
            for &id in vertex {
                textures.use_in_rendering(gpu, id, ShaderStage::Vertex);
            }
            for &id in pixel {
                textures.use_in_rendering(gpu, id, ShaderStage::Pixel);
            }
            if is_new || !self.is_bindless {
                gpu.encoder.bind_textures(textures.table(), state.textures.handles());
            }
        }
        if is_new {
            self.index_buffer = None;
        }
        self.indexing = self.bind_indices(gpu, mirror.buffer(), &state);
        // The sum with an index must not overflow, and a call must choose one texture of an array.
        self.may_join = self.joins_draws
            && !state.vertices.have_large_indices()
            && state.textures.stage(ShaderStage::Vertex).is_empty();
        self.query_tag = state.query_tag;
    }

    /// Binds what the handles of `textures` stand for, which have changed.
    #[inline(always)]
    pub fn rebind_textures(&self, resources: &mut Resources, textures: &DrawTextures) {
        if !self.is_bindless {
            resources.gpu.encoder.bind_textures(resources.textures.table(), textures.handles());
        }
    }

    /// All that the draw reads is on the GPU. If `only_vertex_blocks_moved` since the last draw, it
    /// may need no push of constants.
    #[inline(always)]
    pub fn draw(
        &mut self,
        encoder: &mut Encoder,
        parameters: &mut DrawParameters,
        vertices: &Vertices,
        only_vertex_blocks_moved: bool,
    ) {
        if let Some(tag) = self.query_tag {
            encoder.begin_query(tag);
        }
        let word = parameters.vertex.vertex_word();
        let base_vertex = if self.may_join { word } else { 0 };
        parameters.vertex_word = word - base_vertex;
        if !(self.may_join && only_vertex_blocks_moved) {
            self.push(encoder, parameters);
        }
        let first = match self.indexing {
            Indexing::None => return encoder.draw(vertices.host_count, base_vertex),
            Indexing::Own(size_log2) => vertices.address >> size_log2,
            Indexing::Corners => 0,
        };
        encoder.draw_indexed(vertices.host_count, first, base_vertex as i32);
    }

    #[inline(always)]
    fn push(&mut self, encoder: &mut Encoder, parameters: &DrawParameters) {
        let words: &[u32; DrawParameters::WORDS] = bytemuck::cast_ref(parameters);
        let Some(bound) = &mut self.block_offsets else {
            let least = words.first_chunk::<{ DrawParameters::LEAST_WORDS }>();
            return encoder.push_fresh_constants(least.expect("they are some of all"));
        };
        let [vertex, pixel, system] = parameters.bound_blocks();
        let offsets = [0, vertex, pixel, system].map(|start| self.constant_window + start);
        if std::mem::replace(bound, offsets) != offsets {
            encoder.bind_set_at(&self.shared_set, &offsets);
        }
        encoder.push_fresh_constants(words);
    }

    #[inline(never)]
    fn set_dynamic_state(&mut self, encoder: &mut Encoder, new: &DynamicState, all: bool) {
        let old = std::mem::replace(&mut self.dynamic_state, *new);
        if all || old.viewport != new.viewport {
            let (pixels, [min_depth, max_depth]) = new.viewport;
            encoder.set_viewport(vk::Viewport { min_depth, max_depth, ..pixels.viewport() });
        }
        if all || old.scissor != new.scissor {
            encoder.set_scissor(new.scissor);
        }
        if all || old.raster != new.raster {
            encoder.set_raster(&new.raster);
        }
        if all || old.depth_stencil != new.depth_stencil {
            encoder.set_depth_stencil(&new.depth_stencil);
        }
        if all || old.blend_color != new.blend_color {
            encoder.set_blend_constants(new.blend_color);
        }
    }

    #[inline(always)]
    fn bind_indices(&mut self, gpu: &mut Gpu, guest: &Buffer, state: &DrawState<'_>) -> Indexing {
        use vk::IndexType as Type;
        let expansion = state.vertices.primitive.expansion;
        let (buffer, kind, indexing) = match (state.vertices.origin, expansion) {
            (IndexOrigin::Guest(buffer), Expansion::None) => match buffer.format {
                IndexFormat::U16 => (guest, Type::UINT16, Indexing::Own(1)),
                IndexFormat::U32 => (guest, Type::UINT32, Indexing::Own(2)),
            },
            (IndexOrigin::Staged, Expansion::None) => {
                (&self.staged_indices, Type::UINT32, Indexing::Own(2))
            }
            // A shared vertex may still be shaded twice, and would then export twice.
            _ if expansion.has_four_corners() && !state.exports && gpu.settings.shared_corners => {
                (&self.corner_indices, Type::UINT32, Indexing::Corners)
            }
            _ => return Indexing::None,
        };
        // Bound whole, so that moving to other indices costs no call.
        if self.index_buffer.replace((buffer.raw(), kind)) != self.index_buffer {
            gpu.encoder.bind_index_buffer(buffer, 0, kind);
        }
        indexing
    }
}

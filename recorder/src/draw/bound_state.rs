//! Writes a draw into the host command stream, leaving out what the rendering already has bound.

use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::types::{IndexFormat, ShaderStage};
use xenos_shader_xlate::abi::{DrawParameters, Expansion};
use xenos_submitter::{Buffer, DescriptorSet, Encoder, PipelineSlot, RenderingId, vk};

use super::corners::corner_indices;
use super::dynamic_state::DynamicState;
use super::exports;
use super::indices::{HostIndices, IndexOrigin, Vertices};
use super::textures::DrawTextures;
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::Input;
use crate::queries::Queries;
use crate::resources::Resources;

/// A draw with everything settled. Its rendering is open, and all that it reads is on the GPU.
pub(super) struct DrawCall<'a> {
    pub pipeline: &'a PipelineSlot,
    pub dynamic_state: &'a DynamicState,
    /// Where the window of constants starts in their ring.
    pub constant_window: u32,
    pub parameters: &'a mut DrawParameters,
    pub textures: &'a DrawTextures,
    /// The guest memory of its indices and vertices.
    pub reads: &'a [GuestRange],
    pub vertices: &'a Vertices,
    pub indices: Option<HostIndices>,
    /// The guest's and the host's samples in a pixel, if samples are counted.
    pub query_samples: Option<[u32; 2]>,
    pub exports: bool,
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
    constant_window: u32,
    /// The dynamic offsets of the window and of the blocks, where those are bound on their own.
    block_offsets: Option<[u32; 4]>,
    index_buffer: Option<(vk::Buffer, vk::IndexType)>,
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
            constant_window: 0,
            block_offsets: gpu.binds_constant_blocks().then_some([0; _]),
            index_buffer: None,
        })
    }

    #[inline(always)]
    pub fn encode(&mut self, resources: &mut Resources, call: &mut DrawCall<'_>) {
        let Resources { gpu, mirror, textures, .. } = &mut *resources;
        let is_new =
            std::mem::replace(&mut self.rendering, gpu.encoder.rendering()) != self.rendering;
        if is_new || gpu.memos.has_changed(Input::DynamicState) {
            self.set_dynamic_state(&mut gpu.encoder, call.dynamic_state, is_new);
        }
        gpu.encoder.bind_pipeline(call.pipeline);
        if let Some(bound) = &mut self.block_offsets {
            let [vertex, pixel, system] = call.parameters.bound_blocks();
            let offsets = [0, vertex, pixel, system].map(|start| call.constant_window + start);
            if std::mem::replace(bound, offsets) != offsets || is_new {
                gpu.encoder.bind_set_at(&self.shared_set, &offsets);
            }
        } else if std::mem::replace(&mut self.constant_window, call.constant_window)
            != call.constant_window
            || is_new
        {
            gpu.encoder.bind_set(&self.shared_set, call.constant_window);
        }
        if is_new || gpu.memos.has_changed(Input::Textures) {
            let [vertex, pixel] = call.textures.ids();
            vertex.iter().for_each(|&id| textures.use_in_rendering(gpu, id, ShaderStage::Vertex));
            pixel.iter().for_each(|&id| textures.use_in_rendering(gpu, id, ShaderStage::Pixel));
            if is_new || !self.is_bindless {
                gpu.encoder.bind_textures(textures.table(), call.textures.handles());
            }
        }
        mirror.read_by_draw(&mut gpu.encoder, call.reads);
        if let Some([guest_samples, host_samples]) = call.query_samples {
            Queries::count_draw(&mut gpu.encoder, guest_samples, host_samples);
        }
        if is_new {
            self.index_buffer = None;
        }
        self.draw(gpu, mirror.buffer(), call);
        if call.exports {
            exports::end(resources);
        }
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
    fn draw(&mut self, gpu: &mut Gpu, guest_memory: &Buffer, call: &mut DrawCall<'_>) {
        let Gpu { encoder, settings, .. } = gpu;
        let DrawCall { vertices, indices, textures, parameters, .. } = call;
        let expansion = vertices.primitive.expansion;
        let count = vertices.primitive.host_vertices(vertices.count);

        // The sum with an index must not overflow, and a call must choose one texture of an array.
        let may_join = self.joins_draws
            && !vertices.have_large_indices()
            && textures.stage(ShaderStage::Vertex).is_empty();
        let word = parameters.vertex.vertex_word();
        let base_vertex = if may_join { word } else { 0 };
        parameters.vertex_word = word - base_vertex;
        let words: &[u32; DrawParameters::WORDS] = bytemuck::cast_ref(&**parameters);
        match words.first_chunk::<{ DrawParameters::LEAST_WORDS }>() {
            Some(least) if self.block_offsets.is_none() => encoder.push_fresh_constants(least),
            _ => encoder.push_fresh_constants(words),
        }

        let (buffer, kind, first) = match *indices {
            Some(HostIndices { format, address }) if expansion == Expansion::None => {
                let is_staged = matches!(vertices.origin, IndexOrigin::Staged);
                let buffer = if is_staged { &self.staged_indices } else { guest_memory };
                match format {
                    IndexFormat::U16 => (buffer, vk::IndexType::UINT16, address / 2),
                    IndexFormat::U32 => (buffer, vk::IndexType::UINT32, address / 4),
                }
            }
            // A shared vertex may still be shaded twice, and would then export twice.
            _ if expansion.has_four_corners() && !call.exports && settings.shared_corners => {
                (&self.corner_indices, vk::IndexType::UINT32, 0)
            }
            _ => return encoder.draw(count, base_vertex),
        };
        // Bound whole, so that moving to other indices costs no call.
        if self.index_buffer.replace((buffer.raw(), kind)) != self.index_buffer {
            encoder.bind_index_buffer(buffer, 0, kind);
        }
        encoder.draw_indexed(count, first, base_vertex as i32);
    }
}

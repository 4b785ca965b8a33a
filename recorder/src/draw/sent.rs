//! Writes a draw into the host command stream, leaving out what the rendering already has.

use xenos_emu_gpu::edram::{HostRect, Scale};
use xenos_emu_gpu::types::{Endian, IndexFormat};
use xenos_shader_xlate::abi::{DrawParameters, Expansion, IndexSource};
use xenos_submitter::{Buffer, DescriptorSet, Encoder, Raster, Rect, RenderingId, Texture, vk};

use super::fixed::FixedFunction;
use super::indices::{Source, Vertices};
use super::stage_textures::StageTextures;
use super::viewport::HostViewport;
use crate::memo::Versioned;
use crate::resources::Resources;

/// What the open rendering has been sent. Memoized values are known by their versions.
#[derive(Default)]
pub(super) struct Sent {
    rendering: Option<RenderingId>,
    viewport: Option<u64>,
    scissor: Option<HostRect>,
    fixed: Option<u64>,
    assembly: Option<(vk::PrimitiveTopology, bool, bool)>,
    window: Option<u32>,
    textures: Option<u64>,
    index_buffer: Option<(vk::Buffer, vk::IndexType)>,
    joined_textures: Vec<Texture>,
}

/// Notes that `value` is being sent, and tells whether it has to be.
#[inline]
fn is_new<T: PartialEq>(sent: &mut Option<T>, value: T) -> bool {
    let is_new = sent.as_ref() != Some(&value);
    *sent = Some(value);
    is_new
}

impl Sent {
    /// Forgets everything if the rendering is not the one that the last draw went to.
    #[inline]
    pub fn follow(&mut self, encoder: &Encoder) {
        if self.rendering != encoder.rendering() {
            let joined_textures = std::mem::take(&mut self.joined_textures);
            *self = Self { rendering: encoder.rendering(), joined_textures, ..Self::default() };
        }
    }

    #[inline]
    pub fn viewport(
        &mut self,
        encoder: &mut Encoder,
        viewport: &Versioned<'_, HostViewport>,
        scale: Scale,
        scissor: HostRect,
    ) {
        if is_new(&mut self.viewport, viewport.version) {
            let HostViewport { rect, depth_range: [min_depth, max_depth], .. } = *viewport.value;
            let rect = scale.to_host(rect);
            // A draw that only exports may have an empty viewport, which Vulkan does not allow.
            let rect = Rect::new(rect.left, rect.top, rect.width().max(1), rect.height().max(1));
            encoder.set_viewport(vk::Viewport { min_depth, max_depth, ..rect.viewport() });
        }
        if is_new(&mut self.scissor, scissor) {
            encoder.set_scissor(Rect::new(
                scissor.left,
                scissor.top,
                scissor.width(),
                scissor.height(),
            ));
        }
    }

    #[inline]
    pub fn fixed_function(
        &mut self,
        encoder: &mut Encoder,
        fixed: &Versioned<'_, FixedFunction>,
        (topology, primitive_restart, discard): (vk::PrimitiveTopology, bool, bool),
    ) {
        let changed = is_new(&mut self.fixed, fixed.version);
        if changed {
            encoder.set_depth_stencil(&fixed.value.depth_stencil);
            encoder.set_blend_constants(fixed.value.blend_color);
        }
        if is_new(&mut self.assembly, (topology, primitive_restart, discard)) || changed {
            encoder.set_raster(&Raster {
                topology,
                primitive_restart,
                discard,
                ..fixed.value.raster
            });
        }
    }

    #[inline]
    pub fn shared_set(&mut self, encoder: &mut Encoder, set: &DescriptorSet, window: u32) {
        if is_new(&mut self.window, window) {
            encoder.bind_set(set, window);
        }
    }

    #[inline(always)]
    pub fn textures(&mut self, resources: &mut Resources, stages: &[StageTextures; 2]) {
        let version = stages[0].versions.descriptors + stages[1].versions.descriptors;
        if is_new(&mut self.textures, version) {
            self.push_textures(resources, stages);
        }
    }

    #[inline(never)]
    fn push_textures(&mut self, resources: &mut Resources, [vertex, pixel]: &[StageTextures; 2]) {
        let Resources { gpu, textures, .. } = resources;
        pixel.ids().iter().for_each(|&id| textures.use_in_rendering(gpu, id));
        if vertex.ids().is_empty() {
            return gpu.encoder.push_textures(pixel.descriptors());
        }
        vertex.ids().iter().for_each(|&id| textures.use_in_rendering(gpu, id));
        self.joined_textures.clear();
        self.joined_textures.extend(pixel.descriptors().iter().chain(vertex.descriptors()));
        gpu.encoder.push_textures(&self.joined_textures);
    }

    /// `staged` is the buffer of staged indices, and where this draw's start.
    #[inline(always)]
    pub fn draw(
        &mut self,
        Resources { gpu, mirror, .. }: &mut Resources,
        vertices: &Vertices,
        staged: (&Buffer, u32),
        mut parameters: DrawParameters,
    ) {
        let (source, endian, indices) = match vertices.source {
            Source::Auto => (IndexSource::Auto, Endian::None, None),
            Source::Staged => (IndexSource::Staged, Endian::None, Some((staged, IndexFormat::U32))),
            Source::Guest(buffer) => {
                let source = match buffer.format {
                    IndexFormat::U16 => IndexSource::Guest16,
                    IndexFormat::U32 => IndexSource::Guest32,
                };
                (
                    source,
                    buffer.endian,
                    Some(((mirror.buffer(), buffer.range.start), buffer.format)),
                )
            }
        };
        let address = indices.map_or(0, |((_, address), _)| address);
        parameters.set_indices(source, address, endian, vertices.count);
        let encoder = &mut gpu.encoder;
        encoder.push_constants(bytemuck::bytes_of(&parameters));

        let expansion = vertices.primitive.expansion;
        let Some(((buffer, _), format)) = indices.filter(|_| expansion == Expansion::None) else {
            return encoder.draw(expansion.host_vertices(vertices.count), 0);
        };
        let (kind, first) = match format {
            IndexFormat::U16 => (vk::IndexType::UINT16, address / 2),
            IndexFormat::U32 => (vk::IndexType::UINT32, address / 4),
        };
        // Bound whole, so that moving to other indices costs no call.
        if is_new(&mut self.index_buffer, (buffer.raw(), kind)) {
            encoder.bind_index_buffer(buffer, 0, kind);
        }
        encoder.draw_indexed(vertices.count, first, 0);
    }
}

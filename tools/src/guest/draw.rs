//! Draws, and rectangles that take one call.

use xenos_emu_gpu::pm4::Opcode;
use xenos_emu_gpu::registers::{VgtDmaSize, VgtDrawInitiator};
use xenos_emu_gpu::texture::TextureFetch;
use xenos_emu_gpu::types::{Endian, IndexFormat, PrimitiveType, SourceSelect};

use super::{Guest, Rect};
use crate::stream::{big_endian, type3};

/// Draws the unit square in `vf95` where [`Guest::place`] says. `o0.xy` runs from 0 to 1 across
/// it, scaled by `c2.xy` and moved by `c2.zw`.
pub const QUAD_VS: &str = "
    vfetch r1.xy01, r0.x, vf95, format=37, stride=2
    alloc position
    mad oPos.xy, r1, c0, c0.zw
    mov oPos.zw, c1.xxxy
    alloc interpolators
    mad o0.xy, r1, c2, c2.zw
    mov o0.zw, r1.xxxy
";

/// Shows `c0`.
pub const FLAT_PS: &str = "alloc colors; mov oC0, c0";

/// Shows `tf0`, times `c0`, plus `c1`.
pub const TEXTURE_PS: &str = "tfetch2D r1, r0.xy, tf0; alloc colors; mad oC0, r1, c0, c1";

impl Guest {
    /// Draws vertices 0 to `count - 1`.
    pub fn draw(&mut self, primitive: PrimitiveType, count: u32) {
        let initiator = initiator(primitive, count).with_source_select(SourceSelect::AutoIndex);
        self.packet(&type3(Opcode::DrawIndx2, self.predicated, &[initiator.into()]));
    }

    /// Draws from big-endian indices that are already in memory.
    pub fn draw_indexed(
        &mut self,
        primitive: PrimitiveType,
        format: IndexFormat,
        address: u32,
        count: u32,
    ) {
        let endian = if format == IndexFormat::U16 { Endian::Swap8In16 } else { Endian::Swap8In32 };
        let initiator = initiator(primitive, count).with_index_size(format);
        let size = VgtDmaSize::new().with_num_words(count).with_swap_mode(endian);
        let operands = [0, initiator.into(), address, size.into()];
        self.packet(&type3(Opcode::DrawIndx, self.predicated, &operands));
    }

    /// Stores big-endian 16-bit indices at a new address.
    pub fn put_indices(&mut self, indices: &[u16]) -> u32 {
        self.put(&indices.iter().flat_map(|index| index.to_be_bytes()).collect::<Vec<_>>())
    }

    /// Stores 16-bit indices and draws from them.
    pub fn draw_indices(&mut self, primitive: PrimitiveType, indices: &[u16]) {
        let address = self.put_indices(indices);
        self.draw_indexed(primitive, IndexFormat::U16, address, indices.len() as u32);
    }

    /// Stores 32-bit indices and draws from them.
    pub fn draw_wide_indices(&mut self, primitive: PrimitiveType, indices: &[u32]) {
        let address = self.put(&big_endian(indices));
        self.draw_indexed(primitive, IndexFormat::U32, address, indices.len() as u32);
    }

    /// Sets the vertices and constants with which [`QUAD_VS`] covers `rect` at `depth`, as a
    /// strip of four vertices.
    pub fn place(&mut self, rect: Rect, depth: f32) {
        let [x, y, width, height] = rect.map(|value| value as f32);
        let [across, down] = self.size.map(|value| value as f32);
        // Direct3D 9 has pixel centres at whole coordinates, so edges lie half a pixel back.
        let (left, top) = ((2.0 * x - 1.0) / across - 1.0, 1.0 - (2.0 * y - 1.0) / down);
        let square = [2.0 * width / across, -2.0 * height / down, left, top];
        self.bind_vertices(95, self.unit_square, 32);
        self.vs_constants(0, &[square, [depth, 1.0, 0.0, 0.0], [1.0, 1.0, 0.0, 0.0]]);
    }

    /// Covers `rect` at `depth` with a pixel shader, whose constants from `c0` on are given.
    #[track_caller]
    pub fn quad_at(&mut self, rect: Rect, depth: f32, pixel_shader: &str, constants: &[[f32; 4]]) {
        self.shaders(QUAD_VS, pixel_shader);
        self.place(rect, depth);
        self.ps_constants(0, constants);
        self.draw(PrimitiveType::TriangleStrip, 4);
    }

    /// [`Guest::quad_at`] a depth of one half.
    #[track_caller]
    pub fn quad(&mut self, rect: Rect, pixel_shader: &str, constants: &[[f32; 4]]) {
        self.quad_at(rect, 0.5, pixel_shader, constants);
    }

    /// Covers `rect` with a colour.
    pub fn fill(&mut self, rect: Rect, color: [f32; 4]) {
        self.quad(rect, FLAT_PS, &[color]);
    }

    /// Covers `rect` with a colour at `depth`.
    pub fn fill_at(&mut self, rect: Rect, depth: f32, color: [f32; 4]) {
        self.quad_at(rect, depth, FLAT_PS, &[color]);
    }

    /// Covers `rect` with a texture.
    pub fn show(&mut self, rect: Rect, texture: TextureFetch) {
        self.bind_texture(0, texture);
        self.quad(rect, TEXTURE_PS, &[[1.0; 4], [0.0; 4]]);
    }
}

fn initiator(primitive: PrimitiveType, count: u32) -> VgtDrawInitiator {
    VgtDrawInitiator::new().with_prim_type(primitive).with_num_indices(count)
}

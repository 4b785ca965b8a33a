//! Direct3D's clear, which is a draw of one rectangle.

use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::*;

use super::{Guest, Rect, blend, depth_test};

/// Passes on a position and a colour from fetch constant 0.
pub const CLEAR_VS: &str = "
    vfetch r1.xyz1, r0.x, vf0, format=57, stride=7
    vfetch_mini r2, r0.x, vf0, format=38, stride=7, offset=3
    alloc position
    mov oPos, r1
    alloc interpolators
    mov o0, r2
";

/// Shows the colour of [`CLEAR_VS`].
pub const CLEAR_PS: &str = "alloc colors; mov oC0, r0";

/// A vertex of [`CLEAR_VS`]: x and y in pixels, depth, and a colour.
pub type ClearVertex = [f32; 7];

/// What a clear draw writes to the bound targets.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClearDraw {
    /// The pixels.
    pub rect: Rect,
    /// For colour target 0.
    pub color: Option<[f32; 4]>,
    /// From 0 to 1.
    pub depth: Option<f32>,
    /// The stencil reference.
    pub stencil: Option<u8>,
}

impl ClearDraw {
    /// Three corners of its rectangle.
    pub fn vertices(&self) -> [ClearVertex; 3] {
        let [x, y, width, height] = self.rect.map(|value| value as f32);
        let [red, green, blue, alpha] = self.color.unwrap_or_default();
        [[x, y], [x + width, y], [x + width, y + height]]
            .map(|[x, y]| [x - 0.5, y - 0.5, self.depth.unwrap_or(0.0), red, green, blue, alpha])
    }

    fn depth_control(&self) -> RbDepthControl {
        let depth = self.depth.map(|_| depth_test(CompareFunction::Always)).unwrap_or_default();
        depth
            .with_stencil_enable(self.stencil.is_some())
            .with_stencilfunc(CompareFunction::Always)
            .with_stencilzpass(StencilOp::Replace)
    }
}

impl Guest {
    /// Clears as Direct3D does outside tiling. It replaces the shaders, and keeps all other state.
    pub fn clear_draw(&mut self, clear: ClearDraw) {
        self.preserving_registers(|guest| {
            guest.prepare_clear_draw(clear);
            guest.draw(PrimitiveType::RectangleList, 3);
        });
    }

    /// Sets the shaders, the vertices and the state of [`Guest::clear_draw`], and draws nothing.
    pub fn prepare_clear_draw(&mut self, clear: ClearDraw) {
        self.immediate_shaders(CLEAR_VS, CLEAR_PS);
        self.vertices(0, &clear.vertices());
        self.scissor([0, 0, 8192, 8192]);
        self.set(VgtIndxOffset::new());
        self.set(PaClVteCntl::new().with_vtx_xy_fmt(true).with_vtx_z_fmt(true));
        self.set(PaClClipCntl::new().with_clip_disable(true));
        self.set(PaSuScModeCntl::new().with_vtx_window_offset_enable(true));
        self.set(RbModeControl::new().with_edram_mode(EdramMode::ColorDepth));
        self.set(RbColorControl::new().with_alpha_func(CompareFunction::Always));
        self.set(blend(BlendFactor::One, BlendFactor::Zero));
        self.set(RbColorMask::new().with_target0(if clear.color.is_some() { 0xF } else { 0 }));
        self.set(clear.depth_control());
        let masks = RbStencilRefMask::new().with_stencilmask(0xFF).with_stencilwritemask(0xFF);
        self.set(masks.with_stencilref(clear.stencil.unwrap_or(0).into()));
    }
}

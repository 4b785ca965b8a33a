//! The primitive assembler (PA): clipping, set-up and scan conversion.

use super::register;
use crate::types::{PixelCenter, PolygonMode, PolygonType};

register! {
    /// Limits of an exported point size, as radii in 12.4 fixed point.
    PaSuPointMinMax at PA_SU_POINT_MINMAX {
        #[bits(16)] pub min_size: u32,
        #[bits(16)] pub max_size: u32,
    }
}

register! {
    /// Half the size of a point whose shader exports none, in 12.4 fixed point.
    PaSuPointSize at PA_SU_POINT_SIZE {
        #[bits(16)] pub height: u32,
        #[bits(16)] pub width: u32,
    }
}

register! {
    /// Half the width of a line, in 12.4 fixed point.
    PaSuLineCntl at PA_SU_LINE_CNTL {
        #[bits(16)] pub width: u32,
        #[bits(16)] __: u32,
    }
}

impl PaSuLineCntl {
    /// The width in pixels, and at least 1: traces of other emulators hold 0 until it is written.
    pub fn pixels(self) -> f32 {
        (self.width() as f32 / 8.0).max(1.0)
    }
}

register! {
    /// Culling, fill and primitive restart. With `face` set, clockwise is the front.
    PaSuScModeCntl at PA_SU_SC_MODE_CNTL {
        pub cull_front: bool,
        pub cull_back: bool,
        pub face: bool,
        #[bits(2)] pub poly_mode: PolygonMode,
        #[bits(3)] pub polymode_front_ptype: PolygonType,
        #[bits(3)] pub polymode_back_ptype: PolygonType,
        pub poly_offset_front_enable: bool,
        pub poly_offset_back_enable: bool,
        pub poly_offset_para_enable: bool,
        #[bits(1)] __: u32,
        pub msaa_enable: bool,
        pub vtx_window_offset_enable: bool,
        #[bits(2)] __: u32,
        pub provoking_vtx_last: bool,
        pub persp_corr_dis: bool,
        pub multi_prim_ib_ena: bool,
        #[bits(1)] __: u32,
        pub quad_order_enable: bool,
        pub sc_one_quad_per_clock: bool,
        #[bits(7)] __: u32,
    }
}

register! {
    /// The pixel centre, and how positions snap to the subpixel grid.
    PaSuVtxCntl at PA_SU_VTX_CNTL {
        #[bits(1)] pub pix_center: PixelCenter,
        #[bits(2)] pub round_mode: u32,
        #[bits(3)] pub quant_mode: u32,
        #[bits(26)] __: u32,
    }
}

impl PaSuVtxCntl {
    /// Whether the mode names a subpixel grid. Under any other, the console draws nothing.
    pub fn has_grid(self) -> bool {
        self.quant_mode() <= 4
    }
}

register! {
    /// The visibility query that draws feed, and whether their pixels then die.
    PaScVizQuery at PA_SC_VIZ_QUERY {
        pub viz_query_ena: bool,
        #[bits(6)] pub viz_query_id: u32,
        pub kill_pix_post_hi_z: bool,
        pub kill_pix_post_detail_mask: bool,
        #[bits(23)] __: u32,
    }
}

register! {
    /// Four sample bits for each pixel of a quad.
    PaScAaMask at PA_SC_AA_MASK {
        #[bits(16)] pub mask: u32,
        #[bits(16)] __: u32,
    }
}

register! {
    /// Clipping. `ucp_ena` has a bit for each user plane.
    PaClClipCntl at PA_CL_CLIP_CNTL {
        #[bits(6)] pub ucp_ena: u32,
        #[bits(8)] __: u32,
        #[bits(2)] pub ps_ucp_mode: u32,
        pub clip_disable: bool,
        pub ucp_cull_only_ena: bool,
        pub boundary_edge_flag_ena: bool,
        pub dx_clip_space_def: bool,
        pub dis_clip_err_detect: bool,
        pub vtx_kill_or: bool,
        pub xy_nan_retain: bool,
        pub z_nan_retain: bool,
        pub w_nan_retain: bool,
        #[bits(7)] __: u32,
    }
}

register! {
    /// The viewport transform. The xy and z `fmt` bits say "already divided by w"; `vtx_w0_fmt`
    /// says that the shader gives w and not its reciprocal.
    PaClVteCntl at PA_CL_VTE_CNTL {
        pub vport_x_scale_ena: bool,
        pub vport_x_offset_ena: bool,
        pub vport_y_scale_ena: bool,
        pub vport_y_offset_ena: bool,
        pub vport_z_scale_ena: bool,
        pub vport_z_offset_ena: bool,
        #[bits(2)] __: u32,
        pub vtx_xy_fmt: bool,
        pub vtx_z_fmt: bool,
        pub vtx_w0_fmt: bool,
        pub perfcounter_ref: bool,
        #[bits(20)] __: u32,
    }
}

register! {
    /// The first pixel of the scissor that the window offset does not move.
    PaScScreenScissorTl at PA_SC_SCREEN_SCISSOR_TL {
        #[bits(15)] pub tl_x: i32,
        #[bits(1)] __: u32,
        #[bits(15)] pub tl_y: i32,
        #[bits(1)] __: u32,
    }
}

register! {
    /// One past the last pixel of the screen scissor.
    PaScScreenScissorBr at PA_SC_SCREEN_SCISSOR_BR {
        #[bits(15)] pub br_x: i32,
        #[bits(1)] __: u32,
        #[bits(15)] pub br_y: i32,
        #[bits(1)] __: u32,
    }
}

register! {
    /// Moves vertices and the window scissor, to draw one band of a tiled frame.
    PaScWindowOffset at PA_SC_WINDOW_OFFSET {
        #[bits(15)] pub window_x_offset: i32,
        #[bits(1)] __: u32,
        #[bits(15)] pub window_y_offset: i32,
        #[bits(1)] __: u32,
    }
}

register! {
    /// The first pixel of the window scissor.
    PaScWindowScissorTl at PA_SC_WINDOW_SCISSOR_TL {
        #[bits(14)] pub tl_x: u32,
        #[bits(2)] __: u32,
        #[bits(14)] pub tl_y: u32,
        #[bits(1)] __: u32,
        pub window_offset_disable: bool,
    }
}

register! {
    /// One past the last pixel of the window scissor.
    PaScWindowScissorBr at PA_SC_WINDOW_SCISSOR_BR {
        #[bits(14)] pub br_x: u32,
        #[bits(2)] __: u32,
        #[bits(14)] pub br_y: u32,
        #[bits(2)] __: u32,
    }
}

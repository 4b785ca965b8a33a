//! How vertices become primitives.

use super::RED;
use crate::common::*;

/// A guest that draws in red from these positions, which count pixels.
fn drawing(positions: &[[f32; 2]]) -> Guest {
    let mut g = Guest::new(80, 32);
    g.shaders(
        "vfetch r1.xy01, r0.x, vf94, format=37, stride=2; alloc position; mov oPos, r1",
        FLAT_PS,
    );
    g.vertices(94, positions);
    g.ps_constants(0, &[RED]);
    g.set(PaClVteCntl::new().with_vtx_xy_fmt(true).with_vtx_z_fmt(true));
    g.set(PaClClipCntl::new().with_clip_disable(true));
    g
}

#[test]
fn a_line_has_its_width_in_guest_pixels_at_any_scale() {
    for (width, scale) in [(5, 1), (1, 3), (3, 2)] {
        let mut g = drawing(&[[-4.0, 15.0], [90.0, 15.0]]);
        g.set(PaSuLineCntl::new().with_width(8 * width));
        g.draw(PrimitiveType::LineList, 2);
        g.present();
        let frame = render_with(&g, &[&format!("scale={scale}")]);
        let rows: Vec<_> = (0..frame.height).filter(|&y| frame.pixel(40, y)[0] != 0).collect();
        let top = (15 - width / 2) * scale;
        assert_eq!(rows, Vec::from_iter(top..top + width * scale));
    }
}

#[test]
fn the_reset_index_starts_a_new_primitive_in_a_list() {
    let mut g = drawing(&[[-1.0, -1.0], [40.0, -1.0], [-1.0, 40.0], [70.0, 20.0]]);
    g.update(|mode: PaSuScModeCntl| mode.with_multi_prim_ib_ena(true));
    g.draw_indices(PrimitiveType::TriangleList, &[1, 3, 0xFFFF, 0, 1, 2]);
    g.set(VgtMultiPrimIbResetIndx::new().with_reset_indx(3));
    g.draw_indices(PrimitiveType::PointList, &[0, 3]);
    g.present();
    let frame = render(&g);
    frame.assert_rect([0, 0, 16, 16], [255, 0, 0], 0);
    frame.assert_rect([40, 0, 40, 32], [0, 0, 0], 0);
}

#[test]
fn quantization_modes_from_5_draw_nothing() {
    let mut g = Guest::new(64, 8);
    for mode in 0..8 {
        g.update(|control: PaSuVtxCntl| control.with_quant_mode(mode));
        g.fill([8 * mode, 0, 8, 8], RED);
    }
    g.set(PaSuVtxCntl::new());
    g.present();
    let frame = render(&g);
    frame.assert_rect([0, 0, 40, 8], [255, 0, 0], 0);
    frame.assert_rect([40, 0, 24, 8], [0; 3], 0);
}

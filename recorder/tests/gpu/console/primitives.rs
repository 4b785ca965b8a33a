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

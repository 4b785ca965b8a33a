//! Depths that titles need to come out just so.

use super::RED;
use crate::common::*;

fn float_depth(tile: u32) -> Target {
    Target::new(160, 96).depth(tile, DepthTargetFormat::D24FS8)
}

#[test]
fn a_constant_offset_is_the_same_at_every_float_depth() {
    let mut g = Guest::new(160, 96);
    g.target(float_depth(1024));
    g.clear(0, 0);
    g.set(depth_test(CompareFunction::GreaterEqual));
    g.set_floats(index::PA_SU_POLY_OFFSET_FRONT_SCALE, &[0.0, 5e-5, 0.0, 5e-5]);
    let offset = PaSuScModeCntl::new().with_poly_offset_front_enable(true);
    for (x, depth) in [(0, 0.9), (8, 0.05), (16, 0.001)] {
        g.fill_at([x, 0, 8, 16], depth, [0.0; 4]);
        g.with(offset.with_poly_offset_back_enable(true), |g| {
            g.fill_at([x, 0, 8, 8], depth - 4.5e-5, RED);
            g.fill_at([x, 8, 8, 8], depth - 5.5e-5, RED);
        });
    }
    g.present();
    let frame = render(&g);
    frame.assert_rect([0, 0, 24, 8], [255, 0, 0], 0);
    frame.assert_rect([0, 8, 24, 8], [0, 0, 0], 0);
}

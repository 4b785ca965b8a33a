//! Depths that titles need to come out just so.

use super::RED;
use crate::common::*;

fn float_depth(tile: u32) -> Target {
    Target::new(160, 96).depth(tile, DepthTargetFormat::D24FS8)
}

#[test]
fn a_constant_offset_is_the_same_at_every_float_depth() {
    assert_offset_is_absolute(float_depth(1024), [0.9, 0.05, 0.001]);
}

#[test]
fn a_constant_offset_has_its_size_in_24_bit_depth() {
    let target = Target::new(160, 96).depth(1024, DepthTargetFormat::D24S8);
    // A device that keeps it in floats is right only from 0.5 up.
    assert_offset_is_absolute(target, [0.9, 0.75, 0.6]);
}

#[track_caller]
fn assert_offset_is_absolute(target: Target, depths: [f32; 3]) {
    let mut g = Guest::new(160, 96);
    g.target(target);
    g.clear(0, 0);
    g.set(depth_test(CompareFunction::GreaterEqual));
    g.set_floats(index::PA_SU_POLY_OFFSET_FRONT_SCALE, &[0.0, 5e-5, 0.0, 5e-5]);
    let offset = PaSuScModeCntl::new().with_poly_offset_front_enable(true);
    for (x, depth) in [0, 8, 16].into_iter().zip(depths) {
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

#[test]
fn a_band_passes_equal_over_a_whole_screen_prepass_and_counts_its_rows_from_0() {
    const SLOPE_VS: &str =
        "vfetch r1.xyz1, r0.x, vf94, format=57, stride=3; alloc position; mov oPos, r1";
    let mut g = Guest::new(160, 96);
    g.target(float_depth(1024));
    g.clear(0, 0);
    g.vertices(94, &[[-1.3, -1.1, 0.013], [3.7, -1.2, 0.71], [-1.1, 3.9, 0.37]]);
    g.pixel_position(Some(0));
    let draw = |g: &mut Guest| {
        g.shaders(SLOPE_VS, "alloc colors; mad oC0, r0.y, c0, c1");
        g.ps_constants(0, &[[0.0, 1.0 / 255.0, 0.0, 0.0], RED]);
        g.draw(PrimitiveType::TriangleList, 3);
    };
    g.set(depth_test(CompareFunction::Always));
    g.with(RbModeControl::new().with_edram_mode(EdramMode::DepthOnly), draw);
    g.set(depth_test(CompareFunction::Equal).with_z_write_enable(false));
    for top in [0, 32, 64] {
        g.target(float_depth(1024 + top / 16 * 2));
        g.set(PaScWindowOffset::new().with_window_y_offset(-(top as i32)));
        g.scissor([0, top, 160, 32]);
        draw(&mut g);
        let (rect, address) = (Some([0, top, 160, 32]), Some(g.front.base_address() + top * 640));
        let how = Resolve { rect, address, clear_color: Some(0), ..Resolve::default() };
        g.resolve(g.front, Resolve { swap_red_blue: true, ..how });
    }
    g.swap();
    for settings in [&[][..], &["memo=verify"]] {
        let frame = render_with(&g, settings);
        (0..96).for_each(|y| frame.assert_rect([0, y, 160, 1], [255, y as u8 % 32, 0], 0));
    }
}

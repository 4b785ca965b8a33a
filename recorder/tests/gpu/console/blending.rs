//! What each format makes of the blend constant.

use crate::common::*;

#[test]
fn the_blend_constant_is_a_fraction_in_7e3_whole_in_fixed_point_and_0_in_half_floats() {
    use ColorTargetFormat::*;
    for (format, expected) in
        [(Rgb10A2Float, [64, 32, 0]), (Rgba16, [128, 32, 0]), (Rgba16Float, [0; 3])]
    {
        let mut g = Guest::new(80, 32);
        g.target(Target::new(80, 32).color(0, format));
        g.set_floats(index::RB_BLEND_RED, &[2.0, 0.5, 0.0, 1.0]);
        g.set(blend(BlendFactor::ConstantColor, BlendFactor::Zero));
        g.fill(g.whole(), [0.25; 4]);
        g.present();
        render(&g).assert_pixel(8, 8, expected);
    }
}

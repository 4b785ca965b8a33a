//! Draws without a pixel shader, whose vertex shaders are trimmed.

use crate::common::*;

const MATERIALS: u32 = 4;
const PASSED_PS: &str = "alloc colors; mov oC0, r1";

/// Draws a sloping column with each material, whose colour is in a constant of its own.
fn draw_columns(guest: &mut Guest) {
    for n in 0..MATERIALS {
        let text = format!(
            "vfetch r1.xy01, r0.x, vf95, format=37, stride=2
            mad r2, r1, c0, c1; dp3 r2.z, r1.xyw, c8
            alloc position; mov oPos, r2
            alloc interpolators; mov o0, r1; mov o1, c{}",
            20 + n
        );
        guest.shaders(&text, PASSED_PS);
        guest.vs_constants(0, &[[0.5, 2.0, 0.0, 0.0], [n as f32 / 2.0 - 1.0, -1.0, 0.0, 1.0]]);
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
}

fn prepass_then_colors(changes: &[&str]) -> Frame {
    let mut guest = Guest::new(16 * MATERIALS, 16);
    guest.clear(0xFF00_0000, FAR);
    guest.vertices(95, &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]);
    guest.vs_constants(8, &[[0.137, 0.291, 0.303, 0.0]]);
    guest.vs_constants(20, &[[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]].repeat(2));
    guest.set(depth_test(CompareFunction::Less));
    guest.with(RbColorMask::new(), draw_columns);
    guest.set(depth_test(CompareFunction::Equal));
    draw_columns(&mut guest);
    guest.present();
    let frame = render_with(&guest, changes);
    for n in 0..MATERIALS {
        frame.assert_rect([16 * n, 0, 16, 16], [[255, 0, 0], [0, 255, 0]][n as usize % 2], 0);
    }
    frame
}

#[test]
fn a_depth_prepass_takes_one_shader_and_gives_the_depths_of_the_whole_ones() {
    let shader_changes =
        |changes: &[&str]| prepass_then_colors(changes).stats[0].draws_changing_shaders;
    let whole = shader_changes(&["depth_only_shaders=off"]);
    assert_eq!(whole, 2 * u64::from(MATERIALS));
    for changes in [&[][..], &["memo=verify"], &["shader_math=fast"]] {
        assert_eq!(shader_changes(changes), 1 + u64::from(MATERIALS), "with {changes:?}");
    }
}

#[test]
fn shaders_that_users_name_stay_whole() {
    let frame = prepass_then_colors(&["shader_statistics=on"]);
    assert_eq!(frame.stats[0].draws_changing_shaders, 2 * u64::from(MATERIALS));
}

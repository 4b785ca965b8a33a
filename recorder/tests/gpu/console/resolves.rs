//! Resolves that Direct3D does not make.

use super::RED;
use crate::common::*;

const CORNERS_VS: &str =
    "vfetch r1.xy01, r0.x, vf90, format=37, stride=2; alloc position; mad oPos, r1, c0, c1";

/// Sets up a resolve to `to` of the rectangles in `vf90`, which are given at half their size.
fn begin_copy(g: &mut Guest, command: CopyCommand, to: TextureFetch, corners: &[[f32; 2]]) {
    g.bind_texture(0, to);
    g.shaders(CORNERS_VS, FLAT_PS);
    g.vertices(90, corners);
    g.vs_constants(0, &[[2.0, 2.0, 1.0, 1.0], [-0.5, -0.5, 0.0, 0.0]]);
    g.set(RbCopyControl::new().with_copy_command(command));
    g.set_words(index::RB_COPY_DEST_BASE, &[to.base_address()]);
    g.set(RbCopyDestPitch::new().with_copy_dest_pitch(to.pitch() / to.format().info().block_width));
    let info = RbCopyDestInfo::new().with_copy_dest_endian(Endian128::Swap8In32);
    g.set(info.with_copy_dest_format(to.format().into_bits().into()));
    g.set(RbModeControl::new().with_edram_mode(EdramMode::Copy));
    g.set(PaClVteCntl::new().with_vtx_xy_fmt(true));
}

#[test]
fn a_comparison_writes_a_bit_for_each_component() {
    let mut g = Guest::new(80, 32);
    let bytes = |x: u32, y: u32| [3 * x, 8 * y, x + y, x * y].map(|value| value as u8);
    let source = g.upload_rgba(80, 32, bytes);
    g.show(g.whole(), source);
    let bits = g.reserve(texture(80, 32, TextureFormat::Dxt3AAs1_1_1_1));
    g.preserving_registers(|g| {
        begin_copy(g, CopyCommand::Compare, bits, &[[0.0, 0.0], [40.0, 0.0], [40.0, 16.0]]);
        // Less, greater or equal, and equal in the two lowest bits.
        g.set_words(index::RB_COPY_FUNC, &[0x0261, 0x0001_4078, 0xFF03_FFFF]);
        g.draw(PrimitiveType::RectangleList, 3);
    });
    g.show(g.whole(), bits);
    g.present();
    let frame = render(&g);
    for (x, y) in (0..80).flat_map(|x| (0..32).map(move |y| (x, y))) {
        let [red, green, blue, _] = bytes(x, y);
        let expected = [0x78 < red, 0x40 >= green, blue & 3 == 1].map(|bit| 255 * u8::from(bit));
        frame.assert_pixel(x, y, expected);
    }
}

#[test]
fn each_rectangle_that_the_vertex_shader_gives_is_copied() {
    let corners = [[4., 4.], [8., 4.], [8., 8.], [20., 0.], [32., 0.], [32., 12.]];
    let draws: [fn(&mut Guest); 2] = [
        |g| g.draw(PrimitiveType::RectangleList, 6),
        |g| g.draw_indices(PrimitiveType::RectangleList, &[3, 4, 5, 0, 1, 2]),
    ];
    for draw in draws {
        let mut g = Guest::new(80, 32);
        g.fill(g.whole(), RED);
        let to = g.upload_rgba(80, 32, |_, _| [0, 0, 255, 255]);
        g.preserving_registers(|g| {
            begin_copy(g, CopyCommand::Convert, to, &corners);
            draw(g);
        });
        g.show(g.whole(), to);
        g.present();
        let frame = render(&g);
        frame.assert_rect([8, 8, 8, 8], [255, 0, 0], 0);
        frame.assert_rect([40, 0, 24, 24], [255, 0, 0], 0);
        frame.assert_rect([16, 0, 24, 32], [0, 0, 255], 0);
        frame.assert_rect([0, 24, 80, 8], [0, 0, 255], 0);
    }
}

#[test]
fn a_shader_that_is_left_from_a_draw_does_not_move_the_corners_in_fetch_constant_0() {
    let mut g = Guest::new(80, 32);
    g.fill(g.whole(), RED);
    let to = g.upload_rgba(80, 32, |_, _| [0, 0, 255, 255]);
    g.preserving_registers(|g| {
        begin_copy(g, CopyCommand::Convert, to, &[[0.0; 2]; 3]);
        g.vertices(0, &[[0.0, 0.0], [40.0, 0.0], [40.0, 32.0]]);
        g.draw(PrimitiveType::RectangleList, 3);
    });
    g.show(g.whole(), to);
    g.present();
    let frame = render(&g);
    assert_eq!([39, 40].map(|x| frame.pixel(x, 31)), [[255, 0, 0], [0, 0, 255]]);
}

#[test]
fn the_low_eight_bits_of_a_destination_do_nothing() {
    let mut g = Guest::new(32, 32);
    g.fill([0, 0, 8, 8], RED);
    let to = g.reserve(texture(32, 32, TextureFormat::K8_8_8_8));
    g.preserving_registers(|g| {
        begin_copy(g, CopyCommand::Convert, to, &[[0.0, 0.0], [16.0, 0.0], [16.0, 16.0]]);
        g.set_words(index::RB_COPY_DEST_BASE, &[to.base_address() + 0xFC]);
        g.draw(PrimitiveType::RectangleList, 3);
    });
    g.show(g.whole(), to);
    g.present();
    let frame = render(&g);
    frame.assert_rect([0, 0, 8, 8], [255, 0, 0], 0);
    frame.assert_rect([8, 0, 24, 32], [0; 3], 0);
}

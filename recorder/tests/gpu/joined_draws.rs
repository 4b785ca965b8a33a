//! Draws that share a call into the driver, and keep their own constants, vertices and indices.

use crate::common::*;

const SIDE: u32 = 64;

/// Draws every other pixel of each row by itself, from vertices that lie further on each time. The
/// colour changes with the row if `is_striped`. It tells how many draws were joined.
fn joined_in_checkerboard(is_striped: bool, draw: impl Fn(&mut Guest)) -> u64 {
    let color = |y: u32| if is_striped && y % 2 == 1 { [0, 255, 0] } else { [255, 0, 0] };
    let is_drawn = |x: u32, y: u32| (x + y).is_multiple_of(2);
    let mut guest = Guest::new(SIDE, SIDE);
    guest.clear(0xFF00_0000, FAR);
    guest.shaders(QUAD_VS, FLAT_PS);
    // Square `n` lies `n` pixels to the right of the one that is placed.
    let square = |n: u32| [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[x, y]| [(n + x) as f32, y as f32]);
    let squares: Vec<_> = (0..SIDE).flat_map(square).collect();
    let vertices = guest.vertices(95, &squares);
    for (x, y) in (0..SIDE * SIDE).map(|n| (n % SIDE, n / SIDE)).filter(|&(x, y)| is_drawn(x, y)) {
        let [red, green, blue] = color(y).map(|it: u8| f32::from(it) / 255.0);
        let (by_buffer, by_offset) = (x % 3, x / 2 % 2 * (x - x % 3));
        guest.place([x - by_buffer - by_offset, y, 1, 1], 0.5);
        guest.bind_vertices(95, vertices + 32 * by_buffer, 32 * (SIDE - by_buffer));
        guest.set(VgtIndxOffset::new().with_indx_offset(4 * by_offset));
        guest.ps_constants(0, &[[red, green, blue, 1.0]]);
        draw(&mut guest);
    }
    guest.set(VgtIndxOffset::new());
    guest.present();

    let variants = [&[][..], &["without=multi_draw"], &["shader_constants=bound"]];
    let [joined, apart, bound] = variants.map(|changes| {
        let frame = render_with(&guest, changes);
        for (x, y) in (0..SIDE * SIDE).map(|n| (n % SIDE, n / SIDE)) {
            let expected = if is_drawn(x, y) { color(y) } else { [0; 3] };
            assert_eq!(frame.pixel(x, y), expected, "at {x}, {y} with {changes:?}");
        }
        frame.stats[0].joined_draws
    });
    assert_eq!([apart, bound], [0, 0]);
    joined
}

#[test]
fn draws_of_each_kind_are_joined_until_the_pixel_stage_changes() {
    use PrimitiveType::{QuadList, RectangleList, TriangleStrip};
    let kinds: [&dyn Fn(&mut Guest); 4] = [
        &|guest| guest.draw(TriangleStrip, 4),
        &|guest| guest.draw_indices(TriangleStrip, &[0, 1, 2, 3]),
        &|guest| guest.draw(RectangleList, 3),
        &|guest| guest.draw_indices(QuadList, &[0, 1, 3, 2]),
    ];
    let can_join = has_capability("multi_draw");
    for draw in kinds {
        let [plain, striped] = [false, true].map(|it| joined_in_checkerboard(it, draw));
        assert!(!can_join || plain > 2000 && (1900..plain).contains(&striped), "{plain} {striped}");
    }
}

#[test]
fn vertex_shaders_with_other_textures_do_not_share_a_call() {
    let mut guest = Guest::new(16, 16);
    let shader = format!("tfetch2D r2, r0.yy, tf0\n{QUAD_VS}\nmov o1, r2");
    guest.shaders(&shader, &FLAT_PS.replace("c0", "r1"));
    let maps = [0, 255].map(|green| guest.upload_rgba(8, 8, |_, _| [255, green, 0, 255]));
    for (x, map) in [0, 8].into_iter().zip(maps) {
        guest.bind_texture(0, map);
        guest.place([x, 0, 8, 16], 0.5);
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
    guest.present();
    let frame = render(&guest);
    assert_eq!([frame.pixel(4, 4), frame.pixel(12, 4)], [[255, 0, 0], [255, 255, 0]]);
    assert_eq!(frame.stats[0].joined_draws, 0);
}

#[test]
fn indices_of_32_bits_get_no_base_vertex_and_so_are_not_joined() {
    let draw =
        |guest: &mut Guest| guest.draw_wide_indices(PrimitiveType::TriangleStrip, &[0, 1, 2, 3]);
    assert_eq!(joined_in_checkerboard(false, draw), 0);
}

//! Draws that continue a series, while the guest writes what they read.

use crate::common::*;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];

/// Renders it, and checks the colour of each cell and how many draws continued a series.
#[track_caller]
fn assert_cells<const N: usize>(mut guest: Guest, colors: [[u8; 3]; N], short_draws: u64) {
    guest.present();
    let frame = render_with(&guest, &["fast_clears=off"]);
    assert_eq!(std::array::from_fn(|cell| frame.pixel(8 * cell as u32 + 4, 4)), colors);
    let columns = frame.stats[0].columns();
    let hits = columns.iter().find(|column| column.name == "memo_series_hits");
    assert_eq!(hits.unwrap().value, short_draws);
}

fn cell(number: u32) -> Rect {
    [8 * number, 0, 8, 8]
}

#[test]
fn a_texture_that_is_written_within_a_series_is_loaded_again() {
    let mut guest = Guest::new(32, 8);
    let texture = guest.upload_rgba(8, 8, |_, _| [255, 0, 0, 255]);
    let green = [255, 0, 255, 0].repeat(1024);
    for number in 0..4 {
        if number == 2 {
            guest.write(texture.base_address(), &green);
        }
        guest.show(cell(number), texture);
    }
    assert_cells(guest, [RED, RED, GREEN, GREEN], 2);
}

#[test]
fn a_draw_of_a_series_keeps_the_vertices_that_are_written_after_it() {
    let mut guest = Guest::new(32, 8);
    let shader = format!("vfetch r2, r0.x, vf94, format=38, stride=4\n{QUAD_VS}\nmov o1, r2");
    guest.shaders(&shader, &FLAT_PS.replace("c0", "r1"));
    let [red, green] = [[1.0f32, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]];
    let colors = guest.put_floats([red; 8].as_flattened());
    for (number, offset) in (0..).zip([0, 0, 64, 64]) {
        if number == 3 {
            let bytes = [green; 4]
                .as_flattened()
                .iter()
                .flat_map(|it| it.to_be_bytes())
                .collect::<Vec<_>>();
            guest.write(colors + offset, &bytes);
        }
        guest.bind_vertices(94, colors + offset, 64);
        guest.place(cell(number), 0.5);
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
    assert_cells(guest, [RED, RED, RED, GREEN], 2);
}

#[test]
fn a_series_goes_on_while_vertices_are_appended_and_keeps_those_that_are_overwritten() {
    let mut guest = Guest::new(64, 8);
    let shader = format!("vfetch r2, r0.x, vf94, format=38, stride=4\n{QUAD_VS}\nmov o1, r2");
    guest.shaders(&shader, &FLAT_PS.replace("c0", "r1"));
    let squares = guest.put_floats([[0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0]; 8].as_flattened());
    let ring = guest.allocate(512);
    guest.bind_vertices(94, ring, 512);
    let colors = [RED, GREEN, RED, GREEN, RED, GREEN];
    for (number, (place, [r, g, b])) in (0..).zip([0, 1, 2, 3, 4, 4].into_iter().zip(colors)) {
        let color = [r, g, b, 255].map(|it| (f32::from(it) / 255.0).to_be_bytes());
        guest.write(ring + 64 * place, &color.as_flattened().repeat(4));
        guest.place(cell(number), 0.5);
        guest.bind_vertices(95, squares, 256);
        guest.set(VgtIndxOffset::new().with_indx_offset(4 * place));
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
    guest.set(VgtIndxOffset::new());
    assert_cells(guest, colors, 3);
}

#[test]
fn a_series_ends_where_the_vertex_shader_gets_another_texture() {
    let mut guest = Guest::new(40, 8);
    let shader = format!("tfetch2D r2, r0.yy, tf16, computed_lod=0\n{QUAD_VS}\nmov o1, r2");
    guest.shaders(&shader, &FLAT_PS.replace("c0", "r1"));
    let [red, green] = [RED, GREEN].map(|[r, g, b]| guest.upload_rgba(4, 4, |_, _| [r, g, b, 255]));
    for (number, texture) in (0..).zip([green, red, red, green, green]) {
        guest.bind_texture(16, texture);
        guest.place(cell(number), 0.5);
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
    assert_cells(guest, [GREEN, RED, RED, GREEN, GREEN], 2);
}

//! Which values reach a pixel: the provoking vertex, cylindrical wrapping and perspective.

use crate::common::*;

/// The x and y of a corner in cells of 16 pixels, its w and its value.
type Corner = [f32; 4];

/// Shows each vertex's value in red and green, through interpolator `n`.
fn guest_showing(n: u32) -> Guest {
    let mut g = Guest::new(160, 16);
    g.clear(0xFF00_0000, FAR);
    let vertex = format!(
        "vfetch r1, r0.x, vf94, format=38, stride=4; mad r2, r1, c0, c0.zw
        alloc position; mul oPos.xy, r2, r1.z; mov oPos.zw, r1.zzzz
        alloc interpolators; mov o{n}, r1.wwww"
    );
    g.shaders(&vertex, &format!("alloc colors; frc oC0.xy, r{n}; mov oC0.zw, c0"));
    g.ps_constants(0, &[[0.0; 4]]);
    g
}

fn draw_in_cell(g: &mut Guest, cell: u32, kind: PrimitiveType, corners: &[Corner]) {
    g.place([16 * cell, 0, 16, 16], 0.5);
    g.vertices(94, corners);
    // Both sources of indices.
    match cell % 2 {
        0 => g.draw(kind, corners.len() as u32),
        _ => g.draw_indices(kind, &Vec::from_iter(0..corners.len() as u16)),
    }
}

/// Corners whose values are 10, 20, 30 and so on of 255.
fn numbered(places: &[[f32; 2]]) -> Vec<Corner> {
    (1..).zip(places).map(|(n, &[x, y])| [x, y, 1.0, (10 * n) as f32 / 255.0]).collect()
}

const ZIGZAG: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
const ROUND: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

#[test]
fn a_flat_interpolator_takes_the_first_or_the_last_vertex_and_keeps_its_winding() {
    use PrimitiveType::*;
    let across = [[0.0, 0.53], [1.0, 0.53]];
    // The value at two pixels, if the first vertex provokes and if the last does.
    let cases: [(_, &[_], _, _, _); 7] = [
        (TriangleList, &ZIGZAG[..3], [[2, 2]; 2], [10, 10], [30, 30]),
        (TriangleStrip, &ZIGZAG, [[2, 2], [13, 13]], [10, 20], [30, 40]),
        (TriangleFan, &ROUND, [[13, 2], [2, 13]], [20, 30], [30, 40]),
        (Polygon, &ROUND, [[13, 2], [2, 13]], [10, 10], [10, 10]),
        (QuadList, &ROUND, [[2, 2]; 2], [10, 10], [40, 40]),
        (QuadStrip, &ZIGZAG, [[13, 2], [2, 13]], [10, 10], [40, 40]),
        (LineStrip, &across, [[8, 8]; 2], [10, 10], [20, 20]),
    ];
    for is_last in [false, true] {
        let mut g = guest_showing(0);
        g.set(SqInterpolatorCntl::new());
        g.update(|mode: PaSuScModeCntl| {
            mode.with_provoking_vtx_last(is_last).with_face(true).with_cull_back(true)
        });
        (0..).zip(cases).for_each(|(n, case)| draw_in_cell(&mut g, n, case.0, &numbered(case.1)));
        g.present();
        let frame = render_with(&g, &["memo=verify"]);
        for (n, (kind, _, pixels, first, last)) in (0..).zip(cases) {
            let found = pixels.map(|[x, y]| frame.pixel(16 * n + x, y)[0]);
            assert_eq!(found, if is_last { last } else { first }, "{kind:?}");
        }
    }
}

#[test]
fn a_lane_that_wraps_takes_the_shorter_way_round() {
    use PrimitiveType::*;
    let valued = |places: &[[f32; 2]], ends: [f32; 2]| -> Vec<Corner> {
        places.iter().map(|&[x, y]| [x, y, 1.0, ends[x as usize]]).collect()
    };
    let both = [ZIGZAG[0], ZIGZAG[1], ZIGZAG[2], ZIGZAG[2], ZIGZAG[1], ZIGZAG[3]];
    let cases: [(_, &[_]); 6] = [
        (TriangleList, &both),
        (TriangleStrip, &ZIGZAG),
        (TriangleFan, &ROUND),
        (QuadList, &ROUND),
        (RectangleList, &ZIGZAG[..3]),
        (LineLoop, &[[0.0, 0.53], [1.0, 0.53]]),
    ];
    for (n, lanes) in [(0, [1, 0]), (9, [0, 0x10])] {
        let mut g = guest_showing(n);
        g.set_words(index::SQ_WRAPPING_0, &lanes);
        for (cell, (kind, places)) in (0..).zip(cases) {
            draw_in_cell(&mut g, cell, kind, &valued(places, [0.9, 0.3]));
        }
        draw_in_cell(&mut g, 6, QuadList, &valued(&ROUND, [0.7, 0.3]));
        g.set_words(index::SQ_WRAPPING_0, &[0, 0]);
        draw_in_cell(&mut g, 7, QuadList, &valued(&ROUND, [0.9, 0.3]));
        g.present();
        let frame = render_with(&g, &["memo=verify"]);
        // At 17/32 of the way, x is 1.1125 and y, which does not wrap, 0.58125.
        (0..6).for_each(|cell| frame.assert_rect([16 * cell + 8, 8, 1, 1], [29, 148, 0], 4));
        frame.assert_pixel(16 * 6 + 8, 8, [124, 124, 0]);
        frame.assert_pixel(16 * 7 + 8, 8, [148, 148, 0]);
    }
}

#[test]
fn without_perspective_correction_values_are_linear_on_the_screen() {
    let mut g = guest_showing(0);
    let corners = ZIGZAG.map(|[x, y]| [x, y, 1.0 + 3.0 * x, x]);
    draw_in_cell(&mut g, 0, PrimitiveType::TriangleStrip, &corners);
    g.update(|mode: PaSuScModeCntl| mode.with_persp_corr_dis(true));
    draw_in_cell(&mut g, 1, PrimitiveType::TriangleStrip, &corners);
    g.present();
    let frame = render(&g);
    frame.assert_pixel(8, 8, [56, 56, 0]);
    frame.assert_pixel(24, 8, [135, 135, 0]);
}

#[test]
fn the_outline_of_a_quad_strip_has_no_diagonal() {
    let mut g = guest_showing(0);
    g.update(|mode: PaSuScModeCntl| {
        mode.with_poly_mode(PolygonMode::Dual)
            .with_polymode_front_ptype(PolygonType::Lines)
            .with_polymode_back_ptype(PolygonType::Lines)
    });
    let corners = ZIGZAG.map(|place| place.map(|it| (1.5 + 13.0 * it) / 16.0));
    draw_in_cell(&mut g, 0, PrimitiveType::QuadStrip, &corners.map(|[x, y]| [x, y, 1.0, 0.4]));
    g.present();
    let frame = render(&g);
    for edge in [[2, 1, 12, 1], [2, 14, 12, 1], [1, 2, 1, 12], [14, 2, 1, 12]] {
        frame.assert_rect(edge, [102, 102, 0], 0);
    }
    frame.assert_rect([2, 2, 12, 12], [0; 3], 0);
}

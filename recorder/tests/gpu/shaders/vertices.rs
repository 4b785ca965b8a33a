//! What happens around a vertex shader.

use super::*;

/// Vertices are a position, a point size and a kill flag.
const FLAGGED_VS: &str = "vfetch r1, r0.x, vf1, format=38, stride=4
    alloc position; mov oPos.xy, r1; mov oPos.zw, c0; mov oPts.xz, r1.zzw
    alloc interpolators; mad o0, r1, c0.x, c0.x";

fn flagged(rows: &[Vector], pixel_shader: &str) -> Guest {
    let mut guest = Guest::new(16, 16);
    guest.clear(0xFF00_0000, FAR);
    guest.set(PaSuVtxCntl::new().with_pix_center(PixelCenter::Half));
    guest.shaders(FLAGGED_VS, pixel_shader);
    guest.vertices(1, rows);
    guest.vs_constants(0, &[[0.5, 0.0, 0.5, 1.0]]);
    guest.ps_constants(0, &[[1.0; 4]]);
    guest
}

#[test]
fn the_kill_flag_drops_primitives_by_any_or_all_of_their_vertices() {
    for primitive in [PrimitiveType::TriangleList, PrimitiveType::RectangleList] {
        for (any, kills, drawn) in
            [(false, 2, true), (false, 3, false), (true, 0, true), (true, 1, false)]
        {
            let flag = |n| if n < kills { 1.0 } else { -0.0 };
            let corners =
                [[-1.0, 1.0, 0.0, flag(0)], [1.0, 1.0, 0.0, flag(1)], [-1.0, -1.0, 0.0, flag(2)]];
            let mut guest = flagged(&corners, FLAT_PS);
            guest.update(|clip: PaClClipCntl| clip.with_vtx_kill_or(any));
            guest.draw(primitive, 3);
            guest.present();
            render(&guest).assert_rect([1, 1, 6, 6], [255 * u8::from(drawn); 3], 0);
        }
    }
}

#[test]
fn planes_clip_or_only_cull() {
    for (cull_only, offset, without, left, right) in [
        (false, 0.0, "without=", 0, 255),
        (true, 0.0, "without=", 255, 255),
        (true, -2.0, "without=", 0, 0),
        (true, 0.0, "without=cull_distance", 0, 255),
        (false, 0.0, "without=clip_distance", 0, 255),
        (true, 0.0, "without=clip_distance", 255, 255),
        (true, 0.0, "without=clip_distance,cull_distance", 0, 255),
    ] {
        let mut guest = flagged(
            &[[-1.0, 1.0, 0.0, 0.0], [1.0, 1.0, 0.0, 0.0], [-1.0, -1.0, 0.0, 0.0]],
            FLAT_PS,
        );
        guest.update(|clip: PaClClipCntl| {
            clip.with_ucp_ena(0b100).with_ucp_cull_only_ena(cull_only)
        });
        guest.set_floats(index::PA_CL_UCP_0_X + 8, &[1.0, 0.0, 0.0, offset]);
        guest.draw(PrimitiveType::RectangleList, 3);
        guest.present();
        let frame = render_with(&guest, &[without]);
        frame.assert_rect([0, 0, 8, 16], [left; 3], 0);
        frame.assert_rect([8, 0, 8, 16], [right; 3], 0);
    }
}

#[test]
fn six_planes_clip_a_draw_that_writes_only_depth() {
    let mut guest = Guest::new(16, 16);
    guest.clear(0xFF00_0000, FAR);
    let (anywhere, right, top) =
        ([0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, -0.0625]);
    let planes = [anywhere, top, anywhere, anywhere, anywhere, right];
    guest.set_floats(index::PA_CL_UCP_0_X, planes.as_flattened());
    guest.set(depth_test(CompareFunction::Less));
    guest.preserving_registers(|guest| {
        guest.set(RbColorMask::new());
        // The same draw without planes comes first, so that its pipeline would be reused.
        guest.fill_at(guest.whole(), 0.75, [0.0; 4]);
        guest.update(|clip: PaClClipCntl| clip.with_ucp_ena(0b11_1111));
        guest.fill_at(guest.whole(), 0.25, [0.0; 4]);
    });
    guest.fill(guest.whole(), [1.0; 4]);
    guest.present();
    for without in ["without=", "without=clip_distance"] {
        let frame = render_with(&guest, &[without, "memo=verify"]);
        frame.assert_rect([9, 0, 7, 7], [0; 3], 0);
        frame.assert_rect([0, 0, 8, 16], [255; 3], 0);
        frame.assert_rect([0, 8, 16, 8], [255; 3], 0);
    }
}

#[test]
fn a_rectangle_mirrors_its_right_angle_wherever_that_is() {
    let mut corners = [[-1.0, 1.0, 0.0, 0.0], [1.0, 1.0, 0.0, 0.0], [-1.0, -1.0, 0.0, 0.0]];
    let mut guest = flagged(&corners, "alloc colors; mov oC0.xy, r0");
    for row in 0..3 {
        corners.rotate_left(1);
        guest.vertices(1, &corners);
        guest.scissor([0, 13 + row, 16, 1]);
        guest.draw_indices(PrimitiveType::RectangleList, &[0, 1, 2]);
    }
    guest.scissor(guest.whole());
    guest.present();
    let frame = render(&guest);
    [40, 24, 8]
        .into_iter()
        .zip(13..)
        .for_each(|(green, y)| frame.assert_pixel(15, y, [247, green, 0]));
}

#[test]
fn a_turned_rectangle_has_its_right_angle_in_pixels() {
    let corners = [[8.0, 2.0], [14.0, 8.0], [2.0, 8.0]];
    let corners = corners.map(|[x, y]: [f32; 2]| [x / 64.0 - 1.0, 1.0 - y / 8.0, 0.0, 0.0]);
    let mut guest = flagged(&corners, "alloc colors; sge oC0, r0, r0");
    guest.preserving_registers(|guest| {
        guest.viewport([0, 0, 128, 16]);
        guest.draw(PrimitiveType::RectangleList, 3);
    });
    guest.present();
    let frame = render(&guest);
    frame.assert_rect([6, 5, 4, 6], [255; 3], 0);
    frame.assert_rect([0, 0, 4, 4], [0; 3], 0);
    frame.assert_rect([12, 0, 4, 4], [0; 3], 0);
}

#[test]
fn points_take_their_size_within_limits_and_know_their_coordinates() {
    let points = [[-0.5, 0.5, 100.0, 0.0], [0.5, 0.5, -3.0, 0.0], [0.5, -0.5, 4.0, 1.0]];
    let mut guest =
        flagged(&points, "rcpc r2.x, r1.y; alloc colors; mov oC0.xy, |r1|.zw; mov oC0.z, -r2.x");
    guest.pixel_position(Some(1));
    guest.set(PaSuPointMinMax::new().with_min_size(0).with_max_size(4 * 16));
    guest.draw(PrimitiveType::PointList, 3);
    guest.present();
    let frame = render(&guest);
    frame.assert_pixel(7, 0, [239, 16, 255]);
    frame.assert_pixel(0, 1, [16, 48, 255]);
    frame.assert_rect([8, 0, 8, 16], [0; 3], 0);
    frame.assert_rect([0, 8, 8, 8], [0; 3], 0);
}

#[test]
fn constants_typed_invalid_are_read_and_words_past_the_buffer_are_zero() {
    let mut guest = Guest::new(8, 8);
    let address = guest.put_floats(&[1.0, 2.0, 3.0, 4.0]);
    guest.set_words(index::FETCH_CONSTANTS, &[address | 1, 12 | Endian::Swap8In32 as u32]);
    let fetched = probe(&mut guest, "vfetch r1, r0.x, vf0, format=38, stride=2, offset=-1", &[]);
    let frame = read_back(&mut guest, &[]);
    assert_eq!(
        [0, 1].map(|x| fetched.at(&frame, x, 0)),
        [[0.0, 1.0, 2.0, 3.0], [2.0, 3.0, 0.0, 0.0]]
    );
}

//! Rules that were measured on a console. Those with a case in `cases/titles` are tested there.

use super::fetches::sample;
use super::*;

const BLACK: u64 = 0xFF00_0000;

fn first_lanes<const N: usize>(mut guest: Guest, probes: [Probe; N]) -> [f32; N] {
    let frame = read_back(&mut guest, &[]);
    probes.map(|probe| probe.value(&frame)[0])
}

#[test]
fn layers_follow_the_third_clamp_mode_until_their_coordinate_is_huge() {
    let mut guest = Guest::new(8, 8);
    let stack = texture(4, 4, TextureFormat::K32Float).with_stacked(true).with_size([4, 4, 4]);
    let stack = guest.upload(stack, |_, [.., z]| (z as f32).to_le_bytes());
    let cases = [
        (Clamp::Repeat, 1.3, 1.0),
        (Clamp::Repeat, -0.1, 3.0),
        (Clamp::MirroredRepeat, 1.3, 2.0),
        (Clamp::MirroredRepeat, -0.3, 1.0),
        (Clamp::Edge, 1.3, 3.0),
        (Clamp::Repeat, 1e9, 3.0),
        (Clamp::Repeat, -1e9, 0.0),
    ];
    let probes = cases.map(|(clamp, z, _)| {
        let stack = stack.with_clamps([Clamp::Edge, Clamp::Edge, clamp]);
        sample(&mut guest, stack, "tfetch3D r1, c0.xyz, tf0", [0.5, 0.5, z, 0.0])
    });
    assert_eq!(first_lanes(guest, probes), cases.map(|case| case.2));
}

#[test]
fn a_cube_fetch_stays_on_its_face() {
    let mut guest = Guest::new(8, 8);
    let cube =
        texture(4, 4, TextureFormat::K32Float).with_dimension(Dimension::Cube).with_size([4, 4, 6]);
    let cube = guest.upload(cube, |_, [x, _, face]| ((10 * face + x) as f32).to_le_bytes());
    let cube = cube.with_clamps([Clamp::Edge; 3]);
    let probes = [[2.0, 1.5, 2.0, 0.0], [2.5, 1.5, 4.0, 0.0], [0.5, 1.5, 5.0, 0.0]]
        .map(|place| sample(&mut guest, cube, "tfetchCube r1, c0.xyz, tf0", place));
    assert_eq!(first_lanes(guest, probes), [23.0, 43.0, 50.0]);
}

#[test]
fn a_stage_reads_its_constants_from_its_base() {
    let mut guest = Guest::new(40, 8);
    guest.ps_constants(0, &[[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]]);
    for (left, base) in [(0, 256), (8, 257), (16, 256)] {
        guest.set_words(index::SQ_PS_CONST, &[0xF_0000 | base]);
        guest.quad([left, 0, 8, 8], FLAT_PS, &[]);
    }
    // From the vertex shader's half, which then changes.
    guest.set_words(index::SQ_PS_CONST, &[0xF_0000 | 100]);
    for (left, color) in [(24, [0.0, 0.0, 1.0, 1.0]), (32, [1.0; 4])] {
        guest.vs_constants(100, &[color]);
        guest.quad([left, 0, 8, 8], FLAT_PS, &[]);
    }
    guest.present();
    // A clear in a draw's place takes its colour from the CPU.
    for clears in ["fast_clears=on", "fast_clears=off"] {
        let frame = render_with(&guest, &[clears]);
        let expected = [[255, 0, 0], [0, 255, 0], [255, 0, 0], [0, 0, 255], [255; 3]];
        assert_eq!([4, 12, 20, 28, 36].map(|x| frame.pixel(x, 4)), expected, "with {clears}");
    }
}

#[test]
fn the_vertex_shader_has_a_base_of_its_own() {
    let mut guest = Guest::new(16, 8);
    guest.shaders(QUAD_VS, FLAT_PS);
    guest.ps_constants(0, &[[1.0; 4]]);
    guest.place([0, 0, 8, 8], 0.5);
    guest.vs_constants(40, &[[2.0, 2.0, -0.0625, -1.0], [0.5, 1.0, 0.0, 0.0]]);
    guest.set_words(index::SQ_VS_CONST, &[0xF_0000 | 40]);
    guest.draw(PrimitiveType::TriangleStrip, 4);
    guest.present();
    let frame = render(&guest);
    assert_eq!([4, 12].map(|x| frame.pixel(x, 4)), [[0; 3], [255; 3]]);
}

#[test]
fn the_kill_after_hi_z_needs_no_query() {
    let mut guest = Guest::new(8, 8);
    guest.clear(BLACK, FAR);
    let kill = PaScVizQuery::new().with_kill_pix_post_hi_z(true);
    guest.with(kill, |guest| guest.fill([0, 0, 8, 8], [1.0; 4]));
    guest.present();
    render(&guest).assert_rect([0, 0, 8, 8], [0; 3], 0);
}

#[test]
fn a_quad_that_is_drawn_as_lines_has_no_diagonal_and_can_be_culled() {
    let mut guest = Guest::new(32, 16);
    guest.clear(BLACK, FAR);
    guest.shaders(QUAD_VS, FLAT_PS);
    guest.ps_constants(0, &[[1.0; 4]]);
    guest.set(PaSuVtxCntl::new().with_pix_center(PixelCenter::Half));
    for (left, is_clockwise_front) in [(2, true), (18, false)] {
        let lines = PaSuScModeCntl::new()
            .with_poly_mode(PolygonMode::Dual)
            .with_polymode_front_ptype(PolygonType::Lines);
        guest.place([left, 2, 12, 12], 0.5);
        guest.vertices(95, &[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
        guest.with(lines.with_cull_back(true).with_face(is_clockwise_front), |guest| {
            guest.draw(PrimitiveType::QuadList, 4)
        });
    }
    guest.present();
    let frame = render(&guest);
    for edge in [[2, 1, 11, 1], [2, 13, 11, 1], [1, 2, 1, 11], [13, 2, 1, 11]] {
        frame.assert_rect(edge, [255; 3], 0);
    }
    frame.assert_rect([2, 2, 11, 11], [0; 3], 0);
    frame.assert_rect([16, 0, 16, 16], [0; 3], 0);
}

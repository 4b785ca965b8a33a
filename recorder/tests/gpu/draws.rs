//! The draw path: primitives and indices, what is merged, and what is left out.

use crate::common::*;

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];

fn black_screen() -> Guest {
    let mut guest = Guest::new(64, 32);
    guest.clear(0xFF00_0000, FAR);
    guest
}

/// Red fans or strips over the left and right quarters of the screen, from vertices 0-3 and 4-7.
fn two_squares(guest: &mut Guest, corners: [[f32; 2]; 4]) -> u32 {
    guest.shaders(QUAD_VS, FLAT_PS);
    guest.place(guest.whole(), 0.5);
    guest.ps_constants(0, &[RED]);
    let squares = [0.0, 0.75].map(|left| corners.map(|[x, y]| [left + x / 4.0, y]));
    guest.vertices(95, squares.as_flattened())
}

#[track_caller]
fn assert_two_squares(frame: &Frame) {
    frame.assert_rect([0, 0, 16, 32], [255, 0, 0], 0);
    frame.assert_rect([16, 0, 32, 32], [0, 0, 0], 0);
    frame.assert_rect([48, 0, 16, 32], [255, 0, 0], 0);
}

const STRIP: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
const FAN: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

fn reset_at(guest: &mut Guest, index: u32) {
    guest.update(|mode: PaSuScModeCntl| mode.with_multi_prim_ib_ena(true));
    guest.set(VgtMultiPrimIbResetIndx::new().with_reset_indx(index));
}

#[test]
fn any_reset_index_restarts_strips_and_fans_on_any_device() {
    let shapes = [(PrimitiveType::TriangleStrip, STRIP), (PrimitiveType::TriangleFan, FAN)];
    for settings in [&[][..], &["without=triangle_fans,full_index_range"]] {
        for (primitive, corners) in shapes {
            for (reset, written) in
                [(0xFFFF, 0xFFFF), (9, 9), (0xFF_FFFF, !0), (0xFF_FFFF, 0xFF_FFFF)]
            {
                let mut guest = black_screen();
                two_squares(&mut guest, corners);
                reset_at(&mut guest, reset);
                let indices = [0, 1, 2, 3, written, 4, 5, 6, 7];
                match reset {
                    ..=0xFFFF => guest.draw_indices(primitive, &indices.map(|index| index as u16)),
                    _ => guest.draw_wide_indices(primitive, &indices),
                }
                guest.present();
                assert_two_squares(&render_with(&guest, settings));
            }
        }
    }
}

#[test]
fn indices_rewritten_in_place_are_scanned_again() {
    let mut guest = black_screen();
    two_squares(&mut guest, STRIP);
    reset_at(&mut guest, 9);
    let address = guest.put_indices(&[0; 9]);
    for indices in [[0u16; 9], [0; 9], [0, 1, 2, 3, 9, 4, 5, 6, 7]] {
        guest.write(address, indices.map(u16::to_be_bytes).as_flattened());
        guest.draw_indexed(PrimitiveType::TriangleStrip, IndexFormat::U16, address, 9);
    }
    guest.present();
    assert_two_squares(&render_with(&guest, &["memo=verify"]));
}

#[test]
fn a_line_loop_closes_on_its_first_vertex() {
    let mut guest = black_screen();
    guest.shaders(QUAD_VS, FLAT_PS);
    guest.place(guest.whole(), 0.5);
    guest.ps_constants(0, &[RED]);
    let corners = [[8.5, 8.5], [40.5, 8.5], [40.5, 24.5], [8.5, 24.5], [60.5, 30.5]];
    guest.vertices(95, &corners.map(|[x, y]| [x / 64.0, y / 32.0]));
    guest.draw(PrimitiveType::LineLoop, 4);
    guest.present();
    let frame = render(&guest);
    frame.assert_rect([8, 10, 1, 12], [255, 0, 0], 0);
    frame.assert_rect([0, 26, 64, 6], [0, 0, 0], 0);
}

#[test]
fn an_upload_splits_a_rendering_only_if_a_draw_in_it_read_those_bytes() {
    let renderings_ended_by_uploads = |second_offset: u32| {
        let mut guest = black_screen();
        let buffer = guest.allocate(4096);
        guest.shaders(QUAD_VS, FLAT_PS);
        guest.place(guest.whole(), 0.5);
        guest.ps_constants(0, &[RED]);
        for (left, offset) in [(0.0, 0), (0.75, second_offset)] {
            let corners = STRIP.map(|[x, y]| [left + x / 4.0, y].map(f32::to_be_bytes));
            guest.write(buffer + offset, corners.as_flattened().as_flattened());
            guest.bind_vertices(95, buffer + offset, 32);
            guest.draw(PrimitiveType::TriangleStrip, 4);
        }
        guest.present();
        let frame = render(&guest);
        assert_two_squares(&frame);
        column(&frame.stats[0], "renderings_upload")
    };
    assert_eq!(renderings_ended_by_uploads(32), 0);
    assert_eq!(renderings_ended_by_uploads(0), 1);
}

fn column(stats: &FrameStats, name: &str) -> u64 {
    stats.columns().into_iter().find(|column| column.name == name).unwrap().value
}

#[test]
fn depth_biases_and_blend_colours_share_one_pipeline() {
    let draw = |count: u32| {
        let mut guest = black_screen();
        guest.update(|mode: PaSuScModeCntl| mode.with_poly_offset_front_enable(true));
        guest.set(depth_test(CompareFunction::LessEqual));
        guest.set(blend(BlendFactor::ConstantColor, BlendFactor::Zero));
        for n in 0..count {
            guest.set_floats(index::PA_SU_POLY_OFFSET_FRONT_SCALE, &[n as f32, 1e-5]);
            guest.set_floats(index::RB_BLEND_RED, &[n as f32 / 255.0, 1.0, 0.0, 1.0]);
            guest.fill([n, 0, 1, 32], [1.0; 4]);
        }
        guest.present();
        render(&guest)
    };
    let (one, many) = (draw(1), draw(64));
    (0..64).for_each(|n| many.assert_pixel(n, 16, [n as u8, 255, 0]));
    assert_eq!(many.stats[0].pipelines_built, one.stats[0].pipelines_built);
    assert_eq!(many.stats[0].pipelines_built_on_command_threads, 0);
}

#[test]
fn draws_that_write_nothing_are_left_out() {
    let mut guest = black_screen();
    guest.fill(guest.whole(), GREEN);
    guest.with(RbColorMask::new(), |guest| guest.fill(guest.whole(), RED));
    guest.with(RbSurfaceInfo::new(), |guest| guest.fill(guest.whole(), RED));
    guest.scissor([8, 8, 0, 0]);
    guest.fill(guest.whole(), RED);
    guest.scissor(guest.whole());
    guest.present();
    let frame = render(&guest);
    frame.assert_rect([0, 0, 64, 32], [0, 255, 0], 0);
    assert_eq!((frame.stats[0].empty_draws, frame.stats[0].skipped_draws), (3, 0));
}

#[test]
fn an_unclipped_draw_claims_only_the_tiles_under_its_vertices() {
    let mut guest = black_screen();
    guest.fill(guest.whole(), GREEN);
    // Its rows would wrap around EDRAM and reach the screen's tiles, if it covered its scissor.
    guest.target(Target::new(80, 16).color(2040, ColorTargetFormat::Rgb10A2));
    guest.scissor([0, 0, 8191, 8191]);
    guest.shaders(QUAD_VS, FLAT_PS);
    guest.place(guest.whole(), 0.5);
    guest.vs_constants(0, &[[80.0, 16.0, -0.5, -0.5]]);
    guest.with(PaClVteCntl::new().with_vtx_xy_fmt(true).with_vtx_z_fmt(true), |guest| {
        let unclipped = PaClClipCntl::new().with_clip_disable(true);
        guest.with(unclipped, |guest| guest.draw(PrimitiveType::RectangleList, 3));
    });
    guest.target(Target::new(64, 32));
    guest.present();
    let frame = render(&guest);
    frame.assert_rect([0, 0, 64, 32], [0, 255, 0], 0);
    assert_eq!(frame.stats[0].transfers, 0);
}

#[test]
fn all_256_constants_stay_addressable_across_many_windows() {
    let vertex = format!("{QUAD_VS}; maxas r2.x, c3.xx; mov o0, c[0+a0]");
    let mut guest = black_screen();
    guest.shaders(&vertex, "alloc colors; mov oC0, r0");
    for n in 0..64 {
        guest.place([n, 0, 1, 32], 0.5);
        guest.vs_constants(3, &[[(192 + n) as f32; 4]]);
        guest.vs_constants(192 + n, &[[n as f32 / 255.0, 0.0, 1.0, 1.0]]);
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
    guest.present();
    let frame = render_with(&guest, &["memo=verify"]);
    (0..64).for_each(|n| frame.assert_pixel(n, 16, [n as u8, 0, 255]));
}

#[test]
fn a_bad_shader_is_reported_once_and_nothing_stands_in_for_it() {
    let mut guest = black_screen();
    guest.fill(guest.whole(), GREEN);
    guest.ps_constants(0, &[RED]);
    guest.command(Opcode::ImLoadImmediate, &[1, 1, 0]);
    (0..3).for_each(|_| guest.draw(PrimitiveType::TriangleStrip, 4));
    guest.present();
    let frame = render_warned(&guest, &[]);
    frame.assert_rect([0, 0, 64, 32], [0, 255, 0], 0);
    assert_eq!(frame.stats[0].skipped_draws, 3);
    assert!(
        matches!(&frame.warnings[..], [only] if only.contains("pixel shader")),
        "{:?}",
        frame.warnings
    );
}

#[test]
fn tessellated_points_are_skipped_with_a_warning() {
    let mut guest = black_screen();
    two_squares(&mut guest, STRIP);
    guest.set(VgtOutputPathCntl::new().with_path_select(OutputPath::Tessellation));
    let points =
        VgtDrawInitiator::new().with_prim_type(PrimitiveType::PointList).with_major_mode(1);
    guest.command(Opcode::DrawIndx2, &[u32::from(points) | 2 << 6 | 4 << 16]);
    guest.set(VgtOutputPathCntl::new());
    guest.present();
    let frame = render_warned(&guest, &[]);
    frame.assert_rect([0, 0, 64, 32], [0, 0, 0], 0);
    assert!(frame.warnings[0].contains("tessellated"), "{:?}", frame.warnings);
}

#[test]
fn knock_outs_skip_a_range_of_draws_or_a_target() {
    let mut guest = black_screen();
    guest.fill(guest.whole(), GREEN);
    guest.fill(guest.whole(), RED);
    guest.present();
    render_with(&guest, &["skip=draws:2-2"]).assert_pixel(5, 5, [0, 255, 0]);
    render_with(&guest, &["skip=target:0"]).assert_pixel(5, 5, [0, 0, 0]);
    assert_eq!(render_with(&guest, &["skip=resolves"]).stats[0].skipped_draws, 2);
}

#[test]
fn a_nan_in_a_register_is_no_stale_memo() {
    let mut guest = black_screen();
    guest.set_floats(index::RB_ALPHA_REF, &[f32::NAN]);
    guest.fill(guest.whole(), GREEN);
    guest.fill(guest.whole(), RED);
    guest.present();
    render_with(&guest, &["memo=verify"]).assert_pixel(5, 5, [255, 0, 0]);
}

#[test]
fn coarse_shading_keeps_flat_colours() {
    let mut guest = black_screen();
    guest.fill([8, 8, 16, 16], RED);
    guest.present();
    assert_same_picture(&guest, &["shading_rate=2x2"]);
}

#[test]
fn a_dumped_shader_can_be_replaced_and_a_bad_file_cannot() {
    let shade = |swizzle: &str, setting: &str, folder: &std::path::Path| {
        let mut guest = black_screen();
        guest.quad(guest.whole(), &format!("alloc colors; mov oC0, c0.{swizzle}"), &[RED]);
        guest.present();
        render_warned(&guest, &[&format!("{setting}={}", folder.display())])
    };
    let [red, green] = ["xyzw", "yxzw"].map(|swizzle| {
        let folder = tempfile::tempdir().unwrap();
        shade(swizzle, "shader_dump_folder", folder.path());
        folder
    });
    // The vertex shader is in both folders.
    let only_in = |folder: &tempfile::TempDir, other: &tempfile::TempDir| {
        let mut files = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
        files.find(|file| !other.path().join(file.file_name()).exists()).unwrap().path()
    };
    let (original, replacement) = (only_in(&red, &green), only_in(&green, &red));

    std::fs::copy(replacement, &original).unwrap();
    shade("xyzw", "shader_folder", red.path()).assert_pixel(5, 5, [0, 255, 0]);
    std::fs::write(&original, "not SPIR-V").unwrap();
    let frame = shade("xyzw", "shader_folder", red.path());
    frame.assert_pixel(5, 5, [255, 0, 0]);
    assert_eq!(frame.warnings.len(), 1);
}

#[test]
fn a_quad_runs_the_vertex_shader_once_for_each_corner() {
    let invocations = |primitive, count| {
        let mut guest = Guest::new(16, 16);
        guest.fill([0, 0, 8, 8], [1.0; 4]);
        guest.draw(primitive, count);
        guest.present();
        render_with(&guest, &["pipeline_statistics=on"]).stats[0].vertex_invocations
    };
    let quads = |count: u32| invocations(PrimitiveType::QuadList, 4 * count);
    assert_eq!(quads(11) - quads(1), 40);
}

#[test]
fn indices_that_are_rewritten_are_kept_until_they_change() {
    let mut guest = Guest::new(16, 16);
    guest.fill([0, 0, 8, 8], [1.0, 0.0, 0.0, 1.0]);
    guest.update(|mode: PaSuScModeCntl| mode.with_multi_prim_ib_ena(true));
    guest.set(VgtMultiPrimIbResetIndx::new().with_reset_indx(0x7FFF));
    guest.allocate(1 << 16);
    let indices = guest.put_indices(&[0, 1, 2, 0x7FFF, 0, 0, 0]);
    guest.allocate(1 << 16);
    for frame in 0..3 {
        if frame == 2 {
            guest.write(indices + 8, &[0, 2, 0, 1, 0, 3]);
        }
        guest.fill([0, 0, 8, 8], [1.0, 0.0, 0.0, 1.0]);
        guest.ps_constants(0, &[[0.0, 1.0, 0.0, 1.0]]);
        (0..3).for_each(|_| {
            guest.draw_indexed(PrimitiveType::TriangleStrip, IndexFormat::U16, indices, 7)
        });
        guest.present();
    }
    let frame = render(&guest);
    let columns = frame.stats[1].columns();
    let misses = columns.iter().find(|column| column.name == "memo_index_scan_misses");
    assert_eq!(misses.unwrap().value, 0);
    frame.assert_rect([0, 0, 8, 8], [0, 255, 0], 0);
}

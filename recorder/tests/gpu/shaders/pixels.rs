//! What goes into and comes out of a pixel shader.

use super::*;

const BLACK: u64 = 0xFF00_0000;

#[test]
fn a_clamped_factor_times_zero_is_zero_whatever_it_was() {
    let mut guest = Guest::new(8, 4);
    let special = [f32::INFINITY, f32::NAN, -f32::INFINITY, 0.0];
    let shader = "rcp r1.x, c0.w; mul r1, r1.x, r1.x; mad r1, r1, c0.w, c1; alloc colors; mad oC0, c0, c0.w, r1";
    guest.quad([0, 0, 8, 4], shader, &[special, [1.0, 0.0, 1.0, 1.0]]);
    guest.present();
    let frame = render_with(&guest, &["shader_math=fast", "shader_multiply=clamp"]);
    assert_eq!(frame.pixel(1, 1), [255, 0, 255]);
}

#[test]
fn a_scalar_beside_three_sources_reads_w_and_z() {
    let mut guest = Guest::new(8, 8);
    let text = "mov r2, c0; mad r1.x, r2, r2, r2 + adds r1.y, r2.wz; alloc colors; mov oC0, r1";
    guest.quad([0, 0, 8, 8], text, &[[0.5, 0.0, 0.2, 0.4]]);
    let mut words = xenos_tools::assemble(text).unwrap().words;
    // The assembler puts `b` in lane x as well, so the third source is made plain `r2.xyzw`.
    let swizzles = words.len() - 5;
    words[swizzles] &= !0xFF;
    guest.command(Opcode::ImLoadImmediate, &[&[1, words.len() as u32], &words[..]].concat());
    guest.draw(PrimitiveType::TriangleStrip, 4);
    guest.present();
    render(&guest).assert_rect([0, 0, 8, 8], [191, 153, 0], 1);
}

#[test]
fn the_alpha_test_comes_before_the_exponent_bias() {
    let mut guest = Guest::new(16, 8);
    guest.clear(BLACK, FAR);
    guest.target(Target::new(16, 8).exponent_bias(-2));
    guest.set(
        RbColorControl::new()
            .with_alpha_test_enable(true)
            .with_alpha_func(CompareFunction::Greater),
    );
    guest.set_floats(index::RB_ALPHA_REF, &[0.5]);
    guest.fill([0, 0, 8, 8], [4.0, 2.0, 0.0, 0.6]);
    guest.fill([8, 0, 8, 8], [4.0, 2.0, 0.0, 0.4]);
    guest.present();
    let frame = render(&guest);
    frame.assert_rect([0, 0, 8, 8], [255, 128, 0], 1);
    frame.assert_rect([8, 0, 8, 8], [0; 3], 0);
}

#[test]
fn of_two_negative_numbers_the_alpha_is_the_smaller() {
    let mut guest = Guest::new(16, 8);
    guest.clear(BLACK, FAR);
    guest.set_floats(index::RB_ALPHA_REF, &[-0.5]);
    for (left, test) in [(0, CompareFunction::Less), (8, CompareFunction::Greater)] {
        guest.set(RbColorControl::new().with_alpha_test_enable(true).with_alpha_func(test));
        guest.fill([left, 0, 8, 8], [1.0, 1.0, 1.0, -0.25]);
    }
    guest.present();
    let frame = render(&guest);
    assert_eq!([frame.pixel(4, 4), frame.pixel(12, 4)], [[255; 3], [0; 3]]);
}

#[test]
fn alpha_to_coverage_covers_samples_and_dithers_at_one() {
    let covering = RbColorControl::new().with_alpha_to_mask_enable(true);
    let dithered = covering
        .with_alpha_to_mask_offset0(3)
        .with_alpha_to_mask_offset1(1)
        .with_alpha_to_mask_offset3(2);
    for (msaa, control, alpha, quad) in [
        (MsaaSamples::X4, covering, 0.8, [191; 4]),
        (MsaaSamples::X2, covering, 0.8, [128; 4]),
        (MsaaSamples::X1, dithered, 0.6, [255, 0, 0, 255]),
        (MsaaSamples::X1, dithered, 0.8, [255, 255, 0, 255]),
    ] {
        let mut guest = Guest::new(8, 8);
        guest.target(Target::new(8, 8).msaa(msaa));
        guest.clear(BLACK, FAR);
        guest.with(control, |guest| guest.fill([0, 0, 8, 8], [1.0, 1.0, 1.0, alpha]));
        guest.present();
        let frame = render(&guest);
        (0..).zip(quad).for_each(|(n, level)| frame.assert_pixel(2 + n % 2, 2 + n / 2, [level; 3]));
    }
}

#[test]
fn colours_are_clamped_to_the_range_of_their_target() {
    use ColorTargetFormat::*;
    for (format, expected) in [
        (Rgba16Float, [131_008.0, -131_008.0, 98_304.0, 0.0]),
        (Rgba16, [32767.0 / 1024.0, -32.0, 32767.0 / 1024.0, 0.0]),
        (Rgb10A2Float, [31.875, 0.0, 31.875, 0.0]),
    ] {
        let mut guest = Guest::new(8, 8);
        guest.target(Target::new(8, 8).color(100, format));
        guest.fill([0, 0, 8, 8], [f32::INFINITY, -1e9, 98_304.0, f32::NAN]);
        let resolved = guest.resolve_new(TextureFormat::K32_32_32_32Float);
        guest.target(Target::new(8, 8));
        assert_eq!(
            vector_at(&read_back(&mut guest, &[]), resolved.base_address()),
            expected,
            "{format:?}"
        );
    }
}

#[test]
fn exported_depth_is_tested_in_both_formats() {
    for format in [DepthTargetFormat::D24S8, DepthTargetFormat::D24FS8] {
        let mut guest = Guest::new(16, 8);
        guest.target(Target::new(16, 8).depth(1024, format));
        guest.set(depth_test(CompareFunction::Always));
        guest.quad_at(
            [0, 0, 16, 8],
            0.9,
            "alloc colors; mov oC0, c0; mov oDepth.x, r0.x",
            &[[1.0; 4]],
        );
        guest.set(depth_test(CompareFunction::Less));
        guest.fill_at([0, 0, 16, 8], 0.25, [0.0, 0.0, 1.0, 1.0]);
        guest.present();
        let frame = render(&guest);
        frame.assert_rect([0, 0, 4, 8], [255; 3], 0);
        frame.assert_rect([4, 0, 12, 8], [0, 0, 255], 0);
    }
}

#[test]
fn a_centroid_stays_inside_its_primitive() {
    let mut guest = Guest::new(8, 8);
    guest.target(Target::new(8, 8).msaa(MsaaSamples::X4));
    guest.clear(BLACK, FAR);
    for (top, sampling) in [(0, SampleControl::CentersOnly), (4, SampleControl::CentroidsOnly)] {
        guest.update(|misc: SqContextMisc| misc.with_sc_sample_cntl(sampling));
        guest.shaders(QUAD_VS, "alloc colors; sgt oC0, -r0.x, c0");
        guest.ps_constants(0, &[[0.0; 4]]);
        guest.place([0, top, 4, 4], 0.5);
        // The left edge passes between the centre of column 1 and its last sample.
        guest.vs_constants(0, &[[1.0, -1.0, 1.25 / 4.0 - 1.0, 1.125 - top as f32 / 4.0]]);
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
    guest.present();
    let frame = render(&guest);
    frame.assert_pixel(1, 2, [64; 3]);
    frame.assert_pixel(1, 6, [0; 3]);
}

#[test]
fn endless_shaders_end() {
    let mut guest = Guest::new(8, 8);
    (0..4).for_each(|n| guest.loop_constant(n, 255, 0, 1));
    let step = "add r1.x, r1.x, c0.x";
    let probes = [
        format!("again:; {step}; setp_gt r2.x, r1.x; jmp p0, again"),
        format!("loop i0; loop i1; loop i2; loop i3; {step}; endloop i3; endloop i2; endloop i1; endloop i0"),
    ]
    .map(|body| probe(&mut guest, &body, &[[1.0; 4]]));
    let frame = read_back(&mut guest, &[]);
    // The first is cut off before its export.
    assert_eq!(probes[0].value(&frame), [0.0; 4]);
    assert!((255.0..=65_535.0).contains(&probes[1].value(&frame)[0]));
}

//! Targets, their aliases and resolves, as a guest uses them.

use xenos_emu_gpu::texture::Surface;

use crate::common::*;

const SIZE: [u32; 2] = [80, 32];
const ALL: Rect = [0, 0, SIZE[0], SIZE[1]];
const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];

fn guest() -> Guest {
    Guest::new(SIZE[0], SIZE[1])
}

fn target() -> Target {
    Target::new(SIZE[0], SIZE[1])
}

/// Resolves the bound target to a new texture whose bytes are in the host's order.
fn resolve(g: &mut Guest, format: TextureFormat, how: Resolve) -> TextureFetch {
    let [_, _, width, height] = g.whole();
    let to = g.reserve(texture(width, height, format).with_endian(Endian::None));
    g.resolve(to, how);
    to
}

fn read_back(g: &mut Guest, settings: &[&str]) -> Frame {
    g.swap();
    render_with(g, &[settings, &["readback=on"]].concat())
}

fn texel(frame: &Frame, texture: TextureFetch, [x, y]: [u32; 2]) -> Vec<u8> {
    let block_bytes = texture.format().info().block_bytes;
    let surface =
        Surface { tiled: true, volume: false, block_bytes, pitch: texture.pitch(), rows: 0 };
    frame.memory(texture.base_address() + surface.offset([x, y, 0]) as u32, block_bytes as usize)
}

/// What a target of each format keeps of a colour.
fn kept(cases: &[(ColorTargetFormat, [f32; 4])], settings: &[&str]) -> Vec<[f32; 4]> {
    let mut g = guest();
    let resolved = cases.iter().map(|&(format, color)| {
        g.target(target().color(0, format));
        g.fill(ALL, color);
        resolve(&mut g, TextureFormat::K32_32_32_32Float, Resolve::default())
    });
    let textures: Vec<_> = resolved.collect();
    let frame = read_back(&mut g, settings);
    textures.iter().map(|&it| bytemuck::pod_read_unaligned(&texel(&frame, it, [9, 9]))).collect()
}

#[test]
fn each_format_has_its_own_range_and_precision() {
    use ColorTargetFormat::*;
    let (drawn, expected): (Vec<_>, Vec<_>) = [
        (Rgba16, [-40.0, 40.0, 1.5, -0.0012], [-32.0, 32.0 - 1.0 / 1024.0, 1.5, -1.0 / 1024.0]),
        (Rgba16Float, [1e6, -1e6, 70_000.0, 0.5], [131_008.0, -131_008.0, 70_016.0, 0.5]),
        (Rgb10A2Float, [40.0, 1e-20, 1.0 / 512.0, 1.0], [31.875, 0.0, 1.0 / 512.0, 1.0]),
        (Rgb10A2Float, [-1.0, 1.006, 2f32.powi(-42), 0.1], [0.0, 1.0078125, 0.0, 0.0]),
        // Ties go up in fixed point, and away from zero in floats.
        (
            Rgba16,
            [0.5, 2.5, -0.5, -1.5].map(|it| it / 1024.0),
            [1., 3., 0., -1.].map(|it| it / 1024.0),
        ),
        (Rgba16Float, [2049.0, -2049.0, 0.0, 0.0], [2050.0, -2050.0, 0.0, 0.0]),
        (Rgb10A2Float, [16.0625, 0.0, 0.0, 0.0], [16.125, 0.0, 0.0, 0.0]),
        (Rg32Float, [1e30, -1e-30, 1.0, 1.0], [1e30, -1e-30, 0.0, 0.0]),
    ]
    .map(|(format, drawn, expected)| ((format, drawn), expected))
    .into_iter()
    .unzip();
    assert_eq!(kept(&drawn, &[]), expected);
    let tens = kept(&[(Rgb10A2, [513.0 / 1023.0, 1.0 / 1023.0, 1.0, 0.3])], &[])[0];
    assert_eq!(tens.map(|it| (it * 1023.0).round()), [513.0, 1.0, 1023.0, 341.0]);
}

#[test]
fn the_fallback_formats_keep_what_a_half_float_can() {
    let color = [-31.5, 0.25, 1.5, 3.0];
    let cases = [ColorTargetFormat::Rgba16, ColorTargetFormat::Rgba16Float].map(|it| (it, color));
    assert_eq!(kept(&cases, &["target_formats=fallback"]), [color; 2]);
}

#[test]
fn a_wide_clear_has_red_and_green_in_its_low_half() {
    let mut g = guest();
    g.target(target().color(0, ColorTargetFormat::Rgba16Float));
    g.clear(0x4400_4200_4000_3C00, FAR);
    let to = resolve(&mut g, TextureFormat::K32_32_32_32Float, Resolve::default());
    assert_eq!(
        texel(&read_back(&mut g, &[]), to, [79, 31]),
        bytemuck::bytes_of(&[1f32, 2., 3., 4.])
    );
}

#[test]
fn a_gamma_target_holds_the_curve_and_resolves_to_linear() {
    let mut g = guest();
    g.target(target().color(0, ColorTargetFormat::Rgba8Gamma));
    g.fill(ALL, [516.0 / 1023.0, 128.0 / 1023.0, 1.0, 0.2]);
    let linear = resolve(&mut g, TextureFormat::K8_8_8_8, Resolve::default());
    g.target(target());
    let stored = resolve(&mut g, TextureFormat::K8_8_8_8, Resolve::default());
    let frame = read_back(&mut g, &[]);
    assert_eq!(texel(&frame, stored, [0, 0]), [192, 96, 255, 51]);
    assert_eq!(texel(&frame, linear, [0, 0]), [129, 32, 255, 51]);
}

#[test]
fn a_resolve_obeys_the_number_format_and_takes_alpha_for_a_swapped_8() {
    use NumberFormat::*;
    let mut g = guest();
    g.target(target().color(0, ColorTargetFormat::Rgba16Float));
    g.fill(ALL, [-1.0, 0.25, 300.0, 0.75]);
    let cases = [
        (UnsignedFraction, [0, 64, 255, 191]),
        (SignedFraction, [0x81, 32, 127, 95]),
        (UnsignedInteger, [0, 0, 255, 1]),
        (SignedInteger, [0xFF, 0, 127, 1]),
    ]
    .map(|(number, bytes)| {
        let how = Resolve { number: Some(number), ..Resolve::default() };
        (resolve(&mut g, TextureFormat::K8_8_8_8, how), bytes)
    });
    let alpha =
        resolve(&mut g, TextureFormat::K8, Resolve { swap_red_blue: true, ..Resolve::default() });
    let frame = read_back(&mut g, &[]);
    cases.iter().for_each(|(to, bytes)| assert_eq!(texel(&frame, *to, [3, 5]), bytes));
    assert_eq!(texel(&frame, alpha, [3, 5]), [191]);
}

#[test]
fn the_low_address_bits_of_an_8_bit_destination_count_tiles() {
    let mut g = guest();
    g.fill(ALL, RED);
    let to = g.reserve(texture(256, 32, TextureFormat::K8).with_endian(Endian::None));
    let address = Some(to.base_address() + 3 * 1024);
    g.resolve(to, Resolve { rect: Some([0, 0, 8, 8]), address, ..Resolve::default() });
    let frame = read_back(&mut g, &[]);
    assert_eq!([95, 96, 103, 104].map(|x| texel(&frame, to, [x, 7])[0]), [0, 255, 255, 0]);
}

#[test]
fn samples_interleave_within_blocks_of_four() {
    use CopySampleSelect::{S1, S2};
    let mut g = guest();
    let places = g.upload_rgba(SIZE[0], SIZE[1], |x, y| [x as u8, y as u8, 0, 0]);
    g.show(ALL, places);
    let cases = [
        (MsaaSamples::X4, 40, S1, [15, 5]),
        (MsaaSamples::X4, 40, S2, [13, 7]),
        (MsaaSamples::X2, 80, S1, [7, 7]),
    ]
    .map(|(msaa, width, sample, place)| {
        g.target(Target::new(width, 16).msaa(msaa));
        g.fill([32, 0, 8, 16], RED);
        let how = Resolve { samples: Some(sample), ..Resolve::default() };
        (resolve(&mut g, TextureFormat::K8_8_8_8, how), place)
    });
    let frame = read_back(&mut g, &[]);
    cases.iter().for_each(|(to, place)| assert_eq!(texel(&frame, *to, [7, 3])[..2], *place));
}

#[test]
fn colour_can_write_the_stencil_of_the_depth_that_it_tests() {
    let mut g = guest();
    g.target(target().depth(0, DepthTargetFormat::D24S8));
    let depth = Resolve { source: Resolve::DEPTH, ..Resolve::default() };
    resolve(&mut g, TextureFormat::K24_8, Resolve { clear_depth: Some(0x8000_0000), ..depth });
    g.set(depth_test(CompareFunction::Less).with_z_write_enable(false));
    g.set(RbColorMask::new().with_target0(1));
    g.fill_at([0, 0, 80, 8], 0.25, RED);
    g.fill_at([0, 8, 80, 8], 0.75, RED);
    g.fill_at([0, 16, 80, 8], 0.25, RED);
    let to = resolve(&mut g, TextureFormat::K24_8, depth);
    for memo in ["memo=on", "memo=verify"] {
        let frame = read_back(&mut g, &[memo]);
        let words = [0, 8, 16].map(|y| texel(&frame, to, [0, y]));
        assert_eq!(words, [[255, 0, 0, 128], [0, 0, 0, 128], [255, 0, 0, 128]]);
    }
}

#[test]
fn depth_that_returns_unchanged_from_another_view_still_equals_itself() {
    // It has bits that neither guest format can hold.
    const Z: f32 = 0.001_234_568;
    for (format, settings) in [
        (DepthTargetFormat::D24FS8, &[][..]),
        (DepthTargetFormat::D24FS8, &["without=stencil_export", "scale=2"]),
        (DepthTargetFormat::D24S8, &["target_formats=fallback"]),
        (DepthTargetFormat::D24S8, &[]),
    ] {
        let mut g = guest();
        g.target(target().depth(1024, format));
        g.with(depth_test(CompareFunction::Always), |g| g.fill_at(ALL, Z, RED));
        g.target(target().color(1024, ColorTargetFormat::Rgba8));
        g.fill([0, 24, 80, 8], GREEN);
        g.target(target().depth(1024, format));
        g.with(depth_test(CompareFunction::Equal), |g| g.fill_at(ALL, Z, GREEN));
        g.present();
        let frame = render_with(&g, settings);
        let [width, quarter] = [frame.width, frame.height / 4];
        frame.assert_rect([0, 0, width, 3 * quarter], [0, 255, 0], 0);
        frame.assert_rect([0, 3 * quarter, width, quarter], [255, 0, 0], 0);
    }
}

#[test]
fn an_edge_has_as_many_shades_as_the_settings_leave_samples() {
    let mut g = guest();
    g.target(target().msaa(MsaaSamples::X4));
    g.clear(0, FAR);
    g.shaders(
        "vfetch r1.xy01, r0.x, vf95, format=37, stride=2; alloc position; mov oPos, r1",
        "alloc colors; mov oC0, c0",
    );
    g.ps_constants(0, &[RED]);
    g.vertices(95, &[[-1.0, -0.9], [1.0, -0.7], [0.0, 3.0]]);
    g.draw(PrimitiveType::TriangleList, 3);
    g.present();
    for (setting, count) in
        [("msaa=guest", 5), ("msaa=2", 3), ("msaa=off", 2), ("without=sample_rate_shading", 2)]
    {
        let reds = render_with(&g, &[setting]).rgba.into_iter().step_by(4);
        assert_eq!(reds.collect::<std::collections::BTreeSet<_>>().len(), count, "{setting}");
    }
}

#[test]
fn a_resolve_fills_the_half_pixel_that_direct3d_leaves_uncovered() {
    let mut g = guest();
    g.clear(0, FAR);
    g.shaders(
        "vfetch r1.xy01, r0.x, vf95, format=37, stride=2; alloc position; mov oPos, r1",
        "alloc colors; mov oC0, c0",
    );
    g.ps_constants(0, &[GREEN]);
    g.vertices(95, &[[-1.0, 1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]);
    g.draw(PrimitiveType::TriangleStrip, 4);
    g.present();
    for setting in ["scale=2", "scale=3", "scale=4"] {
        let frame = render_with(&g, &[setting]);
        frame.assert_rect([0, 0, frame.width, frame.height], [0, 255, 0], 0);
    }
}

#[test]
fn a_direct_resolve_gives_the_texture_what_a_load_would() {
    use TextureFormat::*;
    let formats =
        [K8, K5_6_5, K8_8_8_8, K2_10_10_10, K10_11_11, K16_16_16_16Float, K24_8, K24_8Float];
    let mut g = Guest::new(SIZE[0], SIZE[1] * formats.len() as u32);
    let mut rng = fastrand::Rng::with_seed(2);
    let noise = g.upload_rgba(SIZE[0], SIZE[1], |_, _| rng.u32(..).to_le_bytes());
    let textures = formats.map(|format| g.reserve(texture(SIZE[0], SIZE[1], format)));
    // The first frame makes the textures, and the second resolves into parts of them.
    for rect in [[0, 0, 40, 32], [24, 8, 48, 16]] {
        g.target(target().color(500, ColorTargetFormat::Rgba8));
        g.show([rect[0], 0, SIZE[0], SIZE[1]], noise);
        for to in textures {
            let is_depth = matches!(to.format(), K24_8 | K24_8Float);
            let depth = DepthTargetFormat::from_bits((to.format() == K24_8Float).into());
            g.target(target().color(500, ColorTargetFormat::Rgba8).depth(500, depth));
            let source = if is_depth { Resolve::DEPTH } else { 0 };
            g.resolve(to, Resolve { rect: Some(rect), source, ..Resolve::default() });
        }
        g.target(Target::new(SIZE[0], SIZE[1] * formats.len() as u32));
        (0..).zip(textures).for_each(|(row, it)| g.show([0, row * SIZE[1], SIZE[0], SIZE[1]], it));
        g.present();
    }
    for scale in ["scale=1", "scale=2"] {
        let (direct, loaded) =
            (render_with(&g, &[scale]), render_with(&g, &[scale, "direct_resolves=off"]));
        assert!(direct.rgba == loaded.rgba, "{scale}");
        assert_eq!(direct.stats[1].direct_resolves, 1 + formats.len() as u64);
        assert_eq!((direct.stats[1].texture_loads, loaded.stats[1].direct_resolves), (0, 0));
    }
}

#[test]
fn a_clear_gives_the_same_bits_whether_it_folds_or_not() {
    let [folded, apart] = [&[ALL][..], &[[0, 0, 80, 16], [0, 16, 80, 16]]].map(|rects| {
        let mut g = guest();
        g.target(target().color(0, ColorTargetFormat::Rgb10A2Float));
        let scratch = g.reserve(texture(SIZE[0], SIZE[1], TextureFormat::K8_8_8_8));
        for _ in 0..2 {
            for &rect in rects {
                let (clear_color, clear_depth) = (Some(0x5234_5678 >> 1), Some(0x7654_3210));
                g.resolve(
                    scratch,
                    Resolve { rect: Some(rect), clear_color, clear_depth, ..Resolve::default() },
                );
                g.with(depth_test(CompareFunction::Less), |g| {
                    g.fill_at([8, rect[1], 8, 1], 0.75, RED)
                });
            }
            g.with(depth_test(CompareFunction::Less), |g| g.fill_at([8, 8, 32, 16], 0.25, GREEN));
            g.present();
        }
        render(&g)
    });
    assert!(folded.rgba == apart.rgba);
    assert_eq!((folded.stats[1].folded_clears, apart.stats[1].folded_clears), (2, 0));
}

#[test]
fn draws_that_need_fewer_targets_stay_in_the_rendering() {
    let mut g = guest();
    for _ in 0..2 {
        g.clear(0, FAR);
        g.with(depth_test(CompareFunction::Less), |g| g.fill_at([0, 0, 8, 32], 0.5, RED));
        g.fill_at([0, 0, 80, 8], 0.9, GREEN);
        g.with(RbColorMask::new(), |g| {
            g.with(depth_test(CompareFunction::Less), |g| g.fill_at([0, 16, 80, 8], 0.1, RED));
        });
        g.with(depth_test(CompareFunction::Less), |g| g.fill_at([40, 0, 8, 32], 0.95, RED));
        g.present();
    }
    let frame = render(&g);
    assert_eq!(frame.stats[1].renderings, 1);
    let colors = [[4, 4], [20, 20], [44, 4], [44, 20]].map(|[x, y]| frame.pixel(x, y));
    assert_eq!(colors, [[0, 255, 0], [0; 3], [255, 0, 0], [0; 3]]);
}

//! What a shader gets from a texture: levels, samplers, signs, and textures that were resolved to.

use crate::common::*;
use TextureFormat::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const CELL: u32 = 8;

/// A row of cells, each drawn by one case.
struct Cells {
    guest: Guest,
    expected: Vec<[u8; 3]>,
}

impl Cells {
    fn new() -> Self {
        let mut guest = Guest::new(16 * CELL, CELL);
        guest.clear(0xFF77_7777, FAR);
        Self { guest, expected: Vec::new() }
    }

    /// Runs `body`, which leaves a colour in r1, with the texture in tf0 and `c0`.
    fn run(&mut self, texture: TextureFetch, body: &str, c0: [f32; 4], expected: [u8; 3]) {
        let rect = [self.expected.len() as u32 * CELL, 0, CELL, CELL];
        self.guest.bind_texture(0, texture);
        self.guest.quad(rect, &format!("{body}; alloc colors; mov oC0, r1"), &[c0]);
        self.expected.push(expected);
    }

    fn at(&mut self, texture: TextureFetch, [u, v]: [f32; 2], expected: [u8; 3]) {
        self.run(texture, "mov r1, c0; tfetch2D r1, r1.xy, tf0", [u, v, 0.0, 0.0], expected);
    }

    /// The texture's one value, times `scale`, plus `bias`.
    fn scaled(&mut self, texture: TextureFetch, scale: f32, bias: f32, expected: [u8; 3]) {
        let body = "tfetch2D r1, r0.xy, tf0; mad r1, r1, c0.x, c0.y";
        self.run(texture, body, [scale, bias, 0.0, 0.0], expected);
    }

    fn at_level(&mut self, texture: TextureFetch, level: f32, expected: [u8; 3]) {
        let body = "mov r1.x, c0.x; setTexLOD r0.____, r1.x, tf0;
            tfetch2D r1, r0.xy, tf0, computed_lod=0, register_lod=1";
        self.run(texture, body, [level; 4], expected);
    }

    fn plain<B: AsRef<[u8]> + Copy>(&mut self, format: TextureFormat, block: B) -> TextureFetch {
        self.guest.upload(texture(4, 4, format), |_, _| block)
    }

    /// Level n is a grey of 40 n.
    fn chain(&mut self, side: u32) -> TextureFetch {
        let chain = texture(side, side, K8).with_max_level(side.ilog2()).with_packed_mips(true);
        self.guest.upload(chain, |level, _| [40 * level as u8])
    }

    #[track_caller]
    fn check(mut self, settings: &[&str]) {
        self.guest.present();
        let frame = render_with(&self.guest, settings);
        for (cell, expected) in (0..).zip(self.expected) {
            frame.assert_rect([cell * CELL, 0, CELL, CELL], expected, 1);
        }
    }
}

#[test]
fn level_limits_clamp_but_keep_a_separate_base_level() {
    let mut cells = Cells::new();
    let chain = cells.chain(64);
    cells.at_level(chain.with_min_level(2), 0.0, [80; 3]);
    cells.at_level(chain.with_min_level(2).with_mip_filter(Filter::BaseMap), 3.0, [0; 3]);
    cells.at_level(chain.with_max_level(3), 5.0, [120; 3]);
    cells.at_level(chain.with_base_page(0), 0.0, [40; 3]);
    cells.at_level(chain.with_base_page(chain.mip_page()).with_min_level(1), 0.0, [40; 3]);
    let tiny = cells.chain(16);
    cells.at_level(tiny.with_mip_page(0), 3.0, [120; 3]);
    cells.at_level(tiny.with_mip_page(chain.mip_page()), 4.0, [160; 3]);
    cells.check(&[]);
}

#[test]
fn the_three_filters_are_apart() {
    let mut cells = Cells::new();
    let chain = cells.chain(32);
    cells.at_level(chain.with_mip_filter(Filter::Linear), 1.25, [50; 3]);
    cells.at_level(filtered(chain).with_mip_filter(Filter::Point), 1.25, [40; 3]);
    let halves = cells.guest.upload_rgba(2, 1, |x, _| [200 * x as u8; 4]);
    let body = "mov r1, c0; setTexLOD r0.____, r1.z, tf0;
        tfetch2D r1, r1.xy, tf0, computed_lod=0, register_lod=1";
    for (lod, magnified, minified) in [(-1.0, 50, 0), (1.0, 0, 50)] {
        let place = [0.375, 0.5, lod, 0.0];
        cells.run(halves.with_mag_filter(Filter::Linear), body, place, [magnified; 3]);
        cells.run(halves.with_min_filter(Filter::Linear), body, place, [minified; 3]);
    }
    cells.check(&[]);
}

#[test]
fn borders_go_through_the_swizzle_and_can_be_made_opaque() {
    for (settings, half) in [(&[][..], 128), (&["without=custom_border"], 0)] {
        let (mut cells, outside) = (Cells::new(), [-1.0, 0.5]);
        for source in [cells.plain(K8_8_8_8, [60; 4]), cells.plain(K8, [60])] {
            let bordered = source.with_clamps([Clamp::Border; 3]);
            let opaque = bordered.with_opaque_border(true).with_swizzle(swizzle("xyzw"));
            let alpha = "mov r1, c0; tfetch2D r1.wxy_, r1.xy, tf0";
            cells.run(opaque, alpha, [-1.0; 4], [255, 0, 0]);
            cells.at(opaque.with_swizzle(swizzle("zyxw")), [0.5; 2], [60; 3]);
            cells.at(bordered.with_swizzle(swizzle("w1x0")), outside, [0, 255, 0]);
            cells.at(bordered.with_border_color(BorderColor::White), outside, [255; 3]);
            let video = bordered.with_border_color(BorderColor::YCrCbBlack);
            cells.at(video.with_swizzle(swizzle("zxyw")), outside, [half, 0, half]);
            if half > 0 {
                cells.at(opaque.with_swizzle(swizzle("xwyz")), outside, [0, 255, 0]);
            }
        }
        cells.check(settings);
    }
}

#[test]
fn mirroring_once_falls_back_to_mirroring_for_ever() {
    for (settings, far) in [(&[][..], 200), (&["without=mirror_clamp"], 0)] {
        let mut cells = Cells::new();
        let halves = cells.guest.upload_rgba(2, 1, |x, _| [200 * x as u8; 4]);
        let mirrored = halves.with_clamps([Clamp::MirrorOnceEdge; 3]);
        cells.at(mirrored, [-0.25, 0.5], [0; 3]);
        cells.at(mirrored, [-1.75, 0.5], [far; 3]);
        cells.check(settings);
    }
}

#[test]
fn a_cube_filters_across_faces_only_where_the_device_must() {
    for (settings, near_edge) in [(&[][..], 200), (&["without=non_seamless_cube"], 150)] {
        let mut cells = Cells::new();
        let cube = filtered(texture(2, 2, K8)).with_dimension(Dimension::Cube).with_size([2, 2, 6]);
        let cube = cells.guest.upload(cube, |_, [.., face]| [200 * u8::from(face == 0)]);
        let body = "mov r1, c0; tfetchCube r1, r1.xyz, tf0";
        cells.run(cube, body, [1.125, 1.5, 0.0, 0.0], [near_edge; 3]);
        cells.check(settings);
    }
}

#[test]
fn integers_and_signs_follow_each_components_own_width() {
    use Sign::*;
    let (mut cells, level) = (Cells::new(), 1.0 / 255.0);
    let packed = cells.plain(K5_6_5, (20u16 << 11 | 50 << 5 | 7).to_le_bytes()).with_integer(true);
    cells.scaled(packed, level, 0.0, [7, 50, 20]);
    cells.scaled(packed.with_signs([Signed; 4]), level, 100.0 * level, [107, 86, 88]);
    cells.scaled(
        packed.with_signs([Biased, Signed, Unsigned, Unsigned]),
        level,
        100.0 * level,
        [91, 86, 120],
    );
    let byte = cells.plain(K8, [128]);
    cells.scaled(byte.with_signs([Biased, Signed, Unsigned, Unsigned]), 20.0, 0.4, [102, 0, 255]);
    cells.scaled(byte.with_exponent_bias(-2).with_swizzle(swizzle("x10x")), 1.0, 0.0, [32, 64, 0]);
    cells.check(&[]);
}

#[test]
fn a_constant_with_no_address_gives_the_zeros_and_ones_of_its_swizzle() {
    let mut cells = Cells::new();
    let absent = texture(8, 8, K8_8_8_8).with_swizzle(swizzle("1x01"));
    cells.scaled(absent.with_signs([Sign::Biased; 4]), 0.5, 0.25, [191, 64, 64]);
    let invalid = cells.plain(K8_8_8_8, RED).with_kind(0);
    cells.at(invalid, [0.5; 2], [255, 0, 0]);
    cells.check(&[]);
}

#[test]
fn fast_gamma_takes_the_srgb_curve_in_place_of_the_consoles() {
    for (setting, grey) in [("texture_gamma=exact", 64), ("texture_gamma=fast", 55)] {
        let mut cells = Cells::new();
        let grey_texture = cells.plain(K8_8_8_8, [128; 4]).with_swizzle(swizzle("xywz"));
        let signs = [Sign::Gamma, Sign::Gamma, Sign::Gamma, Sign::Unsigned];
        cells.at(grey_texture.with_signs(signs), [0.5; 2], [grey, grey, 128]);
        cells.at(grey_texture.with_signs([Sign::Gamma; 4]), [0.5; 2], [64; 3]);
        cells.check(&[setting]);
    }
}

#[test]
fn forced_anisotropy_sharpens_a_stretched_texture() {
    let red_at = |settings: &[&str]| {
        let mut cells = Cells::new();
        let chain = filtered(cells.chain(64)).with_clamps([Clamp::Repeat; 3]);
        cells.run(chain, "mul r1, r0, c0; tfetch2D r1, r1.xy, tf0", [1.0, 0.125, 0.0, 0.0], [0; 3]);
        cells.guest.present();
        render_with(&cells.guest, settings).pixel(4, 4)[0]
    };
    assert!(red_at(&[]) >= 110);
    assert!(red_at(&["anisotropy=16"]) < 60);
    assert!(red_at(&["anisotropy=16", "without=anisotropy"]) >= 110);
}

#[test]
fn a_resolved_half_float_runs_past_65504() {
    let mut cells = Cells::new();
    let halves = cells.guest.reserve(texture(8, 8, K16_16Float).with_endian(Endian::Swap8In16));
    cells.scaled(halves, 1.0, 0.0, [0; 3]);
    cells.guest.target(Target::new(8, 8).color(600, ColorTargetFormat::Rg32Float));
    cells.guest.fill([0, 0, 8, 8], [102400.0, 51200.0, 0.0, 0.0]);
    cells.guest.resolve(halves, Resolve::default());
    cells.guest.target(Target::new(16 * CELL, CELL));
    cells.scaled(halves, 1.0 / 255.0 / 512.0, 0.0, [200, 100, 200]);
    cells.check(&[]);
}

/// Resolves a new pattern into a texture in each of three frames, and shows every layer.
fn resolved_again(texture: TextureFetch, how: impl Fn(TextureFetch, u32) -> Resolve) -> Guest {
    let mut guest = Guest::new(256, 96);
    let bytes = texture.format().info().block_bytes as usize;
    let texture = guest.upload(texture, |_, [x, y, z]| vec![(x ^ y ^ z) as u8 & 0x3F; bytes]);
    for frame in 0..3 {
        guest.target(Target::new(64, 64).color(600, ColorTargetFormat::Rgba8));
        guest.set(depth_test(CompareFunction::Always));
        let ramp = "alloc colors; mad oC0, r0.xyyx, c0, c0.w";
        guest.quad_at([0, 0, 64, 64], 0.3, ramp, &[[0.9, 0.7, 0.4, 0.1 * frame as f32]]);
        guest.fill_at([9, 7 + frame, 20, 30], 0.6, [0.1, 0.9, 0.3, 0.5]);
        guest.set(RbDepthControl::new());
        guest.resolve(texture, how(texture, frame));
        guest.target(Target::new(256, 96));
        guest.bind_texture(0, texture);
        for layer in 0..2 {
            let slice = "mov r0.z, c0.x; tfetch3D r1, r0.xyz, tf0; alloc colors; mov oC0, r1";
            guest.quad([128 * layer, 0, 128, 96], slice, &[[0.25 + 0.5 * layer as f32; 4]]);
        }
        guest.present();
    }
    guest
}

#[track_caller]
fn assert_direct_resolves_match_reloads(guest: &Guest) {
    for scale in ["scale=1", "scale=3"] {
        let direct = render_with(guest, &[scale]);
        let reloaded = render_with(guest, &[scale, "direct_resolves=off"]);
        assert!(direct.rgba == reloaded.rgba, "the pictures differ at {scale}");
        let counts = |frame: &Frame| [frame.stats[2].direct_resolves, frame.stats[2].texture_loads];
        // The other resolve is that of the front buffer.
        assert_eq!([counts(&direct), counts(&reloaded)], [[2, 0], [0, 2]], "at {scale}");
    }
}

#[test]
fn a_direct_resolve_of_a_part_gives_what_a_reload_would() {
    let mixed = [Sign::Signed, Sign::Unsigned, Sign::Signed, Sign::Unsigned];
    for texture in [
        texture(100, 50, K8),
        texture(100, 50, K5_6_5).with_signs(mixed),
        texture(100, 50, K11_11_10),
        texture(100, 50, K16_16_16_16Float),
    ] {
        let part = |_, frame| Resolve { rect: Some([8 * frame, 16, 40, 48]), ..Resolve::default() };
        assert_direct_resolves_match_reloads(&resolved_again(texture, part));
    }
}

#[test]
fn a_direct_resolve_of_depth_gives_what_a_reload_would() {
    for format in [K24_8, K8_8_8_8] {
        let depth = |_, _| Resolve { source: Resolve::DEPTH, ..Resolve::default() };
        assert_direct_resolves_match_reloads(&resolved_again(texture(64, 64, format), depth));
    }
}

#[test]
fn a_direct_resolve_finds_its_band_its_face_and_its_column() {
    let stack = texture(128, 96, K8_8_8_8).with_size([128, 96, 2]);
    let cube = texture(64, 64, K8_8_8_8).with_dimension(Dimension::Cube).with_size([64, 64, 6]);
    for (texture, tiles) in [(stack, [0, 4, 12 + 4 + 2]), (cube, [0, 4, 16])] {
        let guest = resolved_again(texture, |texture, frame| Resolve {
            address: Some(texture.base_address() + tiles[frame as usize] * 4096),
            ..Resolve::default()
        });
        assert_direct_resolves_match_reloads(&guest);
    }
}

//! What the shader does around a texture sample.

use super::*;

const FETCH: &str = "tfetch2D r1, c0.xy, tf0";

/// Samples through `instruction`, in which `c0` stands for a register that holds `coordinates`.
#[track_caller]
pub(super) fn sample(
    guest: &mut Guest,
    texture: TextureFetch,
    instruction: &str,
    coordinates: Vector,
) -> Probe {
    guest.bind_texture(0, texture);
    probe(guest, &format!("mov r2, c0; {}", instruction.replace("c0", "r2")), &[coordinates])
}

fn solid(guest: &mut Guest, format: TextureFormat, texel: &[u8]) -> TextureFetch {
    guest.upload(texture(4, 4, format), |_, _| texel)
}

/// 64 by 64 texels and four levels, each texel holding its x, its y and its level as integers.
fn numbered(guest: &mut Guest) -> TextureFetch {
    let plain = texture(64, 64, TextureFormat::K8_8_8_8).with_max_level(3).with_integer(true);
    guest.upload(plain, |level, [x, y, _]| [x as u8, y as u8, level as u8, 0])
}

/// Samples each texture in the middle, and compares.
#[track_caller]
fn assert_samples(mut guest: Guest, cases: &[(TextureFetch, Vector)], tolerance: f32) {
    let probes =
        Vec::from_iter(cases.iter().map(|case| sample(&mut guest, case.0, FETCH, [0.5; 4])));
    let frame = read_back(&mut guest, &[]);
    probes
        .iter()
        .zip(cases)
        .for_each(|(probe, case)| assert_near(probe.value(&frame), case.1, tolerance));
}

#[test]
fn integer_components_are_scaled_by_their_own_width() {
    let mut guest = Guest::new(8, 8);
    let bytes = solid(&mut guest, TextureFormat::K8_8_8_8, &[3, 0x85, 255, 129]).with_integer(true);
    let packed =
        solid(&mut guest, TextureFormat::K5_6_5, &(7u16 | 41 << 5 | 30 << 11).to_le_bytes());
    let wide =
        solid(&mut guest, TextureFormat::K16_16, &[0x39, 0x30, 0xFE, 0xFF]).with_integer(true);
    let mixed = [Sign::Biased, Sign::Unsigned, Sign::Gamma, Sign::Biased];
    let cases = [
        (bytes, [3.0, 133.0, 255.0, 129.0]),
        (bytes.with_signs([Sign::Signed; 4]), [3.0, -123.0, -1.0, -127.0]),
        (bytes.with_signs(mixed), [-125.0, 133.0, 1.0, 1.0]),
        (packed.with_integer(true).with_swizzle(swizzle("yzx1")), [41.0, 30.0, 7.0, 1.0]),
        (wide.with_exponent_bias(-1), [6172.5, 32767.0, 6172.5, 32767.0]),
    ];
    assert_samples(guest, &cases, 0.0);
}

#[test]
fn biased_components_have_an_exact_zero_unless_they_are_compressed() {
    let mut guest = Guest::new(8, 8);
    let bytes = solid(&mut guest, TextureFormat::K8_8_8_8, &[128, 255, 1, 0]);
    let packed = solid(
        &mut guest,
        TextureFormat::K2_10_10_10,
        &(512u32 | 1023 << 10 | 1 << 20 | 1 << 30).to_le_bytes(),
    );
    let block = solid(&mut guest, TextureFormat::Dxt5A, &[128, 128, 0, 0, 0, 0, 0, 0]);
    let one_bit = solid(&mut guest, TextureFormat::K1_5_5_5, &(31u16 << 5).to_le_bytes());
    let cases = [
        (one_bit, [-16.0 / 15.0, 1.0, -16.0 / 15.0, -1.0]),
        (bytes, [0.0, 1.0, -1.0, -128.0 / 127.0]),
        (packed, [0.0, 1.0, -1.0, -1.0]),
        (block, [1.0 / 255.0; 4]),
    ];
    assert_samples(
        guest,
        &cases.map(|(texture, value)| (texture.with_signs([Sign::Biased; 4]), value)),
        2e-6,
    );
}

#[test]
fn unsigned_fractions_have_sixteen_bits() {
    let mut guest = Guest::new(8, 8);
    let bytes = solid(&mut guest, TextureFormat::K8_8_8_8, &[128, 1, 255, 0]);
    let depth =
        solid(&mut guest, TextureFormat::K24_8, &[0, 1, 0, 0]).with_swizzle(swizzle("x001"));
    let cases = [
        (bytes, [32897.0 / 65536.0, 257.0 / 65536.0, 1.0, 0.0]),
        (depth.with_exponent_bias(24), [1.0, 0.0, 0.0, 16_777_216.0]),
        (bytes.with_base_page(0).with_swizzle(swizzle("x1y0")), [0.0, 1.0, 0.0, 0.0]),
    ];
    assert_samples(guest, &cases, 2e-7);
}

#[test]
fn every_byte_is_repeated_and_rounded() {
    let mut guest = Guest::new(8, 8);
    let bytes = guest.upload_rgba(4, 16, |x, y| [0, 1, 2, 3].map(|n| (16 * y + 4 * x + n) as u8));
    guest.bind_texture(0, bytes);
    let body = "add r2, r0, c0; tfetch2D r1, r2.xy, tf0, unnormalized=1";
    let rows =
        Vec::from_iter((0..16).map(|y| probe(&mut guest, body, &[[0.0, y as f32, 0.0, 0.0]])));
    let frame = read_back(&mut guest, &[]);
    for byte in 0..256 {
        let found = rows[byte as usize / 16].at(&frame, byte / 4 % 4, 0)[byte as usize % 4];
        assert_eq!(found * 65_536.0, (257 * byte + (byte >> 7)) as f32, "{byte}");
    }
}

#[test]
fn other_widths_repeat_their_bits_to_other_lengths() {
    let mut guest = Guest::new(8, 8);
    let narrow =
        solid(&mut guest, TextureFormat::K6_5_5, &(7u16 | 20 << 5 | 41 << 10).to_le_bytes());
    let [x, y, z] = [231.0 / 1024.0, 661.0 / 1024.0, 2666.0 / 4096.0];
    let wide = solid(&mut guest, TextureFormat::K16, &12_345u16.to_le_bytes());
    let ten = solid(&mut guest, TextureFormat::K2_10_10_10, &300u32.to_le_bytes());
    let cases = [
        (narrow, [x, y, z, x]),
        (wide, [12_345.0 / 65_535.0; 4]),
        (ten, [307_500.0 / 1_048_576.0, 0.0, 0.0, 0.0]),
    ];
    assert_samples(guest, &cases, 5e-7);
}

#[test]
fn expanded_halves_are_fixed_point_and_a_signed_fraction_may_lack_a_zero() {
    let mut guest = Guest::new(8, 8);
    let half = solid(&mut guest, TextureFormat::K16Expand, &0x6C00u16.to_le_bytes());
    let bytes = solid(&mut guest, TextureFormat::K8_8_8_8, &[0, 127, 0xFF, 0x81]);
    let signed = [Sign::Signed; 4];
    let cases = [
        (half.with_integer(true).with_signs(signed), [4096.0; 4]),
        (half.with_signs(signed), [0.125; 4]),
        (half, [0.0625; 4]),
        (
            bytes.with_signs(signed).with_signed_without_zero(true),
            [1.0, 255.0, -1.0, -253.0].map(|it| it / 255.0),
        ),
    ];
    assert_samples(guest, &cases, 2e-6);
}

#[test]
fn unnormalized_coordinates_count_the_texels_of_a_locked_level() {
    let mut guest = Guest::new(8, 8);
    let (texture, fetch) = (numbered(&mut guest), "tfetch2D r1, c0.xy, tf0, unnormalized=1");
    let locked = sample(&mut guest, texture.with_min_level(2).with_max_level(2), fetch, [12.0; 4]);
    let limited = sample(&mut guest, texture.with_min_level(2), fetch, [12.0; 4]);
    let frame = read_back(&mut guest, &[]);
    assert_eq!(
        [locked.value(&frame), limited.value(&frame)],
        [[12.0, 12.0, 2.0, 0.0], [3.0, 3.0, 2.0, 0.0]]
    );
}

#[test]
fn a_1d_fetch_reads_2d_and_very_wide_textures() {
    let mut guest = Guest::new(8, 8);
    let (flat, fetch) = (numbered(&mut guest), "tfetch1D r1, c0.xy, tf0, unnormalized=1");
    let row =
        texture(1, 1, TextureFormat::K32Float).with_dimension(Dimension::D1).with_tiled(false);
    let row = guest.upload(row.with_size([20_000, 1, 1]), |_, [x, ..]| (x as f32).to_le_bytes());
    let flat = sample(&mut guest, flat, fetch, [5.0, 9.0, 0.0, 0.0]);
    let point = sample(&mut guest, row, fetch, [19_998.0, 9.0, 0.0, 0.0]);
    let across_the_fold = sample(&mut guest, filtered(row), fetch, [8192.25, 0.0, 0.0, 0.0]);
    let frame = read_back(&mut guest, &[]);
    assert_eq!((flat.value(&frame), point.value(&frame)), ([5.0, 9.0, 0.0, 0.0], [19_998.0; 4]));
    assert_near(across_the_fold.value(&frame), [8191.75; 4], 1e-6);
}

#[test]
fn each_gradient_has_its_own_bias() {
    let mut guest = Guest::new(8, 8);
    let texture = numbered(&mut guest);
    // One texel a pixel across, and two down.
    let body = "mul r2, r0, c0; tfetch2D r1, r2.xy, tf0";
    let probes = [[0, 0], [3, 0], [0, 1], [0, -1]].map(|exponents| {
        guest.bind_texture(0, texture.with_gradient_exponents(exponents));
        probe(&mut guest, body, &[[1.0 / 64.0, 2.0 / 64.0, 0.0, 0.0]])
    });
    let frame = read_back(&mut guest, &[]);
    assert_eq!(probes.map(|probe| probe.value(&frame)[2]), [1.0, 3.0, 2.0, 0.0]);
}

#[test]
fn levels_stay_right_under_per_pixel_control_flow_and_kills() {
    // Only the odd columns fetch, at coordinates that they compute after parting from the others.
    let odd = "mul r3.x, r0.x, c0.w; frc r3.x, r3.x; setp_gt r4.x, r3.x";
    let fetch = "mul r2, r0, c0; tfetch2D r1, r2.xy, tf0";
    let bodies = [
        format!("{odd}; if p0; {fetch}; endif"),
        format!("{odd}; if p0; (p0) mul r2, r0, c0; (p0) tfetch2D r1, r2.xy, tf0; endif"),
        format!("{odd}; jmp !p0, over; {fetch}; over:"),
        format!("{odd}; kills_eq r4.x, r3.x; {fetch}"),
        format!(
            "{odd}; loop i0; mov r1, r5; mul r2, r0, c0; tfetch2D r5, r2.xy, tf0; endloop i0 !p0"
        ),
    ];
    for settings in ["structured_flow=on", "structured_flow=off"] {
        let mut guest = Guest::new(8, 8);
        let texture = numbered(&mut guest);
        guest.bind_texture(0, texture);
        guest.loop_constant(0, 3, 0, 0);
        let probes =
            bodies.each_ref().map(|body| probe(&mut guest, body, &[[0.0625, 0.0, 0.0, 0.5]]));
        let frame = read_back(&mut guest, &[settings]);
        for (probe, body) in probes.iter().zip(&bodies) {
            let found = [2, 3].map(|x| probe.at(&frame, x, 1));
            assert_eq!(found, [[0.0; 4], [3.0, 0.0, 2.0, 0.0]], "{body} with {settings}");
        }
    }
}

#[test]
fn stacked_layers_are_blended_in_the_shader() {
    let mut guest = Guest::new(8, 8);
    let stack = texture(4, 4, TextureFormat::K32Float).with_stacked(true).with_size([4, 4, 4]);
    let stack = guest.upload(stack, |_, [.., z]| (z as f32).to_le_bytes());
    let probes =
        ["volume_mag=0", "volume_mag=1", "volume_mag=0, volume_min=1, offset_z=2"].map(|options| {
            sample(&mut guest, stack, &format!("tfetch3D r1, c0.xyz, tf0, {options}"), [0.4375; 4])
        });
    let frame = read_back(&mut guest, &[]);
    let [point, linear, offset] = probes.map(|probe| probe.value(&frame)[0]);
    assert_near([point, linear, offset, 0.0], [1.0, 1.25, 2.0, 0.0], 0.002);
}

#[test]
fn queries_tell_how_a_sample_would_go() {
    let mut guest = Guest::new(8, 8);
    let texture =
        filtered(numbered(&mut guest)).with_clamps([Clamp::Border, Clamp::Edge, Clamp::Edge]);
    let near_the_edge = [0.25 / 64.0, -2.0 / 64.0, 0.0, 0.0];
    let weights = sample(&mut guest, texture, "getWeights2D r1, c0.xy, tf0", near_the_edge);
    let border = sample(&mut guest, texture, "getBCF2D r1.x___, c0.xy, tf0", near_the_edge);
    let level =
        probe(&mut guest, "mul r2, r0, c0; getCompTexLOD2D r1.x___, r2.xy, tf0", &[[0.0625; 4]]);
    let gradients = probe(
        &mut guest,
        "mad r2, r0.x, c0, r0.y; getGradients r1, r2.xy, tf0",
        &[[2.0, 3.0, 0.0, 0.0]],
    );
    let frame = read_back(&mut guest, &[]);
    assert_near(weights.value(&frame), [0.75, 0.5, 0.0, 0.0], 0.002);
    assert_near(border.value(&frame), [0.25, 0.0, 0.0, 0.0], 0.002);
    assert_near(level.value(&frame), [2.0, 0.0, 0.0, 0.0], 0.05);
    assert_eq!(gradients.value(&frame), [2.0, 1.0, 3.0, 1.0]);
}

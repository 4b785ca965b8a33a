//! The clamp modes that reach the border, in samples and in `getBCF`.

use super::fetches::sample;
use super::*;

/// Floats that count from 3 along `axis`, with a white border.
fn ramp(guest: &mut Guest, plain: TextureFetch, axis: usize) -> TextureFetch {
    let bordered = plain.with_border_color(BorderColor::White);
    guest.upload(bordered, |_, place| (3.0 + place[axis] as f32).to_le_bytes())
}

fn floats() -> TextureFetch {
    texture(4, 4, TextureFormat::K32Float)
}

/// A mode, whether the filter is linear, a place in texels, the sample and its share of border.
const CASES: [(Clamp, bool, f32, f32, f32); 12] = [
    (Clamp::Border, true, -3.0, 1.0, 1.0),
    (Clamp::Border, false, 4.5, 1.0, 1.0),
    (Clamp::Halfway, true, -3.0, 2.0, 0.5),
    (Clamp::Halfway, true, 9.0, 3.5, 0.5),
    (Clamp::Halfway, true, 2.0, 4.5, 0.0),
    (Clamp::Halfway, false, 9.0, 6.0, 0.0),
    (Clamp::MirrorOnceHalfway, true, -2.0, 4.5, 0.0),
    (Clamp::MirrorOnceHalfway, true, -9.0, 3.5, 0.5),
    (Clamp::MirrorOnceBorder, true, 0.0, 3.0, 0.0),
    (Clamp::MirrorOnceBorder, true, -4.25, 2.25, 0.75),
    (Clamp::MirrorOnceBorder, false, -1.5, 4.0, 0.0),
    (Clamp::MirrorOnceBorder, false, -4.5, 1.0, 1.0),
];

#[test]
fn each_axis_mirrors_once_and_stops_halfway_before_the_border() {
    let mut guest = Guest::new(8, 8);
    let volume = floats().with_dimension(Dimension::D3).with_size([4; 3]);
    let shapes = [
        (floats(), 0, "2D"),
        (floats(), 1, "2D"),
        (volume, 2, "3D"),
        (floats().with_size([4; 3]), 2, "3D"),
    ];
    let mut probes = Vec::new();
    for (plain, axis, dimension) in shapes {
        let texture = ramp(&mut guest, plain, axis);
        for case @ (clamp, is_linear, texels, ..) in CASES {
            let (mut clamps, mut place) = ([Clamp::Edge; 3], [0.5; 4]);
            (clamps[axis], place[axis]) = (clamp, texels / 4.0);
            let texture = if is_linear { filtered(texture) } else { texture }
                .with_volume_mag_linear(is_linear)
                .with_volume_min_linear(is_linear)
                .with_clamps(clamps);
            let lanes = if dimension == "2D" { "xy" } else { "xyz" };
            let pair = ["tfetch", "getBCF"].map(|name| {
                sample(
                    &mut guest,
                    texture,
                    &format!("{name}{dimension} r1, c0.{lanes}, tf0"),
                    place,
                )
            });
            probes.push((pair, case, axis));
        }
    }
    let frame = read_back(&mut guest, &[]);
    for ([sampled, share], case, axis) in probes {
        let (sampled, share) = (sampled.value(&frame)[0], share.value(&frame));
        let is_right =
            is_near(sampled, case.3, 0.01) && share.iter().all(|&it| is_near(it, case.4, 0.01));
        assert!(is_right, "{case:?} along {axis}: {sampled} and {share:?}");
    }
}

//! Colour writes and blending, against the console report's formulas.

use fastrand::Rng;
use xenos_emu_gpu::edram::Storage;

use super::formulas::Merger;
use super::*;
use crate::common::ColorTargetFormat::*;

const FORMATS: [ColorTargetFormat; 12] = [
    Rgba8,
    Rgba8Gamma,
    Rgb10A2,
    Rgb10A2AsRgba10,
    Rgb10A2Float,
    Rgb10A2FloatAsRgba16,
    Rg16,
    Rgba16,
    Rg16Float,
    Rgba16Float,
    R32Float,
    Rg32Float,
];
const COPY_PS: &str = "tfetch2D r1, r0.xy, tf0; alloc colors; mov oC0, r1";

/// Where a draw goes, and how.
struct Stripe {
    merger: Merger,
    base: u32,
    msaa: MsaaSamples,
    /// The first row, and how many.
    rows: [u32; 2],
    exponent_bias: i32,
}

impl Stripe {
    fn whole(format: ColorTargetFormat, base: u32, blend: RbBlendControl) -> Self {
        let merger = Merger { format, blend, constant: [0.0; 4], mask: 0xF };
        Self { merger, base, msaa: MsaaSamples::X1, rows: [0, SIZE[1]], exponent_bias: 0 }
    }

    fn draw(&self, guest: &mut Guest) {
        let Merger { format, blend, constant, mask } = self.merger;
        let target = Target::new(SIZE[0], SIZE[1]).color(self.base, format).msaa(self.msaa);
        guest.target(target.exponent_bias(self.exponent_bias));
        guest.scissor([0, self.rows[0], SIZE[0], self.rows[1]]);
        guest.set(blend);
        guest.set(RbColorMask::new().with_target0(mask));
        guest.set_floats(index::RB_BLEND_RED, &constant);
        guest.quad(guest.whole(), COPY_PS, &[]);
    }

    /// Takes the words that it has checked over into `before`.
    fn check(&self, colors: &[[f32; 4]], before: &mut [u32], after: &[u32]) {
        let Self { merger, .. } = self;
        let view = View::new(self.base, SIZE[0], self.msaa, Storage::of_color(merger.format));
        // Float blending is the host's, which may give a zero either sign.
        let is_loose = matches!(merger.format, Rg16Float | Rgba16Float) && merger.blend != opaque();
        let unsigned = |sample: u64| match is_loose {
            true => {
                bytemuck::cast::<_, [u16; 4]>(sample).map(|it| if it == 0x8000 { 0 } else { it })
            }
            false => bytemuck::cast(sample),
        };
        for (pixel, [low, high]) in samples(view, self.rows) {
            let sample = |words: &[u32]| {
                u64::from(words[low]) | if low == high { 0 } else { u64::from(words[high]) << 32 }
            };
            let color = match self.exponent_bias {
                0 => colors[pixel],
                bias => colors[pixel].map(|it| it * 2f32.powi(bias)),
            };
            let (old, found) = (sample(before), sample(after));
            let expected = merger.merge(color, old);
            assert!(
                unsigned(found) == unsigned(expected),
                "{color:?} over {old:#x} gives {found:#x}, not {expected:#x}, with {merger:?}"
            );
            (before[low], before[high]) = (after[low], after[high]);
        }
    }
}

fn opaque() -> RbBlendControl {
    blend(BlendFactor::One, BlendFactor::Zero)
}

/// Draws the colours in each stripe, over noise, and checks every word of EDRAM.
fn check(stripes: &[Stripe], mut color: impl FnMut(&mut Rng) -> f32, changes: &[&str]) {
    if !has_interlock() {
        return;
    }
    let (mut rng, mut guest) = (Rng::with_seed(360), Guest::new(8, 8));
    let colors = bind_floats(&mut guest, || [(); 4].map(|()| color(&mut rng)));
    stripes.iter().for_each(|stripe| stripe.draw(&mut guest));
    let mut before = noise(&mut rng);
    let after = edram_after(&mut guest, &before, &[&[INTERLOCK], changes].concat());
    stripes.iter().for_each(|stripe| stripe.check(&colors, &mut before, &after));
    assert!(before == after, "words outside the targets have changed");
}

/// Within a few bits of a value that some format holds, or of a tie between two.
fn near_a_boundary(rng: &mut Rng) -> f32 {
    let value = match rng.u32(..6) {
        0 => rng.u32(..512) as f32 / 510.0,
        1 => rng.u32(..2048) as f32 / 2046.0,
        2 => rng.u32(..8) as f32 / 6.0,
        3 => rng.i32(-66_000..66_000) as f32 / 2048.0,
        // The ties of 7e3, and those of half floats.
        4 => f32::from_bits(rng.u32(114 << 8..133 << 8) << 15),
        _ => f32::from_bits(rng.u32(100 << 11..146 << 11) << 12 | rng.u32(..2) << 31),
    };
    f32::from_bits(value.to_bits().saturating_add_signed(rng.i32(-3..4) * i32::from(value != 0.0)))
}

#[test]
fn every_format_rounds_a_colour_as_the_console_does() {
    const SPECIAL: [u32; 8] =
        [0, 1 << 31, 0x7F80_0000, 0xFF80_0000, 0x7FC0_0000, 0xFFC0_0000, 0x7F7F_FFFF, 0x0080_0000];
    let stripes = (0..).zip(FORMATS).map(|(n, it)| Stripe::whole(it, 24 * n, opaque()));
    let color = |rng: &mut Rng| match rng.u32(..32) {
        0 => f32::from_bits(SPECIAL[rng.usize(..8)]),
        1..4 => rng.f32(),
        _ => near_a_boundary(rng),
    };
    check(&Vec::from_iter(stripes), color, &[]);
}

#[test]
fn the_exponent_bias_comes_before_the_rounding() {
    let cases = [(Rgba8, 1), (Rgba16, 5), (Rgba16, -1), (Rgb10A2Float, 3)];
    let stripes = (0..).zip(cases).map(|(n, (format, exponent_bias))| Stripe {
        exponent_bias,
        ..Stripe::whole(format, 24 * n, opaque())
    });
    check(&Vec::from_iter(stripes), near_a_boundary, &[]);
}

#[test]
fn sprites_blend_in_10_bits_and_round_down() {
    use BlendFactor::*;
    let blends = [blend(SrcAlpha, One), blend(SrcAlpha, OneMinusSrcAlpha), blend(One, One)];
    let stripes = (0..)
        .zip(blends)
        .map(|(n, it)| Stripe { msaa: MsaaSamples::X4, ..Stripe::whole(Rgba8, 48 * n, it) });
    check(&Vec::from_iter(stripes), Rng::f32, &[]);
    // Half of 255 and half of 0, to the nearest, would be 128.
    let merger = Stripe::whole(Rgba8, 0, blend(SrcAlpha, Zero)).merger;
    assert_eq!(merger.merge([1.0, 0.0, 0.0, 0.498], 0) & 0xFF, 127);
}

#[test]
fn the_blend_constant_is_cut_to_each_formats_factor() {
    let (mut rng, mut stripes) = (Rng::with_seed(1), Vec::new());
    let equation = blend(BlendFactor::ConstantColor, BlendFactor::OneMinusConstantAlpha);
    for (n, format) in (0..).zip([Rgba8, Rgb10A2, Rgb10A2Float, Rgba16, Rgba16Float]) {
        for row in 0..SIZE[1] {
            let mut stripe = Stripe { rows: [row, 1], ..Stripe::whole(format, 24 * n, equation) };
            stripe.merger.constant =
                [rng.f32(), near_a_boundary(&mut rng), 4.0 * rng.f32() - 2.0, rng.f32()];
            stripes.push(stripe);
        }
    }
    check(&stripes, |rng| rng.f32() * 2.0, &["memo=verify"]);
}

/// Each target wraps, or follows one that does. Noise as 32-bit floats would be mostly NaNs.
fn random_stripes(formats: &[ColorTargetFormat], count: u32) -> Vec<Stripe> {
    let (mut rng, mut stripes) = (Rng::with_seed(2), Vec::new());
    let mut equation = || {
        let mut factor = || [0, 1].into_iter().chain(4..=16).nth(rng.usize(..15)).unwrap();
        factor() | factor() << 8 | [0, 0, 0, 1, 4, 2, 3][rng.usize(..7)] << 5
    };
    for (n, &format) in (0..).zip(formats) {
        for part in 0..count {
            let blend = (equation() | equation() << 16).into();
            let mask = [0xF, 0xF, 0x5, 0xA][part as usize % 4];
            stripes.push(Stripe {
                merger: Merger { format, blend, constant: [0.3, 0.6, 0.9, 0.1], mask },
                base: (2041 + 96 * n) % 2048,
                msaa: MsaaSamples::from_bits(n % 3),
                rows: [part * SIZE[1] / count, SIZE[1] / count],
                exponent_bias: 0,
            });
        }
    }
    stripes
}

fn mostly_a_fraction(rng: &mut Rng) -> f32 {
    if rng.u32(..4) == 0 { 70.0 * rng.f32() - 35.0 } else { rng.f32() }
}

#[test]
fn random_equations_and_masks_blend_in_every_format() {
    check(&random_stripes(&FORMATS[..10], 6), mostly_a_fraction, &["memo=verify"]);
}

#[test]
fn the_middle_plane_of_a_larger_scale_does_the_same() {
    for scale in ["scale=3", "scale=4"] {
        // Geometry covers only half of the first row and column.
        let mut stripes = random_stripes(&[Rgba8, Rgba16, Rgb10A2], 1);
        stripes.iter_mut().for_each(|stripe| stripe.rows = [13, 8]);
        check(&stripes, mostly_a_fraction, &[scale, "shader_constants=bound"]);
    }
}

#[test]
fn a_target_is_left_alone_by_each_pixel_that_skips_its_export() {
    const SKIPPING_PS: &str = "
        add r1.x, r0.x, c1.x
        setp_gt r1.y, r1.x
        alloc colors
        (p0) mov oC0, c0
        mov oC1, c0
    ";
    if !has_interlock() {
        return;
    }
    let mut guest = Guest::new(80, 16);
    guest.clear(0xFF00_FF00, FAR);
    guest.color_target(1, 100, Rgba8);
    guest.set(depth_test(CompareFunction::Always));
    guest.quad(guest.whole(), SKIPPING_PS, &[[1.0, 0.0, 0.0, 1.0], [-0.5; 4]]);
    guest.present();
    let frame = render_with(&guest, &[INTERLOCK]);
    frame.assert_rect([0, 0, 40, 16], [0, 255, 0], 0);
    frame.assert_rect([40, 0, 40, 16], [255, 0, 0], 0);
}

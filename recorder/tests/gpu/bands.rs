//! `bands=single`, on tiled scenes whose bands repeat each other or differ in one way.

use crate::common::*;

const SCREEN: [u32; 2] = [160, 96];
const BAND: u32 = 32;
const GREY: u64 = 0xFF40_4040;

/// What a test adds to the middle of a band's draws.
type Oddity<'a> = &'a dyn Fn(&mut Guest, u32, TextureFetch);

/// Three bands, each cleared by the resolve before it.
fn tiled(msaa: MsaaSamples, frames: u32, oddity: Oddity<'_>) -> Guest {
    tiled_and_cut_to([SCREEN[0], BAND], msaa, frames, oddity)
}

/// The same, with a scissor of this size at the corner of each band.
fn tiled_and_cut_to(size: [u32; 2], msaa: MsaaSamples, frames: u32, oddity: Oddity<'_>) -> Guest {
    let mut guest = Guest::new(SCREEN[0], SCREEN[1]);
    let picture = texture(32, 32, TextureFormat::K8_8_8_8);
    let picture = guest.upload(picture, |_, [x, y, _]| [8 * x as u8, 8 * y as u8, 0, 255]);
    for _ in 0..frames {
        guest.set(PaScWindowOffset::new());
        guest.target(Target::new(SCREEN[0], BAND).msaa(msaa));
        guest.clear(GREY, FAR);
        guest.target(Target::new(SCREEN[0], SCREEN[1]).msaa(msaa));
        guest.set(depth_test(CompareFunction::LessEqual));
        for band in 0..3 {
            let rect = [0, band * BAND, SCREEN[0], BAND];
            guest.command(Opcode::SetBinSelectLo, &[3 << (2 * band)]);
            guest.set(PaScWindowOffset::new().with_window_y_offset(-(rect[1] as i32)));
            guest.scissor([0, rect[1], size[0], size[1]]);
            guest.ps_constants(9, &[[band as f32; 4]]);
            guest.show([8, 16, 64, 64], picture);
            guest.fill_at([80, 8, 40, 80], 0.5, [1.0, 0.0, 0.0, 1.0]);
            oddity(&mut guest, band, picture);
            guest.fill_at([100, 40, 50, 50], 0.75, [0.0, 0.0, 1.0, 1.0]);
            guest.scissor(rect);
            let how = Resolve {
                rect: Some(rect),
                address: Some(guest.front.base_address() + 4 * SCREEN[0] * rect[1]),
                clear_color: Some(GREY),
                clear_depth: Some(FAR),
                swap_red_blue: true,
                ..Resolve::default()
            };
            guest.resolve(guest.front, how);
        }
        guest.command(Opcode::SetBinSelectLo, &[u32::MAX]);
        guest.swap();
    }
    guest
}

/// Requires the picture of `bands=guest`. Gives each frame's served bands and reasons to fall back.
#[track_caller]
fn outcome(guest: &Guest, changes: &[&str]) -> Vec<(u64, String)> {
    let each = render_with(guest, changes);
    let once = render_with(guest, &[changes, &["bands=single"]].concat());
    let differs = |(a, b): (&u8, &u8)| a.abs_diff(*b) > 1;
    assert_eq!(each.rgba.iter().zip(&once.rgba).position(differs), None, "with {changes:?}");
    assert_eq!(each.stats[0].draws, once.stats[0].draws);
    let of_frame = |stats: &FrameStats| {
        let columns = stats.columns().into_iter().filter(|column| column.value != 0);
        let reasons =
            columns.filter_map(|it| Some(it.name.strip_prefix("band_fallbacks_")?.to_owned()));
        (stats.served_bands, reasons.collect::<Vec<_>>().join(" "))
    };
    once.stats.iter().map(of_frame).collect()
}

#[track_caller]
fn assert_falls_back(served: u64, reason: &str, oddity: Oddity<'_>) {
    assert_eq!(outcome(&tiled(MsaaSamples::X1, 1, oddity), &[]), [(served, reason.into())]);
}

#[test]
fn bands_that_repeat_the_first_are_served_from_one_pass() {
    for (msaa, changes) in [
        (MsaaSamples::X1, "memo=verify"),
        (MsaaSamples::X2, "threads=off"),
        (MsaaSamples::X4, "scale=2"),
    ] {
        let guest = tiled(msaa, 2, &|guest, band, _| guest.fence(0x1000, band));
        assert_eq!(outcome(&guest, &[changes]), [(2, String::new()), (2, String::new())]);
    }
    let frame = render_with(&tiled(MsaaSamples::X1, 1, &|_, _, _| {}), &["bands=single"]);
    assert_eq!(frame.stats[0].served_draws, 6);
    frame.assert_rect([80, 8, 40, 80], [255, 0, 0], 0);
    frame.assert_rect([120, 40, 30, 50], [0, 0, 255], 0);
    frame.assert_rect([0, 90, 160, 6], [0x40; 3], 0);
}

#[test]
fn a_band_with_another_draw_is_drawn_by_itself() {
    assert_falls_back(1, "draws", &|guest, band, _| {
        guest.draw(PrimitiveType::TriangleStrip, if band == 1 { 3 } else { 4 });
    });
}

#[test]
fn a_band_with_another_constant_or_register_is_drawn_by_itself() {
    assert_falls_back(1, "state", &|guest, band, _| {
        guest.fill_at([0, 0, 8, 96], 0.5, [0.0, (band / 2) as f32, 0.0, 1.0]);
    });
    assert_falls_back(1, "state", &|guest, band, _| {
        let mask = RbColorMask::new().with_target0(if band == 1 { 1 } else { 0xF });
        guest.with(mask, |guest| guest.fill_at([0, 0, 8, 96], 0.5, [1.0; 4]));
    });
}

/// Each band has its own `c9`, which no earlier draw reads.
#[test]
fn a_draw_that_brings_the_same_changes_can_still_read_what_differs() {
    assert_falls_back(0, "state", &|guest, _, _| {
        guest.quad([0, 0, 8, 96], &FLAT_PS.replace("c0", "c9"), &[[0.0; 4]]);
    });
    assert_falls_back(0, "state", &|guest, _, _| {
        guest.preserving_registers(|guest| {
            guest.set_words(index::SQ_PS_CONST, &[0xF_0000 | (256 + 9)]);
            guest.fill([0, 0, 8, 96], [0.0; 4]);
        })
    });
}

#[test]
fn a_scissor_is_followed_only_if_each_band_has_its_part_of_one() {
    let cut_to = |width: fn(u32) -> u32| {
        move |guest: &mut Guest, band, _| {
            guest.preserving_registers(|guest| {
                guest.scissor([0, band * BAND, width(band), BAND]);
                guest.fill_at([0, 0, 60, 96], 0.0, [0.0, 1.0, 0.0, 1.0]);
            })
        }
    };
    assert_falls_back(2, "", &cut_to(|_| 20));
    assert_falls_back(0, "layout", &cut_to(|band| 20 + band));
}

#[test]
fn a_scissor_that_ends_within_a_tile_is_not_taken_for_the_band() {
    for (size, expected) in
        [([52, BAND], (0, "layout")), ([160, 19], (0, "layout")), ([80, 16], (2, ""))]
    {
        let guest = tiled_and_cut_to(size, MsaaSamples::X1, 1, &|_, _, _| {});
        assert_eq!(outcome(&guest, &[]), [(expected.0, expected.1.into())], "{size:?}");
    }
}

#[test]
fn a_texture_that_changes_between_bands_is_seen() {
    assert_falls_back(0, "memory", &|guest, band, picture| {
        guest.write(picture.base_address(), &[100 * band as u8; 4096]);
    });
}

#[test]
fn a_band_that_starts_from_other_contents_is_drawn_by_itself() {
    let mut guest = tiled(MsaaSamples::X1, 1, &|_, _, _| {});
    let mut stream = guest.take_stream();
    let is_clear_value =
        |step: &&mut Step| matches!(step, Step::Packet(it) if it.contains(&(GREY as u32)));
    if let Some(Step::Packet(words)) = stream.steps.iter_mut().filter(is_clear_value).nth(1) {
        words[2] = 0xFF00_FF00;
    }
    guest.replace_stream(stream);
    assert_eq!(outcome(&guest, &[]), [(1, "contents".into())]);
}

#[test]
fn a_scene_is_drawn_once_up_to_a_draw_that_reads_its_position() {
    assert_falls_back(2, "shader", &|guest, _, _| {
        guest.shaders(QUAD_VS, "alloc colors; mul oC0, r1, c0");
        guest.pixel_position(Some(1));
        guest.ps_constants(0, &[[1.0 / 32.0; 4]]);
        guest.place([0, 0, 8, 96], 0.0);
        guest.draw(PrimitiveType::TriangleStrip, 4);
        guest.pixel_position(None);
    });
}

#[test]
fn a_query_counts_each_band() {
    assert_falls_back(2, "query", &|guest, _, _| {
        for address in [0x2020, 0x2000] {
            guest.set_words(index::RB_SAMPLE_COUNT_ADDR, &[address]);
            guest.command(Opcode::EventWriteZpd, &[21]);
        }
    });
}

#[test]
fn scenes_that_keep_falling_back_are_tried_ever_less_often() {
    let guest = tiled(MsaaSamples::X1, 7, &|guest, band, _| {
        guest.fill_at([0, 0, 8, 96], 0.5, [0.0, band as f32 / 2.0, 0.0, 1.0]);
    });
    let reasons = Vec::from_iter(outcome(&guest, &[]).into_iter().map(|frame| frame.1));
    assert_eq!(reasons, ["state", "state", "resting", "state", "resting", "resting", "resting"]);
}

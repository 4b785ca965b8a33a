//! What a window shows of a frame: its shape, and each `present_filter`.

use std::sync::Arc;

use xenos_emu_gpu::registers::index;
use xenos_recorder::{ErrorKind, Picture};

use super::reference::{self, Color};
use crate::common::*;

/// A backend that has played a trace.
struct Played {
    backend: Backend,
    fixed: &'static [&'static str],
    _witness: Arc<Witness>,
}

impl Played {
    fn new(trace: &Trace, fixed: &'static [&'static str]) -> Self {
        let witness = Arc::new(Witness::default());
        let backend = Backend::headless(&settings(fixed), &options(), witness.clone()).unwrap();
        backend.play(trace, 0..trace.frame_count()).unwrap();
        Self { backend, fixed, _witness: witness }
    }

    fn window(&self, size: [u32; 2], changes: &[&str]) -> Picture {
        self.backend.apply_settings(&settings(&[self.fixed, changes].concat())).unwrap();
        self.backend.screenshot_at(size).unwrap()
    }

    /// Compares every `stride`th pixel of both passes with the CPU's.
    fn assert_fsr(&self, size: [u32; 2], stride: usize) {
        let source = self.backend.screenshot().unwrap();
        let enlarged = self.window(size, &["present_filter=fsr", "present_sharpness=0"]);
        assert_matches(&enlarged, stride, |x, y| reference::easu(&source, size, x, y));
        let sharpened = self.window(size, &["present_filter=fsr", "present_sharpness=90"]);
        assert_matches(&sharpened, stride, |x, y| reference::rcas(&enlarged, 0.9, x, y));
        assert!(sharpened != enlarged);
    }
}

/// Allows for the rounding to 8 bits, and a little more.
#[track_caller]
fn assert_matches(picture: &Picture, stride: usize, expected: impl Fn(i64, i64) -> Color) {
    let width = i64::from(picture.width);
    for pixel in (0..width * i64::from(picture.height)).step_by(stride) {
        let (x, y) = (pixel % width, pixel / width);
        let (found, expected) = (reference::texel(picture, x, y), expected(x, y));
        let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1.0 / 255.0);
        assert!(is_close, "at {x}, {y}: {found:?}, not {expected:?}");
    }
}

fn showing(width: u32, height: u32, paint: impl Fn(u32, u32) -> [u8; 3]) -> Trace {
    let mut guest = Guest::new(width, height);
    let texture = guest.upload_rgba(width, height, |x, y| {
        let [red, green, blue] = paint(x, y);
        [red, green, blue, 255]
    });
    guest.show([0, 0, width, height], texture);
    guest.present();
    trace(&guest)
}

/// Noise, rings, a saturated diagonal and a ramp.
fn test_card() -> Trace {
    showing(64, 32, |x, y| match x / 16 {
        0 => fastrand::Rng::with_seed((x * 64 + y).into()).u32(..).to_le_bytes()[..3]
            .try_into()
            .unwrap(),
        1 => [(x * x + y * y) as u8, 90, (x * y) as u8],
        2 if 2 * (x - 32) > y => [255, 0, 0],
        2 => [0, 0, 0],
        _ => [(4 * x) as u8, (8 * y) as u8, 255],
    })
}

#[test]
fn fsr_matches_the_cpu_at_any_ratio() {
    for fixed in [&[][..], &["without=push_descriptors"]] {
        let played = Played::new(&test_card(), fixed);
        played.assert_fsr([128, 64], 1);
        played.assert_fsr([94, 47], 1);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn fsr_matches_the_cpu_on_a_real_frame() {
    let trace = Trace::open(corpus().join("real/quake3-oa_dm4.xtr")).unwrap();
    Played::new(&trace, &[]).assert_fsr([2560, 1440], 7);
}

#[test]
fn cas_matches_the_cpu() {
    let played = Played::new(&test_card(), &[]);
    let source = played.backend.screenshot().unwrap();
    for (sharpness, setting) in [(0.0, "present_sharpness=0"), (1.0, "present_sharpness=100")] {
        let sharpened = played.window([64, 32], &["present_filter=cas", setting]);
        assert_matches(&sharpened, 1, |x, y| reference::cas(&source, sharpness, x, y));
    }
}

#[test]
fn a_smaller_window_is_sharpened_at_its_own_size() {
    let played = Played::new(&test_card(), &[]);
    let plain = played.window([48, 24], &[]);
    let sharpened = played.window([48, 24], &["present_filter=fsr", "present_sharpness=50"]);
    assert_matches(&sharpened, 1, |x, y| reference::rcas(&plain, 0.5, x, y));
}

#[test]
fn fsr_keeps_an_edge_narrower_than_bilinear_does() {
    let edge =
        showing(32, 32, |x, y| [(2 * x as i32 - y as i32 - 16).clamp(0, 2) as u8 * 90 + 30; 3]);
    let played = Played::new(&edge, &[]);
    let blurred_pixels = |filter| {
        let picture = played.window([96, 96], &[filter]);
        picture.rgba.chunks(4).filter(|pixel| (45..195).contains(&pixel[0])).count()
    };
    let (fsr, bilinear) =
        (blurred_pixels("present_filter=fsr"), blurred_pixels("present_filter=bilinear"));
    assert!(10 * fsr < 9 * bilinear, "{fsr} against {bilinear}");
}

#[test]
fn a_front_buffer_is_stretched_to_the_display() {
    let white = |width, height| {
        let mut guest = Guest::new(width, height);
        guest.clear(0xFFFF_FFFF, FAR);
        guest.present();
        trace(&guest)
    };
    let lit = |played: &Played, changes: &[&str]| {
        let picture = played.window([160, 90], changes);
        picture.rgba.chunks(4).filter(|pixel| pixel[0] == 255).count()
    };
    let title = Played::new(&white(960, 720), &[]);
    assert_eq!(lit(&title, &[]), 160 * 90);
    assert_eq!(lit(&title, &["display_aspect=square"]), 120 * 90);
    assert_eq!(lit(&title, &["display_aspect=2:1"]), 160 * 80);
    assert_eq!(lit(&Played::new(&white(32, 32), &[]), &[]), 90 * 90);

    let on_a_monitor = Played::new(&white(960, 720), &["display_size=1280x1024"]);
    assert_eq!(lit(&on_a_monitor, &[]), 113 * 90);
    let read = |register| on_a_monitor.backend.read_register(register);
    assert_eq!(read(index::AVIVO_D1MODE_VIEWPORT_SIZE), 1280 << 16 | 1024);
    assert_eq!(read(index::D1MODE_V_COUNTER), 1024);
}

#[test]
fn a_bad_size_or_shape_is_refused_and_the_backend_goes_on() {
    for (key, value) in
        [("display_size", "0x720"), ("display_size", "4096x1"), ("display_aspect", "16:0")]
    {
        assert!(Settings::default().set(key, value).is_err(), "{value}");
    }
    let played = Played::new(&test_card(), &[]);
    for size in [[0, 8], [8, u32::MAX]] {
        assert_eq!(played.backend.screenshot_at(size).unwrap_err().kind(), ErrorKind::Input);
    }
    assert_eq!(played.window([1, 1], &["present_filter=fsr"]).rgba.len(), 4);
}

#[test]
fn anisotropy_changes_between_frames() {
    // Only level 0 is white, and only an anisotropic filter takes it from a squeezed texture.
    let mut guest = Guest::new(32, 32);
    let squeezed =
        guest.reserve(filtered(texture(256, 32, TextureFormat::K8_8_8_8)).with_max_level(3));
    guest.paint(squeezed, |level, _| [if level == 0 { 255 } else { 0 }; 4]);
    for _ in 0..2 {
        guest.show([0, 0, 32, 32], squeezed);
        guest.present();
    }
    let (trace, witness) = (trace(&guest), Arc::new(Witness::default()));
    let backend = Backend::headless(&settings(&[]), &options(), witness.clone()).unwrap();
    let red_of = |frame| {
        backend.play(&trace, frame..frame + 1).unwrap();
        backend.screenshot().unwrap().rgba[4 * (16 * 32 + 16)]
    };
    let before = red_of(0);
    backend.apply_settings(&settings(&["anisotropy=16"])).unwrap();
    assert!(red_of(1) > before + 100, "{before}");
}

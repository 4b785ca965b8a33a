//! Depth and stencil, against integers on the CPU and against host targets.

use fastrand::Rng;
use xenos_emu_gpu::edram::Storage;

use super::formulas::small_float;
use super::*;
use crate::common::DepthTargetFormat::{D24FS8, D24S8};

const EXPORT_PS: &str = "tfetch2D r1, r0.xy, tf0; alloc colors; mov oC0, c0; mov oDepth.x, r1.x";
const MESH_VS: &str =
    "vfetch r1.xyz1, r0.x, vf94, format=57, stride=3; alloc position; mov oPos, r1";
const DEPTH_BASE: u32 = 1024;

fn encoded(format: DepthTargetFormat, depth: f32) -> u32 {
    let depth = f64::from(depth).clamp(0.0, 1.0);
    match format {
        D24S8 => (depth * f64::from(0xFF_FFFF) + 0.5) as u32,
        D24FS8 => small_float(depth, 20, 15, 0xFF_FFFF, 0.0) as u32,
    }
}

fn holds(function: CompareFunction, left: u32, right: u32) -> bool {
    let [less, equal] = [left < right, left == right];
    [false, less, equal, less || equal, left > right, !equal, !less, true][function as usize]
}

/// Whether a sample passes, and the word that it leaves.
fn tested(tests: RbDepthControl, masks: RbStencilRefMask, depth: u32, old: u32) -> (bool, u32) {
    let [reference, compared, written, stencil] =
        [masks.stencilref(), masks.stencilmask(), masks.stencilwritemask(), old].map(|it| it as u8);
    let passes_stencil = !tests.stencil_enable()
        || holds(tests.stencilfunc(), (reference & compared).into(), (stencil & compared).into());
    let passes_depth = !tests.z_enable() || holds(tests.zfunc(), depth, old >> 8);
    let operation = match (passes_stencil, passes_depth) {
        _ if !tests.stencil_enable() => StencilOp::Keep,
        (false, _) => tests.stencilfail(),
        (true, false) => tests.stencilzfail(),
        (true, true) => tests.stencilzpass(),
    };
    let result = match operation {
        StencilOp::Keep => stencil,
        StencilOp::Zero => 0,
        StencilOp::Replace => reference,
        StencilOp::IncrementClamp => stencil.saturating_add(1),
        StencilOp::DecrementClamp => stencil.saturating_sub(1),
        StencilOp::Invert => !stencil,
        StencilOp::IncrementWrap => stencil.wrapping_add(1),
        StencilOp::DecrementWrap => stencil.wrapping_sub(1),
    };
    let passes = passes_stencil && passes_depth;
    let depth = if passes && tests.z_enable() && tests.z_write_enable() { depth } else { old >> 8 };
    (passes, depth << 8 | u32::from(result & written | stencil & !written))
}

#[test]
fn every_test_compares_the_guests_integers() {
    assert_eq!([D24S8, D24FS8].map(|format| encoded(format, 0.5)), [0x80_0000, 0xE0_0000]);
    if !has_interlock() {
        return;
    }
    for (format, msaa) in [(D24S8, MsaaSamples::X2), (D24FS8, MsaaSamples::X4)] {
        let (mut rng, mut guest) = (Rng::with_seed(24), Guest::new(8, 8));
        let depths = bind_floats(&mut guest, || match rng.u32(..4) {
            0 => [f32::from_bits(rng.u32(88 << 23..128 << 23)); 4],
            1 => [rng.i32(-1..10) as f32 / 8.0; 4],
            _ => [rng.f32(); 4],
        });
        let [color, depth] = [(0, Storage::Rgba8), (DEPTH_BASE, Storage::of_depth(format))]
            .map(|(base, storage)| View::new(base, SIZE[0], msaa, storage));
        let mut before = noise(&mut rng);
        for (pixel, [at, _]) in samples(depth, [0, SIZE[1]]).filter(|it| it.0 % 4 != 0) {
            let near = encoded(format, depths[pixel][0]).saturating_add_signed(rng.i32(-1..2));
            before[at] = near << 8 | [0, 255, 7, rng.u32(..256)][rng.usize(..4)];
        }
        let mut expected = before.clone();
        guest.target(Target::new(SIZE[0], SIZE[1]).depth(DEPTH_BASE, format).msaa(msaa));
        for row in 0..SIZE[1] {
            let tests = RbDepthControl::from(rng.u32(..)).with_z_enable(row % 8 != 0);
            let tests = tests.with_backface_enable(false);
            let masks = RbStencilRefMask::from(rng.u32(..) | [0xFF_FF00, 0][row as usize % 2]);
            guest.set(tests);
            guest.set(masks);
            guest.scissor([0, row, SIZE[0], 1]);
            guest.quad(guest.whole(), EXPORT_PS, &[[1.0; 4]]);
            for ((pixel, [at, _]), (_, [color, _])) in
                samples(depth, [row, 1]).zip(samples(color, [row, 1]))
            {
                let (passes, word) =
                    tested(tests, masks, encoded(format, depths[pixel][0]), before[at]);
                (expected[at], expected[color]) =
                    (word, if passes { u32::MAX } else { before[color] });
            }
        }
        let after = edram_after(&mut guest, &before, &[INTERLOCK, "memo=verify"]);
        let wrong = (0..after.len()).find(|&at| after[at] != expected[at]);
        let wrong = wrong.map(|at| [at as u32, before[at], after[at], expected[at]]);
        assert!(wrong.is_none(), "{format:?}: index, old, found and expected are {wrong:x?}");
    }
}

/// Two sloped triangles that face opposite ways.
fn draw_slopes(guest: &mut Guest) {
    let front = [[-0.9, -0.8, 0.26], [-0.1, -0.7, 0.71], [-0.6, 0.9, 0.37]];
    let back = [[0.1, -0.8, 0.8], [0.4, 0.9, 0.3], [0.95, -0.6, 0.55]];
    guest.vertices(94, &[front, back].concat());
    guest.shaders(MESH_VS, FLAT_PS);
    guest.draw(PrimitiveType::TriangleList, 6);
}

#[test]
fn each_sample_of_a_slope_gets_the_depth_that_host_targets_give_it() {
    if !has_interlock() {
        return;
    }
    let mut guest = Guest::new(8, 8);
    let tests =
        depth_test(CompareFunction::Greater).with_stencil_enable(true).with_backface_enable(true);
    let front =
        tests.with_stencilfunc(CompareFunction::Always).with_stencilzpass(StencilOp::Invert);
    guest.set(
        front.with_stencilfunc_bf(CompareFunction::Always).with_stencilzpass_bf(StencilOp::Replace),
    );
    guest.set_words(index::RB_STENCILREFMASK_BF, &[0xFF_FF21, 0x0F_FF00]);
    guest.set_floats(index::PA_SU_POLY_OFFSET_FRONT_SCALE, &[24.0, 0.01, 24.0, 0.01]);
    guest.set(RbColorMask::new());
    for n in 0..6 {
        let target = Target::new(SIZE[0], SIZE[1]).msaa(MsaaSamples::from_bits(n % 3));
        guest.target(target.depth(48 * n, [D24S8, D24FS8][n as usize % 2]));
        let mode = PaSuScModeCntl::new().with_poly_offset_front_enable(n > 2);
        guest.set(mode.with_poly_offset_back_enable(n > 2));
        draw_slopes(&mut guest);
    }
    for changes in ["msaa=guest", "msaa=2", "scale=2"] {
        let [host, own] =
            [TARGETS, INTERLOCK].map(|mode| edram_after(&mut guest.clone(), &[], &[mode, changes]));
        assert!(own.iter().filter(|&&word| word != 0).count() > 50_000);
        for (at, (host, own)) in host.into_iter().zip(own).enumerate() {
            let is_close = (host >> 8).abs_diff(own >> 8) <= 8 && host as u8 == own as u8;
            assert!(is_close, "word {at} is {own:#x} and {host:#x}, with {changes}");
        }
    }
}

#[test]
fn each_face_has_its_own_polygon_offset() {
    if !has_interlock() {
        return;
    }
    let depths = |offsets: [f32; 2]| {
        let mut guest = Guest::new(SIZE[0], SIZE[1]);
        guest.set(depth_test(CompareFunction::Always));
        guest.set(
            PaSuScModeCntl::new()
                .with_poly_offset_front_enable(true)
                .with_poly_offset_back_enable(true),
        );
        guest.set_floats(index::PA_SU_POLY_OFFSET_FRONT_SCALE, &[0.0, offsets[0], 0.0, offsets[1]]);
        draw_slopes(&mut guest);
        let words = edram_after(&mut guest, &[], &[INTERLOCK]);
        let view = View::new(DEPTH_BASE, SIZE[0], MsaaSamples::X1, Storage::Depth24);
        [38, 118].map(|x| Storage::Depth24.decode([words[view.word_indices([x, 56], 0)[0]], 0])[0])
    };
    let (plain, moved) = (depths([0.0; 2]), depths([0.125, -0.0625]));
    let errors = [moved[0] - plain[0] - 0.125, moved[1] - plain[1] + 0.0625];
    assert!(errors.iter().all(|error| error.abs() < 1e-6), "{plain:?} became {moved:?}");
}

#[test]
fn queries_count_what_passes_as_host_targets_do() {
    const COUNTS: u32 = 0x1000;
    const ZPASS_DONE: u32 = 21;
    if !has_interlock() {
        return;
    }
    let mut guest = Guest::new(SIZE[0], SIZE[1]);
    let event = |guest: &mut Guest, n: u32| {
        guest.set_words(index::RB_SAMPLE_COUNT_ADDR, &[COUNTS + 32 * n]);
        guest.command(Opcode::EventWriteZpd, &[ZPASS_DONE]);
    };
    for n in 0..3 {
        guest.target(Target::new(SIZE[0], SIZE[1]).msaa(MsaaSamples::from_bits(n)));
        guest.clear(0, FAR);
        guest.set(depth_test(CompareFunction::Less));
        guest.fill_at([0, 40, SIZE[0], 16], 0.125, [1.0; 4]);
        event(&mut guest, 3 * n);
        guest.fill_at([8, 32, 10, 32], 0.875, [1.0; 4]);
        event(&mut guest, 3 * n + 1);
        guest.with(RbColorMask::new(), draw_slopes);
        event(&mut guest, 3 * n + 2);
    }
    guest.present();
    for changes in ["scale=1", "scale=2", "msaa=off"] {
        let [host, own] = [TARGETS, INTERLOCK].map(|mode| {
            let frame = render_with(&guest, &[mode, changes]);
            let passed = |n: u32| frame.word(COUNTS + 32 * n + 16).swap_bytes();
            [0, 3, 6].map(|n| [passed(n + 1) - passed(n), passed(n + 2) - passed(n + 1)])
        });
        assert_eq!(own.map(|counts| counts[0]), [160, 320, 640], "with {changes}");
        assert_eq!(own, host, "with {changes}");
    }
}

//! Patches, and the vertices that they are divided into.

use std::collections::BTreeSet;

use super::*;

const DISCRETE: u32 = 0;
const CONTINUOUS: u32 = 1;
const ADAPTIVE: u32 = 2;

/// Draws `count` indices, which are `factors` if there are any. `levels` are the least and greatest.
fn divide(
    guest: &mut Guest,
    kind: PrimitiveType,
    mode: u32,
    levels: [f32; 2],
    count: u32,
    factors: &[f32],
) {
    guest.set(VgtOutputPathCntl::new().with_path_select(OutputPath::Tessellation));
    guest.set_words(index::VGT_HOS_CNTL, &[mode, levels[1].to_bits(), levels[0].to_bits()]);
    if factors.is_empty() {
        let initiator = VgtDrawInitiator::new().with_prim_type(kind).with_major_mode(1);
        guest.command(Opcode::DrawIndx2, &[u32::from(initiator) | 2 << 6 | count << 16]);
    } else {
        let address = guest.put_floats(factors);
        guest.draw_indexed(kind, IndexFormat::U32, address, count);
    }
    guest.set(VgtOutputPathCntl::new());
}

/// The places of a patch's vertices, in sixtieths. `place` names their lanes of `r0`.
fn places(
    kind: PrimitiveType,
    place: &str,
    mode: u32,
    levels: [f32; 2],
    factors: &[f32],
) -> BTreeSet<[u32; 2]> {
    let mut guest = Guest::new(8, 8);
    let address = guest.put(&[0; 61 * 61 * 16]);
    let shader = format!(
        "mad r2, r0.{place}, c0.x, c0.y; floor r2, r2; dp2add r3.x, r2, c0.zw, c1.x
        alloc memory; mad eA, r3.x, c1.xyxx, c2; mov eM0, c1.y; alloc position; mov oPos, c1.x"
    );
    guest.shaders(&shader, FLAT_PS);
    guest.vs_constants(
        0,
        &[[60.0, 0.5, 1.0, 61.0], [0.0, 1.0, 0.0, 0.0], float_stream(address, 61 * 61)],
    );
    divide(&mut guest, kind, mode, levels, factors.len().max(1) as u32, factors);
    let frame = read_back(&mut guest, &[]);
    (0..61 * 61).filter(|n| frame.word(address + 16 * n) != 0).map(|n| [n % 61, n / 61]).collect()
}

fn along(places: &BTreeSet<[u32; 2]>, axis: usize, is_on: impl Fn([u32; 2]) -> bool) -> Vec<u32> {
    places.iter().filter(|place| is_on(**place)).map(|place| place[axis]).collect()
}

#[test]
fn a_level_gives_whole_segments_or_an_even_number_that_grow_from_the_middle() {
    for (mode, level, expected) in [
        (DISCRETE, 2.0, &[0, 20, 40, 60][..]),
        (CONTINUOUS, 2.0, &[0, 20, 30, 40, 60]),
        (CONTINUOUS, f32::NAN, &[0, 30, 60]),
    ] {
        let line = places(PrimitiveType::LinePatch, "yw", mode, [0.0, level], &[]);
        assert_eq!(along(&line, 0, |_| true), expected);
        let quad = places(PrimitiveType::QuadPatch, "yz", mode, [0.0, level], &[]);
        assert_eq!(along(&quad, 1, |[u, _]| u == 60), expected);
        assert_eq!(quad.len(), expected.len().pow(2));
    }
}

#[test]
fn each_edge_of_an_adaptive_patch_has_its_own_factor_within_the_levels() {
    let (halves, quarters, sixths) =
        ([0, 30, 60], [0, 15, 30, 45, 60], [0, 10, 20, 30, 40, 50, 60]);
    let quad =
        places(PrimitiveType::QuadPatch, "yz", ADAPTIVE, [1.0, 5.0], &[-7.0, 3.0, 99.0, 2.0]);
    assert_eq!(along(&quad, 0, |[_, v]| v == 0), halves);
    assert_eq!(along(&quad, 1, |[u, _]| u == 60), quarters);
    assert_eq!(along(&quad, 0, |[_, v]| v == 60), sixths);
    assert_eq!(along(&quad, 1, |[u, _]| u == 0), [0, 20, 30, 40, 60]);
    // These are the weights of the second corner and the third.
    let triangle =
        places(PrimitiveType::TrianglePatch, "yx", ADAPTIVE, [1.0, 14.0], &[1.0, 3.0, 5.0]);
    assert_eq!(along(&triangle, 0, |[_, c]| c == 0), halves);
    assert_eq!(along(&triangle, 0, |[b, c]| b + c == 60), quarters);
    assert_eq!(along(&triangle, 1, |[b, _]| b == 0), sixths);
}

#[test]
fn a_patch_covers_each_pixel_once_and_keeps_its_winding() {
    let factors = [
        [0.0, 14.0, 3.3, 7.0],
        [3.01, 0.0, 7.0, 0.5],
        [1.01; 4],
        [3.01, 1.01, 0.0, 0.0],
        [5.2, 3.1, 5.0, 5.9],
    ];
    let mut guest = Guest::new(64 * 5, 128);
    guest.clear(0xFF00_0000, FAR);
    guest.set(blend(BlendFactor::One, BlendFactor::One));
    guest.update(|mode: PaSuScModeCntl| mode.with_face(true).with_cull_back(true));
    guest.ps_constants(0, &[[0.4; 4]]);
    let kinds = [(PrimitiveType::QuadPatch, "yz", 4), (PrimitiveType::TrianglePatch, "yx", 3)];
    for (top, (kind, place, edges)) in [0, 64].into_iter().zip(kinds) {
        let shader =
            format!("alloc position; mad oPos.xy, r0.{place}, c0, c0.zw; mov oPos.zw, c1.xxxy");
        guest.shaders(&shader, FLAT_PS);
        for (n, factors) in (0..).zip(factors) {
            guest.place([64 * n, top, 64, 64], 0.5);
            divide(&mut guest, kind, ADAPTIVE, [0.0, 14.0], edges, &factors);
        }
    }
    guest.present();
    let frame = render(&guest);
    frame.assert_rect([0, 0, 64 * 5, 64], [102; 3], 0);
    for (x, y) in (0..64 * 5).flat_map(|x| (0..63 - x % 64).map(move |y| (x, 64 + y))) {
        frame.assert_pixel(x, y, [102; 3]);
    }
}

#[test]
fn a_line_gets_its_place_and_the_indices_of_both_ends() {
    let mut guest = Guest::new(16, 8);
    guest.clear(0xFF00_0000, FAR);
    let shader = "mad r2.y, r0.y, c2.x, r0.z; mad r0.y, r2.y, c2.y, c2.z
        alloc position; mad oPos.xy, r0, c0, c0.zw; mov oPos.zw, c1.xxxy";
    guest.shaders(shader, FLAT_PS);
    guest.place(guest.whole(), 0.5);
    guest.vs_constants(2, &[[1.0, 1.0 / 8.0, 1.0 / 16.0, 0.0]]);
    guest.ps_constants(0, &[[1.0; 4]]);
    divide(&mut guest, PrimitiveType::LineList, DISCRETE, [0.0, 3.0], 4, &[]);
    guest.present();
    let frame = render(&guest);
    (0..8).for_each(|y| frame.assert_rect([1, y, 14, 1], [255 * u8::from(y % 4 == 1); 3], 0));
}

#[test]
fn strips_and_fans_are_divided_like_their_lists_and_end_at_the_reset_index() {
    use PrimitiveType::*;
    const RESET: u16 = 0xFFFF;
    // Fetches corners into `r2` and on, from the indices in these lanes, and mixes them in `r6`.
    let shader = |lanes: &[&str], mix: &str| {
        let fetch = |(n, lane)| format!("vfetch r{n}.xy01, {lane}, vf94, format=37, stride=2\n");
        let fetches: String = (2..).zip(lanes).map(fetch).collect();
        format!(
            "{fetches}{mix}; alloc position; mad oPos.xy, r6, c0, c0.zw; mov oPos.zw, c1.xxxy
            alloc interpolators; mul o0, r0.xxxx, r0.xxxx"
        )
    };
    let triangle = shader(
        &["r1.x", "r1.y", "r1.z"],
        "mul r6, r2, r0.z; mad r6, r3, r0.y, r6; mad r6, r4, r0.x, r6",
    );
    let quad = shader(
        &["r0.z", "r1.x", "r1.y", "r1.z"],
        "add r3, r3, -r2; mad r2, r3, r0.x, r2; add r4, r4, -r5; mad r5, r4, r0.x, r5
        add r5, r5, -r2; mad r6, r5, r0.y, r2",
    );
    let line = shader(&["r0.y", "r0.z"], "add r3, r3, -r2; mad r6, r3, r0.x, r2");
    let cases: [(&str, _, &[u16], _, &[u16]); 5] = [
        (
            &triangle,
            TriangleStrip,
            &[0, 1, 2, 3, RESET, 2, 3, 4],
            TriangleList,
            &[0, 1, 2, 2, 1, 3, 2, 3, 4],
        ),
        (&triangle, TriangleFan, &[0, 1, 3, 2], TriangleList, &[1, 3, 0, 3, 2, 0]),
        (&triangle, TriangleList, &[4, RESET, 0, 1, 2], TriangleList, &[0, 1, 2]),
        (&quad, QuadStrip, &[0, 1, 2, 3, 4, 5], QuadList, &[0, 1, 3, 2, 2, 3, 5, 4]),
        (&line, LineStrip, &[0, 3, 4], LineList, &[0, 3, 3, 4]),
    ];
    let mut guest = Guest::new(64, 16 * cases.len() as u32);
    guest.clear(0xFF00_0000, FAR);
    guest.update(|mode: PaSuScModeCntl| mode.with_multi_prim_ib_ena(true));
    guest.set(VgtOutputPathCntl::new().with_path_select(OutputPath::Tessellation));
    guest.set_words(index::VGT_HOS_CNTL, &[DISCRETE, 2f32.to_bits(), 0]);
    guest.vertices(94, &[[0.0, 0.0], [0.0, 1.0], [0.5, 0.0], [0.5, 1.0], [1.0, 0.0], [1.0, 1.0]]);
    for (row, &(shader, kind, indices, list, listed)) in (0..).zip(&cases) {
        guest.shaders(shader, "alloc colors; mov oC0.x, r0.x; mov oC0.yzw, c0");
        guest.ps_constants(0, &[[1.0; 4]]);
        for (left, kind, indices) in [(0, kind, indices), (32, list, listed)] {
            guest.place([left, 16 * row, 32, 16], 0.5);
            let address = guest.put_indices(indices);
            let count = indices.len() as u32;
            let initiator = VgtDrawInitiator::new().with_prim_type(kind).with_major_mode(1);
            let size = VgtDmaSize::new().with_num_words(count).with_swap_mode(Endian::Swap8In16);
            let initiator = initiator.with_num_indices(count).into();
            guest.command(Opcode::DrawIndx, &[0, initiator, address, size.into()]);
        }
    }
    guest.present();
    let frame = render_with(&guest, &["memo=verify"]);
    for (top, case) in (0..).step_by(16).zip(cases) {
        let pixels = (0..32).flat_map(|x| (top..top + 16).map(move |y| (x, y)));
        let drawn = pixels.filter(|&(x, y)| {
            frame.assert_pixel(x, y, frame.pixel(x + 32, y));
            frame.pixel(x, y)[1] != 0
        });
        assert!(drawn.count() >= 28, "{:?}", case.1);
    }
}

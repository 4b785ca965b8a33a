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

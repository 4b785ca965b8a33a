//! Memory exports.

use super::*;

/// Vertex `n` exports `c0` to element `n`.
const EXPORT_VS: &str = "alloc memory; mad eA, r0.x, c2, c1; mov eM0, c0";

fn export(guest: &mut Guest, shader: &str, value: Vector, stream: Vector, count: u32) {
    guest.shaders(shader, FLAT_PS);
    guest.vs_constants(0, &[value, stream, [0.0, 1.0, 0.0, 0.0]]);
    guest.draw(PrimitiveType::PointList, count);
}

#[test]
fn formats_pack_round_and_clamp() {
    use {NumberFormat::*, TextureFormat::*};
    let nan = f32::NAN;
    let cases: [(_, _, Vector, &[u32]); 9] = [
        (K8_8_8_8, UnsignedFraction, [0.5, 2.0, -1.0, nan], &[0x0000_FF80]),
        (K8_8_8_8, SignedFraction, [-0.5, 2.0, -2.0, 0.0], &[0x0081_7FC0]),
        (K2_10_10_10, UnsignedInteger, [1.4, 2.6, 5000.0, 2.0], &[0xBFF0_0C01]),
        (K11_11_10, UnsignedFraction, [1.0, 0.0, 1.0, 1.0], &[0xFFE0_03FF]),
        (K16_16_16_16, SignedInteger, [-1e9, 1e9, -2.5, 7.0], &[0x7FFF_8000, 0x0007_FFFD]),
        // Half floats have no infinity.
        (K16_16Float, Float, [98_304.0, -f32::INFINITY, 0.0, 0.0], &[0xFFFF_7E00]),
        (K16_16_16_16Float, Float, [1.0, 2049.0, 2051.0, 6e-8], &[0x6800_3C00, 0x0001_6802]),
        (K32Float, Float, [1.0, 2.0, 3.0, 4.0], &[0x3F80_0000]),
        (K32_32Float, Float, [1.0, 2.0, 3.0, 4.0], &[0x3F80_0000, 0x4000_0000]),
    ];
    let mut guest = Guest::new(8, 8);
    let addresses = cases.map(|(format, number, value, _)| {
        let address = guest.allocate(64);
        export(&mut guest, EXPORT_VS, value, stream(address, format, number, 1), 2);
        address
    });
    let frame = read_back(&mut guest, &[]);
    for ((format, .., words), address) in cases.into_iter().zip(addresses) {
        // The second vertex lies past the end of the stream.
        let found = Vec::from_iter((0..=words.len() as u32).map(|n| frame.word(address + 4 * n)));
        assert_eq!(found, [words, &[0]].concat(), "{format:?}");
    }
}

#[test]
fn small_elements_keep_their_neighbours_and_addresses_are_masked() {
    let mut guest = Guest::new(8, 8);
    let address = guest.allocate(16);
    guest.write(address, &[0xEE; 16]);
    let bytes = stream(address | 0xE000_0000, TextureFormat::K8, NumberFormat::UnsignedInteger, 9);
    export(&mut guest, "alloc memory; mad eA, r0.x, c2, c1; add eM1, r0.x, c0", [5.0; 4], bytes, 5);
    let halves = stream(address + 8, TextureFormat::K5_6_5, NumberFormat::UnsignedFraction, 9);
    export(&mut guest, EXPORT_VS, [1.0, 0.0, 0.0, 0.0], halves, 3);
    let expected = [0xEE, 5, 6, 7, 8, 9, 0xEE, 0xEE, 0x1F, 0, 0x1F, 0, 0x1F, 0, 0xEE, 0xEE];
    assert_eq!(read_back(&mut guest, &[]).memory(address, 16), expected);
}

#[test]
fn an_export_may_follow_a_draw_to_the_same_targets() {
    let mut guest = Guest::new(8, 8);
    let address = guest.allocate(16);
    guest.fill([0, 0, 8, 8], [1.0; 4]);
    export(&mut guest, EXPORT_VS, [2.0; 4], float_stream(address, 1), 1);
    assert_eq!(vector_at(&read_back(&mut guest, &[]), address), [2.0; 4]);
}

#[test]
fn each_alloc_in_a_loop_starts_another_export() {
    let mut guest = Guest::new(8, 8);
    let address = guest.allocate(64);
    guest.loop_constant(0, 3, 0, 1);
    let shader = "loop i0; alloc memory; mad eA, r0.x, c2, c1; mov eM0, r0.x; add r0.x, r0.x, c0.x; endloop i0";
    export(&mut guest, shader, [1.0; 4], float_stream(address, 4), 1);
    let frame = read_back(&mut guest, &[]);
    assert_eq!([0, 1, 2, 3].map(|n| vector_at(&frame, address + 16 * n)[3]), [0.0, 1.0, 2.0, 0.0]);
}

#[test]
fn all_parts_of_memory_are_read_and_written_at_masked_addresses() {
    const MIDDLE: u32 = 256 << 20;
    let mut guest = Guest::new(8, 8);
    let (from, to) = (MIDDLE - 16, [1, 3, 5, 7].map(|eighth| eighth * (MIDDLE / 4)));
    let values = [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    guest.write(from, values.map(f32::to_be_bytes).as_flattened());
    guest.bind_vertices(0, from | 0xE000_0000, 32);
    let copy = "vfetch r1, r0.x, vf0, format=38, stride=4
        alloc memory; mad eA, r0.x, c2, c1; mov eM0, r1";
    for address in to {
        export(&mut guest, copy, [0.0; 4], float_stream(address, 2), 2);
        let bytes = stream(address + 32, TextureFormat::K8, NumberFormat::UnsignedInteger, 2);
        export(&mut guest, copy, [0.0; 4], bytes, 2);
    }
    for settings in [&[][..], &["without=large_texel_buffers"], &["without=texel_buffers"]] {
        let frame = read_back(&mut guest, settings);
        for address in to {
            assert_eq!([0, 16].map(|at| vector_at(&frame, address + at)).as_flattened(), values);
            assert_eq!(frame.memory(address + 32, 2), [1, 5]);
        }
    }
}

#[test]
fn a_stage_without_stores_exports_nothing_even_in_a_loop() {
    let mut guest = Guest::new(8, 8);
    let address = guest.allocate(16);
    guest.loop_constant(0, 2, 0, 1);
    let looped = format!("loop i0; {EXPORT_VS}; endloop i0");
    export(&mut guest, &looped, [1.0; 4], float_stream(address, 1), 1);
    let pixels = probe(&mut guest, "mov r1, c0", &[[2.0; 4]]);
    for (without, expected) in [("vertex_stores", [0.0, 2.0]), ("fragment_stores", [1.0, 0.0])] {
        let frame = read_back(&mut guest, &[&format!("without={without}")]);
        assert_eq!([vector_at(&frame, address)[0], pixels.value(&frame)[0]], expected);
    }
}

#[test]
fn every_vertex_of_an_expanded_primitive_exports() {
    use PrimitiveType::*;
    let mut guest = Guest::new(8, 8);
    let addresses = [RectangleList, QuadList, LineLoop, TriangleFan].map(|primitive| {
        let address = guest.allocate(16 * 13);
        guest.shaders(EXPORT_VS, FLAT_PS);
        guest.vs_constants(0, &[[1.0; 4], float_stream(address, 13), [0.0, 1.0, 0.0, 0.0]]);
        guest.draw(primitive, 12);
        address
    });
    let frame = read_back(&mut guest, &[]);
    for address in addresses {
        (0..13)
            .for_each(|n| assert_eq!(vector_at(&frame, address + 16 * n), [f32::from(n < 12); 4]));
    }
}

#[test]
fn one_host_pixel_exports_for_each_guest_pixel() {
    let mut guest = Guest::new(8, 8);
    // Positions have fractions here, so the index is made again from the guest pixel.
    let positions =
        probe(&mut guest, "mov r1, r0; floor r2, r0; dp2add r10.x, r2, c20, c20.z", &[]);
    assert_eq!(positions.at(&read_back(&mut guest, &["scale=2"]), 3, 1), [3.5, 1.5, 0.0, 0.0]);
}

#[test]
fn a_kill_stops_only_the_exports_after_it() {
    let mut guest = Guest::new(8, 8);
    let [before, after] = [(); 2].map(|()| guest.allocate(16));
    let constants = [[1.0; 4], [0.0; 4], float_stream(before, 1), float_stream(after, 1)];
    let shader = "mov r1, c1; alloc memory; mad eA, r1.x, c1, c2; mov eM0, c0; kill_gt r2, c0, r1
        alloc memory; mad eA, r1.x, c1, c3; mov eM0, c0; alloc colors; mov oC0, c0";
    guest.quad([0, 0, 1, 1], shader, &constants);
    let frame = read_back(&mut guest, &[]);
    assert_eq!([before, after].map(|address| vector_at(&frame, address)), [[1.0; 4], [0.0; 4]]);
}

use std::ops::ControlFlow;

use xenos_emu_gpu::record::Record;
use xenos_emu_gpu::texture::TextureLayout;
use xenos_emu_gpu::trace::{Trace, Visit};
use xenos_emu_gpu::warnings::Warnings;

use crate::prelude::*;

/// Decodes a stream, which must raise no warning.
fn decode(stream: &Stream, mut visit: impl FnMut(Visit)) {
    let (trace, warnings) = (Trace::read(&stream.to_trace()[..]).unwrap(), Warnings::default());
    let every = |seen: Visit| {
        visit(seen);
        ControlFlow::Continue(())
    };
    trace.walk(&warnings, every).unwrap();
    assert_eq!(warnings.totals(), []);
}

#[test]
fn a_trace_and_a_live_ring_decode_to_the_same_work() {
    let mut guest = Guest::new(64, 64);
    guest.clear(0, FAR);
    guest.indirect(|guest| {
        guest.fill([0, 0, 8, 8], [1.0; 4]);
        guest.indirect(|guest| guest.draw_indices(PrimitiveType::TriangleList, &[0, 1, 2]));
    });
    guest.present();
    for stream in [guest.stream(), &Stream { steps: guest.stream().live_steps() }] {
        let mut work = String::new();
        decode(stream, |visit| match visit.record {
            Record::Draw(_) => work.push('d'),
            Record::Resolve(_) => work.push('r'),
            Record::Swap(_) => work.push('s'),
            _ => {}
        });
        assert_eq!(work, "rddrs");
    }
}

#[test]
fn every_level_and_face_of_a_texture_reads_back() {
    let texel = |level: u32, [x, y, z]: [u32; 3]| [level, x, y, z].map(|value| value as u8);
    let cube = texture(40, 40, TextureFormat::K8_8_8_8).with_dimension(Dimension::Cube);
    let mut guest = Guest::new(8, 8);
    let textures = [cube, cube.with_tiled(false), cube.with_packed_mips(true)]
        .map(|description| guest.upload(description.with_max_level(5), texel));
    guest.swap();
    let mut levels_checked = 0;
    decode(guest.stream(), |visit| {
        let Record::Swap(_) = visit.record else { return };
        for layout in textures.map(|texture| TextureLayout::of(&texture).unwrap()) {
            for level in &layout.levels {
                let side = level.size[0];
                let position = |n| [n % side, n / side % side, n / side / side];
                let expected = (0..6 * side * side).flat_map(|n| texel(level.index, position(n)));
                assert_eq!(layout.read_blocks(level, visit.memory), expected.collect::<Vec<_>>());
                levels_checked += 1;
            }
        }
    });
    assert_eq!(levels_checked, 18);
}

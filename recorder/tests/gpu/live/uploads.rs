//! Writes between draws split a rendering only when they change what an earlier draw of it read.

use xenos_tools::stream::big_endian;

use super::cpu_writes::{GREEN, RED, export, show_vector};
use super::machine::Machine;
use crate::common::*;

const DRAWS: u32 = 48;
const RING_BYTES: u32 = 1 << 20;

/// Draws pixel `n` of the row, from data that it writes to a ring first.
type Append = fn(&mut Guest, u32, u32);

fn square(n: u32) -> Vec<u8> {
    let x = n as f32;
    big_endian(&[x, 0.0, x + 1.0, 0.0, x, 1.0, x + 1.0, 1.0].map(f32::to_bits))
}

fn by_base_vertex(guest: &mut Guest, ring: u32, n: u32) {
    guest.write(ring + 32 * n, &square(n));
    guest.bind_vertices(95, ring, RING_BYTES);
    guest.with(VgtIndxOffset::new().with_indx_offset(4 * n), |it| {
        it.draw(PrimitiveType::TriangleStrip, 4)
    });
}

fn by_offset(guest: &mut Guest, ring: u32, n: u32) {
    guest.write(ring + 32 * n, &square(n));
    guest.bind_vertices(95, ring + 32 * n, RING_BYTES - 32 * n);
    guest.draw(PrimitiveType::TriangleStrip, 4);
}

fn by_indices(guest: &mut Guest, ring: u32, n: u32) {
    let indices = ring + RING_BYTES + 60 * n;
    guest.write(ring + 32 * n, &square(n));
    let corners = [0, 1, 2, 2, 1, 3].repeat(5).into_iter();
    guest.write(
        indices,
        &corners.flat_map(|it| (4 * n as u16 + it).to_be_bytes()).collect::<Vec<_>>(),
    );
    guest.bind_vertices(95, ring, RING_BYTES);
    guest.draw_indexed(PrimitiveType::TriangleList, IndexFormat::U16, indices, 30);
}

/// Reuses the same vertices, so that each write must stay behind the draw before it.
fn in_place(guest: &mut Guest, ring: u32, n: u32) {
    guest.write(ring, &square(n));
    guest.bind_vertices(95, ring, RING_BYTES);
    guest.draw(PrimitiveType::TriangleStrip, 4);
}

/// Draws the row, and calls `between` after each draw.
fn draw_row(append: Append, mut between: impl FnMut(&mut Guest)) -> Guest {
    let mut guest = Guest::new(DRAWS, 1);
    let ring = guest.allocate(2 * RING_BYTES);
    guest.shaders(QUAD_VS, FLAT_PS);
    guest.place([0, 0, 1, 1], 0.5);
    guest.ps_constants(0, &[GREEN]);
    for n in 0..DRAWS {
        append(&mut guest, ring, n);
        between(&mut guest);
    }
    guest.present();
    guest
}

/// The renderings of a replay and of a guest that waits for a fence after each draw.
fn renderings(append: Append) -> [u64; 2] {
    let replay = render_with(&draw_row(append, |_| {}), &["memo=verify"]);
    replay.assert_rect([0, 0, DRAWS, 1], [0, 255, 0], 0);

    let mut machine = Machine::new(&[]);
    let rest = draw_row(append, |guest| {
        machine.run(&guest.take_stream());
        machine.drain();
    });
    machine.run(rest.stream());
    assert_eq!(machine.picture().rgba, replay.rgba);
    machine.backend.finish().unwrap();
    [replay.stats[0].renderings, machine.board.witness.frames.lock().unwrap()[0].renderings]
}

#[test]
fn appending_to_a_bound_buffer_splits_a_rendering_at_most_once() {
    for append in [by_base_vertex, by_offset, by_indices] {
        let found = renderings(append);
        assert!(found.iter().all(|&count| count <= 3), "{found:?}");
    }
}

#[test]
fn rewriting_what_a_draw_read_stays_behind_it() {
    assert!(renderings(in_place).iter().all(|&count| count > (DRAWS / 2).into()));
}

#[test]
fn fences_in_a_page_that_the_gpu_has_cost_no_barriers_and_reach_a_later_draw() {
    let barriers = |fences: u32| {
        let mut guest = Guest::new(1, 1);
        let color = guest.allocate(4096);
        show_vector(&mut guest, [0, 0, 1, 1], color);
        guest.present();
        (0..fences)
            .for_each(|n| guest.fence(color + 4, ((n + 1) as f32 / fences as f32).to_bits()));
        show_vector(&mut guest, [0, 0, 1, 1], color);
        guest.present();
        let frame = render(&guest);
        frame.assert_pixel(0, 0, [0, 255, 0]);
        frame.stats[1].barriers
    };
    assert_eq!(barriers(20), barriers(1));
}

#[test]
fn exports_share_a_rendering_unless_they_meet() {
    let run = |step: u32| {
        let mut guest = Guest::new(2, 1);
        let stream = guest.allocate(1 << 16);
        (0..8).for_each(|n| {
            export(&mut guest, stream, [n * step, 2], if n == 7 { GREEN } else { RED })
        });
        show_vector(&mut guest, [0, 0, 1, 1], stream);
        show_vector(&mut guest, [1, 0, 1, 1], stream + 7 * step * 16);
        guest.present();
        let frame = render(&guest);
        frame.assert_pixel(0, 0, [255, 0, 0]);
        frame.assert_pixel(1, 0, [0, 255, 0]);
        frame.stats[0].renderings
    };
    assert_eq!(run(1) - run(2), 7);
}

#[test]
fn exports_that_fetch_vertices_share_a_rendering_until_one_reads_another() {
    const COPY_VS: &str = "vfetch r1, r0.x, vf90, format=38, stride=4; alloc memory; mad eA, r0.x, c2, c1; mov eM0, r1";
    let run = |source_of: fn(u32) -> u32| {
        let mut guest = Guest::new(1, 1);
        let stream = guest.allocate(4096);
        export(&mut guest, stream, [0, 1], GREEN);
        for n in 1..=4 {
            export(&mut guest, stream, [n, 0], RED);
            guest.shaders(COPY_VS, FLAT_PS);
            guest.bind_vertices(90, stream + 16 * source_of(n), 4096);
            guest.with(RbColorMask::new(), |guest| guest.draw(PrimitiveType::PointList, 1));
        }
        show_vector(&mut guest, [0, 0, 1, 1], stream + 4 * 16);
        guest.present();
        let frame = render(&guest);
        frame.assert_pixel(0, 0, [0, 255, 0]);
        frame.stats[0].renderings
    };
    assert_eq!(run(|n| n - 1) - run(|_| 0), 3);
}

//! A guest that reuses its buffers the moment that a fence allows it.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use xenos_tools::stream::big_endian;

use super::machine::{BIG, FLAG, Machine, command};
use crate::common::*;

const WIDTH: u32 = 64;
/// Each frame draws one pixel of a target that is never cleared, so the last picture shows them all.
const HEIGHT: u32 = 32;
const FRAMES_IN_FLIGHT: usize = 3;

struct Buffers {
    vertices: u32,
    indices: u32,
    texture: TextureFetch,
    fence: u32,
}

fn maybe_delay(random: &mut fastrand::Rng) -> Option<Duration> {
    (random.u32(..8) == 0).then(|| Duration::from_micros(random.u64(..1500)))
}

fn color(frame: u32) -> [u8; 4] {
    [frame as u8, (frame >> 8) as u8 * 16, (frame * 37) as u8, 255]
}

/// A frame's square moves within its vertex buffer, so stale indices miss it.
fn draw(guest: &mut Guest, buffers: &Buffers, frame: u32) {
    let (x, y, first) = ((frame % WIDTH) as f32, (frame / WIDTH) as f32, frame as usize % 7 * 4);
    let mut vertices = [0.0; 56];
    vertices[2 * first..][..8].copy_from_slice(&[x, y, x + 1.0, y, x, y + 1.0, x + 1.0, y + 1.0]);
    guest.write(buffers.vertices, &big_endian(&vertices.map(f32::to_bits)));
    let indices = [0, 1, 2, 3].map(|corner| (first as u16 + corner).to_be_bytes());
    guest.write(buffers.indices, indices.as_flattened());
    guest.paint(buffers.texture, |_, _| color(frame));

    guest.shaders(QUAD_VS, TEXTURE_PS);
    guest.place([0, 0, 1, 1], 0.5);
    guest.bind_vertices(95, buffers.vertices, size_of_val(&vertices) as u32);
    guest.bind_texture(0, buffers.texture);
    guest.ps_constants(0, &[[1.0; 4], [0.0; 4]]);
    guest.draw_indexed(PrimitiveType::TriangleStrip, IndexFormat::U16, buffers.indices, 4);
}

fn overwrite_at_each_fence(seed: u64, changes: &[&str]) {
    // These calls come from the recorder and the completion thread; the second holds up the submitter.
    let backend_random = Mutex::new(fastrand::Rng::with_seed(seed + 1));
    let mut machine = Machine::with(changes, &options(), move |_| {
        let delay = maybe_delay(&mut backend_random.lock().unwrap());
        thread::sleep(delay.unwrap_or_default());
    });
    let (mut random, mut guest) = (fastrand::Rng::with_seed(seed), Guest::new(WIDTH, HEIGHT));
    guest.clear(0, FAR);
    let mut sets = [(); FRAMES_IN_FLIGHT].map(|()| Buffers {
        vertices: guest.allocate(256),
        indices: guest.allocate(8),
        texture: guest.reserve(texture(2, 2, TextureFormat::K8_8_8_8)),
        fence: 0,
    });

    for frame in 0..WIDTH * HEIGHT {
        let buffers = &mut sets[frame as usize % FRAMES_IN_FLIGHT];
        machine.wait_until(|| machine.has_passed(buffers.fence));
        // The decoder is delayed by a wait that the guest satisfies late.
        if let Some(delay) = maybe_delay(&mut random) {
            machine.send(&command(Opcode::WaitRegMem, &[0x15, FLAG | BIG, frame, u32::MAX, 0]));
            thread::sleep(delay);
            machine.write(FLAG, &frame.to_be_bytes());
        }
        draw(&mut guest, buffers, frame);
        guest.command(Opcode::Interrupt, &[1]);
        machine.run(&guest.take_stream());
        buffers.fence = machine.fence();
        guest.present();
        machine.run(&guest.take_stream());
        if random.bool() {
            machine.wait_until(|| machine.has_passed(buffers.fence));
            for address in [buffers.vertices, buffers.indices, buffers.texture.base_address()] {
                machine.write(address, &[0x41; 256]);
            }
        }
    }

    let picture = machine.picture();
    for (frame, pixel) in (0..).zip(picture.rgba.chunks(4)) {
        assert_eq!(pixel[..3], color(frame)[..3], "frame {frame}");
    }
    assert_eq!(picture.rgba.len() as u32, 4 * WIDTH * HEIGHT);
}

#[test]
fn overwriting_at_each_fence_corrupts_no_frame() {
    overwrite_at_each_fence(1, &[]);
}

#[test]
fn overwriting_at_each_fence_corrupts_no_frame_in_line() {
    overwrite_at_each_fence(2, &["threads=off"]);
}

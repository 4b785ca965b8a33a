//! What translated shaders compute. Most tests read exact floats back through a memory export.

mod agreement;
mod clamps;
mod console;
mod exports;
mod fetches;
mod pixels;
mod shipped;
mod tessellation;
mod vertices;

use crate::common::*;

type Vector = [f32; 4];

/// The constant that describes a stream of `count` big-endian elements.
fn stream(address: u32, format: TextureFormat, number: NumberFormat, count: u32) -> Vector {
    let endian = if format.info().block_bytes < 4 { Endian::None } else { Endian::Swap8In32 };
    let layout = endian as u32 | (format as u32) << 8 | (number as u32) << 16;
    [address >> 2 | 1 << 30, 0x4B00_0000, 0x4B00_0000 | layout, 0x4B00_0000 | count]
        .map(f32::from_bits)
}

fn float_stream(address: u32, count: u32) -> Vector {
    stream(address, TextureFormat::K32_32_32_32Float, NumberFormat::Float, count)
}

fn vector_at(frame: &Frame, address: u32) -> Vector {
    [0, 4, 8, 12].map(|offset| f32::from_bits(frame.word(address + offset)))
}

/// Ends the frame, and renders it so that exports reach guest RAM.
#[track_caller]
fn read_back(guest: &mut Guest, settings: &[&str]) -> Frame {
    guest.present();
    render_with(guest, &[&["readback=on"], settings].concat())
}

/// Where the results of [`probe`] will be.
#[derive(Clone, Copy)]
struct Probe(u32);

/// Runs `body` on 4 by 2 pixels, with the pixel's position in `r0`, and exports its `r1`.
#[track_caller]
fn probe(guest: &mut Guest, body: &str, constants: &[Vector]) -> Probe {
    let address = guest.allocate(8 * 16);
    guest.pixel_position(Some(0));
    guest.ps_constants(20, &[[1.0, 4.0, 0.0, 0.0], float_stream(address, 8)]);
    let shader = format!(
        "mov r0, |r0|; dp2add r10.x, r0, c20, c20.z; {body}
        alloc memory; mad eA, r10.x, c20.zxzz, c21; mov eM0, r1; alloc colors; mov oC0, r1"
    );
    guest.quad([0, 0, 4, 2], &shader, constants);
    Probe(address)
}

impl Probe {
    fn at(self, frame: &Frame, x: u32, y: u32) -> Vector {
        vector_at(frame, self.0 + 16 * (4 * y + x))
    }

    /// The value of the first pixel.
    fn value(self, frame: &Frame) -> Vector {
        self.at(frame, 0, 0)
    }
}

fn is_near(found: f32, expected: f32, tolerance: f32) -> bool {
    let both_nan = found.is_nan() && expected.is_nan();
    found == expected
        || both_nan
        || expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs().max(1.0)
}

#[track_caller]
fn assert_near(found: Vector, expected: Vector, tolerance: f32) {
    let near = found.iter().zip(expected).all(|(&a, b)| is_near(a, b, tolerance));
    assert!(near, "{found:?}, not {expected:?}");
}

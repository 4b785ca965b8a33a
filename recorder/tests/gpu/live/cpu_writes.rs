//! Only the bytes that the guest's CPU writes replace what the GPU has written.

use xenos_tools::stream::big_endian;

use super::machine::Machine;
use crate::common::*;

pub const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
pub const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
/// A 32x32 texture is one page.
pub const SIDE: u32 = 32;

pub fn texture_at(guest: &mut Guest, address: u32) -> TextureFetch {
    guest.reserve(texture(SIDE, SIDE, TextureFormat::K8_8_8_8)).with_base_page(address >> 12)
}

pub fn resolve_color(guest: &mut Guest, address: u32, color: [f32; 4]) -> TextureFetch {
    let texture = texture_at(guest, address);
    guest.fill(guest.whole(), color);
    guest.resolve(texture, Resolve::default());
    texture
}

/// Has vertex `n` of `first..first + count` export `value` to element `n` of a stream of vectors.
pub fn export(guest: &mut Guest, address: u32, [first, count]: [u32; 2], value: [f32; 4]) {
    let layout =
        2 | (TextureFormat::K32_32_32_32Float as u32) << 8 | (NumberFormat::Float as u32) << 16;
    let stream = [address >> 2 | 1 << 30, 0x4B00_0000 + first, 0x4B00_0000 | layout, 0x4B00_1000];
    guest.shaders("alloc memory; mad eA, r0.x, c2, c1; mov eM0, c0", FLAT_PS);
    guest.vs_constants(0, &[value, stream.map(f32::from_bits), [0.0, 1.0, 0.0, 0.0]]);
    guest.with(RbColorMask::new(), |guest| guest.draw(PrimitiveType::PointList, count));
}

/// Covers `rect` with the colour that the four floats at `address` give.
pub fn show_vector(guest: &mut Guest, rect: Rect, address: u32) {
    let fetch = "vfetch r2, r2.x, vf90, format=38, stride=4";
    let shader = format!("mov r2.x, c1.z; {fetch}; {QUAD_VS}; mov o1, r2");
    guest.shaders(&shader, "alloc colors; mov oC0, r1");
    guest.place(rect, 0.5);
    guest.bind_vertices(90, address, 16);
    guest.draw(PrimitiveType::TriangleStrip, 4);
}

/// Runs what the guest has done and a swap, and returns each pixel.
pub fn present(machine: &mut Machine, guest: &mut Guest) -> Vec<[u8; 3]> {
    guest.present();
    machine.run(&guest.take_stream());
    machine
        .picture()
        .rgba
        .as_chunks()
        .0
        .iter()
        .map(|&[red, green, blue, _]| [red, green, blue])
        .collect()
}

pub fn look_at(machine: &mut Machine, guest: &mut Guest, texture: TextureFetch) -> Vec<[u8; 3]> {
    guest.show(guest.whole(), texture);
    present(machine, guest)
}

fn count(pixels: &[[u8; 3]], color: [u8; 3]) -> usize {
    pixels.iter().filter(|&&pixel| pixel == color).count()
}

#[test]
fn a_write_beside_an_export_leaves_it_alone() {
    let (mut machine, mut guest) = (Machine::new(&[]), Guest::new(2, 1));
    let page = guest.allocate(4096);
    export(&mut guest, page, [0, 1], GREEN);
    present(&mut machine, &mut guest);
    for blue in [1.0, 1.0, 0.2] {
        machine.write(page + 16, &big_endian(&[0.0, 0.0, blue, 1.0].map(f32::to_bits)));
        show_vector(&mut guest, [0, 0, 1, 1], page);
        show_vector(&mut guest, [1, 0, 1, 1], page + 16);
        assert_eq!(present(&mut machine, &mut guest), [[0, 255, 0], [0, 0, (255.0 * blue) as u8]]);
    }
}

#[test]
fn a_write_in_a_resolves_unit_of_protection_replaces_only_its_own_bytes() {
    const UNIT: u32 = 0x0200_0000;
    for page_size in [16 << 10, 64 << 10] {
        let (mut machine, mut guest) = (Machine::new(&[]), Guest::new(SIDE, SIDE));
        machine.page_size = page_size;
        let resolved = resolve_color(&mut guest, UNIT + 4096, GREEN);
        present(&mut machine, &mut guest);
        for neighbour in [[7; 4096], [7; 4096]] {
            machine.write(UNIT, &neighbour);
            assert_eq!(count(&look_at(&mut machine, &mut guest, resolved), [0, 255, 0]), 1024);
        }
        machine.write(resolved.base_address(), &[255; 4]);
        let pixels = look_at(&mut machine, &mut guest, resolved);
        assert_eq!((pixels[0], count(&pixels, [0, 255, 0])), ([255; 3], 1023));
    }
}

/// RAM holds zeros under the resolve, so comparing cannot find these black texels.
#[test]
fn a_texture_that_is_loaded_over_a_resolve_replaces_it_with_its_black_too() {
    let patterns: [fn(u32, u32) -> bool; 2] = [|_, _| false, |x, y| (x + y) % 3 == 1];
    for is_white in patterns {
        let (mut machine, mut guest) = (Machine::new(&[]), Guest::new(SIDE, SIDE));
        let resolved = resolve_color(&mut guest, 0x0200_0000, GREEN);
        present(&mut machine, &mut guest);
        guest.paint(resolved, |_, [x, y, _]| [255 * u8::from(is_white(x, y)); 4]);
        assert_eq!(count(&look_at(&mut machine, &mut guest, resolved), [0, 255, 0]), 0);
    }
}

#[test]
fn an_exact_report_or_one_of_all_memory_replaces_even_equal_bytes() {
    let (mut machine, mut guest) = (Machine::new(&[]), Guest::new(SIDE, SIDE));
    let resolved = resolve_color(&mut guest, 0x0200_0000, GREEN);
    present(&mut machine, &mut guest);
    for (bytes, black) in [(0x0200_0010..0x0200_0020, 4), (0..Backend::MEMORY_SIZE as u32, 1024)] {
        machine.backend.invalidate(bytes);
        assert_eq!(count(&look_at(&mut machine, &mut guest, resolved), [0; 3]), black);
    }
}

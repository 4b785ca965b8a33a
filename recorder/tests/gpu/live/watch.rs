//! The library's own write watch, with real faults.

use std::io::{Read, Seek, Write};
use std::ptr::NonNull;
use std::sync::Mutex;
use std::thread;

use memmap2::{MmapMut, MmapRaw};
use xenos_recorder::{ErrorKind, MemoryView};
use xenos_tools::stream::big_endian;

use super::cpu_writes::{GREEN, RED, SIDE, look_at, present, resolve_color, texture_at};
use super::machine::{FENCE, Machine};
use crate::common::*;

const THREADS: u32 = 4;
const WIDTH: u32 = 100;

/// Frame `n` lights pixel `n` of a target that is never cleared, so stale vertices leave a hole.
fn square(frame: u32) -> Vec<u8> {
    let (x, y) = ((frame % WIDTH) as f32, (frame / WIDTH) as f32);
    big_endian(&[x, y, x + 1.0, y, x, y + 1.0, x + 1.0, y + 1.0].map(f32::to_bits))
}

/// The threads' vertex buffers share a page, which each of them stores to and reads files into.
fn draw_from_four_threads(page_size: u32, frames: u32) {
    let (mut machine, mut guest) =
        (Machine::watched(&[], page_size), Guest::new(WIDTH, frames / WIDTH));
    let page = guest.allocate(4096);
    guest.clear(0, FAR);
    machine.run(&guest.take_stream());
    let (backend, memory, base) = (machine.backend.clone(), machine.memory.clone(), machine.base());
    let (base, gpu) = (base.as_ptr().expose_provenance(), Mutex::new((machine, guest)));

    let run = |thread: u32| {
        let (vertices, mut file) = (page + 32 * thread, tempfile::tempfile().unwrap());
        for frame in (thread..frames).step_by(THREADS as usize) {
            if frame % 3 == 0 {
                file.rewind()
                    .and_then(|()| file.write_all(&square(frame)))
                    .and_then(|()| file.rewind())
                    .unwrap();
                backend.begin_write(vertices..vertices + 32);
                let first = std::ptr::with_exposed_provenance_mut(base + vertices as usize);
                // SAFETY: these bytes of guest memory are this thread's.
                file.read_exact(unsafe { std::slice::from_raw_parts_mut(first, 32) }).unwrap();
                backend.end_write(vertices..vertices + 32, 32).unwrap();
            } else {
                memory.write(vertices, &square(frame));
            }
            let fence = {
                let (machine, guest) = &mut *gpu.lock().unwrap();
                guest.shaders(QUAD_VS, FLAT_PS);
                guest.place([0, 0, 1, 1], 0.5);
                guest.ps_constants(0, &[GREEN]);
                guest.bind_vertices(95, vertices, 32);
                guest.draw(PrimitiveType::TriangleStrip, 4);
                guest.present();
                machine.run(&guest.take_stream());
                machine.fence()
            };
            while memory.read_word(FENCE).swap_bytes() < fence {
                backend.check().unwrap();
                thread::sleep(std::time::Duration::from_micros(50));
            }
        }
    };
    thread::scope(|scope| (0..THREADS).for_each(|thread| _ = scope.spawn(move || run(thread))));

    let (mut machine, mut guest) = gpu.into_inner().unwrap();
    let pixels = present(&mut machine, &mut guest);
    drop(backend);
    assert_eq!(pixels.iter().filter(|&&pixel| pixel == [0, 255, 0]).count() as u32, frames);
}

/// `XENOS_STRESS_FRAMES` asks for more frames, in hundreds up to 10,000.
#[test]
fn four_threads_that_write_read_files_and_draw_spoil_no_frame() {
    let frames = std::env::var("XENOS_STRESS_FRAMES").map_or(200, |text| text.parse().unwrap());
    for page_size in [4 << 10, 64 << 10] {
        draw_from_four_threads(page_size, frames);
    }
}

#[test]
fn refilling_four_mebibytes_takes_under_32_faults() {
    let (mut machine, mut guest) = (Machine::watched(&[], 4096), Guest::new(WIDTH, 1));
    let buffer = guest.allocate(4 << 20);
    for frame in 0..3 {
        (buffer..buffer + (4 << 20)).step_by(4096).for_each(|at| machine.write(at, &square(frame)));
        guest.shaders(QUAD_VS, FLAT_PS);
        guest.place([0, 0, 1, 1], 0.5);
        guest.ps_constants(0, &[GREEN]);
        guest.bind_vertices(95, buffer, 4 << 20);
        guest.draw(PrimitiveType::TriangleStrip, 4);
        assert_eq!(present(&mut machine, &mut guest)[frame as usize], [0, 255, 0]);
    }
    machine.backend.finish().unwrap();
    let faults = machine.board.witness.frames.lock().unwrap()[2].invalidations;
    assert!((1..32).contains(&faults), "{faults} faults");
}

#[test]
fn a_write_back_spares_the_next_resolve_in_its_unit() {
    let (mut machine, mut guest) =
        (Machine::watched(&["readback=on"], 64 << 10), Guest::new(SIDE, SIDE));
    resolve_color(&mut guest, 0x0200_0000, RED);
    let second = resolve_color(&mut guest, 0x0200_2000, GREEN);
    present(&mut machine, &mut guest);
    assert_eq!([0x0200_0000, 0x0200_2000].map(|at| machine.word(at)), [0xFF00_00FF, 0xFF00_FF00]);
    assert_eq!(look_at(&mut machine, &mut guest, second), [[0, 255, 0]; 1024]);
}

#[test]
fn a_write_through_any_view_is_seen_and_the_views_are_writable_afterwards() {
    const TEXELS: u32 = 0x0200_0000;
    let file = tempfile::tempfile().unwrap();
    file.set_len(Backend::MEMORY_SIZE as u64).unwrap();
    let maps = [(); 3].map(|()| MmapRaw::map_raw(&file).unwrap());
    let [own, whole, part] = maps.each_ref().map(|map| NonNull::new(map.as_mut_ptr()).unwrap());
    // SAFETY: the offset is in the mappings, which outlive the machine.
    let fill =
        |base: NonNull<u8>, level| unsafe { base.add(TEXELS as usize).write_bytes(level, 4096) };
    // SAFETY: as above.
    let mut machine = unsafe {
        let machine = Machine::over(own, &[]);
        let views = [
            MemoryView::whole(whole),
            MemoryView::part(part.add(TEXELS as usize), TEXELS..TEXELS + (1 << 20)),
        ];
        machine.backend.watch_writes(&views, None).unwrap();
        machine
    };
    let mut guest = Guest::new(SIDE, SIDE);
    let texture = texture_at(&mut guest, TEXELS);
    for (view, level) in [(whole, 10), (part, 20), (whole, 30)] {
        fill(view, level);
        assert_eq!(look_at(&mut machine, &mut guest, texture)[0], [level; 3]);
    }
    drop(machine);
    fill(part, 0);
}

#[test]
fn bad_views_and_unpaired_writes_are_refused() {
    let (machine, mut other) =
        (Machine::watched(&[], 64 << 10), MmapMut::map_anon(1 << 20).unwrap());
    let base = NonNull::new(other.as_mut_ptr()).unwrap();
    // SAFETY: each call is refused, so nothing is protected.
    let watch =
        |views: &[MemoryView], page_size| unsafe { machine.backend.watch_writes(views, page_size) };
    let refusals = [
        (watch(&[], None), "at least one view"),
        (watch(&[MemoryView::part(base, 0..100)], None), "whole pages"),
        (
            watch(&[MemoryView::part(base, 0x1FFF_0000..0x2001_0000)], None),
            "leaves physical memory",
        ),
        (watch(&[MemoryView::part(base, 0..1 << 20)], Some(5000)), "power of two"),
        (watch(&[MemoryView::part(base, 0..1 << 20)], None), "already"),
        (machine.backend.end_write(0..16, 16), "has begun"),
    ];
    for (result, cause) in refusals {
        let error = result.unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(cause), "{error}");
    }
}

//! `edram=interlock`. On a device without it, each test checks the error instead.

mod colors;
mod depth;
mod formulas;
mod modes;

use std::sync::Arc;

use xenos_emu_gpu::edram::{EDRAM_BYTES, View};
use xenos_emu_gpu::save::SaveState;

use crate::common::*;

const INTERLOCK: &str = "edram=interlock";
const TARGETS: &str = "edram=targets";
const SIZE: [u32; 2] = [160, 96];

fn noise(rng: &mut fastrand::Rng) -> Vec<u32> {
    let mut words = vec![0; EDRAM_BYTES / 4];
    rng.fill(bytemuck::cast_slice_mut(&mut words));
    words
}

/// What a stream makes of EDRAM that holds these words. They come and go through save states.
#[track_caller]
fn edram_after(guest: &mut Guest, before: &[u32], changes: &[&str]) -> Vec<u32> {
    guest.swap();
    let witness = Arc::new(Witness::default());
    let backend = Backend::headless(&settings(changes), &options(), witness.clone()).unwrap();
    let saved = || SaveState::from_bytes(&backend.save().unwrap()).unwrap();
    let state = SaveState { edram: bytemuck::cast_slice(before).to_vec(), ..saved() };
    backend.restore(&state.to_bytes()).unwrap();
    backend.play(&trace(guest), 0..1).unwrap();
    let mut after = saved().edram;
    after.resize(EDRAM_BYTES, 0);
    assert_eq!(*witness.warnings.lock().unwrap(), [""; 0]);
    bytemuck::pod_collect_to_vec(&after)
}

/// Binds a texture of the target's size, and gives its texels row by row.
fn bind_floats(guest: &mut Guest, mut texel: impl FnMut() -> [f32; 4]) -> Vec<[f32; 4]> {
    let texels = Vec::from_iter((0..SIZE[0] * SIZE[1]).map(|_| texel()));
    let shape = texture(SIZE[0], SIZE[1], TextureFormat::K32_32_32_32Float);
    let bytes =
        |_, [x, y, _]: [u32; 3]| -> [u8; 16] { bytemuck::cast(texels[(y * SIZE[0] + x) as usize]) };
    let texture = guest.upload(shape, bytes);
    guest.bind_texture(0, texture);
    texels
}

/// For each sample in some rows of a view: its pixel's number, and the indices of its words.
fn samples(view: View, [top, rows]: [u32; 2]) -> impl Iterator<Item = (usize, [usize; 2])> {
    (top * SIZE[0]..(top + rows) * SIZE[0]).flat_map(move |n| {
        let words = move |sample| view.word_indices([n % SIZE[0], n / SIZE[0]], sample);
        (0..view.samples.count()).map(move |sample| (n as usize, words(sample)))
    })
}

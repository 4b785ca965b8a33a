//! When textures are loaded again, and when they are let go.

use xenos_emu_gpu::texture::TextureFormat::*;
use xenos_emu_gpu::texture::{Anisotropy, BorderColor, Clamp, Filter};

use super::*;

/// Textures of 256 KiB, one after another.
fn numbered(number: u32) -> TextureFetch {
    image(K8_8_8_8, 256, 256).with_base_page((BASE >> 12) + number * 64)
}

fn loads_of(rig: &mut Rig, fetch: TextureFetch) -> u64 {
    let before = rig.gpu.stats.texture_loads;
    rig.bind(fetch);
    rig.gpu.stats.texture_loads - before
}

#[test]
fn only_a_change_to_its_own_memory_reloads_a_texture() {
    let mut rig = Rig::new(&[]);
    assert_eq!(loads_of(&mut rig, numbered(0)), 1);
    assert_eq!(loads_of(&mut rig, numbered(0).with_mag_filter(Filter::Linear)), 0);
    rig.bind(numbered(1));
    let generation = rig.textures.generation();
    rig.scribble(numbered(1).base_address(), 1);
    assert!(rig.textures.generation() > generation);
    assert_eq!([0, 1, 1].map(|number| loads_of(&mut rig, numbered(number))), [0, 1, 0]);
}

#[test]
fn the_least_recently_used_go_first_and_never_those_of_the_frame() {
    let mut rig = Rig::new(&[("texture_budget_mib", "1")]);
    for frame in [&[0, 1, 2, 3, 4][..], &[1, 0]] {
        assert_eq!(rig.gpu.stats.textures_evicted, 0);
        frame.iter().for_each(|&number| _ = rig.bind(numbered(number)));
        rig.textures.end_frame(&mut rig.gpu);
    }
    assert!(rig.gpu.stats.texture_memory_bytes <= 1 << 20);
    assert_eq!([0, 1, 4, 2].map(|number| loads_of(&mut rig, numbered(number))), [0, 0, 0, 1]);
    rig.check(numbered(3));
}

#[test]
fn one_frame_cannot_take_memory_without_end() {
    let mut rig = Rig::new(&[("texture_budget_mib", "1")]);
    for page in 1..1000 {
        rig.bind(image(K8, 4, 4).with_base_page(page));
        assert!(rig.textures.cache.bytes() < 5 << 20);
    }
}

#[test]
fn an_eviction_spoils_the_bindings_of_its_texture_and_no_others() {
    let mut rig = Rig::new(&[]);
    let evicted = rig.bind(numbered(0));
    (0..300).for_each(|_| _ = rig.bind(numbered(1)));
    rig.textures.release_memory(&mut rig.gpu).unwrap();
    assert_eq!(rig.gpu.stats.textures_evicted, 1);
    assert_eq!(rig.bind(numbered(2)).id, evicted.id, "another texture takes its place");

    rig.gpu.memos.counts = Default::default();
    assert_eq!([1, 0].map(|number| loads_of(&mut rig, numbered(number))), [0, 1]);
    assert_eq!(rig.gpu.memos.counts[MemoKind::TextureBinding as usize], [1, 1]);
    rig.check(numbered(0));
}

#[test]
fn samplers_stay_within_what_every_device_allows() {
    let (mut rig, chain) = (Rig::new(&[]), texture(K8, Dimension::D3, [8; 3]).with_max_level(3));
    let generation = rig.textures.generation();
    let modes = [Clamp::Repeat, Clamp::MirroredRepeat, Clamp::Edge, Clamp::Border];
    for n in 0..64 * 4 * 3 * 6 {
        let fetch = chain
            .with_clamps([n % 4, n / 4 % 4, n / 16 % 4].map(|mode| modes[mode]))
            .with_min_level(n as u32 / 64 % 4)
            .with_mip_filter(Filter::ALL[n / 256 % 3])
            .with_anisotropy(Anisotropy::ALL[n / 768]);
        rig.bind(fetch.with_border_color(BorderColor::White));
        rig.bind(fetch);
    }
    assert!(rig.textures.generation() > generation, "the samplers were never let go");
    rig.check(chain);
}

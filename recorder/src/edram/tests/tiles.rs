//! Transfers, clears and snapshots.

use super::*;

/// Passes noise through each of `storages` at each of `counts`, with other bases and pitches, and
/// around the last tile, and clears some of it on the way.
fn shuffle_tiles(mut rig: Rig, storages: &[Storage], counts: &[MsaaSamples]) {
    let mut rng = Rng::with_seed(7);
    rig.load_noise(&mut rng);
    let mut views: Vec<_> = storages
        .iter()
        .flat_map(|&storage| counts.iter().map(move |&msaa| (storage, msaa)))
        .collect();
    rng.shuffle(&mut views);
    for (storage, msaa) in views {
        let slot = rig.select(rng.u32(2042..2048), rng.u32(160..250), msaa, storage);
        rig.claim(slot, GuestRect::of_size(160, 64));
        rig.assert_tiles(("a claim", storage, msaa));
        rig.clear(
            slot,
            GuestRect::new(8, 8, 16 + 8 * rng.u32(..3), 24),
            [rng.u32(..), rng.u32(..)],
        );
        rig.assert_tiles(("a clear", storage, msaa));
    }
}

#[test]
fn any_bits_survive_every_format_and_sample_count() {
    shuffle_tiles(Rig::new(&[]), &Storage::ALL, &SAMPLE_COUNTS);
}

#[test]
fn each_plane_of_a_larger_scale_does_the_same() {
    let storages = [Storage::Rgba8, Storage::Float16x4, Storage::Depth20e4];
    shuffle_tiles(Rig::new(&[("scale", "3")]), &storages, &SAMPLE_COUNTS);
}

#[test]
fn the_buffer_is_cleared_through_every_view_and_at_the_largest_scale() {
    if let Some(rig) = Rig::interlocked(&[]) {
        shuffle_tiles(rig, &Storage::ALL, &SAMPLE_COUNTS);
    }
    if let Some(rig) = Rig::interlocked(&[("scale", "4")]) {
        shuffle_tiles(rig, &[Storage::Float16x4, Storage::Depth20e4], &[MsaaSamples::X2]);
    }
}

#[test]
fn stencil_moves_bit_by_bit_without_export() {
    let storages = [Storage::Rgba8, Storage::Depth24, Storage::Depth20e4];
    shuffle_tiles(
        Rig::new(&[("without", "stencil_export")]),
        &storages,
        &[MsaaSamples::X1, MsaaSamples::X4],
    );
}

#[test]
fn the_fallback_formats_keep_gamma_and_fractional_depth() {
    let storages = [Storage::Gamma8, Storage::Depth24];
    shuffle_tiles(
        Rig::new(&[("target_formats", "fallback")]),
        &storages,
        &[MsaaSamples::X1, MsaaSamples::X2],
    );
}

#[test]
fn untouched_tiles_hold_zeros_and_a_target_keeps_its_contents_as_it_grows() {
    let mut rig = Rig::new(&[]);
    let slot = rig.select(100, 160, MsaaSamples::X1, Storage::Rgb10A2);
    rig.clear(slot, GuestRect::new(8, 8, 64, 16), [0x1234_5678, 0]);
    let before = rig.images().targets.bytes();
    rig.claim(slot, GuestRect::of_size(160, 720));
    assert!(rig.images().targets.bytes() > 10 * before);
    rig.assert_tiles("growing");
}

#[test]
fn a_clear_transfers_only_the_tiles_that_it_covers_in_part() {
    let mut rig = Rig::new(&[]);
    rig.load_noise(&mut Rng::with_seed(1));
    let slot = rig.select(0, 160, MsaaSamples::X1, Storage::Float7e3);
    rig.clear(slot, GuestRect::of_size(160, 32), [1, 0]);
    assert_eq!(rig.gpu.stats.transfers, 0);
    rig.clear(slot, GuestRect::new(0, 32, 88, 48), [2, 0]);
    assert_eq!(rig.gpu.stats.transfers, 1);
    rig.assert_tiles("two clears");
}

#[test]
fn targets_that_own_nothing_are_dropped_once_idle() {
    let mut rig = Rig::new(&[]);
    let sizes = [Storage::Float32x2, Storage::Rgba8].map(|storage| {
        let slot = rig.select(0, 160, MsaaSamples::X1, storage);
        rig.claim(slot, GuestRect::of_size(160, 128 / storage.words()));
        rig.images().targets.bytes()
    });
    rig.edram.end_frame(&mut rig.gpu);
    assert_eq!(rig.images().targets.bytes(), sizes[1]);
    (0..200).for_each(|_| rig.edram.end_frame(&mut rig.gpu));
    assert_eq!(rig.images().targets.bytes(), sizes[1] - sizes[0]);
}

#[test]
fn a_claim_that_runs_out_of_memory_loses_nothing_when_it_is_tried_again() {
    for fault in [Fault::ImageMemory, Fault::ObjectMemory] {
        for spared in 0.. {
            let mut rig = Rig::new(&[]);
            let slot = rig.select(0, 80, MsaaSamples::X1, Storage::Depth20e4);
            rig.clear(slot, GuestRect::of_size(80, 16), [0x1234_5678, 0]);
            rig.probe.inject(fault, spared);
            for storage in [Storage::Rgba8, Storage::Depth20e4] {
                let slot = rig.select(0, 80, MsaaSamples::X1, storage);
                if rig.try_claim(slot, GuestRect::of_size(80, 16)).is_err() {
                    rig.edram.drop_ownerless();
                    rig.claim(slot, GuestRect::of_size(80, 16));
                }
            }
            // Submitting makes objects too, and those are not under test.
            let has_struck = !rig.probe.is_pending(fault);
            rig.probe.inject(fault, 1 << 20);
            rig.gpu.encoder.finish().unwrap();
            if !has_struck {
                assert!(spared > 0);
                break;
            }
            // A worker that runs out of memory stops the backend with an error.
            if rig.gpu.builds.check().is_ok() {
                rig.assert_tiles((fault, spared));
            }
        }
    }
}

#[test]
fn a_target_for_every_tile_is_gathered_into_one() {
    let mut rig = Rig::new(&[]);
    for base in 0..300 {
        let slot = rig.select(base, 80, MsaaSamples::X1, Storage::Rgba8);
        rig.clear(slot, GuestRect::of_size(80, 16), [base + 1, 0]);
    }
    assert_eq!(rig.images().owners.runs(0, 0..200).count(), 1);
    rig.assert_tiles("300 targets");
}

#[test]
fn a_wide_target_takes_single_tiles_and_those_of_a_view_one_tile_along() {
    for storage in [Storage::Float16x4, Storage::Float32x2] {
        let mut rig = Rig::new(&[]);
        rig.load_noise(&mut Rng::with_seed(2));
        for (base, rows, storage) in
            [(0, 64, storage), (3, 32, Storage::Rgba8), (0, 64, storage), (1, 32, storage)]
        {
            let slot = rig.select(base, 80, MsaaSamples::X1, storage);
            rig.clear(slot, GuestRect::new(8, 0, 72, rows), [0x1111 * base + rows, 0x3C00_3800]);
            rig.assert_tiles((base, storage));
        }
    }
}

#[test]
fn an_older_snapshot_has_the_words_of_a_wide_sample_side_by_side() {
    [Some(Rig::new(&[])), Rig::interlocked(&[])].into_iter().flatten().for_each(load_side_by_side);
}

fn load_side_by_side(mut rig: Rig) {
    let older: Vec<u32> = (0..2 * 1280).collect();
    let layout = WideLayout::SideBySide;
    rig.edram.load_snapshot(&mut rig.gpu, bytemuck::cast_slice(&older), layout).unwrap();
    let slot = rig.select(0, 80, MsaaSamples::X1, Storage::Fixed16x4);
    rig.claim(slot, GuestRect::of_size(80, 16));
    for [x, y] in pixels(GuestRect::of_size(80, 16)) {
        let [low, high] = bound_view(&rig.registers, slot).word_indices([x, y], 0);
        rig.words[low] = x / 40 * 1280 + y * 80 + x % 40 * 2;
        rig.words[high] = rig.words[low] + 1;
    }
    rig.assert_tiles("a claim");
}

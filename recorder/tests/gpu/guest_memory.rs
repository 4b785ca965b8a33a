//! What the guest can read back: sample counts, screen extents, and resolves under `readback=on`.

use crate::common::*;

const WHITE: [f32; 4] = [1.0; 4];

/// Sends an occlusion event, and returns where its counters go.
fn count_samples(guest: &mut Guest) -> u32 {
    const ZPASS_DONE: u32 = 21;
    let address = guest.put(&[0xFF; 32]);
    guest.set_words(index::RB_SAMPLE_COUNT_ADDR, &[address]);
    guest.command(Opcode::EventWriteZpd, &[ZPASS_DONE]);
    address
}

/// The passed samples between two events, as Direct3D works them out.
fn passed(frame: &Frame, [begin, end]: [u32; 2]) -> u32 {
    let counter =
        |address| frame.word(address + 16).swap_bytes() + frame.word(address + 20).swap_bytes();
    counter(end).wrapping_sub(counter(begin))
}

#[test]
fn a_draw_that_becomes_a_clear_still_counts_for_a_query() {
    let mut guest = Guest::new(160, 32);
    guest.target(Target::new(160, 32).msaa(MsaaSamples::X2));
    let begin = count_samples(&mut guest);
    let (rect, color) = ([0, 0, 100, 20], Some([1.0; 4]));
    guest.clear_draw(ClearDraw { rect, color, depth: Some(1.0), stencil: Some(0) });
    let events = [begin, count_samples(&mut guest)];
    guest.present();
    for (setting, clears) in [("fast_clears=on", 1), ("fast_clears=off", 0)] {
        let frame = render_with(&guest, &[setting]);
        assert_eq!((passed(&frame, events), frame.stats[0].clear_draws), (100 * 20 * 2, clears));
    }
}

#[test]
fn queries_count_guest_samples_across_renderings_at_any_scale() {
    for (msaa, settings) in [
        (MsaaSamples::X1, &[][..]),
        (MsaaSamples::X1, &["scale=3", "threads=off"]),
        (MsaaSamples::X2, &[]),
        (MsaaSamples::X4, &["msaa=off"]),
        (MsaaSamples::X4, &["scale=2"]),
    ] {
        let mut guest = Guest::new(64, 32);
        guest.target(Target::new(64, 32).msaa(msaa));
        guest.clear(0, FAR);
        guest.set(depth_test(CompareFunction::Less));
        guest.fill_at([0, 0, 16, 32], 0.25, WHITE);

        let first = count_samples(&mut guest);
        guest.fill([8, 8, 16, 8], WHITE);
        let second = count_samples(&mut guest);
        guest.resolve_new(TextureFormat::K8_8_8_8);
        // It writes nothing, as an occlusion test's box does.
        guest.set(RbColorMask::new());
        guest.update(|tests: RbDepthControl| tests.with_z_write_enable(false));
        guest.fill([40, 8, 10, 10], WHITE);
        let third = count_samples(&mut guest);
        guest.fill([4, 4, 8, 8], WHITE);
        let fourth = count_samples(&mut guest);
        guest.present();

        let frame = render_with(&guest, settings);
        let spans = [[first, second], [first, third], [third, fourth]];
        let expected = [64, 164, 0].map(|pixels| pixels * msaa.count());
        assert_eq!(spans.map(|span| passed(&frame, span)), expected, "{msaa:?} {settings:?}");
        assert_eq!(frame.word(fourth + 8), 0, "the depth-failed counter");
    }
}

#[test]
fn screen_extents_hold_everything_drawn() {
    const SCREEN_EXTENT_REPORT: u32 = 0x1A;
    let mut guest = Guest::new(64, 32);
    let address = guest.put(&[0x77; 12]);
    guest.fill(guest.whole(), WHITE);
    guest.command(
        Opcode::EventWriteExt,
        &[SCREEN_EXTENT_REPORT, address | Endian::Swap8In16 as u32],
    );
    guest.present();
    let bytes = render(&guest).memory(address, 12);
    let edges: Vec<u16> =
        bytes.as_chunks().0.iter().map(|edge| u16::from_be_bytes(*edge)).collect();
    assert_eq!(edges, [0, 8192 / 8, 0, 8192 / 8, 0, 1]);
}

#[test]
fn a_resolve_reaches_ram_only_under_readback_and_at_the_guests_resolution() {
    let mut guest = Guest::new(32, 32);
    guest.fill(guest.whole(), [1.0, 0.0, 0.2, 1.0]);
    let address = guest.resolve_new(TextureFormat::K8_8_8_8).base_address();
    guest.present();
    assert_eq!(render(&guest).memory(address, 4096), [0; 4096]);
    for scale in ["scale=1", "scale=2"] {
        let resolved = render_with(&guest, &["readback=on", scale]).memory(address, 4096);
        assert_eq!(resolved, [255, 51, 0, 255].repeat(1024), "{scale}");
    }
}

#[test]
fn a_fence_in_a_resolved_page_keeps_the_rest_of_the_page() {
    let mut guest = Guest::new(32, 32);
    guest.fill(guest.whole(), [0.0, 1.0, 0.0, 1.0]);
    let resolved = guest.resolve_new(TextureFormat::K8_8_8_8);
    guest.fence(resolved.base_address(), 0xFFFF_0000);
    guest.show(guest.whole(), resolved);
    guest.present();
    let frame = render(&guest);
    frame.assert_pixel(0, 0, [0, 0, 255]);
    frame.assert_rect([1, 0, 31, 32], [0, 255, 0], 0);
}

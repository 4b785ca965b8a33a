//! Passes that end within their tiles, as those of post-processing do.

use crate::common::*;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const SCREEN: [u32; 2] = [160, 32];

fn plain_texture(guest: &mut Guest, [r, g, b]: [u8; 3]) -> TextureFetch {
    guest.upload_rgba(4, 4, |_, _| [r, g, b, 255])
}

/// Overwrites a target at tile 0.
fn pass(guest: &mut Guest, [width, height]: [u32; 2], texture: TextureFetch) {
    guest.target(Target::new(width, height));
    guest.show(guest.whole(), texture);
}

/// Green passes one tile wide and red ones two tiles wide, in turn, over a blue screen.
fn chain(turns: u32) -> Guest {
    let mut guest = Guest::new(SCREEN[0], SCREEN[1]);
    let [red, green, blue] = [RED, GREEN, BLUE].map(|color| plain_texture(&mut guest, color));
    pass(&mut guest, SCREEN, blue);
    for (size, texture) in (0..turns).flat_map(|_| [([64, 32], green), ([96, 8], red)]) {
        pass(&mut guest, size, texture);
        guest.resolve_new(TextureFormat::K8_8_8_8);
    }
    guest.target(Target::new(SCREEN[0], SCREEN[1]));
    guest.present();
    guest
}

#[test]
fn a_chain_moves_tiles_only_when_it_ends_and_leaves_what_each_pass_wrote() {
    let frame = render(&chain(8));
    frame.assert_rect([0, 0, 96, 8], RED, 0);
    for rect in [[96, 0, 48, 8], [0, 8, 64, 8], [80, 8, 64, 8]] {
        frame.assert_rect(rect, GREEN, 0);
    }
    for rect in [[144, 0, 16, 16], [64, 8, 16, 8], [0, 16, 160, 16]] {
        frame.assert_rect(rect, BLUE, 0);
    }
    let transfers = |turns, changes| render_with(&chain(turns), changes).stats[0].transfers;
    assert_eq!(frame.stats[0].transfers, transfers(1, &[]));
    assert!(transfers(8, &["fast_clears=off"]) >= 16);
}

#[test]
fn a_target_keeps_two_rectangles_with_another_pass_between_them() {
    let mut guest = Guest::new(SCREEN[0], SCREEN[1]);
    let [red, green, blue] = [RED, GREEN, BLUE].map(|color| plain_texture(&mut guest, color));
    pass(&mut guest, SCREEN, blue);
    for (width, rect, texture) in
        [(80, [0, 0, 16, 8], red), (240, [8, 0, 32, 8], green), (80, [32, 0, 16, 8], red)]
    {
        guest.target(Target::new(width, 16));
        guest.scissor(rect);
        guest.show(guest.whole(), texture);
    }
    guest.target(Target::new(SCREEN[0], SCREEN[1]));
    guest.present();
    let frame = render(&guest);
    let row = [0, 1, 2, 3, 4, 5, 6].map(|cell| frame.pixel(8 * cell + 4, 4));
    assert_eq!(row, [RED, GREEN, GREEN, GREEN, RED, RED, BLUE]);
}

/// A screen that a pass has overwritten in blue, and whose claim is postponed. After `disturb` has
/// written its lower half, each half is drawn to in turn.
fn assert_later_draws_come_last(disturb: impl Fn(&mut Guest, TextureFetch)) {
    let mut guest = Guest::new(SCREEN[0], SCREEN[1]);
    let [red, green, blue] = [RED, GREEN, BLUE].map(|color| plain_texture(&mut guest, color));
    pass(&mut guest, [80, 64], red);
    pass(&mut guest, SCREEN, blue);
    disturb(&mut guest, green);
    guest.target(Target::new(SCREEN[0], SCREEN[1]));
    guest.set(blend(BlendFactor::One, BlendFactor::One));
    for top in [0, 16] {
        guest.scissor([0, top, SCREEN[0], 16]);
        guest.show(guest.whole(), red);
    }
    guest.scissor(guest.whole());
    guest.present();
    let frame = render(&guest);
    assert_eq!([4, 20].map(|y| frame.pixel(4, y)), [[255, 0, 255], [255, 255, 0]]);
    assert_same_picture(&guest, &["memo=verify"]);
}

#[test]
fn a_draw_comes_after_another_pass_over_a_part_of_its_target() {
    assert_later_draws_come_last(|guest, green| {
        guest.target(Target::new(64, 8).color(2, ColorTargetFormat::Rgba8));
        guest.show(guest.whole(), green);
    });
}

#[test]
fn and_after_a_clear_of_a_part() {
    assert_later_draws_come_last(|guest, _| {
        let (rect, color) = ([0, 16, SCREEN[0], 16], Some([0.0, 1.0, 0.0, 1.0]));
        guest.preserving_registers(|guest| {
            guest.clear_draw(ClearDraw { rect, color, depth: None, stencil: None })
        });
    });
}

#[test]
fn a_clear_is_left_out_only_if_a_pass_overwrites_all_of_it() {
    for (width, clears, edge) in [(SCREEN[0], 0, RED), (SCREEN[0] - 8, 1, GREEN)] {
        let mut guest = Guest::new(SCREEN[0], SCREEN[1]);
        let red = plain_texture(&mut guest, RED);
        for _ in 0..2 {
            guest.clear(0xFF00_FF00, FAR);
            guest.show([0, 0, width, SCREEN[1]], red);
            guest.present();
        }
        let frame = render(&guest);
        assert_eq!((frame.stats[1].folded_clears, frame.pixel(SCREEN[0] - 4, 4)), (clears, edge));
    }
}

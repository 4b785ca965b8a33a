//! The way from a stream to a picture, end to end.

use crate::common::*;

/// A cleared screen with a red square on the left and a texture of ramps on the right.
fn square_and_texture() -> Guest {
    let mut guest = Guest::new(64, 40);
    guest.clear(0xFF30_2010, FAR);
    guest.fill([0, 0, 32, 32], [1.0, 0.0, 0.0, 1.0]);
    let ramps = guest.upload_rgba(32, 32, |x, y| [x as u8 * 8, y as u8 * 8, 77, 255]);
    guest.show([32, 0, 32, 32], ramps);
    guest
}

#[test]
fn a_clear_a_fill_and_a_texture_reach_the_screen() {
    let mut guest = square_and_texture();
    guest.fence(0x1000, 0xC0FFEE);
    guest.present();
    let frame = render(&guest);
    frame.assert_rect([0, 0, 32, 32], [255, 0, 0], 0);
    frame.assert_rect([0, 32, 64, 8], [0x10, 0x20, 0x30], 0);
    frame.assert_pixel(32 + 5, 30, [40, 240, 77]);
    assert_eq!(frame.word(0x1000), 0xC0FFEE);
    assert_eq!(frame.stats.iter().map(|stats| stats.draws).collect::<Vec<_>>(), [4]);
}

#[test]
fn threads_and_memos_change_no_bit() {
    let mut guest = square_and_texture();
    guest.present();
    for setting in ["threads=off", "memo=off", "memo=verify"] {
        assert_same_picture(&guest, &[setting]);
    }
}

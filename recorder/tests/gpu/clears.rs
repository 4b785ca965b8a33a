//! Draws that become clears, and draws that overwrite tiles.

use crate::common::*;

const WHOLE: Rect = [0, 0, 200, 40];

/// Two frames that start with `clear`, over tiles that another format holds.
fn frames(clear: impl Fn(&mut Guest)) -> Guest {
    let mut guest = Guest::new(200, 40);
    for _ in 0..2 {
        guest.preserving_registers(|guest| {
            guest.color_target(0, 0, ColorTargetFormat::Rgb10A2);
            guest.fill([0, 0, 160, 32], [300.0, 600.0, 900.0, 1023.0].map(|step| step / 1023.0));
        });
        guest.preserving_registers(&clear);
        guest.fill([8, 8, 8, 8], [1.0, 1.0, 0.0, 1.0]);
        guest.present();
    }
    guest
}

/// Makes the targets 4x ones of half the pitch.
fn as_4x(guest: &mut Guest) -> Rect {
    guest.update(|it: RbSurfaceInfo| {
        it.with_surface_pitch(it.surface_pitch() / 2).with_msaa_samples(MsaaSamples::X4)
    });
    WHOLE.map(|edge| edge / 2)
}

#[track_caller]
fn assert_cleared(guest: &Guest, color: [u8; 3]) {
    let frame = render(guest);
    frame.assert_rect([16, 0, 184, 40], color, 0);
    let (fast, plain) = (&frame.stats[1], &render_with(guest, &["fast_clears=off"]).stats[1]);
    assert!(fast.clear_draws > 0 && plain.clear_draws == 0);
    assert!(fast.renderings < plain.renderings && fast.transfers < plain.transfers);
    assert_same_picture(guest, &["fast_clears=off"]);
}

#[test]
fn a_clear_as_4x_becomes_one_of_the_target_that_is_drawn_to() {
    let guest = frames(|guest| {
        let (rect, color) = (as_4x(guest), Some([0.2, 0.4, 0.8, 1.0]));
        guest.clear_draw(ClearDraw { rect, color, depth: Some(1.0), stencil: Some(3) });
    });
    assert_cleared(&guest, [51, 102, 204]);
}

#[test]
fn so_does_a_colour_that_is_cleared_as_depth() {
    let guest = frames(|guest| {
        as_4x(guest);
        guest.set(RbDepthInfo::new());
        let depth = Some(0x80_4020 as f32 / 0xFF_FFFF as f32);
        guest.clear_draw(ClearDraw {
            rect: [0, 0, 120, 20],
            color: None,
            depth,
            stencil: Some(0x10),
        });
    });
    assert_cleared(&guest, [0x10, 0x20, 0x40]);
}

#[test]
fn a_textured_draw_takes_the_tiles_that_it_overwrites_without_a_transfer() {
    let mut guest = Guest::new(160, 32);
    let texture = guest.upload_rgba(4, 4, |x, y| [60 * x as u8, 60 * y as u8, 0, 255]);
    guest.preserving_registers(|guest| {
        guest.color_target(0, 0, ColorTargetFormat::Rgb10A2);
        guest.show([0, 0, 160, 32], texture);
    });
    guest.show([0, 0, 160, 32], texture);
    guest.present();
    let transfers = |changes| render_with(&guest, changes).stats[0].transfers;
    assert_eq!([transfers(&[]), transfers(&["fast_clears=off"])], [0, 1]);
    assert_same_picture(&guest, &["fast_clears=off"]);
}

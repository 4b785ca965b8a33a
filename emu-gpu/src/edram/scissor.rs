//! The pixels that draws and resolves are cut to.

use super::GuestRect;
use crate::registers::{
    PaScScreenScissorBr, PaScScreenScissorTl, PaScWindowOffset, PaScWindowScissorBr,
    PaScWindowScissorTl, RegisterFile,
};

/// What lies inside both the window scissor and the screen scissor. It may be wider than the
/// surface.
pub fn scissor(registers: &RegisterFile) -> GuestRect {
    let start: PaScWindowScissorTl = registers.get();
    let end: PaScWindowScissorBr = registers.get();
    let offset: PaScWindowOffset =
        if start.window_offset_disable() { PaScWindowOffset::new() } else { registers.get() };
    let (x, y) = (offset.window_x_offset(), offset.window_y_offset());
    let window = GuestRect::from_signed(
        start.tl_x() as i32 + x,
        start.tl_y() as i32 + y,
        end.br_x() as i32 + x,
        end.br_y() as i32 + y,
    );
    let start: PaScScreenScissorTl = registers.get();
    let end: PaScScreenScissorBr = registers.get();
    window.intersection(GuestRect::from_signed(start.tl_x(), start.tl_y(), end.br_x(), end.br_y()))
}

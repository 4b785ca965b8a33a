use super::*;
use crate::memory::GuestRange;
use crate::registers::{RbColorInfo, RbCopyDestPitch};
use crate::types::ColorTargetFormat;

const BASE: u32 = 0x10_0000;

/// A guest about to resolve a 320-pixel surface to an 8_8_8_8 texture at `BASE`.
struct Guest {
    registers: RegisterFile,
    warnings: Warnings,
}

impl Guest {
    fn new() -> Self {
        let mut registers = RegisterFile::new();
        for (at, word) in [
            (index::PA_SC_SCREEN_SCISSOR_BR, 0x2000_2000),
            (index::PA_SC_WINDOW_SCISSOR_BR, 0x2000_2000),
            (index::RB_SURFACE_INFO, 320),
            (index::RB_COPY_DEST_BASE, BASE),
        ] {
            registers.set_word(at, word);
        }
        registers.set(RbCopyDestPitch::new().with_copy_dest_pitch(320).with_copy_dest_height(64));
        registers.set(RbCopyDestInfo::new().with_copy_dest_format(6));
        Self { registers, warnings: Warnings::default() }
    }

    fn resolve(&self, [left, top, right, bottom]: [f32; 4]) -> Option<Resolve> {
        let corners = [[left, top], [right, top], [right, bottom]];
        Resolve::of(&self.registers, &corners.map(|it| it.map(|at| at - 0.5)), &self.warnings)
    }

    fn destination(&self) -> Destination {
        self.resolve([0.0, 0.0, 32.0, 32.0]).unwrap().copy.unwrap().destination
    }
}

#[test]
fn the_rectangle_grows_to_blocks_and_stops_at_the_pitch() {
    let resolve = Guest::new().resolve([9.0, 33.0, 900.0, 41.0]).unwrap();
    assert_eq!(resolve.rect, GuestRect::new(8, 32, 320, 48));
    let range = resolve.copy.unwrap().destination.range;
    assert_eq!(range, GuestRange::clamped(BASE + 10 * 4096, 10 * 4096));
}

#[test]
fn a_band_moves_by_the_window_offset_and_is_no_edge_of_the_screen() {
    let mut guest = Guest::new();
    guest.registers.set(PaScWindowOffset::new().with_window_y_offset(-96));
    let resolve = guest.resolve([0.0, 96.0, 320.0, 192.0]).unwrap();
    assert_eq!(resolve.rect, GuestRect::of_size(320, 96));
    assert_eq!(resolve.copy.unwrap().half_covered_edges, [true, false]);
}

#[test]
fn empty_and_absurd_rectangles_are_safe() {
    let guest = Guest::new();
    assert_eq!(guest.resolve([67.0, 67.0, 67.0, 67.0]), None);
    assert_eq!(guest.resolve([f32::NAN; 4]), None);
    let endless = guest.resolve([f32::NEG_INFINITY, -1e30, 1e30, f32::INFINITY]).unwrap();
    assert_eq!(endless.rect, GuestRect::of_size(320, 8192));
}

#[test]
fn a_wide_clear_has_its_low_half_in_the_second_register() {
    let mut guest = Guest::new();
    guest.registers.set(RbCopyControl::new().with_color_clear_enable(true));
    guest.registers.set_word(index::RB_COLOR_CLEAR, 1);
    guest.registers.set_word(index::RB_COLOR_CLEAR_LO, 2);
    for (format, words) in [(ColorTargetFormat::Rgba8, [1, 0]), (ColorTargetFormat::Rgba16, [2, 1])]
    {
        guest.registers.set(RbColorInfo::new().with_color_format(format));
        let [depth, color] = guest.resolve([0.0, 0.0, 8.0, 8.0]).unwrap().clears;
        assert_eq!((depth, color.unwrap().words), (None, words));
    }
}

#[test]
fn the_low_address_bits_of_small_texels_count_tiles() {
    let mut guest = Guest::new();
    for (format, low_bits, left) in [(2, 3072, 96), (4, 2048, 32), (6, 4096, 0)] {
        guest.registers.set(RbCopyDestInfo::new().with_copy_dest_format(format));
        guest.registers.set_word(index::RB_COPY_DEST_BASE, BASE + low_bits);
        let destination = guest.destination();
        assert_eq!((destination.base % 4096, destination.rect.left), (0, left));
    }
}

#[test]
fn a_volume_takes_its_slice_height_from_its_own_register() {
    let mut guest = Guest::new();
    guest.registers.set(RbCopyDestInfo::new().with_copy_dest_format(6).with_copy_dest_array(true));
    assert_eq!(guest.destination().surface.rows, 64);
    guest.registers.set_word(index::RB_COPY_SURFACE_SLICE, 320 * 128);
    assert_eq!(guest.destination().surface.rows, 128);
}

#[test]
fn depth_is_one_sample_of_its_own_format() {
    let mut guest = Guest::new();
    guest.registers.set_word(index::RB_SURFACE_INFO, 320 | 2 << 16);
    let control = RbCopyControl::new().with_copy_sample_select(CopySampleSelect::S23);
    guest.registers.set(control.with_copy_src_select(4));
    let copy = guest.resolve([0.0, 0.0, 8.0, 8.0]).unwrap().copy.unwrap();
    assert_eq!((copy.samples, copy.destination.format), (2..3, TextureFormat::K24_8));
}

#[test]
fn a_copy_that_cannot_be_made_is_a_warning_and_still_clears() {
    let mut guest = Guest::new();
    guest.registers.set(RbCopyControl::new().with_depth_clear_enable(true));
    guest.registers.set(RbCopyDestInfo::new().with_copy_dest_format(18));
    let resolve = guest.resolve([0.0, 0.0, 8.0, 8.0]).unwrap();
    assert!(resolve.copy.is_none() && resolve.clears[0].is_some());
    assert_eq!(guest.warnings.count(Warning::BadResolve), 1);
}

#[test]
fn the_swap_bit_counts_if_either_side_has_a_third_component() {
    let mut guest = Guest::new();
    guest.registers.set(RbColorInfo::new().with_color_format(ColorTargetFormat::Rg16));
    for (format, swaps) in [(TextureFormat::K8_8_8_8, true), (TextureFormat::K16_16, false)] {
        let info = RbCopyDestInfo::new().with_copy_dest_format(format.into_bits().into());
        guest.registers.set(info.with_copy_dest_swap(true));
        assert_eq!(guest.resolve([0.0, 0.0, 8.0, 8.0]).unwrap().copy.unwrap().swap, swaps);
    }
}

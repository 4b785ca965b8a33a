use std::collections::HashSet;

use proptest::prelude::*;

use super::*;
use crate::texture::{Levels, TextureFormat};

const BASE: u32 = 0x10_0000;
const MIPS: u32 = 0x80_0000;

/// A tiled 8_8_8_8 texture with every level.
fn chain(dimension: Dimension, size: [u32; 3]) -> TextureFetch {
    TextureFetch::default()
        .with_kind(TextureFetch::TEXTURE)
        .with_format(TextureFormat::K8_8_8_8)
        .with_dimension(dimension)
        .with_size(size)
        .with_pitch_tiles(size[0].div_ceil(32))
        .with_tiled(true)
        .with_base_page(BASE >> 12)
        .with_mip_page(MIPS >> 12)
        .with_max_level(15)
}

fn addresses(fetch: TextureFetch) -> Vec<u32> {
    TextureLayout::of(&fetch).unwrap().levels.iter().map(|level| level.address).collect()
}

#[test]
fn tiled_offsets_match_the_console() {
    let image = Surface { tiled: true, volume: false, block_bytes: 4, pitch: 64, rows: 32 };
    let blocks = [[4, 0, 0], [0, 1, 0], [8, 0, 0], [0, 2, 0], [0, 8, 0], [0, 16, 0], [32, 32, 0]];
    assert_eq!(blocks.map(|b| image.offset(b)), [32, 16, 64, 256, 0x480, 0x800, 0x3000]);
    let volume = Surface { volume: true, ..image };
    let blocks = [[0, 0, 1], [0, 8, 0], [0, 16, 0], [0, 0, 4]];
    assert_eq!(blocks.map(|b| volume.offset(b)), [0x400, 0x880, 0x4000, 0x8880]);
}

#[test]
fn a_packed_tail_shares_one_image() {
    let layout = TextureLayout::of(&chain(Dimension::D2, [64, 64, 1]).with_packed_mips(true));
    let places: Vec<_> = layout.unwrap().levels.iter().map(|l| (l.address, l.origin)).collect();
    let tail = [[16, 0, 0], [8, 0, 0], [4, 0, 0], [0, 8, 0], [0, 4, 0]];
    assert_eq!(places[..2], [(BASE, [0; 3]), (MIPS, [0; 3])]);
    assert_eq!(places[2..], tail.map(|origin| (MIPS + 4096, origin)));
}

#[test]
fn a_tail_that_starts_at_level_0_is_all_at_the_base() {
    let tiny = chain(Dimension::D2, [16, 16, 1]).with_packed_mips(true);
    assert_eq!(addresses(tiny), [BASE; 5]);
    assert_eq!(addresses(tiny.with_mip_page(0)), [BASE; 5]);
    assert_eq!(addresses(tiny.with_mip_page(BASE >> 12).with_min_level(2)), [BASE; 5]);
}

#[test]
fn the_mips_of_a_stack_pad_its_layers_and_those_of_a_cube_do_not() {
    assert_eq!(addresses(chain(Dimension::D2, [64, 64, 6]))[2], MIPS + 8 * 4096);
    assert_eq!(addresses(chain(Dimension::Cube, [64, 64, 6]))[2], MIPS + 6 * 4096);
}

#[test]
fn a_volumes_mip_has_its_own_depth_padded_to_4() {
    let slices = addresses(chain(Dimension::D3, [32, 32, 16])).into_iter().skip(1);
    assert_eq!(slices.map(|at| (at - MIPS) / 4096).collect::<Vec<_>>(), [0, 8, 12, 16, 20]);
}

#[test]
fn a_minimum_level_keeps_a_separate_base_level() {
    let clamped = chain(Dimension::D2, [64, 64, 1]).with_min_level(2);
    assert_eq!(clamped.levels(), Levels { first: 0, min: 2, max: 6 });
    assert_eq!(clamped.with_base_page(MIPS >> 12).levels(), Levels { first: 1, min: 2, max: 6 });
    let streaming = clamped.with_base_page(0).with_min_level(0);
    assert_eq!(streaming.levels(), Levels { first: 1, min: 1, max: 6 });
}

#[test]
fn a_linear_texture_ends_with_its_last_texel() {
    let layout = TextureLayout::of(&chain(Dimension::D2, [1280, 720, 1]).with_tiled(false));
    assert_eq!(layout.unwrap().levels[0].range().len(), 1280 * 720 * 4);
}

#[test]
fn memory_bounds_a_texture() {
    let huge = chain(Dimension::D3, [2048, 2048, 1024]);
    assert_eq!(TextureLayout::of(&huge), Err(LayoutError::LargerThanMemory));
    let last_page = chain(Dimension::D2, [64, 64, 1]).with_base_page(0x1FFFF);
    let base = TextureLayout::of(&last_page).unwrap().levels[0];
    assert_eq!(base.range(), GuestRange::clamped(MEMORY_SIZE - 4096, 4096));
    assert!(base.range_of(32..64, 0..1).is_empty());
}

proptest! {
    #[test]
    fn any_bits_give_an_error_or_a_layout_inside_memory(words: [u32; 6], size_mask: u32) {
        let mut words = words;
        words[2] &= size_mask;
        let fetch = TextureFetch::from_words(words);
        prop_assert_eq!(fetch.storage().storage(), fetch.storage());
        for level in TextureLayout::of(&fetch).map_or(Vec::new(), |layout| layout.levels) {
            let range = level.range();
            prop_assert!(range.start <= range.end && range.end <= MEMORY_SIZE);
        }
    }

    #[test]
    fn blocks_never_share_an_address_and_lie_in_their_rows_range(
        size in [1..70u32, 1..70u32, 1..7u32], dimension in 0..4u8, format in 0..64u8,
        tiled: bool, packed: bool,
    ) {
        let format = TextureFormat::from_bits(format);
        let fetch = chain(Dimension::from_bits(dimension), size).with_format(format);
        let mut seen = HashSet::new();
        let fetch = fetch.with_tiled(tiled).with_packed_mips(packed && format.info().block_width < 8);
        for level in TextureLayout::of(&fetch).unwrap().levels {
            for block in level.positions() {
                let [_, y, z] = block;
                let address = level.block_address(block) as u32;
                let bytes = GuestRange::clamped(address, level.surface.block_bytes.into());
                prop_assert!(level.range_of(y..y + 1, z..z + 1).contains(bytes));
                prop_assert!(seen.insert(address), "level {} {block:?}", level.index);
            }
        }
    }

    #[test]
    fn a_tile_is_found_from_its_offset(x in 0..5u32, y in 0..9u32, log2 in 0..5u32) {
        let image = Surface { tiled: true, volume: false, block_bytes: 1 << log2, pitch: 160, rows: 0 };
        let offset = image.offset([x * 32, y * 32, 0]);
        prop_assert_eq!(image.tile_at(offset), Some([x * 32, y * 32]));
        prop_assert_eq!(image.tile_at(offset + 16), None);
    }
}

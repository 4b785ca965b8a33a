//! What loads put in images.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::sample::select;
use xenos_emu_gpu::memory::MEMORY_SIZE;
use xenos_emu_gpu::texture::BorderColor;
use xenos_emu_gpu::texture::TextureFormat::*;
use xenos_emu_gpu::types::Endian;

use super::*;
use crate::textures::image::Filling;

const NO_VIEWS: (&str, &str) =
    ("without", "view_reinterpretation,extended_storage_formats,block_compression");

/// Every size and shape of block, copied or decoded, in any arrangement.
fn any_texture() -> impl Strategy<Value = TextureFetch> {
    let formats =
        [K8, K5_6_5, K8_8_8_8, K16_16_16_16, K32_32_32_32, K32_32_32Float, Dxt1, Dxn, CrY1CbY0];
    let shape = (select(formats.to_vec()), select(Dimension::ALL), [1..90u32, 1..90, 1..7]);
    let storage = (any::<[bool; 2]>(), 0..4u32, 0..3u32, 0..10u32, 0..8u8);
    (shape, storage).prop_map(|((format, dimension, mut size), storage)| {
        let ([tiled, packed], endian, padding, max_level, streaming) = storage;
        if dimension == Dimension::Cube {
            size[1] = size[0];
        }
        let fetch = texture(format, dimension, size).with_tiled(tiled).with_packed_mips(packed);
        let fetch = fetch.with_pitch_tiles(fetch.pitch_tiles() + padding).with_max_level(max_level);
        let has_base = streaming > 0 || fetch.levels().max == 0;
        fetch
            .with_endian(Endian::from_bits(endian))
            .with_base_page(u32::from(has_base) * (BASE >> 12))
    })
}

fn check_any_texture(settings: &[(&str, &str)]) {
    let rig = RefCell::new(Rig::new(settings));
    proptest!(ProptestConfig::with_cases(120), |(fetch in any_texture(), page in 0..24u32)| {
        let mut rig = rig.borrow_mut();
        rig.check(fetch);
        rig.scribble(if page < 16 { BASE + page * 4096 } else { MIPS + (page - 16) * 4096 }, 64);
        rig.check(fetch);
    });
}

#[test]
fn loads_and_reloads_through_views_match_the_cpu() {
    check_any_texture(&[]);
}

#[test]
fn loads_and_reloads_through_a_buffer_match_the_cpu() {
    check_any_texture(&[NO_VIEWS]);
}

#[test]
fn every_format_loads_unsigned_signed_and_mixed() {
    use Sign::*;
    let mut rig = Rig::new(&[]);
    for format in TextureFormat::ALL {
        for signs in [[Unsigned; 4], [Signed; 4], [Signed, Biased, Gamma, Signed]] {
            rig.check(image(format, 18, 10).with_signs(signs));
        }
    }
}

#[test]
fn every_format_loads_through_a_view_in_its_own_format_or_a_buffer() {
    let mut rig = Rig::new(&[("without", "view_reinterpretation")]);
    TextureFormat::ALL.iter().for_each(|&format| rig.check(image(format, 18, 10)));
    let id = rig.bind(image(K2_10_10_10, 18, 10)).id;
    let plan = rig.textures.cache.get(id).image.plan;
    assert_eq!(plan.storage_view(), Some(StorageView::of_own(plan.host.format).unwrap()));
}

#[test]
fn compressed_formats_stay_so_unless_the_device_cannot_sample_them() {
    for (settings, compressed) in [(&[][..], true), (&[("without", "block_compression")], false)] {
        let mut rig = Rig::new(settings);
        for format in [Dxt1, Dxt3, Dxt5, Dxn, Dxt5A] {
            let id = rig.bind(image(format, 18, 10)).id;
            assert_eq!(rig.textures.cache.get(id).image.plan.host.compressed, compressed);
            rig.check(image(format, 18, 10));
        }
    }
}

#[test]
fn narrow_texels_take_a_buffer_where_storage_images_cannot_hold_them() {
    let mut rig = Rig::new(&[("without", "extended_storage_formats")]);
    for (format, filling) in [(K8, Filling::Copy), (K8_8_8_8, Filling::View(StorageView::RAW))] {
        let id = rig.bind(image(format, 19, 7)).id;
        assert_eq!(rig.textures.cache.get(id).image.plan.filling, filling);
        rig.check(image(format, 19, 7));
    }
}

#[test]
fn integers_keep_every_bit_of_a_widened_format() {
    let (mut rig, fetch) = (Rig::new(&[]), image(K10_11_11, 32, 32).with_integer(true));
    let read = rig.read(fetch, 0);
    assert_close(&read, &rig.expected(fetch)[0].1, 2e-7, &"10_11_11");
}

#[test]
fn swizzles_apply_in_views_or_else_in_loads() {
    use Swizzle::*;
    for settings in [&[][..], &[("without", "view_swizzle")]] {
        let mut rig = Rig::new(settings);
        for format in [K8_8, K4_4_4_4, K8_8_8_8, Dxt1] {
            let fetch = image(format, 8, 8).with_swizzle([W, ReservedOne, X, Zero]);
            rig.check(fetch);
            rig.check(fetch.with_signs([
                Sign::Signed,
                Sign::Signed,
                Sign::Unsigned,
                Sign::Unsigned,
            ]));
        }
    }
}

#[test]
fn a_long_row_is_folded() {
    let mut rig = Rig::new(&[]);
    for format in [K8, Dxt5] {
        let fetch = texture(format, Dimension::D1, [20000, 1, 1]);
        let (read, mut expected) = (rig.read(fetch, 0), rig.expected(fetch).remove(0).1);
        expected.resize(3 * 8192, [0.0; 4]);
        assert_close(&read, &expected, 2e-7, &format);
    }
}

#[test]
fn a_2d_instruction_sees_the_first_slice_or_layer() {
    let mut rig = Rig::new(&[]);
    for dimension in [Dimension::D2, Dimension::D3, Dimension::Cube] {
        let fetch = texture(K8_8_8_8, dimension, [4, 4, 16]).with_max_level(15);
        let read = rig.read_as(microcode::Dimension::Two, fetch, 1);
        assert_close(&read, &rig.expected(fetch)[1].1[..4], 2e-7, &dimension);
    }
}

#[test]
fn a_texture_larger_than_the_scratch_buffer_loads_in_pieces() {
    // Mixed signs make each byte of the guest's 16 of the host's.
    let signs = [Sign::Signed, Sign::Unsigned, Sign::Unsigned, Sign::Unsigned];
    Rig::new(&[NO_VIEWS]).check(image(K8, 1056, 1000).with_signs(signs));
}

#[test]
fn texels_past_the_end_of_memory_are_zero() {
    let (mut rig, last_page) = (Rig::new(&[]), MEMORY_SIZE - 4096);
    rig.scribble(last_page, 4096);
    let fetch = image(K8_8_8_8, 64, 64).with_base_page(last_page >> 12);
    rig.check(fetch);
    rig.check(fetch.with_mip_page(last_page >> 12).with_max_level(3));
}

#[test]
fn a_texture_that_cannot_be_read_keeps_the_ones_of_its_swizzle() {
    use Swizzle::*;
    let mut rig = Rig::new(&[]);
    let fetch = image(K8_8_8_8, 8, 8).with_swizzle([X, One, Zero, One]);
    assert_eq!(rig.read(fetch.with_base_page(0), 0)[0], [0.0, 1.0, 0.0, 1.0]);
    assert_eq!(rig.gpu.warnings.count(Warning::BadTexture), 0);
    let huge = fetch.with_dimension(Dimension::D3).with_size([2048, 2048, 1024]);
    let oblong = fetch.with_dimension(Dimension::Cube).with_size([8, 4, 6]);
    for fetch in [huge.with_pitch_tiles(64), huge.with_pitch_tiles(0), oblong] {
        assert_eq!(rig.read(fetch, 0)[0], [0.0, 1.0, 0.0, 1.0]);
    }
    assert_eq!(rig.gpu.warnings.count(Warning::BadTexture), 3);
}

#[test]
fn any_bits_bind() {
    use microcode::Dimension::{Cube, One, Three, Two};
    let rig = RefCell::new(Rig::new(&[("texture_budget_mib", "16")]));
    proptest!(ProptestConfig::with_cases(200), |(mut words: [u32; 6], dimension in 0..4usize)| {
        // Small sizes and few formats keep this quick.
        words[2] &= 0x0400_603F;
        let fetch = TextureFetch::from_words(words).with_signs([Sign::Gamma; 4]).with_opaque_border(false);
        let fetch = fetch.with_border_color(BorderColor::White);
        let fetch = fetch.with_format([K8, K8_8_8_8, Dxt1][words[1] as usize % 3]);
        let binding = TextureBinding::plain([One, Two, Three, Cube][dimension]);
        let Rig { textures, gpu, mirror, .. } = &mut *rig.borrow_mut();
        textures.bind(gpu, mirror, fetch.words(), binding).unwrap();
        gpu.encoder.finish().unwrap();
        prop_assert_eq!(gpu.device.validation_messages(), 0);
    });
}

use proptest::prelude::*;

use super::*;
use crate::texture::{Swizzle, TextureFormat};
use crate::types::Endian;

fn fetch(format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> TextureFetch {
    let fetch = TextureFetch::default().with_format(format).with_dimension(dimension);
    fetch.with_size(size).with_pitch_tiles(4).with_base_page(1).with_swizzle(Swizzle::IDENTITY)
}

fn parse(bytes: &[u8]) -> Result<TextureFile, FileError> {
    TextureFile::parse(bytes, &fetch(TextureFormat::K8_8_8_8, Dimension::D2, [1, 1, 1]))
}

/// A DDS file of one texel, with these words of a pixel format and no extended header.
fn old_dds(pixel_format: [u32; 7], texel: &[u8]) -> Vec<u8> {
    let mut words = [0; 32];
    words[..5].copy_from_slice(&[code(b"DDS "), 124, 0x1007, 1, 1]);
    words[19] = 32;
    words[20..27].copy_from_slice(&pixel_format);
    [words.map(u32::to_le_bytes).as_flattened(), texel].concat()
}

fn code(letters: &[u8; 4]) -> u32 {
    u32::from_le_bytes(*letters)
}

fn gray_png([width, height]: [u32; 2], gray: impl Fn(u32, u32) -> u8) -> Vec<u8> {
    let (mut bytes, grays) = (Vec::new(), (0..width * height).map(|n| gray(n % width, n / width)));
    let mut writer = ::png::Encoder::new(&mut bytes, width, height).write_header().unwrap();
    writer.write_image_data(&grays.collect::<Vec<_>>()).unwrap();
    writer.finish().unwrap();
    bytes
}

fn name_of(fetch: &TextureFetch, memory: &GuestMemory) -> TextureName {
    TextureName::of(fetch, &TextureLayout::of(fetch).unwrap(), memory).unwrap()
}

fn dump(fetch: &TextureFetch, memory: &GuestMemory) -> TextureFile {
    let layout = TextureLayout::of(fetch).unwrap();
    TextureFile::of_guest(fetch, &layout, memory, name_of(fetch, memory))
}

fn noise() -> GuestMemory {
    let (memory, mut noise) = (GuestMemory::allocate().unwrap(), vec![0; 1 << 20]);
    fastrand::Rng::with_seed(1).fill(&mut noise);
    memory.write(0, &noise);
    memory
}

fn noisy_chain(format: TextureFormat, dimension: Dimension, depth: u32) -> TextureFile {
    dump(&fetch(format, dimension, [12, 12, depth]).with_mip_page(9).with_max_level(15), &noise())
}

#[test]
fn the_name_is_stable_and_ignores_where_and_how_the_texels_are_stored() {
    let memory = GuestMemory::allocate().unwrap();
    memory.write(0x1000, &[1, 2, 3, 4, 5, 6, 7, 8]);
    memory.write(0x5000, &[4, 3, 2, 1, 8, 7, 6, 5]);
    let plain = fetch(TextureFormat::K8_8_8_8, Dimension::D2, [2, 1, 1]);
    let moved = plain.with_base_page(5).with_endian(Endian::Swap8In32).with_tiled(true);
    let name = name_of(&plain, &memory);
    assert_eq!(name.stem(&plain), "v1-87ff80a4e55ec2b4-2x1-8_8_8_8");
    assert_eq!(name_of(&moved, &memory), name);
    assert_ne!(name_of(&plain.with_base_page(5), &memory), name);

    let argb = plain.with_swizzle([Swizzle::Z, Swizzle::Y, Swizzle::X, Swizzle::W]);
    let parsed = TextureName::parse(&name_of(&argb, &memory).stem(&argb));
    assert_eq!(parsed, Some(TextureName { bgr: true, ..name }));
    assert_eq!(dump(&argb, &memory).levels, [[3, 2, 1, 4, 7, 6, 5, 8]]);
}

#[test]
fn every_shape_comes_back_from_both_kinds_of_file() {
    for format in [TextureFormat::K8_8_8_8, TextureFormat::Dxt1, TextureFormat::K5_6_5] {
        for (dimension, depth) in [(0, 1), (1, 1), (1, 3), (2, 5), (3, 6)] {
            let file = noisy_chain(format, Dimension::from_bits(dimension), depth);
            assert_eq!(file.levels.len(), 4);
            assert_eq!(parse(&file.to_dds().unwrap()).unwrap(), file);
            assert_eq!(parse(&file.to_ktx2().unwrap()).unwrap(), file);
        }
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let refusal = |bytes: &[u8]| parse(bytes).unwrap_err().to_string();
    let mut dds = noisy_chain(TextureFormat::Dxt1, Dimension::D2, 1).to_dds().unwrap();
    assert_eq!(refusal(b"GIF89a"), "it is not a PNG, DDS or KTX2 file");
    assert!(refusal(b"\x89PNG").starts_with("bad PNG"));
    assert_eq!(
        refusal(&old_dds([4, code(b"UYVY"), 0, 0, 0, 0, 0], &[])),
        "the format 'UYVY' is not supported"
    );
    assert_eq!(refusal(&dds[..dds.len() - 1]), "level 3 is cut short or damaged");
    dds[12..20].fill(0xFF);
    assert_eq!(refusal(&dds), "it holds more than 1024 MiB");
}

#[test]
fn a_damaged_header_never_panics_or_gives_levels_of_the_wrong_size() {
    let cube = noisy_chain(TextureFormat::Dxt5, Dimension::Cube, 6);
    let masked = old_dds([0x40, 0, 24, 0xFF_0000, 0xFF00, 0xFF, 0], &[7; 200]);
    let files = [cube.to_dds().unwrap(), cube.to_ktx2().unwrap(), masked];
    proptest!(|(kind in 0..3usize, damage in prop::collection::vec((0..240usize, any::<u8>()), 1..6))| {
        let mut bytes = files[kind].clone();
        damage.into_iter().for_each(|(place, byte)| bytes[place] = byte);
        if let Ok(file) = parse(&bytes) {
            for (index, level) in (0..).zip(&file.levels) {
                prop_assert_eq!(level.len(), file.shape.level_bytes(index));
            }
        }
    });
}

#[test]
fn no_single_byte_of_a_ktx2_file_makes_its_reader_panic() {
    let file = noisy_chain(TextureFormat::Dxt5, Dimension::Cube, 6).to_ktx2().unwrap();
    let opens = (0..240).filter(|&place| {
        let mut bytes = file.clone();
        bytes[place] = 0xFF;
        parse(&bytes).is_ok()
    });
    assert!((1..240).contains(&opens.count()));
}

#[test]
fn texels_under_bit_masks_are_widened() {
    let cases: [([u32; 7], &[u8], &[u8]); 8] = [
        ([0x40, 0, 24, 0xFF_0000, 0xFF00, 0xFF, 0], &[3, 2, 1], &[1, 2, 3, 255]),
        ([0x40, 0, 32, 0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000], &[3, 2, 1, 0], &[1, 2, 3, 255]),
        ([0x40, 0, 16, 0xF800, 0x7E0, 0x1F, 0], &[0x10, 0xF8], &[255, 0, 132, 255]),
        ([0x41, 0, 16, 0xF00, 0xF0, 0xF, 0xF000], &[0x23, 0x41], &[17, 34, 51, 68]),
        ([0x2_0000, 0, 8, 0xFF, 0, 0, 0], &[9], &[9, 9, 9, 255]),
        ([0x2_0001, 0, 16, 0xFF, 0, 0, 0xFF00], &[9, 7], &[9, 9, 9, 7]),
        ([0x2, 0, 8, 0, 0, 0, 0xFF], &[9], &[9; 4]),
        ([0x40, 0, 32, 0xFFFF, 0xFFFF_0000, 0, 0], &[1, 2, 3, 4], &[1, 2, 3, 4, 0, 0, 255, 255]),
    ];
    for (pixel_format, stored, widened) in cases {
        assert_eq!(parse(&old_dds(pixel_format, stored)).unwrap().levels, [widened]);
    }
    let two_components = fetch(TextureFormat::K8_8, Dimension::D2, [1, 1, 1]);
    let red_and_green = TextureFile::parse(&old_dds(cases[5].0, &[9, 7]), &two_components);
    assert_eq!(red_and_green.unwrap().levels[0][..2], [9, 7]);
}

#[test]
fn each_name_of_a_compressed_format_gives_its_own() {
    use ktx2::Format;
    for (letters, format) in [
        (b"DXT1", Format::BC1_RGBA_UNORM_BLOCK),
        (b"DXT4", Format::BC3_UNORM_BLOCK),
        (b"BC4U", Format::BC4_UNORM_BLOCK),
        (b"BC5U", Format::BC5_UNORM_BLOCK),
        (b"BC5S", Format::BC5_SNORM_BLOCK),
    ] {
        let file = parse(&old_dds([4, code(letters), 0, 0, 0, 0, 0], &[0; 16])).unwrap();
        assert_eq!(file.shape.format.vulkan(), format.value() as i32);
    }
    let opaque = Format::BC1_RGB_UNORM_BLOCK.value();
    let mut ktx = noisy_chain(TextureFormat::Dxt1, Dimension::D2, 1).to_ktx2().unwrap();
    ktx[12..16].copy_from_slice(&opaque.to_le_bytes());
    assert_eq!(parse(&ktx).unwrap().shape.format.vulkan(), opaque as i32);
}

#[test]
fn every_shape_comes_back_from_its_sheet() {
    let memory = noise();
    for (dimension, depth) in [(0, 1), (1, 1), (1, 3), (2, 5), (3, 6)] {
        for max_level in [0, 1, 15] {
            let fetch =
                fetch(TextureFormat::K8_8_8_8, Dimension::from_bits(dimension), [12, 5, depth]);
            let fetch = fetch.with_mip_page(9).with_max_level(max_level).storage();
            let layout = TextureLayout::of(&fetch).unwrap();
            let sheet = png_sheet(&fetch, &layout, &memory, name_of(&fetch, &memory)).unwrap();
            assert_eq!(TextureFile::parse(&sheet, &fetch).unwrap(), dump(&fetch, &memory));
        }
    }
}

#[test]
fn a_png_is_a_sheet_at_any_size_or_else_gets_mips() {
    let original = fetch(TextureFormat::K8_8_8_8, Dimension::D2, [4, 4, 1]).with_max_level(2);
    let reds = |png: &[u8], original| {
        let file = TextureFile::parse(png, original).unwrap();
        (file.shape.size, file.levels.iter().map(|level| level[0]).collect::<Vec<_>>())
    };
    let tripled_sheet = gray_png([21, 12], |x, _| if x < 12 { 10 } else { x as u8 });
    assert_eq!(reds(&tripled_sheet, &original), ([12, 12, 1], vec![10, 12, 18]));
    let stripes = gray_png([8, 8], |x, _| (x % 2 * 100) as u8);
    assert_eq!(reds(&stripes, &original), ([8, 8, 1], vec![0, 50, 50, 50]));
    let (plain, signed) = (original.with_max_level(0), original.with_signs([Sign::Signed; 4]));
    assert_eq!(reds(&gray_png([6, 4], |_, _| 1), &plain), ([6, 4, 1], vec![1]));
    assert_eq!(reds(&stripes, &signed).1[0] as i8, -127);

    let cube = original.with_dimension(Dimension::Cube).with_size([4, 4, 6]);
    assert!(matches!(TextureFile::parse(&stripes, &cube), Err(FileError::Shape)));
}

#[test]
fn a_replacement_has_no_mips_below_those_of_its_original() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("v1-1-8x8.png"), gray_png([32, 32], |_, _| 0)).unwrap();
    let file = &PackListing::of(folder.path()).unwrap().files[&1];
    let original = fetch(TextureFormat::K8, Dimension::D2, [8, 8, 1]);
    let levels = [1, 3].map(|max| file.read(&original.with_max_level(max)).unwrap().levels.len());
    assert_eq!(levels, [4, 6]);
}

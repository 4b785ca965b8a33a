use proptest::prelude::*;

use super::*;
use crate::texture::{Swizzle, TextureFormat};
use crate::types::Endian;

fn fetch(format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> TextureFetch {
    let fetch = TextureFetch::default().with_format(format).with_dimension(dimension);
    fetch.with_size(size).with_pitch_tiles(4).with_base_page(1).with_swizzle(Swizzle::IDENTITY)
}

fn name_of(fetch: &TextureFetch, memory: &GuestMemory) -> TextureName {
    TextureName::of(fetch, &TextureLayout::of(fetch).unwrap(), memory).unwrap()
}

fn dump(fetch: &TextureFetch, memory: &GuestMemory) -> TextureFile {
    let layout = TextureLayout::of(fetch).unwrap();
    TextureFile::of_guest(fetch, &layout, memory, name_of(fetch, memory))
}

fn noisy_chain(format: TextureFormat, dimension: Dimension, depth: u32) -> TextureFile {
    let (memory, mut noise) = (GuestMemory::allocate().unwrap(), vec![0; 1 << 20]);
    fastrand::Rng::with_seed(1).fill(&mut noise);
    memory.write(0, &noise);
    dump(&fetch(format, dimension, [12, 12, depth]).with_mip_page(9).with_max_level(15), &memory)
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
            assert_eq!(TextureFile::parse(&file.to_dds().unwrap()).unwrap(), file);
            assert_eq!(TextureFile::parse(&file.to_ktx2().unwrap()).unwrap(), file);
        }
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let refusal = |bytes: &[u8]| TextureFile::parse(bytes).unwrap_err().to_string();
    let mut dds = noisy_chain(TextureFormat::Dxt1, Dimension::D2, 1).to_dds().unwrap();
    assert_eq!(refusal(b"\x89PNG"), "it is neither a DDS nor a KTX2 file");
    assert_eq!(refusal(&dds[..dds.len() - 1]), "level 3 is cut short or damaged");
    dds[12..20].fill(0xFF);
    assert_eq!(refusal(&dds), "it holds more than 1024 MiB");
}

#[test]
fn a_damaged_header_never_panics_or_gives_levels_of_the_wrong_size() {
    let cube = noisy_chain(TextureFormat::Dxt5, Dimension::Cube, 6);
    let files = [cube.to_dds().unwrap(), cube.to_ktx2().unwrap()];
    proptest!(|(kind in 0..2usize, damage in prop::collection::vec((0..240usize, any::<u8>()), 1..6))| {
        let mut bytes = files[kind].clone();
        damage.into_iter().for_each(|(place, byte)| bytes[place] = byte);
        if let Ok(file) = TextureFile::parse(&bytes) {
            for (index, level) in (0..).zip(&file.levels) {
                prop_assert_eq!(level.len(), file.shape.level_bytes(index));
            }
        }
    });
}

//! Xenia's shader storage.

use super::*;

fn stored() -> (Vec<u8>, Vec<(ShaderStage, Vec<u32>)>) {
    let shaders = [vertex(QUAD_VS), pixel(TEXTURE_PS), pixel(FLAT_PS)];
    let shaders = shaders.map(|shader| (shader.stage(), [shader.words(), &[1, 2, 3]].concat()));
    (xenos_tools::assembler::xsh_file(&shaders), shaders.into())
}

#[test]
fn a_record_is_read_as_xenia_writes_it() {
    let microcode = [1, 2, 3, 4, 5, 6, 7, 8];
    let hash = xxhash_rust::xxh3::xxh3_64(&microcode).to_le_bytes();
    let file = [&b"XESH\x20\x20\x12\x19"[..], &hash, &[2, 0, 0, 0x80], &microcode].concat();
    let read = Xsh::read(&file).unwrap();
    assert_eq!(read.shaders, [(ShaderStage::Pixel, vec![0x0102_0304, 0x0506_0708])]);
    assert_eq!(read.damage(), None);
}

#[test]
fn a_changed_byte_costs_one_record_at_most() {
    let (file, shaders) = stored();
    for place in 8..file.len() {
        let mut changed = file.clone();
        changed[place] ^= 0x11;
        let read = Xsh::read(&changed).unwrap();
        assert_eq!(read.shaders.len(), 2, "byte {place}");
        assert!(read.shaders.iter().all(|shader| shaders.contains(shader)));
        assert!(read.damage().unwrap().ends_with("2 shaders are whole"));
    }
}

#[test]
fn a_file_that_is_cut_short_gives_its_first_records() {
    let (file, shaders) = stored();
    let read = Xsh::read(&file[..file.len() - 1]).unwrap();
    assert_eq!(read.shaders, shaders[..2]);
    assert!(read.damage().is_some());
}

#[test]
fn other_files_are_refused_by_name() {
    assert_eq!(Xsh::read(b"XEPS\x20\x20\x12\x19").unwrap_err(), XshError::NotStorage);
    assert_eq!(Xsh::read(b"XESH\x20").unwrap_err(), XshError::NotStorage);
    assert_eq!(Xsh::read(b"XESH\x20\x19\x01\x01").unwrap_err(), XshError::Version(0x2019_0101));
}

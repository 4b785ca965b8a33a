//! Writes Xenia's shader storage.

use xenos_emu_gpu::types::ShaderStage;

/// A `TITLE.xsh` that holds these shaders, given as native words.
pub fn xsh_file(shaders: &[(ShaderStage, Vec<u32>)]) -> Vec<u8> {
    let mut file = b"XESH\x20\x20\x12\x19".to_vec();
    for (stage, words) in shaders {
        let microcode = Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
        file.extend(xxhash_rust::xxh3::xxh3_64(&microcode).to_le_bytes());
        file.extend(
            (words.len() as u32 | u32::from(*stage == ShaderStage::Pixel) << 31).to_le_bytes(),
        );
        file.extend(microcode);
    }
    file
}

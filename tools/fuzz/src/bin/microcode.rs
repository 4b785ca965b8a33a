//! Any microcode is refused, or disassembles, runs and translates under any key.

#![no_main]

use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::abi::{PixelKey, VertexKey};
use xenos_shader_xlate::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The key is at the end, so that a file of plain microcode is a good seed.
    let mut key = [0; size_of::<VertexKey>() + size_of::<PixelKey>()];
    key.iter_mut().zip(bytes.iter().rev()).for_each(|(to, from)| *to = *from);
    let words = xenos_fuzz::words(bytes);
    if let Ok(shader) = Shader::parse(ShaderStage::Vertex, &words) {
        let _ = translate_vertex(
            &shader,
            &bytemuck::pod_read_unaligned(&key[..size_of::<VertexKey>()]),
        );
        let memory = xenos_emu_gpu::memory::GuestMemory::allocate().unwrap();
        let mut registers = xenos_emu_gpu::RegisterFile::new();
        (0x4000..0x4928).zip(words.iter().cycle()).for_each(|(at, &to)| registers.set_word(at, to));
        run_vertex(&shader, &registers, &memory, 1);
        assert!(shader.export_ranges(&registers).all(|range| !range.is_empty()));
    }
    if let Ok(shader) = Shader::parse(ShaderStage::Pixel, &words) {
        assert!(!disassemble(&shader).is_empty());
        let _ =
            translate_pixel(&shader, &bytemuck::pod_read_unaligned(&key[..size_of::<PixelKey>()]));
    }
});

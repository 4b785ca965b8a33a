//! Any words give an error or a valid module, and never a panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use xenos_emu_gpu::memory::GuestMemory;

use super::*;

/// Random words, with just enough fields in range that most of them parse.
fn plausible(mut words: Vec<u32>, flow_pairs: usize) -> Vec<u32> {
    let triples = words.as_chunks_mut::<3>().0;
    let instructions = triples.len() - flow_pairs;
    let (flow, body) = triples.split_at_mut(flow_pairs);
    let is_fetch = |n: usize| n % 3 == 2;
    for (n, [first, _, third]) in body.iter_mut().enumerate() {
        if is_fetch(n) {
            *first =
                *first & !31 | [0, 0, 1, 1, 1, 16, 17, 18, 19, 24, 25, 26][*first as usize % 12];
        } else {
            *first = *first & !(63 << 26) | ((*first >> 26) % 41) << 26;
            *third = *third & !(31 << 24) | ((*third >> 24 & 31) % 30) << 24;
        }
    }
    for pair in flow.iter_mut() {
        let bits = pair.iter().rfold(0, |later, &word| later << 32 | u128::from(word));
        let [low, high] = [bits, bits >> 48].map(|bits| {
            let (bits, chance) = (bits & 0xFFFF_FFFF_FFFF, bits as usize & 0xFFF);
            if !matches!(bits >> 44, 1..=6 | 13 | 14) {
                return bits & !0x1FFF | (chance % (2 * flow_pairs)) as u128;
            }
            let first = chance % (instructions - 6);
            let kinds: usize = (0..6).map(|n| usize::from(is_fetch(first + n)) << (2 * n)).sum();
            bits & !0xFFF_FFFF | ((flow_pairs + first) | 6 << 12 | kinds << 16) as u128
        });
        *pair = [0, 32, 64].map(|shift| ((low | high << 48) >> shift) as u32);
    }
    // The control flow ends where an exec first points.
    flow[0][0] = flow_pairs as u32 | 2 << 12;
    flow[0][1] = flow[0][1] & !0xFFFF | 1 << 12;
    words
}

fn exercise(words: &[u32], key: &[u8]) -> bool {
    let (Ok(vertex), Ok(pixel)) =
        (Shader::parse(ShaderStage::Vertex, words), Shader::parse(ShaderStage::Pixel, words))
    else {
        return false;
    };
    assert_eq!(
        disassemble(&Shader::parse(ShaderStage::Pixel, pixel.words()).unwrap()),
        disassemble(&pixel)
    );
    let mut registers = RegisterFile::new();
    for (index, &word) in (0..index::COUNT).zip(words.iter().cycle()) {
        registers.set_word(index, word);
    }
    let memory = GuestMemory::allocate().unwrap();
    let position = |shader: &Shader| {
        run_vertex(shader, &registers, &memory, words[0]).map(|it| format!("{:?}", it.position))
    };
    if let (Some(expected), Some(trimmed)) = (position(&vertex), vertex.depth_only()) {
        assert_eq!(position(&trimmed), Some(expected));
    }
    assert!(vertex.export_ranges(&registers).all(|range| !range.is_empty()));
    let mut vertex_key: VertexKey = bytemuck::pod_read_unaligned(&key[..size_of::<VertexKey>()]);
    let mut pixel_key: PixelKey = bytemuck::pod_read_unaligned(&key[..size_of::<PixelKey>()]);
    // The distribution's `spirv-val` is older than that extension.
    vertex_key.features.set_float_controls2(false);
    pixel_key.features.set_float_controls2(false);
    validated(translate_vertex(&vertex, &vertex_key));
    validated(translate_pixel(&pixel, &pixel_key));
    let output: EdramOutput =
        bytemuck::pod_read_unaligned(&key[key.len() - size_of::<EdramOutput>()..]);
    validated(translate_interlocked(&pixel, &pixel_key, &output));
    true
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(360),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn random_words(words in prop::collection::vec(any::<u32>(), 0..90), key in any::<[u8; 128]>()) {
        exercise(&words, &key);
    }

    #[test]
    fn random_texture_constants(words in any::<[u32; 6]>(), binding in any::<u32>()) {
        let (fetch, binding) = (TextureFetch::from_words(words), TextureBinding::from_bits(binding));
        assert_eq!(TextureVariant::of(&fetch, binding).shape(), TextureShape::of(&fetch, binding));
        let parameters = TextureParameters::of(&fetch, binding, 4);
        assert!(bytemuck::cast_slice::<_, f32>(&[parameters]).iter().all(|value| value.is_finite()));
    }
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn random_instructions(words in any::<[u32; 72]>(), pairs in 1..5usize, key in any::<[u8; 128]>()) {
        assert!(exercise(&plausible(words.to_vec(), pairs), &key));
    }
}

#[test]
fn a_shader_that_does_nothing_has_a_listing() {
    let words = [0x0001_1002, 0x1F80_0300, 0x0000_4000, 0x0000_C80F, 0xFF01_0000];
    let shader = Shader::parse(ShaderStage::Pixel, &words).unwrap();
    assert_eq!(disassemble(&shader), "   0  nop\n");
}

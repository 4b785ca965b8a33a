//! What the parser finds, and what keys make of it.

use super::*;

#[test]
fn words_after_the_program_count_for_xenias_hash_alone() {
    let plain = vertex(QUAD_VS);
    let mut padded = plain.words().to_vec();
    padded.extend([u32::MAX; 40]);
    let bytes = Vec::from_iter(padded.iter().flat_map(|word| word.to_be_bytes()));
    let padded = Shader::parse(ShaderStage::Vertex, &padded).unwrap();
    assert_eq!(padded.hash(), ShaderHash(xxhash_rust::xxh3::xxh3_64(&bytes)));
    assert_eq!(padded.program_hash(), plain.hash().0);
}

#[test]
fn errors_name_their_cause() {
    let error = |words: &[u32]| Shader::parse(ShaderStage::Pixel, words).unwrap_err().to_string();
    let mut words = pixel(FLAT_PS).words().to_vec();
    assert_eq!(error(&words[..2]), "the microcode is 2 words long, and a shader has at least 3");
    assert_eq!(error(&words[..3]), "instruction 1 lies past the end of the microcode");
    words[5] |= 31 << 24;
    assert_eq!(error(&words), "instruction 1 has the undefined vector opcode 31");
    assert_eq!(
        error(&[0x2000 | 99, 11 << 12, 0]),
        "control flow goes to 99, which is past its end"
    );
}

#[test]
fn constants_merge_across_small_gaps() {
    let shader = pixel("add r0, c1, c4; add r0, c40, c255; alloc colors; mov oC0, r0");
    let [block, other] = shader.float_blocks();
    assert_eq!(Vec::from_iter(block.runs()), [1..5, 40..41, 255..256]);
    assert_eq!(block.mask(), &[1 << 1 | 1 << 4 | 1 << 40, 0, 0, 1 << 63]);
    assert_eq!(other.vectors(), 0);
}

#[test]
fn constants_in_many_places_merge_across_wider_gaps() {
    let indices = (0..14).map(|n| 10 * n).chain([137, 255]);
    let reads: String = indices.map(|index| format!("add r0, r0, c{index}; ")).collect();
    let shader = pixel(&format!("{reads} alloc colors; mov oC0, r0"));
    let [block, _] = shader.float_blocks();
    assert_eq!(Vec::from_iter(block.runs()), [0..138, 255..256]);
    assert_eq!(
        (block.place(137), block.place(136), block.place(255)),
        (Some(137), None, Some(138))
    );
}

#[test]
fn a_palette_lies_apart_from_the_constants_that_are_named() {
    let sizes = |text| vertex(text).float_blocks().each_ref().map(FloatBlock::vectors);
    assert_eq!(sizes("add oPos, c[64+a0], c3"), [64, 193]);
    assert_eq!(sizes("add r0, c[0+a0], c[2+a0]; add oPos, c1, c200"), [200, 57]);
    assert_eq!(sizes("add oPos, c[9+a0], c255"), [0, 257]);
}

#[test]
fn a_mini_fetch_has_no_slot_of_its_own() {
    let shader = vertex("vfetch r1, r0.x, vf95, format=38; vfetch_mini r2, r0.x, vf0, format=38");
    assert_eq!(shader.vertex_slots(), [95]);
}

#[test]
fn textures_are_distinct_by_constant_and_filters() {
    let shader = pixel(
        "tfetch2D r1, r0.xy, tf3; tfetch2D r1, r0.yx, tf3, offset_x=1
        tfetch2D r1, r0.xy, tf3, mag=1; tfetch2D r1.01__, r0.xy, tf4",
    );
    let filters: Vec<_> =
        shader.textures().iter().map(|t| (t.constant(), t.mag_filter())).collect();
    assert_eq!(filters, [(3, Filter::UseFetchConstant), (3, Filter::Linear)]);
}

#[test]
fn export_ranges_are_masked_to_physical_memory() {
    let shader = vertex("alloc memory; mad eA, r0.x, c4, c3; mov eM0, r0");
    let mut registers = registers();
    assert_eq!(shader.export_ranges(&registers).count(), 0);
    let stream = [0xE100_2000 >> 2 | 1 << 30, 0x4B00_0000, 0x4B00_0000 | 26 << 8, 0x4B00_0000 | 10];
    (index::FLOAT_CONSTANTS + 12..).zip(stream).for_each(|(at, word)| registers.set_word(at, word));
    let ranges: Vec<_> = shader.export_ranges(&registers).map(|r| (r.start, r.len())).collect();
    assert_eq!(ranges, [(0x0100_2000, 80)]);
}

#[test]
fn keys_ignore_what_cannot_matter() {
    let (vertex, pixel) = (vertex(QUAD_VS), pixel("mov r0, c0; alloc colors; mov oC1, r0"));
    let keys = |registers: &RegisterFile, setup| {
        (VertexKey::new(registers, &vertex, setup), pixel_key(registers, &pixel, setup))
    };
    let mut changed = registers();
    changed.set(SqProgramCntl::new().with_param_gen(true).with_ps_num_reg(30).with_vs_num_reg(9));
    changed.set(RbColorControl::new().with_alpha_test_enable(true).with_alpha_to_mask_enable(true));
    changed.set(RbColorInfo::new().with_color_format(ColorTargetFormat::Rg16));
    changed.set(PaClClipCntl::new().with_ucp_ena(3).with_clip_disable(true).with_vtx_kill_or(true));
    let lines = DrawSetup { primitive: PrimitiveClass::Lines, ..TRIANGLES };
    assert_eq!(keys(&changed, &lines), keys(&registers(), &TRIANGLES));
}

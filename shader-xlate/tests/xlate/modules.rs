//! The SPIR-V is valid, and has the shape that it should.

use xenos_tools::random_program::random_program;

use super::*;

const EXPORTING: &str = "
    vfetch r1, r0.x, vf3, format=32, stride=4
    vfetch_mini r2, r0.x, vf3, format=7, offset=2, signed=1
    tfetch2D r3, r1.xy, tf1
    alloc memory; mad eA, r0.x, c4, c3; mov eM0, r1; mov eM3, r3
    alloc position; mov oPos, r1; mov oPts.xz, r2
    alloc interpolators; mov o0, r2; mov o5, r3
";

fn pixel_module(text: &str, setup: DrawSetup) -> String {
    let shader = pixel(text);
    validated(translate_pixel(&shader, &pixel_key(&registers(), &shader, &setup)))
}

#[test]
fn listings_match_their_snapshots() {
    let vertex = vertex(QUAD_VS);
    let key = VertexKey::new(&registers(), &vertex, &TRIANGLES);
    insta::assert_snapshot!("quad_vertex", validated(translate_vertex(&vertex, &key)));
    insta::assert_snapshot!("textured_pixel", pixel_module(TEXTURE_PS, TRIANGLES));
    insta::assert_snapshot!("exporting_microcode", disassemble(&super::vertex(EXPORTING)));
    let flow = "
        loop i1; mad_sat r[1+aL].xy, -|r0|, c[7+aL], r1.w + muls r2.z, r1.ww; endloop i1 p0
        if !b130; mulsc r1.w, c3.y, r21.z; endif; call p0, f
        alloc colors; mov oC0.xy, r0 + frcs oC0.yz, r0.x; end
        f:; (!p0) tfetchCube r1.x01_, r2.yxw, tf4, offset_x=-3, mag=1; ret";
    insta::assert_snapshot!("branching_microcode", disassemble(&super::pixel(flow)));
}

#[test]
fn every_expansion_is_valid_with_planes_kills_and_exports() {
    use Expansion::*;
    let (vertex, mut registers) = (vertex(EXPORTING), registers());
    registers.set(PaSuScModeCntl::new().with_cull_back(true));
    registers.set_word(index::SQ_WRAPPING_0, u32::MAX);
    let plain = [
        None,
        Points,
        Rectangles,
        Quads,
        LineLoop,
        Fan,
        QuadOutlines,
        WrappedLines,
        WrappedTriangles,
    ];
    let divided =
        [DividedLines, DividedTriangles, DividedQuads, LinePatches, TrianglePatches, QuadPatches];
    for (n, expansion) in plain.into_iter().chain(divided).enumerate() {
        for features in [ALL_FEATURES, Features::new()] {
            let clip = PaClClipCntl::new().with_ucp_ena(0b101101);
            registers.set(clip.with_ucp_cull_only_ena(n % 2 == 0).with_vtx_kill_or(n == 3));
            let key = VertexKey::new(
                &registers,
                &vertex,
                &DrawSetup { features, expansion, ..TRIANGLES },
            );
            let text = validated(translate_vertex(&vertex, &key));
            assert_eq!(text.contains("OpImageWrite"), features.vertex_stores());
            assert_eq!(
                text.contains("CullDistance"),
                features.cull_distance() && ![1, 3, 7].contains(&n)
            );
            assert!(text.contains("Invariant"));
        }
    }
}

#[test]
fn every_texture_instruction_is_valid_for_every_shape() {
    let flat = texture(64, 64, TextureFormat::K8_8_8_8);
    let constants = [
        flat.with_signs([Sign::Gamma; 4]).with_gradient_exponents([1, -1]),
        flat.with_stacked(true).with_size([8, 8, 4]).with_volume_min_linear(true),
        flat.with_dimension(Dimension::D3).with_clamps([Clamp::Border; 3]),
        filtered(flat).with_dimension(Dimension::D1).with_size([20_000, 1, 1]),
    ];
    for dimension in ["1D", "2D", "3D", "Cube"] {
        let text = format!(
            "setTexLOD r0.____, r0.w, tf0; setGradientH r0.____, r0.xyz, tf0
            tfetch{dimension} r0, r0.xyz, tf0; tfetch{dimension} r0, r0.xyz, tf0, register_gradients=1
            tfetch{dimension} r0, r0.xyz, tf0, computed_lod=0, register_lod=1, unnormalized=1
            getWeights{dimension} r0, r0.xyz, tf0; getBCF{dimension} r0.x, r0.xyw, tf0
            getCompTexLOD{dimension} r0.x, r0.xyz, tf0; getGradients r0.xy, r0.xy, tf0
            alloc colors; mov oC0, r0; mov oPos, r0"
        );
        let (vertex, pixel) = (vertex(&text), pixel(&text));
        for (constant, is_bindless) in constants.iter().flat_map(|it| [(it, true), (it, false)]) {
            let features = ALL_FEATURES.with_bindless_textures(is_bindless);
            let setup = DrawSetup { features, ..TRIANGLES };
            let mut vertex_key = VertexKey::new(&registers(), &vertex, &setup);
            let mut pixel_key = pixel_key(&registers(), &pixel, &setup);
            for (shader, variants) in
                [(&vertex, &mut vertex_key.textures), (&pixel, &mut pixel_key.textures)]
            {
                for (variant, &binding) in variants.iter_mut().zip(shader.textures()) {
                    *variant = TextureVariant::of(constant, binding);
                }
            }
            assert!(!validated(translate_vertex(&vertex, &vertex_key)).contains("ImplicitLod"));
            validated(translate_pixel(&pixel, &pixel_key));
        }
    }
}

#[test]
fn random_programs_are_valid_in_both_forms() {
    let general = DrawSetup { features: ALL_FEATURES.with_general_flow(true), ..TRIANGLES };
    for seed in 0..24 {
        let text = random_program(seed, "alloc colors; mov oC0, r1; mov oC1, r2; mov oDepth.x, r3");
        pixel_module(&text, TRIANGLES);
        pixel_module(&text, general);
    }
}

#[test]
fn compiled_control_flow_keeps_its_structure() {
    let loops = |body: &str| {
        let text = format!(
            "{body}; alloc colors; mov oC0, r0; end; f:; jmp b3, out; frc r0, r0; out:; ret"
        );
        pixel_module(&text, TRIANGLES).matches("OpLoopMerge").count()
    };
    assert_eq!(loops("jmp b0, a; jmp p0, b; frc r0, r0; jmp b; a:; floor r0, r0; b:"), 0);
    assert_eq!(loops("call f; call b1, f"), 0);
    assert_eq!(loops("loop i0; loop i1; call f; endloop i1 p0; endloop i0"), 2);
    // Left early by a second `endloop`: inside a branch, and inside two.
    for exit in [
        "jmp !p0, a; endround i1 p0; jmp inner; a:",
        "jmp b0, a; jmp !p0, b; floor r0, r0; endround i1 p0; jmp inner; b:; trunc r0, r0; a:",
    ] {
        let body = format!("setp_gt r1.x, r0.x; {exit}; call f");
        assert_eq!(loops(&format!("loop i0; loop i1; {body}; endloop i1; inner:; endloop i0")), 2);
    }
    assert_eq!(loops("a:; loop i0; loop i1; call f; endloop i1; endloop i0; jmp b0, a"), 1);
}

#[test]
fn straight_code_uses_no_variables_and_nothing_dead() {
    let text = pixel_module(
        "sin r1.x, r0.x; cos r2.x, r0.x; (p0) mov r2, c0; alloc colors; mov oC0, r2",
        TRIANGLES,
    );
    assert!(text.contains(" Cos "));
    for absent in [" Sin ", "OpTypePointer Function", "OpSelect", "OpTypeImage"] {
        assert!(!text.contains(absent), "{absent} in {text}");
    }
}

#[test]
fn a_shader_of_full_length_translates_and_a_monstrous_one_is_refused() {
    let translate = |text: String| {
        let shader = pixel(&format!("{text}; alloc colors; mov oC0, r0"));
        translate_pixel(&shader, &pixel_key(&registers(), &shader, &TRIANGLES))
    };
    assert!(translate("mad_sat r0, r0.yzwx, c1, -r0;".repeat(3700)).is_ok());
    let indexed = format!("loop i0; {} endloop i0", "add r[0+aL], r[1+aL], r63;".repeat(3700));
    assert_eq!(
        translate(indexed).unwrap_err().to_string(),
        "the shader has more than 1000000 host instructions"
    );
}

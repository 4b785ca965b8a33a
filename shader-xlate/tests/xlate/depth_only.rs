//! Vertex shaders without what only a pixel shader would see.

use xenos_emu_gpu::memory::GuestMemory;
use xenos_tools::random_program::{DERIVATIVE, random_program};

use super::*;

/// It reads a constant of its own, so that there is always something to leave out.
const SHADING: &str = "alloc interpolators; mul o0, r4, c99";

#[track_caller]
fn assert_trims_to(whole: &str, kept: &str) {
    let trimmed = vertex(&format!("{whole}; {SHADING}")).depth_only().unwrap();
    // Control flow is laid out afresh, so the lines that have an operand are compared.
    let work = |shader: &Shader| {
        let listing = disassemble(shader);
        Vec::from_iter(listing.lines().filter(|it| it.contains(',')).map(|it| it.trim().to_owned()))
    };
    assert_eq!(work(&trimmed), work(&vertex(kept)));
}

#[test]
fn materials_that_place_a_vertex_alike_become_one_shader() {
    let material = |attributes: &str, lighting: &str| {
        let place = "alloc position; dp4 oPos.x, r1, c0; dp4 oPos.yzw, r1, c1";
        let fetch = "vfetch r1.xyz1, r0.x, vf95, format=57, stride=8";
        vertex(&format!("{fetch}; {attributes}; {place}; {lighting}; {SHADING}"))
    };
    let [plain, lit] = [
        material("vfetch r4, r0.x, vf94, format=6, stride=1", "add r4, r4, c7"),
        material(
            "vfetch_mini r2, r0.x, vf95, format=38, offset=4; tfetch2D r3, r2.xy, tf16",
            "setp_gt r5.x, r2.y; jmp p0, dark; dp3 r4, r2, c8; jmp done
            dark:; if b1; mul r4, r3, c9; endif; done:",
        ),
    ]
    .map(|it| it.depth_only().unwrap());
    assert_eq!(plain.words(), lit.words());
    assert_eq!(lit.float_blocks()[0].mask(), &[0b11, 0, 0, 0]);
    assert_eq!(lit.vertex_slots(), [95]);
    assert!(lit.textures().is_empty() && lit.interpolators() == 0 && !lit.reads_flow_constants());
}

#[test]
fn what_reaches_a_position_outside_the_registers_stays() {
    for kept in [
        "vfetch r2, r0.x, vf95, format=38, stride=8; vfetch_mini r1, r0.x, vf95, format=38, offset=4",
        "setTexLOD r2, r0.x, tf16; tfetch2D r1, r0.xy, tf16, computed_lod=0, register_lod=1",
        "maxas r2.x, r0.xx; mov r1, c[4+a0]",
        "rcp r2.x, r0.x; adds_prev r1.x, r0.y",
        "mov r1, c1; setp_gt r2.x, r0.x; (p0) mov r1, c2",
        "mov oPts.xz, c3",
    ] {
        let placed = format!("{kept}; alloc position; mov oPos, r1");
        assert_trims_to(&format!("mov r4, c5; {placed}; add r4, r4, r1"), &placed);
    }
    assert_trims_to(
        "mov r1, c1; mov r1.xy, c2; mov r1.zw, c3; mov oPos, r1",
        "mov r1.xy, c2; mov r1.zw, c3; mov oPos, r1",
    );
}

#[test]
fn shaders_that_might_change_or_would_gain_nothing_stay_whole() {
    for text in [
        "alloc memory; mad eA, r0.x, c1, c2; mov eM0, c3; mov oPos, c0; mov o0, c4",
        "mov oPos, r[1+aL]; mov o0, c4",
        "loop i0; loop i1; add r1, r1, c0; endloop i1; endloop i0; mov oPos, r1; mov o0, c4",
        "again:; add r1, r1, c4; setp_gt r2.x, r1.x; jmp p0, again; mov oPos, c0; mov o0, r1",
        "mul oPos, r0, c0; mov o0, c0",
    ] {
        assert!(vertex(text).depth_only().is_none(), "{text}");
    }
    assert!(pixel("mov oC0, c0").depth_only().is_none());
}

#[test]
fn a_product_that_places_a_vertex_rounds_alike_whatever_else_uses_it() {
    // The pass adds an integer subtraction for each product that it rounds.
    let rounded_products = |shader: &Shader| {
        let features = ALL_FEATURES.with_rounds_toward_zero(false);
        let mut key = VertexKey::new(&registers(), shader, &DrawSetup { features, ..TRIANGLES });
        for (variant, &binding) in key.textures.iter_mut().zip(shader.textures()) {
            *variant = TextureVariant::of(&binding.usual_texture(), binding);
        }
        let listings = list_ir(shader, StageKey::Vertex(&key)).unwrap();
        let place = listings.iter().position(|it| it.0 == Some(Pass::TowardZero)).unwrap();
        let [before, after] = [place - 1, place].map(|n| listings[n].1.matches("IntSub").count());
        after - before
    };
    for text in [
        "mul r1.x, c0.x, c0.y; frc o1.x, r1.x
        add r2.x, r1.x, r0.x; mul r2.x, r2.x, c1.x; frc oPos.x, r2.x",
        "mul r1.x, r0.x, c0.x; tfetch2D r3, r1.xx, tf16, computed_lod=0; mov o1, r3
        maxas r2.x, r1.xx; mov oPos.x, c[4+a0]; mov o2, c3",
    ] {
        let whole = vertex(&format!("{text}; {SHADING}"));
        let trimmed = whole.depth_only().unwrap();
        assert_eq!([&whole, &trimmed].map(rounded_products), [1, 1], "{text}");
    }
}

#[test]
fn random_programs_give_the_same_position_and_point() {
    let memory = GuestMemory::allocate().unwrap();
    let (mut compared, mut whole_words, mut trimmed_words) = (0, 0, 0);
    for seed in 0..600 {
        let outputs = ["mov oPos, r1", "mov oPos.x, r2", "mov oPos.y, r3; mov oPts.xz, r1"];
        let text = random_program(seed, &format!("{}; {SHADING}", outputs[seed as usize / 3 % 3]));
        let whole = vertex(&text.replace("r[1+aL]", "r3").replace(DERIVATIVE, "mov r9, r1"));
        let Some(trimmed) = whole.depth_only() else { continue };
        compared += 1;
        whole_words += whole.words().len();
        trimmed_words += trimmed.words().len();

        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..8 {
            let mut guest = Guest::new(8, 8);
            for n in 0..4 {
                guest.bool_constant(n, rng.bool());
                guest.loop_constant(n, rng.u32(..4), rng.u32(..3), 1);
            }
            let mut vector = || [(); 4].map(|()| rng.i8(-8..8) as f32 / 4.0);
            guest.vs_constants(0, &[[3.0, 1.0, 0.0, 0.0]]);
            guest.vs_constants(1, &[(); 15].map(|()| vector()));
            let inputs = [(); 5].map(|()| vector());
            let [expected, found] = [&whole, &trimmed].map(|shader| {
                let run = Interpreter::new(shader, guest.registers(), &memory, &inputs);
                let Outputs { position, point_size, killed, .. } = run.run(1 << 20).unwrap();
                format!("{position:?} {point_size:?} {killed}")
            });
            assert_eq!(found, expected, "seed {seed}:\n{}", disassemble(&trimmed));
        }
    }
    assert!(compared > 200, "only {compared} programs were trimmed");
    assert!(trimmed_words < whole_words * 9 / 10, "{trimmed_words} of {whole_words} are left");
}

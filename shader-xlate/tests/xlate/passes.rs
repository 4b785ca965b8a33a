//! What each pass takes out, and what it must leave. The interpreter judges their results, in
//! `xenos-recorder`.

use xenos_tools::random_program::random_program;

use super::*;

/// The final IR of a pixel shader that works on `r0`, which may hold anything.
fn pixel_ir(body: &str, features: Features) -> String {
    let shader = pixel(&format!("{body}; alloc colors; mov oC0.x, r0"));
    let key = pixel_key(&registers(), &shader, &DrawSetup { features, ..TRIANGLES });
    list_ir(&shader, StageKey::Pixel(&key)).unwrap().pop().unwrap().1
}

fn count(listing: &str, op: &str) -> usize {
    listing.split_whitespace().filter(|word| *word == op).count()
}

#[test]
fn the_zero_rule_stays_only_where_it_can_matter() {
    let selects =
        |body| count(&pixel_ir(body, ALL_FEATURES.with_zero_rule(ZeroRule::Factors)), "Select");
    assert_eq!(selects("mul r0, r0.x, r0.y"), 2);
    assert_eq!(selects("mov_sat r1, r0; mul r0, r1.x, r0.y"), 1);
    assert_eq!(selects("mov_sat r1, r0; mul r0, r1.x, r1.y"), 0);
    assert_eq!(selects("mul_sat r0, r0.x, r0.y"), 0);
    assert_eq!(selects("dp3 r0, r0, r0"), 0);
}

#[test]
fn fast_math_scales_a_dot_product_once() {
    let body = "rsq r1.x, r0.w; mul r1.xyz, r0, r1.x; dp3 r0, r1, c0";
    let products = |features| count(&pixel_ir(body, features), "Mul");
    assert_eq!((products(ALL_FEATURES), products(ALL_FEATURES.with_fast_math(true))), (6, 4));
}

#[test]
fn a_filtered_texel_is_rounded_only_where_that_can_decide_something() {
    let is_rounded = |filter, after: &str| {
        let shader = pixel(&format!("tfetch2D r0, r0.xy, tf0; {after}; alloc colors; mov oC0, r0"));
        let (mut key, binding) =
            (pixel_key(&registers(), &shader, &TRIANGLES), shader.textures()[0]);
        key.textures[0] =
            TextureVariant::of(&binding.usual_texture().with_mag_filter(filter), binding);
        list_ir(&shader, StageKey::Pixel(&key)).unwrap().pop().unwrap().1.contains("192.0")
    };
    assert!(is_rounded(Filter::Point, "mul r0, r0, c0"));
    assert!(!is_rounded(Filter::Linear, "mul r0, r0, c0"));
    for after in [
        "sgt r0, r0, c0",
        "mul r0, r0, c0; floor r0, r0",
        "tfetch2D r0, r0.xy, tf0",
        "mov oDepth.x, r0",
    ] {
        assert!(is_rounded(Filter::Linear, after), "{after}");
    }
}

#[test]
fn a_run_of_predicated_instructions_keeps_one_select() {
    let body = "setp_gt r1.x, r0.w; (p0) frc r1, r0; (p0) add r1, r1, r0.y; (p0) floor r0, r1";
    assert_eq!(count(&pixel_ir(body, ALL_FEATURES), "Select"), 1);
    assert!(count(&pixel_ir(body, ALL_FEATURES.without(Pass::Predicates)), "Select") >= 3);
}

#[test]
fn an_index_stays_an_integer() {
    let shader = vertex(
        "vfetch r1, r0.x, vf0, format=6, integer=1, stride=1; maxas r2.x, r1.xx; mov oPos, c[8+a0]",
    );
    let key = VertexKey::new(&registers(), &shader, &TRIANGLES);
    let listings = list_ir(&shader, StageKey::Vertex(&key)).unwrap();
    assert_eq!(count(&listings[0].1, "FloatToSigned"), 2);
    assert_eq!(count(&listings.last().unwrap().1, "FloatToSigned"), 0);
}

#[test]
fn a_branch_that_nothing_needs_goes_and_a_store_stays() {
    assert_eq!(
        count(&pixel_ir("loop i0; if b0; frc r1, r1; endif; endloop i0", ALL_FEATURES), "If"),
        0
    );
    let export =
        pixel_ir("if b0; alloc memory; mad eA, r0.x, c4, c3; mov eM0, r0; endif", ALL_FEATURES);
    assert!(export.contains("[Write] OpImageWrite") && export.contains("[Write] OpAtomicOr"));
}

#[test]
fn only_fast_math_fuses_and_a_position_never_contracts() {
    let shader = vertex(
        "vfetch r1, r0.x, vf0, format=6, stride=1; dp2add oPos, r1, r1, r1.z; add o0, r1, c0",
    );
    let module = |features| {
        let key = VertexKey::new(&registers(), &shader, &DrawSetup { features, ..TRIANGLES });
        let text = validated(translate_vertex(&shader, &key));
        let arithmetic = ["OpFAdd", "OpFMul", "Fma"].map(|op| count(&text, op));
        (arithmetic[2], arithmetic.iter().sum::<usize>() - count(&text, "NoContraction"))
    };
    assert_eq!(module(ALL_FEATURES), (0, 0));
    // The interpolator's four sums, and the conversion of the component that only it reads.
    assert_eq!(module(ALL_FEATURES.with_sparse_no_contraction(true)), (0, 5));
    let (fused, free) = module(ALL_FEATURES.with_fast_math(true));
    assert!(fused > 0 && free <= 5, "{fused} fused, {free} free");
}

#[test]
fn modules_are_valid_without_any_one_pass() {
    for (seed, &pass) in (1..).zip(Pass::OPTIONAL) {
        let shader = pixel(&random_program(3 * seed + 1, "alloc colors; mov oC0, r1"));
        let features = ALL_FEATURES.with_fast_math(true).without(pass);
        let key = pixel_key(&registers(), &shader, &DrawSetup { features, ..TRIANGLES });
        validated(translate_pixel(&shader, &key));
        let listings = list_ir(&shader, StageKey::Pixel(&key)).unwrap();
        let ran = |pass| listings.iter().any(|listing| listing.0 == Some(pass));
        assert!(Pass::ALL.iter().all(|&other| ran(other) == (other != pass)));
    }
}

#[test]
fn a_device_that_rounds_toward_zero_needs_no_pass_for_it() {
    let shader = pixel("mul r1.x, r0.x, c0.x; floor r1.x, r1.x; alloc colors; mov oC0, r1.x");
    let [own, native] = [false, true].map(|has_mode| {
        let features = ALL_FEATURES.with_rounds_toward_zero(has_mode);
        let key = pixel_key(&registers(), &shader, &DrawSetup { features, ..TRIANGLES });
        let text = validated(translate_pixel(&shader, &key));
        (text.contains("RoundingModeRTZ 32"), count(&text, "OpFMul"))
    });
    assert_eq!([own, native], [(false, 5), (true, 1)]);
}

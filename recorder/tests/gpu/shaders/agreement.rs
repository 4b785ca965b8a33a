//! The GPU against the interpreter.

use xenos_emu_gpu::memory::GuestMemory;
use xenos_shader_xlate::abi::Pass;
use xenos_shader_xlate::{Interpreter, Outputs, Shader};
use xenos_tools::random_program::{DERIVATIVE, INEXACT_OPERATIONS, random_program};

use super::*;

/// Invocations of each program: 8 by 4 pixels, or as many vertices.
const INVOCATIONS: u32 = 32;

/// Numbers the invocation in `r10.x`, and from that fills `r1` to `r4` with quarters that often tie.
const PROLOGUE: &str = "
    dp2add r10.x, |r0|, c20, c20.z
    mul r1, r10.x, c16; frc r1, r1; mad r1, r1, c17.x, c17.y; floor r1, r1; mul r1, r1, c17.z
    add r2, r1.yzwx, c1; mul r3, r1.wxzy, c2; add r4, r1.zwxy, -r1
";
const EXPORT: &str = "alloc memory; mad eA, r10.x, c20.zwzz, c21; mov eM0, r1; mov eM1, r2; mov eM2, r3; mov eM3, r4";
const SHOW: &str = "alloc colors; mov oC0, r1; mov oC1, r2; mov oC2, r3; mov oC3, r4";

fn interpret(text: &str, registers: &RegisterFile, memory: &GuestMemory, input: Vector) -> Outputs {
    let shader =
        Shader::parse(ShaderStage::Pixel, &xenos_tools::assemble(text).unwrap().words).unwrap();
    Interpreter::new(&shader, registers, memory, &[input]).run(100_000).unwrap()
}

/// Draws one random program, and gives where it exports and what the interpreter makes of it.
fn draw_program(guest: &mut Guest, stage: ShaderStage, seed: u64) -> (u32, Vec<Outputs>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let address = guest.allocate(INVOCATIONS * 64);
    let mut constants =
        Vec::from_iter((0..16).map(|_| [(); 4].map(|()| rng.i32(-8..=8) as f32 / 4.0)));
    constants[0] = [3.0, 1.0, 0.0, 0.0];
    constants.extend([[(); 4].map(|()| rng.f32()), [16.0, -8.0, 0.25, 0.0], [0.0; 4], [0.0; 4]]);
    constants.extend([[1.0, 8.0, 0.0, 4.0], float_stream(address, 4 * INVOCATIONS)]);
    for (n, (count, start, step)) in
        (0..).zip([(3, 0, 1), (2, 3, -2), (rng.u32(..2), 1, 0), (4, 3, -1)])
    {
        guest.loop_constant(n, count, start, step);
        guest.bool_constant(n, rng.bool());
    }
    let program = |epilogue| format!("{PROLOGUE}{}", random_program(seed, epilogue));
    let without_derivatives = |epilogue| program(epilogue).replace(DERIVATIVE, "mov r9, r1");
    if stage == ShaderStage::Vertex {
        guest.shaders(&without_derivatives(EXPORT), FLAT_PS);
        guest.vs_constants(0, &constants);
        guest.ps_constants(0, &constants);
        guest.with(RbColorMask::new(), |guest| guest.draw(PrimitiveType::PointList, INVOCATIONS));
    } else {
        guest.pixel_position(Some(0));
        guest.quad([0, 0, 8, 4], &program(EXPORT), &constants);
    }
    let (text, memory) = (without_derivatives(SHOW), GuestMemory::allocate().unwrap());
    let expected = (0..INVOCATIONS)
        .map(|n| interpret(&text, guest.registers(), &memory, [n as f32, 0.0, 0.0, 0.0]));
    (address, expected.collect())
}

fn compare_programs(stage: ShaderStage, seeds: std::ops::Range<u64>, settings: &[&str]) {
    let mut guest = Guest::new(8, 4);
    let draws = Vec::from_iter(seeds.map(|seed| (seed, draw_program(&mut guest, stage, seed))));
    let frame = read_back(&mut guest, settings);
    for (seed, (address, expected)) in draws {
        for (n, outputs) in (0..).zip(expected) {
            // A killed pixel exports nothing.
            let killed = outputs.killed && stage == ShaderStage::Pixel;
            let expected = if killed { [[0.0; 4]; 4] } else { outputs.colors };
            let found = [0, 16, 32, 48].map(|offset| vector_at(&frame, address + 64 * n + offset));
            let pairs = found.as_flattened().iter().zip(expected.as_flattened());
            let agree = pairs.into_iter().all(|(&a, &b)| is_near(a, b, 1e-6));
            assert!(agree, "seed {seed}, invocation {n}: {found:?}, not {expected:?}");
        }
    }
}

#[test]
fn random_pixel_shaders_agree() {
    compare_programs(ShaderStage::Pixel, 0..24, &[]);
}

#[test]
fn random_vertex_shaders_agree() {
    compare_programs(ShaderStage::Vertex, 100..112, &[]);
}

#[test]
fn random_shaders_agree_in_the_general_form() {
    compare_programs(ShaderStage::Pixel, 200..208, &["structured_flow=off"]);
    compare_programs(ShaderStage::Vertex, 300..304, &["structured_flow=off"]);
}

#[test]
fn random_shaders_agree_without_any_one_pass() {
    for (first, pass) in (400..).step_by(2).zip(Pass::OPTIONAL) {
        let without = format!("without_shader_passes={pass}");
        compare_programs(ShaderStage::Pixel, first..first + 2, &[&without]);
    }
}

#[test]
fn random_shaders_agree_with_their_constants_bound() {
    compare_programs(ShaderStage::Pixel, 600..604, &["shader_constants=bound"]);
    compare_programs(ShaderStage::Vertex, 604..608, &["shader_constants=bound"]);
}

#[test]
fn random_shaders_agree_under_fast_math() {
    // Their numbers are short binary fractions, which a fused sum does not change.
    compare_programs(ShaderStage::Pixel, 500..504, &["shader_math=fast"]);
    compare_programs(
        ShaderStage::Vertex,
        504..508,
        &["shader_math=fast", "shader_multiply=minimum"],
    );
}

/// Products of a pair of constants: plain, with a factor whose range is known, saturated, and
/// summed. The reciprocals show the sign of a zero.
const PRODUCTS: &str = "
    maxas r10.x, r0.xx; mov r1, c[32+a0]; mov_sat r2, r1.y; mul r3.x, r1.x, r1.y; mul r3.y, r1.x, -r2.x
    mul_sat r3.z, r1.x, r1.y; dp2add r3.w, r1.xy, r2.xx, -r4.x
    rcp r4.x, r3.x; rcp r4.y, r3.y; rcp r4.z, r3.z; rcp r4.w, r3.w; mad r2, r1.x, r1.y, r2
";
const SPECIAL_VALUES: [f32; 7] = [0.0, -0.0, 0.5, -2.0, f32::INFINITY, -f32::INFINITY, f32::NAN];

/// Shows `check` each pair, with what the GPU and the interpreter make of [`PRODUCTS`].
fn compare_products(settings: &[&str], check: impl Fn([f32; 2], &[f32], &[f32]) -> bool) {
    let pairs = Vec::from_iter(SPECIAL_VALUES.iter().flat_map(|&a| SPECIAL_VALUES.map(|b| [a, b])));
    let mut guest = Guest::new(8, 4);
    let address = guest.allocate(64 * pairs.len() as u32);
    let constants = Vec::from_iter(pairs.iter().map(|&[a, b]| [a, b, 0.0, 0.0]));
    guest.shaders(&format!("{PRODUCTS}{EXPORT}"), FLAT_PS);
    guest.vs_constants(20, &[[1.0, 8.0, 0.0, 4.0], float_stream(address, 4 * pairs.len() as u32)]);
    guest.vs_constants(32, &constants);
    guest.ps_constants(32, &constants);
    guest
        .with(RbColorMask::new(), |guest| guest.draw(PrimitiveType::PointList, pairs.len() as u32));
    let (registers, memory) = (guest.registers().clone(), GuestMemory::allocate().unwrap());
    let frame = read_back(&mut guest, settings);
    for (n, pair) in (0..).zip(pairs) {
        let expected = interpret(&format!("{PRODUCTS}{SHOW}"), &registers, &memory, [n as f32; 4]);
        let found = [16, 32, 48].map(|offset| vector_at(&frame, address + 64 * n + offset));
        let (found, expected) = (found.as_flattened(), expected.colors[1..].as_flattened());
        assert!(
            check(pair, found, expected),
            "{settings:?}, {pair:?}: {found:?}, not {expected:?}"
        );
    }
}

fn are_near(found: &[f32], expected: &[f32]) -> bool {
    found.iter().zip(expected).all(|(&a, &b)| is_near(a, b, 1e-5))
}

#[test]
fn every_exact_form_of_the_zero_rule_agrees() {
    for form in ["compare", "minimum", "factors"] {
        let setting = format!("shader_multiply={form}");
        compare_products(&[&setting], |_, found, expected| are_near(found, expected));
    }
}

#[test]
fn fast_math_keeps_zero_times_anything() {
    for form in ["auto", "minimum", "factors", "clamp"] {
        let setting = format!("shader_multiply={form}");
        compare_products(&["shader_math=fast", &setting], |pair, found, expected| {
            let is_ordinary = pair.iter().all(|factor| factor.is_finite());
            let compared = if is_ordinary { 0..8 } else { 4..5 };
            !(is_ordinary || pair.contains(&0.0))
                || are_near(&found[compared.clone()], &expected[compared])
        });
    }
}

#[test]
fn special_values_and_inexact_operations_agree() {
    let (inf, nan) = (f32::INFINITY, f32::NAN);
    let mut bodies =
        Vec::from_iter(INEXACT_OPERATIONS.map(|op| {
            format!("{op} r1.x, c0.x; {op} r1.y, c1.x; {op} r1.z, c1.y; {op} r1.w, c1.z")
        }));
    bodies.extend([
        "mul r1, c0.xzxy, c0.yxww",
        "dp4 r1.x, c0.x, c0; mad r1.y, c0.x, c0.y, c0.w; mul_sat r1.zw, c0.xxzy, c0.w",
        "max r1.xy, c0.zx, c0.xz; min r1.zw, c0.zzzx, c0.xxxz",
        "sne r1.x, c0.z, c0.z; sge r1.y, c0.z, c0.x; cndeq r1.z, c0.z, c0.y, c0.w; rcpc r1.w, -c0.x",
        "maxas r2.x, -c0.ww; mov r1, c[3+a0]",
    ].map(String::from));
    let constants = [[0.0, inf, nan, 2.0], [1.0, 0.3, 2.9, 0.0]];
    let mut guest = Guest::new(8, 4);
    let probes = Vec::from_iter(bodies.iter().map(|body| probe(&mut guest, body, &constants)));
    let (registers, memory) = (guest.registers().clone(), GuestMemory::allocate().unwrap());
    let frame = read_back(&mut guest, &[]);
    for (body, probe) in bodies.iter().zip(probes) {
        let expected = interpret(&format!("{body}; {SHOW}"), &registers, &memory, [0.0; 4]);
        assert_near(probe.value(&frame), expected.colors[0], 1e-3);
    }
}

#[test]
fn vertex_formats_agree_in_every_byte_order() {
    let (mut guest, memory) = (Guest::new(8, 4), GuestMemory::allocate().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    let bytes = Vec::from_iter((0..120).map(|_| rng.u8(0x20..) & 0xBF | rng.u8(..) & 0x1C));
    let address = guest.put(&bytes);
    memory.write(address, &bytes);
    let mut cases = Vec::new();
    for (n, format) in (0..).zip([6, 7, 16, 17, 25, 26, 31, 32, 33, 34, 35, 36, 37, 38, 57]) {
        for options in
            ["signed=1", ["integer=1, signed=1", "exp=-3", "signed=1, no_zero=1"][n as usize % 3]]
        {
            // The last vertex crosses the end of the buffer, and the address has high bits set.
            guest.set_words(index::FETCH_CONSTANTS + 14, &[address | 0xE000_0003, 120 | (n % 4)]);
            let body = format!(
                "vfetch r2, r10.x, vf7, format=6, stride=4; vfetch_mini r1, r0.x, vf0, format={format}, offset=1, {options}"
            );
            let probe = probe(&mut guest, &body, &[]);
            let text = format!("mov r10, r0; {body}; {SHOW}");
            let expected = (0..8)
                .map(|n| interpret(&text, guest.registers(), &memory, [n as f32; 4]).colors[0]);
            cases.push((probe, Vec::from_iter(expected)));
        }
    }
    let frame = read_back(&mut guest, &[]);
    for (probe, expected) in cases {
        (0..)
            .zip(expected)
            .for_each(|(n, expected)| assert_near(probe.at(&frame, n, 0), expected, 1e-6));
    }
}

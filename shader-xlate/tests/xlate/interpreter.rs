//! The interpreter against values worked out from the hardware's description.

use xenos_emu_gpu::memory::GuestMemory;

use super::*;

const INF: f32 = f32::INFINITY;

/// What a pixel shader leaves in `r1`, given `r0`.
#[track_caller]
fn run_with(state: &RegisterFile, body: &str, input: [f32; 4]) -> Result<[f32; 4], Stop> {
    let shader = pixel(&format!("{body}; alloc colors; mov oC0, r1; end; f:; add r1, r1, r0; ret"));
    let outputs =
        Interpreter::new(&shader, state, &GuestMemory::allocate().unwrap(), &[input]).run(1000);
    outputs.map(|outputs| outputs.colors[0])
}

#[track_caller]
fn run(body: &str, input: [f32; 4]) -> [f32; 4] {
    run_with(&registers(), body, input).unwrap()
}

#[test]
fn zero_times_anything_is_zero() {
    let input = [0.0, INF, f32::NAN, 1e-40];
    assert_eq!(run("mul r1, -r0.xxww, r0.yzyz", input).map(f32::to_bits), [0; 4]);
    assert_eq!(run("dp4 r1, r0.x, r0", input), [0.0; 4]);
}

#[test]
fn reciprocals_clamp_or_zero_their_infinities() {
    let body = "rcp r1.x, -r0.x; rcpc r1.y, -r0.x; rsqf r1.z, r0.x; logc r1.w, r0.x";
    assert_eq!(run(body, [0.0; 4]), [-INF, f32::MIN, 0.0, f32::MIN]);
}

#[test]
fn a_scalar_beside_three_sources_reads_w_and_z() {
    // The third source is plain `r0.xyzw`; the scalar half is written straight into the words.
    let sum = |vector: &str| {
        let mut words = pixel(&format!("{vector}; alloc colors; mov oC0, r1")).words().to_vec();
        words[6] = words[6] & 0x000F_00FF | 1 << 8 | 0b1000 << 20;
        let shader = Shader::parse(ShaderStage::Pixel, &words).unwrap();
        let (state, memory) = (registers(), GuestMemory::allocate().unwrap());
        Interpreter::new(&shader, &state, &memory, &[[1.0, 2.0, 4.0, 8.0]]).run(9).unwrap().colors
            [0][3]
    };
    assert_eq!(sum("mad r1.x, r0, r0, r0"), 12.0);
    assert_eq!(sum("mul r1.x, r0, r0"), 9.0);
}

#[test]
fn the_address_register_runs_from_minus_256_and_is_read_before_it_is_written() {
    let mut guest = Guest::new(8, 8);
    guest.ps_constants(0, &[[10.0; 4], [11.0; 4], [12.0; 4], [13.0; 4]]);
    let run = |body, x| run_with(guest.registers(), body, [x; 4]).unwrap()[0];
    assert_eq!(run("maxas r1.x, r0.xx; mov r1, c[3+a0]", -2.4), 11.0);
    assert_eq!(run("maxas r1.x, r0.xx; mov r1, c[3+a0]", -4.0), 0.0);
    assert_eq!(run("mov r1.x, c[1+a0] + maxasf r2.x, r0.xx", 2.0), 11.0);
}

#[test]
fn loops_calls_and_jumps() {
    let mut guest = Guest::new(8, 8);
    guest.loop_constant(0, 3, 2, -1);
    guest.bool_constant(200, true);
    guest.ps_constants(0, &[[1.0; 4], [10.0; 4], [100.0; 4]]);
    let run = |body| run_with(guest.registers(), body, [1.0; 4]).map(|color| color[0]);
    assert_eq!(run("loop i0; add r1, r1, c[0+aL]; endloop i0"), Ok(111.0));
    assert_eq!(run("loop i0; loop i0; call f; endloop i0; endloop i0"), Ok(9.0));
    assert_eq!(run("loop i0; call f; setp_gt r2.x, r1.x; endloop i0 p0"), Ok(1.0));
    assert_eq!(run("loop i1; call f; endloop i1; call !b200, f; ret; call b200, f"), Ok(1.0));
    assert_eq!(run("again:; jmp again"), Err(Stop::OutOfSteps));
    assert_eq!(run("tfetch2D r1, r0.xy, tf0"), Err(Stop::Texture));
}

#[test]
fn positions_follow_the_index_rules_and_end_with_their_buffer() {
    let memory = GuestMemory::allocate().unwrap();
    memory.write(0x1000, &[0x3C, 0, 0xFF, 0xFF, 0x40, 0, 0, 1]);
    let mut guest = Guest::new(8, 8);
    guest.bind_vertices(0, 0xE000_1000, 8);
    guest.set(VgtIndxOffset::new().with_indx_offset(0xFF_FFFF));
    let shader = vertex("vfetch r1, r0.x, vf0, format=31, stride=1; alloc position; mov oPos, r1");
    let position = |index| run_vertex(&shader, guest.registers(), &memory, index).unwrap().position;
    assert_eq!(position(1), [-131_008.0, 1.0, 0.0, 0.0]);
    assert_eq!(position(0x5A00_0002), [2f32.powi(-24), 2.0, 0.0, 0.0]);
    assert_eq!(position(3), [0.0; 4]);
}

use super::*;

#[test]
fn encodes_arithmetic() {
    let text = "
        mad_sat r4.yw, -|c5|, r3.zx, c[4+a0]
        (!p0) dp3 r[4+aL].xy, r1, |r3| + sin r4.zw, -r3.x
        mulsc r4.xy, c5.z, r43.y
        alloc colors
        mov oC1.xy, r0 + frcs oC1.z, r0.x
        setp_clr oDepth.x";
    let words = vec![
        0x00003002, 0x00001000, 0xC4000000, 0x00002005, 0x00002000, 0x00000000, 0xC90A0084,
        0x64006E00, 0x4B050304, 0xC0C30444, 0x1100006C, 0xF0018303, 0xAC300400, 0x000000E9,
        0xE2000005, 0x2C438001, 0x0000006C, 0xE2000000, 0x8410803D, 0x00000000, 0xE2000000,
    ];
    let expected =
        Microcode { words, registers: 52, interpolators: 0, point_size: false, depth: true };
    assert_eq!(assemble(text), Ok(expected));
}

#[test]
fn encodes_fetches() {
    let text = "
        vfetch r1.xy01, r0.y, vf95, format=37, stride=2, exp=-3
        (p0) vfetch_mini r2.x_z, r0.x, vf94, offset=0x10
        tfetchCube r3, r1.zyx, tf17, offset_x=-1, mag=1
        getGradients r4, r1.xy, tf0
        alloc interpolators
        mov o5, r3
        mov oPts.x, r4";
    let words = vec![
        0x00554002, 0x00001000, 0xC4000000, 0x00002006, 0x00002000, 0x00000000, 0x45F81000,
        0x3D250B08, 0x00000002, 0x03F82000, 0xC0000EB8, 0x80001000, 0x19183021, 0x1FFFD688,
        0x001FC000, 0x50084032, 0x1FFFF688, 0x00004000, 0xC80F8005, 0x00000000, 0xE2030300,
        0xC801803F, 0x00000000, 0xE2040400,
    ];
    let expected =
        Microcode { words, registers: 5, interpolators: 6, point_size: true, depth: false };
    assert_eq!(assemble(text), Ok(expected));
}

#[test]
fn encodes_control_flow() {
    let text = "
        again:
        loop i3
        if !b200
        add r1, r1, c[7+aL]
        endif
        endloop i3 !p0
        call b4, f
        jmp p0, again
        alloc memory
        mov eA, r1
        mov eM2, r1
        end
        f:
        if p0
        floor r1, r1
        endif
        ret";
    let words = vec![
        0x00030003, 0x10057000, 0x33200000, 0x00230001, 0x00078000, 0x94100000, 0x00004000,
        0x0000B402, 0xC6000000, 0x00002006, 0x10082000, 0x54000000, 0x00000000, 0x0000A000,
        0x00000000, 0xC80F0001, 0x80000000, 0xA0010700, 0xC80F8020, 0x00000000, 0xE2010100,
        0xC80F8023, 0x00000000, 0xE2010100, 0xC80F0001, 0x00000000, 0xEA010000,
    ];
    let expected =
        Microcode { words, registers: 2, interpolators: 0, point_size: false, depth: false };
    assert_eq!(assemble(text), Ok(expected));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (statement, cause) in [
        ("mull r0, r0, r0", "`mull` is not an operation"),
        ("mad r0, r0, r0", "wrong number of sources"),
        ("mov r64, r0", "r0 to r63"),
        ("mov r0, r0.xq", "one to four of `xyzw`"),
        ("tfetch2D r0, r0, tf0, stride=1", "`stride` is not an option"),
        ("vfetch r0, r0, vf0, stride=256", "8 bits"),
        ("jmp nowhere", "no such label"),
        ("loop i0", "no `endloop`"),
        ("alloc colours", "does not take these operands"),
    ] {
        let error = assemble(&format!("mov r0, r1 # fine\n{statement}")).unwrap_err();
        assert_eq!((error.line, error.statement.as_str()), (2, statement));
        assert!(error.cause.contains(cause), "{error}");
    }
}

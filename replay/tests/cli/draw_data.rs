//! What goes into a draw and comes out of a resolve: `vertices`, and `render --draw` on resolves.

use serde_json::json;

use crate::common::*;

fn sandbox_of(guest: &mut Guest) -> Sandbox {
    guest.present();
    let sandbox = Sandbox::new();
    sandbox.write("a.xtr", guest.stream().to_trace());
    sandbox
}

#[test]
fn vertices_are_listed_with_what_their_shader_reads_and_exports() {
    let mut guest = Guest::new(32, 32);
    guest.shaders(CLEAR_VS, CLEAR_PS);
    guest.vertices(0, &[0.0, 1.0, 2.0].map(|n| [n, 0.1, 0.5, 1.0, 0.0, f32::INFINITY, n]));
    guest.set(VgtIndxOffset::new().with_indx_offset(1));
    guest.update(|mode: PaSuScModeCntl| mode.with_multi_prim_ib_ena(true));
    guest.draw_indices(PrimitiveType::LineStrip, &[1, 0xFFFF, 0]);
    guest.draw_wide_indices(PrimitiveType::PointList, &[1]);
    guest.shaders(
        &CLEAR_VS.replace("alloc position", "tfetch2D r2, r1.xy, tf1; alloc position"),
        CLEAR_PS,
    );
    guest.draw(PrimitiveType::PointList, 1);
    guest.with(VgtOutputPathCntl::new().with_path_select(OutputPath::Tessellation), |guest| {
        let list = VgtDrawInitiator::new().with_prim_type(PrimitiveType::TriangleList);
        let list = list.with_source_select(SourceSelect::AutoIndex).with_num_indices(3);
        guest.command(Opcode::DrawIndx2, &[list.with_major_mode(1).into()]);
    });
    let sandbox = sandbox_of(&mut guest);

    let strip = sandbox.json("vertices a.xtr --draw 0 --json");
    let color = json!([1.0, 0.0, "inf", 2.0]);
    let first = json!({
        "vertex": 0, "index": 2, "vf0+0": [2.0, 0.1, 0.5], "vf0+3": color,
        "oPos": [2.0, 0.1, 0.5, 1.0], "o0": color,
    });
    assert_eq!(
        (&strip[0], &strip[1]["index"], &strip[2]["index"]),
        (&first, &json!("reset"), &json!(1))
    );
    assert_eq!(sandbox.json("vertices a.xtr --draw 1 --json"), json!([first]));

    let textured = sandbox.run("vertices a.xtr --draw 2", 0);
    assert_holds(&textured.out, &["vf0+0", "1.0 0.1 0.5"]);
    assert_holds(&textured.err, &["exports are left out", "texture"]);
    assert_holds(&sandbox.run("vertices a.xtr --draw 3", 2).err, &["is tessellated"]);
    assert_holds(&sandbox.run("vertices a.xtr --draw 4", 2).err, &["is a resolve"]);
}

#[test]
fn a_resolve_that_clears_shows_what_it_read_and_what_it_wrote() {
    let mut guest = Guest::new(64, 32);
    guest.clear(0xFF00_FF00, FAR);
    guest.with(depth_test(CompareFunction::Less), |guest| {
        guest.fill([8, 8, 16, 8], [1.0, 0.0, 0.0, 1.0])
    });
    let part = Resolve { rect: Some([8, 8, 32, 16]), ..Resolve::default() };
    let resolves = [
        (TextureFormat::K5_6_5, Endian::Swap8In16, Resolve { swap_red_blue: true, ..part }),
        (
            TextureFormat::K16_16_16_16Float,
            Endian::Swap16In32,
            Resolve { exponent_bias: -1, ..part },
        ),
        (TextureFormat::K24_8, Endian::Swap8In32, Resolve { source: Resolve::DEPTH, ..part }),
        (TextureFormat::K8_8_8_8, Endian::Swap8In32, Resolve { clear_color: Some(0), ..part }),
    ];
    for (format, endian, how) in resolves {
        let to = guest.reserve(texture(64, 32, format).with_endian(endian));
        guest.resolve(to, how);
    }
    let sandbox = sandbox_of(&mut guest);
    let render = |arguments: &str| {
        sandbox.run(&format!("render a.xtr -o a.png --draw {arguments}"), 0);
        sandbox.picture("a.png")
    };

    assert_eq!([render("5").at(8, 8), render("5 --target color0").at(8, 8)], [RED, [0; 3]]);
    let halved = [[128, 0, 0], [0, 128, 0]];
    for (draw, expected) in (2..).zip([[RED, GREEN], halved, [[0; 3], [255; 3]], [RED, GREEN]]) {
        let written = render(&format!("{draw} --target resolved"));
        assert_eq!((written.width, written.height), (32, 16));
        assert_eq!([written.at(15, 7), written.at(16, 7)], expected, "draw {draw}");
    }
    let refusal = sandbox.run("render a.xtr -o a.png --draw 1 --target resolved", 2).err;
    assert_holds(&refusal, &["not a resolve"]);
}

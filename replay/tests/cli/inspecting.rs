//! `info`, `disasm`, `render --draw`, `bisect` and the passes of `report`.

use std::io;

use serde_json::{Value, json};

use crate::common::*;

const BLUE: [u8; 3] = [0, 0, 255];
const BLUE_PS: &str = "alloc colors; add oC0, c0, c1";

/// Draw 0 clears; 1 is red, and writes depth; 2 to 101 are green dots in a row; 102 is blue and
/// covers half of the red; 103 shows a texture; 104 resolves. There are two such frames.
fn scene() -> Sandbox {
    let mut guest = Guest::new(128, 32);
    let white = guest.upload(texture(4, 4, TextureFormat::K8_8_8_8), |_, _| [255; 4]);
    for _ in 0..2 {
        guest.clear(0xFF00_0000, FAR);
        guest.with(depth_test(CompareFunction::Less), |guest| {
            guest.fill_at([0, 0, 16, 16], 0.25, [1.0, 0.0, 0.0, 1.0]);
        });
        for x in 0..100 {
            guest.fill([x as _, 20 as _, 1 as _, 1 as _], [0.0, 1.0, 0.0, 1.0]);
        }
        guest.quad([8, 0, 16, 16], BLUE_PS, &[[0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]);
        guest.show([64, 0, 8, 8], white);
        guest.present();
    }
    let sandbox = Sandbox::new();
    sandbox.write("scene.xtr", guest.stream().to_trace());
    sandbox
}

fn column(table: &Value, name: &str) -> Value {
    table.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn info_lists_what_a_trace_holds() {
    let sandbox = scene();
    let list = |name: &str| sandbox.json(&format!("info scene.xtr {name} --json"));
    let frame = json!({
        "frame": 1, "size": [128, 32], "draws": 105, "resolves": 2, "passes": 1,
        "targets": 2, "shaders": 4, "textures": 1,
    });
    assert_eq!(list("frames")[1], frame);
    assert_eq!(column(&list("passes"), "draws"), json!([[0, 0], [1, 103], [104, 104]]));
    assert_eq!(list("draws")[1]["writes"][1]["slot"], "depth");
    assert_eq!(column(&list("targets"), "draws"), json!([208, 4]));
    assert_eq!(column(&list("shaders"), "first_draw"), json!([1, 1, 102, 103]));
    assert_eq!(column(&list("textures"), "size"), json!([[4, 4, 1]]));
    assert_holds(&sandbox.run("info scene.xtr passes", 0).out, &["1-103", "Rgba8 at tile 0"]);
    assert_holds(&sandbox.run("info scene.xtr --draw 105", 2).err, &["the last is 104"]);
    assert_holds(&sandbox.run("info scene.xtr --frame 2", 2).err, &["the last is 1"]);
}

#[test]
fn packets_are_marked_with_the_draws_that_they_make() {
    let sandbox = scene();
    let draws = column(&sandbox.json("info scene.xtr packets --json"), "draws");
    let draws = draws.as_array().unwrap().iter().flat_map(|draws| draws.as_array().unwrap());
    assert!(draws.map(|draw| draw.as_u64().unwrap()).eq(0..105));
    let text = sandbox.run("info scene.xtr packets --draw 102", 0).out;
    assert_holds(&text, &["ImLoad"]);
    assert_holds(text.lines().last().unwrap(), &["102", "DrawIndx"]);
}

#[test]
fn a_draws_state_has_named_fields_and_its_changes() {
    let sandbox = scene();
    let draw = sandbox.json("info scene.xtr --draw 2 --json");
    assert_eq!(draw["state"]["RB_SURFACE_INFO"]["msaa_samples"], "X1");
    assert_eq!(draw["state"]["ps.c0"]["value"], json!([0.0, 1.0, 0.0, 1.0]));
    let change =
        json!({ "name": "RB_DEPTHCONTROL", "field": "z_enable", "before": true, "after": false });
    assert!(draw["changes"].as_array().unwrap().contains(&change), "{}", draw["changes"]);
    assert_eq!(
        column(&sandbox.json("info scene.xtr --draw 3 --json")["changes"], "name"),
        json!(["vs.c0"])
    );
    assert_holds(&sandbox.run("info scene.xtr --draw 103", 0).out, &["ps.tf0", "size=[4, 4, 1]"]);
    assert_holds(&sandbox.run("info scene.xtr --draw 104", 0).out, &["Resolve", "RB_COPY_CONTROL"]);
}

#[test]
fn info_and_disasm_need_no_vulkan() {
    let sandbox = scene();
    for arguments in ["info scene.xtr --draw 1", "disasm scene.xtr --spirv"] {
        let mut command = sandbox.command(arguments);
        command.envs(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|it| (it, "no-driver.json")));
        assert_eq!(expect(&mut command, 0).err, "");
    }
}

#[test]
fn disasm_shows_a_traces_shaders() {
    let sandbox = scene();
    assert_eq!(sandbox.run("disasm scene.xtr", 0).out.matches(" shader ").count(), 4);
    let blue = sandbox.run("disasm scene.xtr --draw 102 --stage pixel", 0).out;
    assert_holds(&blue, &["add oC0, c0, c1"]);
    let hash = &sandbox.json("info scene.xtr draws --json")[102]["pixel_shader"];
    let arguments = format!("disasm scene.xtr --spirv --shader {}", &hash.as_str().unwrap()[..8]);
    assert_holds(&sandbox.run(&arguments, 0).out, &["draw 102", "OpEntryPoint Fragment", "OpFAdd"]);
    assert_holds(&sandbox.run("disasm scene.xtr --shader xyz", 2).err, &["no draw runs"]);
}

#[test]
fn disasm_reads_a_file_of_microcode() {
    let sandbox = Sandbox::new();
    let bytes = |text: &str, order: fn(u32) -> [u8; 4]| -> Vec<u8> {
        xenos_tools::assemble(text).unwrap().words.into_iter().flat_map(order).collect()
    };
    sandbox.write("vs.bin", bytes(QUAD_VS, u32::to_be_bytes));
    sandbox.write("ps.bin", bytes("alloc colors; mov oC0, r3", u32::to_le_bytes));
    assert_holds(&sandbox.run("disasm vs.bin --stage vertex", 0).out, &["vf95"]);
    assert_holds(&sandbox.run("disasm vs.bin --stage vertex --spirv", 0).out, &["Location 0"]);
    let pixel = sandbox.run("disasm ps.bin --stage pixel --little-endian --spirv", 0).out;
    assert_holds(&pixel, &["Location 3", "Location 0"]);
    assert_holds(&sandbox.run("disasm vs.bin", 2).err, &["--stage"]);
    for (bytes, cause) in [(5, "whole number"), (4, "at least 3"), (1 << 20, "longer than")] {
        sandbox.write("bad.bin", vec![0; bytes]);
        assert_holds(&sandbox.run("disasm bad.bin --stage pixel", 2).err, &[cause]);
    }
}

#[test]
fn render_stops_after_a_draw_and_saves_any_target() {
    let sandbox = scene();
    let render = |arguments: &str| {
        sandbox.run(&format!("render scene.xtr -o out.png --draw {arguments}"), 0);
        sandbox.picture("out.png")
    };
    let early = render("50 --frame 0");
    assert_eq!((early.width, early.height), (128, 32));
    assert_eq!([early.at(12, 4), early.at(48, 20), early.at(49, 20)], [RED, GREEN, [0; 3]]);
    let scaled = render("102 --set scale=2 --set threads=off");
    assert_eq!((scaled.width, scaled.at(4, 8), scaled.at(24, 8)), (256, RED, BLUE));
    let depth = render("102 --target depth");
    assert_eq!([depth.at(12, 4), depth.at(20, 4)], [[0; 3], [255; 3]]);
    assert_holds(&sandbox.run("render scene.xtr -o a.png --draw 105", 2).err, &["the last is 104"]);
}

#[test]
fn bisect_finds_the_draw_that_a_setting_breaks() {
    let sandbox = scene();
    let bisect = |arguments: &str| -> Value {
        let printed = sandbox.run(&format!("bisect scene.xtr --json {arguments}"), 1);
        serde_json::from_str(&printed.out).unwrap()
    };
    let found = bisect("--b skip=draws:57-60 -o found");
    let expected = json!({
        "differs": true, "frame": 0, "draw": 57, "target": "color0", "pixels": 1,
        "first_pixel": [55, 20], "a": [0.0, 1.0, 0.0, 1.0], "b": [0.0, 0.0, 0.0, 1.0],
    });
    assert_eq!(found, expected);
    assert_eq!(sandbox.picture("found/difference.png").at(55, 20), RED);
    let resolve = bisect("--a skip=draws:104 --frame 1 --draws 100-104");
    assert_eq!((&resolve["frame"], &resolve["draw"]), (&json!(1), &json!(104)));
    for arguments in ["--b memo=off", "--b skip=draws:57 --tolerance 255"] {
        assert_holds(
            &sandbox.run(&format!("bisect scene.xtr {arguments}"), 0).out,
            &["No difference"],
        );
    }
}

#[test]
fn bisect_ends_while_most_of_the_frame_is_still_to_be_drawn() {
    let mut guest = Guest::new(32, 32);
    (1..400).for_each(|color| guest.clear(color, FAR));
    guest.swap();
    let sandbox = Sandbox::new();
    sandbox.write("long.xtr", guest.stream().to_trace());
    assert_holds(&sandbox.run("bisect long.xtr --b skip=draws:0", 1).out, &["Draw 0 of frame 0"]);
}

#[test]
fn bisect_lists_the_draws_that_changed_a_pixel() {
    let history = scene().json("bisect scene.xtr --pixel 12,4 --json");
    assert_eq!(column(&history, "draw"), json!([0, 0, 1, 1, 102]));
    let (red, blue) = (json!([1.0, 0.0, 0.0, 1.0]), json!([0.0, 0.0, 1.0, 1.0]));
    assert_eq!((&history[4]["before"], &history[4]["after"]), (&red, &blue));
    assert_eq!(history[3]["target"]["slot"], "depth");
}

#[test]
fn a_pixel_is_followed_into_its_band() {
    let mut guest = Guest::new(64, 64);
    guest.update(|mode: PaSuScModeCntl| mode.with_vtx_window_offset_enable(true));
    for offset in [0, -32] {
        guest.set(PaScWindowOffset::new().with_window_y_offset(offset));
        guest.fill([0, 40, 8, 8], [1.0; 4]);
        guest.fill([0, 8, 8, 8], [0.5; 4]);
    }
    guest.swap();
    let sandbox = Sandbox::new();
    sandbox.write("bands.xtr", guest.stream().to_trace());
    let history = sandbox.json("bisect bands.xtr --pixel 4,44 --json");
    assert_eq!(column(&history, "draw"), json!([0, 2]));
    assert_eq!(history[1]["target"]["rect"], json!([4, 12, 1, 1]));
}

#[test]
fn a_report_shows_each_pass() {
    let sandbox = scene();
    sandbox.run("report scene.xtr --repeat 1", 0);
    let captions = ["Draws 1-103: color0 (Rgba8 at tile 0), 128x32", "Draws 1-103: depth"];
    assert_holds(&sandbox.read("report.html"), &captions);
}

#[test]
fn a_closed_pipe_ends_them_quietly() {
    let sandbox = scene();
    for command in
        ["info packets", "info --draw 1", "disasm", "bisect --pixel 1,1", "bisect --b threads=off"]
    {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut words: Vec<_> = command.split(' ').collect();
        words.insert(1, "scene.xtr");
        assert_eq!(expect(sandbox.command(&words.join(" ")).stdout(writer), 0).err, "");
    }
}

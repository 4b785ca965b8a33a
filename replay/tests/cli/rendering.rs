//! `render`, `demo`, `settings`, and what all commands share.

use std::io;

use crate::common::*;

#[test]
fn render_saves_the_last_frame_or_the_one_asked_for() {
    let sandbox = Sandbox::with_trace();
    sandbox.run("render two.xtr -o last.png", 0);
    sandbox.run("render two.xtr -o first.png --frame 0 --set scale=2", 0);
    let (first, last) = (sandbox.picture("first.png"), sandbox.picture("last.png"));
    assert_eq!(
        (last.width, last.height, last.at(15, 15), last.at(16, 16)),
        (64, 32, GREEN, [0; 3])
    );
    assert_eq!((first.width, first.height, first.at(30, 30)), (128, 64, RED));
}

#[test]
fn render_shows_a_window_of_any_size() {
    let sandbox = Sandbox::with_trace();
    sandbox.run("render two.xtr -o tall.png --size 128x128 --set present_filter=fsr", 0);
    let tall = sandbox.picture("tall.png");
    assert_eq!((tall.width, tall.height), (128, 128));
    assert_eq!([tall.at(8, 31), tall.at(8, 32), tall.at(40, 40)], [[0; 3], GREEN, [0; 3]]);
    for (size, cause) in [("128", "WIDTHxHEIGHT"), ("0x8", "WIDTHxHEIGHT"), ("8x99999", "8x99999")]
    {
        let printed = sandbox.run(&format!("render two.xtr -o a.png --size {size}"), 2);
        assert_holds(&printed.err, &[cause]);
    }
}

#[test]
fn bad_input_gets_one_line_and_leaves_files_alone() {
    let sandbox = Sandbox::with_trace();
    sandbox.write("empty.xtr", "");
    sandbox.write("old.png", "an older picture");
    for (arguments, cause) in [
        ("missing.xtr", "missing.xtr"),
        ("empty.xtr", "empty"),
        ("two.xtr --frame 2", "the last is 1"),
        ("two.xtr --set sacle=2", "did you mean \"scale\""),
    ] {
        let printed = sandbox.run(&format!("render -o old.png --csv new.csv {arguments}"), 2);
        assert_eq!((printed.out.as_str(), printed.err.lines().count()), ("", 1), "{printed:?}");
        assert_holds(&printed.err, &[cause]);
    }
    assert_eq!(sandbox.read("old.png"), "an older picture");
    assert!(!sandbox.path("new.csv").exists());
    assert_holds(&sandbox.run("render two.xtr -o nowhere/a.png", 2).err, &["nowhere/a.png"]);
    assert_holds(&sandbox.run("render two.xtr -o a.png --csv nowhere/a.csv", 2).err, &["a.csv"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_machine_without_a_driver_is_told_what_to_install() {
    let sandbox = Sandbox::with_trace();
    let mut command = sandbox.command("render two.xtr -o a.png");
    for variable in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"] {
        command.env(variable, sandbox.path("no-driver.json"));
    }
    assert_holds(&expect(&mut command, 3).err, &["mesa-vulkan-drivers"]);
}

#[test]
fn the_demo_draws_a_sunset_that_moves() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run("demo -o second.png --frames 2 --save-trace demo.xtr", 0);
    assert!(!printed.err.contains("warning"), "{printed:?}");
    sandbox.run("render demo.xtr --frame 0 -o first.png", 0);
    let (first, second) = (sandbox.picture("first.png"), sandbox.picture("second.png"));
    let ([sun_red, _, sun_blue], [lake_red, _, lake_blue]) =
        (first.at(1030, 240), first.at(60, 700));
    assert_eq!((first.width, first.height), (1280, 720));
    assert!(sun_red > 220 && sun_red > sun_blue, "the sky is warm around the sun");
    assert!(lake_red < 100 && lake_blue > lake_red, "the lake is dark and blue away from it");
    assert!(first.pixels != second.pixels);
}

#[test]
fn settings_lists_values_defaults_and_meanings() {
    let sandbox = Sandbox::new();
    assert_holds(
        &sandbox.run("settings", 0).out,
        &["memo=on|off|verify", "scale=1..4  (default 1)"],
    );
    let manual = include_str!("../../../docs/settings.md");
    for setting in sandbox.json("settings --json").as_array().unwrap() {
        let key = setting["key"].as_str().unwrap();
        assert!(manual.contains(&format!("| `{key}` |")), "docs/settings.md lacks {key}");
    }
}

#[test]
fn a_closed_pipe_ends_the_tool_quietly() {
    let sandbox = Sandbox::with_trace();
    for arguments in ["settings", "bench two.xtr --repeat 1 --json"] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        assert_eq!(expect(sandbox.command(arguments).stdout(writer), 0).err, "");
    }
}

#[test]
fn an_output_that_would_lose_a_file_is_refused_before_any_work() {
    let sandbox = Sandbox::with_trace();
    sandbox.write("old.csv", "old");
    for (arguments, cause) in [
        ("render two.xtr -o ./two.xtr", "already reads or writes"),
        ("bench two.xtr --csv two.xtr", "already reads or writes"),
        ("report old.csv -o old.csv", "already reads or writes"),
        ("render two.xtr -o missing/a.png --csv old.csv", "missing/a.png"),
        ("demo -o old.csv --save-trace missing/a.xtr", "missing/a.xtr"),
    ] {
        assert_holds(&sandbox.run(arguments, 2).err, &[cause]);
    }
    assert_eq!(sandbox.read("old.csv"), "old");
    assert_eq!(std::fs::read(sandbox.path("two.xtr")).unwrap(), squares(&[RED, GREEN]));
}

#[test]
fn a_closed_pipe_hides_no_failure_and_loses_no_report() {
    let sandbox = Sandbox::with_trace();
    sandbox.write("without-a-picture.xtr", squares(&[RED]));
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    expect(sandbox.command("test . --junit r.xml --out out").stdout(writer), 1);
    assert_holds(&sandbox.read("r.xml"), &["failures=\"2\""]);
}

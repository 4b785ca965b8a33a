//! `test`.

use std::fs;

use crate::common::*;

/// A corpus in which `shapes/wrong` draws a green square where its picture has a red one.
fn corpus() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("corpus/tolerances.toml", "[default]\nlevel = 4\nshare = 0.001\n");
    sandbox.write("corpus/refused/text.xtr", "not a trace");
    sandbox.write("corpus/shapes/right.xtr", squares(&[RED]));
    sandbox.write("corpus/shapes/wrong.xtr", squares(&[GREEN]));
    sandbox.run("render corpus/shapes/right.xtr -o corpus/shapes/right.png", 0);
    let picture = fs::read(sandbox.path("corpus/shapes/right.png")).unwrap();
    sandbox.write("corpus/shapes/wrong.png", picture);
    sandbox
}

#[test]
fn a_failure_is_printed_saved_and_reported() {
    let sandbox = corpus();
    let printed = sandbox.run("test corpus --out out --junit r.xml --html r.html --jobs 2", 1);
    assert_holds(&printed.out, &["ok   refused/text", "ok   shapes/right", "2 passed, 1 failed"]);
    assert_holds(&printed.out, &["FAIL shapes/wrong  12.500% off by more than 4"]);

    let difference = sandbox.picture("out/shapes/wrong.difference.png");
    assert_eq!((difference.at(0, 0), difference.at(40, 0)), ([255, 255, 0], [0; 3]));
    assert_eq!(sandbox.picture("out/shapes/wrong.result.png").at(0, 0), GREEN);
    assert_eq!(fs::read_dir(sandbox.path("out/shapes")).unwrap().count(), 2);
    assert_holds(
        &sandbox.read("r.xml"),
        &[r#"tests="3" failures="1""#, r#"<failure message="12.5"#],
    );
    assert_eq!(sandbox.read("r.html").matches("<img").count(), 6);
}

#[test]
fn tolerances_come_from_above_and_known_differences_are_masked() {
    let sandbox = corpus();
    let known = |size| {
        let entry = format!("case = 'shapes/wrong', rectangles = [[0, 0, {size}, 16]]");
        format!("version = 1\ndifference = [{{ {entry}, evidence = 'It is green.' }}]")
    };
    sandbox.write("half.toml", known(8));
    sandbox.write("whole.toml", known(16));
    sandbox.run("test corpus/shapes --out out --known half.toml", 1);
    assert_holds(&sandbox.run("test corpus/shapes --known whole.toml", 0).out, &["It is green."]);

    sandbox.write("corpus/tolerances.toml", "['shapes/wrong']\nlevel = 0\nshare = 0.125\n");
    sandbox.run("test corpus/shapes", 0);
    sandbox.write("corpus/tolerances.toml", "[default]\nlevel = 300\n");
    assert_holds(&sandbox.run("test corpus/shapes", 2).err, &["tolerances.toml: line 2"]);
}

#[test]
fn filters_and_shards_choose_cases() {
    let sandbox = corpus();
    assert_holds(&sandbox.run("test corpus --filter right --set scale=2", 0).out, &["1 passed"]);
    assert_holds(&sandbox.run("test corpus --shard 2/2", 0).out, &["shapes/right", "1 passed"]);
    assert_holds(&sandbox.run("test corpus --filter nothing", 2).err, &["no case matches"]);
    assert_holds(&sandbox.run("test corpus --shard 0/2", 2).err, &["K from 1 to N"]);
}

#[test]
fn other_settings_must_give_the_same_bits() {
    let sandbox = corpus();
    sandbox.run("test corpus --filter right --same-with memo=off", 0);
    let printed = sandbox.run("test corpus --filter right --out out --same-with skip=draws:1", 1);
    assert_holds(&printed.out, &["with skip=draws:1, the picture is not the same"]);
}

#[test]
fn nothing_passes_for_want_of_a_picture() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus/refused/fine.xtr", squares(&[RED]));
    sandbox.write("corpus/alone.xtr", squares(&[RED]));
    let printed = sandbox.run("test corpus --out out", 1);
    assert_holds(&printed.out, &["must be refused", "alone.png", "0 passed, 2 failed"]);
    assert_holds(&sandbox.run("test out", 2).err, &["no .xtr"]);
}

#[test]
fn a_picture_that_cannot_be_saved_costs_no_report() {
    let sandbox = corpus();
    sandbox.write("out/shapes", "a file where the folder would go");
    let printed = sandbox.run("test corpus --out out --junit r.xml", 1);
    assert_holds(&printed.out, &["result: not saved: out", "2 passed, 1 failed"]);
    assert_holds(&sandbox.read("r.xml"), &[r#"tests="3" failures="1""#, "not saved"]);
}

#[test]
fn without_pictures_a_case_is_judged_by_its_end_and_its_warnings() {
    let sandbox = corpus();
    let mut guest = Guest::new(8, 8);
    guest.command(Opcode::DrawIndx, &[0]);
    guest.present();
    sandbox.write("corpus/faulty.xtr", guest.stream().to_trace());
    let printed = sandbox.run("test corpus --no-pictures", 0);
    assert_holds(&printed.out, &["ok   shapes/wrong  ran to its end", "4 passed"]);
    let printed = sandbox.run("test corpus --no-pictures --deny-warnings", 1);
    assert_holds(&printed.out, &["FAIL faulty        warning: skipped a", "3 passed, 1 failed"]);
    sandbox.run("test corpus --no-pictures --deny-warnings --may-warn fault", 0);

    sandbox.write("corpus/shapes/damaged.xtr", "not a trace");
    assert_holds(&sandbox.run("test corpus --no-pictures", 1).out, &["FAIL shapes/damaged"]);
}

#[test]
fn a_manifest_gives_cases_their_settings_and_skips_unfinished_ones() {
    let sandbox = corpus();
    let manifest = |entries: &str| {
        sandbox.write("corpus/cases.toml", format!("version = 1\n[cases]\n{entries}"))
    };
    manifest("'shapes/wrong' = { unfinished = 'It is green.' }");
    let printed = sandbox.run("test corpus --junit r.xml", 0);
    assert_holds(
        &printed.out,
        &["skip shapes/wrong  unfinished: It is green.", "0 failed, 1 skipped"],
    );
    assert_holds(&sandbox.read("r.xml"), &[r#"skipped="1""#, "<skipped message"]);
    sandbox.run("test corpus --unfinished --out out", 1);

    manifest("'shapes/wrong' = { set = ['edram=interlock', 'without=pixel_interlock'] }");
    let printed = sandbox.run("test corpus", 0);
    assert_holds(
        &printed.out,
        &["skip shapes/wrong  edram=interlock needs", "0 failed, 1 skipped"],
    );

    manifest("shapes = { set = ['skip=draws:1'] }");
    sandbox.run("test corpus --filter right --out out", 1);
    sandbox.write("other.toml", "version = 1");
    sandbox.run("test corpus --filter right --manifest other.toml", 0);
    manifest("shapes = { set = ['scale'] }");
    assert_holds(&sandbox.run("test corpus", 2).err, &["cases.toml: line 3", "KEY=VALUE"]);
}

#[test]
fn a_checkup_is_one_page_with_the_device_the_failures_and_the_times() {
    let sandbox = corpus();
    sandbox.write("more/tolerances.toml", "");
    sandbox.write("more/bench/square.xtr", squares(&[RED]));
    sandbox
        .write("more/bench/square.png", fs::read(sandbox.path("corpus/shapes/right.png")).unwrap());
    let printed = sandbox.run("checkup . --seconds 0 --set without=stencil_export", 1);
    assert_holds(&printed.out, &["Driver: ", "3 passed, 1 failed"]);

    let page = sandbox.read("checkup.html");
    let device = sandbox.json("bench more/bench/square.xtr --repeat 1 --json")["device"].clone();
    assert_holds(&page, &[device.as_str().unwrap(), ", Vulkan 1.", "GPU ms a frame"]);
    assert_holds(&page, &["<td>bench/square</td><td>1</td><td>3</td>", "12.500% off"]);
    assert_eq!(["stencil_export", "<img"].map(|text| page.matches(text).count()), [2, 3]);
    assert_holds(&sandbox.run("checkup nowhere", 2).err, &["nowhere"]);
}

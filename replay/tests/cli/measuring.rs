//! `bench`, `--csv`, `ab` and `report`.

use std::process::Command;

use crate::common::*;

/// Stored results of the first version, which later ones must still read.
const FRAMES_SAMPLE: &str = include_str!("samples/in-run.csv");
const VERDICT_SAMPLE: &str = include_str!("samples/ab.json");

fn column(csv: &str, name: &str) -> Vec<u64> {
    let mut rows = csv.lines().map(|line| line.split(','));
    let place = rows.next().unwrap().position(|cell| cell == name).unwrap();
    rows.map(|mut row| row.nth(place).unwrap().parse().unwrap()).collect()
}

#[test]
fn bench_gives_its_figures_its_rows_and_its_picture() {
    let sandbox = Sandbox::with_trace();
    let figures = sandbox.json("bench two.xtr --repeat 3 --json --csv f.csv -o last.png");
    let ns = |thread: &str| figures["ns_per_draw"][thread].as_f64().unwrap();
    assert_eq!(figures["draws_per_frame"], 3.0);
    assert_eq!(figures["pipelines_built_on_command_threads"], 0);
    for key in ["renderings_per_frame", "barriers_per_frame", "pipelines_built"] {
        assert!(figures[key].as_f64().unwrap() > 0.0, "{key}");
    }
    assert_eq!(ns("total"), ns("decoder") + ns("recorder") + ns("submitter"));
    assert_eq!(sandbox.picture("last.png").at(0, 0), GREEN);

    let csv = sandbox.read("f.csv");
    assert_eq!(column(&csv, "draws"), [3; 6]);
    for name in csv.lines().next().unwrap().split(',') {
        let memo = name.strip_prefix("memo_").and_then(|rest| rest.rsplit_once('_'));
        let entry = format!("`{}`", memo.map_or(name, |(memo, _)| memo));
        assert!(include_str!("../../../docs/csv.md").contains(&entry), "docs/csv.md lacks {entry}");
    }
}

#[test]
fn ab_compares_times_and_pictures_of_settings_and_of_builds() {
    let sandbox = Sandbox::with_trace();
    let mut command = sandbox.command("ab two.xtr --pairs 6 --repeat 1 --json --csv both.csv");
    command.args(["--a", "memo=on", "--b", "skip=draws:1", "--b-build", BINARY]);
    let verdict: serde_json::Value = serde_json::from_str(&expect(&mut command, 0).out).unwrap();
    assert_eq!((&verdict["a"], &verdict["pairs"]), (&"memo=on".into(), &6.into()));
    assert_eq!(verdict["pictures"]["share"], 0.125);
    assert_eq!(verdict["times"][5]["name"], "total_cpu");
    assert_eq!(column(&sandbox.read("both.csv"), "ab_side")[..8], [1, 1, 2, 2, 2, 2, 1, 1]);

    assert_holds(&sandbox.run("ab two.xtr --a memo=on --b memo=of", 2).err, &["did you mean"]);
    assert_holds(&sandbox.run("ab gone.xtr --a memo=on --b memo=off", 2).err, &["gone.xtr"]);
}

#[test]
fn an_in_run_ab_flips_settings_and_is_analysed() {
    let sandbox = Sandbox::with_trace();
    assert_holds(
        &sandbox.run("bench two.xtr --flip memo=off --flip-every 3", 2).err,
        &["at least 4"],
    );
    sandbox.run("bench two.xtr --repeat 40 --csv f.csv --flip skip=draws:1 --flip-every 10", 0);
    let csv = sandbox.read("f.csv");
    let frames = column(&csv, "ab_side").into_iter().zip(column(&csv, "skipped_draws"));
    let mut marked: Vec<_> = frames.filter(|&(side, _)| side != 0).collect();
    marked.dedup();
    assert_eq!(marked, [(1, 0), (2, 1)].repeat(4));
    assert_holds(&sandbox.run("ab f.csv", 0).out, &["7 pairs"]);
    assert_holds(&sandbox.run("bench two.xtr --flip scale=2", 2).err, &["scale"]);
}

#[test]
fn ab_says_where_it_found_no_difference() {
    let sandbox = Sandbox::new();
    sandbox.write("f.csv", FRAMES_SAMPLE);
    let printed = sandbox.run("ab f.csv", 0).out;
    let row = |name| printed.lines().find(|line| line.starts_with(name)).unwrap();
    assert_holds(row("recorder_cpu"), &["+1.000", "B takes 50.0% more"]);
    assert_holds(row("decoder_cpu"), &["no difference found"]);
}

#[test]
fn report_reads_a_trace_csvs_and_an_ab_result() {
    let sandbox = Sandbox::with_trace();
    sandbox.run("report two.xtr -o trace.html --repeat 2 --csv now.csv", 0);
    assert_holds(&sandbox.read("trace.html"), &["<svg", "Memo hit rates", "data:image/png"]);

    sandbox.write("old.csv", FRAMES_SAMPLE.replace(',', ";").replace("memo_pipeline", "memo_<i>"));
    sandbox.run("report old.csv now.csv -o both.html", 0);
    assert_holds(
        &sandbox.read("both.html"),
        &["A recorder", "B recorder", "&lt;i&gt;</td><td>75.0"],
    );

    sandbox.write("ab.json", VERDICT_SAMPLE);
    sandbox.run("report ab.json -o ab.html", 0);
    assert_holds(&sandbox.read("ab.html"), &["<svg", "B takes 50.0% more"]);

    sandbox.write("other.csv", "name,age\n");
    assert_holds(&sandbox.run("report other.csv -o none.html", 2).err, &["other.csv", "frame_ns"]);
    assert!(!sandbox.path("none.html").exists());
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_draws_the_report_from_its_one_file() {
    const INSPECT: &str = "<script>onload = () => {
        const plots = [...document.querySelectorAll('svg')].filter(s => s.getBBox().width > 500);
        const broken = [...document.images].filter(image => !image.naturalWidth);
        const fetched = performance.getEntriesByType('resource');
        document.title = `${plots.length} plots, ${broken.length} broken, ${fetched.length} fetched`;
    }</script></body>";
    let sandbox = Sandbox::with_trace();
    sandbox.run("report two.xtr -o page.html", 0);
    sandbox.write("page.html", sandbox.read("page.html").replace("</body>", INSPECT));
    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-sync", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--disable-component-update"]);
    browser.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    browser.env_remove("LD_LIBRARY_PATH").arg(sandbox.path("page.html"));
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&sandbox.path("").metadata().unwrap()) == 0 {
        // Chromium refuses to start its sandbox as root.
        browser.arg("--no-sandbox");
    }
    assert_holds(&expect(&mut browser, 0).out, &["<title>2 plots, 0 broken, 0 fetched</title>"]);
}

//! `checkup`: every case and every benchmark on this machine's GPU, as one page for a report.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use maud::{Markup, html};
use walkdir::WalkDir;
use xenos_recorder::{Backend, FrameStats, Trace};

use super::cases::{self, Case};
use super::judge::{Figures, Judge, Outcome};
use super::rules::Rules;
use super::{judge_all, summary, verdict};
use crate::failure::{Failure, Result};
use crate::session::{RenderArgs, Session, Setup};
use crate::{html, output};

#[derive(clap::Args)]
pub struct Args {
    /// The project's `cases` folder, or any other with traces and their pictures
    dir: PathBuf,
    /// Where to save the page
    #[arg(short, long, value_name = "FILE.html", default_value = "checkup.html")]
    output: PathBuf,
    /// How long to time each benchmark
    #[arg(long, value_name = "N", default_value_t = 3)]
    seconds: u16,
    #[command(flatten)]
    render: RenderArgs,
}

/// A benchmark's name, and its timed frames or why it has none.
type Timing = (String, Result<Vec<FrameStats>>);

pub fn run(args: Args) -> Result {
    if args.render.csv.is_some() {
        return Err(Failure::Input("checkup writes no CSV; `bench --csv` does".into()));
    }
    output::check_paths(&[], [Some(&args.output)])?;
    let (setup, suites) = (args.render.setup()?, suites(&args.dir)?);
    let machine = describe_machine(&args, &setup)?;
    for (name, value) in &machine {
        output::even_if_unread(output::say(format!("{name}: {value}")))?;
    }

    let (mut outcomes, mut benchmarks) = (Vec::new(), Vec::new());
    for (rules, cases) in suites {
        let judge = Judge { figures: Figures::OfFailures, ..Judge::new(rules, setup.clone()) };
        outcomes.extend(judge_all(&judge, &cases, 1, true)?);
        let is_benchmark =
            |case: &Case| case.trace.parent().is_some_and(|it| it.ends_with("bench"));
        benchmarks.extend(cases.into_iter().filter(is_benchmark));
    }
    // A driver may crash in a benchmark, so the page is saved before them too.
    output::write_file(&args.output, page(&machine, &outcomes, &[]))?;
    let duration = Duration::from_secs(args.seconds.into());
    let timings: Vec<_> = benchmarks
        .into_iter()
        .map(|case| (case.name, time(&setup, &case.trace, duration)))
        .collect();
    output::write_file(&args.output, page(&machine, &outcomes, &timings))?;
    for (name, frames) in &timings {
        if let Err(cause) = frames {
            output::note(format!("{name} was not timed: {cause}"));
        }
    }
    output::note(format!("saved {}", args.output.display()));
    verdict(&outcomes)?;
    timings.into_iter().try_for_each(|(_, frames)| frames.map(drop))
}

/// Each folder that has a `tolerances.toml` of its own, or else `dir` itself, with its cases.
fn suites(dir: &Path) -> Result<Vec<(Rules, Vec<Case>)>> {
    let folder = dir.canonicalize().map_err(|error| Failure::file(dir, error))?;
    let inside = WalkDir::new(&folder).min_depth(1).max_depth(1).sort_by_file_name();
    let mut roots: Vec<_> = inside.into_iter().flatten().map(|entry| entry.into_path()).collect();
    roots.retain(|root| root.join("tolerances.toml").is_file());
    if roots.is_empty() || folder.join("tolerances.toml").is_file() {
        roots = vec![folder];
    }
    let suite = |root: &PathBuf| {
        let rules = Rules::load(root, None, None)?;
        let cases = cases::find(root, &rules.root)?;
        Ok((rules, cases))
    };
    roots.iter().map(suite).collect()
}

fn describe_machine(args: &Args, setup: &Setup) -> Result<Vec<(&'static str, String)>> {
    let mut facts =
        Backend::headless(&setup.settings, &setup.options, Arc::new(()))?.describe_device();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    facts.push(("System", format!("{OS} on {ARCH}, {threads} threads")));
    let build = if cfg!(debug_assertions) { ", a debug build, which is slow" } else { "" };
    facts.push(("xenos-replay", format!("{}{build}", env!("CARGO_PKG_VERSION"))));
    let mut settings: Vec<_> = args.render.set.iter().map(ToString::to_string).collect();
    settings.extend(setup.options.validate.then(|| "--validate".into()));
    facts.push((
        "Settings",
        if settings.is_empty() { "the defaults".into() } else { settings.join(" ") },
    ));
    Ok(facts)
}

/// Replays for a time and not for a count, since Windows measures a thread in ticks of 16 ms.
fn time(setup: &Setup, path: &Path, duration: Duration) -> Result<Vec<FrameStats>> {
    output::note(format!("timing {}", path.display()));
    let trace = Trace::open(path)?;
    let session = Session::new(setup, &trace)?;
    session.time(&trace, 0)?;
    let (start, mut frames) = (Instant::now(), Vec::new());
    while frames.is_empty() || start.elapsed() < duration {
        session.backend.repeat(&trace)?;
        frames.extend(session.finish()?);
    }
    session.close().map(|()| frames)
}

fn page(machine: &[(&str, String)], outcomes: &[Outcome], timings: &[Timing]) -> String {
    let body = html! {
        table { @for (name, value) in machine { tr { th { (name) } td.note.words { (value) } } } }
        @if !timings.is_empty() { (benchmarks(timings)) }
        @for outcome in outcomes.iter().filter(|it| it.has_failed()) { (summary::section(outcome)) }
        h2 { "Every case" }
        table {
            @for outcome in outcomes {
                tr {
                    td { (outcome.name) }
                    td class={ "words " (outcome.status.word()) } { (outcome.status.word()) }
                    td.note.words { (outcome.verdict) }
                }
            }
        }
    };
    html::page(&format!("xenos-vk checkup: {}", summary::totals(outcomes)), body)
}

fn benchmarks(timings: &[Timing]) -> Markup {
    let headings = [
        "trace",
        "frames",
        "draws a frame",
        "ms a frame",
        "GPU ms a frame",
        "CPU ns a draw",
        "decoder",
        "recorder",
        "submitter",
    ];
    html! {
        h2 { "Benchmarks" }
        p.note { "Means of the timed frames. A GPU time of 0 means that the device has no timestamps." }
        table {
            tr { @for heading in headings { th { (heading) } } }
            @for (name, frames) in timings {
                tr {
                    td { (name) }
                    @match frames {
                        Ok(frames) => { @for mean in means(frames) { td { (mean) } } }
                        Err(failure) => { td.note.words.failed colspan="8" { (failure) } }
                    }
                }
            }
        }
    }
}

fn means(frames: &[FrameStats]) -> Vec<String> {
    let sum = |count: fn(&FrameStats) -> u64| frames.iter().map(count).sum::<u64>() as f64;
    let (count, draws) = (frames.len() as f64, sum(|it| it.draws));
    let threads =
        [sum(|it| it.decoder_cpu_ns), sum(|it| it.recorder_cpu_ns), sum(|it| it.submitter_cpu_ns)];
    let mut cells = vec![count.to_string(), format!("{:.0}", draws / count)];
    cells.extend(
        [sum(|it| it.frame_ns), sum(|it| it.gpu_ns)].map(|ns| format!("{:.2}", ns / count / 1e6)),
    );
    let cpu = [threads.iter().sum()].into_iter().chain(threads);
    cells.extend(cpu.map(|ns: f64| format!("{:.0}", ns / draws.max(1.0))));
    cells
}

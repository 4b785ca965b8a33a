//! `test`: every trace of a folder against its picture.

mod cases;
pub mod checkup;
mod compare;
mod judge;
mod manifest;
mod rules;
mod summary;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{env, thread};

use cases::{Case, Shard};
use judge::{Figures, Judge, Outcome, Status};
use rules::Rules;

use crate::failure::{Failure, Result};
use crate::output;
use crate::session::{RenderArgs, Setting};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of traces, each beside its picture; those below it count too
    dir: PathBuf,
    /// Run only the cases whose names hold this text (repeatable)
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Run only the Kth of every N cases
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Render each case again with this setting, and require the same bits (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    same_with: Vec<Setting>,
    /// Compare no pictures, for a driver that draws nothing: a case passes if it runs to its end
    #[arg(long, conflicts_with_all = ["same_with", "known"])]
    no_pictures: bool,
    /// Fail a case that gives a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Allow warnings all the same in the cases whose names hold this text (repeatable)
    #[arg(long, value_name = "TEXT", requires = "deny_warnings")]
    may_warn: Vec<String>,
    /// How many cases to run at a time
    #[arg(short, long, value_name = "N", default_value = "1", conflicts_with = "csv")]
    jobs: NonZeroUsize,
    /// Where to save the pictures of failures [default: a new temporary folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A file of known differences, in place of the built-in one
    #[arg(long, value_name = "FILE.toml")]
    known: Option<PathBuf>,
    /// A file of the cases' own settings, in place of the `cases.toml` beside `tolerances.toml`
    #[arg(long, value_name = "FILE.toml")]
    manifest: Option<PathBuf>,
    /// Also run the cases that it calls unfinished
    #[arg(long)]
    unfinished: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE.xml")]
    junit: Option<PathBuf>,
    /// Write a page of each reference, result and difference
    #[arg(long, value_name = "FILE.html")]
    html: Option<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: Args) -> Result {
    let inputs: Vec<&Path> = args.known.iter().chain(&args.manifest).map(|path| &**path).collect();
    let files = [args.junit.as_deref(), args.html.as_deref(), args.render.csv.as_deref()];
    output::check_paths(&inputs, files)?;
    let folder = args.dir.canonicalize().map_err(|error| Failure::file(&args.dir, error))?;
    let rules = Rules::load(&folder, args.known.as_deref(), args.manifest.as_deref())?;
    let cases = chosen(&args, &folder, &rules)?;
    let setup = args.render.setup()?;
    setup.with(&args.same_with)?;
    let out = args
        .out
        .clone()
        .unwrap_or_else(|| env::temp_dir().join(format!("xenos-replay-{:08x}", fastrand::u32(..))));
    let judge = Judge {
        variants: args.same_with.clone(),
        runs_unfinished: args.unfinished,
        compares_pictures: !args.no_pictures,
        may_warn: args.deny_warnings.then(|| args.may_warn.clone()),
        out: Some(out),
        figures: if args.html.is_some() { Figures::All } else { Figures::None },
        ..Judge::new(rules, setup)
    };

    let writes_reports = args.junit.is_some() || args.html.is_some();
    let outcomes = judge_all(&judge, &cases, args.jobs.get(), writes_reports)?;
    // One report that cannot be written does not cost the other.
    let junit =
        args.junit.iter().try_for_each(|to| output::write_file(to, summary::junit(&outcomes)));
    let html = args.html.iter().try_for_each(|to| output::write_file(to, summary::html(&outcomes)));
    junit.and(html)?;
    verdict(&outcomes)
}

/// Prints the totals, and fails if any case did.
fn verdict(outcomes: &[Outcome]) -> Result {
    output::even_if_unread(output::say(summary::totals(outcomes)))?;
    let failed = outcomes.iter().filter(|outcome| outcome.has_failed()).count();
    let cause = format!("{failed} of {} failed", outcomes.len());
    match failed {
        0 => Ok(()),
        _ if outcomes.iter().any(|outcome| outcome.vulkan_failed) => Err(Failure::Vulkan(cause)),
        _ => Err(Failure::Check(cause)),
    }
}

fn chosen(args: &Args, folder: &Path, rules: &Rules) -> Result<Vec<Case>> {
    let mut cases = cases::find(folder, &rules.root)?;
    let wanted = |name: &str| args.filter.iter().any(|text| name.contains(text));
    cases.retain(|case| args.filter.is_empty() || wanted(&case.name));
    if cases.is_empty() {
        return Err(Failure::file(&args.dir, "no case matches the filter"));
    }
    Ok(if let Some(shard) = args.shard { shard.take(cases) } else { cases })
}

/// Prints each outcome as it comes, and returns them all in the order of their names. It stops
/// when nobody reads, unless it `must_finish`.
fn judge_all(
    judge: &Judge,
    cases: &[Case],
    jobs: usize,
    must_finish: bool,
) -> Result<Vec<Outcome>> {
    let (bar, next) = (output::progress("cases", cases.len()), &AtomicUsize::new(0));
    let width = cases.iter().map(|case| case.name.len()).max().unwrap_or(0);
    let mut outcomes = Vec::new();
    thread::scope(|scope| -> Result {
        let (sender, receiver) = mpsc::sync_channel(0);
        for sender in vec![sender; jobs.min(cases.len())] {
            scope.spawn(move || {
                while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed))
                    && sender.send(judge.judge(case)).is_ok()
                {}
            });
        }
        for outcome in receiver {
            let outcome = outcome?;
            let said = say(&outcome, width);
            outcomes.push(outcome);
            if matches!(said, Err(Failure::ClosedPipe)) && !must_finish {
                break;
            }
            output::even_if_unread(said)?;
            bar.inc(1);
        }
        Ok(())
    })?;
    outcomes.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(outcomes)
}

fn say(outcome: &Outcome, width: usize) -> Result {
    let word = match outcome.status {
        Status::Failed => "FAIL",
        Status::Skipped => "skip",
        Status::Passed => "ok",
    };
    output::say(format!("{word:<5}{:<width$}  {}", outcome.name, outcome.verdict))?;
    outcome.notes.iter().try_for_each(|note| output::say(format!("       {note}")))?;
    outcome.warnings.iter().for_each(|text| output::note(format!("       {text}")));
    Ok(())
}

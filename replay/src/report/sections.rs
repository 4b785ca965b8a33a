//! The parts of a report on one run's frames, or on two side by side.

use maud::{Markup, html};
use xenos_recorder::{Column, FrameStats};

use super::plot::{self, Series};
use crate::ab::analysis::{TIMES, Time, Verdict};
use crate::failure::Result;
use crate::frames::Frames;
use crate::statistics::{mean, percentile};

const THREADS: [&str; 3] = ["decoder", "recorder", "submitter"];

/// Columns that belong together: their heading, what their values mean, and their prefix.
const TALLIES: [(&str, &str, &str); 3] = [
    ("Why renderings ended", "Times a frame.", "renderings_"),
    ("Why barriers were needed", "Times a frame.", "barriers_"),
    ("What changed between draws", "Draws a frame that change this.", "draws_changing_"),
];

/// A row's name, and its value in each run that has one.
type Row = (String, Vec<Option<f64>>);

pub fn of_frames(runs: &[Frames]) -> Result<Markup> {
    Ok(html! {
        @if let [a, b] = runs { p { "A: " (a.source()) br; "B: " (b.source()) } }
        h2 { "Frame time" }
        (plot::times("frame", &series(runs, &["frame", "gpu"], "_ns")?))
        (percentiles(runs)?)
        h2 { "Time by thread" }
        (plot::times("frame", &series(runs, &THREADS, "_cpu_ns")?))
        (bars(runs, "Mean ms a frame.", &thread_times(runs)?, 3))
        h2 { "Memo hit rates" }
        (bars(runs, "Percent of look-ups.", &hit_rates(runs)?, 1))
        @for (heading, unit, prefix) in TALLIES {
            h2 { (heading) }
            (bars(runs, unit, &tally(runs, prefix)?, 1))
        }
        h2 { "Work and memory" }
        (counts(runs)?)
    })
}

pub fn of_verdict(verdict: &Verdict) -> Markup {
    let align = |place| (place == Time::HEADINGS.len() - 1).then_some("words");
    html! {
        p { "A: " (verdict.a) br; "B: " (verdict.b) }
        h2 { "Over " (verdict.pairs) " pairs of runs" }
        table {
            tr { @for heading in Time::HEADINGS { th { (heading) } } }
            @for time in &verdict.times {
                tr { @for (n, cell) in time.cells().iter().enumerate() { td class=[align(n)] { (cell) } } }
            }
        }
        @if let Some(pictures) = &verdict.pictures { p { "The pictures: " (pictures.summary) } }
        @for Time { name, a, b, .. } in &verdict.times {
            h2 { (name) ": the mean frame of each run" }
            (plot::times("pair", &[("A".into(), a.runs_ns.clone()), ("B".into(), b.runs_ns.clone())]))
        }
    }
}

/// Each run with what tells it from the other, if there are two.
fn labelled(runs: &[Frames]) -> impl Iterator<Item = (&Frames, &'static str)> {
    runs.iter().zip(if runs.len() == 1 { ["", ""] } else { ["A ", "B "] })
}

fn series(runs: &[Frames], names: &[&str], suffix: &str) -> Result<Vec<Series>> {
    let each = names.iter().flat_map(|name| labelled(runs).map(move |run| (name, run)));
    each.map(|(name, (run, side))| {
        Ok((format!("{side}{name}"), run.column(&format!("{name}{suffix}"))?))
    })
    .collect()
}

fn percentiles(runs: &[Frames]) -> Result<Markup> {
    Ok(html! { table {
        tr { @for heading in ["ms a frame", "frames", "median", "p95", "p99", "worst"] { th { (heading) } } }
        @for (name, columns) in TIMES { @for (run, side) in labelled(runs) {
            @let values = run.sum(columns)?;
            tr {
                td { (side) (name) }
                td { (values.len()) }
                @for percent in [50.0, 95.0, 99.0, 100.0] {
                    td { (format!("{:.3}", percentile(&values, percent) / 1e6)) }
                }
            }
        } }
    } })
}

/// The columns of any run, in the order in which they first come.
fn columns(runs: &[Frames]) -> Vec<&str> {
    let mut names = Vec::new();
    for name in runs.iter().flat_map(Frames::header) {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    names
}

/// A column's mean in each run that has it.
fn means(runs: &[Frames], column: &str) -> Result<Vec<Option<f64>>> {
    let has_it = |run: &Frames| run.header().iter().any(|name| name == column);
    runs.iter().map(|run| has_it(run).then(|| Ok(mean(&run.column(column)?))).transpose()).collect()
}

fn thread_times(runs: &[Frames]) -> Result<Vec<Row>> {
    let names = THREADS.iter().flat_map(|thread| ["cpu", "wait"].map(|t| format!("{thread}_{t}")));
    let row = |name: String| {
        let means = means(runs, &format!("{name}_ns"))?;
        Ok((name, means.into_iter().map(|ns| ns.map(|ns| ns / 1e6)).collect()))
    };
    names.map(row).collect()
}

fn hit_rates(runs: &[Frames]) -> Result<Vec<Row>> {
    let rate = |(hits, misses): (Option<f64>, Option<f64>)| {
        Some(100.0 * hits? / (hits? + misses?)).filter(|rate| rate.is_finite())
    };
    let row = |memo: &str| {
        let [hits, misses] = ["hits", "misses"].map(|n| means(runs, &format!("memo_{memo}_{n}")));
        Ok((memo.into(), hits?.into_iter().zip(misses?).map(rate).collect()))
    };
    let columns = columns(runs).into_iter();
    columns.filter_map(|name| name.strip_prefix("memo_")?.strip_suffix("_hits")).map(row).collect()
}

/// The columns with a prefix that counted anything, the largest first.
fn tally(runs: &[Frames], prefix: &str) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for name in columns(runs).into_iter().filter_map(|column| column.strip_prefix(prefix)) {
        rows.push((name.to_owned(), means(runs, &format!("{prefix}{name}"))?));
    }
    rows.retain(|row| largest(row) > 0.0);
    rows.sort_by(|a, b| largest(b).total_cmp(&largest(a)));
    Ok(rows)
}

fn largest((_, values): &Row) -> f64 {
    values.iter().flatten().copied().fold(0.0, f64::max)
}

fn bars(runs: &[Frames], unit: &str, rows: &[Row], decimals: usize) -> Markup {
    let longest = rows.iter().map(largest).fold(0.0, f64::max);
    html! {
        p.note { @if rows.is_empty() { "None." } @else { (unit) } }
        table {
            @if runs.len() > 1 { tr { th {} @for (_, side) in labelled(runs) { th { (side) } th {} } } }
            @for (name, values) in rows { tr {
                td { (name) }
                @for value in values {
                    td { (number(*value, decimals)) }
                    td { meter value=(value.unwrap_or(0.0)) max=(longest) {} }
                }
            } }
        }
    }
}

/// Whichever of this build's columns no other section shows.
fn counts(runs: &[Frames]) -> Result<Markup> {
    let is_shown = |name: &str| {
        let has_section = TALLIES.iter().any(|(_, _, prefix)| name.starts_with(prefix));
        has_section
            || name.starts_with("memo_")
            || name.ends_with("_ns")
            || matches!(name, "frame" | "ab_side")
    };
    let all = FrameStats::default().columns();
    Ok(html! { table {
        tr { th { "mean a frame" } @for (_, side) in labelled(runs) { th { (side) } } }
        @for Column { name, meaning, .. } in all.iter().filter(|c| !is_shown(&c.name)) { tr {
            td { (name) }
            @for value in means(runs, name)? { td { (number(value, 1)) } }
            td.words.note { (meaning) }
        } }
    } })
}

fn number(value: Option<f64>, decimals: usize) -> String {
    value.map_or("none".into(), |value| format!("{value:.decimals$}"))
}

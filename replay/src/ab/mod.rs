//! `ab`: is B faster than A?

pub mod analysis;
mod side;

use std::io;
use std::path::PathBuf;

use analysis::{FEWEST_PAIRS, Pictures, Run, Time, Verdict};
use side::Side;

use crate::failure::{Failure, Result};
use crate::frames::Frames;
use crate::session::{RenderArgs, Setting};
use crate::{kind, output};

#[derive(clap::Args)]
#[command(mut_arg("flip", |flip| flip.conflicts_with("input").hide(true)))]
#[command(mut_arg("flip_every", |every| every.hide(true)))]
pub struct Args {
    /// A trace to replay, or the .csv of an in-run A/B to analyse
    #[arg(value_name = "TRACE")]
    input: PathBuf,
    /// A setting of side A (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    a: Vec<Setting>,
    /// A setting of side B (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    b: Vec<Setting>,
    /// Another build of xenos-replay to run as side A
    #[arg(long, value_name = "PROGRAM")]
    a_build: Option<PathBuf>,
    /// Another build of xenos-replay to run as side B
    #[arg(long, value_name = "PROGRAM")]
    b_build: Option<PathBuf>,
    /// How many pairs of runs to time
    #[arg(long, value_name = "N", default_value_t = 12)]
    #[arg(value_parser = clap::value_parser!(u32).range(i64::from(FEWEST_PAIRS)..))]
    pairs: u32,
    /// How many timed replays make a run
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Print the result as JSON, which `report` reads
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: Args) -> Result {
    output::check_paths(&[&args.input], [args.render.csv.as_deref()])?;
    let is_csv = kind::is_table(&args.input);
    let verdict = if is_csv { analyse(&args)? } else { measure(&args)? };
    if args.json {
        return output::say_json(&verdict);
    }
    output::say(format!("A: {}\nB: {}\n{} pairs\n", verdict.a, verdict.b, verdict.pairs))?;
    let rows = verdict.times.iter().map(Time::cells);
    for [name, a, a95, b, b95, difference, interval, conclusion] in
        [Time::HEADINGS.map(String::from)].into_iter().chain(rows)
    {
        let times = format!("{a:>9} {a95:>9} {b:>9} {b95:>9} {difference:>9}  {interval:>19}");
        output::say(format!("{name:<14}{times}  {conclusion}").trim_end())?;
    }
    verdict.pictures.map_or(Ok(()), |p| output::say(format!("\nThe pictures: {}", p.summary)))
}

fn analyse(args: &Args) -> Result<Verdict> {
    if !(args.a.is_empty() && args.b.is_empty() && args.a_build.is_none() && args.b_build.is_none())
    {
        return Err(Failure::Input(
            "a CSV already has its two sides: leave out --a and --b".into(),
        ));
    }
    args.render.refuse_any()?;
    let pairs = analysis::pairs_of_windows(&Frames::load(&args.input)?)?;
    let names = [1, 2]
        .map(|side| format!("the frames of {} whose ab_side is {side}", args.input.display()));
    Verdict::new(names, &pairs, None)
}

fn measure(args: &Args) -> Result<Verdict> {
    let sides =
        [Side::new(args, &args.a, &args.a_build)?, Side::new(args, &args.b, &args.b_build)?];
    let bar = output::progress("runs", 2 * (args.pairs as usize + 1));
    let pictures = Pictures::of(&sides[0].warm_up()?, &sides[1].warm_up()?);
    bar.inc(2);

    let (mut pairs, mut timed) = (Vec::new(), Vec::new());
    for number in 0..args.pairs {
        let mut pair = [Run::new(), Run::new()];
        // Taking turns to go first cancels both a drift and any gain from going second.
        for side in if number % 2 == 0 { [0, 1] } else { [1, 0] } {
            let frames = sides[side].time()?;
            pair[side] = analysis::run_of(&frames)?;
            timed.push((["1", "2"][side], frames));
            bar.inc(1);
        }
        pairs.push(pair);
    }
    if let Some(path) = &args.render.csv {
        output::write_file(path, joined(&timed)?)?;
    }
    Verdict::new(sides.map(|side| side.name), &pairs, Some(pictures))
}

/// The frames of all runs as one CSV, in the columns that both builds have.
fn joined(runs: &[(&str, Frames)]) -> Result<Vec<u8>> {
    let mut header = runs[0].1.header().to_vec();
    header.retain(|name| runs.iter().all(|(_, frames)| frames.header().contains(name)));
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(&header).map_err(io::Error::from)?;
    for (side, frames) in runs {
        let columns = header.iter().map(|name| frames.cells(name)).collect::<Result<Vec<_>>>()?;
        for n in 0..columns[0].len() {
            let named = header.iter().zip(&columns);
            let row = named.map(|(name, cells)| if name == "ab_side" { *side } else { cells[n] });
            writer.write_record(row).map_err(io::Error::from)?;
        }
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

//! `bisect`: which draw is wrong.

mod pixel;
mod settings;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use xenos_recorder::Trace;

use crate::failure::Result;
use crate::outline::Outline;
use crate::session::{RenderArgs, Setting};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("question").args(["a", "b", "pixel"]).required(true).multiple(true))]
pub struct Args {
    trace: PathBuf,
    /// A setting of side A (repeatable). Finds the first draw after which the sides differ
    #[arg(long, value_name = "KEY=VALUE")]
    a: Vec<Setting>,
    /// A setting of side B (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    b: Vec<Setting>,
    /// Pass over pixels that differ by no more than this, of 255 [default: any bit counts]
    #[arg(long, value_name = "N")]
    tolerance: Option<u8>,
    /// Save both sides' targets there, and their difference
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// List the draws that changed this pixel of the picture, in any target
    #[arg(long, value_name = "X,Y", value_parser = position)]
    #[arg(conflicts_with_all = ["a", "b", "tolerance", "output"])]
    pixel: Option<[u32; 2]>,
    /// Look only at this frame [default: all; with --pixel, the last]
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Look only at these draws of a frame, counted from 0 with the resolves
    #[arg(long, value_name = "FIRST-LAST", value_parser = draws)]
    draws: Option<RangeInclusive<usize>>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: Args) -> Result {
    crate::output::check_paths(&[&args.trace], [args.render.csv.as_deref()])?;
    let setup = args.render.setup()?;
    // The CSV gets side A's frames.
    let mut sides = [setup.clone(), setup.with(&args.b)?];
    sides[0].settings = setup.with(&args.a)?.settings;
    let outline = Outline::of(&Trace::open(&args.trace)?)?;
    match args.pixel {
        Some(position) => pixel::run(&args, &setup, &outline, position),
        None => settings::run(&args, &sides, &outline),
    }
}

impl Args {
    fn looks_at(&self, draw: usize) -> bool {
        self.draws.as_ref().is_none_or(|draws| draws.contains(&draw))
    }
}

fn position(text: &str) -> Result<[u32; 2], &'static str> {
    let parse = || text.split_once(',').and_then(|(x, y)| Some([x.parse().ok()?, y.parse().ok()?]));
    parse().ok_or("a pixel is X,Y, such as 320,180")
}

fn draws(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or("draws are FIRST-LAST, such as 100-199")
}

//! `report`: one page that shows where the frames went.

mod passes;
mod plot;
mod sections;

use std::fs;
use std::path::{Path, PathBuf};

use maud::{Markup, html};
use xenos_recorder::{CsvWriter, Trace};

use crate::ab::analysis::{VERSION, Verdict};
use crate::failure::{Failure, Result};
use crate::frames::Frames;
use crate::html::{figure, page};
use crate::kind::{has_extension, is_table};
use crate::output;
use crate::session::{RenderArgs, Session};

#[derive(clap::Args)]
pub struct Args {
    /// A trace, one or two .csv files from --csv, or the .json of `ab --json`
    #[arg(required = true, num_args = 1..=2, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Where to save the page
    #[arg(short, long, value_name = "FILE.html", default_value = "report.html")]
    output: PathBuf,
    /// How many replays of a trace to time, after two that warm up
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: Args) -> Result {
    let inputs: Vec<_> = args.inputs.iter().map(PathBuf::as_path).collect();
    output::check_paths(&inputs, [Some(&args.output), args.render.csv.as_deref()])?;
    let body = match inputs.as_slice() {
        [path] if has_extension(path, &["json"]) => {
            args.render.refuse_any()?;
            sections::of_verdict(&verdict(path)?)
        }
        paths if paths.iter().all(|path| is_table(path)) => {
            args.render.refuse_any()?;
            sections::of_frames(
                &paths.iter().map(|p| Frames::load(p)).collect::<Result<Vec<_>>>()?,
            )?
        }
        [path] => of_trace(path, &args)?,
        _ => return Err(Failure::Input("two inputs must both be .csv files".into())),
    };
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
    let names: Vec<_> = args.inputs.iter().map(name).collect();
    output::write_file(&args.output, page(&names.join(" against "), body))?;
    output::note(format!("Saved {}", args.output.display()));
    Ok(())
}

fn verdict(path: &Path) -> Result<Verdict> {
    let text = fs::read_to_string(path).map_err(|error| Failure::file(path, error))?;
    let verdict: Verdict = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .map_err(|error| Failure::file(path, format!("not the result of `ab --json`: {error}")))?;
    if verdict.version != VERSION {
        return Err(Failure::file(path, format!("version {} is not {VERSION}", verdict.version)));
    }
    Ok(verdict)
}

fn of_trace(path: &Path, args: &Args) -> Result<Markup> {
    let (setup, trace) = (args.render.setup()?, Trace::open(path)?);
    let session = Session::new(&setup, &trace)?;
    let replays = session.time(&trace, args.repeat)?.timed;
    let (image, device) = (session.screenshot()?, session.backend.device_name().to_owned());
    session.close()?;

    let mut text = Vec::new();
    let mut writer = CsvWriter::new(&mut text);
    replays.iter().flatten().try_for_each(|frame| writer.write(frame))?;
    drop(writer);
    let frames = Frames::parse(&path.display().to_string(), &String::from_utf8_lossy(&text))?;
    Ok(html! {
        p {
            (args.repeat) " replays of " (trace.frame_count()) " frames on " (device)
            @for setting in &args.render.set { ", " (setting) } "."
        }
        div.figures { (figure(&image, "The last frame", 640)) }
        (sections::of_frames(&[frames])?)
        (passes::section(&setup, &trace)?)
    })
}

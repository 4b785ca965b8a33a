//! `demo`: a scene that our own guest program draws.

mod mesh;
mod passes;
mod scene;
mod shader;
mod textures;

use std::mem;
use std::path::PathBuf;
use std::time::Instant;

pub use passes::Demo;
use xenos_recorder::Trace;

use crate::failure::Result;
use crate::play::{Frame, Screen};
use crate::session::RenderArgs;
use crate::{output, render};

const FRAMES_A_SECOND: f32 = 60.0;

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the picture of the last frame [default: a window, or else demo.png]
    #[arg(short, long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    /// How many frames to draw, at 60 a second [default: 1]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=3600))]
    frames: Option<u16>,
    /// Also save the frames as a trace, for the other commands
    #[arg(long, value_name = "FILE.xtr")]
    save_trace: Option<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: Args) -> Result {
    let wants_files = args.output.is_some() || args.frames.is_some() || args.save_trace.is_some();
    match (!wants_files).then(Screen::open) {
        Some(Ok(screen)) => screen.play("demo", args.render, false, endless_frames()),
        _ => save(args),
    }
}

/// Each frame is the second of a trace whose first has just been played, so that the guest's
/// registers carry over. Time goes by the clock, however slow the device is.
fn endless_frames() -> impl Iterator<Item = Result<Frame>> {
    let (mut demo, mut before, start) = (Demo::new(), Vec::new(), Instant::now());
    (0..).map(move |number: usize| {
        let frame = demo.frame(start.elapsed().as_secs_f32());
        let mut steps = mem::replace(&mut before, frame.steps.clone());
        steps.extend(frame.steps);
        let trace = Trace::read(&xenos_tools::Stream { steps }.to_trace()[..])?;
        Ok(Frame { trace, index: number.min(1), number })
    })
}

fn save(args: Args) -> Result {
    let path = args.output.unwrap_or_else(|| "demo.png".into());
    output::check_paths(
        &[],
        [Some(&path), args.save_trace.as_deref(), args.render.csv.as_deref()],
    )?;
    let count = args.frames.unwrap_or(1);
    let (setup, mut demo) = (args.render.setup()?, Demo::new());
    let frames = (0..count).map(|frame| demo.frame(f32::from(frame) / FRAMES_A_SECOND));
    let bytes = xenos_tools::Stream { steps: frames.flat_map(|f| f.steps).collect() }.to_trace();
    render::save(&setup, &Trace::read(&bytes[..])?, usize::from(count) - 1, &path)?;
    args.save_trace.map_or(Ok(()), |path| output::write_file(&path, bytes))?;
    output::note(format!("Saved {}", path.display()));
    Ok(())
}

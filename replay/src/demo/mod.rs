//! `demo`: a scene that our own guest program draws.

mod mesh;
mod passes;
mod scene;
mod shader;
mod textures;

use std::path::PathBuf;

pub use passes::Demo;
use xenos_recorder::Trace;

use crate::failure::Result;
use crate::session::RenderArgs;
use crate::{output, render};

const FRAMES_A_SECOND: f32 = 60.0;

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the picture of the last frame [default: demo.png]
    #[arg(short, long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    /// How many frames to draw, at 60 a second
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=3600))]
    frames: u16,
    /// Also save the frames as a trace, for the other commands
    #[arg(long, value_name = "FILE.xtr")]
    save_trace: Option<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: Args) -> Result {
    let (setup, mut demo) = (args.render.setup()?, Demo::new());
    let frames = (0..args.frames).map(|frame| demo.frame(f32::from(frame) / FRAMES_A_SECOND));
    let bytes = xenos_tools::Stream { steps: frames.flat_map(|f| f.steps).collect() }.to_trace();
    let path = args.output.unwrap_or_else(|| "demo.png".into());
    render::save(&setup, &Trace::read(&bytes[..])?, usize::from(args.frames) - 1, &path)?;
    args.save_trace.map_or(Ok(()), |path| output::write_file(&path, bytes))?;
    output::note(format!("Saved {}", path.display()));
    Ok(())
}

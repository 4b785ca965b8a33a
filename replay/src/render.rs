//! `render`: a trace's picture.

use std::path::{Path, PathBuf};

use xenos_recorder::Trace;

use crate::failure::{Failure, Result};
use crate::image::Image;
use crate::midframe::{self, TargetArg};
use crate::output;
use crate::session::{RenderArgs, Session, Setup};

#[derive(clap::Args)]
pub struct Args {
    trace: PathBuf,
    /// Where to save the picture
    #[arg(short, long, value_name = "FILE.png")]
    output: PathBuf,
    /// The frame to save, counted from 0 [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Save the picture as a window of this size would show it, through `present_filter`
    #[arg(long, value_name = "WxH", value_parser = size, conflicts_with = "draw")]
    size: Option<[u32; 2]>,
    /// Stop after this draw of the frame, counted from 0 with the resolves, and save a target
    #[arg(long, value_name = "N")]
    draw: Option<usize>,
    /// Which of the targets bound then [default: the first that the draw uses, or what a resolve read]
    #[arg(long, value_enum, requires = "draw")]
    target: Option<TargetArg>,
    #[command(flatten)]
    render: RenderArgs,
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&side| side > 0);
    let size =
        text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
    size.map(Into::into).ok_or("a size is WIDTHxHEIGHT, as in 1920x1080")
}

pub fn run(args: Args) -> Result {
    output::check_paths(&[&args.trace], [Some(&args.output), args.render.csv.as_deref()])?;
    let (setup, trace) = (args.render.setup()?, Trace::open(&args.trace)?);
    if let Some(draw) = args.draw {
        return midframe::picture(&setup, &trace, args.frame, draw, args.target)?
            .save(&args.output);
    }
    let last = trace.frame_count() - 1;
    let frame = args.frame.unwrap_or(last);
    if frame > last {
        let cause =
            format!("there is no frame {frame}: frames count from 0, and the last is {last}");
        return Err(Failure::file(&args.trace, cause));
    }
    picture(&setup, &trace, frame, args.size)?.save(&args.output)
}

/// Plays a trace up to and including `frame`, and saves that frame's picture.
pub fn save(setup: &Setup, trace: &Trace, frame: usize, path: &Path) -> Result {
    picture(setup, trace, frame, None)?.save(path)
}

fn picture(setup: &Setup, trace: &Trace, frame: usize, window: Option<[u32; 2]>) -> Result<Image> {
    let session = Session::new(setup, trace)?;
    session.show_progress(frame + 1);
    session.play(trace, 0..frame + 1)?;
    let picture = match window {
        Some(size) => session.backend.screenshot_at(size)?,
        None => session.backend.screenshot()?,
    };
    session.close()?;
    Ok(Image::from_rgba(picture.width, picture.height, &picture.rgba))
}

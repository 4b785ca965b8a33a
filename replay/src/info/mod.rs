//! `info`: what a trace holds. It needs no Vulkan.

mod lists;
mod packets;
mod state;

use std::path::PathBuf;

use crate::failure::{Failure, Result};
use crate::outline::Outline;

#[derive(clap::Args)]
pub struct Args {
    trace: PathBuf,
    /// What to list [default: frames, or with --draw that draw's state]
    list: Option<List>,
    /// The frame, counted from 0 [default: the last; for frames, targets, shaders and textures, all]
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// One draw of the frame, counted from 0 with the resolves
    #[arg(long, value_name = "N")]
    draw: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum List {
    Frames,
    /// Resolves, and runs of draws to the same targets
    Passes,
    Draws,
    Targets,
    Shaders,
    Textures,
    /// With --draw, only those since the draw before
    Packets,
}

pub fn run(args: Args) -> Result {
    let outline = Outline::open(&args.trace)?;
    let ((number, frame), frames) = (outline.frame(args.frame)?, outline.frames(args.frame)?);
    args.draw.map(|draw| frame.draw(draw)).transpose()?;
    let table = match (args.list, args.draw) {
        (None, Some(draw)) => return state::say(&outline, number, draw, args.json),
        (Some(List::Packets), draw) => packets::list(&outline, number, draw)?,
        (Some(_), Some(_)) => {
            return Err(Failure::Input("--draw goes with no list but packets".into()));
        }
        (None | Some(List::Frames), None) => lists::frames(&frames),
        (Some(List::Passes), None) => lists::passes(frame),
        (Some(List::Draws), None) => lists::draws(frame),
        (Some(List::Targets), None) => lists::targets(&frames),
        (Some(List::Shaders), None) => lists::shaders(&frames),
        (Some(List::Textures), None) => lists::textures(&frames),
    };
    table.say(args.json)
}

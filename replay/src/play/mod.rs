//! `play`: a trace in a window.

mod player;
mod window;

use std::path::PathBuf;
use std::sync::mpsc;
use std::{iter, thread};

use winit::event_loop::EventLoop;
use xenos_recorder::Trace;

use crate::failure::{Failure, Result};
use crate::session::{RenderArgs, Session};
pub use player::Frame;
use player::{Player, Report};

#[derive(clap::Args)]
#[command(after_help = window::KEYS)]
pub struct Args {
    trace: PathBuf,
    /// Show the first frame, and wait
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: Args) -> Result {
    crate::output::check_paths(&[&args.trace], [args.render.csv.as_deref()])?;
    let trace = Trace::open(&args.trace)?;
    let screen = Screen::open().map_err(|cause| {
        Failure::Input(format!("there is no display to play on ({cause}); `render` needs none"))
    })?;
    let name = args.trace.file_name().unwrap_or_default().to_string_lossy();
    let frames = (0..trace.frame_count()).cycle();
    let frames = frames.map(|index| Ok(Frame { trace: trace.clone(), index, number: index }));
    screen.play(&name, args.render, args.paused, frames)
}

/// A connection to the window system.
pub struct Screen(EventLoop<Report>);

impl Screen {
    pub fn open() -> Result<Self, String> {
        // winit panics without it.
        #[cfg(target_os = "linux")]
        if std::env::var_os("DISPLAY").is_some()
            && std::env::var_os("WAYLAND_DISPLAY").is_none()
            && xkbcommon_dl::x11::xkbcommon_x11_option().is_none()
        {
            return Err("libxkbcommon-x11 is not installed".into());
        }
        // winit's message starts with its own file and line.
        let cause = |error: String| error.rsplit(": ").next().unwrap_or_default().to_owned();
        EventLoop::with_user_event().build().map(Self).map_err(|error| cause(error.to_string()))
    }

    /// Plays `frames` in a window until it is closed.
    pub fn play(
        self,
        name: &str,
        mut args: RenderArgs,
        paused: bool,
        mut frames: impl Iterator<Item = Result<Frame>> + Send,
    ) -> Result {
        // A trace has no clock. The user's own settings come later, and so win.
        args.set.insert(0, "frame_limit=60".parse().expect("a key and a value"));
        let mut setup = args.setup()?;
        setup.options.window = true;
        let Some(first) = frames.next().transpose()? else { return Ok(()) };
        let session = Session::new(&setup, &first.trace)?;
        let frames = iter::once(Ok(first)).chain(frames);
        let (commands, queue) = mpsc::channel();
        let player = Player::new(&session, self.0.create_proxy(), paused);
        thread::scope(|scope| {
            let playing = scope.spawn(move || player.run(frames, &queue));
            let shown = window::run(self.0, &session.backend, name, commands);
            let played = playing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            shown.and(played)
        })?;
        session.close()
    }
}

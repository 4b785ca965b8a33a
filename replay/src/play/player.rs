//! The thread that feeds frames to the backend, so that the window's own never waits for one.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use winit::event_loop::EventLoopProxy;
use xenos_recorder::Trace;

use crate::failure::Result;
use crate::output;
use crate::session::Session;

/// The shortest time that the frame rate is averaged over.
const RATE_PERIOD: Duration = Duration::from_millis(500);

/// One frame to play.
pub struct Frame {
    pub trace: Trace,
    /// Its place in `trace`.
    pub index: usize,
    /// What the title calls it.
    pub number: usize,
}

pub enum Command {
    TogglePause,
    Step,
    Screenshot,
}

pub enum Report {
    /// For the title.
    Status(String),
    Ended,
}

pub struct Player<'a> {
    session: &'a Session,
    window: EventLoopProxy<Report>,
    paused: bool,
    /// The number of the last frame played.
    number: usize,
    counted_at: Instant,
}

impl<'a> Player<'a> {
    pub fn new(session: &'a Session, window: EventLoopProxy<Report>, paused: bool) -> Self {
        Self { session, window, paused, number: 0, counted_at: Instant::now() }
    }

    /// Plays until `commands` is closed.
    pub fn run(
        mut self,
        frames: impl Iterator<Item = Result<Frame>>,
        commands: &Receiver<Command>,
    ) -> Result {
        for frame in frames {
            let Frame { trace, index, number } = frame?;
            self.session.backend.play(&trace, index..index + 1)?;
            self.number = number;
            if !self.obey(commands)? {
                break;
            }
        }
        self.session.finish().map(drop)
    }

    /// Follows commands until the next frame is due, and tells whether there is to be one.
    fn obey(&mut self, commands: &Receiver<Command>) -> Result<bool> {
        loop {
            let command = if self.paused {
                self.session.finish()?;
                self.show_status("paused");
                let command = commands.recv().map_err(|_| TryRecvError::Disconnected);
                self.counted_at = Instant::now();
                command
            } else {
                self.show_rate();
                commands.try_recv()
            };
            match command {
                Ok(Command::TogglePause) => self.paused = !self.paused,
                Ok(Command::Step) if self.paused => return Ok(true),
                Ok(Command::Step) => self.paused = true,
                Ok(Command::Screenshot) => self.save_screenshot()?,
                Err(cause) => return Ok(cause == TryRecvError::Empty),
            }
        }
    }

    fn show_rate(&mut self) {
        let period = self.counted_at.elapsed();
        let frames = if period >= RATE_PERIOD { self.session.take_frames().len() } else { 0 };
        if frames > 0 {
            self.counted_at += period;
            self.show_status(&format!("{:.1} fps", frames as f64 / period.as_secs_f64()));
        }
    }

    fn show_status(&self, status: &str) {
        // Once the window has closed, the next look at the commands ends the playing.
        let _ = self.window.send_event(Report::Status(format!("frame {}, {status}", self.number)));
    }

    /// Saves the picture in the current folder, under the first name that is free.
    fn save_screenshot(&self) -> Result {
        let mut names = (1..).map(|count: u32| PathBuf::from(format!("screenshot-{count}.png")));
        let path = names.find(|path| !path.exists()).unwrap_or_default();
        match self.session.screenshot()?.save(&path) {
            Ok(()) => output::note(format!("Saved {}", path.display())),
            Err(failure) => output::note(format!("warning: {failure}")),
        }
        Ok(())
    }
}

impl Drop for Player<'_> {
    fn drop(&mut self) {
        let _ = self.window.send_event(Report::Ended);
    }
}

//! The window and its keys.

use std::fmt::Display;
use std::sync::mpsc::Sender;

use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{ElementState, KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::{Fullscreen, Window, WindowId};
use xenos_recorder::Backend;

use super::player::{Command, Report};
use crate::failure::{Failure, Result};

pub const KEYS: &str = "Keys: Space pauses, Right steps one frame, S saves screenshot-N.png, \
    F fills the screen, Q or Escape quits.";

const FIRST_SIZE: PhysicalSize<u32> = PhysicalSize::new(1280, 720);

struct App<'a> {
    backend: &'a Backend,
    name: &'a str,
    commands: Sender<Command>,
    window: Option<Window>,
    outcome: Result,
}

/// Shows the backend's frames until the window is closed or the player ends.
pub fn run(
    events: EventLoop<Report>,
    backend: &Backend,
    name: &str,
    commands: Sender<Command>,
) -> Result {
    let mut app = App { backend, name, commands, window: None, outcome: Ok(()) };
    events.run_app(&mut app).map_err(window_failure)?;
    std::mem::replace(&mut app.outcome, Ok(()))
}

fn window_failure(cause: impl Display) -> Failure {
    Failure::Input(format!("the window failed: {cause}"))
}

impl App<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result {
        let attributes =
            Window::default_attributes().with_title(self.name).with_inner_size(FIRST_SIZE);
        self.close();
        let window = self.window.insert(events.create_window(attributes).map_err(window_failure)?);
        let display = window.display_handle().map_err(window_failure)?.as_raw();
        let handle = window.window_handle().map_err(window_failure)?.as_raw();
        // SAFETY: only `close` drops the window, and it detaches it first.
        Ok(unsafe { self.backend.attach_window(display, handle, window.inner_size().into()) }?)
    }

    fn close(&mut self) {
        self.backend.detach_window();
        self.window = None;
    }

    fn press(&self, events: &ActiveEventLoop, window: &Window, event: &KeyEvent) {
        let command = match event.logical_key.as_ref() {
            Key::Named(NamedKey::ArrowRight) => Command::Step,
            _ if event.repeat => return,
            Key::Named(NamedKey::Space) => Command::TogglePause,
            Key::Character("s" | "S") => Command::Screenshot,
            Key::Character("f" | "F") | Key::Named(NamedKey::F11) => {
                let full = window.fullscreen().is_none().then_some(Fullscreen::Borderless(None));
                return window.set_fullscreen(full);
            }
            Key::Character("q" | "Q") | Key::Named(NamedKey::Escape) => return events.exit(),
            _ => return,
        };
        // A player that has ended has also asked for the window to close.
        let _ = self.commands.send(command);
    }
}

impl ApplicationHandler<Report> for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Err(failure) = self.open(events) {
            self.outcome = Err(failure);
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = &self.window else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::Resized(size) => self.backend.resize_window(size.into()),
            WindowEvent::RedrawRequested => self.backend.redraw_window(),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.state == ElementState::Pressed =>
            {
                self.press(events, window, &event);
            }
            _ => {}
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, report: Report) {
        match (report, &self.window) {
            (Report::Status(status), Some(window)) => {
                window.set_title(&format!("{}: {status}", self.name))
            }
            (Report::Status(_), None) => {}
            (Report::Ended, _) => events.exit(),
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.close();
    }
}

impl Drop for App<'_> {
    fn drop(&mut self) {
        self.close();
    }
}

//! Showing pictures in a window.
//!
//! The presenter has command buffers of its own, which go to the queue between streams. Every
//! stream leaves the last picture ready to be copied, so it can be shown again at any time.

mod frame;
mod pacing;
mod presenter;
mod surface;
mod swapchain;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ash::vk;
use crossbeam_channel::{Receiver, Sender, bounded};
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

pub use frame::{OVERLAY_FRAMES, Overlay, OverlayTarget};
pub(crate) use pacing::Pacer;

use crate::timeline::lock;
use crate::{Device, Error, Image, Result};
use presenter::Presenter;
use surface::Surface;

/// When a picture replaces the one before. A mode that the window lacks becomes the nearest other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PresentMode {
    /// At the display's refresh, in order.
    #[default]
    Fifo,
    /// At the display's refresh, the newest only.
    Mailbox,
    /// At once, which may tear.
    Immediate,
}

/// How one picture is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PresentOptions {
    /// When it replaces the one before.
    pub mode: PresentMode,
    /// How it is scaled to the window: `NEAREST` or `LINEAR`.
    pub filter: vk::Filter,
    /// The frame limit, as the time from one frame to the next. Zero is none.
    pub interval: Duration,
}

/// What became of a picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Presentation {
    /// It went to the window.
    Shown,
    /// There is no window, or it is minimized, or newer pictures came before it had room.
    Skipped,
    /// The window stopped working, and has been detached. Rendering goes on.
    WindowLost(Error),
}

/// Called on the submitter for each picture, and when the window is lost.
pub type PresentHook = Arc<dyn Fn(&Presentation) + Send + Sync>;

/// A picture on its way to the window.
#[derive(Clone)]
pub(crate) struct Picture {
    pub image: Image,
    pub options: PresentOptions,
    /// Which picture it is, from 1.
    pub number: u64,
    pub due: Instant,
}

/// The window of an encoder, for any thread to change.
#[derive(Clone)]
pub struct Display(Arc<Shared>);

struct Shared {
    device: Arc<Device>,
    presenter: Mutex<Presenter>,
    /// Apart from the presenter, so that a window's own thread never waits to set it.
    size: Mutex<vk::Extent2D>,
    attached: AtomicBool,
    pictures: AtomicU64,
    redraw: Sender<()>,
    on_present: Option<PresentHook>,
}

impl Display {
    /// Makes one with no window, and the channel on which it asks to be drawn again.
    pub(crate) fn new(
        device: &Arc<Device>,
        on_present: Option<PresentHook>,
    ) -> (Self, Receiver<()>) {
        let (redraw, requests) = bounded(1);
        let shared = Shared {
            device: device.clone(),
            presenter: Mutex::new(Presenter::new(device)),
            size: Mutex::default(),
            attached: AtomicBool::new(false),
            pictures: AtomicU64::new(0),
            redraw,
            on_present,
        };
        (Self(Arc::new(shared)), requests)
    }

    /// Shows pictures in a window of `size` pixels, in place of any other.
    ///
    /// # Safety
    /// The handles must stay valid until the window is detached or the encoder is dropped.
    pub unsafe fn attach(
        &self,
        display: RawDisplayHandle,
        window: RawWindowHandle,
        size: [u32; 2],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        self.replace(size, |device| unsafe { Surface::new(device, display, window) })
    }

    /// Attaches a surface that no one sees, for tests.
    #[doc(hidden)]
    pub fn attach_headless(&self, size: [u32; 2]) -> Result<()> {
        self.replace(size, Surface::headless)
    }

    fn replace(
        &self,
        size: [u32; 2],
        surface: impl FnOnce(&Arc<Device>) -> Result<Surface>,
    ) -> Result<()> {
        // A window can have only one surface.
        self.detach();
        self.0.device.check()?;
        let surface = surface(&self.0.device)?;
        let mut presenter = lock(&self.0.presenter);
        presenter.set_surface(Some(surface));
        self.0.attached.store(true, Relaxed);
        self.resize(size);
        Ok(())
    }

    /// Lets go of the window, which may then be destroyed. It waits for the GPU.
    pub fn detach(&self) {
        self.0.attached.store(false, Relaxed);
        lock(&self.0.presenter).set_surface(None);
    }

    /// Whether there is a window.
    pub fn is_attached(&self) -> bool {
        self.0.attached.load(Relaxed)
    }

    /// Tells the window's new size, which is zero while it is minimized. It never waits.
    pub fn resize(&self, [width, height]: [u32; 2]) {
        *lock(&self.0.size) = vk::Extent2D { width, height };
        self.redraw();
    }

    /// Has the submitter thread show the last picture again. An in-line encoder ignores it.
    pub fn redraw(&self) {
        // One request stands for any number.
        let _ = self.0.redraw.try_send(());
    }

    /// Replaces the overlay. The GPU has finished with the old one before it is dropped.
    pub fn set_overlay(&self, overlay: Option<Overlay>) {
        lock(&self.0.presenter).set_overlay(overlay);
        self.redraw();
    }

    pub(crate) fn number_picture(&self) -> u64 {
        self.0.pictures.fetch_add(1, Relaxed) + 1
    }

    /// Shows a picture whose stream has been submitted, or with `None` the last one again.
    pub(crate) fn show(&self, picture: Option<Picture>) -> Result<()> {
        let Shared { device, presenter, size, pictures, on_present, .. } = &*self.0;
        let is_new = picture.is_some();
        if let Some(picture) = &picture {
            device.timeline.wait(Some(picture.due), || false)?;
        }
        let size = *lock(size);
        let mut presenter = lock(presenter);
        // The display must not hold the encoder back: two newer pictures end the wait for it.
        let give_up = |number| !self.is_attached() || pictures.load(Relaxed) >= number + 2;
        let outcome = presenter.show(picture, size, give_up)?;
        let is_lost = matches!(outcome, Presentation::WindowLost(_));
        self.0.attached.fetch_and(!is_lost, Relaxed);
        drop(presenter);
        if let Some(on_present) = on_present.as_ref().filter(|_| is_new || is_lost) {
            on_present(&outcome);
        }
        Ok(())
    }
}

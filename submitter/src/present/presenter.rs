//! The window and the host's claim on pictures, for any thread to change.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{Builder, JoinHandle};

use ash::vk;
use crossbeam_channel::{Receiver, Sender, bounded};
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

use super::lending::Lender;
use super::surface::Surface;
use super::window::Window;
use super::{Overlay, Picture, PictureSink};
use crate::queue::TimelineSemaphore;
use crate::timeline::lock;
use crate::{Device, Error, Result, Serial};

const THREAD: &str = "presenter";

/// Whom a [`Presenter`] tells.
pub trait PresenterHooks: Send + Sync {
    /// The thread that draws the window again has started.
    fn thread_started(&self, name: &str);
    /// The window has stopped working, and has been detached.
    fn window_lost(&self, cause: &Error);
}

/// Where the pictures of an encoder go. It can exist before the encoder, and after it.
///
/// New pictures are shown by the encoder's submitter. With the first window, the presenter starts a
/// thread that draws it again on request.
#[derive(Clone)]
pub struct Presenter(Arc<Owner>);

struct Owner {
    shared: Arc<PresenterState>,
    /// Hangs up when it is taken.
    redraws: Option<Sender<()>>,
    requests: Receiver<()>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

struct PresenterState {
    window: Mutex<Window>,
    /// The threads that are waiting for the window. Each draws it, or asks for that, afterwards.
    waiting: AtomicU32,
    /// Apart from the window, so that the window's own thread never waits to set it.
    size: Mutex<vk::Extent2D>,
    attached: AtomicBool,
    /// Whether the host has asked for a redraw, which then needs no picture.
    draws_blank: AtomicBool,
    pictures: AtomicU64,
    lender: Lender,
    hooks: Box<dyn PresenterHooks>,
    device: Arc<Device>,
}

impl Presenter {
    /// Makes one with no window. The device becomes its own: encoders run on siblings of it.
    pub fn new(device: Arc<Device>, hooks: Box<dyn PresenterHooks>) -> Self {
        let (redraws, requests) = bounded(1);
        let shared = Arc::new(PresenterState {
            window: Mutex::new(Window::new(&device)),
            waiting: AtomicU32::new(0),
            size: Mutex::default(),
            attached: AtomicBool::new(false),
            draws_blank: AtomicBool::new(false),
            pictures: AtomicU64::new(0),
            lender: Lender::default(),
            hooks,
            device,
        });
        Self(Arc::new(Owner { shared, redraws: Some(redraws), requests, thread: Mutex::default() }))
    }

    /// Its device.
    pub fn device(&self) -> &Arc<Device> {
        &self.0.shared.device
    }

    /// Shows pictures in a window of `size` pixels, in place of any other.
    ///
    /// # Safety
    /// The handles must stay valid until the window is detached or the presenter is dropped.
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
        let surface = surface(self.device())?;
        self.start_thread()?;
        let mut window = self.0.shared.claim_window();
        window.set_surface(Some(surface));
        self.0.shared.attached.store(true, SeqCst);
        self.resize(size);
        Ok(())
    }

    fn start_thread(&self) -> Result<()> {
        let mut thread = lock(&self.0.thread);
        if thread.is_none() {
            let (shared, requests) = (self.0.shared.clone(), self.0.requests.clone());
            let spawned = Builder::new().name(format!("xenos-{THREAD}")).spawn(move || {
                shared.guard(|| shared.hooks.thread_started(THREAD));
                requests.iter().for_each(|()| shared.guard(|| shared.redraw()));
            });
            let failure = |error: std::io::Error| Error::Thread {
                thread: THREAD,
                message: error.to_string(),
            };
            *thread = Some(spawned.map_err(failure)?);
        }
        Ok(())
    }

    /// Lets go of the window, which may then be destroyed. It waits for the GPU.
    pub fn detach(&self) {
        self.0.shared.detach();
    }

    /// Whether there is a window.
    pub fn is_attached(&self) -> bool {
        self.0.shared.attached.load(SeqCst)
    }

    /// Tells the window's new size, which is zero while it is minimized. It never waits.
    pub fn resize(&self, [width, height]: [u32; 2]) {
        *lock(&self.0.shared.size) = vk::Extent2D { width, height };
        self.request_redraw();
    }

    /// Draws the window again: the last picture or else black, and the overlay. It never waits.
    pub fn redraw(&self) {
        self.0.shared.draws_blank.store(true, SeqCst);
        self.request_redraw();
    }

    fn request_redraw(&self) {
        // One request stands for any number.
        let _ = self.0.redraws.as_ref().map(|redraws| redraws.try_send(()));
    }

    /// Replaces the overlay. The GPU has finished with the old one before it is dropped.
    pub fn set_overlay(&self, overlay: Option<Overlay>) {
        self.0.shared.claim_window().set_overlay(overlay);
        self.request_redraw();
    }

    /// Replaces whoever takes the pictures. It waits for a call of the old one to return.
    pub fn set_sink(&self, sink: Option<PictureSink>) {
        self.0.shared.lender.set_sink(sink);
    }

    pub(crate) fn has_sink(&self) -> bool {
        self.0.shared.lender.has_sink()
    }

    pub(crate) fn number_picture(&self) -> u64 {
        self.0.shared.pictures.fetch_add(1, SeqCst) + 1
    }

    /// Lets go of the last picture, whose encoder has ended.
    pub(crate) fn forget_picture(&self) {
        self.0.shared.draws_blank.store(false, SeqCst);
        self.0.shared.claim_window().picture = None;
    }

    /// Lends and shows a picture that is complete when `semaphore` reaches `serial`, which has been
    /// submitted. Tells whether the host or the window got it.
    pub(crate) fn show(
        &self,
        mut picture: Picture,
        semaphore: &Arc<TimelineSemaphore>,
        serial: Serial,
    ) -> Result<bool> {
        let (shared, number) = (&self.0.shared, picture.number);
        let is_lent = shared.lender.lend(&mut picture, semaphore, serial);
        let mut window = shared.claim_window();
        window.picture = Some(picture);
        // The display must not hold the encoder back: two newer pictures end the wait for it.
        let give_up =
            || shared.pictures.load(SeqCst) >= number + 2 || semaphore.device().check().is_err();
        match shared.draw(window, give_up) {
            // What only the window's calls report does not stop the encoder.
            Err(cause @ (Error::Vulkan { .. } | Error::Unsupported(_))) => {
                shared.hooks.window_lost(&cause);
                Ok(is_lent)
            }
            shown => Ok(shown? || is_lent),
        }
    }
}

impl PresenterState {
    /// Takes the window ahead of any redraw.
    fn claim_window(&self) -> MutexGuard<'_, Window> {
        self.waiting.fetch_add(1, SeqCst);
        let window = lock(&self.window);
        self.waiting.fetch_sub(1, SeqCst);
        window
    }

    fn detach(&self) {
        self.attached.store(false, SeqCst);
        self.claim_window().set_surface(None);
    }

    /// A window that fails is detached.
    fn draw(&self, mut window: MutexGuard<'_, Window>, give_up: impl Fn() -> bool) -> Result<bool> {
        let size = *lock(&self.size);
        window.draw(size, || !self.attached.load(SeqCst) || give_up()).inspect_err(|_| {
            self.attached.store(false, SeqCst);
            window.set_surface(None);
        })
    }

    fn redraw(&self) {
        let is_wanted = || self.waiting.load(SeqCst) > 0;
        let window = lock(&self.window);
        if is_wanted() || (window.picture.is_none() && !self.draws_blank.load(SeqCst)) {
            return;
        }
        if let Err(cause) = self.draw(window, is_wanted) {
            self.hooks.window_lost(&cause);
        }
    }

    /// A panic of the host's, in an overlay or a hook, costs it the window.
    fn guard(&self, work: impl FnOnce()) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
            self.detach();
            let cause = Error::from_panic(THREAD, &*panic);
            let _ = catch_unwind(AssertUnwindSafe(|| self.hooks.window_lost(&cause)));
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.shared.detach();
        self.redraws = None;
        if let Some(thread) = lock(&self.thread).take() {
            // It catches its own panics.
            let _ = thread.join();
        }
        self.shared.claim_window().set_overlay(None);
    }
}

//! Keeping a swapchain that fits the window, and putting pictures through it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;

use super::frame::{Frame, letterbox};
use super::surface::Surface;
use super::swapchain::{Acquired, Shape, Swapchain};
use super::{OVERLAY_FRAMES, Overlay, OverlayTarget, Picture, Presentation};
use crate::timeline::WAIT_STEP;
use crate::{Device, Error, PresentMode, Result};

/// How long a wait for the display goes before it asks whether the picture is still wanted.
const ACQUIRE_STEP: Duration = Duration::from_millis(20);
/// A window that is being dragged can be out of date again as soon as its swapchain is made.
const ATTEMPTS: usize = 3;

/// The fields are dropped in this order.
struct Window {
    swapchain: Option<Swapchain>,
    frames: Vec<Frame>,
    surface: Surface,
    /// What the swapchain was last fitted to; `None` when the driver has doubted it since.
    fitted: Option<(vk::Extent2D, PresentMode)>,
}

impl Window {
    /// Makes the swapchain fit. There is none while the window is minimized.
    fn fit(&mut self, size: vk::Extent2D, mode: PresentMode) -> Result<()> {
        if self.fitted.replace((size, mode)) == self.fitted && self.swapchain.is_some() {
            return Ok(());
        }
        let limits = self.surface.capabilities()?;
        self.swapchain = match (Shape::of(&limits, size, mode), self.swapchain.take()) {
            (None, _) => None,
            // Some drivers call every image suboptimal, and a new swapchain would not change that.
            (Some(shape), Some(old)) if old.shape == shape => Some(old),
            (Some(shape), old) => Some(Swapchain::new(&self.surface, &limits, shape, old)?),
        };
        Ok(())
    }
}

pub(super) struct Presenter {
    device: Arc<Device>,
    window: Option<Window>,
    overlay: Option<Overlay>,
    picture: Option<Picture>,
    slot: usize,
}

impl Presenter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), window: None, overlay: None, picture: None, slot: 0 }
    }

    pub fn set_surface(&mut self, surface: Option<Surface>) {
        self.window = surface.map(|surface| Window {
            swapchain: None,
            frames: Vec::new(),
            surface,
            fitted: None,
        });
    }

    pub fn set_overlay(&mut self, overlay: Option<Overlay>) {
        if self.overlay.is_some() {
            self.device.wait_idle();
        }
        self.overlay = overlay;
    }

    /// Shows a new picture, or the last. `give_up` tells by its number when to stop waiting.
    pub fn show(
        &mut self,
        picture: Option<Picture>,
        size: vk::Extent2D,
        give_up: impl Fn(u64) -> bool,
    ) -> Result<Presentation> {
        self.picture = picture.or(self.picture.take());
        let _span = tracing::trace_span!("present").entered();
        match self.persist(size, &give_up) {
            // What only the window's calls report does not stop the device.
            Err(cause @ (Error::Vulkan { .. } | Error::Unsupported(_))) => {
                self.window = None;
                Ok(Presentation::WindowLost(cause))
            }
            outcome => outcome,
        }
    }

    fn persist(
        &mut self,
        size: vk::Extent2D,
        give_up: &impl Fn(u64) -> bool,
    ) -> Result<Presentation> {
        for _ in 0..ATTEMPTS {
            if let Some(outcome) = self.attempt(size, give_up)? {
                return Ok(outcome);
            }
            if let Some(window) = &mut self.window {
                window.swapchain = None;
            }
        }
        Ok(Presentation::Skipped)
    }

    /// Tries once. `None` means that the swapchain is out of date.
    fn attempt(
        &mut self,
        size: vk::Extent2D,
        give_up: &impl Fn(u64) -> bool,
    ) -> Result<Option<Presentation>> {
        let skipped = Ok(Some(Presentation::Skipped));
        let (Some(window), Some(picture)) = (&mut self.window, &self.picture) else {
            return skipped;
        };
        match window.fit(size, picture.options.mode) {
            // The next frame tries again.
            Err(Error::OutOfMemory(_)) => return skipped,
            fitted => fitted?,
        }
        let Some(swapchain) = &window.swapchain else { return skipped };
        while window.frames.len() < OVERLAY_FRAMES {
            window.frames.push(Frame::new(&self.device)?);
        }
        let frame = &mut window.frames[self.slot];
        frame.wait()?;
        let target = match acquire(&self.device, swapchain, frame, || give_up(picture.number))? {
            Acquired::SwapchainImage(target) => target,
            Acquired::NotYet => return skipped,
            Acquired::OutOfDate => return Ok(None),
        };
        let (extent, source) = (swapchain.shape.extent, picture.image.extent(0));
        let place = OverlayTarget {
            commands: frame.commands(),
            image: target.image,
            view: target.view,
            format: swapchain.format,
            extent,
            picture: letterbox([source.width, source.height], extent),
            slot: self.slot,
        };
        frame.draw(picture, &place, target, self.overlay.as_mut())?;
        self.slot = (self.slot + 1) % OVERLAY_FRAMES;
        let suboptimal = swapchain.present(target)?;
        if suboptimal == Some(true) {
            window.fitted = None;
        }
        Ok(suboptimal.map(|_| Presentation::Shown))
    }
}

/// Waits for an image while the picture is wanted, but not for ever: a hidden window has none.
fn acquire(
    device: &Device,
    swapchain: &Swapchain,
    frame: &Frame,
    give_up: impl Fn() -> bool,
) -> Result<Acquired> {
    let start = Instant::now();
    loop {
        let is_last = give_up() || start.elapsed() > WAIT_STEP;
        match swapchain
            .acquire(frame.acquired.raw, if is_last { Duration::ZERO } else { ACQUIRE_STEP })?
        {
            Acquired::NotYet if !is_last => device.check()?,
            acquired => return Ok(acquired),
        }
    }
}

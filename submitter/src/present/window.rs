//! Keeping a swapchain that fits the window, and drawing its images.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;

use super::frame::WindowFrame;
use super::scaler::Scaler;
use super::surface::Surface;
use super::swapchain::{Acquired, Shape, Swapchain};
use super::{OVERLAY_FRAMES, Overlay, OverlayTarget, Picture};
use crate::timeline::WAIT_STEP;
use crate::{Device, Error, PresentMode, Rect, Result};

/// How long a wait for the display goes before it asks whether the picture is still wanted.
const ACQUIRE_STEP: Duration = Duration::from_millis(20);
/// A window that is being dragged can be out of date again as soon as its swapchain is made.
const ATTEMPTS: usize = 3;

/// What exists while a window is attached. The fields are dropped in this order.
struct Attached {
    swapchain: Option<Swapchain>,
    frames: Vec<WindowFrame>,
    scaler: Scaler,
    surface: Surface,
    /// What the swapchain was last fitted to; `None` when the driver has doubted it since.
    fitted: Option<(vk::Extent2D, PresentMode)>,
}

impl Attached {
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

pub(super) struct Window {
    device: Arc<Device>,
    attached: Option<Attached>,
    overlay: Option<Overlay>,
    pub picture: Option<Picture>,
    slot: usize,
}

impl Window {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), attached: None, overlay: None, picture: None, slot: 0 }
    }

    pub fn set_surface(&mut self, surface: Option<Surface>) {
        if self.attached.take().is_some() {
            self.reclaim();
        }
        self.attached = surface.map(|surface| Attached {
            swapchain: None,
            frames: Vec::new(),
            scaler: Scaler::new(&self.device),
            surface,
            fitted: None,
        });
    }

    fn reclaim(&mut self) {
        // SAFETY: only the window makes objects on its device, and it is not recording.
        unsafe { self.device.reclaim() }
    }

    pub fn set_overlay(&mut self, overlay: Option<Overlay>) {
        if self.overlay.is_some() {
            self.device.wait_idle();
        }
        self.overlay = overlay;
    }

    /// Draws the picture and the overlay, and tells whether it could. `give_up` tells when to stop
    /// waiting for the display.
    pub fn draw(&mut self, size: vk::Extent2D, give_up: impl Fn() -> bool) -> Result<bool> {
        let _span = tracing::trace_span!("present").entered();
        for _ in 0..ATTEMPTS {
            let outcome = self.attempt(size, &give_up);
            // No encoder's progress frees what a resize leaves behind.
            if self.device.has_garbage() {
                self.reclaim();
            }
            if let Some(is_shown) = outcome? {
                return Ok(is_shown);
            }
            if let Some(attached) = &mut self.attached {
                attached.swapchain = None;
            }
        }
        Ok(false)
    }

    /// Tries once. `None` means that the swapchain is out of date.
    fn attempt(&mut self, size: vk::Extent2D, give_up: &impl Fn() -> bool) -> Result<Option<bool>> {
        const SKIPPED: Result<Option<bool>> = Ok(Some(false));
        let (Some(attached), picture) = (&mut self.attached, self.picture.as_ref()) else {
            return SKIPPED;
        };
        match attached.fit(size, picture.map(|it| it.options.mode).unwrap_or_default()) {
            // The next frame tries again.
            Err(Error::OutOfMemory(_)) => return SKIPPED,
            fitted => fitted?,
        }
        let Some(swapchain) = &attached.swapchain else { return SKIPPED };
        let extent = swapchain.shape.extent;
        let plan = picture.map(|it| attached.scaler.plan(&it.view, &it.options.scaling, extent));
        let plan = match plan.transpose() {
            Err(Error::OutOfMemory(_)) => return SKIPPED,
            plan => plan?,
        };
        while attached.frames.len() < OVERLAY_FRAMES {
            attached.frames.push(WindowFrame::new(&self.device)?);
        }
        let frame = &mut attached.frames[self.slot];
        frame.canvas.wait()?;
        let target = match acquire(swapchain, frame, give_up)? {
            Acquired::SwapchainImage(target) => target,
            Acquired::NotYet => return SKIPPED,
            Acquired::OutOfDate => return Ok(None),
        };
        let place = OverlayTarget {
            commands: frame.canvas.commands.raw,
            image: target.image,
            view: target.view,
            format: swapchain.format,
            extent,
            picture: plan.as_ref().map_or(Rect::new(0, 0, 0, 0), |plan| plan.place),
            slot: self.slot,
        };
        frame.draw(plan.as_ref(), &place, target, self.overlay.as_mut())?;
        self.slot = (self.slot + 1) % OVERLAY_FRAMES;
        let suboptimal = swapchain.present(target)?;
        if suboptimal == Some(true) {
            attached.fitted = None;
        }
        Ok(suboptimal.map(|_| true))
    }
}

/// Waits for an image while it is wanted, but not for ever: a hidden window has none.
fn acquire(
    swapchain: &Swapchain,
    frame: &WindowFrame,
    give_up: impl Fn() -> bool,
) -> Result<Acquired> {
    let start = Instant::now();
    loop {
        let is_last = give_up() || start.elapsed() > WAIT_STEP;
        let patience = if is_last { Duration::ZERO } else { ACQUIRE_STEP };
        match swapchain.acquire(frame.acquired.raw, patience)? {
            Acquired::NotYet if !is_last => {}
            acquired => return Ok(acquired),
        }
    }
}

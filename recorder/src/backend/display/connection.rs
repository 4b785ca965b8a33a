//! A backend's time on a display.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use xenos_submitter::{Device, DeviceOptions, Presenter};

use super::Display;
use crate::{Error, Host, Options, Result, Settings};

/// It must be dropped after the backend's encoder.
pub(in crate::backend) struct Connection {
    /// The backend's own, which stops with it.
    pub device: Arc<Device>,
    pub display: Display,
}

impl Connection {
    /// Connects to the display of `options`, or to a new one.
    pub fn new(settings: &Settings, options: &Options, host: &Arc<dyn Host>) -> Result<Self> {
        let display = match &options.display {
            Some(display) => display.clone(),
            None => {
                // With no more enabled than is used, validation checks each fallback.
                let fallbacks = settings.without.clone();
                let device = DeviceOptions { fallbacks, ..options.for_device(host.clone()) };
                Display::over(Device::new(&device)?, options, host.clone())
            }
        };
        let device = display.presenter.device().sibling(&settings.without)?;
        if display.has_backend.swap(true, Ordering::AcqRel) {
            return Err(Error::input("the display already has a backend"));
        }
        Ok(Self { device, display })
    }

    pub fn presenter(&self) -> Presenter {
        self.display.presenter.clone()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // A frame that the host still holds must not keep all the guest's memory with it.
        // SAFETY: the encoder is gone, so nothing more is submitted that could use the garbage.
        unsafe { self.device.reclaim() };
        self.display.has_backend.store(false, Ordering::Release);
    }
}

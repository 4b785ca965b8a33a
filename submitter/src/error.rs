//! What can go wrong, in words that name the cause.

use ash::vk;

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const INSTALL_HINT: &str = "install a Vulkan 1.3 driver for your GPU or, to draw without one, \
    lavapipe (Debian and Ubuntu: apt install libvulkan1 mesa-vulkan-drivers)";

/// A failure of Vulkan or of one of this crate's threads.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// There is no loader, no driver, or no device that is good enough.
    #[error("no usable Vulkan driver ({0}): {INSTALL_HINT}")]
    NoDriver(String),
    /// The device that was asked for does not exist.
    #[error("no Vulkan device matches {wanted:?}; the devices are {found}")]
    NoSuchDevice {
        /// The index or name that was given.
        wanted: String,
        /// The devices that exist.
        found: String,
    },
    /// Validation was asked for without the layer.
    #[error(
        "the Vulkan validation layer is missing: install it (Debian and Ubuntu: apt install \
         vulkan-validationlayers) or point VK_LAYER_PATH at it"
    )]
    NoValidationLayer,
    /// What a host has passed of its own Vulkan will not do.
    #[error("the host's Vulkan cannot be used: {0}")]
    HostVulkan(String),
    /// The request is past a limit of the device. Nothing was changed.
    #[error("the Vulkan device does not support {0}")]
    Unsupported(String),
    /// Host or device memory ran out. Freeing resources and trying again may help.
    #[error("out of memory for Vulkan while {0}")]
    OutOfMemory(&'static str),
    /// The device stopped working.
    #[error("the Vulkan device was lost while {0}")]
    DeviceLost(&'static str),
    /// Any other failure of a Vulkan call.
    #[error("Vulkan failed with {result:?} while {action}")]
    Vulkan {
        /// What was being done.
        action: &'static str,
        /// What the driver answered.
        result: vk::Result,
    },
    /// A thread panicked or could not start.
    #[error("the {thread} thread failed: {message}")]
    Thread {
        /// The thread's name.
        thread: &'static str,
        /// The panic's message.
        message: String,
    },
    /// [`Device::shut_down`](crate::Device::shut_down) was called.
    #[error("the Vulkan device was shut down")]
    ShutDown,
}

impl Error {
    /// The error for what `catch_unwind` caught on a thread.
    pub fn from_panic(thread: &'static str, panic: &(dyn std::any::Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        Self::Thread { thread, message: format!("it panicked: {}", text.unwrap_or("no message")) }
    }
}

/// Names the action in which a Vulkan call failed.
pub(crate) trait During<T> {
    fn during(self, action: &'static str) -> Result<T>;
}

impl<T> During<T> for Result<T, vk::Result> {
    fn during(self, action: &'static str) -> Result<T> {
        self.map_err(|result| match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
                Error::OutOfMemory(action)
            }
            vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost(action),
            result => Error::Vulkan { action, result },
        })
    }
}

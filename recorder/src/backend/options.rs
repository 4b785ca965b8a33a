//! Where a backend runs.

use std::path::PathBuf;

use super::{Display, VulkanLoader};

/// Where a backend runs, as opposed to [`Settings`](crate::Settings), which say how it renders.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// A Vulkan device's index, or part of its name. Without one, the best GPU is taken.
    pub device: Option<String>,
    /// Whether to run under the Vulkan validation layer.
    pub validate: bool,
    /// Whether a window can be [attached](crate::Backend::attach_window). The driver may then
    /// connect to the window system.
    pub window: bool,
    /// The folder that keeps each title's shaders and pipelines between runs.
    pub cache_dir: Option<PathBuf>,
    /// Where Vulkan's functions come from, if not from the system's loader.
    pub loader: Option<VulkanLoader>,
    /// The display to run on. `device`, `validate`, `window` and `loader` are then those that it was
    /// made with.
    pub display: Option<Display>,
    #[doc(hidden)]
    pub probe: xenos_submitter::Probe,
}

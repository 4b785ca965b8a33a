//! The Xbox 360's GPU on Vulkan, for emulators and static recompilations.

mod alternation;
mod backend;
mod builds;
mod csv;
mod draw;
mod edram;
mod error;
mod gpu;
mod helpers;
mod memo;
mod memory;
mod observer;
mod pipeline_store;
mod pipelines;
mod queries;
mod recorder;
mod resources;
mod settings;
mod stats;
mod swap;
mod textures;
mod watch;

pub use backend::{
    Backend, Capture, DeviceDescription, DeviceKind, DeviceRequest, Display, Frame, Host,
    HostDevice, LogLevel, Options, Overlay, OverlayFrame, QueueLock, Trace, VulkanHandles,
    VulkanLoader, VulkanRequirement,
};
#[doc(hidden)]
pub use backend::{check_may_block, inspect};
pub use builds::CacheProgress;
pub use csv::CsvWriter;
pub use error::{Error, ErrorKind, Result};
pub use memory::Writer;
pub use observer::{DrawAction, DrawInfo, Observer, PassImage, PassInfo, ResolveInfo};
pub use raw_window_handle;
pub use settings::{SettingInfo, Settings};
pub use stats::{Column, FrameStats};
pub use swap::Picture;
pub use watch::MemoryView;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingManual;

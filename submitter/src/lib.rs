//! The Vulkan device, host command stream and submission thread of xenos-vk.
//!
//! This crate knows nothing of the Xenos. It is internal: only `xenos-recorder` is a promise.
//!
//! ```text
//! Encoder ─ streams ─▶ submitter thread ─ submissions ─▶ completion thread
//! hazards, barriers    driver calls, present             queries, callbacks, destruction
//! ```
//!
//! A [`Device`] has one [`Encoder`]. Dropping a resource is always safe: it is destroyed once the
//! GPU has finished everything that was recorded before the drop.

mod device;
mod encoder;
mod error;
mod format;
mod pipeline;
mod prefetch;
mod present;
mod probe;
mod queue;
mod reasons;
mod rect;
mod resource;
mod results;
mod sample_pattern;
mod skipping;
mod stages;
mod state;
mod stream;
mod submit;
mod timeline;

pub use ash::{self, vk};

pub use device::{
    Additions, BINDLESS_TEXTURES, Capabilities, Device, DeviceInfo, DeviceOptions, Executable,
    Fallback, HostDevice, MessageSink, PipelineReport, QueueLock, VulkanLoader, VulkanRequirement,
    Workarounds,
};
pub use device::{BuildCounts, MAX_PUSH_BYTES, MAX_STAGE_TEXTURES, declare_build_thread};
pub use encoder::{
    Access, Attachments, ClearValue, Dispatch, Encoder, ImageRegion, Pass, RenderingId, Ring,
    SampledImage,
};
pub use error::{Error, Result};
pub use format::TexelBlock;
pub use pipeline::{
    Binding, BindingKind, Blend, ColorTarget, DescriptorSet, FragmentDesc, GraphicsDesc, Layout,
    LibraryBuilder, MAX_COLOR_TARGETS, OutputDesc, PipelineCache, PipelineLibrary, PipelinePromise,
    PipelineSlot, ShaderCode, TextureHandle, TextureTable, VertexDesc,
};
pub use present::{
    LentPicture, MAX_LENT_PICTURES, OVERLAY_FRAMES, Overlay, OverlayTarget, PICTURE_FORMAT,
    PictureSink, PresentHook, PresentMode, PresentOptions, Presenter, PresenterHooks, Scaling,
};
#[doc(hidden)]
pub use probe::{Fault, Probe};
pub use reasons::{BarrierReason, Counts, RenderingEnd};
pub use rect::Rect;
pub use resource::{
    Buffer, BufferRange, BufferView, Image, ImageDesc, ImageView, Memory, Sampler, ViewDesc,
};
pub use results::{PipelineStatistics, QueryResult, Totals};
pub use sample_pattern::SamplePattern;
pub use skipping::StreamPosition;
pub use stages::GraphicsStage;
pub use state::{DepthBias, DepthStencil, Raster, StencilFace, Topology};
pub use submit::{EncoderOptions, FailureHook, ThreadHook};
pub use timeline::Serial;

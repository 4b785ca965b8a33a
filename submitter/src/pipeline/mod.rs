//! Pipelines, their layouts, and what is bound to them.

mod binding;
mod build;
mod cache;
mod layout;
mod slot;

pub use binding::{Binding, BindingKind, DescriptorSet, Texture};
pub(crate) use binding::{Descriptor, descriptor_pool};
pub use build::{Blend, ColorTarget, GraphicsDesc, MAX_COLOR_TARGETS, ShaderCode};
pub use cache::PipelineCache;
pub use layout::{Layout, MAX_PUSH_BYTES};
pub(crate) use layout::{Layouts, MAX_BINDINGS};
pub use slot::{PipelinePromise, PipelineSlot};
pub(crate) use slot::{Slot, SlotRef};

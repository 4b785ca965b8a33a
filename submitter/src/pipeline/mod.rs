//! Pipelines, their layouts, and what is bound to them.

mod binding;
mod build;
mod cache;
mod desc;
mod layout;
mod slot;
mod statistics;
mod textures;

pub use binding::{Binding, BindingKind, DescriptorSet};
pub(crate) use binding::{Descriptor, descriptor_pool};
pub use build::{LibraryBuilder, PipelineLibrary};
pub use cache::PipelineCache;
pub(crate) use desc::color_attachment_count;
pub use desc::{
    Blend, ColorTarget, FragmentDesc, GraphicsDesc, MAX_COLOR_TARGETS, OutputDesc, ShaderCode,
    VertexDesc,
};
pub use layout::Layout;
pub(crate) use layout::first_texture_binding;
pub use slot::{PipelinePromise, PipelineSlot};
pub(crate) use slot::{Slot, SlotRef};
pub use textures::{TextureHandle, TextureTable};

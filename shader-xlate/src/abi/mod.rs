//! What a translated shader expects of the draw that runs it.
//!
//! | set | binding | holds |
//! | --- | --- | --- |
//! | 0 | [`CONSTANTS_BINDING`] | a uniform buffer: a window of [`WINDOW_VECTORS`] `uvec4` |
//! | 0 | [`MEMORY_BINDING`] | guest memory, as a uniform texel buffer of `R32_UINT` |
//! | 0 | [`EXPORT_BINDING`] | the same as a storage texel buffer, if the shader exports |
//! | 0 | [`STAGED_INDICES_BINDING`] | a storage buffer of native `u32` indices, if it expands |
//! | 0 | [`UPPER_MEMORY_BINDING`], [`UPPER_EXPORT_BINDING`] | the second half of guest memory, under [`Features::split_memory`] |
//! | 1 | from 0 | a combined image sampler for each of the pixel shader's textures |
//! | 1 | from [`VertexKey::first_texture`] | the same for the vertex shader's |
//!
//! The push constants, for both stages, are the [`DrawParameters`]. They say where in the window
//! each block of constants starts. The entry point is `main`.

mod keys;
mod parameters;
mod system;
mod texture;

pub(crate) use keys::{ColorRange, VertexKill};
pub use keys::{DrawSetup, Expansion, Features, PixelKey, PrimitiveClass, VertexKey};
pub use parameters::{DrawParameters, FlowConstants, IndexSource, StageBlocks};
pub use system::{HostView, SystemConstants};
pub use texture::{TextureBinding, TextureParameters, TextureShape, TextureVariant};

/// The descriptor set that is the same for all draws.
pub const SHARED_SET: u32 = 0;
/// The descriptor set of a draw's textures.
pub const TEXTURE_SET: u32 = 1;

/// The window of constants.
pub const CONSTANTS_BINDING: u32 = 0;
/// Guest memory, to read.
pub const MEMORY_BINDING: u32 = 1;
/// Guest memory, to write.
pub const EXPORT_BINDING: u32 = 2;
/// Indices that the recorder has converted.
pub const STAGED_INDICES_BINDING: u32 = 3;
/// The second half of guest memory, to read.
pub const UPPER_MEMORY_BINDING: u32 = 4;
/// The second half of guest memory, to write.
pub const UPPER_EXPORT_BINDING: u32 = 5;

/// The size of the window of constants, in vectors of 16 bytes.
pub const WINDOW_VECTORS: u32 = 4096;

/// The most texture bindings that one shader may have.
pub const MAX_TEXTURES: usize = 32;

/// The width of the rows into which a [`TextureShape::Folded`] texture is cut.
pub const FOLDED_WIDTH: u32 = 8192;

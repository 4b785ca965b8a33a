//! What a translated shader expects of the draw that runs it.
//!
//! | set | binding | holds |
//! | --- | --- | --- |
//! | 0 | [`CONSTANTS_BINDING`] | a uniform buffer: a window of [`WINDOW_VECTORS`] `uvec4` |
//! | 0 | [`MEMORY_BINDING`] | guest memory, as a uniform texel buffer of `R32_UINT` |
//! | 0 | [`EXPORT_BINDING`] | the same as a storage texel buffer, if the shader exports |
//! | 0 | [`STAGED_INDICES_BINDING`] | a storage buffer of native `u32` indices, if it expands |
//! | 0 | [`UPPER_MEMORY_BINDING`], [`UPPER_EXPORT_BINDING`] | the second half of guest memory, under [`Features::split_memory`] |
//! | 0 | [`MEMORY_QUARTER_BINDINGS`] | in place of those four texel buffers, a storage buffer for each quarter, under [`Features::memory_in_storage_buffers`] |
//! | 0 | from [`BOUND_BLOCKS_BINDING`] | a uniform buffer for each of [`BlockId::BOUND`], under [`Features::bound_blocks`] |
//! | 0 | [`ExtentSlot::binding`] | a storage buffer of [`ExtentSlot`]s, under [`Features::measures_extents`] |
//! | 0 | [`edram_binding`] | EDRAM, as a storage texel buffer of `R32_UINT`, if the shader is interlocked: a snapshot for each plane |
//! | 1 | [`ALL_TEXTURES_BINDING`] | an array of combined image samplers, under [`Features::bindless_textures`] |
//! | 1 | from [`first_texture_binding`] | otherwise, a combined image sampler for each of a stage's textures |
//!
//! The push constants, for both stages, are the [`DrawParameters`]. They say where in the window
//! each block of constants starts, with two exceptions in the vertex stage. The host's base vertex
//! is added to [`DrawParameters::vertex_word`] under [`Features::multi_draw`], and the palette's
//! start is in the [`VertexHeader`]. Under [`Features::bound_blocks`] both are pushed too.
//! The entry point is `main`.
//!
//! A stage is translated without the other: interpolator `n` is at location `n`, and the position
//! within a point at [`POINT_COORDINATES_LOCATION`].

mod edram;
mod extents;
mod features;
mod keys;
mod output;
mod parameters;
mod system;
mod tessellator;
mod texture;
mod texture_parameters;

use xenos_emu_gpu::types::ShaderStage;

pub use crate::float_block::FloatBlock;
pub use crate::texture_binding::{MAX_TEXTURES, TextureBinding};
pub(crate) use edram::{ColorOutput, FaceConstants};
pub use edram::{EdramConstants, EdramDraw, EdramOutput, RasterSample};
pub use extents::ExtentSlot;
pub use features::{FACTOR_LIMIT, Features, Pass, ZeroRule};
pub(crate) use keys::VertexKill;
pub use keys::{DrawSetup, Expansion, PixelKey, PrimitiveClass, VertexKey};
pub use output::AttachmentOutput;
pub(crate) use output::ColorRange;
pub use parameters::{
    BlockId, DrawParameters, FlowConstants, IndexSource, StageBlocks, VertexHeader,
};
pub use system::{HostView, SystemConstants};
pub use tessellator::{Domain, Tessellator};
pub use texture::{TextureShape, TextureVariant};
pub use texture_parameters::TextureParameters;
pub(crate) use texture_parameters::{NUDGE, OwnClamp, TexelClass};

/// For each of the six vertices that are made of four corners, the first one with the same outputs.
pub const SHARED_CORNERS: [u32; 6] = [0, 1, 2, 2, 1, 5];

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
/// The quarters of guest memory, where it is in storage buffers.
pub const MEMORY_QUARTER_BINDINGS: [u32; 4] =
    [MEMORY_BINDING, EXPORT_BINDING, UPPER_MEMORY_BINDING, UPPER_EXPORT_BINDING];
/// The first of the blocks that are bound apart from the window.
pub const BOUND_BLOCKS_BINDING: u32 = 6;

/// That of EDRAM, which follows all others.
pub const fn edram_binding(features: Features) -> u32 {
    ExtentSlot::binding(features) + features.measures_extents() as u32
}

/// Every texture, where they are bindless.
pub const ALL_TEXTURES_BINDING: u32 = 0;

/// In the set of textures, the binding of a stage's first one where they are not bindless.
pub const fn first_texture_binding(stage: ShaderStage) -> u32 {
    stage as u32 * MAX_TEXTURES as u32
}

/// The location that follows the 16 interpolators.
pub const POINT_COORDINATES_LOCATION: u32 = 16;
/// Under [`Features::pixels_clip`], the first of two that hold the distances to the user clip planes.
pub const PLANE_DISTANCES_LOCATION: u32 = 17;

/// The size of the window of constants, in vectors of 16 bytes.
pub const WINDOW_VECTORS: u32 = 4096;

/// The width of the rows into which a [`TextureShape::Folded`] texture is cut.
pub const FOLDED_WIDTH: u32 = 8192;

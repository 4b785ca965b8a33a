//! What a device has beyond the base of Vulkan 1.3, and how to do without it.
//!
//! A new capability needs a row in `requirements.rs`, or a limit in `properties.rs`.

use std::fmt;
use std::str::FromStr;

/// The textures that [`Capabilities::bindless_textures`] promises in one array.
pub const BINDLESS_TEXTURES: u32 = 1 << 16;
/// The most that [`Capabilities::max_textures`] can be.
pub const MAX_STAGE_TEXTURES: u32 = 32;

macro_rules! capabilities {
    ($($(#[$doc:meta])* $field:ident, $fallback:ident;)*) => {
        /// What is enabled on a device, besides independent blending and demotion to helpers, which
        /// all have. Each flag has a [`Fallback`] of its name that clears it.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Capabilities {
            $($(#[$doc])* pub $field: bool,)*
            /// Whether the device can present to windows.
            pub swapchain: bool,
            /// The most textures of one stage, where textures are not bindless.
            pub max_textures: u32,
            /// The samplers that may exist at once, after some for the host.
            pub max_samplers: u32,
            /// The most descriptors that can be pushed. Larger layouts use descriptor sets.
            pub max_push_descriptors: u32,
            /// The size of the largest buffer, and of the largest allocation.
            pub max_buffer_size: u64,
            /// The bits of a timestamp that count.
            pub timestamp_bits: u32,
        }

        impl Capabilities {
            pub(super) fn with_every_flag() -> Self {
                Self { $($field: true,)* ..Self::default() }
            }
        }

        /// A capability to do without.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Fallback {
            $(#[doc = concat!("Clears [`Capabilities::", stringify!($field), "`].")] $fallback,)*
        }

        impl Fallback {
            /// Every fallback.
            pub const ALL: &[Self] = &[$(Self::$fallback),*];

            /// The name of the capability that it clears.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$fallback => stringify!($field),)*
                }
            }

            /// Whether the capability that it clears is missing.
            pub(super) fn is_taken(self, capabilities: &Capabilities) -> bool {
                match self {
                    $(Self::$fallback => !capabilities.$field,)*
                }
            }

            pub(super) fn force(self, capabilities: &mut Capabilities) {
                match self {
                    $(Self::$fallback => capabilities.$field = false,)*
                }
            }
        }
    };
}

capabilities! {
    /// Depth can be clamped instead of clipped.
    depth_clamp, DepthClamp;
    /// Polygons can be drawn as lines.
    fill_mode, FillMode;
    /// Lines can be wider than one pixel.
    wide_lines, WideLines;
    /// Polygons can be drawn as points.
    point_polygons, PointPolygons;
    /// Shaders can write clip distances. Otherwise fragment shaders discard what is clipped.
    clip_distance, ClipDistance;
    /// Shaders can write cull distances.
    cull_distance, CullDistance;
    /// Vertex shaders can write buffers.
    vertex_stores, VertexStores;
    /// Fragment shaders can write buffers.
    fragment_stores, FragmentStores;
    /// The fragment shaders of a pixel can take turns, in the order of their primitives.
    pixel_interlock, PixelInterlock;
    /// Fragment shaders can run once a sample.
    sample_rate_shading, SampleRateShading;
    /// Each pipeline can have a [`SamplePattern`](crate::SamplePattern). Otherwise samples lie at
    /// Vulkan's standard places.
    sample_locations, SampleLocations;
    /// Samplers can filter anisotropically.
    anisotropy, Anisotropy;
    /// The BC formats can be sampled.
    block_compression, BlockCompression;
    /// Samplers can mirror once and then clamp.
    mirror_clamp, MirrorClamp;
    /// Samplers can have any border colour, without naming a format.
    custom_border, CustomBorder;
    /// Samplers can stop at the edges of a cube's faces.
    non_seamless_cube, NonSeamlessCube;
    /// Occlusion queries count samples exactly. Otherwise they tell only zero from more.
    precise_occlusion, PreciseOcclusion;
    /// Indices use all 32 bits. Otherwise the limit `max_draw_indexed_index_value` holds.
    full_index_range, FullIndexRange;
    /// Triangle fans can be drawn.
    triangle_fans, TriangleFans;
    /// One call can make several draws, and shaders can read the base vertex of each.
    multi_draw, MultiDraw;
    /// Fragment shaders can write the stencil reference.
    stencil_export, StencilExport;
    /// Descriptors go straight into the command buffer. Otherwise sets are allocated.
    push_descriptors, PushDescriptors;
    /// A pipeline can shade 2x2 pixels at once.
    shading_rate, ShadingRate;
    /// Shader invocations can be counted.
    pipeline_statistics, PipelineStatistics;
    /// The queue can write timestamps.
    timestamps, Timestamps;
    /// Shaders can keep signed zeros, infinities and NaNs in 32-bit floats.
    signed_zero_inf_nan, SignedZeroInfNan;
    /// Shaders can flush 32-bit denormals to zero.
    flush_denormals, FlushDenormals;
    /// Shaders can round 32-bit floats toward zero. Otherwise only some products are.
    round_toward_zero, RoundTowardZero;
    /// Shaders can relax the rules of floats for a single operation.
    float_controls2, FloatControls2;
    /// Storage images can have the narrow and packed formats.
    extended_storage_formats, ExtendedStorageFormats;
    /// Image views can swizzle.
    view_swizzle, ViewSwizzle;
    /// Image views can have a format with other components than the image's. Otherwise
    /// textures are written in their own format, or copied.
    view_reinterpretation, ViewReinterpretation;
    /// Colour can be blended by the constant's alpha.
    constant_alpha_blend, ConstantAlphaBlend;
    /// Front and back faces can have different stencil masks and references.
    separate_stencil_masks, SeparateStencilMasks;
    /// Textures of 32-bit floats can be filtered.
    float_filtering, FloatFiltering;
    /// A read past the end of a buffer is harmless. Otherwise shaders wrap each address.
    robust_buffers, RobustBuffers;
    /// A texel buffer can have 2^26 elements. Otherwise large buffers are read as storage buffers.
    texel_buffers, TexelBuffers;
    /// A texel buffer can have 2^27 elements. MoltenVK's mostly stop at half of that.
    large_texel_buffers, LargeTexelBuffers;
    /// Shaders can index a large array of textures that is written while it is bound.
    /// Otherwise each draw's textures get a descriptor set.
    bindless_textures, BindlessTextures;
    /// Stages can be compiled apart and linked quickly. Otherwise pipelines are built whole.
    pipeline_libraries, PipelineLibraries;
    /// The driver can say what its compiler made of a pipeline.
    pipeline_executables, PipelineExecutables;
    /// The driver says how much memory the process may use. Otherwise most of the heap is assumed.
    memory_budget, MemoryBudget;
}

impl fmt::Display for Fallback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Fallback {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().copied().find(|fallback| fallback.name() == name);
        found.ok_or_else(|| format!("there is no fallback named {name:?}"))
    }
}

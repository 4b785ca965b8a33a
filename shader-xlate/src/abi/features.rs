//! What a translation takes from the device and the settings.

use std::fmt;
use std::str::FromStr;

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};

use super::keys::key_enum;
use crate::Shader;

/// What [`ZeroRule::Clamp`] limits a magnitude to. Three such multiply to a finite number.
pub const FACTOR_LIMIT: f32 = (1u64 << 40) as f32;

/// What the device can do, and which rare paths are forced.
#[bitfield(u32)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Features {
    /// `shaderSignedZeroInfNanPreserveFloat32`.
    pub preserve_special_floats: bool,
    /// `shaderDenormFlushToZeroFloat32`.
    pub flush_denormals: bool,
    /// `shaderCullDistance`. Without it, planes that should cull clip instead.
    pub cull_distance: bool,
    /// `vertexPipelineStoresAndAtomics`. Without it, a vertex shader exports nothing.
    pub vertex_stores: bool,
    /// `fragmentStoresAndAtomics`. Without it, a pixel shader exports nothing.
    pub pixel_stores: bool,
    /// Emit the general form of control flow even where a structured one exists.
    pub general_flow: bool,
    /// A texel buffer cannot span guest memory, so each half has its own.
    pub split_memory: bool,
    /// Textures are found by number in arrays, and have no bindings of their own.
    pub bindless_textures: bool,
    /// The blocks that are read most have bindings of their own, and so lie at fixed offsets.
    pub bound_blocks: bool,
    /// How zero times anything is made zero.
    #[bits(2)]
    pub zero_rule: ZeroRule,
    /// Products and sums are fused, and the signs of zeros are let go.
    pub fast_math: bool,
    /// `shaderFloatControls2`, with which a fused product can be a legacy one too.
    pub float_controls2: bool,
    /// `NoContraction` goes only where a last bit can show.
    pub sparse_no_contraction: bool,
    /// A bit for each [`Pass`] that is left out.
    skipped_passes: u8,
    /// No texel buffer is large enough, so each quarter of guest memory is a storage buffer.
    pub memory_in_storage_buffers: bool,
    /// There are no clip distances, so pixel shaders test the user clip planes.
    pub pixels_clip: bool,
    /// Adding +0 may be dropped, and so does not turn -0 into +0.
    pub folds_sums_with_zero: bool,
    /// Vertex shaders keep the bounds of their draw, if it has an [`super::ExtentSlot`].
    pub measures_extents: bool,
    /// `shaderRoundingModeRTZFloat32`, under which every operation rounds as the guest's do.
    pub rounds_toward_zero: bool,
    /// A read past the end of a buffer is harmless.
    pub robust_buffers: bool,
    /// The base vertex is a part of [`super::DrawParameters::vertex_word`]. It needs
    /// `shaderDrawParameters`.
    pub multi_draw: bool,
    #[bits(3)]
    __: u8,
}

impl Features {
    /// A device that can do everything, with no rare path forced.
    pub const FULL: Self = Self::new()
        .with_preserve_special_floats(true)
        .with_flush_denormals(true)
        .with_cull_distance(true)
        .with_vertex_stores(true)
        .with_pixel_stores(true)
        .with_bindless_textures(true);

    /// The same with a pass left out, if it is one of [`Pass::OPTIONAL`].
    #[must_use]
    pub fn without(self, pass: Pass) -> Self {
        self.with_skipped_passes(self.skipped_passes() | 1u8.unbounded_shl(pass as u32))
    }

    /// Whether a draw must clamp the float constants of `shader` to [`FACTOR_LIMIT`]. Those of one
    /// that exports memory hold addresses.
    #[inline]
    pub fn needs_clamped_constants(self, shader: &Shader) -> bool {
        self.zero_rule() == ZeroRule::Clamp && !shader.exports_memory()
    }

    /// Whether the driver makes one instruction of a legacy product and a sum. It does so only if
    /// it may ignore the signs of zeros there.
    pub(crate) fn fuses_legacy_products(self) -> bool {
        self.fast_math() && self.float_controls2() && self.zero_rule() == ZeroRule::Minimum
    }

    pub(crate) fn runs(self, pass: Pass) -> bool {
        match pass {
            Pass::TowardZero => !self.rounds_toward_zero(),
            Pass::ExpandProducts => true,
            Pass::Factor | Pass::Fuse if !self.fast_math() => false,
            _ => self.skipped_passes() >> pass as u8 & 1 == 0,
        }
    }
}

key_enum! {
    /// A way to spell the guest's rule that zero times anything is zero.
    pub ZeroRule {
        /// `a == 0 || b == 0 ? 0 : a * b`
        Compare,
        /// `min(|a|, |b|) == 0 ? 0 : a * b`, which Mesa makes one legacy multiply of.
        Minimum,
        /// `(b == 0 ? 0 : a) * (a == 0 ? 0 : b)`
        Factors,
        /// A factor that may be infinite is clamped to [`FACTOR_LIMIT`] first. It is inexact.
        Clamp,
    }
}

macro_rules! passes {
    ($($(#[$doc:meta])* $pass:ident = $name:literal,)*) => {
        /// A pass of the translator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass { $($(#[$doc])* $pass,)* }

        impl Pass {
            /// Every pass.
            pub const ALL: &[Self] = &[$(Self::$pass),*];

            /// What settings and listings call it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$pass => $name,)* }
            }
        }
    };
}

passes! {
    /// Drops what no effect depends on.
    DeadCode = "dead_code",
    /// Reuses a value that is computed twice.
    Merge = "merge",
    /// Replaces what changes nothing, or whose result is known.
    Simplify = "simplify",
    /// Leaves a filtered texel unrounded where that cannot decide anything.
    TexelRounding = "texel_rounding",
    /// Takes a common factor out of a sum, under [`Features::fast_math`].
    Factor = "factor",
    /// Drops the zero rule where it cannot matter.
    RelaxProducts = "relax_products",
    /// Joins products and sums, under [`Features::fast_math`].
    Fuse = "fuse",
    /// Drops the selects within a run of predicated instructions.
    Predicates = "predicates",
    /// Rounds toward zero the products that are cut to a whole number. It always runs, unless the
    /// device rounds so itself.
    TowardZero = "toward_zero",
    /// Spells out the zero rule. SPIR-V has no such multiply, so this one always runs.
    ExpandProducts = "expand_products",
}

impl Pass {
    /// The passes that can be left out.
    pub const OPTIONAL: &[Self] = Self::ALL.split_at(Self::TowardZero as usize).0;
}

impl fmt::Display for Pass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Pass {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::OPTIONAL.iter().copied().find(|pass| pass.name() == name);
        found.ok_or_else(|| format!("{name:?} is no pass that can be left out"))
    }
}

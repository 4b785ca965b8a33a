//! The drawing registers, in groups of those that titles change together.

use super::index::*;

macro_rules! groups {
    ($($(#[$doc:meta])+ $name:ident = $registers:pat,)+) => {
        /// Registers that change together. Each register is in at most one group.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Group {
            $($(#[$doc])+ $name,)+
        }

        impl Group {
            /// Every group.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// The group of a register, if it has one.
            pub const fn of(register: u32) -> Option<Self> {
                match register {
                    $($registers => Some(Self::$name),)+
                    _ => None,
                }
            }
        }
    };
}

groups! {
    /// The surface, and the base and format of each target.
    Targets = RB_SURFACE_INFO..=RB_COLOR3_INFO,
    /// The EDRAM mode and the colour mask.
    WriteMasks = RB_MODECONTROL | RB_COLOR_MASK,
    /// The viewport, the window offset and the pixel centre.
    Viewport = PA_CL_VPORT_XSCALE..=PA_CL_VPORT_ZOFFSET | PA_SC_WINDOW_OFFSET | PA_SU_VTX_CNTL,
    /// The screen and window scissors.
    Scissor = PA_SC_SCREEN_SCISSOR_TL..=PA_SC_SCREEN_SCISSOR_BR
        | PA_SC_WINDOW_SCISSOR_TL..=PA_SC_WINDOW_SCISSOR_BR,
    /// Which of clipping, the division by w and the viewport apply.
    ClipControl = PA_CL_CLIP_CNTL | PA_CL_VTE_CNTL,
    /// The user clip planes.
    ClipPlanes = PA_CL_UCP_0_X..CLIP_PLANES_END,
    /// Culling, the polygon mode, the visibility query, the samples and cylindrical wrapping.
    Raster = PA_SU_SC_MODE_CNTL | PA_SC_VIZ_QUERY | PA_SC_LINE_CNTL..=PA_SC_AA_CONFIG | PA_SC_AA_MASK
        | SQ_WRAPPING_0 | SQ_WRAPPING_1,
    /// The sizes of points and lines.
    PointsAndLines = PA_SU_POINT_SIZE..=PA_SC_LINE_STIPPLE | PA_CL_POINT_X_RAD..=PA_CL_POINT_CULL_RAD,
    /// The polygon offsets.
    PolygonOffset = PA_SU_POLY_OFFSET_FRONT_SCALE..=PA_SU_POLY_OFFSET_BACK_OFFSET,
    /// The depth and stencil tests, with their references and masks.
    DepthStencil = RB_DEPTHCONTROL | RB_STENCILREFMASK_BF | RB_STENCILREFMASK,
    /// The alpha test and alpha to coverage.
    AlphaTest = RB_COLORCONTROL,
    /// What the alpha test compares with.
    AlphaReference = RB_ALPHA_REF,
    /// The blend equations.
    Blend = RB_BLENDCONTROL0 | RB_BLENDCONTROL1..=RB_BLENDCONTROL3,
    /// The blend colour.
    BlendColor = RB_BLEND_RED..=RB_BLEND_ALPHA,
    /// The sequencer's controls, which come with the shaders.
    Program = SQ_PROGRAM_CNTL..=SQ_INTERPOLATOR_CNTL | SQ_VS_CONST | SQ_PS_CONST,
    /// The offset that is added to each index.
    BaseVertex = VGT_INDX_OFFSET,
    /// The least and the greatest index, and the one that resets a strip.
    IndexLimits = VGT_MAX_VTX_INDX | VGT_MIN_VTX_INDX | VGT_MULTI_PRIM_IB_RESET_INDX,
    /// The tessellation controls.
    Tessellation = VGT_OUTPUT_PATH_CNTL..=VGT_HOS_MIN_TESS_LEVEL,
    /// Boolean and loop constants.
    Flow = BOOL_CONSTANTS..LOOP_CONSTANTS_END,
}

impl Group {
    /// How many registers `groups` have.
    pub const fn count(groups: &[Self]) -> usize {
        Self::fill(groups, &mut [])
    }

    /// Their numbers. `N` is their [`count`](Self::count).
    pub const fn list<const N: usize>(groups: &[Self]) -> [u32; N] {
        let mut list = [0; N];
        assert!(Self::fill(groups, &mut list) == N);
        list
    }

    /// Lists as many as fit, and counts them all.
    const fn fill(groups: &[Self], list: &mut [u32]) -> usize {
        let (mut register, mut count) = (RB_SURFACE_INFO, 0);
        while register < COUNT {
            if let Some(group) = Self::of(register)
                && Groups::of(groups).0 >> group as u32 & 1 != 0
            {
                if count < list.len() {
                    list[count] = register;
                }
                count += 1;
            }
            register += 1;
        }
        count
    }
}

/// A set of groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Groups(pub(crate) u32);

impl Groups {
    /// The set of these.
    pub const fn of(mut groups: &[Group]) -> Self {
        let mut bits = 0;
        while let [group, rest @ ..] = groups {
            (bits, groups) = (bits | 1 << *group as u32, rest);
        }
        Self(bits)
    }

    /// A bit for each group, at the number that it casts to.
    pub const fn bits(self) -> u32 {
        self.0
    }
}

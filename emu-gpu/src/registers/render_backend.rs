//! The render backend (RB): targets, tests, blending and resolves.

use super::register;
use crate::types::{
    BlendFactor, BlendOp, ColorTargetFormat, CompareFunction, CopyCommand, CopySampleSelect,
    DepthTargetFormat, EdramMode, Endian128, MsaaSamples, NumberFormat, StencilOp,
};

register! {
    /// Whether draws render or resolve.
    RbModeControl at RB_MODECONTROL {
        #[bits(3)] pub edram_mode: EdramMode,
        #[bits(29)] __: u32,
    }
}

register! {
    /// The pitch in pixels and the sample count that all targets share.
    RbSurfaceInfo at RB_SURFACE_INFO {
        #[bits(14)] pub surface_pitch: u32,
        #[bits(2)] __: u32,
        #[bits(2)] pub msaa_samples: MsaaSamples,
        #[bits(14)] pub hiz_pitch: u32,
    }
}

register! {
    /// The alpha test and alpha to coverage.
    RbColorControl at RB_COLORCONTROL {
        #[bits(3)] pub alpha_func: CompareFunction,
        pub alpha_test_enable: bool,
        pub alpha_to_mask_enable: bool,
        #[bits(19)] __: u32,
        #[bits(2)] pub alpha_to_mask_offset0: u32,
        #[bits(2)] pub alpha_to_mask_offset1: u32,
        #[bits(2)] pub alpha_to_mask_offset2: u32,
        #[bits(2)] pub alpha_to_mask_offset3: u32,
    }
}

register! {
    /// A colour target. The base is in tiles, and EDRAM wraps before its bit 11.
    RbColorInfo at RB_COLOR_INFO {
        #[bits(11)] pub color_base: u32,
        pub color_base_bit_11: bool,
        #[bits(4)] __: u32,
        #[bits(4)] pub color_format: ColorTargetFormat,
        #[bits(6)] pub color_exp_bias: i32,
        #[bits(6)] __: u32,
    }
}

register! {
    /// The components written to each colour target, red in the lowest bit.
    RbColorMask at RB_COLOR_MASK {
        #[bits(4)] pub target0: u32,
        #[bits(4)] pub target1: u32,
        #[bits(4)] pub target2: u32,
        #[bits(4)] pub target3: u32,
        #[bits(16)] __: u32,
    }
}

register! {
    /// The blend equation of a colour target.
    RbBlendControl at RB_BLENDCONTROL0 {
        #[bits(5)] pub color_srcblend: BlendFactor,
        #[bits(3)] pub color_comb_fcn: BlendOp,
        #[bits(5)] pub color_destblend: BlendFactor,
        #[bits(3)] __: u32,
        #[bits(5)] pub alpha_srcblend: BlendFactor,
        #[bits(3)] pub alpha_comb_fcn: BlendOp,
        #[bits(5)] pub alpha_destblend: BlendFactor,
        #[bits(3)] __: u32,
    }
}

register! {
    /// The depth and stencil tests. The `_bf` fields apply only with `backface_enable`.
    RbDepthControl at RB_DEPTHCONTROL {
        pub stencil_enable: bool,
        pub z_enable: bool,
        pub z_write_enable: bool,
        #[bits(1)] __: u32,
        #[bits(3)] pub zfunc: CompareFunction,
        pub backface_enable: bool,
        #[bits(3)] pub stencilfunc: CompareFunction,
        #[bits(3)] pub stencilfail: StencilOp,
        #[bits(3)] pub stencilzpass: StencilOp,
        #[bits(3)] pub stencilzfail: StencilOp,
        #[bits(3)] pub stencilfunc_bf: CompareFunction,
        #[bits(3)] pub stencilfail_bf: StencilOp,
        #[bits(3)] pub stencilzpass_bf: StencilOp,
        #[bits(3)] pub stencilzfail_bf: StencilOp,
    }
}

register! {
    /// Hierarchical depth and stencil. Their depth test has a direction, but no function.
    RbHizControl at RB_HIZCONTROL {
        pub depth_write: bool,
        pub depth_test: bool,
        pub stencil_write: bool,
        pub stencil_test: bool,
        pub is_greater: bool,
        #[bits(27)] __: u32,
    }
}

register! {
    /// The stencil reference and masks of one side.
    RbStencilRefMask at RB_STENCILREFMASK {
        #[bits(8)] pub stencilref: u32,
        #[bits(8)] pub stencilmask: u32,
        #[bits(8)] pub stencilwritemask: u32,
        #[bits(8)] __: u32,
    }
}

register! {
    /// The depth target. The base is in tiles, and EDRAM wraps before its bit 11.
    RbDepthInfo at RB_DEPTH_INFO {
        #[bits(11)] pub depth_base: u32,
        pub depth_base_bit_11: bool,
        #[bits(4)] __: u32,
        #[bits(1)] pub depth_format: DepthTargetFormat,
        #[bits(15)] __: u32,
    }
}

register! {
    /// What a resolve reads and clears. Sources 0 to 3 are colour targets, and 4 is depth.
    RbCopyControl at RB_COPY_CONTROL {
        #[bits(3)] pub copy_src_select: u32,
        #[bits(1)] __: u32,
        #[bits(3)] pub copy_sample_select: CopySampleSelect,
        #[bits(1)] __: u32,
        pub color_clear_enable: bool,
        pub depth_clear_enable: bool,
        #[bits(10)] __: u32,
        #[bits(2)] pub copy_command: CopyCommand,
        #[bits(10)] __: u32,
    }
}

register! {
    /// What a resolve writes. The format is numbered as texture formats are.
    RbCopyDestInfo at RB_COPY_DEST_INFO {
        #[bits(3)] pub copy_dest_endian: Endian128,
        pub copy_dest_array: bool,
        #[bits(3)] pub copy_dest_slice: u32,
        #[bits(6)] pub copy_dest_format: u32,
        #[bits(3)] pub copy_dest_number: NumberFormat,
        #[bits(6)] pub copy_dest_exp_bias: i32,
        #[bits(2)] __: u32,
        pub copy_dest_swap: bool,
        #[bits(7)] __: u32,
    }
}

register! {
    /// The size, in texels, of a resolve's destination.
    RbCopyDestPitch at RB_COPY_DEST_PITCH {
        #[bits(14)] pub copy_dest_pitch: u32,
        #[bits(2)] __: u32,
        #[bits(14)] pub copy_dest_height: u32,
        #[bits(2)] __: u32,
    }
}

impl RbColorMask {
    /// The four component bits of colour target `target`.
    #[inline]
    pub const fn target(self, target: usize) -> u32 {
        (self.into_bits() >> (4 * (target % 4))) & 0xF
    }
}

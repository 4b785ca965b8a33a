//! Registers as text, for listings.

use super::{index::*, *};

/// A register's name; for a shader constant, its place, such as `vs.c12.y` or `fetch3.5`.
pub fn name(register: u32) -> String {
    match register {
        FLOAT_CONSTANTS..FETCH_CONSTANTS => {
            let word = (register - FLOAT_CONSTANTS) as usize;
            let (stage, lane) = (["vs", "ps"][word / 1024], ["x", "y", "z", "w"][word % 4]);
            format!("{stage}.c{}.{lane}", word / 4 % 256)
        }
        FETCH_CONSTANTS..FETCH_CONSTANTS_END => {
            let word = register - FETCH_CONSTANTS;
            format!("fetch{}.{}", word / 6, word % 6)
        }
        BOOL_CONSTANTS..LOOP_CONSTANTS => format!("bools{}", register - BOOL_CONSTANTS),
        LOOP_CONSTANTS..LOOP_CONSTANTS_END => format!("loop{}", register - LOOP_CONSTANTS),
        _ => index::name(register).map_or_else(|| format!("{register:#06X}"), str::to_owned),
    }
}

/// A register's value: its named fields, a float, or else a hexadecimal number.
pub fn describe(register: u32, value: u32) -> String {
    macro_rules! typed {
        ($($name:ident $(| $more:pat)?,)*) => {
            match register {
                $($name::INDEX $(| $more)? => return format!("{:?}", $name::from(value)),)*
                _ => {}
            }
        };
    }
    typed! {
        SqProgramCntl, SqContextMisc, SqInterpolatorCntl, VgtDrawInitiator, VgtDmaSize,
        VgtOutputPathCntl, PaSuPointMinMax, PaSuPointSize, PaSuLineCntl, PaSuScModeCntl,
        PaSuVtxCntl, PaScVizQuery, PaClClipCntl, PaClVteCntl, PaScScreenScissorTl,
        PaScScreenScissorBr, PaScWindowOffset, PaScWindowScissorTl, PaScWindowScissorBr,
        RbModeControl, RbSurfaceInfo, RbColorControl, RbColorMask, RbDepthControl, RbDepthInfo,
        RbCopyControl, RbCopyDestInfo, RbCopyDestPitch, CoherStatusHost,
        RbColorInfo | RB_COLOR1_INFO..=RB_COLOR3_INFO,
        RbBlendControl | RB_BLENDCONTROL1..=RB_BLENDCONTROL3,
        RbStencilRefMask | RB_STENCILREFMASK_BF,
    }
    match register {
        LOOP_CONSTANTS..LOOP_CONSTANTS_END => format!("{:?}", LoopConstant::from(value)),
        RB_BLEND_RED..=RB_FOG_COLOR_BLUE
        | RB_ALPHA_REF..=PA_CL_VPORT_ZOFFSET
        | PA_CL_GB_VERT_CLIP_ADJ..=PA_CL_GB_HORZ_DISC_ADJ
        | PA_SU_POLY_OFFSET_FRONT_SCALE..CLIP_PLANES_END
        | FLOAT_CONSTANTS..FETCH_CONSTANTS => format!("{:?}", f32::from_bits(value)),
        _ => format!("{value:#010X}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_fields_and_constants() {
        assert_eq!(name(0x2000), "RB_SURFACE_INFO");
        assert_eq!(name(0x4405), "ps.c1.y");
        assert_eq!(name(0x4807), "fetch1.1");
        assert!(describe(0x2004, 0x03F3_0010).contains("Rgb10A2Float, color_exp_bias: -1"));
        assert_eq!(describe(RB_ALPHA_REF, 0x3F00_0000), "0.5");
    }

    #[test]
    fn any_bits_decode() {
        for register in 0..COUNT {
            assert!(!describe(register, u32::MAX).is_empty());
        }
    }
}

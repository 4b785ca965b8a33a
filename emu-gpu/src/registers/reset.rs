//! What the registers hold before a guest writes them.

use super::RegisterFile;
use super::index::*;

/// Every other register starts at zero.
const RESET_VALUES: &[(u32, u32)] = &[
    (DC_LUT_WRITE_EN_MASK, 0b111),
    (PA_SC_SCREEN_SCISSOR_BR, 0x2000_2000),
    (VGT_MAX_VTX_INDX, 0xFFFF),
    (VGT_MULTI_PRIM_IB_RESET_INDX, 0xFFFF),
    (RB_STENCILREFMASK_BF, 0x00FF_FF00),
    (PA_SU_POINT_SIZE, 0x0008_0008),
    (PA_SU_POINT_MINMAX, 0x0400_0010),
    (PA_SU_LINE_CNTL, 8),
    (VGT_HOS_REUSE_DEPTH, 14),
    (PA_SC_LINE_CNTL, 0x400),
    (PA_CL_GB_VERT_CLIP_ADJ, 2f32.to_bits()),
    (PA_CL_GB_VERT_DISC_ADJ, 1f32.to_bits()),
    (PA_CL_GB_HORZ_CLIP_ADJ, 2f32.to_bits()),
    (PA_CL_GB_HORZ_DISC_ADJ, 1f32.to_bits()),
    (PA_SC_AA_MASK, 0xFFFF),
    (VGT_VERTEX_REUSE_BLOCK_CNTL, 14),
    (VGT_OUT_DEALLOC_CNTL, 16),
    // The console's values of these are not known. A guest that never writes them gets smooth
    // interpolators, and the banks of constants that Direct3D sets.
    (SQ_INTERPOLATOR_CNTL, 0xFFFF),
    (SQ_VS_CONST, 0xF_F000),
    (SQ_PS_CONST, 0xF_F100),
];

impl RegisterFile {
    /// The registers as a guest first finds them.
    pub fn after_reset() -> Self {
        let mut registers = Self::new();
        RESET_VALUES.iter().for_each(|&(register, value)| registers.set_word(register, value));
        registers
    }
}

/// A register from a file of the first release, which started each at zero. It ignored these two,
/// so a zero there is taken for one that the guest never wrote.
pub(crate) fn from_first_release(register: u32, value: u32) -> u32 {
    match (register, value) {
        (PA_SC_AA_MASK | SQ_INTERPOLATOR_CNTL, 0) => 0xFFFF,
        _ => value,
    }
}

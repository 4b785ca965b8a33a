//! The sequencer (SQ), which runs the shaders.

use super::{RegisterFile, index, register};
use crate::types::{SampleControl, VertexExportMode};

register! {
    /// What the shaders use and export. Register and export counts are stored less one.
    SqProgramCntl at SQ_PROGRAM_CNTL {
        #[bits(6)] pub vs_num_reg: u32,
        #[bits(2)] __: u32,
        #[bits(6)] pub ps_num_reg: u32,
        #[bits(2)] __: u32,
        pub vs_resource: bool,
        pub ps_resource: bool,
        pub param_gen: bool,
        pub gen_index_pix: bool,
        #[bits(4)] pub vs_export_count: u32,
        #[bits(3)] pub vs_export_mode: VertexExportMode,
        #[bits(4)] pub ps_export_mode: u32,
        pub gen_index_vtx: bool,
    }
}

register! {
    /// Centroid sampling, and the register that receives a pixel's position.
    SqContextMisc at SQ_CONTEXT_MISC {
        pub inst_pred_optimize: bool,
        pub sc_output_screen_xy: bool,
        #[bits(2)] pub sc_sample_cntl: SampleControl,
        #[bits(4)] __: u32,
        #[bits(8)] pub param_gen_pos: u32,
        pub perfcounter_ref: bool,
        pub yield_optimize: bool,
        pub tx_cache_sel: bool,
        #[bits(13)] __: u32,
    }
}

register! {
    /// A bit for each interpolator: smooth (1) or flat (0) shading, and centre (1) or centroid (0) sampling.
    SqInterpolatorCntl at SQ_INTERPOLATOR_CNTL {
        #[bits(16)] pub param_shade: u32,
        #[bits(16)] pub sampling_pattern: u32,
    }
}

register! {
    /// The count, first value and step of a shader loop.
    LoopConstant {
        #[bits(8)] pub count: u32,
        #[bits(8)] pub start: u32,
        #[bits(8)] pub step: i32,
        #[bits(8)] __: u32,
    }
}

impl RegisterFile {
    /// Four bits for each interpolator: the lanes that take the shorter way round from 0 to 1.
    #[inline]
    pub fn wrapping(&self) -> u64 {
        u64::from(self.word(index::SQ_WRAPPING_1)) << 32
            | u64::from(self.word(index::SQ_WRAPPING_0))
    }

    /// The same for those of `interpolators` that are smooth.
    pub fn wrapped_lanes(&self, interpolators: u16) -> u64 {
        let smooth = u32::from(interpolators) & self.get::<SqInterpolatorCntl>().param_shade();
        let lanes: u64 = (0..16).filter(|n| smooth >> n & 1 != 0).map(|n| 0xF << (4 * n)).sum();
        self.wrapping() & lanes
    }
}

//! The command processor (CP), cache coherency and the display controller (DC).

use super::register;

register! {
    /// A request to flush caches. `status` reads as set until it is done.
    CoherStatusHost at COHER_STATUS_HOST {
        #[bits(8)] pub matching_contexts: u32,
        pub rb_copy_dest_base_ena: bool,
        #[bits(8)] pub dest_base_ena: u32,
        #[bits(7)] __: u32,
        pub vc_action_ena: bool,
        pub tc_action_ena: bool,
        pub pglb_action_ena: bool,
        #[bits(4)] __: u32,
        pub status: bool,
    }
}

register! {
    /// The gamma-ramp entry that the data ports reach next.
    DcLutRwIndex at DC_LUT_RW_INDEX {
        #[bits(8)] pub rw_index: u32,
        #[bits(24)] __: u32,
    }
}

register! {
    /// One component of a piecewise gamma segment. The low six bits of each half are zero.
    DcLutPwlData at DC_LUT_PWL_DATA {
        #[bits(16)] pub base: u32,
        #[bits(16)] pub delta: u32,
    }
}

register! {
    /// An entry of the gamma table.
    DcLut30Color at DC_LUT_30_COLOR {
        #[bits(10)] pub color_10_blue: u32,
        #[bits(10)] pub color_10_green: u32,
        #[bits(10)] pub color_10_red: u32,
        #[bits(2)] __: u32,
    }
}

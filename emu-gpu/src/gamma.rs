//! The display controller's gamma ramps.

use std::array;

use bytemuck::{Pod, Zeroable};

use crate::registers::{DcLut30Color, DcLutPwlData};

/// Both ramps, laid out as a trace stores them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct GammaRamp {
    /// For an 8-bit front buffer: the output for each value.
    pub table: [DcLut30Color; 256],
    /// For a 10-bit front buffer: red, green and blue of a segment for every eight values.
    pub piecewise: [[DcLutPwlData; 3]; 128],
}

impl Default for GammaRamp {
    /// The ramps that change nothing.
    fn default() -> Self {
        let table = array::from_fn(|value| {
            let level = value as u32 * 1023 / 255;
            DcLut30Color::new()
                .with_color_10_red(level)
                .with_color_10_green(level)
                .with_color_10_blue(level)
        });
        let piecewise = array::from_fn(|segment| {
            [DcLutPwlData::new().with_base(segment as u32 * 512).with_delta(512); 3]
        });
        Self { table, piecewise }
    }
}

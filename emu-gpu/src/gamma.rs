//! The display controller's gamma ramps.

use std::array;

use bytemuck::{Pod, Zeroable};

use crate::registers::{DcLut30Color, DcLutPwlData, DcLutRwIndex, RegisterFile, index};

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

/// The ramps, as the guest fills them through three data registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GammaPort {
    /// What has been written so far.
    pub ramp: GammaRamp,
    /// What a sequential register takes next: 0 for red, 1 for green, 2 for blue.
    pub component: u8,
}

impl GammaPort {
    /// Takes a write to `DC_LUT_SEQ_COLOR`, `DC_LUT_PWL_DATA` or `DC_LUT_30_COLOR`.
    pub(crate) fn write(&mut self, registers: &mut RegisterFile, port: u32, value: u32) {
        let position = registers.get::<DcLutRwIndex>();
        let entry = position.rw_index();
        // The mask has blue in its lowest bit, as a table entry does.
        let enabled = registers.word(index::DC_LUT_WRITE_EN_MASK);
        let component = usize::from(self.component % 3);
        let component_enabled = enabled & (4 >> component);

        let mut next_entry = (entry + 1) % 256;
        match port {
            index::DC_LUT_SEQ_COLOR => {
                let level = (value & 0xFFFF) >> 6;
                self.write_table(entry, level << 20 | level << 10 | level, component_enabled);
            }
            index::DC_LUT_PWL_DATA => {
                if component_enabled != 0 {
                    self.ramp.piecewise[entry as usize % 128][component] =
                        (value & 0xFFC0_FFC0).into();
                }
                next_entry = entry & 128 | next_entry & 127;
            }
            _ => self.write_table(entry, value, enabled),
        }

        self.component = if port == index::DC_LUT_30_COLOR { 0 } else { (component as u8 + 1) % 3 };
        if self.component == 0 {
            registers.set(position.with_rw_index(next_entry));
        }
    }

    fn write_table(&mut self, entry: u32, value: u32, enabled: u32) {
        let fields = (0..3).filter(|field| enabled & (1 << field) != 0);
        let mask: u32 = fields.map(|field| 0x3FF << (10 * field)).sum();
        let entry = &mut self.ramp.table[entry as usize];
        *entry = (entry.into_bits() & !mask | value & mask).into();
    }
}

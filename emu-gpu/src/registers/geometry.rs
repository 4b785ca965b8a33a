//! The vertex grouper (VGT), which turns indices into primitives.

use std::ops::RangeInclusive;

use super::{RegisterFile, register};
use crate::types::{Endian, IndexFormat, OutputPath, PrimitiveType, SourceSelect};

register! {
    /// Describes a draw.
    VgtDrawInitiator at VGT_DRAW_INITIATOR {
        #[bits(6)] pub prim_type: PrimitiveType,
        #[bits(2)] pub source_select: SourceSelect,
        #[bits(2)] pub major_mode: u32,
        #[bits(1)] __: u32,
        #[bits(1)] pub index_size: IndexFormat,
        pub not_eop: bool,
        #[bits(3)] __: u32,
        #[bits(16)] pub num_indices: u32,
    }
}

register! {
    /// The length, in indices, and the byte order of the index buffer.
    VgtDmaSize at VGT_DMA_SIZE {
        #[bits(24)] pub num_words: u32,
        #[bits(6)] __: u32,
        #[bits(2)] pub swap_mode: Endian,
    }
}

register! {
    /// The index that restarts a strip.
    VgtMultiPrimIbResetIndx at VGT_MULTI_PRIM_IB_RESET_INDX {
        #[bits(24)] pub reset_indx: u32,
        #[bits(8)] __: u32,
    }
}

register! {
    /// Added to each index, wrapping at 24 bits, before it is clamped.
    VgtIndxOffset at VGT_INDX_OFFSET {
        #[bits(24)] pub indx_offset: u32,
        #[bits(8)] __: u32,
    }
}

register! {
    /// Indices are clamped up to this.
    VgtMinVtxIndx at VGT_MIN_VTX_INDX {
        #[bits(24)] pub min_indx: u32,
        #[bits(8)] __: u32,
    }
}

register! {
    /// Indices are clamped down to this.
    VgtMaxVtxIndx at VGT_MAX_VTX_INDX {
        #[bits(24)] pub max_indx: u32,
        #[bits(8)] __: u32,
    }
}

register! {
    /// Turns tessellation on, for draws in an explicit major mode.
    VgtOutputPathCntl at VGT_OUTPUT_PATH_CNTL {
        #[bits(2)] pub path_select: OutputPath,
        #[bits(30)] __: u32,
    }
}

impl VgtDrawInitiator {
    /// Only the kind of primitive and the major mode.
    #[inline]
    pub fn without_indices(self) -> Self {
        Self::from(u32::from(self) & 0x33F)
    }

    /// Whether the draw obeys [`VgtOutputPathCntl`], and so may be tessellated.
    pub fn is_explicit_major_mode(self) -> bool {
        self.major_mode() != 0 || self.prim_type() >= PrimitiveType::LinePatch
    }
}

impl RegisterFile {
    /// The indices that a vertex shader starts with, for a draw whose own lie in `indices`.
    #[inline]
    pub fn vertex_indices(&self, indices: RangeInclusive<u32>) -> RangeInclusive<u32> {
        const MASK: u32 = 0xFF_FFFF;
        let offset = self.get::<VgtIndxOffset>().indx_offset();
        let [first, last] = [indices.start(), indices.end()].map(|index| index + offset);
        let wraps = first & !MASK != last & !MASK;
        let (least, most) =
            (self.get::<VgtMinVtxIndx>().min_indx(), self.get::<VgtMaxVtxIndx>().max_indx());
        let [first, last] = if wraps { [0, MASK] } else { [first & MASK, last & MASK] };
        first.max(least).min(most)..=last.max(least).min(most)
    }
}

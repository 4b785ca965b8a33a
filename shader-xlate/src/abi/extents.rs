//! Where a vertex shader keeps the bounds of its draw, for the guest's screen extents.

use bytemuck::{Pod, Zeroable};

use super::{BOUND_BLOCKS_BINDING, BlockId, DrawParameters, Features};

/// The bounds of one draw within the host's viewport. It starts as zeros.
///
/// For x and then y, it has the greatest negated and the greatest plain normalized coordinate of
/// any vertex, each in fixed point.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ExtentSlot([[u32; 2]; 2]);

impl ExtentSlot {
    /// Half of the viewport, in fixed point.
    pub(crate) const UNIT: f32 = (1 << 22) as f32;
    /// The viewport's centre, which leaves 0 for "no vertex".
    pub(crate) const CENTRE: f32 = Self::UNIT + 1.0;
    /// The number of a draw's slot lies above its `IndexSource`, so that no other draw pushes more.
    pub(crate) const NUMBER_SHIFT: u32 = 8;

    /// The binding of the slots, which follows the bound blocks.
    pub const fn binding(features: Features) -> u32 {
        let blocks = if features.bound_blocks() { BlockId::BOUND.len() } else { 0 };
        BOUND_BLOCKS_BINDING + blocks as u32
    }

    /// For x and y, the least and the greatest coordinate, from -1 to 1. `None` without a vertex.
    pub fn bounds(self) -> Option<[[f32; 2]; 2]> {
        let decoded = |fixed: u32| (fixed as f32 - Self::CENTRE) / Self::UNIT;
        (self.0[0][0] != 0).then(|| self.0.map(|[low, high]| [-decoded(low), decoded(high)]))
    }
}

impl DrawParameters {
    /// Gives the draw a slot, after [`Self::set_indices`]. Number 0 stands for none.
    #[inline]
    pub fn set_extent_slot(&mut self, number: u32) {
        self.index_source |= number << ExtentSlot::NUMBER_SHIFT;
    }
}

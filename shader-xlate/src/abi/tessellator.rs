//! How finely the guest's tessellator divides patches.

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::{RegisterFile, index};

use super::Expansion;

/// The greatest factor that the hardware takes.
const MAX_FACTOR: f32 = 16.0;

/// The shape of a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Two corners.
    Line = 2,
    /// Three.
    Triangle = 3,
    /// Four, which go round.
    Quad = 4,
}

impl Domain {
    pub(crate) fn corners(self) -> u32 {
        self as u32
    }

    pub(crate) fn edges(self) -> u32 {
        if self == Self::Line { 1 } else { self.corners() }
    }

    /// The host vertices of one cell of the grid.
    pub(crate) fn cell_vertices(self) -> u32 {
        if self == Self::Quad { 6 } else { self.corners() }
    }
}

/// The tessellator's registers.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tessellator {
    /// The segments of an edge are a multiple of this: 1 in discrete mode, and otherwise 2.
    pub(crate) step: u32,
    /// 1 if a draw of patches has a factor for each edge in place of indices.
    pub(crate) is_adaptive: u32,
    /// The least and the greatest factor.
    pub(crate) factors: [f32; 2],
}

impl Tessellator {
    /// Reads the tessellation group.
    pub fn new(registers: &RegisterFile) -> Self {
        let mode = registers.word(index::VGT_HOS_CNTL) & 3;
        let [least, greatest] = [index::VGT_HOS_MIN_TESS_LEVEL, index::VGT_HOS_MAX_TESS_LEVEL]
            .map(|level| f32::from_bits(registers.word(level)) + 1.0)
            .map(|factor| if factor >= 1.0 { factor.min(MAX_FACTOR) } else { 1.0 });
        let greatest = if mode == 0 { greatest.ceil() } else { greatest };
        Self {
            step: if mode == 0 { 1 } else { 2 },
            is_adaptive: (mode == 2).into(),
            factors: [least.min(greatest), greatest],
        }
    }

    /// How many of a draw's indices make a patch, and how many vertices the host draws for it.
    pub fn patch_size(self, expansion: Expansion) -> Option<[u16; 2]> {
        let domain = expansion.domain()?;
        let indices = match (expansion.numbers_patches(), self.is_adaptive != 0) {
            (false, _) => domain.corners(),
            (true, false) => 1,
            (true, true) => domain.edges(),
        };
        let side = (self.factors[1].ceil() as u32).next_multiple_of(self.step);
        let cells = if domain == Domain::Line { side } else { side * side };
        Some([indices, cells * domain.cell_vertices()].map(|count| count as u16))
    }
}

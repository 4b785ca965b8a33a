//! The values of all registers.

use std::array;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{RbBlendControl, RbColorInfo, RbStencilRefMask, Register, index};
use crate::memory::{ADDRESS_MASK, GuestRange};
use crate::types::{Endian, FetchConstantType, ShaderStage};

/// Spare words follow the last register, so that a group of sixteen may start at any of them.
const PADDED_COUNT: usize = (index::COUNT as usize + 16).next_multiple_of(16);

/// The drawing registers, and the constants as far as a stage's floats can reach.
const READ_BY_DRAWS: [Range<usize>; 2] = [
    index::RB_SURFACE_INFO as usize..index::RB_SURFACE_INFO as usize + 0x400,
    index::FLOAT_CONSTANTS as usize..index::FLOAT_CONSTANTS as usize + 4 * (512 + 256),
];

#[derive(Clone, Copy, PartialEq, Eq, Zeroable)]
#[repr(C, align(64))]
struct Words([u32; PADDED_COUNT]);

/// Every register of the GPU, in the host's byte order.
#[derive(Clone, PartialEq, Eq)]
pub struct RegisterFile(Box<Words>);

/// The viewport transform, before `PaClVteCntl` says which parts apply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// For x, y and z.
    pub scale: [f32; 3],
    /// For x, y and z.
    pub offset: [f32; 3],
}

/// The depth bias of one side of a polygon.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PolygonOffset {
    /// Multiplies the depth slope over a sixteenth of a pixel.
    pub scale: f32,
    /// Is added to the depth.
    pub offset: f32,
}

/// A fetch constant read as a vertex buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct VertexFetch(pub [u32; 2]);

impl VertexFetch {
    /// What the constant says that it is.
    #[inline]
    pub const fn kind(self) -> FetchConstantType {
        FetchConstantType::from_bits(self.0[0] & 3)
    }

    /// The physical address, in bytes.
    #[inline]
    pub const fn address(self) -> u32 {
        self.0[0] & ADDRESS_MASK & !3
    }

    /// The byte order of each word.
    #[inline]
    pub const fn endian(self) -> Endian {
        Endian::from_bits(self.0[1] & 3)
    }

    /// The length in words.
    #[inline]
    pub const fn size_words(self) -> u32 {
        (self.0[1] >> 2) & 0xFF_FFFF
    }

    /// The buffer, cut at the end of memory.
    #[inline]
    pub fn range(self) -> GuestRange {
        GuestRange::clamped(self.address(), u64::from(self.size_words()) * 4)
    }
}

impl Default for RegisterFile {
    fn default() -> Self {
        Self(bytemuck::zeroed_box())
    }
}

impl std::fmt::Debug for RegisterFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let set = (0..).zip(self.words()).filter(|(_, value)| **value != 0);
        formatter.debug_map().entries(set.map(|(at, value)| (super::name(at), value))).finish()
    }
}

impl RegisterFile {
    /// Takes from `other` the registers that a draw can read, which are a fifth of the file.
    pub fn copy_draw_state_from(&mut self, other: &Self) {
        for range in READ_BY_DRAWS {
            self.0.0[range.clone()].copy_from_slice(&other.0.0[range]);
        }
    }

    /// A file of zeros.
    pub fn new() -> Self {
        Self::default()
    }

    /// A register by its type.
    #[inline]
    pub fn get<R: Register>(&self) -> R {
        self.word(R::INDEX).into()
    }

    /// Sets a register by its type.
    #[inline]
    pub fn set<R: Register>(&mut self, value: R) {
        self.set_word(R::INDEX, value.into());
    }

    /// A register by its number; 0 if there is none.
    #[inline]
    pub fn word(&self, index: u32) -> u32 {
        self.words().get(index as usize).copied().unwrap_or(0)
    }

    /// Sets a register by its number, if there is one.
    #[inline]
    pub fn set_word(&mut self, index: u32, value: u32) {
        if index < index::COUNT {
            self.0.0[index as usize] = value;
        }
    }

    /// A register that holds a float.
    #[inline]
    pub fn float(&self, index: u32) -> f32 {
        f32::from_bits(self.word(index))
    }

    /// All registers, by number.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.0.0[..index::COUNT as usize]
    }

    #[inline]
    pub(crate) fn padded_words_mut(&mut self) -> &mut [u32] {
        &mut self.0.0
    }

    #[inline]
    fn array<const N: usize>(&self, first: u32) -> &[u32; N] {
        self.0.0[first as usize..].first_chunk().expect("callers stay inside the file")
    }

    /// Colour target 0 to 3.
    #[inline]
    pub fn color_info(&self, target: usize) -> RbColorInfo {
        use index::{RB_COLOR_INFO, RB_COLOR1_INFO, RB_COLOR2_INFO, RB_COLOR3_INFO};
        self.word([RB_COLOR_INFO, RB_COLOR1_INFO, RB_COLOR2_INFO, RB_COLOR3_INFO][target % 4])
            .into()
    }

    /// The blend equation of colour target 0 to 3.
    #[inline]
    pub fn blend_control(&self, target: usize) -> RbBlendControl {
        use index::{RB_BLENDCONTROL0, RB_BLENDCONTROL1, RB_BLENDCONTROL2, RB_BLENDCONTROL3};
        let all = [RB_BLENDCONTROL0, RB_BLENDCONTROL1, RB_BLENDCONTROL2, RB_BLENDCONTROL3];
        self.word(all[target % 4]).into()
    }

    /// The stencil reference and masks of back faces.
    #[inline]
    pub fn stencil_ref_mask_back(&self) -> RbStencilRefMask {
        self.word(index::RB_STENCILREFMASK_BF).into()
    }

    /// Where among the 512 float constants a stage's start. A register that is zero counts as
    /// Direct3D's even split.
    #[inline]
    pub fn float_base(&self, stage: ShaderStage) -> u32 {
        match self.word(index::SQ_VS_CONST + stage as u32) {
            0 => 256 * stage as u32,
            bank => bank & 0x1FF,
        }
    }

    /// Whether a stage's float constants start elsewhere than Direct3D puts them.
    #[inline]
    pub fn are_floats_moved(&self, stage: ShaderStage) -> bool {
        self.float_base(stage) != 256 * stage as u32
    }

    /// A stage's float constants. Past the 512th lies whatever follows them among the registers.
    #[inline]
    pub fn float_constants(&self, stage: ShaderStage) -> &[[u32; 4]; 256] {
        bytemuck::cast_ref(self.array::<1024>(index::FLOAT_CONSTANTS + 4 * self.float_base(stage)))
    }

    /// The same with as many again after them, so that a run from any of them needs no check.
    #[inline]
    pub fn padded_float_constants(&self, stage: ShaderStage) -> &[[u32; 4]; 512] {
        bytemuck::cast_ref(self.array::<2048>(index::FLOAT_CONSTANTS + 4 * self.float_base(stage)))
    }

    /// The 256 boolean constants, 32 in a word.
    #[inline]
    pub fn bool_constants(&self) -> &[u32; 8] {
        self.array(index::BOOL_CONSTANTS)
    }

    /// The loop constants, each a [`LoopConstant`](super::LoopConstant).
    #[inline]
    pub fn loop_constants(&self) -> &[u32; 32] {
        self.array(index::LOOP_CONSTANTS)
    }

    /// Vertex fetch constant 0 to 95.
    #[inline]
    pub fn vertex_fetch(&self, slot: u32) -> VertexFetch {
        VertexFetch(*self.array(index::FETCH_CONSTANTS + 2 * slot.min(95)))
    }

    /// Texture fetch constant 0 to 31.
    #[inline]
    pub fn texture_fetch_words(&self, slot: u32) -> [u32; 6] {
        *self.array(index::FETCH_CONSTANTS + 6 * (slot % 32))
    }

    /// The viewport transform.
    pub fn viewport(&self) -> Viewport {
        let axes = |first| array::from_fn(|axis| self.float(first + 2 * axis as u32));
        Viewport {
            scale: axes(index::PA_CL_VPORT_XSCALE),
            offset: axes(index::PA_CL_VPORT_XOFFSET),
        }
    }

    /// User clip plane 0 to 5.
    pub fn clip_plane(&self, plane: usize) -> [f32; 4] {
        self.array(index::PA_CL_UCP_0_X + 4 * plane.min(5) as u32).map(f32::from_bits)
    }

    /// The constant colour of the blend equations.
    pub fn blend_color(&self) -> [f32; 4] {
        self.array(index::RB_BLEND_RED).map(f32::from_bits)
    }

    /// What the alpha test compares with.
    pub fn alpha_reference(&self) -> f32 {
        self.float(index::RB_ALPHA_REF)
    }

    /// The depth bias of front faces, and of points and lines.
    pub fn polygon_offset_front(&self) -> PolygonOffset {
        self.polygon_offset(index::PA_SU_POLY_OFFSET_FRONT_SCALE)
    }

    /// The depth bias of back faces.
    pub fn polygon_offset_back(&self) -> PolygonOffset {
        self.polygon_offset(index::PA_SU_POLY_OFFSET_BACK_SCALE)
    }

    fn polygon_offset(&self, first: u32) -> PolygonOffset {
        PolygonOffset { scale: self.float(first), offset: self.float(first + 1) }
    }
}

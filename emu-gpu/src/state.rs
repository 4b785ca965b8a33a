//! The recorder's copy of the registers, and what has changed in it.

use crate::prefetch::prefetch;
use crate::record::{Batch, Changes, Draw, Record, RegisterChange};
use crate::registers::RegisterFile;
use crate::registers::index::*;
use crate::types::ShaderStage;

/// Registers that are derived from together. Each register is in at most one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Surface, colour and depth info, the EDRAM mode and the colour mask.
    Targets,
    /// The viewport and its controls, clip control, the pixel centre, window offset and scissors.
    Viewport,
    /// `PA_SU_SC_MODE_CNTL`, polygon offsets, line and point sizes, `PA_SC_VIZ_QUERY`.
    Raster,
    /// The depth and stencil tests, with their references and masks.
    DepthStencil,
    /// The blend colour, the alpha test and its reference, the sample mask.
    Blend,
    /// The blend equations, which titles change more often.
    Equations,
    /// The sequencer's controls.
    Program,
    /// Index limits, offset and reset value, and the tessellation controls.
    Index,
    /// The user clip planes.
    ClipPlanes,
    /// Boolean and loop constants.
    Flow,
}

impl Group {
    /// Every group.
    pub const ALL: [Self; 10] = {
        use Group::*;
        [
            Targets,
            Viewport,
            Raster,
            DepthStencil,
            Blend,
            Equations,
            Program,
            Index,
            ClipPlanes,
            Flow,
        ]
    };

    /// The group of a register, if it has one.
    pub const fn of(register: u32) -> Option<Self> {
        Some(match register {
            RB_SURFACE_INFO..=RB_COLOR3_INFO | RB_MODECONTROL | RB_COLOR_MASK => Self::Targets,
            PA_SC_SCREEN_SCISSOR_TL..=PA_SC_SCREEN_SCISSOR_BR
            | PA_SC_WINDOW_OFFSET..=PA_SC_WINDOW_SCISSOR_BR
            | PA_CL_VPORT_XSCALE..=PA_CL_VPORT_ZOFFSET
            | PA_CL_CLIP_CNTL
            | PA_CL_VTE_CNTL
            | PA_SU_VTX_CNTL => Self::Viewport,
            PA_SU_SC_MODE_CNTL
            | PA_SU_POINT_SIZE..=PA_SC_LINE_STIPPLE
            | PA_SC_VIZ_QUERY
            | PA_SC_LINE_CNTL..=PA_SC_AA_CONFIG
            | PA_SU_POLY_OFFSET_FRONT_SCALE..=PA_CL_POINT_CULL_RAD => Self::Raster,
            RB_DEPTHCONTROL | RB_STENCILREFMASK_BF | RB_STENCILREFMASK => Self::DepthStencil,
            RB_BLENDCONTROL0 | RB_BLENDCONTROL1..=RB_BLENDCONTROL3 => Self::Equations,
            RB_BLEND_RED..=RB_BLEND_ALPHA | RB_COLORCONTROL | RB_ALPHA_REF | PA_SC_AA_MASK => {
                Self::Blend
            }
            SQ_PROGRAM_CNTL..=SQ_WRAPPING_1 | SQ_VS_CONST | SQ_PS_CONST => Self::Program,
            VGT_MAX_VTX_INDX..=VGT_MULTI_PRIM_IB_RESET_INDX
            | VGT_OUTPUT_PATH_CNTL..=VGT_HOS_MIN_TESS_LEVEL => Self::Index,
            PA_CL_UCP_0_X..CLIP_PLANES_END => Self::ClipPlanes,
            BOOL_CONSTANTS..LOOP_CONSTANTS_END => Self::Flow,
            _ => return None,
        })
    }
}

/// The epoch that registers of no group advance, and that nobody reads.
const UNGROUPED: usize = 15;

/// [`Group::of`] for the drawing registers, as a table, because a match would mispredict.
static EPOCH_SLOTS: [u8; 0x400] = {
    let mut slots = [UNGROUPED as u8; 0x400];
    let mut offset = 0;
    while offset < slots.len() {
        if let Some(group) = Group::of(RB_SURFACE_INFO + offset as u32) {
            slots[offset] = group as u8;
        }
        offset += 1;
    }
    slots
};

/// The registers as of the record in hand. At first, everything counts as changed.
#[derive(Clone, Debug)]
pub struct GpuState {
    /// The drawing registers and shader constants. The others stay with the decoder.
    pub registers: RegisterFile,
    epochs: [u64; UNGROUPED + 1],
    dirty_floats: [[u64; 4]; 2],
    dirty_fetch_slots: u128,
}

impl Default for GpuState {
    fn default() -> Self {
        Self {
            registers: RegisterFile::new(),
            epochs: [1; UNGROUPED + 1],
            dirty_floats: [[u64::MAX; 4]; 2],
            dirty_fetch_slots: (1 << 96) - 1,
        }
    }
}

impl GpuState {
    /// The state before the first record.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies the changes that any record carries.
    pub fn apply_record(&mut self, batch: &Batch, record: &Record) {
        match record {
            Record::Draw(draw) | Record::Resolve(draw) => self.apply_draw(batch, draw),
            Record::Registers(changes) => self.apply(batch, *changes),
            Record::Swap(swap) => self.apply(batch, swap.changes),
            _ => {}
        }
    }

    /// Applies a draw's or resolve's changes, and sets `VGT_DRAW_INITIATOR`.
    #[inline]
    pub fn apply_draw(&mut self, batch: &Batch, draw: &Draw) {
        self.apply(batch, draw.changes);
        self.registers.set(draw.initiator);
    }

    /// Applies a record's changes. Those of every record must be applied, in order.
    #[inline(always)]
    pub fn apply(&mut self, batch: &Batch, changes: Changes) {
        for change in batch.changes(changes) {
            // They were written on another core.
            prefetch(std::ptr::from_ref(change).wrapping_add(32));
            let first = usize::from(change.first);
            self.registers.padded_words_mut()[first..first + 8].copy_from_slice(&change.values);
            self.mark(change);
        }
    }

    #[inline]
    fn mark(&mut self, change: &RegisterChange) {
        let (first, changed) = (u32::from(change.first), u32::from(change.changed));
        let float_word = first.wrapping_sub(FLOAT_CONSTANTS);
        let fetch_word = first.wrapping_sub(FETCH_CONSTANTS);
        // Two whole constants that share a word of the dirty mask.
        if float_word < 2048 && float_word % 4 == 0 && float_word % 256 != 252 {
            let pair = u64::from(changed & 0xF != 0) | u64::from(changed > 0xF) << 1;
            self.mark_floats(float_word / 4, pair);
        } else if fetch_word < 192 && fetch_word % 2 == 0 {
            let even = (changed | changed >> 1) & 0x55;
            let pairs = (even | even >> 1) & 0x33;
            let slots = (pairs | pairs >> 2) & 0xF;
            self.dirty_fetch_slots |= (u128::from(slots) << (fetch_word / 2)) & ((1 << 96) - 1);
        } else {
            change.changed_registers().for_each(|register| self.mark_register(register));
        }
    }

    #[inline]
    fn mark_floats(&mut self, first: u32, constants: u64) {
        self.dirty_floats.as_flattened_mut()[first as usize / 64] |= constants << (first % 64);
    }

    #[inline]
    fn mark_register(&mut self, register: u32) {
        if let Some(&slot) = EPOCH_SLOTS.get(register.wrapping_sub(RB_SURFACE_INFO) as usize) {
            self.epochs[usize::from(slot) & UNGROUPED] += 1;
            return;
        }
        match register {
            FLOAT_CONSTANTS..FETCH_CONSTANTS => {
                self.mark_floats((register - FLOAT_CONSTANTS) / 4, 1);
            }
            FETCH_CONSTANTS..FETCH_CONSTANTS_END => {
                self.dirty_fetch_slots |= 1 << ((register - FETCH_CONSTANTS) / 2);
            }
            BOOL_CONSTANTS..LOOP_CONSTANTS_END => self.epochs[Group::Flow as usize] += 1,
            _ => {}
        }
    }

    /// A number that rises whenever a register of the group changes. It is never zero.
    #[inline]
    pub fn epoch(&self, group: Group) -> u64 {
        self.epochs[group as usize]
    }

    /// A number that rises whenever a register of any of the groups changes.
    #[inline]
    pub fn epoch_of(&self, groups: &[Group]) -> u64 {
        groups.iter().map(|&group| self.epoch(group)).sum()
    }

    /// A bit for each float constant of a stage that has changed since the last call.
    #[inline]
    pub fn take_dirty_floats(&mut self, stage: ShaderStage) -> [u64; 4] {
        std::mem::take(&mut self.dirty_floats[stage as usize])
    }

    /// A bit for each two-word fetch slot that has changed since the last call. Texture fetch
    /// constant `n` is slots `3 * n` to `3 * n + 2`.
    #[inline]
    pub fn take_dirty_fetch_slots(&mut self) -> u128 {
        std::mem::take(&mut self.dirty_fetch_slots)
    }
}

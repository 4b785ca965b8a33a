//! The recorder's copy of the registers, and what has changed in it.

use crate::prefetch::prefetch;
use crate::record::{Batch, Changes, Draw, Record, RegisterChange};
use crate::registers::index::*;
use crate::registers::{Group, Groups, RegisterFile};
use crate::types::ShaderStage;

/// The bit of each drawing register's group, as a table, because a match would mispredict.
static GROUP_BITS: [u32; 0x400] = {
    let mut bits = [0; 0x400];
    let mut offset = 0;
    while offset < bits.len() {
        if let Some(group) = Group::of(RB_SURFACE_INFO + offset as u32) {
            bits[offset] = Groups::of(&[group]).bits();
        }
        offset += 1;
    }
    bits
};

const ALL_FETCH_SLOTS: [u64; 2] = [u64::MAX, u32::MAX as u64];

static SLOTS: [[u8; 256]; 2] = changed_runs(2);
static FLOATS: [[u8; 256]; 2] = changed_runs(4);

/// For each byte of a change's mask, a bit for each run of `len` registers that it has one in.
const fn changed_runs(len: usize) -> [[u8; 256]; 2] {
    let (mut runs, mut changed) = ([[0; 256]; 2], 1);
    while changed < 256 {
        runs[0][changed] = runs[0][changed >> len] << 1 | (changed % (1 << len) != 0) as u8;
        runs[1][changed] = runs[0][changed] << (8 / len);
        changed += 1;
    }
    runs
}

/// Changes were written on another core.
#[inline(always)]
fn prefetch_after(change: &RegisterChange) {
    prefetch(std::ptr::from_ref(change).wrapping_add(48));
}

/// The registers as of the record in hand. At first, everything counts as changed.
#[derive(Clone, Debug)]
pub struct GpuState {
    /// The drawing registers and shader constants. The others stay with the decoder.
    pub registers: RegisterFile,
    dirty_groups: u32,
    dirty_floats: [[u64; 4]; 2],
    /// All ones for a stage whose constants start elsewhere than Direct3D puts them, so that they
    /// always count as changed.
    moved_floats: [[u64; 4]; 2],
    /// The low and the high bits. As one number they would be stored in halves and loaded whole,
    /// which stalls.
    dirty_fetch_slots: [u64; 2],
}

impl Default for GpuState {
    fn default() -> Self {
        Self {
            registers: RegisterFile::after_reset(),
            dirty_groups: Groups::of(Group::ALL).bits(),
            dirty_floats: [[u64::MAX; 4]; 2],
            moved_floats: [[0; 4]; 2],
            dirty_fetch_slots: ALL_FETCH_SLOTS,
        }
    }
}

impl GpuState {
    /// The state before the first record.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes on the draw state of other registers, of which all counts as changed.
    pub fn reset_to(&mut self, registers: &RegisterFile) {
        self.registers.copy_draw_state_from(registers);
        self.mark_all();
    }

    /// Makes everything count as changed.
    pub fn mark_all(&mut self) {
        self.dirty_groups = Groups::of(Group::ALL).bits();
        self.dirty_fetch_slots = ALL_FETCH_SLOTS;
        self.mark_all_floats();
    }

    #[cold]
    fn mark_all_floats(&mut self) {
        self.dirty_floats = [[u64::MAX; 4]; 2];
        self.moved_floats = [ShaderStage::Vertex, ShaderStage::Pixel].map(|stage| {
            if self.registers.are_floats_moved(stage) { [u64::MAX; 4] } else { [0; 4] }
        });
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
    #[inline(always)]
    pub fn apply_draw(&mut self, batch: &Batch, draw: &Draw) {
        self.apply(batch, draw.changes);
        self.registers.set(draw.initiator);
    }

    /// Applies a record's changes. Those of every record must be applied, in order.
    #[inline(always)]
    pub fn apply(&mut self, batch: &Batch, changes: Changes) {
        for change in batch.changes(changes) {
            prefetch_after(change);
            self.copy(change);
            self.mark(change);
        }
    }

    /// The same, but it marks only the groups of drawing registers, for a caller that will
    /// [mark all](Self::mark_all). It applies them to `other` too, and marks nothing there.
    #[inline]
    pub fn apply_beside(&mut self, other: &mut Self, changes: &[RegisterChange]) {
        for change in changes {
            prefetch_after(change);
            self.copy(change);
            other.copy(change);
            if u32::from(change.first) < FLOAT_CONSTANTS {
                self.mark_each(change);
            }
        }
    }

    #[inline(always)]
    fn copy(&mut self, change: &RegisterChange) {
        let first = usize::from(change.first);
        self.registers.padded_words_mut()[first..first + RegisterChange::REGISTERS]
            .copy_from_slice(&change.values);
    }

    /// Whole constants that share a word of their dirty mask are marked in one step.
    #[inline(always)]
    fn mark(&mut self, change: &RegisterChange) {
        let [low, high] = change.changed.to_le_bytes().map(usize::from);
        let float_word = u32::from(change.first).wrapping_sub(FLOAT_CONSTANTS);
        if float_word & !0x7FC == 0 {
            let constants = u64::from(FLOATS[0][low] | FLOATS[1][high]);
            return match float_word / 4 % 64 {
                ..=60 => self.mark_floats(float_word / 4, constants),
                _ => self.mark_each(change),
            };
        }
        let fetch_word = u32::from(change.first).wrapping_sub(FETCH_CONSTANTS);
        if fetch_word < 192 && fetch_word % 2 == 0 && fetch_word % 128 <= 112 {
            self.mark_fetch_slots(fetch_word / 2, (SLOTS[0][low] | SLOTS[1][high]).into());
        } else {
            self.mark_each(change);
        }
    }

    #[inline(never)]
    fn mark_each(&mut self, change: &RegisterChange) {
        change.changed_registers().for_each(|register| self.mark_register(register));
    }

    #[inline]
    fn mark_floats(&mut self, first: u32, constants: u64) {
        self.dirty_floats.as_flattened_mut()[first as usize / 64] |= constants << (first % 64);
    }

    #[inline(always)]
    fn mark_fetch_slots(&mut self, first: u32, slots: u64) {
        self.dirty_fetch_slots[first as usize / 64] |= slots << (first % 64);
    }

    #[inline]
    fn mark_register(&mut self, register: u32) {
        if let Some(&bit) = GROUP_BITS.get(register.wrapping_sub(RB_SURFACE_INFO) as usize) {
            self.dirty_groups |= bit;
            if matches!(register, SQ_VS_CONST | SQ_PS_CONST) {
                self.mark_all_floats();
            }
            return;
        }
        match register {
            FLOAT_CONSTANTS..FETCH_CONSTANTS => {
                self.mark_floats((register - FLOAT_CONSTANTS) / 4, 1);
            }
            FETCH_CONSTANTS..FETCH_CONSTANTS_END => {
                self.mark_fetch_slots((register - FETCH_CONSTANTS) / 2, 1);
            }
            BOOL_CONSTANTS..LOOP_CONSTANTS_END => {
                self.dirty_groups |= Groups::of(&[Group::Flow]).bits()
            }
            _ => {}
        }
    }

    /// The groups in which a register has changed since the last call.
    #[inline]
    pub fn take_dirty_groups(&mut self) -> Groups {
        Groups(std::mem::take(&mut self.dirty_groups))
    }

    /// Whether [`Self::take_dirty_floats`] would give any.
    #[inline]
    pub fn has_dirty_floats(&self, stage: ShaderStage) -> bool {
        self.dirty_floats[stage as usize].iter().fold(0, |any, bits| any | bits) != 0
    }

    /// A bit for each float constant of a stage that has changed since the last call.
    #[inline]
    pub fn take_dirty_floats(&mut self, stage: ShaderStage) -> [u64; 4] {
        std::mem::replace(&mut self.dirty_floats[stage as usize], self.moved_floats[stage as usize])
    }

    /// A bit for each two-word fetch slot that has changed since the last call. Texture fetch
    /// constant `n` is slots `3 * n` to `3 * n + 2`.
    #[inline]
    pub fn take_dirty_fetch_slots(&mut self) -> u128 {
        let slots = self.dirty_fetch_slots();
        self.dirty_fetch_slots = [0; 2];
        slots
    }

    /// What [`Self::take_dirty_fetch_slots`] would give.
    #[inline]
    pub fn dirty_fetch_slots(&self) -> u128 {
        let [low, high] = self.dirty_fetch_slots;
        u128::from(high as u32) << 64 | u128::from(low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_marks_what_its_registers_would_one_by_one() {
        let marks = |mark: fn(&mut GpuState, &RegisterChange), change| {
            let mut state = GpuState {
                dirty_groups: 0,
                dirty_floats: [[0; 4]; 2],
                dirty_fetch_slots: [0; 2],
                ..GpuState::new()
            };
            mark(&mut state, &change);
            (state.dirty_groups, state.dirty_floats, state.take_dirty_fetch_slots())
        };
        let mut random = fastrand::Rng::with_seed(1);
        for first in FLOAT_CONSTANTS as u16 - 20..LOOP_CONSTANTS_END as u16 {
            for changed in [u16::MAX, 1 << random.u32(..16), random.u16(..) & random.u16(..)] {
                let change = RegisterChange { first, changed, ..Default::default() };
                assert_eq!(marks(GpuState::mark, change), marks(GpuState::mark_each, change));
            }
        }
    }
}

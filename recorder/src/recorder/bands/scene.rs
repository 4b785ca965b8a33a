//! The draws of a scene's first band, and the check that another band repeats them.
//!
//! The first band's registers are played again beside the present ones. Whatever changes in either
//! is suspect until a draw reads it and finds the two equal, so a draw compares very little. Most
//! draws bring the very changes that they did in the first band, and those raise no suspicion.

use std::sync::LazyLock;

use xenos_emu_gpu::bits::set_bits;
use xenos_emu_gpu::edram::GuestRect;
use xenos_emu_gpu::record::{Batch, Draw, Indices, Record};
use xenos_emu_gpu::registers::{Group, Groups, RegisterFile, index};
use xenos_emu_gpu::state::GpuState;

use crate::draw::{DrawShaders, PLACEMENT, band_origin, band_scissor};
use crate::edram::ScreenLayout;
use crate::stats::BandFallback;

/// The registers of each group that must be equal in every band.
static COMPARED: LazyLock<Vec<Vec<u32>>> = LazyLock::new(|| {
    let of_group = |&group| {
        let is_compared = |&register: &u32| {
            Group::of(register) == Some(group)
                && group != Group::Scissor
                && register != index::PA_SC_WINDOW_OFFSET
        };
        (0..index::COUNT).filter(is_compared).collect()
    };
    Group::ALL.iter().map(of_group).collect()
});
const FLOW: u32 = Groups::of(&[Group::Flow]).bits();

/// A band after the first.
#[derive(Clone, Copy)]
pub(super) struct Band {
    /// Its pixels in EDRAM.
    pub rect: GuestRect,
    /// The first of them on the screen.
    pub origin: [u32; 2],
}

#[derive(Default)]
pub(super) struct Scene {
    /// The registers at its first draw.
    start: RegisterFile,
    /// Its draws, and the register changes between them.
    records: Batch,
    /// The hashes of each draw's shaders.
    shaders: Vec<[u64; 2]>,
    /// The first band, as far as the band in hand has repeated it: its state, records and draws.
    first_band: GpuState,
    next_record: usize,
    repeated: usize,
    suspect_groups: u32,
    suspect_floats: [[u64; 4]; 2],
    suspect_slots: u128,
}

impl Scene {
    pub fn begin(&mut self, state: &GpuState) {
        self.start.copy_from(&state.registers);
        self.records.clear();
        self.shaders.clear();
    }

    #[inline]
    pub fn add_draw(&mut self, batch: &Batch, draw: &Draw, shaders: [u64; 2]) {
        self.records.append_draw(batch, draw, draw.changes);
        self.shaders.push(shaders);
    }

    pub fn add_registers(&mut self, batch: &Batch, record: &Record) {
        self.records.append(batch, record);
    }

    pub fn draws(&self) -> usize {
        self.shaders.len()
    }

    pub fn weight(&self) -> usize {
        self.records.weight()
    }

    /// Starts to check a band.
    pub fn rewind(&mut self) {
        self.first_band.reset_to(&self.start);
        (self.next_record, self.repeated) = (0, 0);
    }

    /// Whether the band in hand has repeated all of it.
    #[inline]
    pub fn is_repeated(&self) -> bool {
        self.repeated == self.draws()
    }

    /// Applies the changes of the band's next draw to `state`, and those that it had in the first
    /// band. Gives the number of its record in the scene if they are the same.
    #[inline]
    pub fn apply(&mut self, batch: &Batch, draw: &Draw, state: &mut GpuState) -> Option<usize> {
        let bytes = bytemuck::cast_slice::<_, u8>;
        let these = batch.changes(draw.changes);
        while let Some(record) = self.records.records().get(self.next_record) {
            self.next_record += 1;
            match record {
                Record::Draw(first)
                    if bytes(self.records.changes(first.changes)) == bytes(these) =>
                {
                    self.first_band.apply_marking_only_groups(these);
                    state.apply_marking_only_groups(these);
                    return Some(self.next_record - 1);
                }
                _ => self.first_band.apply_record(&self.records, record),
            }
            if let Record::Draw(_) = record {
                break;
            }
        }
        state.apply(batch, draw.changes);
        None
    }

    /// Applies the changes of one of its records.
    pub fn apply_again(&self, record: usize, state: &mut GpuState) {
        state.apply_record(&self.records, &self.records.records()[record]);
    }

    /// Checks the draw that has just been applied. It takes what `state` has marked as changed.
    #[inline]
    pub fn check_draw(
        &mut self,
        (layout, band): (ScreenLayout, Band),
        (batch, draw): (&Batch, &Draw),
        state: &mut GpuState,
        shaders: DrawShaders<'_>,
    ) -> Result<(), BandFallback> {
        let Record::Draw(first) = &self.records.records()[self.next_record - 1] else {
            return Err(BandFallback::Draws);
        };
        let same_indices = match (first.indices, draw.indices) {
            (Indices::Inline(first), Indices::Inline(these)) => {
                self.records.inline_indices(first) == batch.inline_indices(these)
            }
            (first, these) => first == these,
        };
        if first.initiator != draw.initiator
            || !same_indices
            || self.shaders[self.repeated] != shaders.hashes()
        {
            return Err(BandFallback::Draws);
        }
        self.repeated += 1;

        self.suspect_groups |=
            self.first_band.take_dirty_groups().bits() | state.take_dirty_groups().bits();
        if self.suspect_groups & PLACEMENT.bits() != 0 && !self.is_placed_alike(layout, band, state)
        {
            return Err(BandFallback::Layout);
        }
        let is_alike = self.has_same_registers(state, shaders)
            && self.has_same_fetches(state, shaders)
            && shaders.iter().all(|parsed| self.has_same_floats(state, &parsed.shader));
        is_alike.then_some(()).ok_or(BandFallback::State)
    }

    /// Whether the draw is cut to just what the band has of the pixels that it was drawn to.
    fn is_placed_alike(&self, layout: ScreenLayout, band: Band, state: &GpuState) -> bool {
        let drawn = layout.widen(band_scissor(&self.first_band.registers));
        let [x, y] = band.origin;
        let [left, right] = [drawn.left, drawn.right].map(|edge| edge.saturating_sub(x));
        let [top, bottom] = [drawn.top, drawn.bottom].map(|edge| edge.saturating_sub(y));
        let expected = GuestRect::new(left, top, right, bottom).intersection(band.rect);
        let scissor = band_scissor(&state.registers);
        band_origin(&state.registers) == Some(band.origin)
            && (scissor == expected || scissor.is_empty() && expected.is_empty())
    }

    #[inline]
    fn has_same_registers(&mut self, state: &GpuState, shaders: DrawShaders<'_>) -> bool {
        let reads_flow = shaders.iter().any(|parsed| parsed.shader.reads_flow_constants());
        let read = if reads_flow { u32::MAX } else { !FLOW };
        let due = self.suspect_groups & read;
        self.suspect_groups &= !read;
        set_bits(due.into()).flat_map(|group| &COMPARED[group as usize]).all(|&register| {
            self.first_band.registers.word(register) == state.registers.word(register)
        })
    }

    #[inline]
    fn has_same_fetches(&mut self, state: &mut GpuState, shaders: DrawShaders<'_>) -> bool {
        let suspect = self.suspect_slots
            | self.first_band.take_dirty_fetch_slots()
            | state.take_dirty_fetch_slots();
        let read = shaders.iter().fold(0, |all, it| all | it.texture_slots | it.vertex_slots);
        self.suspect_slots = suspect & !read;
        let due = suspect & read;
        set_bits(due as u64).chain(set_bits((due >> 64) as u64).map(|slot| slot + 64)).all(|slot| {
            self.first_band.registers.vertex_fetch(slot) == state.registers.vertex_fetch(slot)
        })
    }

    #[inline]
    fn has_same_floats(
        &mut self,
        state: &mut GpuState,
        shader: &xenos_shader_xlate::Shader,
    ) -> bool {
        let (stage, [plain, palette]) = (shader.stage(), shader.float_blocks());
        let changed = [self.first_band.take_dirty_floats(stage), state.take_dirty_floats(stage)];
        let [first, these] =
            [&self.first_band, state].map(|it| it.registers.float_constants(stage));
        self.suspect_floats[stage as usize].iter_mut().enumerate().all(|(word, suspect)| {
            let read = plain.mask()[word] | palette.mask()[word];
            let all = *suspect | changed[0][word] | changed[1][word];
            *suspect = all & !read;
            set_bits(all & read).map(|bit| 64 * word + bit as usize).all(|n| first[n] == these[n])
        })
    }
}

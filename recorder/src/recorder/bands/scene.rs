//! The draws of a scene's first band, and the check that another band repeats them.
//!
//! The first band's registers are played again beside the present ones. Whatever changes in either
//! is suspect until a draw reads it and finds the two equal, so a draw compares very little. Most
//! draws bring the very changes that they did in the first band, and those raise no suspicion.

use std::array::from_fn;
use std::sync::LazyLock;

use xenos_emu_gpu::bits::set_bits;
use xenos_emu_gpu::edram::GuestRect;
use xenos_emu_gpu::record::{Batch, Changes, Draw, Indices, Record};
use xenos_emu_gpu::registers::{Group, Groups, RegisterFile, index};
use xenos_emu_gpu::state::GpuState;
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::Shader;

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
const BASE_VERTEX: u32 = Groups::of(&[Group::BaseVertex]).bits();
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
    pub records: Batch,
    /// The hashes of each draw's shaders.
    shaders: Vec<[u64; 2]>,
    /// The first band, as far as the band in hand has repeated it: its state, records and draws.
    first_band: GpuState,
    next_record: usize,
    repeated: usize,
    suspects: Suspects,
}

/// What may differ between the first band and the one in hand.
#[derive(Default)]
struct Suspects {
    groups: u32,
    floats: [[u64; 4]; 2],
    slots: u128,
    /// The hashes of shaders that read none of these.
    cleared_for: Option<[u64; 2]>,
}

impl Suspects {
    /// Takes what `state` has marked as changed.
    #[inline(never)]
    fn take_from(&mut self, state: &mut GpuState) {
        self.cleared_for = None;
        self.groups |= state.take_dirty_groups().bits();
        self.slots |= state.take_dirty_fetch_slots();
        for stage in [ShaderStage::Vertex, ShaderStage::Pixel] {
            let words = self.floats[stage as usize].iter_mut();
            words.zip(state.take_dirty_floats(stage)).for_each(|(word, dirty)| *word |= dirty);
        }
    }
}

impl Scene {
    pub fn begin(&mut self, state: &GpuState) {
        self.start.copy_draw_state_from(&state.registers);
        self.records.clear();
        self.shaders.clear();
    }

    #[inline]
    pub fn add_draw(&mut self, batch: &Batch, draw: &Draw, shaders: [u64; 2]) {
        self.records.append_draw(batch, draw);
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
        self.suspects.take_from(&mut self.first_band);
    }

    /// Whether the band in hand has repeated all of it.
    #[inline]
    pub fn is_repeated(&self) -> bool {
        self.repeated == self.draws()
    }

    /// Applies the changes of the band's next draw to `state`, and those that it had in the first
    /// band. Gives the number of its record in the scene if that is the same in every way.
    #[inline]
    pub fn apply(&mut self, batch: &Batch, draw: &Draw, state: &mut GpuState) -> Option<usize> {
        let (bytes, these) = (bytemuck::cast_slice::<_, u8>, batch.changes(draw.changes));
        if let Record::Draw(first) = &self.records.records()[self.next_record]
            && self.is_same_draw(first, batch, draw)
            && bytes(self.records.changes(first.changes)) == bytes(these)
        {
            state.apply_beside(&mut self.first_band, these);
            // Equal scissors can still cut other pixels.
            let changed = state.take_dirty_groups().bits();
            self.suspects.groups |= changed & PLACEMENT.bits();
            if changed & !BASE_VERTEX != 0 {
                self.suspects.cleared_for = None;
            }
            self.next_record += 1;
            return Some(self.next_record - 1);
        }
        self.advance_first_band();
        self.apply_alone(batch, draw.changes, state);
        None
    }

    /// Applies the first band's changes, up to those of its next draw.
    fn advance_first_band(&mut self) {
        for record in &self.records.records()[self.next_record..] {
            self.next_record += 1;
            self.first_band.apply_record(&self.records, record);
            if let Record::Draw(_) = record {
                break;
            }
        }
        self.suspects.take_from(&mut self.first_band);
    }

    /// Applies changes that the first band may not have had.
    pub fn apply_alone(&mut self, batch: &Batch, changes: Changes, state: &mut GpuState) {
        state.apply(batch, changes);
        self.suspects.take_from(state);
    }

    #[inline(always)]
    fn is_same_draw(&self, first: &Draw, batch: &Batch, draw: &Draw) -> bool {
        first.initiator == draw.initiator
            && match (first.indices, draw.indices) {
                (Indices::Inline(first), Indices::Inline(these)) => {
                    self.records.inline_indices(first) == batch.inline_indices(these)
                }
                (first, these) => first == these,
            }
    }

    /// Whether a draw that has just been applied has the first band's primitives and indices.
    pub fn has_same_vertices(&self, batch: &Batch, draw: &Draw) -> bool {
        let first = &self.records.records()[self.next_record - 1];
        matches!(first, Record::Draw(first) if self.is_same_draw(first, batch, draw))
    }

    /// Checks the shaders and the registers of the draw that has just been applied.
    #[inline]
    pub fn check_state(
        &mut self,
        (layout, band): (ScreenLayout, Band),
        state: &GpuState,
        shaders: DrawShaders<'_>,
    ) -> Result<(), BandFallback> {
        if self.shaders[self.repeated] != shaders.hashes() {
            return Err(BandFallback::Draws);
        }
        self.repeated += 1;
        // A draw that fails here ends the band.
        if self.suspects.cleared_for.replace(shaders.hashes()) == Some(shaders.hashes()) {
            return Ok(());
        }
        if self.suspects.groups & PLACEMENT.bits() != 0
            && !self.is_placed_alike(layout, band, state)
        {
            return Err(BandFallback::Layout);
        }
        let is_alike = self.has_same_registers(state, shaders)
            && self.has_same_fetches(state, shaders)
            && self.has_same_floats(state, &shaders.vertex.shader)
            && shaders.pixel.is_none_or(|pixel| self.has_same_floats(state, &pixel.shader));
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
        let due = self.suspects.groups & read;
        self.suspects.groups &= !read;
        set_bits(due.into()).flat_map(|group| &COMPARED[group as usize]).all(|&register| {
            self.first_band.registers.word(register) == state.registers.word(register)
        })
    }

    #[inline]
    fn has_same_fetches(&mut self, state: &GpuState, shaders: DrawShaders<'_>) -> bool {
        let read = shaders.iter().fold(0, |all, it| all | it.texture_slots | it.vertex_slots);
        let due = self.suspects.slots & read;
        self.suspects.slots &= !read;
        set_bits(due as u64).chain(set_bits((due >> 64) as u64).map(|slot| slot + 64)).all(|slot| {
            self.first_band.registers.vertex_fetch(slot) == state.registers.vertex_fetch(slot)
        })
    }

    #[inline(always)]
    fn has_same_floats(&mut self, state: &GpuState, shader: &Shader) -> bool {
        let (stage, [plain, palette]) = (shader.stage(), shader.float_blocks());
        let read: [u64; 4] = from_fn(|word| plain.mask()[word] | palette.mask()[word]);
        // Suspects are numbered from Direct3D's start.
        if state.registers.are_floats_moved(stage) {
            return self.are_floats_equal(state, stage, read);
        }
        let suspects = &mut self.suspects.floats[stage as usize];
        let due = from_fn(|word| suspects[word] & read[word]);
        due == [0; 4] || {
            *suspects = from_fn(|word| suspects[word] & !read[word]);
            self.are_floats_equal(state, stage, due)
        }
    }

    #[inline(never)]
    fn are_floats_equal(&self, state: &GpuState, stage: ShaderStage, mask: [u64; 4]) -> bool {
        let [first, these] =
            [&self.first_band, state].map(|it| it.registers.float_constants(stage));
        let numbers = |(word, bits)| set_bits(bits).map(move |bit| 64 * word + bit as usize);
        mask.into_iter().enumerate().flat_map(numbers).all(|n| first[n] == these[n])
    }
}

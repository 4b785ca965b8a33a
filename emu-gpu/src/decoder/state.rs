//! Reading and replacing the decoder's state.

use super::{Budget, Decoder, DecoderState, MAX_INDIRECT_DEPTH};
use crate::gamma::GammaPort;
use crate::registers::{RegisterFile, index};
use crate::types::ShaderStage;

impl Decoder {
    /// The registers, as of the last packet.
    pub fn registers(&self) -> &RegisterFile {
        &self.state.registers
    }

    /// The state as of the last packet.
    pub fn state(&mut self) -> &DecoderState {
        self.keep_microcode();
        &self.state
    }

    /// Takes on a state, and adds the records that bring the recorder to it.
    pub fn restore(&mut self, state: &DecoderState) {
        self.restore_registers(0, state.registers.words());
        self.restore_gamma(&state.gamma);
        self.known_microcode.forget_hashes();
        for stage in [ShaderStage::Vertex, ShaderStage::Pixel] {
            let microcode = &state.microcode[stage as usize];
            if !microcode.is_empty() || self.loaded_hashes[stage as usize].is_some() {
                self.load_microcode(stage, 0, microcode);
            }
        }
        self.state.bin_mask = state.bin_mask;
        self.state.bin_select = state.bin_select;
        self.state.counter = state.counter;
        self.state.indirect_buffers =
            state.indirect_buffers.iter().take(MAX_INDIRECT_DEPTH).copied().collect();
        self.buffer_budget = Budget::FULL;
        self.abandon_wait = false;
    }

    /// Sets registers from `first` to native `values`, without the side effects of a write.
    pub fn restore_registers(&mut self, first: u32, values: &[u32]) {
        self.note_outside_change();
        let values = &values[..values.len().min(index::COUNT.saturating_sub(first) as usize)];
        let control = values.len().min(index::RB_SURFACE_INFO.saturating_sub(first) as usize);
        for (register, &value) in (first..index::COUNT).zip(&values[..control]) {
            self.state.registers.set_word(register, value);
        }
        if control < values.len() {
            let drawing: Vec<u32> = values[control..].iter().map(|value| value.to_be()).collect();
            self.write_run(first + control as u32, &drawing);
        }
    }

    /// Replaces the gamma ramps.
    pub fn restore_gamma(&mut self, gamma: &GammaPort) {
        self.note_outside_change();
        self.gamma_changed |= self.state.gamma.ramp != gamma.ramp;
        self.state.gamma = *gamma;
    }

    /// Copies microcode out of the batch: once a batch, where once a load would be felt.
    pub(super) fn keep_microcode(&mut self) {
        for (kept, place) in self.state.microcode.iter_mut().zip(&mut self.batch_microcode) {
            if let Some(place) = place.take() {
                self.batch.microcode[place as usize][..].clone_into(kept);
            }
        }
    }
}

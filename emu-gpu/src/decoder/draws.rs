//! Packets that give the recorder work: shader loads, draws and swaps.

use super::commands::{Exit, split};
use super::visibility::QueryToken;
use super::{Break, Decoder, Stop};
use crate::gamma::GammaRamp;
use crate::memory::GuestRange;
use crate::prefetch::prefetch_spare;
use crate::record::{Draw, Indices, Payload, Record, ShaderLoad, Span, Swap};
use crate::registers::{PaScVizQuery, RbModeControl, VgtDmaSize, VgtDrawInitiator, index};
use crate::types::{EdramMode, Endian, IndexFormat, ShaderStage, SourceSelect};
use crate::warnings::Warning;

fn shader_stage(word: u32) -> Result<ShaderStage, Exit> {
    match word & 3 {
        0 => Ok(ShaderStage::Vertex),
        1 => Ok(ShaderStage::Pixel),
        _ => Err(Exit::Malformed("names no shader stage")),
    }
}

impl Decoder {
    #[inline(always)]
    pub(super) fn draw(&mut self, token: QueryToken, body: &[u32]) -> Result<(), Exit> {
        let ([initiator], rest) = split(body)?;
        let initiator = VgtDrawInitiator::from(initiator);
        self.state.registers.set(initiator);
        // One copy for each source keeps the record in registers. Put together on the stack, it
        // could not be read until every earlier store had reached the cache.
        match initiator.source_select() {
            SourceSelect::AutoIndex => self.draw_from(token, initiator, || Indices::Auto),
            SourceSelect::Dma => {
                let (range, endian) = self.guest_indices(initiator, split(rest)?.0);
                let (address, size) = (range.start, range.len());
                self.draw_from(token, initiator, || Indices::Guest { address, size, endian })
            }
            SourceSelect::Immediate => {
                let span = self.inline_indices(initiator, rest)?;
                self.draw_from(token, initiator, || Indices::Inline(span))
            }
            SourceSelect::Reserved => return Err(Exit::Malformed("has no source of indices")),
        }
        Ok(())
    }

    #[inline(always)]
    fn draw_from(
        &mut self,
        token: QueryToken,
        initiator: VgtDrawInitiator,
        indices: impl Fn() -> Indices,
    ) {
        if token.flag() || self.state.registers.get::<PaScVizQuery>().viz_query_ena() {
            self.draw_with_query(token, initiator, indices());
        } else {
            self.push_draw(initiator, indices());
        }
    }

    #[inline(always)]
    pub(super) fn push_draw(&mut self, initiator: VgtDrawInitiator, indices: Indices) {
        let draw = Draw { changes: self.claim_changes(), initiator, indices };
        let records = &mut self.batch.records;
        prefetch_spare(records);
        match self.state.registers.get::<RbModeControl>().edram_mode() {
            EdramMode::Copy => records.push(Record::Resolve(draw)),
            _ => records.push(Record::Draw(draw)),
        }
    }

    #[inline(always)]
    fn guest_indices(
        &mut self,
        initiator: VgtDrawInitiator,
        [base, size]: [u32; 2],
    ) -> (GuestRange, Endian) {
        let size = VgtDmaSize::from(size);
        self.state.registers.set_word(index::VGT_DMA_BASE, base);
        self.state.registers.set(size);
        let index_bytes = initiator.index_size().bytes();
        let bytes = size.num_words() * index_bytes;
        let range = GuestRange::clamped(base & !(index_bytes - 1), bytes.into());
        if range.len() < bytes {
            self.warnings.raise(Warning::MalformedPacket, move || {
                format!("skipped the indices from {:#010X} that are past memory", range.start)
            });
        }
        (range, size.swap_mode())
    }

    fn inline_indices(&mut self, initiator: VgtDrawInitiator, words: &[u32]) -> Result<Span, Exit> {
        let count = initiator.num_indices() as usize;
        if count * initiator.index_size().bytes() as usize > size_of_val(words) {
            return Err(Exit::Malformed("holds fewer indices than it draws"));
        }
        let words = words.iter().map(|&word| u32::from_be(word));
        Ok(match initiator.index_size() {
            IndexFormat::U16 => {
                self.push_words(words.flat_map(|word| [word & 0xFFFF, word >> 16]).take(count))
            }
            IndexFormat::U32 => self.push_words(words.take(count)),
        })
    }

    #[inline(always)]
    pub(super) fn load_shader(&mut self, [place, size]: [u32; 2]) -> Result<(), Exit> {
        let (stage, address, words) = (shader_stage(place)?, place & !3, size & 0xFFFF);
        if self.journaling.is_none()
            && let Some(memory) = self.memory.settled(address, 4 * words)
            && let Some((known, hash, number)) = self.known_microcode.guess(place)
            && known.len() == words as usize
            && self.bulk.holds(memory, address, known)
        {
            self.buffer_budget.spend_on_load(words as usize);
            self.record_load(stage, hash, number);
        } else {
            self.copy_and_load_shader(stage, place, words);
        }
        Ok(())
    }

    #[inline(never)]
    fn copy_and_load_shader(&mut self, stage: ShaderStage, place: u32, words: u32) {
        let range = GuestRange::clamped(place & !3, u64::from(words) * 4);
        self.with_loaded(range, |decoder, words| decoder.load_microcode(stage, place, words));
    }

    pub(super) fn load_shader_immediate(&mut self, body: &[u32]) -> Result<(), Exit> {
        let ([stage, size], words) = split(body)?;
        let count = words.len().min(size as usize & 0xFFFF);
        self.load_microcode(shader_stage(stage)?, size, &words[..count]);
        Ok(())
    }

    /// Records big-endian microcode, unless the stage has it already.
    pub(super) fn load_microcode(&mut self, stage: ShaderStage, hint: u32, words: &[u32]) {
        let (hash, number) = self.known_microcode.get(hint, words);
        self.record_load(stage, hash, number);
    }

    #[inline(always)]
    fn record_load(&mut self, stage: ShaderStage, hash: u64, number: u16) {
        if self.loaded_hashes[stage as usize].replace(hash) == Some(hash) {
            return;
        }
        let known = self.known_microcode.by_number(number);
        let listed = self.batch.microcode.len();
        let microcode = known.place_in(&mut self.batch.microcode);
        self.batch_words += known.words.len().div_ceil(8);
        self.batch_microcode[stage as usize] = Some(microcode);
        let load = || ShaderLoad { stage, hash, number, microcode };
        if microcode as usize == listed {
            self.batch.first_loads.push(load());
        }
        self.batch.records.push(Record::LoadShader(load()));
    }

    pub(super) fn swap(&mut self, [_, _, width, height]: [u32; 4]) -> Result<(), Exit> {
        if std::mem::take(&mut self.gamma_changed) {
            let ramp: [u32; size_of::<GammaRamp>() / 4] = bytemuck::cast(self.state.gamma.ramp);
            let payload = Payload::Words(self.push_words(ramp));
            self.batch.records.push(Record::GammaRamp(payload));
        }
        self.report_registers();
        let changes = self.claim_changes();
        self.batch.records.push(Record::Swap(Swap { changes, width, height }));
        self.state.counter = self.state.counter.wrapping_add(1);
        Err(Exit::Break(Break::Stop(Stop::BatchReady)))
    }
}

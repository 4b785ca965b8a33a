//! The command processor: PM4 packets in, records out.
//!
//! The decoder never blocks and calls nobody. [`Decoder::decode`] runs until it needs something
//! and says what, so that its caller decides how to wait, and can pause it between any two packets.

mod bulk;
mod commands;
mod draws;
mod events;
mod indirect;
mod journal;
mod microcode;
mod pending_stores;
mod reports;
mod state;
#[cfg(test)]
mod tests;
mod visibility;
mod writes;

pub use bulk::Bulk;
pub(crate) use indirect::MAX_BUFFER_WORDS;
pub use indirect::MAX_INDIRECT_DEPTH;

pub use crate::decoder_state::{DecoderState, IndirectBuffer};
use crate::edram::WideLayout;
use crate::memory::GuestRange;
use crate::pm4::{Header, Kind};
use crate::record::{Batch, Changes, Origin, Payload, Record, SharedBytes, Span, Store};
use crate::store::StorePort;
use crate::warnings::Warnings;
use indirect::Budget;
use journal::Journaling;
use microcode::KnownMicrocode;
use pending_stores::PendingStores;
use reports::Unreported;

/// A batch is full when it reaches one of these. Each handover may wake a thread, which costs as
/// much as dozens of draws. That outweighs what a smaller batch would save in cache misses.
const BATCH_RECORDS: usize = 2048;
const BATCH_CHANGES: usize = 16 * 1024;
const BATCH_WORDS: usize = 96 * 1024;
/// The most words that one packet loads from memory.
pub(crate) const MAX_LOADED_WORDS: usize = 0xFFFF;

/// Why [`Decoder::decode`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// No whole packet is left.
    Starved,
    /// The batch is full or ends a frame: take it.
    BatchReady,
    /// The next packet waits for a register. Decode it again to test again.
    WaitingForRegister,
    /// The next packet waits for a word of memory. Decode it again to test again.
    WaitingForMemory,
}

/// Why a run of packets ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Break {
    Stop(Stop),
    /// The last packet called an indirect buffer.
    IndirectBuffer(IndirectBuffer),
}

/// The questions of the guest that the recorder answers. The decoder answers the others at once,
/// in the way that lets the guest skip nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measurements {
    /// Which pixels draws reach.
    pub screen_extents: bool,
    /// Whether a visibility query saw anything.
    pub visibility: bool,
}

/// Turns packets into records.
pub struct Decoder {
    state: DecoderState,
    batch: Batch,
    /// The first of the batch's changes that no record carries yet.
    unclaimed_changes: usize,
    /// The batch's words. Microcode is mostly shared with other batches, and counts for less.
    batch_words: usize,
    /// Each stage's microcode, if the batch has newer than `state`.
    batch_microcode: [Option<u32>; 2],
    loaded_hashes: [Option<u64>; 2],
    known_microcode: KnownMicrocode,
    gamma_changed: bool,
    abandon_wait: bool,
    last_poll: events::Poll,
    unreported: Unreported,
    buffer_budget: Budget,
    /// A copy of part of the innermost indirect buffer.
    window: Vec<u32>,
    /// A copy of constants or microcode on the way from memory. It is taken out while in use.
    loaded: Option<Box<[u32; MAX_LOADED_WORDS]>>,
    memory: PendingStores,
    bulk: Bulk,
    measurements: Measurements,
    /// Present while a capture is wanted.
    journaling: Option<Journaling>,
    warnings: Warnings,
}

impl Decoder {
    /// A decoder in the state after reset. Its stores must be committed through a clone of `port`.
    pub fn new(port: StorePort, warnings: Warnings) -> Self {
        Self {
            state: DecoderState::default(),
            batch: Batch::default(),
            unclaimed_changes: 0,
            batch_words: 0,
            batch_microcode: [None; 2],
            loaded_hashes: [None; 2],
            known_microcode: KnownMicrocode::default(),
            gamma_changed: true,
            abandon_wait: false,
            last_poll: events::Poll::default(),
            unreported: Unreported::default(),
            buffer_budget: Budget::FULL,
            window: Vec::new(),
            loaded: None,
            memory: PendingStores::new(port),
            bulk: Bulk::detect(),
            measurements: Measurements::default(),
            journaling: None,
            warnings,
        }
    }

    /// Chooses the implementation of register runs, which is otherwise the fastest.
    pub fn with_bulk(self, bulk: Bulk) -> Self {
        Self { bulk, ..self }
    }

    /// Leaves these questions to the recorder.
    pub fn with_measurements(self, measurements: Measurements) -> Self {
        Self { measurements, ..self }
    }

    /// Where the decoder reports a bad stream.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    /// Finishes any indirect buffer in progress, then takes whole packets of big-endian words off
    /// the front of `words`.
    pub fn decode(&mut self, words: &mut &[u32]) -> Stop {
        loop {
            let end = if self.is_in_indirect_buffer() {
                self.run_indirect_buffer()
            } else {
                Some(self.run(words, None))
            };
            match end {
                Some(Break::Stop(stop)) => return stop,
                Some(Break::IndirectBuffer(buffer)) => self.enter(buffer),
                None => {}
            }
        }
    }

    /// Runs packets, which are from the indirect buffer at `buffer` if there is one.
    fn run(&mut self, words: &mut &[u32], buffer: Option<u32>) -> Break {
        match self.journaling {
            None => self.run_packets(words),
            Some(_) => self.run_journaled(words, buffer),
        }
    }

    fn run_packets(&mut self, words: &mut &[u32]) -> Break {
        let mut rest = *words;
        let end = loop {
            if self.is_batch_full() {
                break Break::Stop(Stop::BatchReady);
            }
            if let Err(end) = self.run_next(&mut rest) {
                break end;
            }
        };
        *words = rest;
        end
    }

    /// Runs the first packet. The next goes with a write to a scratch register, and the bulk path
    /// takes as many as it can.
    #[inline(always)]
    fn run_next(&mut self, words: &mut &[u32]) -> Result<(), Break> {
        const STARVED: Break = Break::Stop(Stop::Starved);
        let mut header = Header::from_raw(*words.first().ok_or(STARVED)?);
        if let Some(register) = header.lone_scratch_register()
            && let [_, value, next, ..] = **words
        {
            self.write_register(register, u32::from_be(value));
            (*words, header) = (&words[2..], Header::from_raw(next));
        }
        bulk::prefetch_after(words);
        if header.is_command() {
            let (packet, rest) = words.split_at_checked(header.packet_words()).ok_or(STARVED)?;
            let result = self.run_command(header, &packet[1..]);
            if !matches!(
                result,
                Err(Break::Stop(Stop::WaitingForRegister | Stop::WaitingForMemory))
            ) {
                *words = rest;
            }
            result
        } else if header.plain_run().is_some() {
            let registers = self.state.registers.padded_words_mut();
            let changes = &mut self.batch.changes;
            let used = self.bulk.write_packets(registers, changes, BATCH_CHANGES, words);
            *words = &words[used..];
            if used == 0 { Err(STARVED) } else { Ok(()) }
        } else {
            let packet = words.split_off(..header.packet_words()).ok_or(STARVED)?;
            self.write_registers_of(header, &packet[1..]);
            Ok(())
        }
    }

    /// Runs a packet that is no command.
    #[inline(always)]
    fn write_registers_of(&mut self, header: Header, body: &[u32]) {
        match header.kind() {
            Kind::Registers { first, repeat } => self.write_each(first, u32::from(!repeat), body),
            Kind::RegisterPair(registers) => {
                for (register, &value) in registers.into_iter().zip(body) {
                    self.write_register(register, u32::from_be(value));
                }
            }
            Kind::Filler | Kind::Command { .. } => {}
        }
    }

    /// Whether the batch should be taken before anything more is added.
    #[inline]
    pub fn is_batch_full(&self) -> bool {
        self.batch.records.len() >= BATCH_RECORDS
            || self.batch.changes.len() >= BATCH_CHANGES
            || self.batch_words >= BATCH_WORDS
    }

    /// Whether taking the batch would give anything.
    pub fn has_records(&self) -> bool {
        !self.batch.is_empty()
            || !self.batch.changes.is_empty()
            || !self.batch.journal.is_empty()
            || !self.unreported.is_empty()
    }

    /// Exchanges the records so far for `batch`, whose contents are dropped and memory reused.
    pub fn take_batch(&mut self, batch: &mut Batch) {
        if self.unclaimed_changes < self.batch.changes.len() {
            let changes = self.claim_changes();
            self.batch.records.push(Record::Registers(changes));
        }
        self.report_registers();
        self.keep_microcode();
        self.memory.retire();
        (self.unclaimed_changes, self.batch_words) = (0, 0);
        batch.clear();
        std::mem::swap(&mut self.batch, batch);
    }

    /// Makes the wait that stopped the decoder pass, with a warning if it is still unmet.
    pub fn abandon_wait(&mut self) {
        self.abandon_wait = true;
    }

    /// Adds vertical blanks to the counter that a fence can write.
    pub fn count_vblanks(&mut self, count: u32) {
        self.state.counter = self.state.counter.wrapping_add(count);
    }

    /// Writes a trace's memory record, in order with the draws.
    pub fn load_memory(&mut self, address: u32, bytes: &SharedBytes) {
        let range = GuestRange::clamped(address, bytes.len() as u64);
        let serial = self.memory.push_shared(range, bytes.clone());
        let store = Store { range, bytes: self.share(bytes), origin: Origin::Trace, serial };
        self.batch.records.push(Record::Store(store));
    }

    /// Replaces all of EDRAM, in order with the draws.
    pub fn load_edram(&mut self, snapshot: &SharedBytes, layout: WideLayout) {
        let payload = self.share(snapshot);
        self.batch.records.push(Record::EdramSnapshot(payload, layout));
    }

    #[inline]
    fn claim_changes(&mut self) -> Changes {
        let end = self.batch.changes.len();
        Changes(Span::new(std::mem::replace(&mut self.unclaimed_changes, end)..end))
    }

    #[inline]
    fn push_words(&mut self, words: impl IntoIterator<Item = u32>) -> Span {
        let start = self.batch.words.len();
        self.batch.words.extend(words);
        self.batch_words += self.batch.words.len() - start;
        Span::new(start..self.batch.words.len())
    }

    /// Lends `use_words` a copy of the big-endian words in `range`.
    #[inline(always)]
    fn with_loaded(&mut self, range: GuestRange, use_words: impl FnOnce(&mut Self, &[u32])) {
        let mut buffer = self.loaded.take().unwrap_or_else(bytemuck::zeroed_box);
        let words = &mut buffer[..range.len() as usize / 4];
        self.memory.read(range, bytemuck::cast_slice_mut(words));
        self.buffer_budget.spend_on_load(words.len());
        self.note_read(range.start, words);
        use_words(self, words);
        self.loaded = Some(buffer);
    }

    fn share(&mut self, bytes: &SharedBytes) -> Payload {
        self.batch.shared.push(bytes.clone());
        Payload::Shared(self.batch.shared.len() as u32 - 1)
    }
}

//! Packets through which the guest and the GPU hear from each other: waits, fences and queries.

use super::commands::Exit;
use super::{Break, Decoder, Stop};
use crate::memory::{ADDRESS_MASK, GuestRange};
use crate::record::{Origin, Payload, Record, Store};
use crate::registers::{self, index};
use crate::types::Endian;
use crate::warnings::Warning;

const POLLS_MEMORY: u32 = 1 << 4;
const WRITES_MEMORY: u32 = 1 << 8;
const FENCE_WRITES_COUNTER: u32 = 1 << 31;
const EVENT_RESET_EXTENTS: u32 = 25;

/// The least and greatest x, y and z that draws touched, as 16-bit pairs, with x and y in eights of
/// pixels. These are the largest surface, with which the guest culls nothing from any band.
const WHOLE_SCREEN_EXTENTS: [u32; 3] = [(8192 / 8) << 16, (8192 / 8) << 16, 1 << 16];

/// Packets give a byte order in the low bits of an address.
fn endian_of(address: u32) -> Endian {
    Endian::from_bits(address & 3)
}

/// A test of a register or of a word of memory, and the value that it found there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Poll {
    test: [u32; 4],
    found: u32,
}

impl Poll {
    fn is_met(self) -> bool {
        let [control, _, reference, mask] = self.test;
        let value = self.found & mask;
        match control & 7 {
            0 => false,
            1 => value < reference,
            2 => value <= reference,
            3 => value == reference,
            4 => value != reference,
            5 => value >= reference,
            6 => value > reference,
            _ => true,
        }
    }

    fn is_of_memory(self) -> bool {
        self.test[0] & POLLS_MEMORY != 0
    }

    fn place(self) -> String {
        match self.is_of_memory() {
            true => format!("memory at {:#010X}", self.test[1] & ADDRESS_MASK & !3),
            false => format!("register {}", registers::name(self.test[1])),
        }
    }
}

impl Decoder {
    /// Stores words from an address that carries their byte order.
    pub(super) fn store(&mut self, address: u32, values: impl IntoIterator<Item = u32>) {
        let endian = endian_of(address);
        let span = self.push_words(values.into_iter().map(|value| endian.swap(value).to_le()));
        let bytes: &[u8] = bytemuck::cast_slice(span.of(&self.batch.words));
        let range = GuestRange::clamped(address & !3, bytes.len() as u64);
        if (range.len() as usize) < bytes.len() {
            self.warnings.raise(Warning::MalformedPacket, || {
                format!("skipped the part of a write to {:#010X} that is past memory", range.start)
            });
        }
        let serial = self.memory.push(range, bytes);
        self.report_registers();
        let store = Store { range, bytes: Payload::Words(span), origin: Origin::Gpu, serial };
        self.batch.records.push(Record::Store(store));
    }

    fn poll(&mut self, test @ [control, source, ..]: [u32; 4]) -> bool {
        let found = if control & POLLS_MEMORY != 0 {
            let word = self.memory.read_word(source);
            self.note_read(source & ADDRESS_MASK & !3, &[word.to_le()]);
            endian_of(source).swap(word)
        } else {
            self.read_register(source)
        };
        self.last_poll = Poll { test, found };
        self.last_poll.is_met()
    }

    pub(super) fn wait(&mut self, test: [u32; 4]) -> Result<(), Exit> {
        let abandon = std::mem::take(&mut self.abandon_wait);
        if self.poll(test) {
            return Ok(());
        }
        let poll = self.last_poll;
        if !abandon {
            let stop =
                if poll.is_of_memory() { Stop::WaitingForMemory } else { Stop::WaitingForRegister };
            return Err(Exit::Break(Break::Stop(stop)));
        }
        self.warnings.raise(Warning::AbandonedWait, || {
            format!("skipped a wait for {}, which nothing in the trace satisfies", poll.place())
        });
        Ok(())
    }

    /// What the wait that stopped the decoder polls, for which value, and what it found.
    pub fn last_unmet_wait(&self) -> String {
        let Poll { test: [control, _, reference, mask], found } = self.last_poll;
        let relation = ["never", "<", "<=", "==", "!=", ">=", ">", "always"][control as usize % 8];
        let place = self.last_poll.place();
        format!(
            "{place} to be {relation} {reference:#X} under the mask {mask:#X}; it holds {found:#X}"
        )
    }

    pub(super) fn conditional_write(&mut self, [test @ .., destination, value]: [u32; 6]) {
        if !self.poll(test) {
            return;
        }
        if test[0] & WRITES_MEMORY != 0 {
            self.store(destination, [value]);
        } else {
            self.write_register(destination, value);
        }
    }

    pub(super) fn event(&mut self, initiator: u32) {
        self.state.registers.set_word(index::VGT_EVENT_INITIATOR, initiator & 0x3F);
        if self.measurements.screen_extents && initiator & 0x3F == EVENT_RESET_EXTENTS {
            self.batch.records.push(Record::ResetExtents);
        }
    }

    pub(super) fn fence(&mut self, [initiator, address, value]: [u32; 3]) {
        self.event(initiator);
        let value = if initiator & FENCE_WRITES_COUNTER != 0 { self.state.counter } else { value };
        self.store(address, [value]);
    }

    pub(super) fn interrupt(&mut self, [cpus]: [u32; 1]) {
        self.report_registers();
        self.batch.records.push(Record::Interrupt { cpus: cpus as u8 & 0x3F });
    }

    pub(super) fn screen_extents(&mut self, [initiator, address]: [u32; 2]) {
        self.event(initiator);
        if !self.measurements.screen_extents {
            return self.store(address, WHOLE_SCREEN_EXTENTS);
        }
        self.report_registers();
        let (address, endian) = (address & ADDRESS_MASK & !3, endian_of(address));
        self.batch.records.push(Record::ReportExtents { address, endian });
    }

    pub(super) fn sample_counts(&mut self, [initiator]: [u32; 1]) {
        self.event(initiator);
        let address = self.state.registers.word(index::RB_SAMPLE_COUNT_ADDR) & ADDRESS_MASK & !3;
        self.batch.records.push(Record::SampleCount { address });
    }
}

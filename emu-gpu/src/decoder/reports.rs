//! The registers below the draw state, through which the command stream answers the guest's CPU.
//!
//! Direct3D writes a scratch register before every draw, so a write is only noted. It becomes a
//! record when the guest could next tell: ahead of a store, an interrupt or the end of a batch.

use super::Decoder;
use crate::record::Record;
use crate::registers::index::RB_SURFACE_INFO;

const WORDS: usize = RB_SURFACE_INFO as usize / 64;

/// Those that the stream has written since its last report.
#[derive(Clone, Debug)]
pub(super) struct Unreported {
    registers: [u64; WORDS],
    /// A bit for each pair of those words that may have one set.
    pairs: u64,
}

impl Default for Unreported {
    fn default() -> Self {
        Self { registers: [0; WORDS], pairs: 0 }
    }
}

impl Unreported {
    #[inline]
    pub fn add(&mut self, register: u32) {
        if let Some(word) = self.registers.get_mut(register as usize / 64) {
            *word |= 1 << (register % 64);
            self.pairs |= 1 << (register / 128);
        }
    }

    pub fn remove(&mut self, register: u32) {
        if let Some(word) = self.registers.get_mut(register as usize / 64) {
            *word &= !(1 << (register % 64));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pairs == 0
    }

    fn take_next(&mut self) -> Option<u32> {
        while self.pairs != 0 {
            let first = 2 * self.pairs.trailing_zeros();
            for place in [first, first + 1] {
                let word = &mut self.registers[place as usize];
                if *word != 0 {
                    let bit = word.trailing_zeros();
                    *word &= *word - 1;
                    return Some(64 * place + bit);
                }
            }
            self.pairs &= self.pairs - 1;
        }
        None
    }
}

impl Decoder {
    pub(super) fn report_registers(&mut self) {
        while let Some(register) = self.unreported.take_next() {
            let value = self.state.registers.word(register);
            self.batch.records.push(Record::Report { register, value });
        }
    }
}

//! The registers through which the command stream answers the guest's CPU.
//!
//! Direct3D writes one before every draw, so a write is only noted. It becomes a record when the
//! guest could next tell: ahead of a store, an interrupt or the end of a batch.

use super::Decoder;
use crate::record::Record;
use crate::registers::index::*;

const REPORTED: [u32; 10] = [
    SCRATCH_REG0,
    SCRATCH_REG1,
    SCRATCH_REG2,
    SCRATCH_REG3,
    SCRATCH_REG4,
    SCRATCH_REG5,
    SCRATCH_REG6,
    SCRATCH_REG7,
    PA_SC_VIZ_QUERY_STATUS_0,
    PA_SC_VIZ_QUERY_STATUS_1,
];

/// A bit for each of those registers that the stream has written since its last report.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unreported(u16);

impl Unreported {
    #[inline]
    fn bit(register: u32) -> u16 {
        match register {
            SCRATCH_REG0..=SCRATCH_REG7 => 1 << (register - SCRATCH_REG0),
            _ => REPORTED.iter().position(|&it| it == register).map_or(0, |at| 1 << at),
        }
    }

    #[inline]
    pub fn add(&mut self, register: u32) {
        self.0 |= Self::bit(register);
    }

    pub fn remove(&mut self, register: u32) {
        self.0 &= !Self::bit(register);
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Decoder {
    pub(super) fn report_registers(&mut self) {
        let Unreported(mut bits) = std::mem::take(&mut self.unreported);
        while bits != 0 {
            let register = REPORTED[bits.trailing_zeros() as usize];
            let value = self.state.registers.word(register);
            self.batch.records.push(Record::Report { register, value });
            bits &= bits - 1;
        }
    }
}

//! Register reads and writes, with the side effects that some of them have.

use super::Decoder;
use super::bulk::STEP;
use super::commands::{Exit, split};
use crate::memory::GuestRange;
use crate::pm4::is_plain_run;
use crate::registers::CoherStatusHost;
use crate::registers::index::*;
use crate::types::Endian;
use crate::warnings::Warning;

/// The register that a constant packet's bank and offset name.
#[inline]
fn banked_register(word: u32) -> Result<u32, Exit> {
    const BANKS: [u32; 5] =
        [FLOAT_CONSTANTS, FETCH_CONSTANTS, BOOL_CONSTANTS, LOOP_CONSTANTS, RB_SURFACE_INFO];
    let bank = BANKS.get((word >> 16 & 0xFF) as usize);
    Ok(bank.ok_or(Exit::Malformed("names no bank of constants"))? + (word & 0x7FF))
}

impl Decoder {
    /// Writes a register from outside the stream, as the guest's CPU does.
    pub fn write_from_cpu(&mut self, register: u32, value: u32) {
        self.unreported.remove(register);
        self.write_unreported(register, value);
        self.note_outside_change();
    }

    /// Writes one register, as a packet does.
    #[inline(always)]
    pub(super) fn write_register(&mut self, register: u32, value: u32) {
        self.unreported.add(register);
        self.write_unreported(register, value);
    }

    #[inline(always)]
    fn write_unreported(&mut self, register: u32, value: u32) {
        match register {
            SCRATCH_REG0..=SCRATCH_REG7 => self.write_scratch(register, value),
            _ => self.write_other_register(register, value),
        }
    }

    #[inline]
    fn write_scratch(&mut self, register: u32, value: u32) {
        let (registers, number) = (&mut self.state.registers, register - SCRATCH_REG0);
        registers.set_word(register, value);
        if registers.word(SCRATCH_UMSK) & (1 << number) != 0 {
            let address = registers.word(SCRATCH_ADDR).wrapping_add(4 * number);
            self.store(address & !3 | Endian::Swap8In32.into_bits(), [value]);
        }
    }

    fn write_other_register(&mut self, register: u32, value: u32) {
        if is_plain_run(register, 1) {
            return self.write_run(register, &[value.to_be()]);
        }
        let registers = &mut self.state.registers;
        registers.set_word(register, value);
        match register {
            COHER_STATUS_HOST => registers.set(CoherStatusHost::from(value).with_status(true)),
            DC_LUT_RW_INDEX => self.state.gamma.component = 0,
            DC_LUT_SEQ_COLOR | DC_LUT_PWL_DATA | DC_LUT_30_COLOR => {
                self.state.gamma.write(registers, register, value);
                self.gamma_changed = true;
            }
            COUNT.. => self.warn_of_register("a write to", register),
            _ => {}
        }
    }

    pub(super) fn read_register(&mut self, register: u32) -> u32 {
        match register {
            // The recorder sees every write to memory, so a flush is over by the time it is polled.
            COHER_STATUS_HOST if self.state.registers.get::<CoherStatusHost>().status() => {
                self.state.registers.set(CoherStatusHost::new());
            }
            COUNT.. => self.warn_of_register("a read of", register),
            _ => {}
        }
        self.state.registers.word(register)
    }

    fn warn_of_register(&self, access: &str, register: u32) {
        self.warnings.raise(Warning::UnknownRegister, || {
            format!("skipped {access} register {register:#06X}, which does not exist")
        });
    }

    /// Writes big-endian values to the registers from `first`.
    #[inline(always)]
    pub(super) fn write_run(&mut self, first: u32, values: &[u32]) {
        if is_plain_run(first, values.len() as u32) {
            let registers = self.state.registers.padded_words_mut();
            self.bulk.write_run(registers, &mut self.batch.changes, first as usize, values);
        } else {
            self.write_run_with_effects(first, values);
        }
    }

    #[inline(never)]
    fn write_run_with_effects(&mut self, first: u32, values: &[u32]) {
        self.write_each(first, 1, values);
    }

    /// Writes big-endian values one at a time, to registers `step` apart.
    #[inline(always)]
    pub(super) fn write_each(&mut self, mut register: u32, step: u32, values: &[u32]) {
        for &value in values {
            self.write_register(register, u32::from_be(value));
            if register >= COUNT {
                return;
            }
            register += step;
        }
    }

    #[inline]
    pub(super) fn set_constants(&mut self, body: &[u32]) -> Result<(), Exit> {
        let ([place], values) = split(body)?;
        self.write_run(banked_register(place)?, values);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn load_constants(&mut self, [address, place, size]: [u32; 3]) -> Result<(), Exit> {
        let (first, count) = (banked_register(place)?, size & 0xFFF);
        // Direct3D loads a shader's literals a step at a time.
        if count as usize == STEP
            && self.journaling.is_none()
            && is_plain_run(first, count)
            && let Some(memory) = self.memory.settled(address, 4 * count)
            && self.bulk.load_step(
                self.state.registers.padded_words_mut(),
                &mut self.batch.changes,
                first as usize,
                memory,
                address,
            )
        {
            self.buffer_budget.spend_on_load(STEP);
            return Ok(());
        }
        self.copy_and_write_constants(address, first, 4 * count)
    }

    #[inline(never)]
    fn copy_and_write_constants(
        &mut self,
        address: u32,
        first: u32,
        bytes: u32,
    ) -> Result<(), Exit> {
        let range = GuestRange::clamped(address, bytes.into());
        if range.len() < bytes {
            return Err(Exit::Malformed("reads past the end of memory"));
        }
        self.with_loaded(
            range,
            #[inline(always)]
            |decoder, values| decoder.write_run(first, values),
        );
        Ok(())
    }

    pub(super) fn read_modify_write(&mut self, [control, and, or]: [u32; 3]) {
        let mut operand = |is_register: bool, word: u32| {
            if is_register { self.read_register(word & 0x1FFF) } else { word }
        };
        let kept = operand(true, control) & operand(control & (1 << 31) != 0, and);
        let value = kept | operand(control & (1 << 30) != 0, or);
        self.write_register(control & 0x1FFF, value);
    }
}

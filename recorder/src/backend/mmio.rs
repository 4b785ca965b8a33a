//! The registers as the guest's CPU reads them.

use std::sync::atomic::{AtomicU32, Ordering};

use xenos_emu_gpu::RegisterFile;
use xenos_emu_gpu::registers::index::*;

/// How many registers the 64 KiB MMIO window reaches.
const WINDOW_REGISTERS: usize = 0x4000;

/// What the kernel and Direct3D read at start-up and in their vertical-blank handler.
const CONSTANTS: [(u32, u32); 5] = [
    (RB_EDRAM_TIMING, 0x0810_0748),
    (RB_BC_CONTROL, 0x0000_200E),
    (D1MODE_V_COUNTER, 720),
    (D1MODE_VBLANK_VLINE_STATUS, 1),
    (AVIVO_D1MODE_VIEWPORT_SIZE, 1280 << 16 | 720),
];

/// The registers through which the command stream answers the CPU.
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

/// Readable from any thread, without a lock.
pub(super) struct Mmio(Box<[AtomicU32]>);

impl Mmio {
    pub fn new() -> Self {
        Self(std::iter::repeat_with(AtomicU32::default).take(WINDOW_REGISTERS).collect())
    }

    pub fn read(&self, register: u32) -> u32 {
        match CONSTANTS.iter().find(|(constant, _)| *constant == register) {
            Some(&(_, value)) => value,
            None => self.0.get(register as usize).map_or(0, |cell| cell.load(Ordering::Acquire)),
        }
    }

    pub fn write(&self, register: u32, value: u32) {
        if let Some(cell) = self.0.get(register as usize) {
            cell.store(value, Ordering::Release);
        }
    }

    /// What has been written to each register, from the first.
    pub fn all(&self) -> Vec<u32> {
        self.0.iter().map(|cell| cell.load(Ordering::Acquire)).collect()
    }

    /// Shows the guest what the stream has written.
    pub fn publish(&self, report: &Report) {
        for (register, value) in REPORTED.into_iter().zip(report.0) {
            if let Some(value) = value {
                self.write(register, value);
            }
        }
    }
}

/// The reported registers that a batch changed. A guest may use one as a fence, so the changes
/// travel with the batch and are published after it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Report([Option<u32>; REPORTED.len()]);

impl Report {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }
}

/// The values that the reported registers will have once every report has been published.
#[derive(Debug, Default)]
pub(super) struct Reporter([u32; REPORTED.len()]);

impl Reporter {
    /// Notes a write by the CPU, which needs no report.
    pub fn note(&mut self, register: u32, value: u32) {
        if let Some(at) = REPORTED.iter().position(|&reported| reported == register) {
            self.0[at] = value;
        }
    }

    /// What has changed since the last call.
    pub fn report(&mut self, registers: &RegisterFile) -> Report {
        Report(std::array::from_fn(|at| {
            let value = registers.word(REPORTED[at]);
            (std::mem::replace(&mut self.0[at], value) != value).then_some(value)
        }))
    }
}

//! The registers as the guest's CPU reads them.

use std::sync::atomic::{AtomicU32, Ordering};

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
}

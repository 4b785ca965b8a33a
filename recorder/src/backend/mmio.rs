//! The registers as the guest's CPU reads them.

use std::sync::atomic::{AtomicU32, Ordering};

use xenos_emu_gpu::registers::index::*;

use crate::settings::DisplaySize;

/// How many registers the 64 KiB MMIO window reaches.
const WINDOW_REGISTERS: usize = 0x4000;

/// Readable from any thread, without a lock.
pub(super) struct Mmio {
    written: Box<[AtomicU32]>,
    /// What the kernel and Direct3D read at start-up and in their vertical-blank handler.
    constants: [(u32, u32); 5],
}

impl Mmio {
    pub fn new(DisplaySize([width, height]): DisplaySize) -> Self {
        Self {
            written: std::iter::repeat_with(AtomicU32::default).take(WINDOW_REGISTERS).collect(),
            constants: [
                (RB_EDRAM_TIMING, 0x0810_0748),
                (RB_BC_CONTROL, 0x0000_200E),
                (D1MODE_V_COUNTER, height),
                (D1MODE_VBLANK_VLINE_STATUS, 1),
                (AVIVO_D1MODE_VIEWPORT_SIZE, width << 16 | height),
            ],
        }
    }

    pub fn read(&self, register: u32) -> u32 {
        match self.constants.iter().find(|(constant, _)| *constant == register) {
            Some(&(_, value)) => value,
            None => {
                self.written.get(register as usize).map_or(0, |cell| cell.load(Ordering::Acquire))
            }
        }
    }

    pub fn write(&self, register: u32, value: u32) {
        if let Some(cell) = self.written.get(register as usize) {
            cell.store(value, Ordering::Release);
        }
    }

    /// What has been written to each register, from the first.
    pub fn all(&self) -> Vec<u32> {
        self.written.iter().map(|cell| cell.load(Ordering::Acquire)).collect()
    }
}

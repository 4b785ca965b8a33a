//! Lets the guest's CPU read the draw state that the stream has written.
//!
//! The decoder writes those registers in bulk, so they are compared once a batch, before any of the
//! batch's fences can be seen. It reports the lower registers itself, as records.

use std::ops::Range;
use std::sync::Arc;

use xenos_emu_gpu::registers::{RegisterFile, index};

use super::mmio::Mmio;

/// The constants lie past the MMIO window, and no register lies between.
const DRAW_STATE: Range<u32> = index::RB_SURFACE_INFO..0x2400;

pub(super) struct PublishedRegisters {
    mmio: Arc<Mmio>,
    values: Box<[u32]>,
}

impl PublishedRegisters {
    pub fn new(mmio: Arc<Mmio>) -> Self {
        Self { mmio, values: vec![0; DRAW_STATE.len()].into() }
    }

    /// The CPU can read its own write already, and may have made a later one.
    pub fn note_cpu_write(&mut self, register: u32, value: u32) {
        if DRAW_STATE.contains(&register) {
            self.values[(register - DRAW_STATE.start) as usize] = value;
        }
    }

    pub fn update(&mut self, registers: &RegisterFile) {
        const BLOCK: usize = 16;
        let now = &registers.words()[DRAW_STATE.start as usize..DRAW_STATE.end as usize];
        let blocks = self.values.as_chunks_mut::<BLOCK>().0.iter_mut().zip(now.as_chunks().0);
        for (first, (old, new)) in
            DRAW_STATE.step_by(BLOCK).zip(blocks).filter(|(_, (old, new))| old != new)
        {
            for (register, (old, &new)) in (first..).zip(old.iter_mut().zip(new)) {
                if std::mem::replace(old, new) != new {
                    self.mmio.write(register, new);
                }
            }
        }
    }
}

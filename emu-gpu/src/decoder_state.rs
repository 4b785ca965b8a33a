//! Everything that the decoder remembers between packets, for captures and save states.

use crate::gamma::GammaPort;
use crate::registers::RegisterFile;

/// What is left of an indirect buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndirectBuffer {
    /// The address of the next packet.
    pub address: u32,
    /// The words from there to the end.
    pub words: u32,
}

/// The command processor's state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecoderState {
    /// Every register.
    pub registers: RegisterFile,
    /// The bins that predicated packets touch.
    pub bin_mask: u64,
    /// The bins that are being drawn.
    pub bin_select: u64,
    /// The gamma ramps.
    pub gamma: GammaPort,
    /// The vertex and the pixel shader, as big-endian words; empty before the first load.
    pub microcode: [Vec<u32>; 2],
    /// Swaps and vertical blanks so far.
    pub counter: u32,
    /// The indirect buffers in progress, outermost first.
    pub indirect_buffers: Vec<IndirectBuffer>,
}

impl Default for DecoderState {
    fn default() -> Self {
        Self {
            registers: RegisterFile::after_reset(),
            bin_mask: u32::MAX.into(),
            bin_select: u32::MAX.into(),
            gamma: GammaPort::default(),
            microcode: Default::default(),
            counter: 0,
            indirect_buffers: Vec::new(),
        }
    }
}

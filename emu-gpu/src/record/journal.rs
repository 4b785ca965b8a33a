//! What the decoder notes beside a batch while a capture is wanted.

use super::Payload;
use crate::decoder_state::DecoderState;

/// One thing that the decoder did while a capture was wanted.
#[derive(Clone, Debug)]
pub struct JournalEntry {
    /// How many records the batch had afterwards.
    pub records: usize,
    /// What it was.
    pub event: Event,
}

/// What a [`JournalEntry`] tells.
#[derive(Clone, Debug)]
pub enum Event {
    /// The state before the next packet. One leads the journal, and one follows each swap.
    State {
        /// The state.
        state: Box<DecoderState>,
        /// Whether something other than the packets in the journal has changed it.
        is_news: bool,
    },
    /// The next packet read these bytes of memory.
    Read {
        /// The physical address.
        address: u32,
        /// What it found.
        bytes: Payload,
    },
    /// A packet has run.
    Packet {
        /// Its big-endian words.
        words: Payload,
        /// The address from which the innermost indirect buffer was being read, if one was.
        buffer: Option<u32>,
        /// How many indirect buffers were in progress.
        depth: usize,
    },
}

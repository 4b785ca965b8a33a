//! The ring through which a live guest sends packets.

use crate::decoder::{Decoder, Stop};
use crate::memory::{ADDRESS_MASK, GuestMemory, MEMORY_SIZE};
use crate::pm4::Header;
use crate::warnings::{Warning, Warnings};

/// The most words that are copied out of the ring at a time, unless one packet has more.
const WINDOW_WORDS: u32 = 2048;
/// The words of a call, counted from its end, that stay unreported until the call has returned.
const CALL_WORDS: u32 = 3;

/// A ring that does not fit in memory.
#[derive(Debug, thiserror::Error)]
#[error("a ring of 2^({size_log2} + 3) bytes at {address:#010X} does not fit in physical memory")]
pub struct RingError {
    address: u32,
    size_log2: u32,
}

/// Where a ring is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RingBuffer {
    address: u32,
    size_log2: u32,
}

impl RingBuffer {
    /// `1 << size_log2` quadwords at `address`.
    pub fn new(address: u32, size_log2: u32) -> Result<Self, RingError> {
        let start = address & ADDRESS_MASK & !3;
        if size_log2 < 32 && u64::from(start) + (8 << size_log2) <= u64::from(MEMORY_SIZE) {
            Ok(Self { address: start, size_log2 })
        } else {
            Err(RingError { address, size_log2 })
        }
    }

    /// The physical address.
    pub fn address(self) -> u32 {
        self.address
    }

    /// The logarithm of the size in quadwords.
    pub fn size_log2(self) -> u32 {
        self.size_log2
    }

    fn words(self) -> u32 {
        2 << self.size_log2
    }

    fn wrap(self, pointer: u32) -> u32 {
        pointer & (self.words() - 1)
    }
}

/// Where and how often the guest is told the read pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteBack {
    /// The physical address of a big-endian word.
    pub address: u32,
    /// The logarithm of the quadwords between two reports.
    pub block_size_log2: u32,
}

/// A ring's settings and its pointers, which count words and are wrapped where they are used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RingState {
    /// The ring, once the guest has set one.
    pub buffer: Option<RingBuffer>,
    /// The write-back, once the guest has enabled it.
    pub write_back: Option<WriteBack>,
    /// The next packet.
    pub read_pointer: u32,
    /// One past the last word that the guest has sent.
    pub write_pointer: u32,
}

/// Feeds a ring to a decoder.
#[derive(Debug, Default)]
pub struct Ring {
    /// All that a save state needs.
    pub state: RingState,
    reported: Option<u32>,
    window: Vec<u32>,
}

impl Ring {
    /// Starts over with another ring, leaving any indirect buffer that the old one had called.
    pub fn set_buffer(&mut self, buffer: RingBuffer, decoder: &mut Decoder) {
        let write_back = self.state.write_back;
        self.state = RingState { buffer: Some(buffer), write_back, ..RingState::default() };
        decoder.leave_indirect_buffers();
    }

    /// Has the read pointer written to memory from now on.
    pub fn set_write_back(&mut self, write_back: WriteBack) {
        self.state.write_back = Some(write_back);
        self.reported = None;
    }

    /// Takes the guest's write pointer.
    pub fn set_write_pointer(&mut self, pointer: u32, warnings: &Warnings) {
        // A guest that fills the ring to its end may give the size for zero.
        if self.state.buffer.is_some_and(|buffer| pointer <= buffer.words()) {
            self.state.write_pointer = pointer;
        } else {
            warnings.raise(Warning::BadRing, || {
                format!("skipped the write pointer {pointer:#X}, which is outside the ring")
            });
        }
    }

    /// The read pointer as the guest has been told it.
    pub fn reported_pointer(&self) -> u32 {
        self.reported.unwrap_or(0)
    }

    /// Decodes until the decoder stops, or the ring holds no whole packet.
    pub fn decode(&mut self, decoder: &mut Decoder, memory: &GuestMemory) -> Stop {
        let Some(buffer) = self.state.buffer else { return Stop::Starved };
        loop {
            let fetched = self.fetch_packets(buffer, decoder, memory);
            let mut words = &self.window[..fetched];
            let stop = decoder.decode(&mut words);
            let used = (fetched - words.len()) as u32;
            self.state.read_pointer = buffer.wrap(self.state.read_pointer.wrapping_add(used));
            let unfinished =
                if decoder.current_indirect_buffer().is_some() { CALL_WORDS } else { 0 };
            self.report(buffer.wrap(self.state.read_pointer.wrapping_sub(unfinished)), memory);
            if stop != Stop::Starved || used == 0 {
                return stop;
            }
        }
    }

    /// Copies a block, or the next packet if that is longer, and returns the number of words.
    fn fetch_packets(
        &mut self,
        buffer: RingBuffer,
        decoder: &Decoder,
        memory: &GuestMemory,
    ) -> usize {
        let RingState { read_pointer, write_pointer, write_back, .. } = self.state;
        let sent = buffer.wrap(write_pointer.wrapping_sub(read_pointer));
        if sent == 0 {
            return 0;
        }
        let first = buffer.address + 4 * buffer.wrap(read_pointer);
        let header = Header(memory.read_word(first).swap_bytes());
        let packet = header.packet_words() as u32;
        if packet >= buffer.words() && decoder.current_indirect_buffer().is_none() {
            // The guest can never send the rest, and where the next packet starts is unknown.
            decoder.skip_cut_packet(header);
            self.state.read_pointer = write_pointer;
            return 0;
        }
        let block = write_back.map_or(WINDOW_WORDS, |back| 2 << back.block_size_log2.min(16));
        let count = sent.min(block.min(WINDOW_WORDS).max(packet)) as usize;
        if self.window.len() < count {
            self.window.resize(count, 0);
        }
        let to_end = (buffer.words() - buffer.wrap(read_pointer)) as usize;
        let (before_end, after_end) = self.window[..count].split_at_mut(to_end.min(count));
        memory.read(first, bytemuck::cast_slice_mut(before_end));
        memory.read(buffer.address, bytemuck::cast_slice_mut(after_end));
        count
    }

    fn report(&mut self, pointer: u32, memory: &GuestMemory) {
        if self.reported.replace(pointer) != Some(pointer)
            && let Some(write_back) = self.state.write_back
        {
            memory.write_word(write_back.address, pointer.swap_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pm4::Opcode;
    use crate::registers::index::{FLOAT_CONSTANTS, SCRATCH_REG0};
    use crate::store::StorePort;

    const RING: u32 = 0x1000;
    const WRITE_BACK: u32 = 0x2000;

    struct Rig(Ring, Decoder, GuestMemory);

    impl Rig {
        /// A ring of 16 words.
        fn new() -> Self {
            let (mut ring, memory) = (Ring::default(), GuestMemory::allocate().unwrap());
            let mut decoder = Decoder::new(StorePort::new(memory.clone()), Warnings::default());
            ring.set_buffer(RingBuffer::new(RING, 3).unwrap(), &mut decoder);
            ring.set_write_back(WriteBack { address: WRITE_BACK, block_size_log2: 0 });
            Self(ring, decoder, memory)
        }

        /// Sends words, and returns why decoding stopped and what was written back.
        fn send(&mut self, words: &[u32]) -> (Stop, u32) {
            let Self(ring, decoder, memory) = self;
            for word in words {
                memory.write(RING + 4 * ring.state.write_pointer, &word.to_be_bytes());
                ring.set_write_pointer((ring.state.write_pointer + 1) % 16, decoder.warnings());
            }
            (ring.decode(decoder, memory), memory.read_word(WRITE_BACK).swap_bytes())
        }
    }

    #[test]
    fn a_packet_may_straddle_the_end_and_arrive_in_parts() {
        let mut rig = Rig::new();
        assert_eq!(rig.send(&[Header::FILLER.0; 14]), (Stop::Starved, 14));
        assert_eq!(rig.send(&[Header::registers(FLOAT_CONSTANTS, 4).0, 1, 2]), (Stop::Starved, 14));
        assert_eq!(rig.send(&[3, 4]), (Stop::Starved, 3));
        assert_eq!(rig.1.registers().words()[FLOAT_CONSTANTS as usize..][..4], [1, 2, 3, 4]);
    }

    #[test]
    fn the_pointer_is_written_back_within_a_burst() {
        let mut rig = Rig::new();
        let idle = [Header::command(Opcode::WaitIbPfdComplete, 1).0, 0];
        let look = [Header::command(Opcode::LoadAluConstant, 3).0, WRITE_BACK, 0, 1];
        assert_eq!(rig.send(&[&idle[..], &idle, &look].concat()), (Stop::Starved, 8));
        assert_eq!(rig.1.registers().words()[FLOAT_CONSTANTS as usize], 4);
        assert_eq!(rig.1.warnings().totals(), []);
    }

    #[test]
    fn a_call_is_reported_once_it_has_returned() {
        let mut rig = Rig::new();
        let wait = [Header::command(Opcode::WaitRegMem, 5).0, 3, SCRATCH_REG0, 1, 1, 0];
        rig.2.write(0x3000, bytemuck::cast_slice(&wait.map(u32::to_be)));
        let call = [Header::FILLER.0, Header::command(Opcode::IndirectBuffer, 2).0, 0x3000, 6];
        assert_eq!(rig.send(&call), (Stop::WaitingForRegister, 1));
        rig.1.write_from_cpu(SCRATCH_REG0, 1);
        assert_eq!(rig.send(&[]), (Stop::Starved, 4));
    }

    #[test]
    fn impossible_rings_pointers_and_packets_are_refused() {
        for (address, size_log2) in [(8, 26), (0, 27), (0, u32::MAX)] {
            assert!(RingBuffer::new(address, size_log2).is_err());
        }
        let mut rig = Rig::new();
        rig.0.set_write_pointer(17, rig.1.warnings());
        assert_eq!(rig.send(&[Header::command(Opcode::Nop, 15).0, 0]), (Stop::Starved, 2));
        let expected = [(Warning::MalformedPacket, 1), (Warning::BadRing, 1)];
        assert_eq!(rig.1.warnings().totals(), expected);
    }
}

//! Turns what a live run did into a trace that stands on its own.

use std::collections::HashSet;
use std::io::{self, Write};

use super::{MAX_TRACE_BYTES, TraceWriter};
use crate::decoder::DecoderState;
use crate::memory::{GuestMemory, GuestRange};
use crate::pm4::{Header, MAX_PACKET_WORDS, Opcode};

/// Writes the frames of a capture. It fails rather than write a trace that could not be read.
#[derive(Debug)]
pub struct CaptureWriter<W> {
    trace: TraceWriter<W>,
    /// Xenia's player copies each packet to its address, so those of the ring all claim its start.
    ring_address: u32,
    open_buffers: usize,
    /// Memory as a replay will have it, at least in the ranges of `loads`.
    replayed: GuestMemory,
    loads: HashSet<GuestRange>,
    held_bytes: u64,
}

impl<W: Write> CaptureWriter<W> {
    /// Writes the header.
    pub fn new(out: W, title_id: u32, ring_address: u32) -> io::Result<Self> {
        Ok(Self {
            trace: TraceWriter::new(out, title_id)?,
            ring_address,
            open_buffers: 0,
            replayed: GuestMemory::allocate()?,
            loads: HashSet::new(),
            held_bytes: 0,
        })
    }

    /// Closes the trace, and gives the writer back.
    pub fn finish(mut self) -> io::Result<W> {
        self.return_to(0)?;
        self.trace.finish()
    }

    fn hold(&mut self, bytes: usize) -> io::Result<()> {
        self.held_bytes += (bytes + super::reader::STEP_OVERHEAD_BYTES) as u64;
        if self.held_bytes > MAX_TRACE_BYTES {
            return Err(io::Error::other("a trace holds at most 2 GiB; capture fewer frames"));
        }
        Ok(())
    }

    /// Sets the registers, the gamma ramps, the bins and the shaders.
    pub fn state(&mut self, state: &DecoderState) -> io::Result<()> {
        self.hold(size_of_val(state.registers.words()) + size_of_val(&state.gamma))?;
        self.trace.registers(0, state.registers.words())?;
        self.trace.gamma(&state.gamma)?;
        // The format has no record for the rest, so packets set it.
        // The bins go in halves, since Xenia reads whole ones with the high word first.
        for (opcode, half) in [
            (Opcode::SetBinMaskLo, state.bin_mask),
            (Opcode::SetBinMaskHi, state.bin_mask >> 32),
            (Opcode::SetBinSelectLo, state.bin_select),
            (Opcode::SetBinSelectHi, state.bin_select >> 32),
        ] {
            self.packet(&[Header::command(opcode, 1).0, half as u32].map(u32::to_be), None, 0)?;
        }
        for (stage, microcode) in (0..).zip(&state.microcode).filter(|it| !it.1.is_empty()) {
            self.command(Opcode::ImLoadImmediate, [stage, microcode.len() as u32], microcode)?;
        }
        Ok(())
    }

    fn command(&mut self, opcode: Opcode, [a, b]: [u32; 2], raw_rest: &[u32]) -> io::Result<()> {
        if 3 + raw_rest.len() > MAX_PACKET_WORDS {
            return Err(io::Error::other("a loaded shader is too long for a packet"));
        }
        let head = [Header::command(opcode, 2 + raw_rest.len()).0, a, b].map(u32::to_be);
        self.packet(&[&head, raw_rest].concat(), None, 0)
    }

    /// Sets all of EDRAM.
    pub fn edram(&mut self, snapshot: &[u8]) -> io::Result<()> {
        self.hold(snapshot.len())?;
        self.trace.edram(snapshot)
    }

    /// Sets guest memory, for the packets that follow.
    pub fn memory(&mut self, address: u32, bytes: &[u8]) -> io::Result<()> {
        self.hold(bytes.len())?;
        self.note_store(address, bytes);
        self.trace.memory(address, bytes)
    }

    /// Notes what a packet writes, as it will again in a replay.
    pub fn note_store(&mut self, address: u32, bytes: &[u8]) {
        self.replayed.write(address, bytes);
    }

    /// Sets what the next packet reads, unless a replay has it: titles load the same shaders
    /// thousands of times. A polled word is always set, as a replay may count or query differently.
    pub fn read_by_packet(&mut self, address: u32, bytes: &[u8]) -> io::Result<()> {
        let range = GuestRange::clamped(address, bytes.len() as u64);
        if bytes.len() > size_of::<u32>() && !self.loads.insert(range) {
            let mut replayed = vec![0; bytes.len()];
            self.replayed.read(address, &mut replayed);
            if replayed == bytes {
                return Ok(());
            }
        }
        self.memory(address, bytes)
    }

    /// Writes a packet that ran `depth` indirect buffers deep, the innermost at `buffer`.
    pub fn packet(&mut self, words: &[u32], buffer: Option<u32>, depth: usize) -> io::Result<()> {
        let address = buffer.unwrap_or(self.ring_address);
        self.return_to(depth)?;
        while self.open_buffers < depth {
            self.hold(0)?;
            self.trace.begin_indirect_buffer(self.ring_address, address)?;
            self.open_buffers += 1;
        }
        // What a call runs follows in line.
        if words.first().is_some_and(|&word| Header::from_raw(word).is_indirect_buffer()) {
            return Ok(());
        }
        self.hold(size_of_val(words))?;
        self.trace.packet(address, words)
    }

    fn return_to(&mut self, depth: usize) -> io::Result<()> {
        while self.open_buffers > depth {
            self.trace.end_indirect_buffer()?;
            self.open_buffers -= 1;
        }
        Ok(())
    }
}

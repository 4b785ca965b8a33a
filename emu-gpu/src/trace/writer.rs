//! Writes traces that Xenia reads too.

use std::io::{self, Write};

use super::format::{EVENT_SWAP, OWN_COMMIT, VERSION, encoding, record};
use crate::gamma::GammaPort;
use crate::pm4::{Header, Opcode};

/// Shorter payloads are not worth compressing.
const COMPRESS_PAST_BYTES: usize = 1024;

/// Writes a trace, one record at a time. Give it a buffered writer.
#[derive(Debug)]
pub struct TraceWriter<W> {
    out: W,
}

impl<W: Write> TraceWriter<W> {
    /// Writes the header.
    pub fn new(out: W, title_id: u32) -> io::Result<Self> {
        let mut writer = Self { out };
        writer.record(&[VERSION], OWN_COMMIT)?;
        writer.record(&[title_id], &[])?;
        Ok(writer)
    }

    /// Flushes, and gives the writer back.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.flush()?;
        Ok(self.out)
    }

    fn record(&mut self, words: &[u32], payload: &[u8]) -> io::Result<()> {
        words.iter().try_for_each(|word| self.out.write_all(&word.to_le_bytes()))?;
        self.out.write_all(payload)
    }

    /// Writes `before`, the encoding and the stored length, `after`, and then the bytes.
    fn encoded(&mut self, before: &[u32], after: &[u32], bytes: &[u8]) -> io::Result<()> {
        let packed = (bytes.len() > COMPRESS_PAST_BYTES)
            .then(|| snap::raw::Encoder::new().compress_vec(bytes))
            .transpose()?;
        let (encoding, stored) = match &packed {
            Some(packed) => (encoding::SNAPPY, &packed[..]),
            None => (encoding::PLAIN, bytes),
        };
        self.record(&[before, &[encoding, stored.len() as u32], after].concat(), stored)
    }

    /// Sets registers from `first` to native `values`, without side effects.
    pub fn registers(&mut self, first: u32, values: &[u32]) -> io::Result<()> {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.encoded(&[record::REGISTERS, first, values.len() as u32, 0], &[], &bytes)
    }

    /// Sets the gamma ramps.
    pub fn gamma(&mut self, gamma: &GammaPort) -> io::Result<()> {
        let head = [record::GAMMA_RAMP, gamma.component.into()];
        self.encoded(&head, &[], bytemuck::bytes_of(&gamma.ramp))
    }

    /// Sets all of EDRAM, from [`EDRAM_SNAPSHOT_BYTES`](super::EDRAM_SNAPSHOT_BYTES) bytes.
    pub fn edram(&mut self, snapshot: &[u8]) -> io::Result<()> {
        self.encoded(&[record::EDRAM_SNAPSHOT], &[], snapshot)
    }

    /// Sets guest memory, for the packets that follow.
    pub fn memory(&mut self, address: u32, bytes: &[u8]) -> io::Result<()> {
        self.encoded(&[record::MEMORY_READ, address], &[bytes.len() as u32], bytes)
    }

    /// Writes one packet of raw big-endian words, which was at `address`, and a swap's event.
    /// Xenia's player copies each packet to its address.
    pub fn packet(&mut self, address: u32, words: &[u32]) -> io::Result<()> {
        self.packet_start(address, words)?;
        self.record(&[record::PACKET_END], &[])?;
        if words.first().is_some_and(|&word| Header::from_raw(word).is_swap()) {
            self.record(&[record::EVENT, EVENT_SWAP], &[])?;
        }
        Ok(())
    }

    fn packet_start(&mut self, address: u32, words: &[u32]) -> io::Result<()> {
        let head = [record::PACKET_START, address, words.len() as u32];
        self.record(&head, bytemuck::cast_slice(words))
    }

    /// Opens the indirect buffer at `buffer`, called by a packet at `address`. Its packets follow.
    pub fn begin_indirect_buffer(&mut self, address: u32, buffer: u32) -> io::Result<()> {
        let call = [Header::command(Opcode::IndirectBuffer, 2).0, buffer];
        self.packet_start(address, &call.map(u32::to_be))?;
        self.record(&[record::INDIRECT_START, buffer, 0], &[])
    }

    /// Closes the innermost indirect buffer.
    pub fn end_indirect_buffer(&mut self) -> io::Result<()> {
        self.record(&[record::INDIRECT_END, record::PACKET_END], &[])
    }
}

//! Parses and checks a trace's records.

use std::ops::Range;

use ahash::AHashSet;

use super::format::{
    COMMIT_BYTES, EVENT_SWAP, FIRST_COMMIT, OWN_COMMIT, VERSION, encoding, record,
};
use super::input::Input;
use super::{EDRAM_SNAPSHOT_BYTES, InlineIndirectBuffer, MAX_TRACE_BYTES, Step, Trace, TraceError};
use crate::edram::WideLayout;
use crate::gamma::{GammaPort, GammaRamp};
use crate::memory::{ADDRESS_MASK, MEMORY_SIZE};
use crate::pm4::{self, Header, Opcode};
use crate::record::SharedBytes;
use crate::registers::{from_first_release, index};

type Result<T, E = TraceError> = std::result::Result<T, E>;

/// The most words in a packet record: a whole indirect buffer.
const MAX_PACKET_RECORD_WORDS: u32 = 1 << 20;
/// The most records in a row that add nothing to a replay. Zeros read as such records, and gigabytes
/// of them compress to almost nothing.
const MAX_IDLE_RECORDS: u32 = 1 << 20;
/// What a step costs beside its bytes, so that the limit also bounds a flood of tiny records.
pub(super) const STEP_OVERHEAD_BYTES: usize = 96;

/// Files that get mistaken for traces, by their first bytes.
const FOREIGN_FILES: [(&[u8; 4], &str); 6] = [
    (b"vers", "a Git LFS pointer, not a trace; fetch the file with `git lfs pull`"),
    (b"\x89PNG", "a PNG picture, not a trace"),
    (b"PK\x03\x04", "a ZIP archive, not a trace; unpack it first"),
    (b"7z\xBC\xAF", "a 7-Zip archive, not a trace; unpack it first"),
    (&0x5254_5852_u32.to_le_bytes(), "a ReXGlue fork's RXTR trace, a format that is not supported"),
    (b"RTXR", "a ReXGlue fork's RXTR trace, a format that is not supported"),
];
/// The word that follows the usual header in goldeneye-metal's version 2.
const GOLDENEYE_MARK: u32 = 0x4D52_4445;

pub(super) fn read(input: Input<'_>) -> Result<Trace> {
    let mut reader = Reader {
        input,
        trace: Trace::default(),
        commit: [0; COMMIT_BYTES],
        reversed_bins: &[],
        record_offset: 0,
        held_bytes: 0,
        blocks: AHashSet::new(),
        open_packet: None,
        open_buffers: Vec::new(),
        swapped_since_event: false,
    };
    reader.header().map_err(|error| match error {
        TraceError::CutShort => TraceError::ShortHeader,
        other => other,
    })?;
    match reader.records() {
        Err(TraceError::CutShort) if reader.trace.frame_count() > 0 => {
            reader.trace.cut_short = true;
        }
        result => result?,
    }
    let mut trace = reader.trace;
    trace.steps.truncate(*trace.frame_ends.last().ok_or(TraceError::NoFrames)?);
    for buffer in reader.open_buffers {
        trace.indirect_buffers[buffer].words.end = trace.words.len();
    }
    trace.words.shrink_to_fit();
    Ok(trace)
}

struct Reader<'a> {
    input: Input<'a>,
    trace: Trace,
    /// The contents of its memory records. Most are repeated, and are kept once.
    blocks: AHashSet<SharedBytes>,
    /// The header's text, which tells who wrote the trace.
    commit: [u8; COMMIT_BYTES],
    /// The packets that come next if the first release is setting the bins, high word first.
    reversed_bins: &'static [Opcode],
    record_offset: u64,
    held_bytes: u64,
    /// The last of the trace's words, when they are a packet that runs at its end record.
    open_packet: Option<Range<usize>>,
    open_buffers: Vec<usize>,
    swapped_since_event: bool,
}

impl Reader<'_> {
    fn header(&mut self) -> Result<()> {
        if self.input.is_at_end()? {
            return Err(TraceError::Empty);
        }
        let [version] = self.input.words()?;
        let foreign = FOREIGN_FILES.iter().find(|(magic, _)| **magic == version.to_le_bytes());
        if let Some((_, description)) = foreign {
            return Err(TraceError::Foreign(description));
        }
        if !(1..256).contains(&version) {
            return Err(TraceError::NotATrace(version));
        }
        self.input.fill(&mut self.commit)?;
        [self.trace.title_id] = self.input.words()?;
        match version {
            VERSION => Ok(()),
            2 if matches!(self.input.words(), Ok([GOLDENEYE_MARK])) => Err(TraceError::Foreign(
                "a goldeneye-metal trace (version 2), a format that is not supported",
            )),
            _ => Err(TraceError::Version(version)),
        }
    }

    fn records(&mut self) -> Result<()> {
        let mut idle_records = 0;
        while !self.input.is_at_end()? {
            let held_before = self.held_bytes;
            self.record_offset = self.input.offset();
            let [kind] = self.input.words()?;
            match kind {
                record::GAMMA_RAMP if self.commit == *FIRST_COMMIT => {
                    self.reversed_bins = &[Opcode::SetBinMask, Opcode::SetBinSelect];
                }
                record::PACKET_START | record::PACKET_END => {}
                _ => self.reversed_bins = &[],
            }
            match kind {
                record::PRIMARY_START => _ = self.buffer_start()?,
                record::PRIMARY_END => {}
                record::INDIRECT_START => self.indirect_buffer_start()?,
                record::INDIRECT_END => self.indirect_buffer_end(),
                record::PACKET_START => self.packet_start()?,
                record::PACKET_END => self.packet_end()?,
                record::MEMORY_READ => self.memory()?,
                // What the GPU wrote during the capture, it writes again in a replay.
                record::MEMORY_WRITE => {
                    let [_, _, stored, _] = self.input.words()?;
                    self.input.skip(stored.into())?;
                }
                record::EDRAM_SNAPSHOT => self.edram()?,
                record::EVENT => self.event()?,
                record::REGISTERS => self.registers()?,
                record::GAMMA_RAMP => self.gamma()?,
                _ => return Err(self.fault(format!("has the unknown type {kind}"))),
            }
            idle_records = if self.held_bytes == held_before { idle_records + 1 } else { 0 };
            if idle_records > MAX_IDLE_RECORDS {
                return Err(self.fault(format!("follows {MAX_IDLE_RECORDS} that hold nothing")));
            }
        }
        Ok(())
    }

    fn fault(&self, fault: String) -> TraceError {
        TraceError::Record { offset: self.record_offset, fault }
    }

    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held_bytes += bytes as u64;
        if self.held_bytes > MAX_TRACE_BYTES { Err(TraceError::TooLarge) } else { Ok(()) }
    }

    fn push(&mut self, step: Step) -> Result<()> {
        self.hold(STEP_OVERHEAD_BYTES)?;
        self.trace.steps.try_reserve(1)?;
        self.trace.steps.push(step);
        Ok(())
    }

    /// Returns the buffer's address. Any words that follow are repeated in the packet records.
    fn buffer_start(&mut self) -> Result<u32> {
        let [address, words] = self.input.words()?;
        self.input.skip(u64::from(words) * 4)?;
        Ok(address)
    }

    fn indirect_buffer_start(&mut self) -> Result<()> {
        let address = self.buffer_start()?;
        // The contents follow, so the call itself must not run, even when it is whole.
        self.drop_open_packet();
        self.hold(STEP_OVERHEAD_BYTES)?;
        self.open_buffers.try_reserve(1)?;
        self.trace.indirect_buffers.try_reserve(1)?;
        self.open_buffers.push(self.trace.indirect_buffers.len());
        let here = self.trace.words.len();
        self.trace.indirect_buffers.push(InlineIndirectBuffer { address, words: here..here });
        Ok(())
    }

    fn indirect_buffer_end(&mut self) {
        self.drop_open_packet();
        if let Some(buffer) = self.open_buffers.pop() {
            self.trace.indirect_buffers[buffer].words.end = self.trace.words.len();
        }
    }

    fn drop_open_packet(&mut self) {
        if let Some(packet) = self.open_packet.take() {
            self.trace.words.truncate(packet.start);
        }
    }

    fn packet_start(&mut self) -> Result<()> {
        let [_, count] = self.input.words()?;
        if count > MAX_PACKET_RECORD_WORDS {
            return Err(self.fault(format!(
                "claims a packet of {count} words; the limit is {MAX_PACKET_RECORD_WORDS}"
            )));
        }
        self.drop_open_packet();
        self.hold(count as usize * 4)?;
        let words = &mut self.trace.words;
        let packet = words.len()..words.len() + count as usize;
        words.try_reserve(packet.len())?;
        words.resize(packet.end, 0);
        self.input.fill(bytemuck::cast_slice_mut(&mut words[packet.clone()]))?;
        self.open_packet = Some(packet);
        Ok(())
    }

    fn packet_end(&mut self) -> Result<()> {
        let Some(Range { mut start, end }) = self.open_packet.take() else { return Ok(()) };
        if let [opcode, later @ ..] = std::mem::take(&mut self.reversed_bins)
            && let [header, high, low] = &mut self.trace.words[start..end]
            && Header::from_raw(*header).0 == Header::command(*opcode, 2).0
        {
            std::mem::swap(high, low);
            self.reversed_bins = later;
        }
        loop {
            let next = pm4::packets(&self.trace.words[start..end]).next();
            let Some((header, length)) = next.map(|(header, words)| (header, words.len())) else {
                break;
            };
            self.trace.steps.try_reserve(1)?;
            let floor = self.frame_start();
            super::push_packets(&mut self.trace.steps, floor, start..start + length);
            start += length;
            if header.is_swap() {
                self.swapped_since_event = true;
                self.end_frame()?;
            }
        }
        let cut = self.trace.words.get(start).map(|&word| Header::from_raw(word));
        self.trace.words.truncate(start);
        match cut {
            // A capture keeps two words of a call, also of one that predication skipped.
            Some(header) if !(header.is_indirect_buffer() && end - start == 2) => {
                self.push(Step::CutPacket(header))
            }
            _ => Ok(()),
        }
    }

    fn frame_start(&self) -> usize {
        self.trace.frame_ends.last().copied().unwrap_or(0)
    }

    fn end_frame(&mut self) -> Result<()> {
        self.hold(STEP_OVERHEAD_BYTES)?;
        self.trace.frame_ends.try_reserve(1)?;
        self.trace.frame_ends.push(self.trace.steps.len());
        Ok(())
    }

    /// The event usually repeats what a swap packet said. Alone, it marks a swap that only the
    /// decoder can see, in a buffer that the trace calls from memory.
    fn event(&mut self) -> Result<()> {
        let [event] = self.input.words()?;
        if event == EVENT_SWAP
            && !std::mem::take(&mut self.swapped_since_event)
            && self.open_packet.is_none()
            && self.trace.steps.len() > self.frame_start()
        {
            self.end_frame()?;
        }
        Ok(())
    }

    fn memory(&mut self) -> Result<()> {
        let [address, encoding, stored, len] = self.input.words()?;
        let address = address & ADDRESS_MASK;
        if len > MEMORY_SIZE - address {
            return Err(self.fault(format!(
                "puts {len} bytes at {address:#010X}, past the end of the 512 MiB of memory"
            )));
        }
        let bytes = self.payload(encoding, stored, len as usize)?;
        let bytes = self.blocks.get(&bytes).cloned().unwrap_or_else(|| {
            let new = SharedBytes::new(bytes);
            self.blocks.insert(new.clone());
            new
        });
        self.push(Step::Memory { address, bytes })
    }

    fn edram(&mut self) -> Result<()> {
        let [encoding, stored] = self.input.words()?;
        let bytes = self.payload(encoding, stored, EDRAM_SNAPSHOT_BYTES)?;
        let is_own = self.commit == *OWN_COMMIT;
        let layout = if is_own { WideLayout::TilePairs } else { WideLayout::SideBySide };
        self.push(Step::Edram(bytes.into(), layout))
    }

    fn registers(&mut self) -> Result<()> {
        let [first, count, callbacks, encoding, stored] = self.input.words()?;
        if u64::from(first) + u64::from(count) > u64::from(index::COUNT) {
            return Err(self.fault(format!(
                "sets {count} registers from {first:#06X}, but there are only {}",
                index::COUNT
            )));
        }
        let bytes = self.payload(encoding, stored, count as usize * 4)?;
        let values = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let values = match self.commit == *FIRST_COMMIT {
            true => (first..).zip(values).map(|(at, it)| from_first_release(at, it)).collect(),
            false => values.collect(),
        };
        // The flag is one byte; the padding after it may hold anything.
        self.push(Step::Registers { first, values, as_writes: callbacks as u8 != 0 })
    }

    fn gamma(&mut self) -> Result<()> {
        let [component, encoding, stored] = self.input.words()?;
        let bytes = self.payload(encoding, stored, size_of::<GammaRamp>())?;
        let ramp = bytemuck::pod_read_unaligned(&bytes);
        self.push(Step::Gamma(Box::new(GammaPort { ramp, component: component as u8 })))
    }

    /// Reads `stored` bytes, which must decode to exactly `len`.
    fn payload(&mut self, encoding: u32, stored: u32, len: usize) -> Result<Vec<u8>> {
        let stored = stored as usize;
        let (name, best_ratio, decompress): (_, usize, Decompress) = match encoding {
            encoding::PLAIN if stored == len => {
                self.hold(len)?;
                return self.input.bytes(len);
            }
            encoding::PLAIN => {
                return Err(self.fault(format!("holds {stored} bytes but claims {len}")));
            }
            encoding::SNAPPY => ("snappy", 22, unsnap),
            encoding::ZLIB => ("zlib", 1032, inflate),
            _ => return Err(self.fault(format!("has the unknown encoding {encoding}"))),
        };
        if stored > 2 * len + 64 {
            return Err(self.fault(format!("claims {stored} bytes of {name} data for {len} bytes")));
        }
        let packed = self.input.bytes(stored)?;
        let claimed = (encoding == encoding::SNAPPY).then(|| snap::raw::decompress_len(&packed));
        if let Some(Ok(claimed)) = claimed
            && claimed != len
        {
            return Err(
                self.fault(format!("has snappy data that claims {claimed} bytes, not {len}"))
            );
        }
        // Checking the ratio first keeps a few bytes from claiming a large allocation.
        if len <= stored.saturating_mul(best_ratio) {
            self.hold(len)?;
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(len)?;
            bytes.resize(len, 0);
            if decompress(&packed, &mut bytes) == Some(len) {
                return Ok(bytes);
            }
        }
        Err(self.fault(format!("has corrupt {name} data")))
    }
}

/// Fills its second argument from its first, and returns how many bytes that gave.
type Decompress = fn(&[u8], &mut [u8]) -> Option<usize>;

fn unsnap(packed: &[u8], bytes: &mut [u8]) -> Option<usize> {
    snap::raw::Decoder::new().decompress(packed, bytes).ok()
}

fn inflate(packed: &[u8], bytes: &mut [u8]) -> Option<usize> {
    miniz_oxide::inflate::decompress_slice_iter_to_slice(bytes, [packed].into_iter(), true, false)
        .ok()
}

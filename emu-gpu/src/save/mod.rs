//! Save states: everything that the GPU holds beside guest RAM, in the guest's own terms.
//!
//! docs/formats.md gives the layout.

mod fields;
#[cfg(test)]
mod tests;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::decoder::{DecoderState, IndirectBuffer, MAX_INDIRECT_DEPTH};
use crate::decoder::{MAX_BUFFER_WORDS, MAX_LOADED_WORDS};
use crate::edram::WideLayout;
use crate::gamma::{GammaPort, GammaRamp};
use crate::memory::{GuestRange, MEMORY_SIZE, PAGE_COUNT, PAGE_SIZE};
use crate::registers::{from_first_release, index};
use crate::ring::{RingBuffer, RingState, WriteBack};
use crate::trace::EDRAM_SNAPSHOT_BYTES;
use fields::{Reader, Writer};

const MAGIC: [u8; 8] = *b"XVKSTATE";
/// All of memory a page at a time, EDRAM and the rest come to less.
const MAX_BODY_BYTES: usize = 528 << 20;
/// Snappy packs no tighter, so a few bytes cannot claim a large allocation.
const BEST_RATIO: usize = 22;
const MAX_MICROCODE_BYTES: usize = 4 * MAX_LOADED_WORDS;

/// Why bytes are not a save state that we can restore.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SaveError {
    /// They do not start as one does.
    #[error("this is not a xenos-vk save state")]
    Foreign,
    /// Another release wrote them.
    #[error("the save state is of version {0}; this release reads versions 1 and 2")]
    Version(u32),
    /// They end early.
    #[error("the save state is cut short")]
    CutShort,
    /// The named part cannot be right.
    #[error("the save state is damaged: bad {0}")]
    Damaged(&'static str),
    /// There is no room to unpack them.
    #[error("there is not enough memory to read the save state")]
    OutOfMemory,
}

/// The running count of an occlusion query's samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueryCounter {
    /// Whether the guest has asked for the count yet.
    pub is_counting: bool,
    /// The samples that have passed. It wraps.
    pub passed: u32,
}

/// The state of the GPU between two packets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SaveState {
    /// The command processor.
    pub decoder: DecoderState,
    /// The ring that it follows.
    pub ring: RingState,
    /// The registers as the guest's CPU reads them, from the first.
    pub mmio: Vec<u32>,
    /// The occlusion counter.
    pub queries: QueryCounter,
    /// EDRAM from its first tile. What is left off is zero.
    pub edram: Vec<u8>,
    /// How it holds 64-bit samples, which decides the version that is written.
    pub wide_layout: WideLayout,
    /// The whole pages that resolves and memory exports have written, in rising order.
    pub memory: Vec<(GuestRange, Vec<u8>)>,
}

impl SaveState {
    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        seal(&self.body(), self.wide_layout)
    }

    /// Reads and checks the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        let (body, wide_layout) = unseal(bytes)?;
        let mut body = Reader(&body);
        let state = Self {
            decoder: read_decoder(&mut body, wide_layout == WideLayout::SideBySide)?,
            ring: read_ring(&mut body)?,
            mmio: body.words(index::COUNT as usize, "MMIO registers")?,
            queries: QueryCounter { is_counting: body.word()? != 0, passed: body.word()? },
            edram: body.bytes(EDRAM_SNAPSHOT_BYTES, "EDRAM")?.to_vec(),
            wide_layout,
            memory: read_memory(&mut body)?,
        };
        if body.0.is_empty() { Ok(state) } else { Err(SaveError::Damaged("length")) }
    }

    fn body(&self) -> Vec<u8> {
        let mut body = Writer::default();
        write_decoder(&mut body, &self.decoder);
        write_ring(&mut body, &self.ring);
        body.words(&self.mmio);
        body.each([self.queries.is_counting.into(), self.queries.passed]);
        let used = self.edram.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        body.bytes(&self.edram[..used]);
        body.each([self.memory.len() as u32]);
        for (range, bytes) in &self.memory {
            body.each([range.start]);
            body.bytes(bytes);
        }
        body.0
    }
}

/// The seed makes it cover the version too.
fn checksum_of(packed: &[u8], version: u32) -> u64 {
    xxh3_64_with_seed(packed, u64::from(version) - 1)
}

fn seal(body: &[u8], layout: WideLayout) -> Vec<u8> {
    let version = if layout == WideLayout::SideBySide { 1 } else { 2 };
    let packed = snap::raw::Encoder::new().compress_vec(body).expect("a body is far below 4 GiB");
    let mut file = Writer(MAGIC.to_vec());
    file.each([version]);
    file.wide(checksum_of(&packed, version));
    file.bytes(&packed);
    file.0
}

fn unseal(bytes: &[u8]) -> Result<(Vec<u8>, WideLayout), SaveError> {
    const PACKING: SaveError = SaveError::Damaged("compressed data");
    let mut file = Reader(bytes.strip_prefix(&MAGIC).ok_or(SaveError::Foreign)?);
    let version = file.word()?;
    let layout = match version {
        1 => WideLayout::SideBySide,
        2 => WideLayout::TilePairs,
        _ => return Err(SaveError::Version(version)),
    };
    let (checksum, packed) = (file.wide()?, file.bytes(2 * MAX_BODY_BYTES, "length")?);
    if !file.0.is_empty() {
        return Err(SaveError::Damaged("length"));
    }
    if checksum != checksum_of(packed, version) {
        return Err(SaveError::Damaged("checksum"));
    }
    let longest = MAX_BODY_BYTES.min(packed.len().saturating_mul(BEST_RATIO));
    let len =
        snap::raw::decompress_len(packed).ok().filter(|&len| len <= longest).ok_or(PACKING)?;
    let mut body = Vec::new();
    body.try_reserve_exact(len).map_err(|_| SaveError::OutOfMemory)?;
    body.resize(len, 0);
    snap::raw::Decoder::new().decompress(packed, &mut body).map_err(|_| PACKING)?;
    Ok((body, layout))
}

fn write_decoder(body: &mut Writer, decoder: &DecoderState) {
    body.words(decoder.registers.words());
    body.wide(decoder.bin_mask);
    body.wide(decoder.bin_select);
    body.words(bytemuck::cast_slice(&[decoder.gamma.ramp]));
    body.each([decoder.gamma.component.into(), decoder.counter]);
    decoder.microcode.iter().for_each(|words| body.bytes(bytemuck::cast_slice(words)));
    let calls = decoder.indirect_buffers.iter().flat_map(|buffer| [buffer.address, buffer.words]);
    body.words(&calls.collect::<Vec<_>>());
}

fn read_decoder(body: &mut Reader<'_>, is_version_1: bool) -> Result<DecoderState, SaveError> {
    let mut decoder = DecoderState::default();
    for (register, value) in (0..).zip(body.words(index::COUNT as usize, "registers")?) {
        let value = if is_version_1 { from_first_release(register, value) } else { value };
        decoder.registers.set_word(register, value);
    }
    (decoder.bin_mask, decoder.bin_select) = (body.wide()?, body.wide()?);
    let ramp = body.words(size_of::<GammaRamp>() / 4, "gamma ramp")?;
    let ramp = bytemuck::try_pod_read_unaligned(bytemuck::cast_slice(&ramp))
        .map_err(|_| SaveError::Damaged("gamma ramp"))?;
    decoder.gamma = GammaPort { ramp, component: (body.word()? % 3) as u8 };
    decoder.counter = body.word()?;
    for words in &mut decoder.microcode {
        *words = bytemuck::pod_collect_to_vec(body.bytes(MAX_MICROCODE_BYTES, "microcode")?);
    }
    for &[address, words] in body.words(2 * MAX_INDIRECT_DEPTH, "indirect buffers")?.as_chunks().0 {
        let end = u64::from(address) + 4 * u64::from(words);
        if address % 4 != 0 || words > MAX_BUFFER_WORDS || end > MEMORY_SIZE.into() {
            return Err(SaveError::Damaged("indirect buffers"));
        }
        decoder.indirect_buffers.push(IndirectBuffer { address, words });
    }
    Ok(decoder)
}

fn write_ring(body: &mut Writer, ring: &RingState) {
    body.optional(ring.buffer.map(|buffer| [buffer.address(), buffer.size_log2()]));
    body.optional(ring.write_back.map(|back| [back.address, back.block_size_log2]));
    body.each([ring.read_pointer, ring.write_pointer]);
}

fn read_ring(body: &mut Reader<'_>) -> Result<RingState, SaveError> {
    let buffer =
        body.optional("ring")?.map(|[address, size_log2]| RingBuffer::new(address, size_log2));
    let write_back = body.optional("ring")?;
    Ok(RingState {
        buffer: buffer.transpose().map_err(|_| SaveError::Damaged("ring"))?,
        write_back: write_back
            .map(|[address, block_size_log2]| WriteBack { address, block_size_log2 }),
        read_pointer: body.word()?,
        write_pointer: body.word()?,
    })
}

fn read_memory(body: &mut Reader<'_>) -> Result<Vec<(GuestRange, Vec<u8>)>, SaveError> {
    const PART: &str = "guest memory";
    let (mut runs, mut floor) = (Vec::new(), 0);
    for _ in 0..body.count(PAGE_COUNT as usize, PART)? {
        let (start, bytes) = (body.word()?, body.bytes(MEMORY_SIZE as usize, PART)?);
        let range = GuestRange::clamped(start, bytes.len() as u64);
        let is_whole = range.start == start && range.len() as usize == bytes.len();
        let is_aligned = (start | range.end).is_multiple_of(PAGE_SIZE);
        if !is_whole || !is_aligned || start < floor {
            return Err(SaveError::Damaged(PART));
        }
        floor = range.end;
        runs.push((range, bytes.to_vec()));
    }
    Ok(runs)
}

//! Seeded damage to valid input, which gets further into the backend than noise does.

use fastrand::Rng;
use xenos_emu_gpu::pm4::{self, Header};
use xenos_emu_gpu::registers::index;
use xenos_emu_gpu::trace::{self, Trace};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::stream::{Step, Stream, type0};

/// `word` with one bit or one field changed, or a value at the end of some range.
fn damaged_word(word: u32, random: &mut Rng) -> u32 {
    const EXTREMES: [u32; 8] =
        [0, 1, 0xFFFF, 0x1FFF_FFFC, 0x7F80_0000, 0x7FC0_0000, 0xFF7F_FFFF, u32::MAX];
    match random.u32(..8) {
        0 => EXTREMES[random.usize(..EXTREMES.len())],
        1 => random.u32(..),
        2..5 => word ^ random.u32(1..64) << random.u32(..32),
        _ => word ^ 1 << random.u32(..32),
    }
}

/// The packets, registers and memory of a trace.
pub fn stream_of(trace: &Trace) -> Stream {
    let mut steps = Vec::new();
    for step in trace.steps(0..trace.frame_count()) {
        match step {
            trace::Step::Packets(range) => {
                for (_, packet) in pm4::packets(&trace.words()[range.clone()]) {
                    steps.push(Step::Packet(packet.iter().copied().map(u32::from_be).collect()));
                }
            }
            trace::Step::Memory { address, bytes } => {
                steps.push(Step::Memory { address: *address, bytes: bytes.to_vec() });
            }
            trace::Step::Registers { first, values, .. } => {
                let runs = (*first..).step_by(64).zip(values.chunks(64));
                let drawing = runs.filter(|(first, _)| *first >= index::RB_SURFACE_INFO);
                steps.extend(drawing.map(|(first, run)| Step::Packet(type0(first, run))));
            }
            _ => {}
        }
    }
    Stream { steps }
}

/// `stream` with `faults` things wrong. Its swaps stay, so it still has its frames.
pub fn mutated(stream: &Stream, faults: usize, random: &mut Rng) -> Stream {
    let mut steps = stream.steps.clone();
    for _ in 0..faults {
        let (at, other) = (random.usize(..steps.len()), random.usize(..steps.len()));
        match (random.u32(..10), &mut steps[at]) {
            (_, Step::Packet(words)) if Header(words[0]).is_swap() => {}
            (0, _) => drop(steps.remove(at)),
            (1, step) => {
                let step = step.clone();
                steps.insert(other, step);
            }
            (2 | 3, _) => steps.insert(at, Step::Packet(stray_write(random))),
            (_, Step::Packet(words)) if words.len() > 1 => {
                let at = random.usize(1..words.len());
                words[at] = damaged_word(words[at], random);
            }
            (_, Step::Memory { bytes, .. }) if !bytes.is_empty() => {
                let at = random.usize(..bytes.len());
                bytes[at] ^= random.u8(1..);
            }
            _ => {}
        }
    }
    Stream { steps }
}

/// Noise for one of the registers that decide how a draw or a resolve is done.
fn stray_write(random: &mut Rng) -> Vec<u32> {
    const BLOCKS: [std::ops::Range<u32>; 9] = [
        0x2000..0x2010,
        0x2080..0x2083,
        0x2100..0x2115,
        0x2180..0x2185,
        0x2200..0x220C,
        0x2280..0x2294,
        0x2300..0x2328,
        0x2380..0x23A0,
        0x4800..0x4812,
    ];
    let block = BLOCKS[random.usize(..BLOCKS.len())].clone();
    type0(random.u32(block), &[damaged_word(0, random)])
}

/// A pipeline store with `faults` wrong words, which its checksums do not give away.
pub fn mutated_store(log: &[u8], faults: usize, random: &mut Rng) -> Vec<u8> {
    let mut log = log.to_vec();
    for _ in 0..faults {
        let words = log.as_chunks_mut().0;
        let word = &mut words[random.usize(..words.len())];
        *word = damaged_word(u32::from_le_bytes(*word), random).to_le_bytes();
    }
    mend_store_checksums(&mut log);
    log
}

/// Makes the checksums of a pipeline store's entries right again, as far as the entries are whole.
pub fn mend_store_checksums(mut log: &mut [u8]) {
    while let Some((header, rest)) = log.split_first_chunk_mut::<24>() {
        let [_, _, kind, words, ..] =
            bytemuck::cast::<_, [[u8; 4]; 6]>(*header).map(u32::from_le_bytes);
        let Some((payload, rest)) = rest.split_at_mut_checked(4 * words as usize) else { return };
        header[16..].copy_from_slice(&xxh3_64_with_seed(payload, kind.into()).to_le_bytes());
        log = rest;
    }
}

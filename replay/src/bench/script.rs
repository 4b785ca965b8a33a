//! Turns a trace back into what a guest would do: fill indirect buffers, write memory, and wait for
//! a fence before it writes what an earlier buffer uses.

use std::collections::HashSet;

use xenos_emu_gpu::decoder::{Decoder, Stop};
use xenos_emu_gpu::gamma::GammaRamp;
use xenos_emu_gpu::memory::{GuestMemory, GuestRange};
use xenos_emu_gpu::pm4::{self, Header};
use xenos_emu_gpu::record::Batch;
use xenos_emu_gpu::registers::index;
use xenos_emu_gpu::store::StorePort;
use xenos_emu_gpu::trace::{self, Step};
use xenos_emu_gpu::warnings::Warnings;

use super::uses::MemoryUses;
use crate::failure::{Failure, Result};

/// About as long as Direct3D's longest. One packet more may go in.
const BUFFER_WORDS: usize = 16_000;
const REGISTERS_IN_A_PACKET: usize = 1024;

/// One indirect buffer, which ends with a fence.
#[derive(Default)]
pub struct Segment {
    /// How many of the earlier ones must have passed their fences before the writes.
    pub needs: usize,
    pub writes: Vec<(u32, Vec<u8>)>,
    /// Big-endian packets.
    pub words: Vec<u32>,
    /// The memory that they read and write.
    uses: HashSet<GuestRange>,
}

/// A replay of a trace that has been played before. Bytes that are in RAM already are not written.
pub struct Script {
    pub segments: Vec<Segment>,
}

impl Script {
    pub fn of(trace: &trace::Trace) -> Result<Self> {
        let port = StorePort::new(GuestMemory::allocate().map_err(Failure::no_guest_memory)?);
        let mut decoder = Decoder::new(port.clone(), Warnings::default());
        let mut uses = MemoryUses::new(port);
        let frames = 0..trace.frame_count();
        let Ok(()) = trace.play(frames.clone(), &mut decoder, &mut uses);
        decoder.keep_journal(u32::MAX);

        let mut writer =
            ScriptWriter { decoder, uses, closed: Vec::new(), open: Segment::default() };
        for step in trace.steps(frames) {
            match step {
                Step::Packets(words) => pm4::packets(&trace.words()[words.clone()])
                    .try_for_each(|it| writer.packet(it.1))?,
                Step::Memory { address, bytes } => writer.write(*address, bytes),
                Step::Registers { first, values, .. } => writer.draw_state(*first, values)?,
                Step::Gamma(gamma) => writer.gamma(&gamma.ramp)?,
                // A guest can send neither.
                Step::CutPacket(_) | Step::Edram(..) => {}
            }
        }
        writer.close();
        Ok(Self { segments: writer.closed })
    }

    pub fn touches(&self, range: GuestRange) -> bool {
        self.segments.iter().any(|segment| {
            let written =
                |(at, bytes): &(u32, Vec<u8>)| GuestRange::clamped(*at, bytes.len() as u64);
            segment.uses(range) || segment.writes.iter().any(|write| written(write).overlaps(range))
        })
    }
}

impl Segment {
    fn uses(&self, range: GuestRange) -> bool {
        self.uses.iter().any(|used| used.overlaps(range))
    }
}

struct ScriptWriter {
    decoder: Decoder,
    uses: MemoryUses,
    closed: Vec<Segment>,
    open: Segment,
}

impl ScriptWriter {
    fn close(&mut self) {
        if !self.open.words.is_empty() {
            let next = Segment { needs: self.open.needs, ..Segment::default() };
            self.closed.push(std::mem::replace(&mut self.open, next));
        }
    }

    fn packet(&mut self, packet: &[u32]) -> Result {
        let (mut left, mut batch) = (packet, Batch::default());
        loop {
            let stop = self.decoder.decode(&mut left);
            self.decoder.take_batch(&mut batch);
            self.uses.follow(&batch, |range| _ = self.open.uses.insert(range));
            match stop {
                Stop::Starved => break,
                Stop::BatchReady => {}
                // Only the title's CPU could have ended this wait.
                _ if !left.is_empty() => return Ok(()),
                _ => return Err(Failure::Input(
                    "--live cannot run this trace: an indirect buffer waits for the title's CPU"
                        .into(),
                )),
            }
        }
        self.open.words.extend(packet);
        if self.open.words.len() >= BUFFER_WORDS || Header::from_raw(packet[0]).is_swap() {
            self.close();
        }
        Ok(())
    }

    fn write(&mut self, address: u32, bytes: &[u8]) {
        let mut old = vec![0; bytes.len()];
        self.uses.memory().read(address, &mut old);
        let differs = |at: &usize| old[*at] != bytes[*at];
        let Some((first, last)) = (0..old.len()).find(differs).zip((0..old.len()).rfind(differs))
        else {
            return;
        };
        let (address, bytes) = (address + first as u32, &bytes[first..=last]);
        let range = GuestRange::clamped(address, bytes.len() as u64);
        if self.open.uses(range) {
            self.close();
        }
        let unfenced = &self.closed[self.open.needs..];
        self.open.needs += unfenced.iter().rposition(|it| it.uses(range)).map_or(0, |at| at + 1);
        self.open.writes.push((address, bytes.to_vec()));
        self.uses.memory().write(address, bytes);
    }

    fn send(&mut self, header: Header, values: &[u32]) -> Result {
        self.packet(&[header.0].iter().chain(values).map(|word| word.to_be()).collect::<Vec<_>>())
    }

    /// Writes to the lower registers have side effects, which a capture's values must not have.
    fn draw_state(&mut self, first: u32, values: &[u32]) -> Result {
        let skipped = (index::RB_SURFACE_INFO.saturating_sub(first) as usize).min(values.len());
        let starts = (first + skipped as u32..).step_by(REGISTERS_IN_A_PACKET);
        let mut runs = starts.zip(values[skipped..].chunks(REGISTERS_IN_A_PACKET));
        runs.try_for_each(|(first, run)| self.send(Header::registers(first, run.len()), run))
    }

    fn gamma(&mut self, ramp: &GammaRamp) -> Result {
        let table = ramp.table.iter().map(|entry| (index::DC_LUT_30_COLOR, entry.into_bits()));
        let segments =
            ramp.piecewise.as_flattened().iter().map(|it| (index::DC_LUT_PWL_DATA, it.into_bits()));
        let mut writes = [(index::DC_LUT_RW_INDEX, 0)].into_iter().chain(table).chain(segments);
        writes.try_for_each(|(register, value)| self.send(Header::registers(register, 1), &[value]))
    }
}

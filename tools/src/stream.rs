//! What a guest did, in order: as a trace, or as the work of a live ring.

use std::io;

use xenos_emu_gpu::pm4::{Header, Opcode};
use xenos_emu_gpu::trace::TraceWriter;

/// Where a trace says that the ring is.
const RING_ADDRESS: u32 = 0x0010_0000;

/// One thing that a guest does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The CPU writes guest memory.
    Memory {
        /// Where.
        address: u32,
        /// The bytes as they lie in memory.
        bytes: Vec<u8>,
    },
    /// One packet, as native words.
    Packet(Vec<u32>),
    /// A call of an indirect buffer.
    Indirect {
        /// Where a live guest keeps the buffer.
        address: u32,
        /// What the buffer holds.
        contents: Stream,
    },
}

/// A guest's packets and memory writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stream {
    /// In the order in which they happen.
    pub steps: Vec<Step>,
}

impl Stream {
    /// The bytes of a `.xtr` file.
    pub fn to_trace(&self) -> Vec<u8> {
        let write = || {
            let mut writer = TraceWriter::new(Vec::new(), 0)?;
            self.write(&mut writer, RING_ADDRESS)?;
            writer.finish()
        };
        write().expect("a vector takes any write")
    }

    fn write(&self, writer: &mut TraceWriter<Vec<u8>>, start: u32) -> io::Result<()> {
        // Every packet claims the buffer's first address, so no length of stream overruns it.
        self.steps.iter().try_for_each(|step| match step {
            Step::Memory { address, bytes } => writer.memory(*address, bytes),
            Step::Packet(words) => {
                writer.packet(start, &words.iter().map(|word| word.to_be()).collect::<Vec<_>>())
            }
            Step::Indirect { address, contents } => {
                writer.begin_indirect_buffer(start, *address)?;
                contents.write(writer, *address)?;
                writer.end_indirect_buffer()
            }
        })
    }

    /// The stream as a live guest runs it: each [`Step::Indirect`] becomes a write of the buffer
    /// and a packet that calls it. The writes made inside a buffer move ahead of its call.
    ///
    /// Whoever feeds these to a ring waits for a fence before a write that replaces earlier data.
    pub fn live_steps(&self) -> Vec<Step> {
        let mut live = Vec::new();
        for step in &self.steps {
            let Step::Indirect { address, contents } = step else {
                live.push(step.clone());
                continue;
            };
            let mut words = Vec::new();
            for inner in contents.live_steps() {
                match inner {
                    Step::Packet(packet) => words.extend(packet),
                    _ => live.push(inner),
                }
            }
            live.push(Step::Memory { address: *address, bytes: big_endian(&words) });
            let call = type3(Opcode::IndirectBuffer, false, &[*address, words.len() as u32]);
            live.push(Step::Packet(call));
        }
        live
    }
}

/// Words as the guest stores them.
pub fn big_endian(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// A packet that writes consecutive registers.
pub(crate) fn type0(first: u32, values: &[u32]) -> Vec<u32> {
    [&[Header::registers(first, values.len()).0], values].concat()
}

/// A packet that runs a command.
pub(crate) fn type3(opcode: Opcode, predicated: bool, operands: &[u32]) -> Vec<u32> {
    let header = Header::command(opcode, operands.len()).0;
    [&[header | u32::from(predicated)], operands].concat()
}

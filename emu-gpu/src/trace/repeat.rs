//! Learns what a repeat of a trace can leave out.

use std::convert::Infallible;
use std::io;

use super::{Consumer, Step, Trace};
use crate::decoder::{Decoder, DecoderState};
use crate::memory::GuestMemory;
use crate::record::Batch;
use crate::store::StorePort;
use crate::warnings::Warnings;

/// Commits the stores and drops the rest.
pub struct Stores {
    port: StorePort,
    batch: Batch,
}

impl Stores {
    /// `port` is a clone of the decoder's.
    pub fn new(port: StorePort) -> Self {
        Self { port, batch: Batch::default() }
    }
}

impl Consumer for Stores {
    type Error = Infallible;

    fn take(&mut self, decoder: &mut Decoder) -> Result<(), Infallible> {
        decoder.take_batch(&mut self.batch);
        self.port.commit_all(&self.batch);
        Ok(())
    }
}

impl Trace {
    /// Finds the memory records whose bytes are already in RAM when the trace is played again, so
    /// that [`repeat`](Self::repeat) leaves them out, as it does a leading EDRAM snapshot. The first call decodes the trace twice.
    pub fn prepare_repeats(&self) -> io::Result<()> {
        if self.repeat_steps.get().is_none() {
            let steps = self.steps_that_matter_again(GuestMemory::allocate()?);
            self.repeat_steps.get_or_init(|| steps);
        }
        Ok(())
    }

    fn steps_that_matter_again(&self, memory: GuestMemory) -> Vec<Step> {
        let mut consumer = Stores::new(StorePort::new(memory.clone()));
        let mut decoder = Decoder::new(consumer.port.clone(), Warnings::default());
        let Ok(()) = self.play(0..self.frame_count(), &mut decoder, &mut consumer);
        decoder.restore(&DecoderState::default());

        let (mut kept, mut in_ram) = (Vec::new(), Vec::new());
        for step in &self.steps {
            match step {
                Step::Packets(words) => super::push_packets(&mut kept, 0, words.clone()),
                Step::Memory { address, bytes } => {
                    in_ram.resize(bytes.len(), 0);
                    memory.read(*address, &mut in_ram);
                    if in_ram == **bytes {
                        continue;
                    }
                    kept.push(step.clone());
                }
                // A title inherits EDRAM from its last frame at no cost.
                Step::Edram(..) if !kept.iter().any(|it| matches!(it, Step::Packets(_))) => {
                    continue;
                }
                _ => kept.push(step.clone()),
            }
            let Ok(()) = self.play_steps(std::slice::from_ref(step), &mut decoder, &mut consumer);
        }
        kept
    }
}

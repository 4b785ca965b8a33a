//! Plays a trace with no GPU: to inspect it, and to learn what a repeat can leave out.

use std::cell::RefCell;
use std::convert::Infallible;
use std::io;
use std::ops::ControlFlow;

use super::{Consumer, Step, Trace};
use crate::decoder::Decoder;
use crate::memory::GuestMemory;
use crate::pm4::packets;
use crate::record::{Batch, Record};
use crate::state::GpuState;
use crate::store::StorePort;
use crate::warnings::Warnings;

/// A record, with the registers and memory as they are once it has taken effect.
pub struct Visit<'a> {
    /// The record.
    pub record: &'a Record,
    /// The batch that holds its data.
    pub batch: &'a Batch,
    /// The registers.
    pub state: &'a GpuState,
    /// Guest RAM, without what draws and resolves would write.
    pub memory: &'a GuestMemory,
}

struct Walker<F> {
    port: StorePort,
    batch: Batch,
    state: GpuState,
    visit: F,
}

impl<F> Walker<F> {
    fn new(port: StorePort, visit: F) -> Self {
        Self { port, batch: Batch::default(), state: GpuState::new(), visit }
    }
}

impl<F: FnMut(Visit<'_>) -> ControlFlow<()>> Consumer for Walker<F> {
    type Error = ();

    fn take(&mut self, decoder: &mut Decoder) -> Result<(), ()> {
        let Self { port, batch, state, visit } = self;
        decoder.take_batch(batch);
        for record in batch.records() {
            state.apply_record(batch, record);
            if let Record::Store(store) = record {
                port.land(store, batch.bytes(store.bytes));
            }
            let flow = visit(Visit { record, batch, state, memory: port.memory() });
            flow.continue_value().ok_or(())?;
        }
        Ok(())
    }
}

/// Lands the stores and drops the rest.
impl Consumer for (StorePort, Batch) {
    type Error = Infallible;

    fn take(&mut self, decoder: &mut Decoder) -> Result<(), Infallible> {
        decoder.take_batch(&mut self.1);
        self.0.land_all(&self.1);
        Ok(())
    }
}

impl Trace {
    /// Decodes every frame and shows each record to `visit`, until that breaks. Fails only if
    /// there is no address space for guest memory.
    pub fn walk(
        &self,
        warnings: &Warnings,
        visit: impl FnMut(Visit<'_>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        let port = StorePort::new(GuestMemory::allocate()?);
        let mut decoder = Decoder::new(port.clone(), warnings.clone());
        let mut walker = Walker::new(port, visit);
        let (Ok(()) | Err(())) = self.play(0..self.frame_count(), &mut decoder, &mut walker);
        Ok(())
    }

    /// Decodes every frame a packet at a time, and shows `visit` each packet or other step with the
    /// records that it gave, until that breaks. Fails as [`walk`](Self::walk) does.
    pub fn walk_packets(
        &self,
        mut visit: impl FnMut(&Step, &[Record]) -> ControlFlow<()>,
    ) -> io::Result<()> {
        let port = StorePort::new(GuestMemory::allocate()?);
        let mut decoder = Decoder::new(port.clone(), Warnings::default());
        let records = RefCell::new(Vec::new());
        let keep = |seen: Visit<'_>| {
            records.borrow_mut().push(*seen.record);
            ControlFlow::Continue(())
        };
        let mut walker = Walker::new(port, keep);
        let _ = self.steps(0..self.frame_count()).iter().try_for_each(|step| {
            let mut play = |step: &Step| {
                let _ = self.play_steps(std::slice::from_ref(step), &mut decoder, &mut walker);
                visit(step, &records.take())
            };
            let Step::Packets(run) = step else { return play(step) };
            let mut end = run.start;
            packets(&self.words[run.clone()]).try_for_each(|(_, packet)| {
                end += packet.len();
                play(&Step::Packets(end - packet.len()..end))
            })
        });
        Ok(())
    }

    /// Finds the memory records whose bytes are already in RAM when the trace is played again, so
    /// that [`repeat`](Self::repeat) leaves them out. The first call decodes the trace twice.
    pub fn prepare_repeats(&self) -> io::Result<()> {
        if self.repeat_steps.get().is_none() {
            let steps = self.steps_that_matter_again(GuestMemory::allocate()?);
            self.repeat_steps.get_or_init(|| steps);
        }
        Ok(())
    }

    fn steps_that_matter_again(&self, memory: GuestMemory) -> Vec<Step> {
        let mut consumer = (StorePort::new(memory.clone()), Batch::default());
        let mut decoder = Decoder::new(consumer.0.clone(), Warnings::default());
        let Ok(()) = self.play(0..self.frame_count(), &mut decoder, &mut consumer);
        let Ok(()) = self.play(0..0, &mut decoder, &mut consumer);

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
                _ => kept.push(step.clone()),
            }
            let Ok(()) = self.play_steps(std::slice::from_ref(step), &mut decoder, &mut consumer);
        }
        kept
    }
}

//! Plays a trace with no GPU, to inspect it.

use std::cell::RefCell;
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
                port.commit(store, batch.bytes(store.bytes));
            }
            let flow = visit(Visit { record, batch, state, memory: port.memory() });
            flow.continue_value().ok_or(())?;
        }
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
}

//! The decoder thread: it follows the live ring, and between packets does what the host asks.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use crossbeam_channel::Receiver;
use xenos_emu_gpu::decoder::{Decoder, Stop};
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::registers::index;
use xenos_emu_gpu::ring::Ring;
use xenos_emu_gpu::trace::Consumer;
use xenos_emu_gpu::warnings::Warning;

use super::backoff::{Backoff, LONG_WAIT};
use super::mmio::Mmio;
use super::recording::Recording;
use super::supervisor::Supervisor;
use crate::Result;

pub(super) type Job = Box<dyn FnOnce(&mut Decoding) -> Result<()> + Send>;

/// All requests share one queue, so a register that the guest wrote before the write pointer is
/// set before the packets run.
pub(super) enum Request {
    WriteRegister { register: u32, value: u32 },
    Job(Job),
}

/// What the decoder thread owns.
pub(super) struct Decoding {
    pub decoder: Decoder,
    pub recording: Recording,
    pub ring: Ring,
    pub paused: bool,
    pub memory: GuestMemory,
    pub mmio: Arc<Mmio>,
    /// Vertical blanks that the decoder has not counted yet.
    pub vblanks: Arc<AtomicU32>,
    pub supervisor: Arc<Supervisor>,
}

impl Decoding {
    pub fn run(mut self, requests: &Receiver<Request>) -> Result<Infallible> {
        let mut backoff = Backoff::default();
        loop {
            // Only those that are there now, so that a flood of them cannot hold up the ring.
            for request in requests.try_iter().take(requests.len()) {
                self.serve(request)?;
            }
            let stop = if self.paused { Stop::Starved } else { self.follow_ring(&mut backoff)? };
            if stop == Stop::BatchReady {
                continue;
            }
            self.recording.go_idle(&mut self.decoder)?;
            self.log_long_wait(stop, &mut backoff);
            match self.wait(stop, requests, &mut backoff)? {
                Some(request) => self.serve(request)?,
                None if stop != Stop::WaitingForMemory => self.recording.answer_doorbell()?,
                None => {}
            }
        }
    }

    fn log_long_wait(&self, stop: Stop, backoff: &mut Backoff) {
        if stop == Stop::Starved {
            backoff.reset();
        } else if backoff.has_become_long(Instant::now(), self.recording.is_behind()) {
            self.decoder.warnings().raise(Warning::LongWait, || {
                let (seconds, wait) = (LONG_WAIT.as_secs(), self.decoder.last_unmet_wait());
                format!("the command stream has waited {seconds} seconds for {wait}")
            });
        }
    }

    fn serve(&mut self, request: Request) -> Result<()> {
        match request {
            Request::WriteRegister { register: index::CP_RB_WPTR, value } => {
                self.ring.set_write_pointer(value, self.decoder.warnings());
            }
            Request::WriteRegister { register, value } => {
                self.recording.registers.note_cpu_write(register, value);
                self.decoder.write_from_cpu(register, value)
            }
            Request::Job(job) => job(self)?,
        }
        if self.decoder.is_batch_full() { self.recording.take(&mut self.decoder) } else { Ok(()) }
    }

    /// Decodes until a batch is ready, the ring is empty or a packet waits.
    fn follow_ring(&mut self, backoff: &mut Backoff) -> Result<Stop> {
        let _span = tracing::trace_span!("decode the ring").entered();
        self.decoder.count_vblanks(self.vblanks.swap(0, Ordering::Relaxed));
        let position = (self.ring.state.read_pointer, self.decoder.current_indirect_buffer());
        let stop = self.ring.decode(&mut self.decoder, &self.memory);
        self.mmio.write(index::CP_RB_RPTR, self.ring.reported_pointer());
        if position != (self.ring.state.read_pointer, self.decoder.current_indirect_buffer()) {
            backoff.reset();
        }
        if stop == Stop::BatchReady {
            let frames = self.recording.frames;
            self.recording.take(&mut self.decoder)?;
            if self.recording.frames != frames {
                backoff.note_swap(Instant::now());
            }
        }
        Ok(stop)
    }

    fn wait(
        &mut self,
        stop: Stop,
        requests: &Receiver<Request>,
        backoff: &mut Backoff,
    ) -> Result<Option<Request>> {
        if stop == Stop::WaitingForMemory && self.recording.doorbell.try_recv().is_ok() {
            self.recording.answer_doorbell()?;
        }
        self.recording.clock.wait(|| {
            // Only a request can bring packets or change a register.
            if stop != Stop::WaitingForMemory {
                let limit = (stop != Stop::Starved).then_some(LONG_WAIT / 8);
                return self.supervisor.receive_until(requests, &self.recording.doorbell, limit);
            }
            self.supervisor.check()?;
            match backoff.next_sleep(Instant::now()) {
                Some(sleep) => std::thread::sleep(sleep),
                None => std::thread::yield_now(),
            }
            Ok(None)
        })
    }
}

//! Feeds a trace to a decoder.

use std::ops::Range;

use super::{Step, Trace};
use crate::decoder::{Decoder, DecoderState, Stop};
use crate::warnings::Warning;

/// Whoever takes the decoder's batches.
pub trait Consumer {
    /// Why playing stops early.
    type Error;

    /// Takes the decoder's batch.
    fn take(&mut self, decoder: &mut Decoder) -> Result<(), Self::Error>;

    /// Takes the batch, and returns once everything that it writes to guest RAM is there.
    fn settle(&mut self, decoder: &mut Decoder) -> Result<(), Self::Error> {
        self.take(decoder)
    }
}

impl Trace {
    /// Plays those of `frames` that exist. Frame 0 starts from the state after reset; any other
    /// continues from the decoder's.
    pub fn play<C: Consumer>(
        &self,
        frames: Range<usize>,
        decoder: &mut Decoder,
        consumer: &mut C,
    ) -> Result<(), C::Error> {
        let _span = tracing::trace_span!("decode frames").entered();
        if frames.start == 0 {
            decoder.restore(&DecoderState::default());
        }
        if self.cut_short && frames.contains(&(self.frame_count() - 1)) {
            decoder.warnings().raise(Warning::TraceCutShort, || {
                "the trace is cut short; skipped what follows its last whole frame".to_owned()
            });
        }
        self.play_steps(self.steps(frames), decoder, consumer)
    }

    /// Plays all frames after an earlier play of them all, without the memory records that
    /// [`prepare_repeats`](Self::prepare_repeats) has found to be redundant.
    pub fn repeat<C: Consumer>(
        &self,
        decoder: &mut Decoder,
        consumer: &mut C,
    ) -> Result<(), C::Error> {
        let _span = tracing::trace_span!("decode frames again").entered();
        decoder.restore(&DecoderState::default());
        let steps = self.repeat_steps.get().unwrap_or(&self.steps);
        self.play_steps(steps, decoder, consumer)
    }

    pub(super) fn play_steps<C: Consumer>(
        &self,
        steps: &[Step],
        decoder: &mut Decoder,
        consumer: &mut C,
    ) -> Result<(), C::Error> {
        for step in steps {
            if decoder.is_batch_full() {
                consumer.take(decoder)?;
            }
            match step {
                Step::Packets(words) => {
                    play_packets(&self.words[words.clone()], decoder, consumer)?
                }
                Step::CutPacket(header) => decoder.skip_cut_packet(*header),
                Step::Memory { address, bytes } => decoder.load_memory(*address, bytes),
                Step::Registers { first, values, as_writes: false } => {
                    decoder.restore_registers(*first, values);
                }
                Step::Registers { first, values, as_writes: true } => {
                    (*first..)
                        .zip(values)
                        .for_each(|(at, &value)| decoder.write_from_cpu(at, value));
                }
                Step::Gamma(gamma) => decoder.restore_gamma(gamma),
                Step::Edram(snapshot, layout) => decoder.load_edram(snapshot, *layout),
            }
        }
        if decoder.has_records() { consumer.take(decoder) } else { Ok(()) }
    }
}

fn play_packets<C: Consumer>(
    mut words: &[u32],
    decoder: &mut Decoder,
    consumer: &mut C,
) -> Result<(), C::Error> {
    loop {
        match decoder.decode(&mut words) {
            Stop::Starved => return Ok(()),
            Stop::BatchReady => consumer.take(decoder)?,
            // A replay has no guest CPU. The decoder sees its own stores, so all that can still
            // meet a wait is what the GPU itself writes, such as the result of a query.
            Stop::WaitingForMemory => {
                consumer.settle(decoder)?;
                decoder.abandon_wait();
            }
            Stop::WaitingForRegister => decoder.abandon_wait(),
        }
    }
}

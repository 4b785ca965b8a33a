//! Counts each pipeline's draws from a finished stream, so that a draw itself does nothing for it.

use std::sync::atomic::Ordering::Relaxed;

use crate::pipeline::SlotRef;
use crate::stream::{Command, Stream, Work};

/// `stream` has not been submitted yet.
#[cold]
pub(super) fn count_draws(stream: &Stream) {
    // SAFETY: the stream is not complete.
    let count = |slot: SlotRef, draws| _ = unsafe { slot.get() }.draws.fetch_add(draws, Relaxed);
    let mut bound = None;
    for command in &stream.commands {
        match *command {
            Command::BindPipeline(slot) => bound = Some(slot),
            Command::Draws { draws, .. } => {
                bound.into_iter().for_each(|slot| count(slot, draws.count() as u64))
            }
            _ => {}
        }
    }
    for work in &stream.work {
        if let Work::Dispatch { pipeline, .. } = *work {
            count(pipeline, 1);
        }
    }
}

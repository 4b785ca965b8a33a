//! Counts each pipeline's draws from a finished stream, so that a draw itself does nothing for it.

use std::sync::atomic::Ordering::Relaxed;

use crate::pipeline::SlotRef;
use crate::stream::{Command, Stream, Work};

/// `stream` has not been submitted yet.
#[cold]
pub(super) fn count_draws(stream: &Stream) {
    // SAFETY: the stream is not complete.
    let count = |slot: SlotRef| _ = unsafe { slot.get() }.draws.fetch_add(1, Relaxed);
    let mut bound = None;
    for command in &stream.commands {
        match *command {
            Command::BindPipeline(slot) => bound = Some(slot),
            Command::Draw { .. } | Command::DrawIndexed { .. } => bound.into_iter().for_each(count),
            _ => {}
        }
    }
    for work in &stream.work {
        if let Work::Dispatch { pipeline, .. } = *work {
            count(pipeline);
        }
    }
}

//! Which draws may be skipped for a late pipeline, and how long a frame waits before they are.
//!
//! Only the end of a frame shows which of its draws the next will repeat. So the streams of a frame
//! share a permit, which the encoder fills in last, and until then the submitter skips nothing.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::pipeline::Slot;
use crate::timeline::{Timeline, nanoseconds};
use crate::{Result, Serial};

/// A place among the commands of all streams. The default is before any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamPosition {
    pub(crate) serial: Serial,
    pub(crate) command: usize,
}

#[derive(Default)]
pub(crate) struct SkipPermit {
    /// Where the draws that may be skipped begin.
    pub first: OnceLock<StreamPosition>,
    /// How long the frame has waited for pipelines.
    waited_ns: AtomicU64,
}

impl SkipPermit {
    /// Waits until `slot`, which is bound at `position`, is settled or its draws may be skipped.
    /// Returns how long that took. Without a `budget` for the frame, nothing is skipped.
    pub fn wait_for(
        &self,
        timeline: &Timeline,
        slot: &Slot,
        position: StreamPosition,
        budget: Option<Duration>,
    ) -> Result<u64> {
        let (start, budget) = (Instant::now(), budget.filter(|_| slot.layout.skippable));
        // A pipeline that was late once holds up no second frame.
        let spent = if slot.late.load(Relaxed) { u64::MAX } else { self.waited_ns.load(Relaxed) };
        let deadline =
            budget.and_then(|it| start.checked_add(it.saturating_sub(Duration::from_nanos(spent))));
        if !timeline.wait(deadline, || slot.is_settled())? {
            let may_skip = || self.first.get().is_some_and(|&first| position >= first);
            timeline.wait(None, || slot.is_settled() || may_skip())?;
            slot.late.store(true, Relaxed);
        }
        let waited = nanoseconds(start.elapsed());
        self.waited_ns.fetch_add(waited, Relaxed);
        Ok(waited)
    }
}

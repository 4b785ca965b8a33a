//! Delivers a frame's figures when all of them are known.

use std::sync::{Arc, Mutex, PoisonError};

use crate::FrameStats;

/// A frame's figures come from the recorder and from the completion thread, in either order.
/// Whichever lets go of them last delivers them.
pub(super) struct Report {
    /// With how many of the two parts are in. A frame that never completes is not delivered.
    stats: Mutex<(FrameStats, u8)>,
    sink: Arc<dyn Fn(FrameStats) + Send + Sync>,
}

impl Report {
    pub fn new(stats: FrameStats, sink: Arc<dyn Fn(FrameStats) + Send + Sync>) -> Self {
        Self { stats: Mutex::new((stats, 0)), sink }
    }

    pub fn add(&self, part: impl FnOnce(&mut FrameStats)) {
        let (stats, parts) = &mut *self.stats.lock().unwrap_or_else(PoisonError::into_inner);
        part(stats);
        *parts += 1;
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        if let (stats, 2) = self.stats.get_mut().unwrap_or_else(PoisonError::into_inner) {
            (self.sink)(std::mem::take(stats));
        }
    }
}

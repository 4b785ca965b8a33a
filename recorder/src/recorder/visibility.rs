//! Measured visibility queries. Their steps wait among the signals until the GPU has counted.

use crossbeam_channel::{Receiver, Sender, unbounded};
use xenos_emu_gpu::record::Visibility;
use xenos_emu_gpu::registers::index::PA_SC_VIZ_QUERY_STATUS_0;

/// The answers of the 64 queries, a bit for each.
pub(super) struct VisibilityAnswers {
    /// The queries that have begun and seen nothing yet.
    blind: u64,
    /// Those that ended so.
    hidden: u64,
    /// Those that may have a step among the waiting signals.
    pub unsettled: u64,
    /// Whether the next draw is left out.
    pub hides_next_draw: bool,
    /// The frame's skipped draws before the survey in hand.
    pub skipped_before: u64,
    sender: Sender<bool>,
    /// Whether each survey saw something, in order.
    surveys: Receiver<bool>,
}

impl VisibilityAnswers {
    /// Every query answers "visible".
    pub fn new() -> Self {
        let (sender, surveys) = unbounded();
        Self {
            blind: 0,
            hidden: 0,
            unsettled: 0,
            hides_next_draw: false,
            skipped_before: 0,
            sender,
            surveys,
        }
    }

    pub fn sender(&self) -> Sender<bool> {
        self.sender.clone()
    }

    pub fn is_hidden(&self, query: u8) -> bool {
        self.hidden >> query & 1 != 0
    }

    /// Takes a step, unless it still needs the GPU. An end goes to the status registers.
    pub fn try_to_take(&mut self, step: Visibility, report: impl FnOnce(u32, u32)) -> bool {
        match step {
            Visibility::Begin(query) => {
                self.blind |= 1 << query;
                self.hidden &= !(1 << query);
            }
            Visibility::AfterSurvey(query) => {
                let Ok(is_seen) = self.surveys.try_recv() else { return false };
                self.blind &= !(u64::from(is_seen) << query);
            }
            Visibility::AssumeVisible(query) => self.blind &= !(1 << query),
            Visibility::End(query) => {
                self.hidden = self.hidden & !(1 << query) | self.blind & 1 << query;
                let word = u32::from(query / 32);
                report(PA_SC_VIZ_QUERY_STATUS_0 + word, (!self.hidden >> (32 * word)) as u32);
            }
            Visibility::BeforeSurvey | Visibility::OnlyIfVisible(_) => {}
        }
        true
    }
}

//! How the decoder waits for a word of memory, which nobody signals.

use std::time::{Duration, Instant};

/// Frames shorter than this are taken to aim at 120 a second.
const FAST_FRAME: Duration = Duration::from_millis(11);
/// At a high frame rate, waking from a sleep costs frames; at a low one, yielding costs a core.
const FAST_YIELD: Duration = Duration::from_millis(2);
const SLOW_YIELD: Duration = Duration::from_micros(200);
const SHORTEST_SLEEP: Duration = Duration::from_micros(100);
const LONGEST_SLEEP: Duration = Duration::from_millis(4);
/// A sleep is this fraction of the wait so far, which bounds how much it can lengthen the wait.
const SLEEP_DIVISOR: u32 = 32;
/// A wait that only the guest can end is logged after this long.
pub(super) const LONG_WAIT: Duration = Duration::from_secs(3);

#[derive(Debug, Default)]
pub(super) struct Backoff {
    last_swap: Option<Instant>,
    fast: bool,
    waiting_since: Option<Instant>,
    /// Since when the guest has had all that came before the wait.
    guests_turn_since: Option<Instant>,
    is_long: bool,
}

impl Backoff {
    pub fn note_swap(&mut self, now: Instant) {
        self.fast = self.last_swap.replace(now).is_some_and(|last| now - last < FAST_FRAME);
    }

    /// The stream has moved on, so the next wait is a new one.
    pub fn reset(&mut self) {
        (self.waiting_since, self.guests_turn_since, self.is_long) = (None, None, false);
    }

    /// True once for a wait that has lasted. It is not the guest's turn while the backend is behind.
    pub fn has_become_long(&mut self, now: Instant, is_behind: bool) -> bool {
        self.guests_turn_since.take_if(|_| is_behind);
        now - *self.guests_turn_since.get_or_insert(now) >= LONG_WAIT
            && !std::mem::replace(&mut self.is_long, true)
    }

    /// How long to sleep before testing again; `None` asks only to yield.
    pub fn next_sleep(&mut self, now: Instant) -> Option<Duration> {
        let waited = now - *self.waiting_since.get_or_insert(now);
        let yield_for = if self.fast { FAST_YIELD } else { SLOW_YIELD };
        (waited >= yield_for).then(|| (waited / SLEEP_DIVISOR).clamp(SHORTEST_SLEEP, LONGEST_SLEEP))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sleeps(frame_ms: u64) -> [Option<Duration>; 4] {
        let (start, mut backoff) = (Instant::now(), Backoff::default());
        let after = |ms| start + Duration::from_millis(ms);
        backoff.note_swap(start);
        backoff.note_swap(after(frame_ms));
        [0, 1, 3, 1000].map(|ms| backoff.next_sleep(after(frame_ms + ms)))
    }

    #[test]
    fn a_fast_guest_yields_longer_and_an_idle_one_sleeps_longer() {
        let (short, long) = (Some(SHORTEST_SLEEP), Some(LONGEST_SLEEP));
        assert_eq!(sleeps(16), [None, short, short, long]);
        assert_eq!(sleeps(8), [None, None, short, long]);
    }
}

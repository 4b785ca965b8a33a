//! The frame limit.

use std::time::{Duration, Instant};

/// Gives each frame its time.
#[derive(Default)]
pub(crate) struct Pacer {
    /// When the last frame should have flipped.
    beat: Option<Instant>,
}

impl Pacer {
    /// When a frame that is ready `now` may flip.
    ///
    /// A late frame flips at once, and does not wait for a later beat. The beat goes on, so the
    /// next frame makes up the time, unless a whole frame was lost: no burst follows a stall.
    pub fn due(&mut self, now: Instant, interval: Duration) -> Instant {
        let next = self.beat.map(|beat| beat + interval).filter(|&next| now < next + interval);
        let beat = *self.beat.insert(next.unwrap_or(now));
        beat.max(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flips(interval: u64, ready: &[u64]) -> Vec<u64> {
        let (start, mut pacer) = (Instant::now(), Pacer::default());
        let ms = Duration::from_millis;
        let flip = |&at| (pacer.due(start + ms(at), ms(interval)) - start).as_millis() as u64;
        ready.iter().map(flip).collect()
    }

    #[test]
    fn early_frames_wait_for_their_beat() {
        assert_eq!(flips(10, &[0, 1, 12, 21]), [0, 10, 20, 30]);
    }

    #[test]
    fn a_late_frame_flips_at_once_and_keeps_the_beat() {
        assert_eq!(flips(10, &[0, 13, 15]), [0, 13, 20]);
    }

    #[test]
    fn no_burst_follows_a_stall() {
        assert_eq!(flips(10, &[0, 75, 76, 86]), [0, 75, 85, 95]);
    }

    #[test]
    fn without_a_limit_nothing_waits() {
        assert_eq!(flips(0, &[0, 0, 1, 7]), [0, 0, 1, 7]);
    }
}

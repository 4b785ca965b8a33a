//! The decoder's part of a capture: it runs packets one at a time, and notes each beside the batch.

use super::{Break, Decoder, Stop};
use crate::pm4;
use crate::record::{Event, JournalEntry, Payload};

#[derive(Debug, Default)]
pub(super) struct Journaling {
    swaps_left: u32,
    is_state_due: bool,
    is_state_news: bool,
    /// What the packet in hand has read. A wait that is not met never gets into the journal.
    read: Option<(u32, Vec<u32>)>,
}

impl Journaling {
    #[cold]
    fn note_read(&mut self, address: u32, words: &[u32]) {
        self.read = Some((address, words.to_vec()));
    }
}

impl Decoder {
    /// Keeps a journal in each batch, for the rest of this frame and at least `frames` more.
    pub fn keep_journal(&mut self, frames: u32) {
        let journaling = self.journaling.get_or_insert_default();
        journaling.swaps_left = journaling.swaps_left.max(frames.saturating_add(1));
        journaling.is_state_due = true;
    }

    /// Keeps no more of a journal.
    pub fn stop_journal(&mut self) {
        self.journaling = None;
    }

    pub(super) fn note_outside_change(&mut self) {
        if let Some(journaling) = &mut self.journaling {
            (journaling.is_state_due, journaling.is_state_news) = (true, true);
        }
    }

    #[inline]
    pub(super) fn note_read(&mut self, address: u32, words: &[u32]) {
        if let Some(journaling) = &mut self.journaling {
            journaling.note_read(address, words);
        }
    }

    /// Runs packets as `run_packets` does. `buffer` is their address if they were called.
    #[cold]
    pub(super) fn run_journaled(&mut self, words: &mut &[u32], buffer: Option<u32>) -> Break {
        loop {
            let Some((header, packet)) = pm4::packets(words).next() else {
                return Break::Stop(Stop::Starved);
            };
            if !self.note_state_if_due() {
                return Break::Stop(Stop::BatchReady);
            }
            let mut left = packet;
            let end = self.run_packets(&mut left);
            let read = self.journaling.as_mut().and_then(|journaling| journaling.read.take());
            if left.is_empty() {
                *words = &words[packet.len()..];
                self.note_packet(packet, read, buffer);
                if header.is_swap() {
                    self.note_swap();
                }
            }
            if end != Break::Stop(Stop::Starved) {
                return end;
            }
        }
    }

    /// States are large, so one only ever leads a journal. False if the batch must be taken first.
    fn note_state_if_due(&mut self) -> bool {
        let Some(journaling) = self.journaling.as_mut().filter(|it| it.is_state_due) else {
            return true;
        };
        if !self.batch.journal.is_empty() {
            return false;
        }
        journaling.is_state_due = false;
        let is_news = std::mem::take(&mut journaling.is_state_news);
        let state = Box::new(self.state().clone());
        self.note(Event::State { state, is_news });
        true
    }

    fn note_packet(&mut self, packet: &[u32], read: Option<(u32, Vec<u32>)>, buffer: Option<u32>) {
        if let Some((address, words)) = read {
            let bytes = Payload::Words(self.push_words(words));
            self.note(Event::Read { address, bytes });
        }
        let words = Payload::Words(self.push_words(packet.iter().copied()));
        // The buffer that is running is off the stack meanwhile.
        let depth = self.state.indirect_buffers.len() + usize::from(buffer.is_some());
        self.note(Event::Packet { words, buffer, depth });
    }

    fn note_swap(&mut self) {
        self.journaling.take_if(|journaling| {
            journaling.is_state_due = true;
            journaling.swaps_left -= 1;
            journaling.swaps_left == 0
        });
    }

    fn note(&mut self, event: Event) {
        self.batch.journal.push(JournalEntry { records: self.batch.records.len(), event });
    }
}

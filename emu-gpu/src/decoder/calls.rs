//! Indirect buffers: packets that are called from guest memory.

use super::{Break, Call, Decoder, Stop};
use crate::memory::GuestRange;
use crate::pm4::Header;
use crate::warnings::Warning;

/// How deep indirect buffers may nest. The hardware has two levels.
pub const MAX_CALL_DEPTH: usize = 8;
/// The longest buffer that a call can name.
pub(crate) const MAX_BUFFER_WORDS: u32 = 0xF_FFFF;
/// How much of a buffer is copied at a time. It is copied again after a wait or a nested call,
/// as the guest may have patched it meanwhile.
const WINDOW_WORDS: usize = 1024;

/// What is left to one call from the ring, with its nested calls. Nesting multiplies the work that
/// a few words stand for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    packet_words: u32,
    /// Of constants and microcode.
    loaded_words: usize,
}

impl Budget {
    pub const FULL: Self = Self { packet_words: 16 << 20, loaded_words: 256 << 20 };

    #[inline]
    pub fn spend_on_load(&mut self, words: usize) {
        self.loaded_words = self.loaded_words.saturating_sub(words);
    }
}

impl Decoder {
    /// What is left of the innermost indirect buffer in progress.
    pub fn current_call(&self) -> Option<Call> {
        self.state.calls.last().copied()
    }

    /// Drops what is left of every indirect buffer in progress.
    pub(crate) fn leave_calls(&mut self) {
        self.state.calls.clear();
    }

    #[inline]
    pub(super) fn is_in_call(&self) -> bool {
        !self.state.calls.is_empty()
    }

    pub(super) fn enter(&mut self, call: Call) {
        if !self.is_in_call() {
            self.call_budget = Budget::FULL;
        }
        let bytes = u64::from(call.words) * 4;
        let fault = if u64::from(GuestRange::clamped(call.address, bytes).len()) < bytes {
            "runs past the end of memory".to_owned()
        } else if self.state.calls.len() == MAX_CALL_DEPTH {
            format!("is nested more than {MAX_CALL_DEPTH} deep")
        } else if let Some(left) = self.call_budget.packet_words.checked_sub(call.words) {
            self.call_budget.packet_words = left;
            return self.state.calls.push(call);
        } else {
            self.state.calls.clear();
            format!("takes one call past {} words", Budget::FULL.packet_words)
        };
        self.warn_of_call(call, &fault);
    }

    fn warn_of_call(&self, call: Call, fault: &str) {
        self.warnings.raise(Warning::IndirectBuffer, || {
            format!("skipped the indirect buffer at {:#010X}, which {fault}", call.address)
        });
    }

    /// Runs a window of the innermost buffer. `None` asks to be called again.
    pub(super) fn run_call(&mut self) -> Option<Break> {
        let mut call = self.state.calls.pop()?;
        if call.words == 0 {
            return None;
        }
        if self.call_budget.loaded_words == 0 {
            self.leave_calls();
            let fault = format!("makes one call load over {} words", Budget::FULL.loaded_words);
            self.warn_of_call(call, &fault);
            return None;
        }
        let mut window = std::mem::take(&mut self.window);
        let mut words = self.fetch(call, WINDOW_WORDS, &mut window);
        let header = Header::from_raw(words[0]);
        if header.packet_words() > call.words as usize {
            self.skip_cut_packet(header);
            self.window = window;
            return None;
        }
        if header.packet_words() > words.len() {
            words = self.fetch(call, header.packet_words(), &mut window);
        }

        let fetched = words.len();
        let end = self.run(&mut words, Some(call.address));
        let used = (fetched - words.len()) as u32;
        call.address = call.address.wrapping_add(4 * used);
        call.words -= used;
        self.state.calls.push(call);
        self.window = window;
        (end != Break::Stop(Stop::Starved)).then_some(end)
    }

    fn fetch<'a>(&mut self, call: Call, limit: usize, window: &'a mut Vec<u32>) -> &'a [u32] {
        let count = limit.min(call.words as usize);
        if window.len() < count {
            window.resize(count, 0);
        }
        self.memory.read(call.address, bytemuck::cast_slice_mut(&mut window[..count]));
        &window[..count]
    }

    /// Warns of a packet that is longer than what holds it.
    pub(crate) fn skip_cut_packet(&self, header: Header) {
        self.warnings.raise(Warning::MalformedPacket, || {
            let words = header.packet_words();
            format!("skipped a packet ({header}) that ends before the {words} words it claims")
        });
    }
}

//! Indirect buffers: packets that are called from guest memory.

use super::{Break, Decoder, IndirectBuffer, Stop};
use crate::memory::GuestRange;
use crate::pm4::Header;
use crate::warnings::Warning;

/// How deep indirect buffers may nest. The hardware has two levels.
pub const MAX_INDIRECT_DEPTH: usize = 8;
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
    pub fn current_indirect_buffer(&self) -> Option<IndirectBuffer> {
        self.state.indirect_buffers.last().copied()
    }

    /// Drops what is left of every indirect buffer in progress.
    pub(crate) fn leave_indirect_buffers(&mut self) {
        self.state.indirect_buffers.clear();
    }

    #[inline]
    pub(super) fn is_in_indirect_buffer(&self) -> bool {
        !self.state.indirect_buffers.is_empty()
    }

    pub(super) fn enter(&mut self, buffer: IndirectBuffer) {
        if !self.is_in_indirect_buffer() {
            self.buffer_budget = Budget::FULL;
        }
        let bytes = u64::from(buffer.words) * 4;
        let fault = if u64::from(GuestRange::clamped(buffer.address, bytes).len()) < bytes {
            "runs past the end of memory".to_owned()
        } else if self.state.indirect_buffers.len() == MAX_INDIRECT_DEPTH {
            format!("is nested more than {MAX_INDIRECT_DEPTH} deep")
        } else if let Some(left) = self.buffer_budget.packet_words.checked_sub(buffer.words) {
            self.buffer_budget.packet_words = left;
            return self.state.indirect_buffers.push(buffer);
        } else {
            self.state.indirect_buffers.clear();
            format!("takes one call past {} words", Budget::FULL.packet_words)
        };
        self.warn_of_buffer(buffer, &fault);
    }

    fn warn_of_buffer(&self, buffer: IndirectBuffer, fault: &str) {
        self.warnings.raise(Warning::IndirectBuffer, || {
            format!("skipped the indirect buffer at {:#010X}, which {fault}", buffer.address)
        });
    }

    /// Runs a window of the innermost buffer. `None` asks to be called again.
    pub(super) fn run_indirect_buffer(&mut self) -> Option<Break> {
        let mut buffer = self.state.indirect_buffers.pop()?;
        if buffer.words == 0 {
            return None;
        }
        if self.buffer_budget.loaded_words == 0 {
            self.leave_indirect_buffers();
            let fault = format!("makes one call load over {} words", Budget::FULL.loaded_words);
            self.warn_of_buffer(buffer, &fault);
            return None;
        }
        let mut window = std::mem::take(&mut self.window);
        let mut words = self.fetch(buffer, WINDOW_WORDS, &mut window);
        let header = Header::from_raw(words[0]);
        if header.packet_words() > buffer.words as usize {
            self.skip_cut_packet(header);
            self.window = window;
            return None;
        }
        if header.packet_words() > words.len() {
            words = self.fetch(buffer, header.packet_words(), &mut window);
        }

        let fetched = words.len();
        let end = self.run(&mut words, Some(buffer.address));
        let used = (fetched - words.len()) as u32;
        buffer.address = buffer.address.wrapping_add(4 * used);
        buffer.words -= used;
        self.state.indirect_buffers.push(buffer);
        self.window = window;
        (end != Break::Stop(Stop::Starved)).then_some(end)
    }

    fn fetch<'a>(
        &mut self,
        buffer: IndirectBuffer,
        limit: usize,
        window: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        let count = limit.min(buffer.words as usize);
        if window.len() < count {
            window.resize(count, 0);
        }
        let range = GuestRange::clamped(buffer.address, 4 * count as u64);
        self.memory.read(range, bytemuck::cast_slice_mut(&mut window[..count]));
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

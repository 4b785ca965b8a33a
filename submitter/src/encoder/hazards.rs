//! Finding hazards between pieces of work. It needs no device.
//!
//! Barrier commands cut the work into *batches*. Each barrier orders every buffer access before it
//! against every one after it that could conflict, so only this batch's matter to new work. The batch before
//! is kept too, for uploads to join. An image is remembered by its last use; if that was in an
//! earlier batch, its transition can join the barrier that opened this one.

use super::access::{Access, Accesses, BufferAccess, BufferScopes, ImageAccess, ImageUse, Parts};
use super::ranges::RangeSet;
use super::sampling::Samplings;
use crate::resource::ImageKey;

/// Past this many ranges a barrier is cheaper than keeping them sorted.
const MAX_RANGES: usize = 4096;

/// What must come before a piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Nothing,
    /// Transitions of images that this batch has not used.
    Transitions,
    /// The end of this batch.
    Barrier,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Transition {
    pub image: ImageKey,
    pub from: ImageUse,
    pub to: ImageUse,
}

#[derive(Clone, Copy, Default)]
struct ImageState {
    id: u64,
    usage: ImageUse,
    /// What has been used since the last transition.
    parts: Parts,
    /// The batch of the last use.
    batch: Option<u64>,
}

impl ImageState {
    fn needs_transition(&self, next: &ImageAccess) -> bool {
        !self.usage.includes(next.usage) || (next.usage.writes() && self.parts.overlaps(next.parts))
    }
}

/// The bytes that one batch has used.
#[derive(Default)]
struct BufferUses {
    reads: RangeSet,
    writes: RangeSet,
}

impl BufferUses {
    fn conflicts(&self, access: &BufferAccess) -> bool {
        self.writes.overlaps(access.bytes)
            || (access.access == Access::Write && self.reads.overlaps(access.bytes))
            || self.reads.len() + self.writes.len() > MAX_RANGES
    }

    fn add(&mut self, access: &BufferAccess) {
        match access.access {
            Access::Read => self.reads.insert(access.bytes),
            Access::Write => self.writes.insert(access.bytes),
        }
    }
}

#[derive(Default)]
pub(super) struct Hazards {
    batch: u64,
    images: Vec<ImageState>,
    pub samplings: Samplings,
    buffers: BufferUses,
    earlier_buffers: BufferUses,
    buffer_scopes: BufferScopes,
}

impl Hazards {
    pub fn find(&self, work: &Accesses) -> Need {
        if work.buffers.iter().any(|it| self.buffers.conflicts(it)) {
            return Need::Barrier;
        }
        let need = |access: &ImageAccess| match self.state(access.image) {
            state if !state.needs_transition(access) => Need::Nothing,
            state if state.batch == Some(self.batch) => Need::Barrier,
            _ => Need::Transitions,
        };
        work.images.iter().map(need).max().unwrap_or(Need::Nothing)
    }

    /// Starts a batch, and tells which buffer accesses its barrier must wait for.
    pub fn end_batch(&mut self) -> BufferScopes {
        self.batch += 1;
        self.samplings.end_batch();
        std::mem::swap(&mut self.buffers, &mut self.earlier_buffers);
        self.buffers.reads.clear();
        self.buffers.writes.clear();
        std::mem::take(&mut self.buffer_scopes)
    }

    /// Adds an access to the batch before this one, and tells whether it could: neither batch may
    /// conflict with it.
    pub fn record_earlier(&mut self, access: &BufferAccess) -> bool {
        let is_free = !self.buffers.conflicts(access) && !self.earlier_buffers.conflicts(access);
        if is_free {
            self.earlier_buffers.add(access);
        }
        is_free
    }

    /// Adds work to this batch, and reports its transitions.
    pub fn record(&mut self, work: &Accesses, mut transition: impl FnMut(Transition)) {
        for (place, access) in work.images.iter().enumerate() {
            // Several views of an image make one access, since one barrier cannot hold two.
            let same = |other: &&ImageAccess| other.image.id == access.image.id;
            if access.usage.writes() && work.images[..place].iter().any(|it| same(&it)) {
                continue;
            }
            let parts = match access.usage.writes() {
                true => work
                    .images
                    .iter()
                    .filter(same)
                    .fold(access.parts, |all, it| all.union(it.parts)),
                false => access.parts,
            };
            self.record_image(&ImageAccess { parts, ..*access }, &mut transition);
        }
        work.buffers.iter().for_each(|access| self.record_buffer(access));
    }

    fn record_image(&mut self, access: &ImageAccess, transition: &mut impl FnMut(Transition)) {
        let mut state = self.state(access.image);
        if state.needs_transition(access) {
            transition(Transition { image: access.image, from: state.usage, to: access.usage });
            state.usage = access.usage;
            state.parts = Parts::default();
        }
        state.parts = state.parts.union(access.parts);
        state.batch = Some(self.batch);
        self.set_state(access.image, state);
        self.samplings.set_ready(access.image.index, state.usage.includes(ImageUse::Sampled));
    }

    /// Whether any work has used an image.
    pub fn has_contents(&self, image: ImageKey) -> bool {
        self.state(image).batch.is_some()
    }

    /// For when a write to an image has been put off, which must come before it is sampled again.
    pub fn expect_write(&mut self, image: ImageKey) {
        self.set_state(image, self.state(image));
        self.samplings.set_ready(image.index, false);
    }

    fn set_state(&mut self, image: ImageKey, state: ImageState) {
        let index = image.index as usize;
        if self.images.len() <= index {
            self.images.resize(index + 1, ImageState::default());
        }
        self.images[index] = state;
    }

    fn record_buffer(&mut self, access: &BufferAccess) {
        self.buffers.add(access);
        self.buffer_scopes.add(access);
    }

    fn state(&self, image: ImageKey) -> ImageState {
        let known = self.images.get(image.index as usize).filter(|state| state.id == image.id);
        match known {
            Some(&state) if self.samplings.is_in_batch(image.index) => {
                ImageState { batch: Some(self.batch), ..state }
            }
            Some(&state) => state,
            None => ImageState { id: image.id, ..ImageState::default() },
        }
    }
}

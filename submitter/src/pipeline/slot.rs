//! A place for a pipeline that a worker is still building.

use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use ash::vk;

use crate::device::Garbage;
use crate::{Device, Layout, Result};

pub(crate) struct Slot {
    pub layout: Layout,
    /// `None` inside is a build that failed.
    pub outcome: OnceLock<Option<vk::Pipeline>>,
    /// Whether the submitter has already waited its limit for this pipeline.
    pub late: AtomicBool,
    /// For graphics debuggers, once it is built.
    pub name: OnceLock<Box<str>>,
}

impl Slot {
    #[inline]
    pub fn pipeline(&self) -> Option<vk::Pipeline> {
        self.outcome.get().copied().flatten()
    }
}

/// A stream's uncounted reference to a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SlotRef(NonNull<Slot>);

// SAFETY: it stands for a `&Slot`, and `Slot` is `Sync`.
unsafe impl Send for SlotRef {}

impl SlotRef {
    /// # Safety
    /// The stream that holds it must not be complete: until then the graveyard keeps the slot.
    #[inline]
    pub unsafe fn get<'a>(self) -> &'a Slot {
        // SAFETY: the caller's promise.
        unsafe { self.0.as_ref() }
    }
}

/// A pipeline that can be bound before it exists. The submitter waits for it at the bind.
#[derive(Clone)]
pub struct PipelineSlot {
    /// The same as the owner's, one step nearer.
    slot: Arc<Slot>,
    owner: Arc<Owner>,
}

struct Owner {
    slot: Arc<Slot>,
    device: Arc<Device>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.device.retire(Garbage::Slot(self.slot.clone()));
    }
}

impl PipelineSlot {
    /// Makes an empty slot, and the promise with which a worker fills it.
    pub fn new(device: &Arc<Device>, layout: Layout) -> (Self, PipelinePromise) {
        let slot = Arc::new(Slot {
            layout,
            outcome: OnceLock::new(),
            late: AtomicBool::new(false),
            name: OnceLock::new(),
        });
        let owner = Arc::new(Owner { slot: slot.clone(), device: device.clone() });
        let slot = Self { slot, owner };
        (slot.clone(), PipelinePromise(slot))
    }

    /// Its layout.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.slot.layout
    }

    /// Whether the pipeline exists.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.slot.pipeline().is_some()
    }

    /// Sleeps until the build is over, and tells whether it succeeded.
    pub fn wait(&self) -> Result<bool> {
        self.owner.device.timeline.wait(None, || self.slot.outcome.get().is_some())?;
        Ok(self.is_ready())
    }

    #[inline]
    pub(crate) fn reference(&self) -> SlotRef {
        SlotRef(NonNull::from(&*self.slot))
    }
}

/// The duty to fill a slot. Dropping it wakes those who wait, and fails the slot if it is empty.
pub struct PipelinePromise(PipelineSlot);

impl PipelinePromise {
    pub(super) fn device(&self) -> &Arc<Device> {
        &self.0.owner.device
    }

    pub(super) fn layout(&self) -> Layout {
        self.0.layout()
    }

    pub(super) fn keep(&self, pipeline: vk::Pipeline, name: &str) {
        self.device().set_name(pipeline, name);
        self.0.slot.name.get_or_init(|| name.into());
        self.0.slot.outcome.set(Some(pipeline)).expect("a promise is kept once");
    }
}

impl Drop for PipelinePromise {
    fn drop(&mut self) {
        self.0.slot.outcome.get_or_init(|| None);
        self.device().timeline.wake();
    }
}

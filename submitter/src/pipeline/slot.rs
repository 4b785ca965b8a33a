//! A place for a pipeline that a worker is still building, and for a better one after that.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};

use ash::vk::{self, Handle};

use crate::device::{DrawCount, Garbage, Owned};
use crate::timeline::lock;
use crate::{Device, Layout, PipelineLibrary, Result};

/// What a bind reads comes first, in one cache line.
#[repr(C, align(64))]
pub(crate) struct Slot {
    /// The handle of the best pipeline so far, or 0.
    pipeline: AtomicU64,
    /// The builds that have not ended.
    promises: AtomicU32,
    pub layout: Layout,
    /// Whether the submitter has already waited its limit for this pipeline.
    pub late: AtomicBool,
    /// For graphics debuggers, once it is built.
    pub name: OnceLock<Box<str>>,
    pub draws: DrawCount,
}

impl Slot {
    #[inline]
    pub fn pipeline(&self) -> Option<vk::Pipeline> {
        Some(vk::Pipeline::from_raw(self.pipeline.load(Acquire))).filter(|it| !it.is_null())
    }

    /// Whether there is a pipeline, or none to wait for.
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.pipeline().is_some() || self.promises.load(Acquire) == 0
    }
}

/// A stream's uncounted reference to a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SlotRef(NonNull<Slot>);

// SAFETY: it stands for a `&Slot`, and `Slot` is `Sync`.
unsafe impl Send for SlotRef {}

impl SlotRef {
    #[inline]
    pub fn prefetch(self) {
        crate::prefetch::prefetch(self.0.as_ptr().cast());
    }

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
    owner: Arc<SlotOwner>,
}

struct SlotOwner {
    slot: Arc<Slot>,
    built: Mutex<Option<BuiltPipeline>>,
    device: Arc<Device>,
}

pub(super) struct BuiltPipeline {
    pub pipeline: Owned<vk::Pipeline>,
    /// What it was linked from, which must outlive it. A pipeline that was built whole has none,
    /// and is the better one.
    pub libraries: Vec<PipelineLibrary>,
}

impl Drop for SlotOwner {
    fn drop(&mut self) {
        self.device.retire(Garbage::Referent(self.slot.clone()));
    }
}

impl PipelineSlot {
    /// Makes an empty slot, and the promise with which a worker fills it.
    pub fn new(device: &Arc<Device>, layout: Layout) -> (Self, PipelinePromise) {
        let slot = Arc::new(Slot {
            pipeline: AtomicU64::new(0),
            promises: AtomicU32::new(0),
            layout,
            late: AtomicBool::new(false),
            name: OnceLock::new(),
            draws: DrawCount::default(),
        });
        let owner =
            SlotOwner { slot: slot.clone(), built: Mutex::default(), device: device.clone() };
        let slot = Self { slot, owner: Arc::new(owner) };
        let promise = slot.promise();
        (slot, promise)
    }

    /// A promise for one more build. The slot takes the first pipeline that comes, and a whole one
    /// in place of one that was linked.
    pub fn promise(&self) -> PipelinePromise {
        self.slot.promises.fetch_add(1, AcqRel);
        PipelinePromise(self.clone())
    }

    /// Its layout.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.slot.layout
    }

    /// Whether it has a pipeline.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.slot.pipeline().is_some()
    }

    /// Sleeps until it has a pipeline or every build has failed, and tells whether it has one.
    pub fn wait(&self) -> Result<bool> {
        self.owner.device.timeline.wait(None, || self.slot.is_settled())?;
        Ok(self.is_ready())
    }

    #[inline]
    pub(crate) fn reference(&self) -> SlotRef {
        SlotRef(NonNull::from(&*self.slot))
    }
}

/// The duty to fill a slot. Dropping it wakes those who wait; a slot that is still empty when its
/// last promise drops has failed.
pub struct PipelinePromise(PipelineSlot);

impl PipelinePromise {
    /// The slot's device.
    pub fn device(&self) -> &Arc<Device> {
        &self.0.owner.device
    }

    /// The slot's layout.
    pub fn layout(&self) -> Layout {
        self.0.layout()
    }

    /// Keeps a pipeline that was built whole, with shaders for these stages.
    pub(super) fn keep_whole(
        &self,
        pipeline: Owned<vk::Pipeline>,
        name: &str,
        stages: vk::ShaderStageFlags,
    ) -> Result<()> {
        self.device().report_pipeline(&self.0.slot.draws, name, stages, pipeline.raw)?;
        self.keep(BuiltPipeline { pipeline, libraries: Vec::new() }, name);
        Ok(())
    }

    pub(super) fn keep(&self, new: BuiltPipeline, name: &str) {
        let (slot, mut built) = (&self.0.slot, lock(&self.0.owner.built));
        if built.as_ref().is_some_and(|old| old.libraries.is_empty() || !new.libraries.is_empty()) {
            return;
        }
        self.device().set_name(new.pipeline.raw, name);
        slot.name.get_or_init(|| name.into());
        // First, so that every stream which can still find the old one was recorded before its drop.
        slot.pipeline.swap(new.pipeline.raw.as_raw(), AcqRel);
        if built.replace(new).is_none() {
            self.device().build_counts.count_pipeline();
        }
    }
}

impl Drop for PipelinePromise {
    fn drop(&mut self) {
        self.0.slot.promises.fetch_sub(1, Release);
        self.device().timeline.wake();
    }
}

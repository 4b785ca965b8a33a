//! What tests use to watch a device and to make it fail.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

use ash::vk;

/// A failure that a test can inject, in a build with the feature `fault-injection`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A submission reports device loss.
    LostAtSubmit,
    /// A wait for the GPU reports device loss.
    LostAtWait,
    /// Memory for a buffer runs out.
    BufferMemory,
    /// Memory for an image runs out.
    ImageMemory,
    /// The device's own memory runs out, but not the system's.
    DeviceHeap,
    /// Memory for a view, a sampler or a layout runs out.
    ObjectMemory,
    /// Memory for descriptor sets runs out.
    DescriptorMemory,
    /// Memory for a pipeline runs out.
    PipelineMemory,
    /// Memory for commands runs out.
    CommandMemory,
    /// Memory for queries runs out.
    QueryMemory,
    /// The submitter panics.
    SubmitterPanic,
    /// The completion thread panics.
    CompletionPanic,
    /// The window's surface is lost.
    SurfaceLost,
    /// A barrier is left out.
    MissingBarrier,
}

/// Counts that outlive a device, and the faults waiting for it.
#[derive(Clone, Debug, Default)]
pub struct Probe(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    live_objects: AtomicI64,
    validation_messages: AtomicU64,
    /// For each fault, the occasions left up to and including the one that fails.
    #[cfg(feature = "fault-injection")]
    countdowns: [AtomicU64; Fault::MissingBarrier as usize + 1],
}

#[cfg(feature = "fault-injection")]
impl Probe {
    /// Makes `fault` happen once, after `spared` occasions for it have passed.
    pub fn inject(&self, fault: Fault, spared: u32) {
        self.0.countdowns[fault as usize].store(u64::from(spared) + 1, Relaxed);
    }

    /// Whether an injected fault has yet to happen.
    pub fn is_pending(&self, fault: Fault) -> bool {
        self.0.countdowns[fault as usize].load(Relaxed) != 0
    }

    pub(crate) fn strikes(&self, fault: Fault) -> bool {
        let countdown = &self.0.countdowns[fault as usize];
        countdown.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) == Ok(1)
    }
}

impl Probe {
    #[cfg(not(feature = "fault-injection"))]
    pub(crate) fn strikes(&self, _: Fault) -> bool {
        false
    }

    /// The Vulkan objects and allocations that exist, instances and devices included.
    pub fn live_objects(&self) -> i64 {
        self.0.live_objects.load(Relaxed)
    }

    /// The validation errors and warnings so far.
    pub fn validation_messages(&self) -> u64 {
        self.0.validation_messages.load(Relaxed)
    }

    pub(crate) fn count_objects(&self, change: i64) {
        self.0.live_objects.fetch_add(change, Relaxed);
    }

    pub(crate) fn count_validation_message(&self) {
        self.0.validation_messages.fetch_add(1, Relaxed);
    }

    /// Runs a Vulkan call, unless `fault` takes its place.
    pub(crate) fn call<T>(
        &self,
        fault: Fault,
        call: impl FnOnce() -> Result<T, vk::Result>,
    ) -> Result<T, vk::Result> {
        if !self.strikes(fault) {
            return call();
        }
        Err(match fault {
            Fault::LostAtSubmit | Fault::LostAtWait => vk::Result::ERROR_DEVICE_LOST,
            Fault::SurfaceLost => vk::Result::ERROR_SURFACE_LOST_KHR,
            _ => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        })
    }
}

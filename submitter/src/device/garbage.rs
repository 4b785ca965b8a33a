//! Destroying objects once the GPU has finished with them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle, ObjectType as Kind};
use gpu_allocator::vulkan::Allocation;

use super::Device;
use crate::error::During;
use crate::timeline::lock;
use crate::{Fault, Result, Serial};

pub(crate) enum Garbage {
    Object(Kind, u64),
    Memory(Allocation),
    ImageIndex(u32),
    /// Something that streams point to without counting a reference.
    Referent(Arc<dyn Send + Sync>),
}

impl Garbage {
    pub fn object<H: Handle>(handle: H) -> Self {
        Self::Object(H::TYPE, handle.as_raw())
    }
}

/// Garbage in the order of the last submission that may use it.
pub(super) type Graveyard = Mutex<VecDeque<(Serial, Garbage)>>;

/// A Vulkan object that becomes garbage when it is dropped.
pub(crate) struct Owned<H: Handle + Copy> {
    pub raw: H,
    pub device: Arc<Device>,
}

impl<H: Handle + Copy> Owned<H> {
    /// Owns what `create` makes, unless `fault` strikes first.
    pub fn create(
        device: &Arc<Device>,
        fault: Fault,
        action: &'static str,
        create: impl FnOnce(&ash::Device) -> Result<H, vk::Result>,
    ) -> Result<Self> {
        Ok(Self { raw: device.create(fault, action, create)?, device: device.clone() })
    }
}

impl<H: Handle + Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        self.device.retire(Garbage::object(self.raw));
    }
}

/// Small numbers for the images that exist, so that the encoder can keep their state in arrays.
#[derive(Default)]
pub(crate) struct Indices {
    free: Vec<u32>,
    next: u32,
}

impl Indices {
    pub fn take(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.next += 1;
            self.next - 1
        })
    }
}

impl Device {
    /// Makes and counts an object, which must become garbage in the end.
    pub(crate) fn create<H: Handle>(
        &self,
        fault: Fault,
        action: &'static str,
        create: impl FnOnce(&ash::Device) -> Result<H, vk::Result>,
    ) -> Result<H> {
        let handle = self.probe.call(fault, || create(&self.raw)).during(action)?;
        self.probe.count_objects(1);
        Ok(handle)
    }

    /// Destroys `garbage` when everything recorded so far is complete.
    pub(crate) fn retire(&self, garbage: Garbage) {
        let mut graveyard = lock(&self.graveyard);
        graveyard.push_back((self.timeline.recording(), garbage));
    }

    pub(crate) fn has_garbage(&self) -> bool {
        !lock(&self.graveyard).is_empty()
    }

    /// Waits for the queue, and destroys all garbage.
    ///
    /// # Safety
    /// Whatever uses the garbage is on the queue or will never be, as when the device has no encoder.
    pub unsafe fn reclaim(&self) {
        let garbage = std::mem::take(&mut *lock(&self.graveyard));
        self.has_work.store(false, std::sync::atomic::Ordering::Relaxed);
        self.wait_idle();
        // SAFETY: the caller's promise, and the queue has finished.
        garbage.into_iter().for_each(|(_, garbage)| unsafe { self.destroy(garbage) });
    }

    pub(crate) fn collect_garbage(&self, completed: Serial) {
        let next = || {
            let mut graveyard = lock(&self.graveyard);
            let due = graveyard.front().is_some_and(|(serial, _)| *serial <= completed);
            if due { graveyard.pop_front() } else { None }
        };
        while let Some((_, garbage)) = next() {
            // SAFETY: the last submission that could use it is complete.
            unsafe { self.destroy(garbage) };
        }
    }

    /// # Safety
    /// Neither the GPU nor a stream may use the garbage any more.
    pub(crate) unsafe fn destroy(&self, garbage: Garbage) {
        match garbage {
            Garbage::Object(kind, raw) => {
                // SAFETY: the caller's promise.
                unsafe { destroy_object(&self.raw, kind, raw) };
                self.probe.count_objects(-1);
            }
            Garbage::Memory(allocation) => {
                let freed = lock(&self.allocator).free(allocation);
                debug_assert!(freed.is_ok(), "{freed:?}");
                self.probe.count_objects(-1);
            }
            Garbage::ImageIndex(index) => lock(&self.image_indices).free.push(index),
            Garbage::Referent(referent) => drop(referent),
        }
    }
}

/// # Safety
/// `raw` must be an unused object of `device`, of this kind.
unsafe fn destroy_object(device: &ash::Device, kind: Kind, raw: u64) {
    macro_rules! destroy {
        ($($kind:ident => $function:ident,)*) => {
            match kind {
                // SAFETY: the caller's promise.
                $(Kind::$kind => unsafe { device.$function(Handle::from_raw(raw), None) },)*
                _ => unreachable!("no owner has a {kind:?}"),
            }
        };
    }
    destroy! {
        BUFFER => destroy_buffer,
        BUFFER_VIEW => destroy_buffer_view,
        COMMAND_POOL => destroy_command_pool,
        DESCRIPTOR_POOL => destroy_descriptor_pool,
        DESCRIPTOR_SET_LAYOUT => destroy_descriptor_set_layout,
        IMAGE => destroy_image,
        IMAGE_VIEW => destroy_image_view,
        PIPELINE => destroy_pipeline,
        PIPELINE_CACHE => destroy_pipeline_cache,
        PIPELINE_LAYOUT => destroy_pipeline_layout,
        QUERY_POOL => destroy_query_pool,
        SAMPLER => destroy_sampler,
        SEMAPHORE => destroy_semaphore,
        SHADER_MODULE => destroy_shader_module,
    }
}

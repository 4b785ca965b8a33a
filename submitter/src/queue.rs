//! A command buffer to fill and submit again and again, and a semaphore that counts submissions.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;

use crate::device::Owned;
use crate::error::During;
use crate::timeline::{WAIT_STEP, nanoseconds};
use crate::{Device, Fault, Result};

/// A command buffer alone in its pool.
pub(crate) struct CommandBuffer {
    pub raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
}

impl CommandBuffer {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(device.queue_family());
        let pool = Owned::create(device, Fault::CommandMemory, "creating a command pool", |raw| {
            // SAFETY: the device has a queue of this family.
            unsafe { raw.create_command_pool(&info, None) }
        })?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw);
        // SAFETY: no other thread has the pool.
        let buffers =
            unsafe { device.raw().allocate_command_buffers(&info.command_buffer_count(1)) };
        Ok(Self { raw: buffers.during("allocating a command buffer")?[0], pool })
    }

    /// Starts recording. Its last submission is complete.
    pub fn begin(&mut self) -> Result<()> {
        let device = self.pool.device.raw();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the GPU has finished with the pool, and no other thread has it.
        unsafe {
            device
                .reset_command_pool(self.pool.raw, Default::default())
                .during("resetting a command pool")?;
            device.begin_command_buffer(self.raw, &info).during("recording commands")
        }
    }

    /// Lets the CPU read what copies have written, once the submission is complete.
    pub fn publish_copies(&self) {
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::TRANSFER)
            .src_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::HOST_READ)];
        let info = vk::DependencyInfo::default().memory_barriers(&barriers);
        // SAFETY: the buffer is recording, outside any rendering.
        unsafe { self.pool.device.raw().cmd_pipeline_barrier2(self.raw, &info) };
    }

    pub fn end(&mut self) -> Result<()> {
        let device = &self.pool.device;
        // SAFETY: the buffer is recording, outside any rendering or query.
        let end = || unsafe { device.raw().end_command_buffer(self.raw) };
        device.probe.call(Fault::CommandMemory, end).during("recording commands")
    }

    pub fn submit(
        &self,
        waits: &[vk::SemaphoreSubmitInfo<'_>],
        signals: &[vk::SemaphoreSubmitInfo<'_>],
    ) -> Result<()> {
        let device = &self.pool.device;
        device.has_work.store(true, Ordering::Relaxed);
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(self.raw)];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(waits)
            .command_buffer_infos(&commands)
            .signal_semaphore_infos(signals);
        // SAFETY: the buffer has been ended, and the queue is locked.
        let submit =
            |queue| unsafe { device.raw().queue_submit2(queue, &[info], vk::Fence::null()) };
        device.probe.call(Fault::LostAtSubmit, || device.with_queue(submit)).during("submitting")
    }
}

/// A timeline semaphore.
pub(crate) struct TimelineSemaphore(Owned<vk::Semaphore>);

impl TimelineSemaphore {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        let semaphore =
            Owned::create(device, Fault::ObjectMemory, "creating a semaphore", |raw| {
                // SAFETY: timeline semaphores are enabled.
                unsafe { raw.create_semaphore(&info, None) }
            })?;
        device.set_name(semaphore.raw, "completed submissions");
        Ok(Self(semaphore))
    }

    pub fn raw(&self) -> vk::Semaphore {
        self.0.raw
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.0.device
    }

    /// Reaches `value` when a submission, and everything before it on the queue, is complete.
    pub fn signal(&self, value: u64) -> vk::SemaphoreSubmitInfo<'static> {
        let signal = vk::SemaphoreSubmitInfo::default().semaphore(self.0.raw).value(value);
        signal.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
    }

    /// Sleeps until the GPU reaches `value`, whose submission is on the queue, or the device stops.
    pub fn wait(&self, value: u64) -> Result<()> {
        let device = self.device();
        let (semaphores, values) = ([self.0.raw], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        loop {
            // SAFETY: the semaphore is the device's.
            let wait = || unsafe { device.raw().wait_semaphores(&info, nanoseconds(WAIT_STEP)) };
            match device.probe.call(Fault::LostAtWait, wait) {
                Err(vk::Result::TIMEOUT) => device.check()?,
                outcome => {
                    return outcome.during("waiting for the GPU").and_then(|()| device.check());
                }
            }
        }
    }
}

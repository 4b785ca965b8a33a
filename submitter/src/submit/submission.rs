//! What one submission needs until the GPU has finished it.

use std::sync::Arc;

use ash::vk;

use super::descriptors::SetAllocator;
use super::queries::Queries;
use super::{Callback, Totals};
use crate::device::Owned;
use crate::error::During;
use crate::{Device, Fault, Result, Serial};

/// It goes round from the submitter to the completion thread and back.
pub(super) struct Submission {
    pool: Owned<vk::CommandPool>,
    pub commands: vk::CommandBuffer,
    pub sets: SetAllocator,
    pub queries: Queries,
    pub serial: Serial,
    pub callbacks: Vec<Callback>,
    /// The submitter's totals, up to and including this submission.
    pub totals: Totals,
}

impl Submission {
    pub fn new(device: &Arc<Device>, statistics: bool) -> Result<Self> {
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
        Ok(Self {
            commands: buffers.during("allocating a command buffer")?[0],
            pool,
            sets: SetAllocator::new(device),
            queries: Queries::new(device, statistics)?,
            serial: Serial::default(),
            callbacks: Vec::new(),
            totals: Totals::default(),
        })
    }

    /// Starts recording, with an occlusion query for each of `tags`. Its last use is complete.
    pub fn begin(&mut self, tags: &[u32]) -> Result<()> {
        let device = self.pool.device.raw();
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        // SAFETY: the GPU has finished with the pool, and no other thread has it.
        unsafe {
            (device.reset_command_pool(self.pool.raw, vk::CommandPoolResetFlags::empty()))
                .during("resetting a command pool")?;
            let info = vk::CommandBufferBeginInfo::default().flags(once);
            device.begin_command_buffer(self.commands, &info).during("recording commands")?;
        }
        self.sets.reset()?;
        self.queries.begin(self.commands, tags)
    }

    pub fn end(&mut self) -> Result<()> {
        self.queries.end(self.commands);
        let device = &self.pool.device;
        // SAFETY: the buffer is recording, outside any rendering or query.
        let end = || unsafe { device.raw().end_command_buffer(self.commands) };
        device.probe.call(Fault::CommandMemory, end).during("recording commands")
    }
}

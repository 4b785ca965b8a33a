//! What one submission needs until the GPU has finished it.

use std::sync::Arc;

use super::descriptors::SetAllocator;
use super::queries::Queries;
use crate::queue::CommandBuffer;
use crate::results::Callback;
use crate::{Device, Result, Serial, Totals};

/// It goes round from the submitter to the completion thread and back.
pub(super) struct Submission {
    pub commands: CommandBuffer,
    pub sets: SetAllocator,
    pub queries: Queries,
    pub serial: Serial,
    pub callbacks: Vec<Callback>,
    /// The submitter's totals, up to and including this submission.
    pub totals: Totals,
}

impl Submission {
    pub fn new(device: &Arc<Device>, statistics: bool) -> Result<Self> {
        Ok(Self {
            commands: CommandBuffer::new(device)?,
            sets: SetAllocator::new(device),
            queries: Queries::new(device, statistics)?,
            serial: Serial::default(),
            callbacks: Vec::new(),
            totals: Totals::default(),
        })
    }

    /// Starts recording, with an occlusion query for each of `tags`. Its last use is complete.
    pub fn begin(&mut self, tags: &[u32]) -> Result<()> {
        self.commands.begin()?;
        self.sets.reset()?;
        self.queries.begin(self.commands.raw, tags)
    }

    /// Stops recording, with its read-backs and query results on their way to the CPU.
    pub fn end(&mut self) -> Result<()> {
        self.queries.end(self.commands.raw);
        self.commands.publish_copies();
        self.commands.end()
    }
}

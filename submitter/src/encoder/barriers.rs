//! Batching what hazards need into few barrier commands. It needs no device.

use ash::vk::{self, AccessFlags2 as Flags, PipelineStageFlags2 as Stage};

use super::access::{Accesses, BufferAccess, Scope};
use super::hazards::{Hazards, Need, Transition};
use crate::GraphicsStage;
use crate::stream::{Barrier, Span, Stream, Work};

#[derive(Default)]
pub(super) struct Barriers {
    hazards: Hazards,
}

impl Barriers {
    /// Makes it safe for `work` to come next in `stream`. Tells whether that took a new barrier.
    pub fn admit(&mut self, work: &Accesses, stream: &mut Stream) -> bool {
        let is_new = match self.hazards.find(work) {
            Need::Nothing => false,
            Need::Transitions => stream.barriers.is_empty(),
            Need::Barrier => true,
        };
        if is_new {
            self.open(stream);
        }
        self.hazards.record(work, |transition| {
            let last = stream.barriers.last_mut().expect("a transition has a barrier to join");
            last.images.grow(&mut stream.image_barriers, image_barrier(transition));
        });
        is_new
    }

    /// Puts an upload just ahead of the last barrier, so that its readers need no new one. Tells
    /// whether that was possible.
    pub fn hoist(
        &mut self,
        write: &BufferAccess,
        buffers: [vk::Buffer; 2],
        region: vk::BufferCopy,
        stream: &mut Stream,
    ) -> bool {
        let Some(last) = stream.barriers.last_mut() else { return false };
        let fits = last.upload_buffers.is_none_or(|known| known == buffers);
        if !fits || !self.hazards.record_earlier(write) {
            return false;
        }
        last.upload_buffers = Some(buffers);
        last.uploads.grow_copies(&mut stream.early_copies, region);
        wait_for(last, write.scope());
        true
    }

    fn open(&mut self, stream: &mut Stream) {
        let mut barrier = Barrier {
            upload_buffers: None,
            uploads: Span::append(&mut stream.early_copies, []),
            memory: None,
            images: Span::append(&mut stream.image_barriers, []),
        };
        wait_for(&mut barrier, self.hazards.end_batch());
        stream.work.push(Work::Barrier(stream.barriers.len()));
        stream.barriers.push(barrier);
    }
}

/// Makes every later use of buffers wait for the accesses in `before`.
fn wait_for(barrier: &mut Barrier, before: Scope) {
    if before.stages.is_empty() {
        return;
    }
    let memory = barrier.memory.get_or_insert_default();
    memory.src_stage_mask |= before.stages;
    memory.src_access_mask |= before.access;
    memory.dst_stage_mask = Stage::TRANSFER
        | Stage::COMPUTE_SHADER
        | Stage::INDEX_INPUT
        | GraphicsStage::all_pipeline_flags();
    memory.dst_access_mask = Flags::TRANSFER_READ
        | Flags::TRANSFER_WRITE
        | Flags::SHADER_READ
        | Flags::SHADER_WRITE
        | Flags::UNIFORM_READ
        | Flags::INDEX_READ;
}

fn image_barrier(Transition { image, from, to }: Transition) -> vk::ImageMemoryBarrier2<'static> {
    let (before, after) = (from.scope(), to.scope());
    vk::ImageMemoryBarrier2::default()
        .src_stage_mask(before.stages)
        .src_access_mask(if from.writes() { before.access } else { Flags::NONE })
        .dst_stage_mask(after.stages)
        .dst_access_mask(after.access)
        .old_layout(from.layout())
        .new_layout(to.layout())
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .image(image.raw)
        .subresource_range(crate::format::all_of(image.aspects))
}

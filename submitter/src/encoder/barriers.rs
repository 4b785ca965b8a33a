//! Batching what hazards need into few barrier commands. It needs no device.

use ash::vk::{self, AccessFlags2 as Flags, PipelineStageFlags2 as Stage};

use super::access::Accesses;
use super::hazards::{Hazards, Need, Transition};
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

    /// Writes a barrier that orders buffers for all later work.
    fn open(&mut self, stream: &mut Stream) {
        let before = self.hazards.end_batch();
        let stages = Stage::TRANSFER
            | Stage::COMPUTE_SHADER
            | Stage::INDEX_INPUT
            | Stage::VERTEX_SHADER
            | Stage::FRAGMENT_SHADER;
        let access = Flags::TRANSFER_READ
            | Flags::TRANSFER_WRITE
            | Flags::SHADER_READ
            | Flags::SHADER_WRITE
            | Flags::UNIFORM_READ
            | Flags::INDEX_READ;
        let memory = vk::MemoryBarrier2::default()
            .src_stage_mask(before.stages)
            .src_access_mask(before.access)
            .dst_stage_mask(stages)
            .dst_access_mask(access);
        stream.work.push(Work::Barrier(stream.barriers.len()));
        stream.barriers.push(Barrier {
            memory: (!before.stages.is_empty()).then_some(memory),
            images: Span::append(&mut stream.image_barriers, []),
        });
    }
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
        .subresource_range(super::all_of(image.aspects))
}

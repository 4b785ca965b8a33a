//! Batching what hazards need into few barrier commands. It needs no device.

use ash::vk::{self, AccessFlags2 as Flags, PipelineStageFlags2 as Stage};

use super::access::{Accesses, BufferAccess, BufferScopes, User};
use super::hazards::{Hazards, Need, Transition};
use crate::stream::{Barrier, Span, Stream, Work};

#[derive(Default)]
pub(super) struct Barriers {
    pub hazards: Hazards,
    /// The stages that have read buffers in earlier batches, and for which no draw has waited.
    /// Few draws write buffers, and only those have to.
    unawaited_reads: Stage,
}

impl Barriers {
    /// Makes it safe for `work` to come next in `stream`. Tells whether that took a new barrier.
    pub fn admit(&mut self, work: &Accesses, stream: &mut Stream) -> bool {
        let draws_write = work.buffers.iter().any(BufferAccess::is_written_by_draw);
        let is_new = match self.hazards.find(work) {
            Need::Nothing if !draws_write || self.unawaited_reads.is_empty() => false,
            Need::Nothing | Need::Transitions => stream.barriers.is_empty(),
            Need::Barrier => true,
        };
        if is_new {
            self.open(stream);
        }
        if let Some(last) = stream.barriers.last_mut().filter(|_| draws_write) {
            wait_for_reads(last, std::mem::take(&mut self.unawaited_reads), User::Draw.stages());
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
        let mut scopes = BufferScopes::default();
        scopes.add(write);
        wait_for(last, scopes);
        true
    }

    fn open(&mut self, stream: &mut Stream) {
        let mut barrier = Barrier {
            upload_buffers: None,
            uploads: Span::append(&mut stream.early_copies, []),
            after_reads: None,
            after_writes: None,
            images: Span::append(&mut stream.image_barriers, []),
        };
        let scopes = self.hazards.end_batch();
        self.unawaited_reads |= scopes.reads;
        wait_for(&mut barrier, scopes);
        stream.work.push(Work::Barrier(stream.barriers.len()));
        stream.barriers.push(barrier);
    }
}

fn wait_for_reads(barrier: &mut Barrier, readers: Stage, writers: Stage) {
    if !readers.is_empty() {
        let memory = barrier.after_reads.get_or_insert_default();
        memory.src_stage_mask |= readers;
        memory.dst_stage_mask |= writers;
    }
}

/// Makes later copies and dispatches wait for the accesses in `before`, and draws for its writes.
fn wait_for(barrier: &mut Barrier, before: BufferScopes) {
    let outside = User::Copy.stages() | User::Dispatch.stages();
    wait_for_reads(barrier, before.reads, outside);
    if before.writes.stages.is_empty() {
        return;
    }
    let memory = barrier.after_writes.get_or_insert_default();
    memory.src_stage_mask |= before.writes.stages;
    memory.src_access_mask |= before.writes.access;
    memory.dst_stage_mask = outside | User::Draw.stages();
    memory.dst_access_mask = Flags::TRANSFER_READ
        | Flags::TRANSFER_WRITE
        | Flags::SHADER_READ
        | Flags::SHADER_WRITE
        | Flags::UNIFORM_READ
        | Flags::INDEX_READ;
}

fn image_barrier(Transition { image, from, to }: Transition) -> vk::ImageMemoryBarrier2<'static> {
    let (before, after) = (from.scope(), to.scope());
    // Without the pattern, a change of layout would lose the depth.
    let p_next = image.sample_pattern.map_or(std::ptr::null(), |it| (&raw const it.info).cast());
    vk::ImageMemoryBarrier2 { p_next, ..Default::default() }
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

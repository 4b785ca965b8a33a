//! Commands that someone else records into a submission.

use ash::vk;

use super::access::ImageAccess;
use super::{Attachments, BarrierReason, Encoder, RenderingEnd};
use crate::stream::Work;

impl Encoder {
    /// Has the submitter call `record` at this point, outside any rendering, with `attachments` ready
    /// to be drawn to. It may bind anything, and must leave the images in their layouts.
    pub fn record_foreign(
        &mut self,
        attachments: &Attachments<'_>,
        record: impl Fn(vk::CommandBuffer) + Send + 'static,
    ) {
        self.end_rendering(RenderingEnd::TargetsChanged);
        let views = attachments.colors.into_iter().chain([attachments.depth]).flatten();
        self.accesses.images.extend(views.map(ImageAccess::target));
        self.admit(BarrierReason::Rendering);
        self.stream.work.push(Work::Foreign(Box::new(record)));
    }
}

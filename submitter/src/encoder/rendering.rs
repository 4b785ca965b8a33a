//! Opening and ending renderings, and what the open one has used.

use std::num::NonZeroU64;

use ash::vk::ImageAspectFlags as Aspects;

use super::access::{Access, Accesses, BufferAccess, ImageAccess, ImageUse, Parts, User};
use super::{BarrierReason, Encoder, GOOD_WEIGHT, RenderingEnd, SampledImage};
use crate::pipeline::SlotRef;
use crate::resource::ImageKey;
use crate::stream::{AttachmentClear, Rendering, Span, Targets, Work};
use crate::{Buffer, Image, ImageView, MAX_COLOR_TARGETS, Rect};

/// The images that a rendering draws to: views of one level and layer.
#[derive(Clone, Copy, Default)]
pub struct Attachments<'a> {
    /// The colour targets.
    pub colors: [Option<&'a ImageView>; MAX_COLOR_TARGETS],
    /// The depth and stencil target.
    pub depth: Option<&'a ImageView>,
}

impl<'a> Attachments<'a> {
    /// `view` alone, as depth or as the first colour.
    pub fn only(view: &'a ImageView) -> Self {
        match view.image().key.aspects {
            Aspects::COLOR => Self { colors: [Some(view), None, None, None], depth: None },
            _ => Self { depth: Some(view), ..Self::default() },
        }
    }

    fn views(&self) -> impl Iterator<Item = &'a ImageView> {
        self.colors.into_iter().chain([self.depth]).flatten()
    }

    pub(super) fn targets(&self) -> Targets {
        let mut targets = Targets::default();
        for (target, view) in targets.colors.iter_mut().zip(self.colors) {
            target.view = view.map(ImageView::raw).unwrap_or_default();
        }
        let with = |aspect| {
            let view = self.depth.filter(|view| view.image().key.aspects.contains(aspect));
            view.map(ImageView::raw).unwrap_or_default()
        };
        targets.depth.view = with(Aspects::DEPTH);
        targets.stencil.view = with(Aspects::STENCIL);
        targets
    }
}

/// Stands for an open rendering and the state bound in it. When it changes, the pipeline, the sets,
/// the index buffer and the dynamic state must be sent again, and resources declared again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RenderingId(NonZeroU64);

/// The open rendering, if `id` is set.
#[derive(Default)]
pub(super) struct Open {
    pub id: Option<RenderingId>,
    ids: u64,
    pub targets: Targets,
    /// The pixels that all attachments have.
    pub bounds: Rect,
    pub area: Rect,
    /// The clears from before its first command.
    pub clears: Vec<AttachmentClear>,
    pub first_command: usize,
    pub pipeline: Option<SlotRef>,
    /// The push constants that were last set under this id, if any were.
    pub constants: Span,
    /// The tag of the query that is counting.
    pub query: Option<u32>,
    accesses: Accesses,
    /// Buffers whose conflicts with outside work the caller decides.
    coarse: Vec<BufferAccess>,
    /// For each image index, how the open rendering has used it.
    marks: Vec<Option<Access>>,
}

impl Open {
    pub fn renew_id(&mut self) {
        self.ids += 1;
        self.id = NonZeroU64::new(self.ids).map(RenderingId);
        self.pipeline = None;
        self.constants = Span::default();
    }

    #[inline]
    pub fn mark(&self, index: u32) -> Option<Access> {
        self.marks.get(index as usize).copied().flatten()
    }

    fn add_image(&mut self, access: ImageAccess) {
        let index = access.image.index as usize;
        if self.marks.len() <= index {
            self.marks.resize(index + 1, None);
        }
        debug_assert!(self.marks[index].is_none(), "a rendering uses an image in two ways");
        self.marks[index] = Some(if access.usage.writes() { Access::Write } else { Access::Read });
        self.accesses.images.push(access);
    }

    pub fn add_buffer(&mut self, access: BufferAccess) {
        if !self.accesses.buffers.contains(&access) {
            self.accesses.buffers.push(access);
        }
    }

    /// Whether running `work` before this rendering would change a result.
    pub fn conflicts(&self, work: &Accesses) -> bool {
        let image = |it: &ImageAccess| {
            self.mark(it.image.index).is_some_and(|used| used == Access::Write || it.usage.writes())
        };
        work.images.iter().any(image) || work.buffers.iter().any(|it| self.conflicts_in_buffer(it))
    }

    pub fn conflicts_in_buffer(&self, access: &BufferAccess) -> bool {
        self.accesses.buffers.iter().any(|used| used.conflicts(access))
    }

    fn close(&mut self) {
        for access in &self.accesses.images {
            self.marks[access.image.index as usize] = None;
        }
        self.accesses.clear();
        self.clears.clear();
        self.id = None;
        self.pipeline = None;
    }
}

impl Encoder {
    /// Opens a rendering, and ends the one before for `reason`. Its area starts empty.
    pub fn begin_rendering(
        &mut self,
        attachments: &Attachments<'_>,
        reason: RenderingEnd,
    ) -> RenderingId {
        self.end_rendering(reason);
        if self.stream.weight() >= GOOD_WEIGHT {
            // A failure stays with the device, and the next fallible call returns it.
            let _ = self.submit();
        }
        let limits = self.device.limits();
        let largest = Rect::new(0, 0, limits.max_framebuffer_width, limits.max_framebuffer_height);
        let open = &mut self.rendering;
        open.targets = attachments.targets();
        open.bounds = attachments.views().map(ImageView::bounds).fold(largest, Rect::intersection);
        open.area = Rect::default();
        open.first_command = self.stream.commands.len();
        for view in attachments.views() {
            self.adopt_clears(view);
            self.rendering.add_image(ImageAccess::target(view));
        }
        self.rendering.renew_id();
        self.rendering.id.expect("ids start at 1")
    }

    /// The open rendering.
    #[inline]
    pub fn rendering(&self) -> Option<RenderingId> {
        self.rendering.id
    }

    /// Grows the open rendering's area. Every pixel that its draws touch must be covered.
    #[inline]
    pub fn cover(&mut self, rect: Rect) {
        self.rendering.area = self.rendering.area.union(rect);
    }

    /// Declares that the open rendering's fragments sample `image`, which is not one of its
    /// attachments.
    #[inline]
    pub fn sample(&mut self, image: &Image) -> SampledImage {
        if self.rendering.mark(image.key.index) != Some(Access::Read) {
            self.use_image(ImageAccess::whole(image, ImageUse::Sampled));
        }
        SampledImage::at(image.key.index)
    }

    /// The same for an image that is still alive, and far cheaper. It tells whether that was
    /// possible, which it is unless the image has had another use since a rendering sampled it.
    #[inline(always)]
    pub fn sample_again(&mut self, image: SampledImage) -> bool {
        self.barriers.hazards.samplings.note(image)
    }

    /// Lets other work on `image` see that the open rendering has sampled it again, if it has.
    pub(super) fn declare_sampling(&mut self, image: ImageKey) {
        if self.barriers.hazards.samplings.is_in_open_rendering(image.index)
            && self.rendering.mark(image.index).is_none()
        {
            let access = ImageAccess { image, usage: ImageUse::Sampled, parts: Parts::ALL };
            self.rendering.add_image(access);
        }
    }

    /// The same for an earlier stage, which must then wait for whatever wrote the image.
    pub fn sample_for_vertices(&mut self, image: &Image) {
        self.sample(image);
        let mut accesses = self.rendering.accesses.images.iter_mut();
        if let Some(access) = accesses.rfind(|it| it.image.id == image.key.id) {
            access.usage = ImageUse::SampledByVertices;
        }
    }

    pub(super) fn use_image(&mut self, access: ImageAccess) {
        debug_assert!(self.rendering.id.is_some(), "no rendering is open");
        let same =
            |it: &ImageAccess| it.image.id == access.image.id && it.usage.includes(access.usage);
        let open = &mut self.rendering;
        if open.mark(access.image.index).is_some() && open.accesses.images.iter().any(same) {
            return;
        }
        self.run_clears_of(access.image.id);
        self.rendering.add_image(ImageAccess { parts: Parts::ALL, ..access });
    }

    /// Declares that the open rendering's draws use some of `buffer`. That orders it against the
    /// work around it, but never ends it: the caller must, before outside work changes bytes that
    /// it has read or uses bytes that it has written. Rings need no declaration.
    #[inline]
    pub fn use_buffer(&mut self, buffer: &Buffer, access: Access) {
        debug_assert!(self.rendering.id.is_some(), "no rendering is open");
        let access = BufferAccess::new(buffer.whole(), access, User::Draw);
        if !self.rendering.coarse.contains(&access) {
            self.rendering.coarse.push(access);
        }
    }

    /// Ends the open rendering, if there is one. One that did nothing is dropped uncounted.
    pub fn end_rendering(&mut self, reason: RenderingEnd) {
        if self.rendering.id.is_none() {
            return;
        }
        self.end_query();
        let open = &mut self.rendering;
        open.accesses.buffers.append(&mut open.coarse);
        if self.stream.commands.len() > open.first_command || !open.clears.is_empty() {
            if self.barriers.admit(&open.accesses, &mut self.stream) {
                self.counts.barriers[BarrierReason::Rendering as usize] += 1;
            }
            let area = open.area.intersection(open.bounds);
            // Draws that cover nothing may still write buffers.
            let area = if area.is_empty() { Rect::new(0, 0, 1, 1) } else { area };
            let mut targets = open.targets;
            self.counts.folded_clears += super::clear::fold(&mut open.clears, &mut targets, area);
            let clears = Span::append(&mut self.stream.clears, open.clears.drain(..));
            let body = Span::since(open.first_command, &self.stream.commands);
            self.stream.work.push(Work::Render(Rendering {
                targets,
                area,
                clears,
                body,
                end: reason,
            }));
            self.counts.renderings[reason as usize] += 1;
        }
        open.close();
        self.barriers.hazards.samplings.end_rendering();
    }
}

//! Clears of targets, which wait for a rendering to join.

use ash::vk::{self, ImageAspectFlags as Aspects};

use super::access::{Accesses, ImageAccess};
use super::{Attachments, BarrierReason, Encoder, RenderingEnd};
use crate::stream::{AttachmentClear, Command, Rendering, Span, Targets, Work};
use crate::{ImageView, Rect, Serial};

/// After this many submissions a clear runs alone, so that it does not keep its image alive.
const MAX_AGE: u64 = 32;
/// The most clears that wait at once.
const MAX_DEFERRED: usize = 64;

/// What a clear writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClearValue {
    /// For a normalized or floating-point colour format.
    Float([f32; 4]),
    /// For a depth format. An aspect without a value is kept.
    DepthStencil {
        /// From 0 to 1.
        depth: Option<f32>,
        /// All eight bits.
        stencil: Option<u8>,
    },
}

impl ClearValue {
    pub(super) fn aspects(self) -> Aspects {
        let Self::DepthStencil { depth, stencil } = self else { return Aspects::COLOR };
        depth.map_or(Aspects::NONE, |_| Aspects::DEPTH)
            | stencil.map_or(Aspects::NONE, |_| Aspects::STENCIL)
    }

    pub(super) fn color(self) -> vk::ClearColorValue {
        match self {
            Self::Float(float32) => vk::ClearColorValue { float32 },
            Self::DepthStencil { .. } => vk::ClearColorValue::default(),
        }
    }

    fn raw(self) -> vk::ClearValue {
        let Self::DepthStencil { depth, stencil } = self else {
            return vk::ClearValue { color: self.color() };
        };
        let depth = depth.filter(|depth| !depth.is_nan()).unwrap_or(0.0).clamp(0.0, 1.0);
        let stencil = stencil.unwrap_or(0).into();
        vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } }
    }
}

/// A rendering that only clears, while it is put together; kept for its allocations.
#[derive(Default)]
pub(super) struct LoneClear {
    clears: Vec<AttachmentClear>,
    accesses: Accesses,
}

pub(super) struct Deferred {
    view: ImageView,
    rect: Rect,
    aspects: Aspects,
    value: vk::ClearValue,
    since: Serial,
}

impl Deferred {
    fn image(&self) -> u64 {
        self.view.image().key.id
    }

    /// The clear as a command of a rendering, if its view is one of the `targets`.
    fn inside(&self, targets: &Targets) -> Option<AttachmentClear> {
        let view = self.view.raw();
        let is_depth = [targets.depth.view, targets.stencil.view].contains(&view);
        let color = targets.colors.iter().position(|target| target.view == view);
        let attachment = vk::ClearAttachment {
            aspect_mask: self.aspects,
            color_attachment: color.or(is_depth.then_some(0))? as u32,
            clear_value: self.value,
        };
        Some(AttachmentClear { attachment, rect: self.rect })
    }
}

/// Turns the clears that fill `area` into loads of `targets`, and tells how many did.
pub(super) fn fold(clears: &mut Vec<AttachmentClear>, targets: &mut Targets, area: Rect) -> u64 {
    let mut folded = 0;
    let mut next = 0;
    while let Some(&AttachmentClear { attachment, rect }) = clears.get(next) {
        if !rect.contains(area) {
            next += 1;
            continue;
        }
        let color = &mut targets.colors[attachment.color_attachment as usize];
        let (depth, stencil) = (&mut targets.depth, &mut targets.stencil);
        for (aspect, target) in
            [(Aspects::COLOR, color), (Aspects::DEPTH, depth), (Aspects::STENCIL, stencil)]
        {
            if attachment.aspect_mask.contains(aspect) {
                target.clear = Some(attachment.clear_value);
            }
        }
        // It hides the earlier clears of its aspects, which would otherwise run after the load.
        for earlier in &mut clears[..=next] {
            if earlier.attachment.color_attachment == attachment.color_attachment {
                earlier.attachment.aspect_mask &= !attachment.aspect_mask;
            }
        }
        folded += 1;
        next += 1;
    }
    clears.retain(|clear| !clear.attachment.aspect_mask.is_empty());
    folded
}

impl Encoder {
    /// Clears a rectangle of a target.
    ///
    /// In the open rendering's attachments that happens at once. Otherwise it waits for the next
    /// rendering to `view`, and runs alone only if something else needs the image first.
    pub fn clear(&mut self, view: &ImageView, rect: Rect, value: ClearValue) {
        let rect = rect.intersection(view.bounds());
        let aspects = value.aspects() & view.image().key.aspects;
        if rect.is_empty() || aspects.is_empty() {
            return;
        }
        let since = self.serial();
        let clear = Deferred { view: view.clone(), rect, aspects, value: value.raw(), since };
        self.declare_sampling(view.image().key);
        if self.rendering.mark(view.image().key.index).is_some() {
            match clear.inside(&self.rendering.targets) {
                Some(inside) if self.rendering.bounds.contains(rect) => {
                    return self.clear_inside(inside);
                }
                _ => self.end_rendering(RenderingEnd::Clear),
            }
        }
        self.clears.retain(|earlier| {
            let same = earlier.view.raw() == view.raw() && aspects.contains(earlier.aspects);
            !(same && rect.contains(earlier.rect))
        });
        self.barriers.hazards.expect_write(view.image().key);
        self.clears.push(clear);
        if self.clears.len() > MAX_DEFERRED {
            self.run_clears_of(self.clears[0].image());
        }
    }

    /// Whether a clear of `view` waits for a rendering.
    pub fn has_waiting_clear(&self, view: &ImageView) -> bool {
        self.clears.iter().any(|it| it.view.raw() == view.raw())
    }

    /// Forgets the waiting clears within `rect`, which a draw is about to overwrite. An image keeps
    /// its first, since that draw may yet be skipped.
    pub fn cancel_clears(&mut self, view: &ImageView, rect: Rect) {
        if self.barriers.hazards.has_contents(view.image().key) {
            self.clears.retain(|it| it.view.raw() != view.raw() || !rect.contains(it.rect));
        }
    }

    fn clear_inside(&mut self, clear: AttachmentClear) {
        self.cover(clear.rect);
        if self.stream.commands.len() == self.rendering.first_command {
            self.rendering.clears.push(clear);
        } else {
            let clears = Span::append(&mut self.stream.clears, [clear]);
            self.stream.commands.push(Command::Clear(clears));
        }
    }

    /// Gives the waiting clears of an attachment to the rendering that is being opened.
    pub(super) fn adopt_clears(&mut self, view: &ImageView) {
        let image = view.image().key.id;
        let open = &mut self.rendering;
        let fits = |it: &Deferred| it.view.raw() == view.raw() && open.bounds.contains(it.rect);
        if !self.clears.iter().filter(|it| it.image() == image).all(fits) {
            return self.run_clears_of(image);
        }
        for clear in self.clears.extract_if(.., |it| it.image() == image) {
            open.area = open.area.union(clear.rect);
            open.clears.extend(clear.inside(&open.targets));
        }
    }

    pub(super) fn run_old_clears(&mut self) {
        while let Some(old) =
            self.clears.first().filter(|it| it.since.0 + MAX_AGE < self.serial().0)
        {
            self.run_clears_of(old.image());
        }
    }

    /// Runs the waiting clears of an image, which the open rendering has not used.
    pub(super) fn run_clears_of(&mut self, image: u64) {
        while let Some(first) = self.clears.iter().position(|it| it.image() == image) {
            let view = self.clears[first].view.clone();
            // One rendering takes those up to the first that has another view of the image.
            let mut same_view = true;
            let run = self.clears.extract_if(first.., |it| {
                same_view &= it.image() != image || it.view.raw() == view.raw();
                same_view && it.image() == image
            });
            let targets = Attachments::only(&view).targets();
            self.lone_clear.clears.extend(run.filter_map(|it| it.inside(&targets)));
            self.clear_alone(&view, targets);
        }
    }

    fn clear_alone(&mut self, view: &ImageView, mut targets: Targets) {
        let LoneClear { clears, accesses } = &mut self.lone_clear;
        accesses.clear();
        accesses.images.push(ImageAccess::target(view));
        if self.barriers.admit(accesses, &mut self.stream) {
            self.counts.barriers[BarrierReason::Clear as usize] += 1;
        }
        let area = clears.iter().fold(Rect::default(), |area, it| area.union(it.rect));
        fold(clears, &mut targets, area);
        let clears = Span::append(&mut self.stream.clears, clears.drain(..));
        let (body, end) = (Span::default(), RenderingEnd::Clear);
        self.stream.work.push(Work::Render(Rendering { targets, area, clears, body, end }));
        self.counts.renderings[end as usize] += 1;
    }
}

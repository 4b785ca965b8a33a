//! The host images that stand for views of EDRAM.

use std::ops::Index;

use xenos_emu_gpu::edram::{EDRAM_BYTES, GuestRect, Scale, TILE_COUNT, View, WideLayout};
use xenos_submitter::vk::{ImageAspectFlags as Aspects, ImageUsageFlags as Usage};
use xenos_submitter::{Binding, Image, ImageDesc, ImageView, ViewDesc};

use super::fill::clear_value;
use super::formats::{HostFormats, largest_target};
use crate::Result;
use crate::gpu::Gpu;

/// A target that owns nothing is dropped after this many frames without use.
const IDLE_FRAMES: u64 = 120;
/// More targets than this are crowded.
const MOST_TARGETS: usize = 256;
/// So are targets that take this many times the size of EDRAM, at the same scale.
const MOST_COPIES: u64 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TargetId(u32);

/// What an image is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Draws and clears to its view go here.
    Drawn,
    /// A taller image has taken its place. It lasts while it owns tiles.
    Outgrown,
    /// It holds a copy of the drawn image's depth, which a transfer cannot both read and write.
    EarlierDepth,
    /// It holds all the bands of a scene, and owns the tiles of one at a time.
    Screen,
    /// It holds a snapshot, at the guest's resolution.
    Snapshot(WideLayout),
    /// One pixel of zeros, for tiles that nothing has written.
    Blank,
}

pub(super) struct RenderTarget {
    pub view: View,
    pub role: Role,
    /// The guest pixels that the image holds.
    pub extent: GuestRect,
    /// The one of them that is the view's first.
    pub origin: [u32; 2],
    /// The image's pixels along a guest pixel.
    pub scale: u32,
    pub attachment: ImageView,
    /// Shaders read the aspects of a depth image apart.
    depth_and_stencil: Option<[ImageView; 2]>,
    last_used: u64,
}

impl RenderTarget {
    /// Its colour or its depth.
    pub fn values(&self) -> Binding<'_> {
        let depth = self.depth_and_stencil.as_ref().map(|[depth, _]| depth);
        Binding::SampledImage(depth.unwrap_or(&self.attachment))
    }

    pub fn stencil(&self) -> Option<Binding<'_>> {
        self.depth_and_stencil.as_ref().map(|[_, stencil]| Binding::SampledImage(stencil))
    }
}

pub(super) struct RenderTargets {
    pub formats: HostFormats,
    pub scale: Scale,
    /// The most guest pixels that an image can hold.
    pub largest: GuestRect,
    slots: Vec<Option<RenderTarget>>,
    count: usize,
    bytes: u64,
    frame: u64,
}

impl RenderTargets {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            formats: HostFormats::new(&gpu.device, &gpu.settings),
            scale: gpu.scale(),
            largest: largest_target(gpu),
            slots: Vec::new(),
            count: 0,
            bytes: 0,
            frame: 0,
        }
    }

    /// The device memory that they take.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Whether there are more than any title needs at once.
    pub fn are_crowded(&self) -> bool {
        let budget = MOST_COPIES * EDRAM_BYTES as u64 * u64::from(self.scale.planes());
        self.count > MOST_TARGETS || self.bytes > budget
    }

    pub fn find(&self, view: View, role: Role) -> Option<TargetId> {
        let is_it = |target: &RenderTarget| (target.view, target.role) == (view, role);
        let slot = self.slots.iter().position(|target| target.as_ref().is_some_and(is_it));
        slot.map(|slot| TargetId(slot as u32))
    }

    /// The image for `view` in `role`, with at least `rows` rows of pixels. A new one holds zeros.
    pub fn obtain(&mut self, gpu: &mut Gpu, view: View, role: Role, rows: u32) -> Result<TargetId> {
        let mut rows = rows.max(1);
        if let Some(id) = self.find(view, role) {
            let target = self.slots[id.0 as usize].as_mut().expect("it was just found");
            target.last_used = self.frame;
            if target.extent.bottom >= rows {
                return Ok(id);
            }
            // Room to spare, or a target that is drawn from top to bottom would grow at every row.
            rows = rows.max(target.extent.bottom * 3 / 2);
            target.role = Role::Outgrown;
        }
        let whole = view.extent(TILE_COUNT);
        let extent = view.touched(GuestRect::of_size(whole.right, rows.min(whole.bottom)));
        let target = self.create(gpu, view, role, extent.intersection(self.largest))?;
        Ok(self.insert(target))
    }

    /// The screen's image for `view`, with at least these pixels.
    pub fn obtain_screen(
        &mut self,
        gpu: &mut Gpu,
        view: View,
        extent: GuestRect,
    ) -> Result<TargetId> {
        // The last tiles of a band may reach past the screen.
        let [right, bottom] =
            [extent.right + view.tile_width(), extent.bottom + view.tile_height()];
        let mut extent = GuestRect::of_size(right, bottom).intersection(self.largest);
        if let Some(id) = self.find(view, Role::Screen) {
            let target = self.slots[id.0 as usize].as_mut().expect("it was just found");
            target.last_used = self.frame;
            if target.extent.contains(extent) {
                return Ok(id);
            }
            (target.role, extent) = (Role::Outgrown, extent.hull(target.extent));
        }
        let target = self.create(gpu, view, Role::Screen, extent)?;
        Ok(self.insert(target))
    }

    /// The target must own no tiles.
    pub fn move_origin(&mut self, id: TargetId, origin: [u32; 2]) {
        self.slots[id.0 as usize].iter_mut().for_each(|target| target.origin = origin);
    }

    /// Drops the targets for which `is_needed` is false: all of them, or only those long unused.
    pub fn drop_unneeded(&mut self, all: bool, mut is_needed: impl FnMut(TargetId) -> bool) {
        for (id, slot) in (0..).map(TargetId).zip(&mut self.slots) {
            let is_idle = |it: &RenderTarget| {
                it.role == Role::Outgrown || it.last_used + IDLE_FRAMES < self.frame
            };
            if let Some(target) = slot.take_if(|it| (all || is_idle(it)) && !is_needed(id)) {
                self.count -= 1;
                self.bytes -= target.attachment.image().memory_size();
            }
        }
    }

    pub fn end_frame(&mut self) {
        self.frame += 1;
    }

    fn create(
        &self,
        gpu: &mut Gpu,
        view: View,
        role: Role,
        extent: GuestRect,
    ) -> Result<RenderTarget> {
        let (scale, usage) = match role {
            Role::Blank => (0, Usage::COLOR_ATTACHMENT),
            Role::Snapshot(_) => (1, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_DST),
            _ if view.storage.is_depth() => (self.scale.get(), Usage::DEPTH_STENCIL_ATTACHMENT),
            _ => (self.scale.get(), Usage::COLOR_ATTACHMENT),
        };
        let name =
            format!("{role:?} {:?} {:?} at tile {}", view.storage, view.samples, view.base());
        let [width, height] = [extent.right, extent.bottom].map(|side| (side * scale).max(1));
        let format = self.formats.format(view.storage);
        let samples = self.formats.samples(view.samples);
        let desc = ImageDesc {
            samples: samples.flags(),
            sample_pattern: samples.pattern.filter(|_| view.storage.is_depth()),
            ..ImageDesc::new(&name, format, width, height, usage | Usage::SAMPLED)
        };
        let image = Image::new(&gpu.device, &desc)?;
        let aspect =
            |aspects| image.view(&ViewDesc { aspects, usage: Usage::SAMPLED, ..image.view_desc() });
        let depth_and_stencil = match view.storage.is_depth() {
            true => Some([aspect(Aspects::DEPTH)?, aspect(Aspects::STENCIL)?]),
            false => None,
        };
        let attachment = image.whole_view()?;
        gpu.encoder.clear(&attachment, attachment.bounds(), clear_value(view.storage, [0, 0]));
        Ok(RenderTarget {
            view,
            role,
            extent,
            origin: [0, 0],
            scale,
            attachment,
            depth_and_stencil,
            last_used: self.frame,
        })
    }

    fn insert(&mut self, target: RenderTarget) -> TargetId {
        self.count += 1;
        self.bytes += target.attachment.image().memory_size();
        let slot = self.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(target);
        TargetId(slot as u32)
    }
}

impl Index<TargetId> for RenderTargets {
    type Output = RenderTarget;

    fn index(&self, id: TargetId) -> &RenderTarget {
        self.slots[id.0 as usize]
            .as_ref()
            .expect("ids are forgotten before their targets are dropped")
    }
}

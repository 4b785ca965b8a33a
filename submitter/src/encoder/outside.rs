//! Work outside renderings: dispatches and copies.

use ash::vk::{self, ImageAspectFlags as Aspects};

use super::access::{Access, BufferAccess, ImageAccess, ImageUse, Parts, User};
use super::{BarrierReason, Encoder};
use crate::stream::{Span, Work};
use crate::{
    Binding, Buffer, BufferRange, ClearValue, Error, Fault, Image, PipelineSlot, Result, TexelBlock,
};

/// A run of a compute pipeline.
#[derive(Clone, Copy)]
pub struct Dispatch<'a> {
    /// A compute pipeline with a helper's layout.
    pub pipeline: &'a PipelineSlot,
    /// Its bindings, in order.
    pub bindings: &'a [Binding<'a>],
    /// Its push constants, in whole words.
    pub push: &'a [u8],
    /// The workgroups along each axis. Every device can do 65,535.
    pub groups: [u32; 3],
    /// What it is for.
    pub reason: BarrierReason,
}

/// A box in one level of an image. In a buffer it is tightly packed, layer after layer.
#[derive(Clone, Copy, Debug)]
pub struct ImageRegion {
    /// Colour, depth or stencil.
    pub aspect: Aspects,
    /// The mip level.
    pub level: u32,
    /// The first layer.
    pub first_layer: u32,
    /// The number of layers.
    pub layers: u32,
    /// The first texel.
    pub offset: vk::Offset3D,
    /// The size in texels.
    pub extent: vk::Extent3D,
}

impl ImageRegion {
    /// All layers of one level: its colour, or its depth.
    pub fn level(image: &Image, level: u32) -> Self {
        Self {
            aspect: image.key.aspects & !Aspects::STENCIL,
            level,
            first_layer: 0,
            layers: image.desc().layers,
            offset: vk::Offset3D::default(),
            extent: image.extent(level),
        }
    }

    /// Its size in a buffer.
    pub fn size(&self, image: &Image) -> Result<u64> {
        let format = image.desc().format;
        let block = match self.aspect {
            Aspects::STENCIL => Some(TexelBlock { bytes: 1, side: 1 }),
            _ => TexelBlock::of(format),
        };
        let block = block.ok_or_else(|| Error::Unsupported(format!("copies of {format:?}")))?;
        Ok(block.size_of(self.extent) * u64::from(self.layers))
    }

    fn subresource(&self) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers {
            aspect_mask: self.aspect,
            mip_level: self.level,
            base_array_layer: self.first_layer,
            layer_count: self.layers,
        }
    }

    pub(super) fn buffer_copy(&self, offset: u64) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default()
            .buffer_offset(offset)
            .image_subresource(self.subresource())
            .image_offset(self.offset)
            .image_extent(self.extent)
    }

    pub(super) fn access(&self, image: &Image, usage: ImageUse) -> ImageAccess {
        let parts = Parts::new(self.level, 1, self.first_layer, self.layers);
        ImageAccess { image: image.key, usage, parts }
    }
}

pub(super) fn copy_region(source: BufferRange<'_>, target: BufferRange<'_>) -> vk::BufferCopy {
    vk::BufferCopy { src_offset: source.offset, dst_offset: target.offset, size: source.size }
}

impl Encoder {
    /// Makes way for the work whose accesses have been gathered.
    pub(super) fn admit(&mut self, reason: BarrierReason) {
        let mut accesses = std::mem::take(&mut self.accesses);
        accesses.images.iter().for_each(|access| self.declare_sampling(access.image));
        if self.rendering.conflicts(&accesses) {
            self.end_rendering(reason.rendering_end());
        }
        accesses.images.iter().for_each(|access| self.run_clears_of(access.image.id));
        if !self.device.probe.strikes(Fault::MissingBarrier)
            && self.barriers.admit(&accesses, &mut self.stream)
        {
            self.counts.barriers[reason as usize] += 1;
        }
        accesses.clear();
        self.accesses = accesses;
    }

    pub(super) fn access_copy(&mut self, range: BufferRange<'_>, access: Access) {
        self.accesses.buffers.push(BufferAccess::new(range, access, User::Copy));
    }

    /// Runs a compute pipeline.
    pub fn dispatch(&mut self, dispatch: Dispatch<'_>) {
        let Dispatch { pipeline, bindings, push, groups, reason } = dispatch;
        if groups.contains(&0) {
            return;
        }
        bindings.iter().for_each(|binding| self.accesses.add_binding(binding, User::Dispatch));
        self.admit(reason);
        let stream = &mut self.stream;
        let descriptors =
            Span::append(&mut stream.descriptors, bindings.iter().map(Binding::descriptor));
        let push = Span::copy(&mut stream.words, push);
        stream.work.push(Work::Dispatch {
            pipeline: pipeline.reference(),
            descriptors,
            push,
            groups,
        });
        self.counts.dispatches += 1;
    }

    /// Copies `from` to `offset` in `to`. The two must not overlap.
    pub fn copy_buffer(
        &mut self,
        from: BufferRange<'_>,
        to: &Buffer,
        offset: u64,
        reason: BarrierReason,
    ) {
        if from.size > 0 {
            self.access_copy(from, Access::Read);
            self.record_copy(from, to.range(offset, from.size), reason);
        }
    }

    pub(super) fn record_copy(
        &mut self,
        source: BufferRange<'_>,
        target: BufferRange<'_>,
        reason: BarrierReason,
    ) {
        self.access_copy(target, Access::Write);
        self.admit(reason);
        let region = copy_region(source, target);
        let buffers = (source.buffer.raw(), target.buffer.raw());
        let stream = &mut self.stream;
        match stream.work.last_mut() {
            Some(Work::CopyBuffer { from, to, regions }) if (*from, *to) == buffers => {
                regions.grow_copies(&mut stream.copies, region);
            }
            _ => {
                let regions = Span::append(&mut stream.copies, [region]);
                stream.work.push(Work::CopyBuffer { from: buffers.0, to: buffers.1, regions });
            }
        }
    }

    /// Copies tightly packed texels into an image. `from` starts at a multiple of the texel block's
    /// size, and of 4.
    pub fn copy_buffer_to_image(
        &mut self,
        from: BufferRange<'_>,
        to: &Image,
        region: &ImageRegion,
        reason: BarrierReason,
    ) {
        debug_assert!(region.size(to).is_ok_and(|size| size <= from.size));
        self.access_copy(from, Access::Read);
        self.accesses.images.push(region.access(to, ImageUse::CopyDestination));
        self.admit(reason);
        let (region, stream) = (region.buffer_copy(from.offset), &mut self.stream);
        let ends = (from.buffer.raw(), to.raw());
        match stream.work.last_mut() {
            Some(Work::BufferToImage { from, to, regions }) if (*from, *to) == ends => {
                regions.grow(&mut stream.image_copies, region);
            }
            _ => {
                let regions = Span::append(&mut stream.image_copies, [region]);
                stream.work.push(Work::BufferToImage { from: ends.0, to: ends.1, regions });
            }
        }
    }

    /// Copies texels out of an image, and packs them tightly.
    pub fn copy_image_to_buffer(
        &mut self,
        from: &Image,
        region: &ImageRegion,
        to: BufferRange<'_>,
        reason: BarrierReason,
    ) {
        debug_assert!(region.size(from).is_ok_and(|size| size <= to.size));
        self.access_copy(to, Access::Write);
        self.accesses.images.push(region.access(from, ImageUse::CopySource));
        self.admit(reason);
        let region = region.buffer_copy(to.offset);
        self.stream.work.push(Work::ImageToBuffer {
            from: from.raw(),
            to: to.buffer.raw(),
            region,
        });
    }

    /// Fills every level and layer of an uncompressed colour image that copies can write.
    pub fn fill_image(&mut self, image: &Image, value: ClearValue, reason: BarrierReason) {
        self.accesses.images.push(ImageAccess::whole(image, ImageUse::CopyDestination));
        self.admit(reason);
        self.stream.work.push(Work::ClearImage { image: image.raw(), color: value.color() });
    }
}

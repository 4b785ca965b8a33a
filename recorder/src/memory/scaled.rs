//! Scaled-resolve memory: what resolves wrote beyond the guest's resolution.
//!
//! At scale s, a region of guest memory has s * s planes. Each is laid out as the region is, and
//! holds one of the host pixels within every guest pixel. Only regions that were resolved to have
//! planes, so no sparse binding is needed.

use std::ops::Range;

use xenos_emu_gpu::edram::Scale;
use xenos_emu_gpu::memory::{GuestRange, PAGE_COUNT};
use xenos_submitter::{BarrierReason, Buffer, BufferRange, Memory, vk};

use super::bits::BitSet;
use crate::Result;
use crate::gpu::Gpu;

/// The planes of a range. Plane `y * s + x` holds host pixel (x, y) of each guest pixel.
pub(crate) struct ScaledRange {
    /// It is small enough to bind whole.
    pub buffer: Buffer,
    /// Where the range starts in the first plane, in bytes.
    pub offset: u32,
    /// The bytes from one plane to the next.
    pub plane_stride: u32,
}

struct ScaledRegion {
    range: GuestRange,
    buffer: Buffer,
}

impl ScaledRegion {
    fn offset(&self, plane: u32, address: u32) -> u32 {
        plane * self.range.len() + (address - self.range.start)
    }

    fn bytes(&self, plane: u32, range: GuestRange) -> BufferRange<'_> {
        self.buffer.range(self.offset(plane, range.start).into(), range.len().into())
    }
}

pub(super) struct ScaledResolveMemory {
    planes: u32,
    /// They never overlap.
    regions: Vec<ScaledRegion>,
    current: BitSet,
}

impl ScaledResolveMemory {
    pub fn new(scale: Scale) -> Self {
        Self { planes: scale.planes(), regions: Vec::new(), current: BitSet::new(PAGE_COUNT) }
    }

    /// The pages whose planes are up to date.
    pub fn current(&self) -> &BitSet {
        &self.current
    }

    pub fn discard(&mut self, pages: Range<u32>) {
        self.current.remove(pages);
    }

    pub fn drop_unused(&mut self) {
        self.regions.retain(|region| self.current.any(region.range.pages()));
    }

    /// Gives `range` planes. Pages that had none get copies of `memory`'s.
    pub fn cover(
        &mut self,
        gpu: &mut Gpu,
        memory: &Buffer,
        range: GuestRange,
    ) -> Result<Option<ScaledRange>> {
        if self.planes == 1 || range.is_empty() {
            return Ok(None);
        }
        let held = self.regions.iter().position(|region| region.range.contains(range));
        let Some(place) = held.map_or_else(|| self.grow(gpu, range), |place| Ok(Some(place)))?
        else {
            self.discard(range.pages());
            return Ok(None);
        };
        let (region, mut pages) = (&self.regions[place], range.pages());
        while let Some(run) = self.current.next_run(&mut pages, false) {
            let run = GuestRange::of_pages(run);
            for plane in 0..self.planes {
                let from = memory.range(run.start.into(), run.len().into());
                let to = region.offset(plane, run.start).into();
                gpu.encoder.copy_buffer(from, &region.buffer, to, BarrierReason::Copy);
            }
        }
        self.current.insert(range.pages());
        Ok(Some(ScaledRange {
            buffer: region.buffer.clone(),
            offset: region.offset(0, range.start),
            plane_stride: region.range.len(),
        }))
    }

    /// Makes a region that holds `range`, and takes in those that it overlaps.
    fn grow(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<Option<usize>> {
        let longest = gpu.device.limits().max_storage_buffer_range.min(1 << 30) / self.planes;
        let needed = GuestRange::of_pages(range.pages());
        let overlapped = self.regions.iter().map(|it| it.range).filter(|it| it.overlaps(needed));
        let merged = overlapped.fold(needed, GuestRange::hull);
        let Some(range) = [merged, needed].into_iter().find(|range| range.len() <= longest) else {
            return Ok(None);
        };

        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let size = (range.len() * self.planes).into();
        let buffer = Buffer::new(&gpu.device, "scaled resolves", size, usage, Memory::Device)?;
        let grown = ScaledRegion { range, buffer };
        for old in self.regions.extract_if(.., |old| old.range.overlaps(range)) {
            let kept = old.range.intersection(range);
            for plane in 0..self.planes {
                let to = grown.offset(plane, kept.start).into();
                gpu.encoder.copy_buffer(
                    old.bytes(plane, kept),
                    &grown.buffer,
                    to,
                    BarrierReason::Copy,
                );
            }
            self.current.remove(old.range.pages().start..kept.pages().start);
            self.current.remove(kept.pages().end..old.range.pages().end);
        }
        self.regions.push(grown);
        Ok(Some(self.regions.len() - 1))
    }
}

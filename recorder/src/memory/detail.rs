//! What scaled resolves wrote beyond the guest's resolution.
//!
//! At scale s, a stretch of guest memory has s * s planes. Each is laid out as the stretch is, and
//! holds one of the host pixels within every guest pixel. Only stretches that were resolved to have
//! planes, so no sparse binding is needed.

use std::ops::Range;

use xenos_emu_gpu::edram::Scale;
use xenos_emu_gpu::memory::{GuestRange, PAGE_COUNT};
use xenos_submitter::{BarrierReason, Buffer, BufferRange, Error, Memory, vk};

use super::bits::BitSet;
use super::bytes_of;
use crate::Result;
use crate::gpu::Gpu;

/// The planes of a range. Plane `y * s + x` holds host pixel (x, y) of each guest pixel.
pub(crate) struct Detail {
    /// It is small enough to bind whole.
    pub buffer: Buffer,
    /// Where the range starts in the first plane, in bytes.
    pub offset: u32,
    /// The bytes from one plane to the next.
    pub plane_stride: u32,
}

struct Stretch {
    range: GuestRange,
    buffer: Buffer,
}

impl Stretch {
    fn offset(&self, plane: u32, address: u32) -> u32 {
        plane * self.range.len() + (address - self.range.start)
    }

    fn bytes(&self, plane: u32, range: GuestRange) -> BufferRange<'_> {
        self.buffer.range(self.offset(plane, range.start).into(), range.len().into())
    }
}

pub(super) struct Details {
    planes: u32,
    /// They never overlap.
    stretches: Vec<Stretch>,
    current: BitSet,
}

impl Details {
    pub fn new(scale: Scale) -> Self {
        Self { planes: scale.planes(), stretches: Vec::new(), current: BitSet::new(PAGE_COUNT) }
    }

    /// The pages whose planes are up to date.
    pub fn current(&self) -> &BitSet {
        &self.current
    }

    pub fn discard(&mut self, pages: Range<u32>) {
        self.current.remove(pages);
    }

    pub fn drop_unused(&mut self) {
        self.stretches.retain(|stretch| self.current.any(stretch.range.pages()));
    }

    /// Gives `range` planes. Pages that had none get copies of `memory`'s.
    pub fn cover(
        &mut self,
        gpu: &mut Gpu,
        memory: &Buffer,
        range: GuestRange,
    ) -> Result<Option<Detail>> {
        if self.planes == 1 || range.is_empty() {
            return Ok(None);
        }
        let held = self.stretches.iter().position(|stretch| stretch.range.contains(range));
        let Some(place) = held.map_or_else(|| self.grow(gpu, range), |place| Ok(Some(place)))?
        else {
            self.discard(range.pages());
            return Ok(None);
        };
        let (stretch, mut pages) = (&self.stretches[place], range.pages());
        while let Some(run) = self.current.next_run(&mut pages, false) {
            let run = bytes_of(run);
            for plane in 0..self.planes {
                let from = memory.range(run.start.into(), run.len().into());
                let to = stretch.offset(plane, run.start).into();
                gpu.encoder.copy_buffer(from, &stretch.buffer, to, BarrierReason::Copy);
            }
        }
        self.current.insert(range.pages());
        Ok(Some(Detail {
            buffer: stretch.buffer.clone(),
            offset: stretch.offset(0, range.start),
            plane_stride: stretch.range.len(),
        }))
    }

    /// Makes a stretch that holds `range`, and takes in those that it overlaps.
    fn grow(&mut self, gpu: &mut Gpu, range: GuestRange) -> Result<Option<usize>> {
        let longest = gpu.device.limits().max_storage_buffer_range.min(1 << 30) / self.planes;
        let needed = bytes_of(range.pages());
        let overlapped = self.stretches.iter().map(|it| it.range).filter(|it| it.overlaps(needed));
        let merged = overlapped.fold(needed, |all, it| GuestRange {
            start: all.start.min(it.start),
            end: all.end.max(it.end),
        });
        let Some(range) = [merged, needed].into_iter().find(|range| range.len() <= longest) else {
            return Ok(None);
        };

        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let size = (range.len() * self.planes).into();
        let grown = match Buffer::new(&gpu.device, "resolve detail", size, usage, Memory::Device) {
            Err(Error::OutOfMemory(_)) => return Ok(None),
            buffer => Stretch { range, buffer: buffer? },
        };
        for old in self.stretches.extract_if(.., |old| old.range.overlaps(range)) {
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
        self.stretches.push(grown);
        Ok(Some(self.stretches.len() - 1))
    }
}

//! The guest memory that a draw reads as indices and vertices.
//!
//! That is normally each buffer as it is bound, which costs nothing to know. A buffer that is written
//! between the draws of a rendering is cut to the vertices that the draw names.

use std::convert::Infallible;
use std::ops::RangeInclusive;

use ahash::AHashMap;
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::types::IndexFormat;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::microcode::INDEX_MASK;

use super::current::CurrentDraw;
use super::exports;
use super::indices::{IndexBuffer, IndexOrigin, IndexStep, Vertices};
use crate::Result;
use crate::memo::MemoKind;
use crate::memory::Mirror;
use crate::resources::Resources;

/// So few indices cost less to read again than to look up.
const FEW_INDICES: u32 = 24;
const MAX_KNOWN_BOUNDS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct BufferReads {
    /// The vertex shader's buffers come first.
    pub ranges: Vec<GuestRange>,
    /// What it may write, if it exports.
    pub exported: Vec<GuestRange>,
    /// The least and greatest index in a buffer, with or without restarts, and the memory's stamp then.
    known_bounds: AHashMap<(IndexBuffer, bool), (u64, [u32; 2])>,
}

impl BufferReads {
    /// Lists the ranges of a draw, and uploads what is stale of them.
    #[inline(always)]
    pub fn upload(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        vertices: &Vertices,
        indices: &mut IndexStep,
    ) -> Result<()> {
        let (Resources { gpu, mirror, .. }, shaders) = (&*draw.resources, draw.shaders);
        self.ranges.clear();
        let mut is_ready = !mirror.is_exporting(&gpu.encoder)
            && shaders.pixel.is_none_or(|pixel| pixel.vertex_slots == 0);
        for &slot in shaders.vertex.shader.vertex_slots() {
            let range = draw.state.registers.vertex_fetch(slot.into()).range();
            is_ready = is_ready && !mirror.is_dynamic(range) && mirror.is_resident(range);
            self.ranges.push(range);
        }
        match vertices.origin {
            IndexOrigin::Guest(buffer) if is_ready && mirror.is_resident(buffer.range) => {
                self.ranges.push(buffer.range)
            }
            IndexOrigin::Auto | IndexOrigin::Staged if is_ready => {}
            _ => self.narrow_and_upload(draw, vertices, indices)?,
        }
        Ok(())
    }

    /// The same for a draw with the last one's shaders and kind of indices, whose vertex shader
    /// alone reads buffers. It gives up unless they are all on the GPU and are read whole.
    #[inline(always)]
    pub fn follow(
        &mut self,
        mirror: &Mirror,
        registers: &RegisterFile,
        slots: &[u8],
        vertices: &Vertices,
    ) -> bool {
        for (listed, &slot) in self.ranges.iter_mut().zip(slots) {
            let range = registers.vertex_fetch(slot.into()).range();
            if mirror.is_dynamic(range) || !mirror.is_resident(range) {
                return false;
            }
            *listed = range;
        }
        self.follow_indices(mirror, vertices)
    }

    /// For when that gives up: the same where a buffer is dynamic. `shader` reads at least what the
    /// one that runs does.
    #[inline(never)]
    pub fn follow_narrowed(
        &mut self,
        resources: &mut Resources,
        registers: &RegisterFile,
        (shader, slots): (&Shader, &[u8]),
        vertices: &Vertices,
        indices: &mut IndexStep,
    ) -> bool {
        let buffer = |slot: u8| registers.vertex_fetch(slot.into()).range();
        if !slots.iter().any(|&slot| resources.mirror.is_dynamic(buffer(slot)))
            || !self.follow_indices(&resources.mirror, vertices)
        {
            return false;
        }
        let Some(used) = self.used_vertices(resources, registers, vertices, indices) else {
            return false;
        };
        self.ranges.iter_mut().zip(slots).all(|(listed, &slot)| {
            *listed = shader.footprint().read_range(slot, buffer(slot), &used);
            resources.mirror.is_resident(*listed)
        })
    }

    #[inline(always)]
    fn follow_indices(&mut self, mirror: &Mirror, vertices: &Vertices) -> bool {
        let (IndexOrigin::Guest(buffer), Some(listed)) = (vertices.origin, self.ranges.last_mut())
        else {
            return true;
        };
        *listed = buffer.range;
        mirror.is_resident(buffer.range)
    }

    /// The rest of [`Self::upload`], once the vertex shader's buffers are listed.
    #[inline(never)]
    fn narrow_and_upload(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        vertices: &Vertices,
        indices: &mut IndexStep,
    ) -> Result<()> {
        let Resources { gpu, mirror, .. } = &*draw.resources;
        if mirror.is_exporting(&gpu.encoder) || self.ranges.iter().any(|&it| mirror.is_dynamic(it))
        {
            self.narrow(draw, vertices, indices)?;
        }
        for &slot in draw.shaders.pixel.iter().flat_map(|pixel| pixel.shader.vertex_slots()) {
            self.ranges.push(draw.state.registers.vertex_fetch(slot.into()).range());
        }
        if let IndexOrigin::Guest(buffer) = vertices.origin {
            self.ranges.push(buffer.range);
        }
        let Resources { gpu, mirror, .. } = &mut *draw.resources;
        for &range in &self.ranges {
            mirror.require(gpu, range)?;
        }
        Ok(())
    }

    fn narrow(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        vertices: &Vertices,
        indices: &mut IndexStep,
    ) -> Result<()> {
        exports::end_unless_joined(draw, vertices);
        if let Some(used) = self.vertex_indices(draw, vertices, indices)? {
            let shader = &draw.shaders.vertex.shader;
            for (range, &slot) in self.ranges.iter_mut().zip(shader.vertex_slots()) {
                *range = shader.footprint().read_range(slot, *range, &used);
            }
        }
        Ok(())
    }

    /// The indices that the vertex shader starts with, if the CPU can know them.
    pub fn vertex_indices(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        vertices: &Vertices,
        indices: &mut IndexStep,
    ) -> Result<Option<RangeInclusive<u32>>> {
        if let IndexOrigin::Guest(buffer) = vertices.origin {
            draw.resources.mirror.require(&mut draw.resources.gpu, buffer.range)?;
        }
        Ok(self.used_vertices(draw.resources, &draw.state.registers, vertices, indices))
    }

    /// The same, once any index buffer is on the GPU.
    fn used_vertices(
        &mut self,
        Resources { gpu, mirror, .. }: &mut Resources,
        registers: &RegisterFile,
        vertices: &Vertices,
        indices: &mut IndexStep,
    ) -> Option<RangeInclusive<u32>> {
        if vertices.primitive.is_tessellated() {
            return None;
        }
        let [least, greatest] = match vertices.origin {
            IndexOrigin::Auto => [0, vertices.count.saturating_sub(1)],
            IndexOrigin::Staged => bounds_of(indices.list(mirror.guest(), vertices), vertices),
            IndexOrigin::Guest(buffer) if mirror.is_gpu_written(buffer.range) => return None,
            IndexOrigin::Guest(buffer) => {
                let mut scan = || bounds_of(indices.list(mirror.guest(), vertices), vertices);
                match (vertices.count > FEW_INDICES).then(|| mirror.stamp(buffer.range)).flatten() {
                    None => scan(),
                    Some(stamp) => {
                        let key = (buffer, vertices.restarts);
                        let held =
                            self.known_bounds.get(&key).filter(|it| it.0 == stamp).map(|it| it.1);
                        let Ok(bounds) = MemoKind::IndexScan
                            .get(&mut gpu.memos, held, |_| Ok::<_, Infallible>(scan()));
                        if held.is_none() {
                            self.remember(key, stamp, bounds);
                        }
                        bounds
                    }
                }
            }
        };
        Some(registers.vertex_indices(least.min(greatest)..=greatest))
    }

    fn remember(&mut self, key: (IndexBuffer, bool), stamp: u64, bounds: [u32; 2]) {
        if self.known_bounds.len() == MAX_KNOWN_BOUNDS {
            self.known_bounds.clear();
        }
        self.known_bounds.insert(key, (stamp, bounds));
    }
}

fn bounds_of(list: &[u32], vertices: &Vertices) -> [u32; 2] {
    let restart = match vertices.origin {
        IndexOrigin::Guest(IndexBuffer { format: IndexFormat::U16, .. }) => u16::MAX.into(),
        _ => u32::MAX,
    };
    let drawn = list.iter().filter(|&&index| !vertices.restarts || index != restart);
    drawn.fold([INDEX_MASK, 0], |[least, greatest], index| {
        [least.min(index & INDEX_MASK), greatest.max(index & INDEX_MASK)]
    })
}

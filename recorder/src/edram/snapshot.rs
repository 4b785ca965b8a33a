//! All of EDRAM as bytes, for captures and save states.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::edram::{
    EDRAM_BYTES, Storage, TILE_COUNT, TILE_HEIGHT, TILE_WIDTH, View, WideLayout,
};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_submitter::vk::BufferUsageFlags;
use xenos_submitter::{BarrierReason, Binding, Buffer, Dispatch, ImageRegion, Memory};

use super::images::{EdramImages, all_tiles};
use super::resolve::GROUP_SIDE;
use super::source::{TileSource, TileSourceConstants, TileSourceKey};
use super::targets::Role;
use super::{Edram, either};
use crate::Result;
use crate::gpu::Gpu;

/// What specializes the pass that reads tiles into a snapshot.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SnapshotKey(pub TileSourceKey);

/// `Snapshot` in snapshot.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SnapshotConstants {
    tile_source: TileSourceConstants,
    plane: [u32; 2],
}

impl Edram {
    /// Replaces every tile. Where `snapshot` is too short, they become zero.
    pub fn load_snapshot(
        &mut self,
        gpu: &mut Gpu,
        snapshot: &[u8],
        layout: WideLayout,
    ) -> Result<()> {
        either!(self, load_snapshot(gpu, snapshot, layout))
    }

    /// Waits for the GPU, and returns every tile at the guest's resolution.
    pub fn snapshot(&mut self, gpu: &mut Gpu) -> Result<Vec<u8>> {
        let buffer = Self::tile_buffer(gpu)?;
        self.copy_tiles(gpu, 0..TILE_COUNT, [gpu.scale().get() / 2; 2], &buffer)?;
        Ok(gpu.encoder.download_buffer(buffer.whole())?)
    }

    /// A buffer for [`Self::copy_tiles`].
    pub fn tile_buffer(gpu: &Gpu) -> Result<Buffer> {
        let (size, usage) = (EDRAM_BYTES as u64, BufferUsageFlags::STORAGE_BUFFER);
        Ok(Buffer::new(&gpu.device, "EDRAM snapshot", size, usage, Memory::Device)?)
    }

    /// Copies some tiles to their places in a snapshot. `plane` picks one of each guest pixel's
    /// host pixels.
    pub fn copy_tiles(
        &mut self,
        gpu: &mut Gpu,
        tiles: Range<u32>,
        plane: [u32; 2],
        buffer: &Buffer,
    ) -> Result<()> {
        either!(self, copy_tiles(gpu, tiles, plane, buffer))
    }
}

impl EdramImages {
    fn load_snapshot(&mut self, gpu: &mut Gpu, snapshot: &[u8], layout: WideLayout) -> Result<()> {
        const ROW_BYTES: usize = TILE_WIDTH as usize * 4;
        let (view, extent) = (all_tiles(), all_tiles().extent(TILE_COUNT));
        let id = self.targets.obtain(gpu, view, Role::Snapshot(layout), extent.bottom)?;
        let image = self.targets[id].attachment.image();
        let rows = gpu.encoder.upload_image(image, &ImageRegion::level(image, 0))?;
        let starts = (0..extent.bottom).flat_map(|y| {
            (0..view.pitch()).map(move |x| 4 * view.word_indices([x * TILE_WIDTH, y], 0)[0])
        });
        for (row, start) in rows.chunks_exact_mut(ROW_BYTES).zip(starts) {
            row.copy_from_slice(snapshot.get(start..start + ROW_BYTES).unwrap_or(&[0; ROW_BYTES]));
        }
        self.take(id, 0..TILE_COUNT);
        self.postponed.clear();
        self.pending_clears.clear();
        self.intact_clears.clear();
        Ok(())
    }

    fn copy_tiles(
        &mut self,
        gpu: &mut Gpu,
        mut rest: Range<u32>,
        plane: [u32; 2],
        buffer: &Buffer,
    ) -> Result<()> {
        self.run_clears_under(gpu, &[(all_tiles(), rest.clone())])?;
        self.settle_claims(gpu)?;
        while let Some((run, source)) = self.next_run(gpu, 0, &mut rest)? {
            let (view, tiles) = (
                View::new(run.start, TILE_WIDTH, MsaaSamples::X1, Storage::Rgba8),
                run.len() as u32,
            );
            let tile_source = TileSource::new(view, &(0..tiles), &self.targets[source]);
            let pipeline = gpu.helpers.get(SnapshotKey(tile_source.key))?;
            gpu.encoder.dispatch(Dispatch {
                pipeline: &pipeline,
                bindings: tile_source
                    .bindings([Some(Binding::WriteBuffer(buffer.whole()))])
                    .as_slice(),
                push: bytemuck::bytes_of(&SnapshotConstants {
                    tile_source: tile_source.constants,
                    plane,
                }),
                groups: [TILE_WIDTH / GROUP_SIDE, tiles * TILE_HEIGHT / GROUP_SIDE, 1],
                reason: BarrierReason::Readback,
            });
        }
        Ok(())
    }
}

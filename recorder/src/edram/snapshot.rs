//! All of EDRAM as bytes, for captures and save states, and a target as a picture.

use ash::vk::BufferUsageFlags;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::RegisterFile;
use xenos_emu_gpu::edram::{
    EDRAM_BYTES, GuestRect, Storage, TILE_COUNT, TILE_HEIGHT, TILE_WIDTH, View, bound_view, scissor,
};
use xenos_emu_gpu::registers::RbSurfaceInfo;
use xenos_emu_gpu::types::MsaaSamples;
use xenos_submitter::{BarrierReason, Binding, Buffer, Dispatch, ImageRegion, Memory};

use super::reading::{Reading, ReadingConstants};
use super::resolve::GROUP_SIDE;
use super::targets::Role;
use super::{Edram, all_tiles};
use crate::Result;
use crate::gpu::Gpu;
use crate::helpers::HelperKind;

/// `Snapshot` in snapshot.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SnapshotConstants {
    reading: ReadingConstants,
    plane: [u32; 2],
}

impl Edram {
    /// Replaces every tile. Where `snapshot` is too short, they become zero.
    pub fn load_snapshot(&mut self, gpu: &mut Gpu, snapshot: &[u8]) -> Result<()> {
        const ROW_BYTES: usize = TILE_WIDTH as usize * 4;
        let (view, extent) = (all_tiles(), all_tiles().extent(TILE_COUNT));
        let id = self.targets.obtain(gpu, view, Role::Snapshot, extent.bottom)?;
        let image = self.targets[id].attachment.image();
        let rows = gpu.encoder.upload_image(image, &ImageRegion::level(image, 0))?;
        let starts = (0..extent.bottom).flat_map(|y| {
            (0..view.pitch()).map(move |x| 4 * view.word_index([x * TILE_WIDTH, y], 0))
        });
        for (row, start) in rows.chunks_exact_mut(ROW_BYTES).zip(starts) {
            row.copy_from_slice(snapshot.get(start..start + ROW_BYTES).unwrap_or(&[0; ROW_BYTES]));
        }
        self.take(id, 0..TILE_COUNT);
        Ok(())
    }

    /// Waits for the GPU, and returns every tile at the guest's resolution.
    pub fn snapshot(&mut self, gpu: &mut Gpu) -> Result<Vec<u8>> {
        self.download_plane(gpu, [self.targets.scale.get() / 2; 2])
    }

    /// Waits for the GPU, and shows what the registers bind to a colour slot, or to depth at
    /// [`DEPTH_SLOT`](xenos_emu_gpu::edram::DEPTH_SLOT), down to the scissor's last row.
    ///
    /// Samples are averaged and cut to the range from 0 to 1. Depth is grey, with stencil as alpha.
    pub fn picture(
        &mut self,
        gpu: &mut Gpu,
        registers: &RegisterFile,
        slot: usize,
    ) -> Result<([u32; 2], Vec<u8>)> {
        let (view, scale) = (bound_view(registers, slot), self.targets.scale.get());
        let drawn = self.targets.find(view, Role::Drawn).map(|id| self.targets[id].extent);
        let extent = drawn.unwrap_or(view.extent(TILE_COUNT));
        let width = registers.get::<RbSurfaceInfo>().surface_pitch();
        let rect =
            GuestRect::of_size(width.max(1), scissor(registers).bottom.max(1)).intersection(extent);
        let (width, height) = (rect.right * scale, rect.bottom * scale);
        let mut rgba = vec![[0; 4]; width as usize * height as usize];
        for [plane_x, plane_y] in (0..scale * scale).map(|plane| [plane % scale, plane / scale]) {
            let tiles = self.download_plane(gpu, [plane_x, plane_y])?;
            for [x, y] in (0..rect.bottom).flat_map(|y| (0..rect.right).map(move |x| [x, y])) {
                let at = (y * scale + plane_y) as usize * width as usize
                    + (x * scale + plane_x) as usize;
                rgba[at] = shown(view, &tiles, [x, y]);
            }
        }
        Ok(([width, height], rgba.into_flattened()))
    }

    fn download_plane(&mut self, gpu: &mut Gpu, plane: [u32; 2]) -> Result<Vec<u8>> {
        let (size, usage) = (EDRAM_BYTES as u64, BufferUsageFlags::STORAGE_BUFFER);
        let buffer = Buffer::new(&gpu.device, "EDRAM snapshot", size, usage, Memory::Device)?;
        let mut rest = 0..TILE_COUNT;
        while let Some((run, source)) = self.next_run(gpu, 0, &mut rest)? {
            let (view, tiles) = (
                View::new(run.start, TILE_WIDTH, MsaaSamples::X1, Storage::Rgba8),
                run.len() as u32,
            );
            let reading = Reading::new(view, &(0..tiles), &self.targets[source]);
            let pipeline = reading.pipeline(gpu, HelperKind::Snapshot, [0; 2])?;
            gpu.encoder.dispatch(Dispatch {
                pipeline: &pipeline,
                bindings: reading.bindings([Some(Binding::WriteBuffer(buffer.whole()))]).as_slice(),
                push: bytemuck::bytes_of(&SnapshotConstants { reading: reading.constants, plane }),
                groups: [TILE_WIDTH / GROUP_SIDE, tiles * TILE_HEIGHT / GROUP_SIDE, 1],
                reason: BarrierReason::Readback,
            });
        }
        Ok(gpu.encoder.download_buffer(buffer.whole())?)
    }
}

/// One pixel of a picture of `view`.
fn shown(view: View, tiles: &[u8], pixel: [u32; 2]) -> [u8; 4] {
    let (words, _) = tiles.as_chunks();
    let samples = (0..view.samples.count()).map(|sample| {
        let low = view.word_index(pixel, sample);
        view.storage.decode([low, (low + 1) % words.len()].map(|at| u32::from_le_bytes(words[at])))
    });
    let sum = samples.fold([0.0; 4], |sum, value| std::array::from_fn(|c| sum[c] + value[c]));
    let [r, g, b, a] = sum.map(|sum| sum / view.samples.count() as f32);
    let color = match view.storage {
        storage if storage.is_depth() => [r, r, r, g / 255.0],
        storage if storage.has_four_components() => [r, g, b, a],
        _ => [r, g, b, 1.0],
    };
    color.map(|component| (component * 255.0).round() as u8)
}

//! Indices with which the two triangles of a quad, a rectangle or a point share their diagonal.
//!
//! The vertex shader makes six vertices of four corners. Naming each corner by its first vertex
//! lets the GPU shade it once.

use xenos_shader_xlate::abi::SHARED_CORNERS;
use xenos_submitter::{Buffer, Memory, vk};

use crate::Result;
use crate::gpu::Gpu;

/// A draw has at most this many points.
const MAX_PRIMITIVES: u32 = u16::MAX as u32;

/// The 32-bit indices of any such draw.
pub(super) fn corner_indices(gpu: &mut Gpu) -> Result<Buffer> {
    let size = u64::from(MAX_PRIMITIVES) * size_of_val(&SHARED_CORNERS) as u64;
    let usage = vk::BufferUsageFlags::INDEX_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
    let buffer = Buffer::new(&gpu.device, "corners", size, usage, Memory::Device)?;
    let indices = (0..).flat_map(|primitive: u32| SHARED_CORNERS.map(|it| 6 * primitive + it));
    for (bytes, index) in
        gpu.encoder.upload(buffer.whole())?.as_chunks_mut().0.iter_mut().zip(indices)
    {
        *bytes = index.to_ne_bytes();
    }
    // So that no frame counts the upload, and no draw needs a barrier for it.
    gpu.encoder.finish()?;
    gpu.encoder.take_counts();
    Ok(buffer)
}

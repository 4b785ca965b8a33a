//! The descriptor set and the pipeline layout that every draw has.

use xenos_emu_gpu::memory::MEMORY_SIZE;
use xenos_submitter::{Binding, DescriptorSet, Layout};

use super::constants::ConstantRing;
use super::extents::Extents;
use super::indices::IndexStep;
use crate::Result;
use crate::edram::Edram;
use crate::gpu::Gpu;
use crate::memory::Mirror;

pub(super) struct SharedSet {
    pub set: DescriptorSet,
    pub layout: Layout,
}

impl SharedSet {
    /// The bindings are those of `xenos_shader_xlate::abi`.
    pub fn new(
        gpu: &Gpu,
        mirror: &Mirror,
        edram: &Edram,
        constants: &ConstantRing,
        indices: &IndexStep,
        extents: &Extents,
    ) -> Result<Self> {
        let device = &gpu.device;
        let (can, quarter) = (device.capabilities(), u64::from(MEMORY_SIZE / 4));
        let views =
            can.texel_buffers.then(|| mirror.texel_views(can.large_texel_buffers)).transpose()?;
        let memory = match &views {
            Some([lower, upper]) => [
                Binding::UniformTexelBuffer(lower),
                Binding::StorageTexelBuffer(lower),
                Binding::UniformTexelBuffer(upper),
                Binding::StorageTexelBuffer(upper),
            ],
            None => [0, 1, 2, 3]
                .map(|n| Binding::WriteBuffer(mirror.buffer().range(n * quarter, quarter))),
        };
        let mut bindings = vec![
            Binding::DynamicUniformBuffer(constants.descriptor_range()),
            memory[0],
            memory[1],
            Binding::ReadBuffer(indices.staging_buffer().whole()),
            memory[2],
            memory[3],
        ];
        if gpu.binds_constant_blocks() {
            bindings.extend(constants.block_ranges().map(Binding::DynamicUniformBuffer));
        }
        bindings.extend(extents.buffer().map(|slots| Binding::WriteBuffer(slots.whole())));
        if let Edram::Buffer(buffer) = edram {
            bindings.push(Binding::StorageTexelBuffer(&buffer.texels));
        }
        let layout = device.draw_layout(&Vec::from_iter(bindings.iter().map(Binding::kind)))?;
        Ok(Self { set: DescriptorSet::new(device, &bindings)?, layout })
    }
}

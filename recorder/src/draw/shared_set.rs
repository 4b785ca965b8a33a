//! The descriptor set and the pipeline layout that every draw has.

use xenos_submitter::{Binding, DescriptorSet, Layout};

use super::constants::ConstantRing;
use super::indices::IndexStep;
use crate::Result;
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
        constants: &ConstantRing,
        indices: &IndexStep,
    ) -> Result<Self> {
        let device = &gpu.device;
        let [lower, upper] = mirror.texel_views(device.capabilities().large_texel_buffers)?;
        let mut bindings = vec![
            Binding::DynamicUniformBuffer(constants.descriptor_range()),
            Binding::UniformTexelBuffer(&lower),
            Binding::StorageTexelBuffer(&lower),
            Binding::ReadBuffer(indices.staging_buffer().whole()),
            Binding::UniformTexelBuffer(&upper),
            Binding::StorageTexelBuffer(&upper),
        ];
        if gpu.binds_constant_blocks() {
            bindings.extend(constants.block_ranges().map(Binding::DynamicUniformBuffer));
        }
        let layout = device.draw_layout(&Vec::from_iter(bindings.iter().map(Binding::kind)))?;
        Ok(Self { set: DescriptorSet::new(device, &bindings)?, layout })
    }
}

//! Descriptor set layouts and pipeline layouts, made once for each shape and kept with the device.

use ahash::AHashMap;
use ash::vk;

use super::{Device, Garbage};
use crate::timeline::lock;
use crate::{Fault, Result};

/// The push constants of every layout: as many as Vulkan promises.
pub const MAX_PUSH_BYTES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SetBinding {
    pub number: u32,
    pub kind: vk::DescriptorType,
    pub count: u32,
    pub stages: vk::ShaderStageFlags,
}

/// How the descriptors of a set get there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SetUpdate {
    /// They are written before the set is bound.
    Once,
    /// They go straight into the command buffer.
    Pushed,
    /// Those that no draw in flight uses are written at any time.
    AfterBind,
}

#[derive(Default)]
pub(crate) struct Layouts {
    sets: AHashMap<(Vec<SetBinding>, SetUpdate), vk::DescriptorSetLayout>,
    pipelines: AHashMap<(Vec<vk::DescriptorSetLayout>, vk::ShaderStageFlags), vk::PipelineLayout>,
}

impl Layouts {
    pub fn retire(&mut self, device: &Device) {
        self.pipelines.drain().for_each(|(_, layout)| device.retire(Garbage::object(layout)));
        self.sets.drain().for_each(|(_, layout)| device.retire(Garbage::object(layout)));
    }
}

impl Device {
    /// The device must have the capability that `update` needs, and room for the bindings.
    pub(crate) fn set_layout(
        &self,
        bindings: Vec<SetBinding>,
        update: SetUpdate,
    ) -> Result<vk::DescriptorSetLayout> {
        use vk::{DescriptorBindingFlags as Flags, DescriptorSetLayoutCreateFlags as Create};
        let (sets, key) = (&mut lock(&self.layouts).sets, (bindings, update));
        if let Some(&layout) = sets.get(&key) {
            return Ok(layout);
        }
        let bindings = Vec::from_iter(key.0.iter().map(|binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.number)
                .descriptor_type(binding.kind)
                .descriptor_count(binding.count)
                .stage_flags(binding.stages)
        }));
        let after_bind =
            Flags::UPDATE_AFTER_BIND | Flags::UPDATE_UNUSED_WHILE_PENDING | Flags::PARTIALLY_BOUND;
        let after_bind = vec![after_bind; bindings.len()];
        let mut after_bind =
            vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&after_bind);
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let info = match update {
            SetUpdate::Once => info,
            SetUpdate::Pushed => info.flags(Create::PUSH_DESCRIPTOR_KHR),
            SetUpdate::AfterBind => {
                info.flags(Create::UPDATE_AFTER_BIND_POOL).push_next(&mut after_bind)
            }
        };
        let layout = self.create(Fault::ObjectMemory, "creating a set layout", |raw| {
            // SAFETY: callers keep to the device's capabilities and limits.
            unsafe { raw.create_descriptor_set_layout(&info, None) }
        })?;
        sets.insert(key, layout);
        Ok(layout)
    }

    /// `stage_flags` are the stages that read the push constants.
    pub(crate) fn pipeline_layout(
        &self,
        sets: Vec<vk::DescriptorSetLayout>,
        stage_flags: vk::ShaderStageFlags,
    ) -> Result<vk::PipelineLayout> {
        let (pipelines, key) = (&mut lock(&self.layouts).pipelines, (sets, stage_flags));
        if let Some(&layout) = pipelines.get(&key) {
            return Ok(layout);
        }
        let push = [vk::PushConstantRange { stage_flags, offset: 0, size: MAX_PUSH_BYTES as u32 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&key.0);
        let layout = self.create(Fault::ObjectMemory, "creating a pipeline layout", |raw| {
            // SAFETY: the set layouts are the device's, and at most the last is pushed.
            unsafe { raw.create_pipeline_layout(&info.push_constant_ranges(&push), None) }
        })?;
        pipelines.insert(key, layout);
        Ok(layout)
    }
}

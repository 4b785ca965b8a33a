//! Pipeline layouts, made once for each shape and kept as long as the device.

use ahash::AHashMap;
use ash::vk::{self, ShaderStageFlags as Stages};

use crate::device::Garbage;
use crate::timeline::lock;
use crate::{BindingKind, Device, Error, Fault, Result};

/// The push constants of every layout: as many as Vulkan promises.
pub const MAX_PUSH_BYTES: usize = 128;

/// The most bindings in a set.
pub(crate) const MAX_BINDINGS: u32 = 128;

const DRAW_STAGES: Stages = Stages::from_raw(Stages::VERTEX.as_raw() | Stages::FRAGMENT.as_raw());
const HELPER_STAGES: Stages = Stages::from_raw(DRAW_STAGES.as_raw() | Stages::COMPUTE.as_raw());

/// A pipeline layout of a device. Its last set changes from draw to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) raw: vk::PipelineLayout,
    pub(crate) stages: Stages,
    pub(crate) last_set: u32,
    pub(crate) last_set_layout: vk::DescriptorSetLayout,
    /// Whether the last set is pushed, and not allocated.
    pub(crate) pushed: bool,
    /// Whether a draw may be skipped when its pipeline is late.
    pub(crate) skippable: bool,
}

impl Layout {
    /// Stands in until a rendering binds its first pipeline.
    pub(crate) const NONE: Self = Self {
        raw: vk::PipelineLayout::null(),
        stages: Stages::empty(),
        last_set: 0,
        last_set_layout: vk::DescriptorSetLayout::null(),
        pushed: false,
        skippable: false,
    };
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct SetShape {
    kinds: Vec<BindingKind>,
    stages: Stages,
    pushed: bool,
}

#[derive(Default)]
pub(crate) struct Layouts {
    sets: AHashMap<SetShape, vk::DescriptorSetLayout>,
    pipelines: AHashMap<Vec<vk::DescriptorSetLayout>, vk::PipelineLayout>,
}

impl Layouts {
    pub fn retire(&mut self, device: &Device) {
        self.pipelines.drain().for_each(|(_, layout)| device.retire(Garbage::object(layout)));
        self.sets.drain().for_each(|(_, layout)| device.retire(Garbage::object(layout)));
    }
}

impl Device {
    /// The layout of a compute or full-screen helper: `bindings` in set 0.
    pub fn helper_layout(&self, bindings: &[BindingKind]) -> Result<Layout> {
        self.layout(None, bindings, HELPER_STAGES)
    }

    /// The layout of a guest's draw: `shared` in set 0, and `textures` textures in set 1.
    ///
    /// Set 0 and the push constants stay bound between layouts with the same `shared`. The
    /// textures must be pushed again when their number changes.
    pub fn draw_layout(&self, shared: &[BindingKind], textures: u32) -> Result<Layout> {
        if textures > self.capabilities().max_textures {
            return Err(Error::Unsupported(format!("{textures} textures in a draw")));
        }
        let textures = vec![BindingKind::Texture; textures as usize];
        self.layout(Some(self.shared_set_layout(shared)?), &textures, DRAW_STAGES)
    }

    pub(super) fn shared_set_layout(
        &self,
        kinds: &[BindingKind],
    ) -> Result<vk::DescriptorSetLayout> {
        self.set_layout(SetShape { kinds: kinds.to_vec(), stages: DRAW_STAGES, pushed: false })
    }

    fn set_layout(&self, shape: SetShape) -> Result<vk::DescriptorSetLayout> {
        let sets = &mut lock(&self.layouts).sets;
        if let Some(&layout) = sets.get(&shape) {
            return Ok(layout);
        }
        let binding = |(number, kind): (u32, &BindingKind)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(kind.descriptor_type())
                .descriptor_count(1)
                .stage_flags(shape.stages)
        };
        let bindings: Vec<_> = (0..).zip(&shape.kinds).map(binding).collect();
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        if shape.pushed {
            info.flags = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        }
        let layout = self.create(Fault::ObjectMemory, "creating a set layout", |raw| {
            // SAFETY: a pushed layout is within the device's limit.
            unsafe { raw.create_descriptor_set_layout(&info, None) }
        })?;
        sets.insert(shape, layout);
        Ok(layout)
    }

    fn layout(
        &self,
        shared: Option<vk::DescriptorSetLayout>,
        kinds: &[BindingKind],
        stages: Stages,
    ) -> Result<Layout> {
        let on = self.capabilities();
        let pushed = on.push_descriptors && kinds.len() <= on.max_push_descriptors as usize;
        let last_set_layout =
            self.set_layout(SetShape { kinds: kinds.to_vec(), stages, pushed })?;
        let sets: Vec<_> = shared.into_iter().chain([last_set_layout]).collect();
        let (last_set, skippable) = (sets.len() as u32 - 1, shared.is_some());
        let raw = self.pipeline_layout(sets, stages)?;
        Ok(Layout { raw, stages, last_set, last_set_layout, pushed, skippable })
    }

    fn pipeline_layout(
        &self,
        sets: Vec<vk::DescriptorSetLayout>,
        stage_flags: Stages,
    ) -> Result<vk::PipelineLayout> {
        let pipelines = &mut lock(&self.layouts).pipelines;
        if let Some(&layout) = pipelines.get(&sets) {
            return Ok(layout);
        }
        let push = [vk::PushConstantRange { stage_flags, offset: 0, size: MAX_PUSH_BYTES as u32 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        let layout = self.create(Fault::ObjectMemory, "creating a pipeline layout", |raw| {
            // SAFETY: the set layouts are the device's, and only the last is pushed.
            unsafe { raw.create_pipeline_layout(&info.push_constant_ranges(&push), None) }
        })?;
        pipelines.insert(sets, layout);
        Ok(layout)
    }
}

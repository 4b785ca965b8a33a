//! The layout that all of a guest's draws share, and those of helper passes.

use ash::vk::{self, ShaderStageFlags as Stages};

use crate::device::{SetBinding, SetUpdate};
use crate::{BINDLESS_TEXTURES, BindingKind, Device, GraphicsStage, MAX_STAGE_TEXTURES, Result};

/// A pipeline layout of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) raw: vk::PipelineLayout,
    pub(crate) stages: Stages,
    /// The set that holds a draw's textures, or a helper's bindings.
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

    /// The same layout, for a pipeline whose draws must wait however late it is.
    #[must_use]
    pub fn never_skipped(self) -> Self {
        Self { skippable: false, ..self }
    }
}

/// The binding of a stage's first texture where textures are not bindless.
pub(crate) fn first_texture_binding(stage: GraphicsStage) -> u32 {
    stage as u32 * MAX_STAGE_TEXTURES
}

fn in_order(kinds: &[BindingKind], stages: Stages) -> Vec<SetBinding> {
    let binding = |(number, kind): (u32, &BindingKind)| SetBinding {
        number,
        kind: kind.descriptor_type(),
        count: 1,
        stages,
    };
    (0..).zip(kinds).map(binding).collect()
}

impl Device {
    /// The layout of a compute or full-screen helper: `bindings` in set 0.
    pub fn helper_layout(&self, bindings: &[BindingKind]) -> Result<Layout> {
        let (on, stages) =
            (self.capabilities(), GraphicsStage::all_shader_flags() | Stages::COMPUTE);
        let pushed = on.push_descriptors && bindings.len() <= on.max_push_descriptors as usize;
        let update = if pushed { SetUpdate::Pushed } else { SetUpdate::Once };
        let last_set_layout = self.set_layout(in_order(bindings, stages), update)?;
        let raw = self.pipeline_layout(vec![last_set_layout], stages)?;
        Ok(Layout { raw, stages, last_set: 0, last_set_layout, pushed, skippable: false })
    }

    /// The layout of every draw of a guest's, whatever its shaders: `shared` in set 0, and in set 1
    /// the textures, as [`TextureTable`](crate::TextureTable) describes.
    pub fn draw_layout(&self, shared: &[BindingKind]) -> Result<Layout> {
        let (stages, textures) = (GraphicsStage::all_shader_flags(), self.texture_set_layout()?);
        Ok(Layout {
            raw: self.pipeline_layout(vec![self.shared_set_layout(shared)?, textures], stages)?,
            stages,
            last_set: 1,
            last_set_layout: textures,
            pushed: false,
            skippable: true,
        })
    }

    pub(super) fn shared_set_layout(
        &self,
        kinds: &[BindingKind],
    ) -> Result<vk::DescriptorSetLayout> {
        self.set_layout(in_order(kinds, GraphicsStage::all_shader_flags()), SetUpdate::Once)
    }

    pub(super) fn texture_set_layout(&self) -> Result<vk::DescriptorSetLayout> {
        use vk::DescriptorType as Type;
        if self.capabilities().bindless_textures {
            let stages = GraphicsStage::all_shader_flags();
            let (kind, count) = (Type::COMBINED_IMAGE_SAMPLER, BINDLESS_TEXTURES);
            let array = SetBinding { number: 0, kind, count, stages };
            return self.set_layout(vec![array], SetUpdate::AfterBind);
        }
        let of_stage = |stage: GraphicsStage| {
            (0..self.capabilities().max_textures).map(move |place| SetBinding {
                number: first_texture_binding(stage) + place,
                kind: Type::COMBINED_IMAGE_SAMPLER,
                count: 1,
                stages: stage.shader_flag(),
            })
        };
        self.set_layout(
            GraphicsStage::ALL.into_iter().flat_map(of_stage).collect(),
            SetUpdate::Once,
        )
    }
}

//! Which pipeline a draw uses.

use xenos_emu_gpu::registers::index::*;
use xenos_emu_gpu::state::{GpuState, Group};

use super::Primitive;
use super::plan::Plan;
use super::shaders::{Programs, Shaders};
use super::stage_textures::StageTextures;
use crate::Result;
use crate::edram::TargetLayout;
use crate::memo::{Memo, MemoControl, MemoKind, Versioned};
use crate::pipelines::{PipelineId, PipelineKey, PipelineRequest, Pipelines};

const MATERIAL_BITS: u32 = 8;
/// The groups that titles switch along with their shaders, and all their registers.
const MATERIAL_GROUPS: &[Group] = &[Group::Program, Group::Equations];
const MATERIAL_REGISTERS: [u32; 11] = [
    RB_BLENDCONTROL0,
    RB_BLENDCONTROL1,
    RB_BLENDCONTROL2,
    RB_BLENDCONTROL3,
    SQ_PROGRAM_CNTL,
    SQ_CONTEXT_MISC,
    SQ_INTERPOLATOR_CNTL,
    SQ_WRAPPING_0,
    SQ_WRAPPING_1,
    SQ_VS_CONST,
    SQ_PS_CONST,
];

/// What draws alternate between. It is held by value, because an epoch never comes back.
#[derive(PartialEq)]
struct Material {
    shaders: [u64; 2],
    registers: [u32; MATERIAL_REGISTERS.len()],
}

impl Material {
    fn of(state: &GpuState, Programs { vertex, pixel }: Programs<'_>) -> Self {
        Self {
            shaders: [vertex.shader.hash(), pixel.map_or(0, |pixel| pixel.shader.hash())],
            registers: MATERIAL_REGISTERS.map(|index| state.registers.word(index)),
        }
    }

    fn place(&self) -> usize {
        let ([vertex, pixel], blend) = (self.shaders, u64::from(self.registers[0]));
        let mixed = (vertex.rotate_left(1) ^ pixel ^ blend).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed >> (u64::BITS - MATERIAL_BITS)) as usize
    }
}

/// What the earlier steps of a draw have settled.
pub(super) struct Inputs<'a> {
    pub state: &'a GpuState,
    pub shaders: &'a Shaders,
    pub programs: Programs<'a>,
    pub plan: &'a Plan,
    pub shape: Versioned<'a, (Primitive, TargetLayout)>,
    pub textures: &'a [StageTextures; 2],
}

impl Inputs<'_> {
    fn request(&self) -> PipelineRequest<'_> {
        let (Programs { vertex, pixel }, (primitive, layout)) = (self.programs, *self.shape.value);
        PipelineRequest {
            registers: &self.state.registers,
            vertex: (&vertex.shader, self.textures[0].variants()),
            pixel: pixel.map(|pixel| (&pixel.shader, self.textures[1].variants())),
            color_masks: self.plan.outputs.color_masks,
            class: primitive.class,
            expansion: primitive.expansion,
            layout,
        }
    }
}

/// Each number here is a sum of epochs and versions, which only rise.
pub(super) struct PipelineChoice {
    last: Memo<u64, Option<PipelineId>>,
    by_material: Vec<Memo<(u64, Material), Option<PipelineId>>>,
}

impl PipelineChoice {
    pub fn new() -> Self {
        Self {
            last: Memo::new(MemoKind::Pipeline),
            by_material: (0..1 << MATERIAL_BITS).map(|_| Memo::new(MemoKind::Material)).collect(),
        }
    }

    /// `None` if the device cannot have such a pipeline.
    #[inline(always)]
    pub fn choose(
        &mut self,
        memos: &mut MemoControl,
        pipelines: &mut Pipelines,
        draw: &Inputs<'_>,
    ) -> Result<Option<PipelineId>> {
        let all_but_shaders = draw.state.epoch_of(PipelineKey::READS)
            + draw.plan.outputs_version
            + draw.shape.version
            + draw.textures.iter().map(|stage| stage.versions.variants).sum::<u64>()
            + pipelines.generation();
        let mut failure = None;
        let chosen = *self
            .last
            .get(memos, all_but_shaders + draw.shaders.epoch(), |memos| {
                let material = Material::of(draw.state, draw.programs);
                let surroundings = all_but_shaders - draw.state.epoch_of(MATERIAL_GROUPS);
                let look_up = |_: &mut _| {
                    let found = pipelines.get(&draw.request());
                    found.map_err(|error| failure = Some(error)).ok().flatten()
                };
                *self.by_material[material.place()]
                    .get(memos, (surroundings, material), look_up)
                    .value
            })
            .value;
        if let Some(error) = failure {
            // So that the draw asks again when memory has been freed.
            *self = Self::new();
            return Err(error);
        }
        Ok(chosen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_material_holds_every_register_of_its_groups() {
        let is_material =
            |&index: &u32| Group::of(index).is_some_and(|group| MATERIAL_GROUPS.contains(&group));
        let mut held = MATERIAL_REGISTERS;
        held.sort_unstable();
        assert_eq!((0..0x8000).filter(is_material).collect::<Vec<_>>(), held);
        assert!(MATERIAL_GROUPS.iter().all(|group| PipelineKey::READS.contains(group)));
    }
}

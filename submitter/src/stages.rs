//! The shader stages of a graphics pipeline. Layouts, builds and barriers all take them from here.

use ash::vk::{PipelineStageFlags2, ShaderStageFlags};

/// A programmable stage of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphicsStage {
    /// The vertex shader.
    Vertex,
    /// The fragment shader.
    Fragment,
}

impl GraphicsStage {
    /// Every stage, in the order in which they run, each at the index that it casts to.
    pub const ALL: [Self; Self::COUNT] = [Self::Vertex, Self::Fragment];
    /// How many stages there are.
    pub const COUNT: usize = 2;

    pub(crate) fn shader_flag(self) -> ShaderStageFlags {
        match self {
            Self::Vertex => ShaderStageFlags::VERTEX,
            Self::Fragment => ShaderStageFlags::FRAGMENT,
        }
    }

    pub(crate) fn pipeline_flag(self) -> PipelineStageFlags2 {
        match self {
            Self::Vertex => PipelineStageFlags2::VERTEX_SHADER,
            Self::Fragment => PipelineStageFlags2::FRAGMENT_SHADER,
        }
    }

    pub(crate) fn all_shader_flags() -> ShaderStageFlags {
        Self::ALL.iter().fold(ShaderStageFlags::empty(), |all, stage| all | stage.shader_flag())
    }

    pub(crate) fn all_pipeline_flags() -> PipelineStageFlags2 {
        Self::ALL.iter().fold(PipelineStageFlags2::NONE, |all, stage| all | stage.pipeline_flag())
    }
}

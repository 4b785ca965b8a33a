//! What becomes of a draw's samples after the pixel shader: the tests, blending and the writes.
//!
//! Dynamic state, viewports, shaders and pipelines depend on how EDRAM is kept only through
//! [`OutputMerger`].

mod host_targets;

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::{RbBlendControl, RbDepthControl, RegisterFile};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::AttachmentOutput;
use xenos_submitter::{DepthBias, DepthStencil, OutputDesc};

pub(crate) use host_targets::HostTargetMerger;

use super::TargetLayout;

/// How a draw's output is merged into EDRAM. Each method names the register groups that it may
/// read, which the steps that call it declare.
pub(crate) trait OutputMerger: Send + Sync {
    /// The rasterizer's depth where the guest's is 1. Reads `Targets`.
    fn depth_scale(&self, registers: &RegisterFile) -> f32;

    /// The host samples that are rasterized for a pixel with these samples of the guest's.
    fn sample_mask(&self, msaa: MsaaSamples) -> u32;

    /// What the host's fixed function does. `tests` are those of the guest's that can matter,
    /// and `depth_range` is the viewport's, or `None` if the pixel shader exports depth.
    /// Reads `Targets`, `Raster`, `PolygonOffset`, `DepthStencil` and `BlendColor`.
    fn dynamic_state(
        &self,
        registers: &RegisterFile,
        tests: RbDepthControl,
        has_faces: bool,
        depth_range: Option<[f32; 2]>,
    ) -> MergerState;

    /// What the pixel shader does with its results. Reads `Targets`.
    fn shader_output(
        &self,
        registers: &RegisterFile,
        pixel: &Shader,
        writes: TargetWrites,
    ) -> AttachmentOutput;

    /// The last part of a pipeline's key. Reads `Blend`.
    fn output_key(&self, registers: &RegisterFile, writes: TargetWrites) -> OutputKey;

    /// The last part of a pipeline.
    fn output_desc(&self, key: &OutputKey) -> OutputDesc;
}

/// The part of the dynamic state that an [`OutputMerger`] decides.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MergerState {
    pub depth_stencil: DepthStencil,
    pub depth_bias: Option<DepthBias>,
    /// What is added to both ends of the viewport's range of depth.
    pub depth_shift: f32,
    pub blend_color: [f32; 4],
}

/// The targets of a draw's rendering, and the components that the draw writes of each colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TargetWrites {
    pub layout: TargetLayout,
    pub color_masks: [u8; 4],
}

impl TargetWrites {
    /// Masks count only for targets that the rendering has.
    #[inline]
    pub fn new(layout: TargetLayout, masks: [u8; 4]) -> Self {
        let color_masks = [0, 1, 2, 3].map(|n| layout.color(n).map_or(0, |_| masks[n] & 0xF));
        Self { layout, color_masks }
    }
}

/// What tells the output states of pipelines apart.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct OutputKey {
    writes: TargetWrites,
    /// The controls of the targets that are written, and zero for the rest.
    blends: [RbBlendControl; 4],
}

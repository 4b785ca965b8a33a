//! What becomes of a draw's samples after the pixel shader: the tests, blending and the writes.
//!
//! Dynamic state, viewports, shaders and pipelines depend on how EDRAM is kept only through
//! [`OutputMerger`].

mod host_targets;
mod interlock;

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::edram::{Scale, Storage};
use xenos_emu_gpu::float::finite;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::MsaaSamples;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{AttachmentOutput, EdramOutput};
use xenos_submitter::{DepthBias, DepthStencil, OutputDesc};

pub(crate) use host_targets::HostTargetMerger;
pub(crate) use interlock::InterlockMerger;

use super::TargetLayout;
use super::formats::depth_range;

/// The guest's slope factor counts sixteenths of a pixel.
const SUBPIXELS: f32 = 16.0;

/// How a draw's output is merged into EDRAM. Each method names the register groups that it may
/// read, which the steps that call it declare.
pub(crate) trait OutputMerger: Send + Sync {
    /// The rasterizer's depth where the guest's is 1. Reads `Targets`.
    fn depth_scale(&self, registers: &RegisterFile) -> f32 {
        let storage = Storage::of_depth(registers.get::<RbDepthInfo>().depth_format());
        (depth_range(storage) as f32).recip()
    }

    /// Whether pixel shaders test and blend, so that even a draw of depth alone needs one.
    fn is_in_shader(&self) -> bool;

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

    /// What the pixel shader writes to attachments, and to EDRAM itself. Reads `Targets`, and
    /// `Blend` if the merger is in the shader.
    fn shader_output(
        &self,
        registers: &RegisterFile,
        pixel: &Shader,
        writes: TargetWrites,
    ) -> (AttachmentOutput, EdramOutput);

    /// The last part of a pipeline's key. Reads `Blend`.
    fn output_key(&self, registers: &RegisterFile, writes: TargetWrites) -> OutputKey;

    /// The last part of a pipeline.
    fn output_desc(&self, key: &OutputKey) -> OutputDesc;
}

/// Those of front and back faces, where they are drawn. Slope factors count host pixels.
fn polygon_offsets(registers: &RegisterFile, has_faces: bool, scale: Scale) -> [PolygonOffset; 2] {
    let mode = registers.get::<PaSuScModeCntl>();
    let (front, back) = (registers.polygon_offset_front(), registers.polygon_offset_back());
    let faces = match has_faces {
        true => [
            (mode.poly_offset_front_enable() && !mode.cull_front(), front),
            (mode.poly_offset_back_enable() && !mode.cull_back(), back),
        ],
        false => [(mode.poly_offset_para_enable(), front); 2],
    };
    faces.map(|(is_on, it)| match is_on {
        true => PolygonOffset {
            scale: finite(it.scale) * scale.get() as f32 / SUBPIXELS,
            offset: finite(it.offset),
        },
        false => PolygonOffset::default(),
    })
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

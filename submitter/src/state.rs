//! The state that every graphics pipeline leaves dynamic.

use ash::vk;

/// How vertices become primitives. It changes far more often than the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    /// It must be of the class (points, lines, triangles) that the pipeline was built for.
    pub kind: vk::PrimitiveTopology,
    /// Whether an index of all ones starts a new primitive. Only strips and fans allow it.
    pub restarts: bool,
}

impl Default for Topology {
    fn default() -> Self {
        Self { kind: vk::PrimitiveTopology::TRIANGLE_LIST, restarts: false }
    }
}

/// How primitives become fragments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Raster {
    /// The faces that are not drawn.
    pub cull_mode: vk::CullModeFlags,
    /// The winding of the front face.
    pub front_face: vk::FrontFace,
    /// Whether only the vertex shader runs.
    pub discard: bool,
    /// In pixels. It is kept within what the device can draw.
    pub line_width: f32,
    /// The polygon offset.
    pub depth_bias: Option<DepthBias>,
}

impl Default for Raster {
    fn default() -> Self {
        Self {
            cull_mode: vk::CullModeFlags::NONE,
            front_face: vk::FrontFace::COUNTER_CLOCKWISE,
            discard: false,
            line_width: 1.0,
            depth_bias: None,
        }
    }
}

/// A polygon offset.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthBias {
    /// In the depth format's smallest steps.
    pub constant: f32,
    /// The factor of the depth's slope.
    pub slope: f32,
}

/// The depth and stencil tests. The default has neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DepthStencil {
    /// Whether depth is tested. Without the test it is not written either.
    pub depth_test: bool,
    /// Whether depth is written.
    pub depth_write: bool,
    /// The comparison that a fragment must pass.
    pub depth_compare: vk::CompareOp,
    /// Whether stencil is tested and written.
    pub stencil_test: bool,
    /// The stencil state of front faces.
    pub front: StencilFace,
    /// The stencil state of back faces.
    pub back: StencilFace,
}

/// The stencil test of one face.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StencilFace {
    /// What happens when the stencil test fails.
    pub fail: vk::StencilOp,
    /// What happens when both tests pass.
    pub pass: vk::StencilOp,
    /// What happens when only the depth test fails.
    pub depth_fail: vk::StencilOp,
    /// The comparison.
    pub compare: vk::CompareOp,
    /// The bits that are compared.
    pub compare_mask: u8,
    /// The bits that are written.
    pub write_mask: u8,
    /// The value that is compared and that `REPLACE` writes.
    pub reference: u8,
}

impl DepthStencil {
    /// Writes every fragment's depth if `depth`, and `reference` (or the shader's exported value)
    /// to the stencil bits of `stencil_mask`.
    pub fn overwrite(depth: bool, stencil_mask: u8, reference: u8) -> Self {
        let face = StencilFace {
            pass: vk::StencilOp::REPLACE,
            compare: vk::CompareOp::ALWAYS,
            write_mask: stencil_mask,
            reference,
            ..StencilFace::default()
        };
        Self {
            depth_test: depth,
            depth_write: depth,
            depth_compare: vk::CompareOp::ALWAYS,
            stencil_test: stencil_mask != 0,
            front: face,
            back: face,
        }
    }
}

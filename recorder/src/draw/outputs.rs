//! What a draw writes, which decides its targets and whether it is worth drawing at all.

use bitfield_struct::bitfield;
use xenos_emu_gpu::edram::TargetUse;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::{CompareFunction, EdramMode, StencilOp, VertexExportMode};
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::PixelKey;

use super::shaders::DrawShaders;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Outputs {
    /// Whether any sample can come of it.
    pub rasterizes: bool,
    pub runs_pixel_shader: bool,
    pub exports_depth: bool,
    /// Whether a kill, a branch, the alpha test, alpha to coverage or the mask can drop a sample.
    pub rejects_samples: bool,
    /// The components written of each colour target.
    pub color_masks: [u8; 4],
    /// The tests, with those that cannot matter switched off.
    pub tests: RbDepthControl,
    pub targets: TargetUse,
}

impl Outputs {
    pub(super) fn derive(registers: &RegisterFile, effects: SideEffects, has_faces: bool) -> Self {
        let surface = registers.get::<RbSurfaceInfo>();
        let rasterizes = !effects.is_multipass && rasterizes(registers, has_faces);
        let pixel = if rasterizes { effects.pixel } else { ShaderEffects::new() };
        let written = pixel.color_targets();
        let color_masks = [0, 1, 2, 3].map(|n| color_mask(registers, n) * (written >> n & 1));
        let tests = if rasterizes { live_tests(registers) } else { RbDepthControl::new() };

        let color = |n: usize| {
            let info = registers.color_info(n);
            (color_masks[n] != 0).then(|| (info.color_base() as u16, info.color_format()))
        };
        let depth = registers.get::<RbDepthInfo>();
        let targets = TargetUse {
            pitch: surface.surface_pitch(),
            msaa: surface.msaa_samples(),
            colors: [0, 1, 2, 3].map(color),
            depth: (tests.z_enable() || tests.stencil_enable())
                .then(|| (depth.depth_base() as u16, depth.depth_format())),
            depth_written: tests.z_write_enable() || writes_stencil(registers, tests),
            first_row: 0,
        };
        let (exports_depth, rejects_samples) =
            (pixel.writes_depth(), rasterizes && rejects_samples(registers, pixel));
        let runs_pixel_shader =
            color_masks != [0; 4] || exports_depth || rejects_samples || pixel.exports_memory();
        Self {
            rasterizes,
            runs_pixel_shader,
            exports_depth,
            rejects_samples,
            color_masks,
            tests,
            targets,
        }
    }

    pub fn writes_edram(&self) -> bool {
        self.color_masks != [0; 4] || self.targets.depth_written
    }
}

/// All that a plan takes from a shader, so that most shaders share one value.
#[bitfield(u8)]
#[derive(PartialEq, Eq)]
pub(super) struct ShaderEffects {
    #[bits(4)]
    color_targets: u8,
    kills: bool,
    writes_depth: bool,
    pub exports_memory: bool,
    may_skip_targets: bool,
}

impl ShaderEffects {
    pub fn of(shader: &Shader) -> Self {
        Self::new()
            .with_color_targets(shader.color_targets())
            .with_may_skip_targets(shader.may_skip_targets())
            .with_kills(shader.kills())
            .with_writes_depth(shader.writes_depth())
            .with_exports_memory(shader.exports_memory())
    }
}

/// All that a plan takes from outside the fixed-function registers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct SideEffects {
    pub vertex: ShaderEffects,
    /// None are set without a pixel shader.
    pub pixel: ShaderEffects,
    /// Whether the vertex shader only exports memory.
    is_multipass: bool,
    pub counts_samples: bool,
}

impl SideEffects {
    #[inline(always)]
    pub fn of(registers: &RegisterFile, shaders: DrawShaders<'_>, counts_samples: bool) -> Self {
        Self {
            vertex: shaders.vertex.effects,
            pixel: shaders.pixel.map_or(ShaderEffects::new(), |pixel| match pixel.effects {
                effects if effects.may_skip_targets() => {
                    effects.with_color_targets(pixel.shader.reachable_targets(registers))
                }
                effects => effects,
            }),
            is_multipass: registers.get::<SqProgramCntl>().vs_export_mode()
                == VertexExportMode::Multipass,
            counts_samples,
        }
    }
}

fn rasterizes(registers: &RegisterFile, has_faces: bool) -> bool {
    let (mode, query) = (registers.get::<PaSuScModeCntl>(), registers.get::<PaScVizQuery>());
    let edram_mode = registers.get::<RbModeControl>().edram_mode();
    matches!(edram_mode, EdramMode::ColorDepth | EdramMode::DepthOnly)
        && registers.get::<RbSurfaceInfo>().surface_pitch() != 0
        && !(has_faces && mode.cull_front() && mode.cull_back())
        && !query.kill_pix_post_hi_z()
}

fn color_mask(registers: &RegisterFile, target: usize) -> u8 {
    let present = (1 << registers.color_info(target).color_format().component_count()) - 1;
    match registers.get::<RbColorMask>().target(target) & present {
        0 => 0,
        // Absent components count as written, so that no driver takes its masked path for them.
        mask => (mask | !present) as u8 & 0xF,
    }
}

fn live_tests(registers: &RegisterFile) -> RbDepthControl {
    let tests = registers.get::<RbDepthControl>();
    let writes = tests.z_enable() && tests.z_write_enable();
    let compares = tests.z_enable() && tests.zfunc() != CompareFunction::Always;
    tests.with_z_enable(writes || compares).with_z_write_enable(writes)
}

fn writes_stencil(registers: &RegisterFile, tests: RbDepthControl) -> bool {
    let writes = |masks: RbStencilRefMask, operations| {
        masks.stencilwritemask() != 0 && operations != [StencilOp::Keep; 3]
    };
    let front = [tests.stencilfail(), tests.stencilzpass(), tests.stencilzfail()];
    let back = [tests.stencilfail_bf(), tests.stencilzpass_bf(), tests.stencilzfail_bf()];
    tests.stencil_enable()
        && (writes(registers.get(), front)
            || tests.backface_enable() && writes(registers.stencil_ref_mask_back(), back))
}

fn rejects_samples(registers: &RegisterFile, pixel: ShaderEffects) -> bool {
    let control = registers.get::<RbColorControl>();
    let tests_alpha = control.alpha_to_mask_enable()
        || control.alpha_test_enable() && control.alpha_func() != CompareFunction::Always;
    pixel.kills()
        || pixel.may_skip_targets()
        || PixelKey::masks_samples(registers)
        || tests_alpha && pixel.color_targets() & 1 != 0
}

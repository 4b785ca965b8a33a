//! What a pixel shader needs to test, blend and pack its samples in EDRAM itself.

use std::array;

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::edram::{DEPTH_SLOT, Scale, View};
use xenos_emu_gpu::registers::{
    PolygonOffset, RbBlendControl, RbDepthControl, RbDepthInfo, RbStencilRefMask, RegisterFile,
};
use xenos_emu_gpu::types::{
    ColorTargetFormat, CompareFunction, DepthTargetFormat, MsaaSamples, StencilOp,
};

use crate::Shader;

/// The part of a draw's output state that is compiled into an interlocked shader. The default has
/// no target, and any bits translate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct EdramOutput {
    /// The bytes of each written target's [`RbBlendControl`].
    blends: [[u8; 4]; 4],
    colors: [ColorState; 4],
    pub(crate) surface: SurfaceState,
    /// A bit for each written target that has an exponent bias.
    biased: u8,
}

#[bitfield(u8)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
struct ColorState {
    #[bits(4)]
    format: u32,
    #[bits(4)]
    mask: u8,
}

#[bitfield(u8)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
pub(crate) struct SurfaceState {
    /// The [`MsaaSamples`].
    #[bits(2)]
    samples: u32,
    #[bits(2)]
    scale_less_one: u32,
    pub has_depth: bool,
    pub is_depth_float: bool,
    #[bits(2)]
    __: u8,
}

impl SurfaceState {
    pub fn msaa(self) -> MsaaSamples {
        MsaaSamples::from_bits(self.samples())
    }

    pub fn scale(self) -> u32 {
        self.scale_less_one() + 1
    }
}

/// A colour target that an interlocked shader writes.
#[derive(Clone, Copy)]
pub(crate) struct ColorOutput {
    pub slot: u8,
    pub format: ColorTargetFormat,
    /// A bit for each component that is written.
    pub mask: u8,
    pub blend: RbBlendControl,
    pub is_biased: bool,
}

impl EdramOutput {
    /// Reads the target and blend registers. `masks` are the components written of each colour.
    pub fn new(
        registers: &RegisterFile,
        pixel: &Shader,
        masks: [u8; 4],
        has_depth: bool,
        msaa: MsaaSamples,
        scale: Scale,
    ) -> Self {
        let mut output = Self::default();
        for n in (0..4).filter(|&n| masks[n] != 0 && pixel.color_targets() >> n & 1 != 0) {
            let info = registers.color_info(n);
            let format = info.color_format().into_bits();
            output.colors[n] = ColorState::new().with_format(format).with_mask(masks[n] & 0xF);
            output.blends[n] = registers.blend_control(n).into_bits().to_le_bytes();
            output.biased |= u8::from(info.color_exp_bias() != 0) << n;
        }
        if has_depth || output != Self::default() {
            let is_float =
                registers.get::<RbDepthInfo>().depth_format() == DepthTargetFormat::D24FS8;
            output.surface = SurfaceState::new()
                .with_samples(msaa.into_bits())
                .with_scale_less_one(scale.get() - 1)
                .with_has_depth(has_depth)
                .with_is_depth_float(has_depth && is_float);
        }
        output
    }

    /// Whether the shader reaches EDRAM at all.
    pub fn has_targets(&self) -> bool {
        self.surface.has_depth() || self.colors().next().is_some()
    }

    pub(crate) fn colors(&self) -> impl Iterator<Item = ColorOutput> {
        let all =
            (0..).zip(self.colors).zip(self.blends).map(|((slot, state), blend)| ColorOutput {
                slot,
                format: ColorTargetFormat::from_bits(state.format()),
                mask: state.mask(),
                blend: u32::from_le_bytes(blend).into(),
                is_biased: self.biased >> slot & 1 != 0,
            });
        all.filter(|color| color.mask != 0)
    }
}

/// The host sample that is rasterized for one of the guest's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RasterSample {
    /// Its index.
    pub host: u8,
    /// Where it lies, in sixteenths of a pixel from the top left corner.
    pub position: [u8; 2],
}

/// What the recorder has decided about an interlocked draw.
#[derive(Clone, Copy, Debug)]
pub struct EdramDraw {
    /// The colour targets, then depth.
    pub views: [Option<View>; 5],
    /// The tests, with those that cannot matter switched off.
    pub tests: RbDepthControl,
    /// Whether the primitives have a back.
    pub has_faces: bool,
    /// The offsets of front and back faces. A slope factor counts host pixels.
    pub polygon_offsets: [PolygonOffset; 2],
    /// What an interpolated depth is clamped to, before its offset.
    pub greatest_depth: f32,
    /// For each of the guest's samples.
    pub samples: [RasterSample; 4],
}

/// The rest of the output state. It follows the [`SystemConstants`](super::SystemConstants).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct EdramConstants {
    /// In tiles, as are the next two.
    pub(crate) color_bases: [u32; 4],
    pub(crate) depth_base: u32,
    /// That of a target with 32-bit samples.
    pub(crate) pitch: u32,
    /// A [`CompareFunction`].
    pub(crate) depth_function: u32,
    /// The bits of a word that a sample which passes replaces with its depth.
    pub(crate) depth_write_mask: u32,
    /// The front, then the back.
    pub(crate) faces: [FaceConstants; 2],
    pub(crate) blend_color: [f32; 4],
    /// A byte for each guest sample: the bit of its host sample.
    pub(crate) host_samples: u32,
    /// A byte for each guest sample: the sixteenths across in the low half, and those down.
    pub(crate) sample_positions: u32,
    pub(crate) greatest_depth: f32,
    padding: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FaceConstants {
    /// A byte each: the stencil function, and the operations for a failed stencil test, a failed
    /// depth test and a pass.
    pub stencil_test: u32,
    /// A byte each: the reference, the bits that are compared, and those that are written.
    pub stencil_masks: u32,
    pub slope_factor: f32,
    pub depth_offset: f32,
}

// As bytes, so that a guest's NaN equals itself.
impl PartialEq for EdramConstants {
    fn eq(&self, other: &Self) -> bool {
        bytemuck::bytes_of(self) == bytemuck::bytes_of(other)
    }
}

impl EdramConstants {
    /// Reads the stencil references and the blend colour.
    pub fn new(registers: &RegisterFile, draw: &EdramDraw) -> Self {
        let EdramDraw { views, tests, samples, .. } = *draw;
        let base = |slot: usize| views[slot].map_or(0, View::base);
        let any_view = views.into_iter().flatten().next();
        let function = if tests.z_enable() { tests.zfunc() } else { CompareFunction::Always };
        Self {
            color_bases: array::from_fn(base),
            depth_base: base(DEPTH_SLOT),
            pitch: any_view.map_or(0, |view| view.pitch() / view.storage.words()),
            depth_function: function.into_bits(),
            depth_write_mask: if tests.z_write_enable() { !0xFF } else { 0 },
            faces: [false, true].map(|is_back| FaceConstants::new(registers, draw, is_back)),
            blend_color: registers.blend_color(),
            host_samples: u32::from_le_bytes(samples.map(|it| 1 << it.host)),
            sample_positions: u32::from_le_bytes(
                samples.map(|RasterSample { position: [x, y], .. }| x | y << 4),
            ),
            greatest_depth: draw.greatest_depth,
            padding: 0,
        }
    }
}

impl FaceConstants {
    fn new(registers: &RegisterFile, draw: &EdramDraw, is_back: bool) -> Self {
        let (it, offset) = (draw.tests, draw.polygon_offsets[usize::from(is_back)]);
        let (function, operations, masks) = if !it.stencil_enable() {
            (CompareFunction::Always, [StencilOp::Keep; 3], RbStencilRefMask::new())
        } else if is_back && draw.has_faces && it.backface_enable() {
            let operations = [it.stencilfail_bf(), it.stencilzfail_bf(), it.stencilzpass_bf()];
            (it.stencilfunc_bf(), operations, registers.stencil_ref_mask_back())
        } else {
            let operations = [it.stencilfail(), it.stencilzfail(), it.stencilzpass()];
            (it.stencilfunc(), operations, registers.get())
        };
        let [fail, depth_fail, pass] = operations.map(|operation| operation as u8);
        let masks = [masks.stencilref(), masks.stencilmask(), masks.stencilwritemask(), 0];
        Self {
            stencil_test: u32::from_le_bytes([function as u8, fail, depth_fail, pass]),
            stencil_masks: u32::from_le_bytes(masks.map(|byte| byte as u8)),
            slope_factor: offset.scale,
            depth_offset: offset.offset,
        }
    }
}

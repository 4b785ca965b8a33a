//! The fixed-function state that shaders apply.

use std::array;

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::{
    PaClClipCntl, PaSuPointMinMax, PaSuPointSize, RbColorControl, RegisterFile, VgtMaxVtxIndx,
    VgtMinVtxIndx,
};

use super::Tessellator;

/// How the host rasterizes a draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HostView {
    /// The host's clip-space position is `guest * ndc_scale + ndc_offset * w`.
    pub ndc_scale: [f32; 3],
    /// See `ndc_scale`.
    pub ndc_offset: [f32; 3],
    /// The width and height of the host's viewport, in guest pixels. Its y runs downwards.
    pub viewport_size: [f32; 2],
    /// The row of the host's targets that is the guest's row 0, in guest pixels.
    pub first_row: u32,
    /// Host pixels along one guest pixel.
    pub scale: u32,
    /// The host samples in use: 1, 0b11, 0b1001 (two, stored as four) or 0b1111.
    pub sample_mask: u32,
}

/// A block of the constant window.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SystemConstants {
    pub(crate) ndc_scale: [f32; 3],
    pub(crate) index_max: u32,
    pub(crate) ndc_offset: [f32; 3],
    pub(crate) index_min: u32,
    /// From a point's diameter in guest pixels to its radius in the host's NDC.
    pub(crate) point_to_ndc: [f32; 2],
    pub(crate) point_diameter: [f32; 2],
    pub(crate) point_diameter_limits: [f32; 2],
    pub(crate) alpha_reference: f32,
    /// In host pixels.
    pub(crate) first_row: u32,
    pub(crate) color_scale: [f32; 4],
    /// The alpha from which each host sample is covered, before dithering.
    pub(crate) coverage_thresholds: [f32; 4],
    /// What is taken off the thresholds in each pixel of a quad, row by row.
    pub(crate) coverage_dither: [f32; 4],
    pub(crate) scale: u32,
    pub(crate) inverse_scale: f32,
    padding: [u32; 2],
    pub(crate) tessellator: Tessellator,
    /// The enabled planes, without gaps.
    pub(crate) clip_planes: [[f32; 4]; 6],
}

// As bytes, so that a guest's NaN equals itself.
impl PartialEq for SystemConstants {
    fn eq(&self, other: &Self) -> bool {
        bytemuck::bytes_of(self) == bytemuck::bytes_of(other)
    }
}

impl SystemConstants {
    /// Reads the index-limit, clip, point, tessellation, colour-control and colour-target registers.
    pub fn new(registers: &RegisterFile, view: &HostView) -> Self {
        // The registers hold radii, with four fraction bits.
        let diameter = |radius: u32| radius as f32 / 8.0;
        let (size, limits) = (registers.get::<PaSuPointSize>(), registers.get::<PaSuPointMinMax>());
        let color = registers.get::<RbColorControl>();
        let dither = [
            color.alpha_to_mask_offset0(),
            color.alpha_to_mask_offset1(),
            color.alpha_to_mask_offset2(),
            color.alpha_to_mask_offset3(),
        ];
        let dither_step = 0.25 / view.sample_mask.count_ones().max(1) as f32;
        let enabled_planes = registers.get::<PaClClipCntl>().ucp_ena();
        let mut planes = (0..6).filter(|plane| enabled_planes >> plane & 1 != 0);
        Self {
            ndc_scale: view.ndc_scale,
            ndc_offset: view.ndc_offset,
            first_row: view.first_row * view.scale,
            index_min: registers.get::<VgtMinVtxIndx>().min_indx(),
            index_max: registers.get::<VgtMaxVtxIndx>().max_indx(),
            point_to_ndc: view.viewport_size.map(|size| 1.0 / size.max(1.0)),
            point_diameter: [size.width(), size.height()].map(diameter),
            point_diameter_limits: [limits.min_size(), limits.max_size()].map(diameter),
            alpha_reference: registers.alpha_reference(),
            color_scale: array::from_fn(|n| power_of_two(registers.color_info(n).color_exp_bias())),
            coverage_thresholds: coverage_thresholds(view.sample_mask),
            coverage_dither: dither.map(|offset| offset as f32 * dither_step),
            scale: view.scale.max(1),
            inverse_scale: 1.0 / view.scale.max(1) as f32,
            padding: [0; 2],
            tessellator: Tessellator::new(registers),
            clip_planes: array::from_fn(|_| {
                planes.next().map_or([0.0; 4], |n| registers.clip_plane(n))
            }),
        }
    }
}

/// For the exponents of the hardware's fields, which are at most six bits wide.
pub(super) fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

fn coverage_thresholds(sample_mask: u32) -> [f32; 4] {
    const NEVER: f32 = f32::MAX;
    match sample_mask {
        0b1111 => [0.75, 0.25, 0.5, 1.0],
        0b1001 => [0.5, NEVER, NEVER, 1.0],
        // The host's two samples lie the other way round.
        0b0011 => [1.0, 0.5, NEVER, NEVER],
        _ => [1.0, NEVER, NEVER, NEVER],
    }
}

//! The guest's viewport transform, split between the vertex shader and a Vulkan viewport.
//!
//! The Vulkan viewport is always whole guest pixels, which every driver treats alike. What remains
//! (fractions, the half-pixel offset, flips) is a scale and an offset in clip space.

use xenos_emu_gpu::edram::{GuestRect, window_offset};
use xenos_emu_gpu::float::finite;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::PixelCenter;

use super::outputs::Outputs;

/// The side of the viewport that stands in for none. A power of two keeps positions exact.
const UNCLIPPED_SIDE: u32 = 8192;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct HostViewport {
    pub rect: GuestRect,
    pub depth_range: [f32; 2],
    pub ndc_scale: [f32; 3],
    pub ndc_offset: [f32; 3],
}

/// The parts of the guest's viewport that are switched on.
pub(super) fn enabled_viewport(registers: &RegisterFile) -> Viewport {
    let (enabled, given) = (registers.get::<PaClVteCntl>(), registers.viewport());
    let scales =
        [enabled.vport_x_scale_ena(), enabled.vport_y_scale_ena(), enabled.vport_z_scale_ena()];
    let offsets =
        [enabled.vport_x_offset_ena(), enabled.vport_y_offset_ena(), enabled.vport_z_offset_ena()];
    Viewport {
        scale: [0, 1, 2].map(|axis| if scales[axis] { finite(given.scale[axis]) } else { 1.0 }),
        offset: [0, 1, 2].map(|axis| if offsets[axis] { finite(given.offset[axis]) } else { 0.0 }),
    }
}

/// From normalized device coordinates to the target's pixels, with their centres at halves.
pub(super) fn guest_transform(registers: &RegisterFile) -> Viewport {
    transform_from_row(registers, 0)
}

/// The same where the targets' bases lie at `first_row`.
fn transform_from_row(registers: &RegisterFile, first_row: u16) -> Viewport {
    let [x, y] = window_offset(registers);
    let centre = match registers.get::<PaSuVtxCntl>().pix_center() {
        PixelCenter::Zero => 0.5,
        PixelCenter::Half => 0.0,
    };
    let mut transform = enabled_viewport(registers);
    for (offset, window) in transform.offset.iter_mut().zip([x, y + i32::from(first_row)]) {
        *offset += window as f32 + centre;
    }
    transform
}

impl HostViewport {
    /// `depth_scale` is the output merger's. `largest_side` is the device's limit, in guest pixels.
    pub fn derive(
        registers: &RegisterFile,
        outputs: &Outputs,
        depth_scale: f32,
        largest_side: u32,
    ) -> Self {
        let clip = registers.get::<PaClClipCntl>();
        let Viewport { scale, offset } = transform_from_row(registers, outputs.targets.first_row);
        let edges = |axis: usize| {
            if !registers.get::<PaSuVtxCntl>().has_grid() {
                return [0, 0];
            }
            if clip.clip_disable() {
                return [0, UNCLIPPED_SIDE.min(largest_side)];
            }
            let reach = scale[axis].abs();
            [offset[axis] - reach, offset[axis] + reach].map(|edge| (edge as u32).min(largest_side))
        };
        let to_host = |axis: usize, [first, last]: [u32; 2]| {
            let half = (last - first).max(1) as f32 / 2.0;
            (scale[axis] / half, (offset[axis] - (first as f32 + half)) / half)
        };
        let (columns, rows) = (edges(0), edges(1));
        let (x, y) = (to_host(0, columns), to_host(1, rows));

        let (z, mut depth_range) = if clip.clip_disable() {
            ((scale[2], offset[2]), [0.0, 1.0])
        } else if clip.dx_clip_space_def() {
            ((1.0, 0.0), [offset[2], offset[2] + scale[2]])
        } else {
            ((0.5, 0.5), [offset[2] - scale[2], offset[2] + scale[2]])
        };
        // Vulkan clamps an exported depth to the viewport's range, and the guest does not.
        if outputs.exports_depth {
            depth_range = [0.0, 1.0];
        }
        Self {
            rect: GuestRect::new(columns[0], rows[0], columns[1], rows[1]),
            depth_range: depth_range.map(|depth: f32| (depth * depth_scale).clamp(0.0, 1.0)),
            ndc_scale: [x.0, y.0, z.0],
            ndc_offset: [x.1, y.1, z.1],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn viewport(values: [f32; 6]) -> HostViewport {
        let mut registers = RegisterFile::new();
        registers.set(PaClVteCntl::from(0x3F));
        registers.set(PaClClipCntl::new().with_dx_clip_space_def(true));
        for (register, value) in (index::PA_CL_VPORT_XSCALE..).zip(values) {
            registers.set_word(register, value.to_bits());
        }
        HostViewport::derive(&registers, &Outputs::default(), 1.0, 16384)
    }

    #[test]
    fn the_half_pixel_and_the_flip_move_into_clip_space() {
        let host = viewport([160.0, 160.0, -128.0, 128.0, -1.0, 1.0]);
        assert_eq!(host.rect, GuestRect::of_size(320, 256));
        assert_eq!(host.ndc_scale, [1.0, -1.0, 1.0]);
        assert_eq!(host.ndc_offset, [1.0 / 320.0, 1.0 / 256.0, 0.0]);
        assert_eq!(host.depth_range, [1.0, 0.0]);
    }

    #[test]
    fn nans_give_an_empty_finite_viewport() {
        let host = viewport([f32::NAN, f32::INFINITY, -1e38, f32::NAN, f32::NAN, 1e38]);
        assert!(host.rect.is_empty());
        assert!(host.ndc_scale.iter().chain(&host.ndc_offset).all(|value| value.is_finite()));
    }
}

//! The pixels that an unclipped draw covers, found by running its few vertices on the CPU.
//!
//! Direct3D clears with an unclipped rectangle under a scissor of 8192x8192. Taken at its word,
//! each clear would claim all of EDRAM from every other target.

use xenos_emu_gpu::edram::GuestRect;
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::MsaaSamples;
use xenos_shader_xlate::abi::PrimitiveClass;
use xenos_shader_xlate::{Shader, run_vertex};

use super::viewport::guest_transform;

/// More vertices than this cost more to interpret than their bounds are likely to save.
pub(super) const MAX_VERTICES: u32 = 48;

pub(super) type Point = [f32; 2];

/// `None` where the bounds cannot be known.
pub(super) fn of_vertices(
    shader: &Shader,
    registers: &RegisterFile,
    memory: &GuestMemory,
    class: PrimitiveClass,
    indices: &[u32],
) -> Option<GuestRect> {
    let transform = guest_transform(registers);
    let mut points = [[0.0; 2]; MAX_VERTICES as usize];
    let points = points.get_mut(..indices.len())?;
    for (point, &index) in points.iter_mut().zip(indices) {
        let position = run_vertex(shader, registers, memory, index)?.position;
        let [x, y, ..] = divide_by_w(registers, position)?;
        *point = [0, 1].map(|axis| [x, y][axis] * transform.scale[axis] + transform.offset[axis]);
    }

    let rectangles = points.as_chunks().0.iter().filter(|_| class == PrimitiveClass::Rectangles);
    let (mut low, mut high) = ([f32::MAX; 2], [f32::MIN; 2]);
    for point in points.iter().copied().chain(rectangles.map(fourth_corner)) {
        if !point.iter().all(|value| value.is_finite()) {
            return None;
        }
        low = [low[0].min(point[0]), low[1].min(point[1])];
        high = [high[0].max(point[0]), high[1].max(point[1])];
    }
    let margin = margin(shader, registers, class);
    let [left, top] = low.map(|edge| (edge - margin.max(0.0)).floor() as u32);
    let [right, bottom] = high.map(|edge| (edge + margin).ceil() as u32);
    Some(GuestRect::new(left, top, right, bottom))
}

/// A vertex's normalized device coordinates and its w, unless it is behind the eye.
pub(super) fn divide_by_w(registers: &RegisterFile, [x, y, z, w]: [f32; 4]) -> Option<[f32; 4]> {
    let formats = registers.get::<PaClVteCntl>();
    let w = Some(if formats.vtx_w0_fmt() { w } else { w.recip() }).filter(|&w| w > 0.0)?;
    let divided = |value: f32, already| if already { value } else { value / w };
    Some([
        divided(x, formats.vtx_xy_fmt()),
        divided(y, formats.vtx_xy_fmt()),
        divided(z, formats.vtx_z_fmt()),
        w,
    ])
}

/// How far coverage reaches past the last vertex.
fn margin(shader: &Shader, registers: &RegisterFile, class: PrimitiveClass) -> f32 {
    let radius = |sixteenths: u32| sixteenths as f32 / 16.0;
    let size = registers.get::<PaSuPointSize>();
    let outlined = registers.get::<PaSuScModeCntl>().poly_mode() != Default::default();
    match class {
        PrimitiveClass::Points if shader.writes_point_size() => {
            radius(registers.get::<PaSuPointMinMax>().max_size())
        }
        PrimitiveClass::Points => radius(size.width().max(size.height())),
        _ if outlined || class == PrimitiveClass::Lines => registers.get::<PaSuLineCntl>().pixels(),
        // A pixel whose centre is not passed stays out, and with it a whole row of tiles.
        _ if registers.get::<RbSurfaceInfo>().msaa_samples() == MsaaSamples::X1 => -0.5,
        _ => 0.0,
    }
}

/// A rectangle's longest edge is its diagonal.
pub(super) fn fourth_corner(corners: &[Point; 3]) -> Point {
    let others = |corner: usize| (corners[(corner + 1) % 3], corners[(corner + 2) % 3]);
    let facing = |corner| {
        let (a, b) = others(corner);
        (a[0] - b[0]).hypot(a[1] - b[1])
    };
    let corner = (0..3).max_by(|&a, &b| facing(a).total_cmp(&facing(b))).unwrap_or(0);
    let (a, b) = others(corner);
    [0, 1].map(|axis| a[axis] + b[axis] - corners[corner][axis])
}

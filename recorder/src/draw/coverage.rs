//! The rectangle that a draw of a few vertices covers whole, found by running them on the CPU.

use arrayvec::ArrayVec;
use xenos_emu_gpu::edram::GuestRect;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::PrimitiveType;

use super::positions::{MAX_VERTICES, Positions};
use super::unclipped_extent::{Point, divide_by_w, fourth_corner};
use super::viewport::guest_transform;

/// An edge that is this near to that of a pixel is on it, once the host has snapped it.
const EDGE_TOLERANCE: f32 = 1.0 / 4096.0;

/// A rectangle with upright sides, at one w, that nothing clips or culls.
pub(super) struct Coverage {
    /// The pixels of which it covers every sample.
    pub rect: GuestRect,
    /// Whether it covers no sample outside those.
    pub is_exact: bool,
    /// Its depth in the guest's terms, if that is the same everywhere.
    pub depth: Option<f32>,
    /// Whether its w is other than 1.
    pub has_perspective: bool,
}

impl Coverage {
    /// `None` if the draw of `count` vertices is anything else, within `area`.
    pub fn of(
        registers: &RegisterFile,
        count: usize,
        positions: impl FnOnce() -> Option<Positions>,
        area: GuestRect,
    ) -> Option<Self> {
        let (clip, mode) = (registers.get::<PaClClipCntl>(), registers.get::<PaSuScModeCntl>());
        let kind = registers.get::<VgtDrawInitiator>().prim_type();
        let triangles = triangles(kind, count)?;
        let has_faces = kind != PrimitiveType::RectangleList;
        if has_faces
            && (mode.cull_front() || mode.cull_back() || mode.poly_mode() != Default::default())
            || !clip.clip_disable() && clip.ucp_ena() != 0
        {
            return None;
        }

        let positions = positions().filter(|it| !it.is_any_killed)?;
        let transform = guest_transform(registers);
        let (mut points, mut depths_and_ws) =
            (ArrayVec::<Point, MAX_VERTICES>::new(), ArrayVec::<_, MAX_VERTICES>::new());
        for vertex in 0..count {
            let position @ [.., z, w] = divide_by_w(registers, positions.get(vertex))?;
            let [x, y, depth] = [0, 1, 2]
                .map(|axis| position[axis] * transform.scale[axis] + transform.offset[axis]);
            if !(0.0..=1.0).contains(&depth) || !clip.clip_disable() && !(0.0..=1.0).contains(&z) {
                return None;
            }
            points.push([x, y]);
            depths_and_ws.push([depth, w]);
        }
        if !has_faces {
            points.push(fourth_corner(points.first_chunk()?));
        }
        let [low, high] = upright_rectangle(&points, triangles, has_faces)?;

        let [depth, w] = depths_and_ws[0];
        if depths_and_ws.iter().any(|other| other[1] != w) {
            return None;
        }
        // The host applies any other transform of depth in its own order, with its own rounding.
        let is_plain = w == 1.0
            && (transform.scale[2], transform.offset[2]) == (1.0, 0.0)
            && (clip.clip_disable() || clip.dx_clip_space_def());
        let depth =
            (is_plain && depths_and_ws.iter().all(|other| other[0] == depth)).then_some(depth);

        let cut = |edge: f32, first: u32, last: u32| edge.clamp(first as f32, last as f32);
        let [left, right] = [low[0], high[0]].map(|x| cut(x, area.left, area.right));
        let [top, bottom] = [low[1], high[1]].map(|y| cut(y, area.top, area.bottom));
        let is_exact = [left, top, right, bottom]
            .iter()
            .all(|edge| (edge - edge.round()).abs() <= EDGE_TOLERANCE);
        let [left, top] = [left, top].map(|edge| (edge - EDGE_TOLERANCE).ceil() as u32);
        let [right, bottom] = [right, bottom].map(|edge| (edge + EDGE_TOLERANCE).floor() as u32);
        let rect = GuestRect::new(left, top, right, bottom);
        (!rect.is_empty()).then_some(Self { rect, is_exact, depth, has_perspective: w != 1.0 })
    }
}

/// The vertices of a draw that is two triangles. A rectangle's fourth corner is its vertex 3.
fn triangles(kind: PrimitiveType, count: usize) -> Option<[[usize; 3]; 2]> {
    use PrimitiveType::*;
    match (kind, count) {
        (RectangleList, 3) | (TriangleStrip, 4) => Some([[0, 1, 2], [1, 2, 3]]),
        (QuadList, 4) => Some([[0, 1, 3], [1, 2, 3]]),
        (TriangleFan, 4) => Some([[0, 1, 2], [0, 2, 3]]),
        (TriangleList, 6) => Some([[0, 1, 2], [3, 4, 5]]),
        _ => Option::None,
    }
}

/// The top left and bottom right corners, if the points are the corners of a rectangle that the
/// triangles fill. Those of a rectangle list are chosen so that they do.
fn upright_rectangle(
    points: &[Point],
    triangles: [[usize; 3]; 2],
    checks_triangles: bool,
) -> Option<[Point; 2]> {
    let extreme = |pick: fn(f32, f32) -> f32| {
        [0, 1].map(|axis| points.iter().fold(points[0][axis], |it, point| pick(it, point[axis])))
    };
    let (low, high) = (extreme(f32::min), extreme(f32::max));
    // Farther out, the host's guard band may end or its precision give way.
    if !low.iter().chain(&high).all(|edge| edge.abs() <= 8192.5) {
        return None;
    }
    let corner_bit = |point: Point| {
        let side =
            |axis: usize| [low[axis], high[axis]].iter().position(|&edge| edge == point[axis]);
        Some(1u8 << (side(0)? + 2 * side(1)?))
    };
    let corners_of = |triangle: [usize; 3]| {
        triangle.iter().try_fold(0, |all, &n| Some(all | corner_bit(points[n])?))
    };
    let [first, second] = [corners_of(triangles[0])?, corners_of(triangles[1])?];
    // Each lacks one corner, and those two face each other.
    let share_a_diagonal =
        [first, second].map(u8::count_ones) == [3, 3] && matches!(first & second, 0b0110 | 0b1001);
    (if checks_triangles { share_a_diagonal } else { first | second == 0b1111 })
        .then_some([low, high])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_triangles_fill_a_rectangle_only_across_its_diagonal() {
        let fills = |kind, points: &[Point]| {
            upright_rectangle(points, triangles(kind, 4).unwrap(), true).is_some()
        };
        let (zigzag, round) =
            ([[0., 0.], [8., 0.], [0., 4.], [8., 4.]], [[0., 0.], [8., 0.], [8., 4.], [0., 4.]]);
        assert!(
            fills(PrimitiveType::TriangleStrip, &zigzag) && fills(PrimitiveType::QuadList, &round)
        );
        assert!(
            !fills(PrimitiveType::TriangleStrip, &round)
                && !fills(PrimitiveType::TriangleFan, &zigzag)
        );
        assert!(!fills(PrimitiveType::TriangleStrip, &[[0., 0.], [8., 0.], [0., 4.], [8., 5.]]));
        assert!(!fills(
            PrimitiveType::TriangleStrip,
            &[[0., 0.], [8., 0.], [0., 4.], [8., f32::NAN]]
        ));
    }
}

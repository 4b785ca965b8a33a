//! The primitives that Vulkan lacks, made in the vertex shader.
//!
//! Several host vertices run the program for the same guest vertex, and only one of them exports
//! memory.

use std::mem::offset_of;

use super::interface::set_bits;
use super::vertex::{Vertex, VertexEmitter};
use crate::abi::{
    DrawParameters, Expansion, ExtentSlot, IndexSource, SystemConstants, VertexHeader, VertexKill,
};
use crate::builder::{Bool, Float, Uint, Variable};

/// The corners of a strip of four, as a list of two triangles.
pub const STRIP: [u32; 6] = [0, 1, 2, 2, 1, 3];
/// The same for a quad, whose corners go round.
const QUAD: [u32; 6] = [0, 1, 3, 3, 1, 2];

impl<'b> VertexEmitter<'b> {
    /// The outputs for one of the host's vertices.
    pub fn expand(&self, host: Uint<'b>) -> Vertex<'b> {
        let (primitive, place) = (host / 6, host % 6);
        let run = |number, may_export| self.run(self.load_index(number), may_export);
        match self.key.state.expansion() {
            Expansion::Points => self.point(run(primitive, place.eq(0)), self.corner(STRIP, place)),
            Expansion::Rectangles => self.rectangle(primitive, place),
            Expansion::Quads => {
                run(primitive * 4 + self.corner(QUAD, place), place.lt(3) | place.eq(5))
            }
            Expansion::LineLoop => {
                let is_own =
                    host.lt(self.resources.header_word(offset_of!(VertexHeader, index_count)));
                run(is_own.select(host, 0), is_own)
            }
            Expansion::Fan => {
                let (triangle, place) = (host / 3, host % 3);
                run(place.eq(2).select(0, triangle + place + 1), triangle.eq(0) | place.eq(1))
            }
            Expansion::QuadOutlines => {
                let (first, place) = (host / 8 * 4, host % 8);
                let vertex = run(first + (place + 1) / 2 % 4, !place.bit(0));
                Vertex { killed: vertex.killed | self.is_culled(first), ..vertex }
            }
            Expansion::WrappedLines => self.wrapped::<2>(host),
            Expansion::WrappedTriangles => self.wrapped::<3>(host),
            other => match other.domain() {
                Some(domain) => self.tessellate(domain, host),
                None => self.run(self.swap_index(host), self.builder.constant(true)),
            },
        }
    }

    /// Whether the polygon that starts with this vertex has a culled face. The host cannot tell
    /// from its outline.
    fn is_culled(&self, first: Uint<'b>) -> Bool<'b> {
        let (state, no) = (self.key.state, self.builder.constant(false));
        if state.culls_clockwise() == state.culls_counter_clockwise() {
            return no;
        }
        let (_, [a, b, c]) = self.run_corners(first, no);
        let minor = |i: usize, j: usize| b[i] * c[j] - b[j] * c[i];
        let determinant = a[0] * minor(1, 3) + a[1] * minor(3, 0) + a[3] * minor(0, 1);
        determinant.gt(0.0).is(state.culls_clockwise())
    }

    pub fn corner(&self, corners: [u32; 6], place: Uint<'b>) -> Uint<'b> {
        let packed = corners.iter().rfold(0, |later, corner| later << 2 | corner);
        self.builder.constant(packed) >> (place * 2) & 3
    }

    fn swap_index(&self, stored: Uint<'b>) -> Uint<'b> {
        stored.swap_bytes(self.resources.parameter(offset_of!(DrawParameters, index_endian)))
    }

    /// The index of the guest's vertex with this number.
    pub fn load_index(&self, number: Uint<'b>) -> Uint<'b> {
        let (builder, resources) = (self.builder, self.resources);
        let mut source = resources.parameter(offset_of!(DrawParameters, index_source));
        if self.key.features.measures_extents() {
            source = source.field(0, ExtentSlot::NUMBER_SHIFT);
        }
        let narrow = source.eq(IndexSource::Guest16 as u32);
        let start = resources.header_word(offset_of!(VertexHeader, index_address));
        let address = start + number * narrow.select::<u32>(2, 4);
        let index = builder.variable(number);
        let from_guest = || {
            let word = resources.memory.read(address >> 2);
            let half = word >> ((address & 2) << 3) & 0xFFFF;
            index.set(self.swap_index(narrow.select(half, word)));
        };
        builder.when(source.ne(IndexSource::Auto as u32), || {
            let staged = || index.set(resources.staged_index(address >> 2));
            builder.branch(source.eq(IndexSource::Staged as u32), staged, from_guest);
        });
        index.get()
    }

    /// Moves a point's centre out to a corner.
    fn point(&self, mut vertex: Vertex<'b>, corner: Uint<'b>) -> Vertex<'b> {
        let to_ndc: [Float; 2] =
            self.resources.system().floats(offset_of!(SystemConstants, point_to_ndc));
        for (axis, far) in [corner.bit(1), corner.bit(0)].into_iter().enumerate() {
            let radius = vertex.diameter[axis] * to_ndc[axis] * vertex.values[3];
            vertex.values[axis] = vertex.values[axis] + far.select::<f32>(radius, -radius);
            vertex.point_coordinates[axis] = far.float();
        }
        vertex
    }

    /// A rectangle's longest edge is its diagonal, and the fourth corner mirrors the third across
    /// that. So every host vertex needs all three of the guest's.
    fn rectangle(&self, primitive: Uint<'b>, place: Uint<'b>) -> Vertex<'b> {
        let (mut vertex, corners) = self.run_corners::<3>(primitive * 3, place.eq(0));
        // In proportion to pixels, so that the shape of the host's viewport has no say.
        let to_ndc: [Float; 2] =
            self.resources.system().floats(offset_of!(SystemConstants, point_to_ndc));
        let edges = [0, 1, 2].map(|from: usize| {
            let to = (from + 1) % 3;
            [0, 1].map(|axis| (corners[to][axis] - corners[from][axis]) * to_ndc[1 - axis])
        });
        // These rank as the opposite edges' lengths do, and keep their order in a thin rectangle.
        let [a, b, c] = [0, 1, 2].map(|corner: usize| {
            let (arriving, leaving) = (edges[(corner + 2) % 3], edges[corner]);
            arriving[0] * leaving[0] + arriving[1] * leaving[1]
        });
        let right_angle: Uint = (a.gt(b) & a.gt(c)).select(0, b.gt(c).select::<u32>(1, 2));
        let corner = self.corner(STRIP, place);
        for (n, value) in vertex.values.iter_mut().enumerate() {
            let [first, second, third] = [0, 1, 2].map(|turn: usize| -> Float<'b> {
                let from = |start: usize| corners[(start + turn) % 3][n];
                right_angle.eq(0).select(from(0), right_angle.eq(1).select(from(1), from(2)))
            });
            let early: Float = corner.eq(0).select(first, second);
            let late: Float = corner.eq(2).select(third, second - first + third);
            *value = corner.lt(2).select(early, late);
        }
        vertex
    }

    /// A vertex of a list whose primitives have `N` each.
    fn wrapped<const N: usize>(&self, host: Uint<'b>) -> Vertex<'b> {
        let place = host % N as u32;
        let (mut vertex, corners) = self.run_corners::<N>(host - place, place.eq(0));
        for (number, corner) in (0u32..).zip(corners) {
            for (value, own) in vertex.values.iter_mut().zip(corner) {
                *value = place.eq(number).select(own, *value);
            }
        }
        vertex
    }

    /// A lane that wraps takes the shorter way round: what lies more than a half below the
    /// primitive's greatest value goes up by 1.
    fn wrap(&self, corners: &mut [Vec<Float<'b>>]) {
        let lanes = set_bits(self.shader.interpolators()).flat_map(|n| 4 * n..4 * n + 4);
        // The position comes first.
        for (n, _) in (4..).zip(lanes).filter(|(_, lane)| self.key.wrapped_lanes() >> lane & 1 != 0)
        {
            let greatest = corners.iter().fold(corners[0][n], |most, it| most.max(it[n]));
            for corner in &mut *corners {
                corner[n] = (greatest - corner[n]).gt(0.5).select(corner[n] + 1.0, corner[n]);
            }
        }
    }

    /// Runs the program in a loop for `N` vertices. Gives each one's values, and a vertex that
    /// has their joint kill flag.
    fn run_corners<const N: usize>(
        &self,
        first: Uint<'b>,
        may_export: Bool<'b>,
    ) -> (Vertex<'b>, [Vec<Float<'b>>; N]) {
        let builder = self.builder;
        let slots = |_| Vec::from_iter((0..self.value_count()).map(|_| builder.variable(0.0)));
        let corners: [_; N] = std::array::from_fn(slots);
        let (done, kills) = (builder.variable(0), builder.variable(0));
        builder.repeat(|| {
            let vertex = self.run(self.load_index(first + done.get()), may_export);
            for (n, value) in vertex.values.into_iter().enumerate() {
                corners.windows(2).for_each(|pair| pair[0][n].set(pair[1][n].get()));
                corners[N - 1][n].set(value);
            }
            kills.set(kills.get() + vertex.killed.select::<u32>(1, 0));
            done.set(done.get() + 1);
            done.get().lt(N as u32)
        });
        let killed = match self.key.state.kill() {
            VertexKill::Never => builder.constant(false),
            VertexKill::Any => kills.get().ne(0),
            VertexKill::All => kills.get().eq(N as u32),
        };
        let mut corners = corners.map(|slots| Vec::from_iter(slots.into_iter().map(Variable::get)));
        self.wrap(&mut corners);
        (self.plain_vertex(corners[0].clone(), killed), corners)
    }
}

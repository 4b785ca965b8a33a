//! Tessellation in the vertex shader, so that every device has it.
//!
//! The guest's vertex shader runs for each generated vertex, and is given its place in the patch.
//! The host draws a grid for each patch that is fine enough for the greatest factor. A patch uses
//! as many of the cells as its own finest edge needs, and the rest skip the program. Along a
//! coarser edge, neighbouring vertices coincide.

use std::array;
use std::mem::offset_of;

use super::expansion::STRIP;
use super::vertex::{Vertex, VertexEmitter};
use crate::abi::{Domain, SystemConstants};
use crate::builder::{Float, Uint, Variable};

/// What a vertex finds in `r0` and `r1`.
type Inputs<'b> = Vec<Vec<Float<'b>>>;

/// A line that is divided by a factor.
#[derive(Clone, Copy)]
struct Division<'b> {
    factor: Float<'b>,
    /// What the number of segments is a multiple of.
    step: Uint<'b>,
}

impl<'b> Division<'b> {
    fn segments(self) -> Uint<'b> {
        let (whole, is_even) = ((-(-self.factor).floor()).truncated(), self.step >> 1);
        whole + (whole & is_even)
    }

    /// Where the grid's line `n` of `side` meets it, from 0 to 1. The two segments in the middle
    /// grow with the factor's fraction.
    fn place(self, n: Uint<'b>, side: Uint<'b>) -> Float<'b> {
        // Taken from the nearer end and rounded, so that two patches agree on their shared edge
        // whichever way each runs along it.
        const PRECISION: f32 = 65536.0;
        let whole = quotient(n.min(side - n) * self.segments(), side);
        let near = ((whole.float() / self.factor).min(0.5) * PRECISION).round_even();
        (side - n).lt(n).select::<f32>(-near + PRECISION, near) * (1.0 / PRECISION)
    }
}

/// For small numbers. GPUs have no instruction that divides integers.
fn quotient<'b>(dividend: Uint<'b>, divisor: Uint<'b>) -> Uint<'b> {
    ((dividend.float() + 0.5) * divisor.float().recip()).truncated()
}

impl<'b> VertexEmitter<'b> {
    /// The outputs for one of the host's vertices.
    pub fn tessellate(&self, domain: Domain, host: Uint<'b>) -> Vertex<'b> {
        let (builder, system) = (self.builder, self.resources.system());
        let step = system.word(offset_of!(SystemConstants, tessellator.step));
        let greatest = system.float(offset_of!(SystemConstants, tessellator.factors) + 4);
        let cells = |side: Uint<'b>| if domain == Domain::Line { side } else { side * side };
        let (cell, corner) = (host / domain.cell_vertices(), host % domain.cell_vertices());
        let drawn = cells(Division { factor: greatest, step }.segments());
        let (patch, cell) = (cell / drawn, cell % drawn);

        let (indices, edges) = self.patch(domain, patch);
        let finest = edges.iter().fold(edges[0], |finest, &edge| finest.max(edge));
        let finest = Division { factor: finest, step };
        let values = Vec::from_iter((0..self.value_count()).map(|_| builder.variable(0.0)));
        let killed = builder.variable(true);
        builder.when(cell.lt(cells(finest.segments())), || {
            let coordinates = self.coordinates(domain, [cell, corner], finest, &edges);
            let inputs = self.inputs(domain, coordinates, &indices);
            let vertex = self.run_with(&inputs, builder.constant(true));
            values.iter().zip(vertex.values).for_each(|(to, from)| to.set(from));
            killed.set(vertex.killed);
        });
        self.plain_vertex(values.into_iter().map(Variable::get).collect(), killed.get())
    }

    /// Where in its patch a corner of a cell lies.
    fn coordinates(
        &self,
        domain: Domain,
        [cell, corner]: [Uint<'b>; 2],
        finest: Division<'b>,
        edges: &[Float<'b>],
    ) -> Vec<Float<'b>> {
        let side = finest.segments();
        let place = |factor, n| Division { factor, ..finest }.place(n, side);
        let row = quotient(cell, side);
        let column = cell - row * side;
        match domain {
            Domain::Line => vec![place(finest.factor, cell + corner)],
            Domain::Triangle => {
                // The cells beyond the square's diagonal are the triangles that point downwards.
                let is_upright = (row + column).lt(side);
                let [b, c] = [column + (corner & 1), row + (corner >> 1)]
                    .map(|n| is_upright.select::<u32>(n, side - n));
                let a = side - b - c;
                let factor = [(c, edges[0]), (a, edges[1]), (b, edges[2])]
                    .iter()
                    .fold(finest.factor, |inner, (n, edge)| n.eq(0).select(*edge, inner));
                let [a, b, c] = [a, b, c].map(|n| place(factor, n));
                [c, b, a].map(|weight| weight / (a + b + c)).to_vec()
            }
            Domain::Quad => {
                let corner = self.corner(STRIP, corner);
                let (u, v) = (column + (corner & 1), row + (corner >> 1));
                let along = |n, across: Uint<'b>, [first, last]: [usize; 2]| {
                    let inner: Float = across.eq(side).select(edges[last], finest.factor);
                    place(across.eq(0).select(edges[first], inner), n)
                };
                vec![along(u, v, [0, 2]), along(v, u, [3, 1])]
            }
        }
    }

    /// The indices of a patch's control points, or its own, and the factors of its edges.
    fn patch(&self, domain: Domain, patch: Uint<'b>) -> (Vec<Float<'b>>, Vec<Float<'b>>) {
        let (builder, system) = (self.builder, self.resources.system());
        let [least, greatest] = system.floats(offset_of!(SystemConstants, tessellator.factors));
        if !self.key.state.expansion().numbers_patches() {
            let index = |n| self.guest_index(self.load_index(patch * domain.corners() + n));
            return ((0..domain.corners()).map(index).collect(), vec![greatest; 4]);
        }
        let (index, edges) =
            (builder.variable(patch), array::from_fn::<_, 4, _>(|_| builder.variable(least)));
        let adaptive = || {
            for (n, edge) in (0..domain.edges()).zip(edges) {
                let factor = self.load_index(patch * domain.edges() + n).float_from_bits();
                edge.set((factor.or_zero() + 1.0).max(least).min(greatest));
            }
        };
        let uniform = || {
            index.set(self.load_index(patch));
            edges.iter().for_each(|edge| edge.set(greatest));
        };
        let is_adaptive = system.word(offset_of!(SystemConstants, tessellator.is_adaptive)).ne(0);
        builder.branch(is_adaptive, adaptive, uniform);
        (vec![self.guest_index(index.get())], edges.map(Variable::get).to_vec())
    }

    fn inputs(&self, domain: Domain, place: Vec<Float<'b>>, indices: &[Float<'b>]) -> Inputs<'b> {
        match (domain, indices) {
            (Domain::Triangle, _) => vec![place, indices.to_vec()],
            (_, [_]) => vec![[indices, &place].concat()],
            (Domain::Line, _) => vec![[&place, indices].concat()],
            (Domain::Quad, _) => vec![[&place, &indices[..1]].concat(), indices[1..].to_vec()],
        }
    }
}

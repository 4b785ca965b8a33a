//! Draws that the CPU turns into lists, because the host would assemble them otherwise.

use xenos_emu_gpu::registers::{PaSuScModeCntl, SqInterpolatorCntl};
use xenos_emu_gpu::types::PrimitiveType;
use xenos_shader_xlate::abi::{Expansion, PrimitiveClass};

use crate::draw::current::CurrentDraw;
use crate::draw::primitive::Primitive;

/// How each primitive of the list has its vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Order {
    /// As the tessellator takes them. Quads stay whole.
    Patches,
    /// The host's flat interpolators take the vertex in front, and that is the guest's first.
    FirstInFront,
    /// The same with the guest's last.
    LastInFront,
}

/// How a list is made of the guest's indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Assembly {
    from: PrimitiveType,
    order: Order,
}

impl Assembly {
    /// What the host draws in place of `planned`, and how its indices are made, unless they are
    /// the guest's.
    pub fn of(draw: &CurrentDraw<'_>, planned: Primitive) -> (Primitive, Option<Self>) {
        use PrimitiveType::*;
        let (from, registers) = (draw.record.initiator.prim_type(), &draw.state.registers);
        if planned.is_tessellated() || planned.expansion == Expansion::QuadOutlines {
            return (planned, Some(Self { from, order: Order::Patches }));
        }
        let read = draw.shaders.pixel.map_or(0, |pixel| pixel.shader.inputs())
            & draw.shaders.vertex.shader.interpolators();
        let has_flat = read & !registers.get::<SqInterpolatorCntl>().param_shade() as u16 != 0;
        let is_last = has_flat && registers.get::<PaSuScModeCntl>().provoking_vtx_last();
        let provokes_otherwise = is_last || has_flat && matches!(from, QuadStrip | Polygon);
        let wraps = registers.wrapped_lanes(read) != 0;
        let (list, wrapped) = match planned.class {
            PrimitiveClass::Lines => (LineList, Expansion::WrappedLines),
            _ => (TriangleList, Expansion::WrappedTriangles),
        };
        let listed = Primitive::of(list, true).filter(|_| provokes_otherwise || wraps);
        let Some(mut listed) = listed else { return (planned, Option::None) };
        if wraps {
            listed.expansion = wrapped;
        }
        let order = if is_last { Order::LastInFront } else { Order::FirstInFront };
        (listed, (provokes_otherwise || from != list).then_some(Self { from, order }))
    }

    /// Adds the primitives of a run of indices that has no reset. Each keeps its winding.
    pub fn append(self, list: &mut Vec<u32>, run: &[u32]) {
        use Order::*;
        use PrimitiveType::*;
        let [first, .., last] = *run else { return };
        let line: &[usize] = if self.order == LastInFront { &[1, 0] } else { &[0, 1] };
        // A primitive's vertices, how far on the next starts, and the order of even and odd ones.
        let (size, step, orders): (usize, usize, [&[usize]; 2]) = match (self.from, self.order) {
            (LineList, _) => (2, 2, [line; 2]),
            (LineStrip | LineLoop, _) => (2, 1, [line; 2]),
            (TriangleStrip, Patches) => (3, 1, [&[0, 1, 2], &[1, 0, 2]]),
            (TriangleStrip, FirstInFront) => (3, 1, [&[0, 1, 2], &[0, 2, 1]]),
            (TriangleStrip, LastInFront) => (3, 1, [&[2, 0, 1], &[2, 1, 0]]),
            (QuadList, LastInFront) => (4, 4, [&[3, 0, 1, 3, 1, 2]; 2]),
            (QuadList, _) => (4, 4, [&[0, 1, 3, 3, 1, 2]; 2]),
            (QuadStrip, Patches) => (4, 2, [&[0, 1, 3, 2]; 2]),
            (QuadStrip, FirstInFront) => (4, 2, [&[0, 1, 3, 0, 3, 2]; 2]),
            (QuadStrip, LastInFront) => (4, 2, [&[3, 0, 1, 3, 2, 0]; 2]),
            (TriangleFan | Polygon, _) => return self.append_fan(list, first, &run[1..]),
            (_, LastInFront) => (3, 3, [&[2, 0, 1]; 2]),
            _ => (3, 3, [&[0, 1, 2]; 2]),
        };
        for (vertices, order) in run.windows(size).step_by(step).zip(orders.iter().cycle()) {
            list.extend(order.iter().map(|&n| vertices[n]));
        }
        if self.from == LineLoop {
            list.extend(line.iter().map(|&n| [last, first][n]));
        }
    }

    fn append_fan(self, list: &mut Vec<u32>, hub: u32, rim: &[u32]) {
        list.extend(rim.windows(2).flat_map(|edge| match (self.from, self.order) {
            (PrimitiveType::Polygon, _) => [hub, edge[0], edge[1]],
            (_, Order::LastInFront) => [edge[1], hub, edge[0]],
            _ => [edge[0], edge[1], hub],
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_and_fans_become_whole_patches_of_one_winding() {
        use PrimitiveType::*;
        let patches = |from, count: u32| {
            let mut list = Vec::new();
            Assembly { from, order: Order::Patches }.append(&mut list, &Vec::from_iter(0..count));
            list
        };
        assert_eq!(patches(TriangleStrip, 5), [0, 1, 2, 2, 1, 3, 2, 3, 4]);
        assert_eq!(patches(TriangleFan, 4), [1, 2, 0, 2, 3, 0]);
        assert_eq!(patches(QuadStrip, 7), [0, 1, 3, 2, 2, 3, 5, 4]);
        assert_eq!(patches(LineLoop, 3), [0, 1, 1, 2, 2, 0]);
        assert!(patches(LineLoop, 1).is_empty() && patches(TriangleFan, 2).is_empty());
    }
}

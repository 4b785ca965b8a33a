//! A vertex shader around its program: from an index to a position in the host's clip space.

mod extents;

use std::array;
use std::mem::offset_of;

use rspirv::spirv::{BuiltIn, Capability};

use super::interface::{Port, Resources, set_bits};
use super::machine::{Machine, Variant, Vector};
use crate::Shader;
use crate::abi::{
    Expansion, PLANE_DISTANCES_LOCATION, POINT_COORDINATES_LOCATION, SystemConstants, VertexHeader,
    VertexKey, VertexKill,
};
use crate::builder::{Bool, Builder, Float, Uint};
use crate::microcode::{Export, INDEX_MASK};

/// The vertex shader that is being built.
pub struct VertexEmitter<'b> {
    pub builder: &'b Builder,
    pub resources: &'b Resources<'b>,
    pub shader: &'b Shader,
    pub key: &'b VertexKey,
}

/// What the program makes of one of the guest's vertices.
pub struct Vertex<'b> {
    /// All that is interpolated: the position, the interpolators, then the distances to the planes.
    pub values: Vec<Float<'b>>,
    pub killed: Bool<'b>,
    /// The width and height of a point, in guest pixels.
    pub diameter: [Float<'b>; 2],
    /// Where in a point this is, from 0 to 1.
    pub point_coordinates: [Float<'b>; 2],
}

pub fn emit(builder: &Builder, shader: &Shader, key: &VertexKey) {
    let stage = VertexEmitter {
        builder,
        resources: &Resources::declare(builder, shader, key.features),
        shader,
        key,
    };
    let [index] = Port::BuiltIn(BuiltIn::VertexIndex).read(builder);
    let host_vertex = stage.resources.base_vertex.map_or(index, |base| index - base);
    stage.output(&stage.expand(host_vertex));
}

impl<'b> VertexEmitter<'b> {
    /// Runs the program for the vertex with this index.
    pub fn run(&self, index: Uint<'b>, may_export: Bool<'b>) -> Vertex<'b> {
        self.run_with(&[vec![self.guest_index(index)]], may_export)
    }

    /// An index as the program sees it: offset, and within its limits.
    pub fn guest_index(&self, index: Uint<'b>) -> Float<'b> {
        let system = self.resources.system();
        let offset = self.resources.header_word(offset_of!(VertexHeader, index_offset));
        ((index + offset) & INDEX_MASK)
            .max(system.word(offset_of!(SystemConstants, index_min)))
            .min(system.word(offset_of!(SystemConstants, index_max)))
            .within(0, INDEX_MASK)
            .float()
    }

    /// Runs the program with `inputs` in the first lanes of its first registers.
    pub fn run_with(&self, inputs: &[Vec<Float<'b>>], may_export: Bool<'b>) -> Vertex<'b> {
        let (VertexKey { state, textures, features, .. }, system) =
            (self.key, self.resources.system());
        let variant = Variant { features: *features, textures, registers: state.registers() };
        let machine = Machine::new(self.builder, self.resources, self.shader, variant);
        for (register, input) in machine.registers.iter().zip(inputs) {
            register.iter().zip(input).for_each(|(lane, value)| lane.set(*value));
        }
        machine.may_export.set(may_export);
        machine.run();

        let position = self.clip_space(machine.exported(Export::Position));
        let mut values = self.host_position(position).to_vec();
        for n in set_bits(self.shader.interpolators()) {
            values.extend(machine.exported(Export::Interpolator(n)));
        }
        values.extend((0..self.plane_count()).map(|n| {
            let plane: Vector = system.floats(offset_of!(SystemConstants, clip_planes) + 16 * n);
            (1..4).fold(position[0] * plane[0], |sum, lane| sum + position[lane] * plane[lane])
        }));
        let killed = match state.kill() {
            VertexKill::Never => self.builder.constant(false),
            _ => (machine.exported(Export::Misc)[2].bits() << 1).ne(0),
        };
        Vertex {
            values,
            killed,
            diameter: self.diameter(&machine),
            point_coordinates: [machine.zero(); 2],
        }
    }

    /// A vertex that is not a point's.
    pub fn plain_vertex(&self, values: Vec<Float<'b>>, killed: Bool<'b>) -> Vertex<'b> {
        let unused = [self.builder.constant(0.0); 2];
        Vertex { values, killed, diameter: unused, point_coordinates: unused }
    }

    /// The length of [`Vertex::values`].
    pub fn value_count(&self) -> usize {
        4 + 4 * self.shader.interpolators().count_ones() as usize + self.plane_count()
    }

    fn plane_count(&self) -> usize {
        self.key.state.clip_planes().min(6)
    }

    /// Undoes the perspective division that the shader has done itself.
    fn clip_space(&self, [x, y, z, w]: Vector<'b>) -> Vector<'b> {
        let state = self.key.state;
        let w = if state.w_reciprocal() { w.recip() } else { w };
        let undo = |value: Float<'b>, divided| if divided { value * w } else { value };
        [undo(x, state.xy_divided()), undo(y, state.xy_divided()), undo(z, state.z_divided()), w]
    }

    fn host_position(&self, position: Vector<'b>) -> Vector<'b> {
        let system = self.resources.system();
        let scale: [Float; 3] = system.floats(offset_of!(SystemConstants, ndc_scale));
        let offset: [Float; 3] = system.floats(offset_of!(SystemConstants, ndc_offset));
        let w = position[3];
        array::from_fn(|n| if n == 3 { w } else { position[n] * scale[n] + offset[n] * w })
    }

    fn diameter(&self, machine: &Machine<'b>) -> [Float<'b>; 2] {
        let system = self.resources.system();
        let fixed = system.floats(offset_of!(SystemConstants, point_diameter));
        let Some(misc) = machine.output(Export::Misc).filter(|_| self.shader.writes_point_size())
        else {
            return fixed;
        };
        // The hardware compares the bits as signed integers, which also settles NaNs.
        let [least, most] =
            system.floats(offset_of!(SystemConstants, point_diameter_limits)).map(Float::bits);
        let own = misc.lanes[0].get().bits().signed_max(least).signed_min(most).float_from_bits();
        fixed.map(|fixed| misc.written.get().select(own, fixed))
    }

    fn output(&self, vertex: &Vertex<'b>) {
        let (builder, state) = (self.builder, self.key.state);
        let (vectors, distances) = vertex.values.split_at(vertex.values.len() - self.plane_count());
        let (position, interpolators) = vectors.split_at(4);
        for (n, interpolator) in set_bits(self.shader.interpolators()).zip(interpolators.chunks(4))
        {
            Port::Location(n.into()).write(builder, interpolator);
        }
        if state.expansion() == Expansion::Points {
            Port::Location(POINT_COORDINATES_LOCATION).write(builder, &vertex.point_coordinates);
        }

        let can_cull = self.key.features.cull_distance();
        let (mut clip, mut cull) = (Vec::new(), Vec::new());
        if state.planes_cull() && can_cull { &mut cull } else { &mut clip }.extend(distances);
        let mut position = position.to_vec();
        let has_own_primitive =
            state.expansion() == Expansion::Points || state.expansion().sees_whole_primitives();
        let is_culled = state.kill() == VertexKill::All && can_cull && !has_own_primitive;
        if self.key.features.measures_extents() {
            self.measure(&position, vertex.killed & builder.constant(!is_culled));
        }
        if is_culled {
            cull.push(vertex.killed.select(-1.0, 0.0));
        } else {
            position.iter_mut().for_each(|lane| *lane = vertex.killed.select(f32::NAN, *lane));
        }
        position.iter_mut().for_each(|lane| *lane = lane.as_position());
        Port::BuiltIn(BuiltIn::Position).write(builder, &position);
        if state.has_polygon_mode() {
            Port::BuiltIn(BuiltIn::PointSize).write(builder, &[builder.constant(1.0)]);
        }
        if self.key.features.pixels_clip() {
            for (location, four) in
                (PLANE_DISTANCES_LOCATION..).zip(std::mem::take(&mut clip).chunks(4))
            {
                let padded: Vector = std::array::from_fn(|lane| four[lane.min(four.len() - 1)]);
                Port::Location(location).write(builder, &padded);
            }
        }
        for (distances, built_in, capability) in [
            (clip, BuiltIn::ClipDistance, Capability::ClipDistance),
            (cull, BuiltIn::CullDistance, Capability::CullDistance),
        ] {
            if !distances.is_empty() {
                builder.require(capability);
                Port::BuiltIn(built_in).write_array::<f32>(builder, &distances);
            }
        }
    }
}

//! Meshes from parametric surfaces.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use xenos_tools::prelude::*;

/// Triangles under construction. A vertex is a position, a normal and a texture coordinate.
#[derive(Default)]
pub struct Shape {
    vertices: Vec<[f32; 8]>,
    indices: Vec<u16>,
}

/// A shape in guest memory.
#[derive(Clone, Copy)]
pub struct Mesh {
    vertices: u32,
    vertex_bytes: u32,
    indices: u32,
    index_count: u32,
}

impl Shape {
    /// Samples `surface` over the unit square. Its front is where u, then v, turn anticlockwise.
    pub fn patch(
        mut self,
        [across, along]: [u16; 2],
        surface: impl Fn(f32, f32) -> Vec3,
        texture: impl Fn(Vec2, Vec3) -> Vec2,
    ) -> Self {
        const STEP: f32 = 1e-3;
        let first = self.vertices.len() as u16;
        for (row, column) in (0..=along).flat_map(|row| (0..=across).map(move |c| (row, c))) {
            let (u, v) = (f32::from(column) / f32::from(across), f32::from(row) / f32::from(along));
            // A pole has no normal of its own, so it takes that of a point beside it.
            let near = v.clamp(STEP, 1.0 - STEP);
            let du = surface(u + STEP, near) - surface(u - STEP, near);
            let dv = surface(u, near + STEP) - surface(u, near - STEP);
            let (position, normal) = (surface(u, v), du.cross(dv).normalize_or(Vec3::Y));
            let ([x, y, z], [s, t]) = (position.into(), texture(vec2(u, v), position).into());
            self.vertices.push([x, y, z, normal.x, normal.y, normal.z, s, t]);
            if row < along && column < across {
                let corner = first + row * (across + 1) + column;
                let above = corner + across + 1;
                self.indices.extend([corner, corner + 1, above, above, corner + 1, above + 1]);
            }
        }
        self
    }

    /// Turns a profile of radii and heights, outside first from the bottom up, about the Y axis.
    /// Its corners stay sharp, and flat parts are textured from above.
    pub fn lathe(self, sides: u16, profile: &[[f32; 2]]) -> Self {
        profile.windows(2).fold(self, |shape, ends| {
            let (from, to) = (Vec2::from(ends[0]), Vec2::from(ends[1]));
            let repeats = (from.x * TAU / 4.0).round().max(1.0);
            shape.patch(
                [sides, 1],
                |u, v| around(u, from.lerp(to, v)),
                |uv, at| match from.y == to.y {
                    true => vec2(at.x, at.z) / 4.0,
                    false => vec2(uv.x * repeats, at.y / 4.0),
                },
            )
        })
    }

    pub fn upload(&self, guest: &mut Guest) -> Mesh {
        Mesh {
            vertices: guest.put_floats(self.vertices.as_flattened()),
            vertex_bytes: size_of_val(self.vertices.as_slice()) as u32,
            indices: guest.put_indices(&self.indices),
            index_count: self.indices.len() as u32,
        }
    }
}

impl Mesh {
    pub fn draw(&self, guest: &mut Guest) {
        let triangles = PrimitiveType::TriangleList;
        guest.bind_vertices(95, self.vertices, self.vertex_bytes);
        guest.draw_indexed(triangles, IndexFormat::U16, self.indices, self.index_count);
    }
}

/// The point at a radius and a height, `turns` of the way around the Y axis.
pub fn around(turns: f32, radius_and_height: Vec2) -> Vec3 {
    let (sin, cos) = (turns * TAU).sin_cos();
    vec3(sin * radius_and_height.x, radius_and_height.y, cos * radius_and_height.x)
}

//! What the demo shows: a round temple in a lake, with a golden knot and lanterns.

use std::f32::consts::{PI, TAU};

use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec2, vec3, vec4};
use xenos_tools::prelude::*;

use super::mesh::{Mesh, Shape, around};
use super::shader;
use super::textures::{self, Noise};

/// The light at the heart of the knot.
pub const LAMP: Vec3 = vec3(0.0, 3.45, 0.0);

const COLUMNS: u16 = 10;
const LANTERNS: u16 = 14;
const FLOOR: f32 = 0.66;
const COLUMN_HEIGHT: f32 = 5.2;
const COLONNADE_RADIUS: f32 = 4.5;

/// How a surface answers light.
#[derive(Clone, Copy)]
struct Material {
    texture: TextureFetch,
    tint: Vec3,
    metal: f32,
    /// The exponent of highlights.
    gloss: f32,
    /// How strongly a coat over the surface mirrors.
    varnish: f32,
    glow: Vec3,
}

/// A mesh with its material.
#[derive(Clone, Copy)]
pub struct Model(Mesh, Material);

pub struct Scene {
    steps: Model,
    floor: Model,
    column: Model,
    roof: Model,
    knot: Model,
    lantern: Model,
    pub hills: Model,
    pub water: Model,
}

impl Scene {
    pub fn new(guest: &mut Guest, noise: &Noise) -> Self {
        let marble = Material {
            texture: textures::marble(guest, noise),
            tint: Vec3::ONE,
            metal: 0.0,
            gloss: 24.0,
            varnish: 0.3,
            glow: Vec3::ZERO,
        };
        let paving = textures::paving(guest, noise);
        let paving = Material { texture: paving, gloss: 60.0, varnish: 0.45, ..marble };
        let gold = Material { tint: vec3(1.35, 0.85, 0.28), metal: 0.85, gloss: 50.0, ..marble };
        let flame = Material { tint: Vec3::ZERO, glow: vec3(7.5, 3.0, 0.7), ..marble };
        let rock = Material { tint: vec3(0.1, 0.11, 0.13), varnish: 0.0, ..marble };
        let mut model = |shape: Shape, material| Model(shape.upload(guest), material);
        Self {
            steps: model(steps(), marble),
            floor: model(Shape::default().lathe(96, &[[5.3, FLOOR], [1.1, FLOOR]]), paving),
            column: model(column(), marble),
            roof: model(roof(), marble),
            knot: model(knot(), gold),
            lantern: model(sphere(), flame),
            hills: model(hills(noise), rock),
            water: model(Shape::default().lathe(16, &[[600.0, 0.0], [30.0, 0.0], [0.0; 2]]), rock),
        }
    }

    /// Draws what casts shadows.
    pub fn draw_temple(&self, guest: &mut Guest, seconds: f32) {
        for n in 0..COLUMNS {
            let turns = (f32::from(n) + 0.245) / f32::from(COLUMNS);
            let foot = around(turns, vec2(COLONNADE_RADIUS, FLOOR));
            self.column.draw(guest, Mat4::from_translation(foot));
        }
        let spin =
            Quat::from_rotation_y(0.35 + 0.5 * seconds) * Quat::from_rotation_z(0.3 * seconds);
        self.knot.draw(guest, Mat4::from_rotation_translation(spin, LAMP));
        self.roof.draw(guest, Mat4::from_translation(Vec3::Y * (FLOOR + COLUMN_HEIGHT)));
        self.steps.draw(guest, Mat4::IDENTITY);
        self.floor.draw(guest, Mat4::IDENTITY);
    }

    /// Draws the lamp, and the lanterns that drift around the temple.
    pub fn draw_lights(&self, guest: &mut Guest, seconds: f32) {
        let ball = |at, radius| Mat4::from_translation(at) * Mat4::from_scale(Vec3::splat(radius));
        self.lantern.draw(guest, ball(LAMP, 0.3));
        for n in (0..LANTERNS).map(f32::from) {
            let turns = n / f32::from(LANTERNS) + 0.01 * seconds;
            let radius = 9.6 + 1.4 * (n * 2.4).sin();
            let height = 0.75 + 0.45 * (n * 1.7 + 0.8 * seconds).sin();
            self.lantern.draw(guest, ball(around(turns, vec2(radius, height)), 0.085));
        }
    }
}

impl Model {
    pub fn draw(&self, guest: &mut Guest, placement: Mat4) {
        let Self(mesh, material) = self;
        let finish = vec4(1.0 - material.metal, material.metal, material.gloss, material.varnish);
        let rows: [Vec4; 3] = [0, 1, 2].map(|row| placement.row(row));
        shader::set(guest, "model_x", &rows);
        shader::set(guest, "tint", &[material.tint.extend(1.0), finish, material.glow.extend(0.0)]);
        guest.bind_texture(0, material.texture);
        mesh.draw(guest);
    }
}

#[rustfmt::skip]
fn steps() -> Shape {
    Shape::default().lathe(96, &[
        [7.4, 0.0], [7.4, 0.22], [6.7, 0.22], [6.7, 0.44], [6.0, 0.44], [6.0, FLOOR], [5.3, FLOOR],
    ]).lathe(32, &[
        [1.1, FLOOR], [1.1, 0.85], [0.9, 0.85], [0.62, 1.3], [0.85, 1.42], [0.85, 1.52], [0.0, 1.52],
    ])
}

#[rustfmt::skip]
fn roof() -> Shape {
    Shape::default().lathe(96, &[
        [4.05, 0.0], [4.95, 0.0], [4.95, 0.28], [5.02, 0.28], [5.02, 0.36], [4.95, 0.36],
        [4.95, 0.7], [5.12, 0.82], [5.3, 0.82], [5.3, 0.98], [5.38, 1.06], [3.85, 1.06],
        [3.85, 0.85], [4.05, 0.7], [4.05, 0.0],
    ])
}

fn column() -> Shape {
    const FLUTES: f32 = 16.0;
    let (bottom, top) = (0.3, COLUMN_HEIGHT - 0.36);
    let shaft = |u: f32, v: f32| {
        let flute = 1.0 - 0.07 * (u * FLUTES * PI).sin().abs();
        around(u, vec2((0.36 - 0.07 * v * v) * flute, bottom + (top - bottom) * v))
    };
    let base =
        [[0.54, 0.0], [0.54, 0.13], [0.44, 0.13], [0.47, 0.2], [0.42, bottom], [0.0, bottom]];
    let capital = [[0.0, 0.0], [0.33, 0.0], [0.33, 0.06], [0.46, 0.22], [0.52, 0.22], [0.52, 0.36]];
    Shape::default()
        .patch([64, 5], shaft, |uv, at| vec2(uv.x, at.y / 4.0))
        .lathe(24, &base)
        .lathe(24, &capital.map(|[radius, height]| [radius, top + height]))
}

/// A tube along a (2, 3) torus knot.
fn knot() -> Shape {
    let path = |turns: f32| {
        let (sin, cos) = (3.0 * turns * TAU).sin_cos();
        (Vec2::from_angle(2.0 * turns * TAU) * (1.1 + 0.45 * cos)).extend(0.55 * sin)
    };
    let tube = |u: f32, v: f32| {
        let forward = (path(v + 0.01) - path(v - 0.01)).normalize();
        let side = forward.cross(path(v)).normalize();
        path(v) + Quat::from_axis_angle(forward, u * TAU) * side * 0.2
    };
    Shape::default().patch([16, 160], tube, |uv, _| uv * vec2(1.0, 4.0))
}

fn sphere() -> Shape {
    Shape::default().patch([20, 10], |u, v| around(u, Vec2::from_angle((v - 0.5) * PI)), |uv, _| uv)
}

/// Ridges all around the lake.
fn hills(noise: &Noise) -> Shape {
    let ground = |u: f32, v: f32| {
        let at = around(u, vec2(420.0 - 290.0 * v, 0.0));
        let place = vec2(at.x, at.z) / 1000.0;
        let crags = 1.0 - (2.0 * noise.fractal(place, 32, 4) - 1.0).abs();
        let relief = noise.fractal(place, 8, 4) * (0.84 + 0.2 * crags);
        at.with_y((v * PI).sin() * (1.0 - 0.6 * v) * 95.0 * relief.powi(3) - 1.5)
    };
    Shape::default().patch([720, 14], ground, |_, at| vec2(at.x, at.z) / 40.0)
}

//! Procedural textures that tile, with their mips.

use std::f32::consts::TAU;
use std::iter;

use glam::{FloatExt, Vec2, Vec3, Vec4, vec2, vec3};
use xenos_tools::prelude::*;

/// Smooth random values from 0 to 1 that repeat over the unit square.
pub struct Noise(Vec<f32>);

impl Noise {
    const LATTICE: usize = 256;

    pub fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self((0..Self::LATTICE * Self::LATTICE).map(|_| random.f32()).collect())
    }

    /// The sum of `octaves` layers, the coarsest of which has `cells` cells across.
    pub fn fractal(&self, at: Vec2, cells: usize, octaves: u32) -> f32 {
        let layer = |octave: u32| self.layer(at, cells << octave) / (2 << octave) as f32;
        (0..octaves).map(layer).sum::<f32>() / (1.0 - 1.0 / (1 << octaves) as f32)
    }

    fn layer(&self, at: Vec2, cells: usize) -> f32 {
        let [(left, right, s), (top, bottom, t)] = [at.x, at.y].map(|coordinate| {
            let place = (coordinate - coordinate.floor()) * cells as f32;
            let (cell, part) = (place as usize, place.fract());
            (cell % cells, (cell + 1) % cells, part * part * (3.0 - 2.0 * part))
        });
        let row =
            |y: usize| self.0[y * Self::LATTICE + left].lerp(self.0[y * Self::LATTICE + right], s);
        row(top).lerp(row(bottom), t)
    }
}

/// The density of cloud in red, and the slope of ripples in green and blue.
pub fn weather(guest: &mut Guest, noise: &Noise) -> TextureFetch {
    upload(guest, 256, |at| {
        let height = |offset: Vec2| noise.fractal(at + offset / 256.0, 16, 3);
        let slope = (vec2(height(Vec2::X), height(Vec2::Y)) - height(Vec2::ZERO)) * 6.0 + 0.5;
        vec3(noise.fractal(at, 4, 6), slope.x, slope.y)
    })
}

/// Veined white marble.
pub fn marble(guest: &mut Guest, noise: &Noise) -> TextureFetch {
    upload(guest, 256, |at| vec3(0.55, 0.5, 0.47).lerp(vec3(0.88, 0.85, 0.8), veins(noise, at)))
}

/// Light and dark slabs, with joints between them.
pub fn paving(guest: &mut Guest, noise: &Noise) -> TextureFetch {
    upload(guest, 256, |at| {
        let (slab, inside) = ((at * 4.0).floor(), (at * 4.0).fract());
        let is_dark = (slab.x + slab.y) % 2.0 == 1.0;
        let stone = if is_dark { vec3(0.2, 0.21, 0.23) } else { vec3(0.85, 0.8, 0.72) };
        let joint = (inside.min(1.0 - inside).min_element() * 50.0).clamp(0.35, 1.0);
        stone * joint * 0.65.lerp(1.0, veins(noise, at + slab * 0.37))
    })
    .with_anisotropy(Anisotropy::Max4)
}

fn veins(noise: &Noise, at: Vec2) -> f32 {
    ((at.x + at.y + 1.6 * noise.fractal(at, 4, 5)) * TAU).sin().abs().powf(0.4)
}

/// Paints a square texture, and averages it down for each of its mips.
fn upload(guest: &mut Guest, size: u32, paint: impl Fn(Vec2) -> Vec3) -> TextureFetch {
    let texel =
        |n: u32| paint(vec2((n % size) as f32, (n / size) as f32) / size as f32).extend(1.0);
    let base: Vec<Vec4> = (0..size * size).map(texel).collect();
    let levels: Vec<_> = iter::successors(Some(base), |above| halve(above)).collect();
    let description = filtered(texture(size, size, TextureFormat::K8_8_8_8))
        .with_clamps([Clamp::Repeat; 3])
        .with_max_level(size.ilog2())
        .with_packed_mips(true);
    guest.upload(description, |level, [x, y, _]| {
        let color = levels[level as usize][(y * (size >> level) + x) as usize];
        (color * 255.0).round().to_array().map(|component| component as u8)
    })
}

fn halve(texels: &[Vec4]) -> Option<Vec<Vec4>> {
    let size = texels.len().isqrt();
    let average = |n: usize| {
        let corner = n / (size / 2) * 2 * size + n % (size / 2) * 2;
        [0, 1, size, size + 1].iter().map(|offset| texels[corner + offset]).sum::<Vec4>() / 4.0
    };
    (size > 1).then(|| (0..texels.len() / 4).map(average).collect())
}

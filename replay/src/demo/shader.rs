//! The demo's shaders: assembly with named constants, literals and one include.
//!
//! `$name` is a constant that the scene sets. `{1 2 3}` is a literal, whose last number repeats.

use glam::Vec4;
use xenos_tools::prelude::*;

const ATMOSPHERE: &str = include_str!("shaders/atmosphere.inc");

/// The named constants of both stages. They follow the three that [`QUAD_VS`] takes.
#[rustfmt::skip]
const NAMES: [&str; 23] = [
    "view_x", "view_y", "view_z", "view_w", "model_x", "model_y", "model_z",
    "shadow_x", "shadow_y", "shadow_z", "shadow_size", "eye", "sun", "lamp",
    "ray_corner", "ray_across", "ray_down", "wind", "ripples", "tint", "finish", "glow", "texel",
];
const FIRST_NAMED: usize = 3;
const FIRST_LITERAL: usize = FIRST_NAMED + NAMES.len();

/// Sets the constant `$name` and those after it, in both stages.
pub fn set(guest: &mut Guest, name: &str, rows: &[Vec4]) {
    let rows: Vec<_> = rows.iter().map(Vec4::to_array).collect();
    guest.vs_constants(register(name) as u32, &rows);
    guest.ps_constants(register(name) as u32, &rows);
}

fn register(name: &str) -> usize {
    FIRST_NAMED + NAMES.iter().position(|&known| known == name).expect("a known constant")
}

/// A vertex and a pixel shader.
pub struct ShaderPair([ShaderSource; 2]);

struct ShaderSource {
    text: String,
    literals: Vec<[f32; 4]>,
}

impl ShaderPair {
    pub fn new(vertex: &str, pixel: &str) -> Self {
        Self([vertex, pixel].map(ShaderSource::new))
    }

    pub fn bind(&self, guest: &mut Guest) {
        let [vertex, pixel] = &self.0;
        guest.shaders(&vertex.text, &pixel.text);
        guest.vs_constants(FIRST_LITERAL as u32, &vertex.literals);
        guest.ps_constants(FIRST_LITERAL as u32, &pixel.literals);
    }

    /// Covers the bound target, at the greatest depth. The vertex shader must be [`QUAD_VS`].
    pub fn cover(&self, guest: &mut Guest) {
        self.bind(guest);
        guest.place(guest.whole(), 1.0);
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
}

impl ShaderSource {
    fn new(source: &str) -> Self {
        let mut text = source.replace("include atmosphere", ATMOSPHERE);
        let mut literals = Vec::new();
        while let (Some(open), Some(close)) = (text.find('{'), text.find('}')) {
            let written = text[open..=close].to_owned();
            let numbers = text[open + 1..close].split(' ').map(|n| n.parse().expect("a number"));
            let numbers: Vec<f32> = numbers.collect();
            text = text.replace(&written, &format!("c{}", FIRST_LITERAL + literals.len()));
            literals.push([0, 1, 2, 3].map(|i| numbers[i.min(numbers.len() - 1)]));
        }
        for name in NAMES {
            text = text.replace(&format!("${name}"), &format!("c{}", register(name)));
        }
        Self { text, literals }
    }
}

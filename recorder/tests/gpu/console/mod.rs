//! What was measured on a console, and what titles are reported to rely on.

mod blending;
mod depth;
mod interpolation;
mod primitives;
mod registers;
mod resolves;
mod samples;
mod texels;

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];

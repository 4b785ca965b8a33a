//! Xenos shader microcode: parser, disassembler, interpreter and SPIR-V translator.
//!
//! This crate is internal to xenos-vk and promises no stable interface; use `xenos-recorder`.
//!
//! [`Shader::parse`] turns microcode into a typed form and finds what it reads and writes. That
//! and a key from [`abi`] are all that a translation depends on.

pub mod abi;
mod analysis;
mod disassemble;
mod error;
mod footprint;
mod interpret;
pub mod microcode;
mod shader;
mod spirv;
mod stream;
mod translate;

pub use disassemble::disassemble;
pub use error::ShaderError;
pub use footprint::Footprint;
pub use interpret::{
    Attribute, InspectedVertex, Interpreter, Outputs, Stop, inspect_vertex, run_vertex,
    run_with_inputs,
};
pub use shader::Shader;
pub use spirv::disassemble_spirv;
pub use translate::{translate_pixel, translate_vertex};

//! Xenos shader microcode: parser, disassembler, interpreter and SPIR-V translator.
//!
//! This crate is internal to xenos-vk and promises no stable interface; use `xenos-recorder`.
//!
//! [`Shader::parse`] turns microcode into a typed form and finds what it reads and writes. That
//! and a key from [`abi`] are all that a translation depends on.

pub mod abi;
mod analysis;
mod builder;
mod disassemble;
mod error;
mod export_stream;
mod float_block;
mod footprint;
mod interpret;
mod ir;
mod liveness;
pub mod microcode;
mod passes;
mod reachable;
mod shader;
mod spirv;
mod structure;
mod texture_binding;
mod translate;
mod xsh;

pub use disassemble::disassemble;
pub use error::ShaderError;
pub use footprint::Footprint;
pub use interpret::{
    Attribute, InspectedVertex, Interpreter, Outputs, Stop, inspect_vertex, run_vertex,
    run_with_inputs,
};
pub use shader::{Shader, ShaderHash};
pub use spirv::disassemble_spirv;
pub use translate::{StageKey, list_ir, translate_interlocked, translate_pixel, translate_vertex};
pub use xsh::{Xsh, XshError};

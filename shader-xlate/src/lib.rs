//! Xenos shader microcode: parser, disassembler, interpreter and SPIR-V translator.
//!
//! This crate is internal to xenos-vk and promises no stable interface; use `xenos-recorder`.
//!
//! [`Shader::parse`] turns microcode into a typed form and finds what it reads and writes. That
//! and a key from [`abi`] are all that a translation depends on.

pub mod abi;
mod analysis;
mod error;
pub mod microcode;
mod shader;
mod stream;

pub use error::ShaderError;
pub use shader::{FloatConstants, Shader};

//! Builds Xenos microcode and command streams for the tests and the demo of xenos-vk.
//!
//! This crate is internal: its interface may change in any release.

pub mod assembler;

pub use assembler::{AssembleError, Microcode, assemble};

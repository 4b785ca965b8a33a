//! From a program and a key to SPIR-V.
//!
//! [`vertex`] and [`pixel`] set up a [`machine::Machine`], which is the guest's state as shader
//! variables, run the program on it through [`flow`], and turn what it exported into outputs.

mod alu;
mod attachments;
mod expansion;
mod export;
mod flow;
mod general;
mod half;
mod interface;
mod machine;
mod pixel;
mod structure;
mod texture;
mod texture_query;
mod vertex;
mod vertex_fetch;

use rspirv::spirv::{Capability, ExecutionMode, ExecutionModel};

use crate::abi::{Features, PixelKey, VertexKey};
use crate::spirv::Builder;
use crate::{Shader, ShaderError};

/// Translates a vertex shader.
pub fn translate_vertex(shader: &Shader, key: &VertexKey) -> Result<Vec<u32>, ShaderError> {
    let builder = builder(key.features);
    vertex::emit(&builder, shader, key);
    builder.finish(ExecutionModel::Vertex)
}

/// Translates a pixel shader.
pub fn translate_pixel(shader: &Shader, key: &PixelKey) -> Result<Vec<u32>, ShaderError> {
    let builder = builder(key.features);
    pixel::emit(&builder, shader, key);
    builder.finish(ExecutionModel::Fragment)
}

/// The guest has infinities, NaNs and signed zeros, but no denormals.
fn builder(features: Features) -> Builder {
    let builder = Builder::default();
    if features.preserve_special_floats() {
        builder.require(Capability::SignedZeroInfNanPreserve);
        builder.mode(ExecutionMode::SignedZeroInfNanPreserve, Some(32));
    }
    if features.flush_denormals() {
        builder.require(Capability::DenormFlushToZero);
        builder.mode(ExecutionMode::DenormFlushToZero, Some(32));
    }
    builder
}

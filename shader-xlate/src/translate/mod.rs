//! From a program and a key to SPIR-V.
//!
//! [`vertex`] and [`pixel`] set up a [`machine::Machine`], which is the guest's state as shader
//! variables, run the program on it through [`flow`], and turn what it exported into outputs. That
//! builds the IR, which goes through the passes and is then emitted.

mod addressing;
mod alu;
mod attachments;
mod expansion;
mod export;
mod flow;
mod guest_memory;
mod half;
mod interface;
mod interlock;
mod machine;
mod pixel;
mod rounding;
mod tessellation;
mod texture;
mod texture_query;
mod unstructured_flow;
mod vertex;
mod vertex_fetch;

use rspirv::spirv::{Capability, ExecutionMode, ExecutionModel};

use crate::abi::{EdramOutput, Features, Pass, PixelKey, VertexKey};
use crate::builder::Builder;
use crate::ir::Function;
use crate::{Shader, ShaderError, passes, spirv};

/// The key of a shader of either stage.
#[derive(Clone, Copy, Debug)]
pub enum StageKey<'a> {
    /// That of a vertex shader.
    Vertex(&'a VertexKey),
    /// That of a pixel shader.
    Pixel(&'a PixelKey),
    /// That of a pixel shader which merges its samples into EDRAM.
    Interlocked(&'a PixelKey, &'a EdramOutput),
}

/// Translates a vertex shader.
pub fn translate_vertex(shader: &Shader, key: &VertexKey) -> Result<Vec<u32>, ShaderError> {
    translate(shader, StageKey::Vertex(key), |_, _| ())
}

/// Translates a pixel shader.
pub fn translate_pixel(shader: &Shader, key: &PixelKey) -> Result<Vec<u32>, ShaderError> {
    translate(shader, StageKey::Pixel(key), |_, _| ())
}

/// Translates a pixel shader that tests, blends and packs its samples in EDRAM.
/// The device needs `fragmentShaderPixelInterlock` and `fragmentStoresAndAtomics`.
pub fn translate_interlocked(
    shader: &Shader,
    key: &PixelKey,
    output: &EdramOutput,
) -> Result<Vec<u32>, ShaderError> {
    translate(shader, StageKey::Interlocked(key, output), |_, _| ())
}

/// The IR as text: as it was built, and after each pass that runs.
pub fn list_ir(shader: &Shader, key: StageKey) -> Result<Vec<(Option<Pass>, String)>, ShaderError> {
    let mut listings = Vec::new();
    translate(shader, key, |pass, function| listings.push((pass, function.to_string())))?;
    Ok(listings)
}

fn translate(
    shader: &Shader,
    key: StageKey,
    mut observe: impl FnMut(Option<Pass>, &Function),
) -> Result<Vec<u32>, ShaderError> {
    let builder = Builder::default();
    let (model, features) = match key {
        StageKey::Vertex(key) => {
            vertex::emit(&builder, shader, key);
            (ExecutionModel::Vertex, key.features)
        }
        StageKey::Pixel(key) => {
            pixel::emit(&builder, shader, key, None);
            (ExecutionModel::Fragment, key.features)
        }
        StageKey::Interlocked(key, output) => {
            pixel::emit(&builder, shader, key, Some(output));
            (ExecutionModel::Fragment, key.features)
        }
    };
    set_float_controls(&builder, features);
    let (mut function, declarations) = builder.finish()?;
    observe(None, &function);
    passes::run(&mut function, features, |pass, function| observe(Some(pass), function));
    Ok(spirv::emit(function, declarations, model, features))
}

/// The guest has infinities, NaNs and signed zeros, but no denormals. It rounds toward zero.
fn set_float_controls(builder: &Builder, features: Features) {
    if features.preserve_special_floats() {
        builder.require(Capability::SignedZeroInfNanPreserve);
        builder.mode(ExecutionMode::SignedZeroInfNanPreserve, Some(32));
    }
    if features.rounds_toward_zero() {
        builder.require(Capability::RoundingModeRTZ);
        builder.mode(ExecutionMode::RoundingModeRTZ, Some(32));
    }
    if features.flush_denormals() {
        builder.require(Capability::DenormFlushToZero);
        builder.mode(ExecutionMode::DenormFlushToZero, Some(32));
    }
}

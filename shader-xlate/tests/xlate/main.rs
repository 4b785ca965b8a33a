//! Tests that need no device. What translated shaders compute is tested in `xenos-recorder`.

mod analysis;
mod depth_only;
mod footprint;
mod garbage;
mod interpreter;
mod modules;
mod passes;
mod xsh;

use std::process::Command;

use xenos_shader_xlate::abi::*;
use xenos_shader_xlate::*;
use xenos_tools::prelude::*;

const ALL_FEATURES: Features = Features::FULL;

const TRIANGLES: DrawSetup = DrawSetup {
    features: ALL_FEATURES,
    expansion: Expansion::None,
    primitive: PrimitiveClass::Polygons,
};

#[track_caller]
fn shader(stage: ShaderStage, text: &str) -> Shader {
    Shader::parse(stage, &xenos_tools::assemble(text).unwrap().words).unwrap()
}

#[track_caller]
fn vertex(text: &str) -> Shader {
    shader(ShaderStage::Vertex, text)
}

#[track_caller]
fn pixel(text: &str) -> Shader {
    shader(ShaderStage::Pixel, text)
}

/// The registers of a guest with ordinary state.
fn registers() -> RegisterFile {
    Guest::new(64, 64).registers().clone()
}

/// The key of a pixel shader that gets one interpolator, and writes to every attachment.
fn pixel_key(registers: &RegisterFile, pixel: &Shader, setup: &DrawSetup) -> PixelKey {
    PixelKey::new(registers, pixel, 1, setup, AttachmentOutput::new(registers, pixel, 0b1111, true))
}

/// Passes a translation through `spirv-val`, and gives its disassembly.
#[track_caller]
fn validated(translation: Result<Vec<u32>, ShaderError>) -> String {
    let words = translation.unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytemuck::cast_slice(&words)).unwrap();
    let verdict = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.3"])
        .arg(file.path())
        .output()
        .expect("spirv-val, from the package spirv-tools, is installed");
    let text = disassemble_spirv(&words).unwrap();
    assert!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr));
    text
}

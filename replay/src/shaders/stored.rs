//! Shaders that come without a draw, as those of Xenia's `TITLE.xsh` do.

use std::path::Path;
use std::sync::Arc;

use xenos_emu_gpu::memory::PAGE_SIZE;
use xenos_recorder::Trace;
use xenos_shader_xlate::Xsh;
use xenos_tools::assemble;
use xenos_tools::prelude::*;

use crate::failure::{Failure, Result};
use crate::kind::has_extension;
use crate::outline::{LoadedShader, LoadedShaders};
use crate::output;
use crate::session::{Session, Setup};

/// Enough for the largest of the usual textures.
const MEMORY_BYTES: u32 = 8 * PAGE_SIZE;

pub fn is_storage(path: &Path) -> bool {
    has_extension(path, &["xsh"])
}

pub fn title_id(text: &str) -> Result<u32, &'static str> {
    let digits = text.strip_prefix("0x").unwrap_or(text);
    u32::from_str_radix(digits, 16).map_err(|_| "a title is up to eight hexadecimal digits")
}

fn contents(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Failure::file(path, error))
}

/// The shaders that are whole. Damage is a warning.
pub fn read(path: &Path) -> Result<Vec<Arc<LoadedShader>>> {
    let storage = Xsh::read(&contents(path)?).map_err(|error| Failure::file(path, error))?;
    if let Some(damage) = storage.damage() {
        output::note(format!("warning: {}: {damage}", path.display()));
    }
    Ok(storage.shaders.iter().map(|(stage, words)| LoadedShader::new(*stage, words)).collect())
}

/// Adds the file to its title's store, and builds its stages.
pub fn import(setup: &Setup, path: &Path, title: Option<u32>) -> Result {
    let named = || title_id(path.file_stem()?.to_str()?.get(..8)?).ok();
    let unnamed = || Failure::file(path, "its name is no title's eight digits; give --title");
    let title = title.or_else(named).ok_or_else(unnamed)?;
    let session = Session::for_title(&setup.with(&[])?, title, Box::new(output::note))?;
    let progress = session.backend.import_shaders(&contents(path)?)?;
    Session::wait_for(&progress);
    output::note(format!("the store of title {title:08X} has the shaders of {}", path.display()));
    session.close()
}

/// A shader that uses every interpolator, so that the other stage loses none of its own.
fn partner(stage: ShaderStage) -> Arc<LoadedShader> {
    let each = |line: fn(u32) -> String| (0..16).map(line).collect::<String>();
    let text = match stage {
        ShaderStage::Vertex => {
            let exports = each(|n| format!("mul o{n}, r0.x, c{n}\n"));
            format!("alloc position\nmul oPos, r0.x, c16\nalloc interpolators\n{exports}")
        }
        ShaderStage::Pixel => each(|n| format!("add r0, r0, r{n}\n")) + "alloc colors\nmov oC0, r0",
    };
    LoadedShader::new(stage, &assemble(&text).expect("valid assembly").words)
}

/// Draws a triangle with any shader, in ordinary state.
pub struct StandIn {
    pub guest: Guest,
    partners: [Arc<LoadedShader>; 2],
    /// Zeros, for every texture and vertex buffer.
    memory: u32,
}

impl StandIn {
    pub fn new() -> Self {
        let mut guest = Guest::new(64, 64);
        (1..4)
            .for_each(|slot| guest.color_target(slot, 100 * slot as u32, ColorTargetFormat::Rgba8));
        guest.set(RbColorMask::from(0xFFFF));
        guest.set(depth_test(CompareFunction::Always));
        let memory = guest.put(&[0; MEMORY_BYTES as usize]);
        Self { guest, partners: [ShaderStage::Vertex, ShaderStage::Pixel].map(partner), memory }
    }

    /// Gives the draw's shaders.
    pub fn draw(&mut self, loaded: &Arc<LoadedShader>) -> LoadedShaders {
        let (guest, mut pair) = (&mut self.guest, self.partners.clone());
        pair[loaded.stage as usize] = loaded.clone();
        for shader in pair.iter().filter_map(|it| it.shader.as_ref().ok()) {
            for &slot in shader.vertex_slots() {
                guest.bind_vertices(slot.into(), self.memory, PAGE_SIZE);
            }
            for binding in shader.textures() {
                let texture = binding.usual_texture().with_tiled(true).with_pitch_tiles(1);
                guest.bind_texture(
                    binding.constant(),
                    texture.with_base_page(self.memory / PAGE_SIZE),
                );
            }
            let bytes = Vec::from_iter(shader.words().iter().flat_map(|word| word.to_be_bytes()));
            let place = guest.put(&bytes) | shader.stage() as u32;
            guest.command(Opcode::ImLoad, &[place, shader.words().len() as u32]);
        }
        let initiator = VgtDrawInitiator::new().with_prim_type(PrimitiveType::TriangleList);
        guest.set(initiator);
        guest.draw(initiator.prim_type(), 3);
        pair.map(Some)
    }
}

/// A frame with a draw for each shader.
pub fn trace_of(shaders: &[Arc<LoadedShader>]) -> Result<Trace> {
    let mut stand_in = StandIn::new();
    for loaded in shaders {
        match &loaded.shader {
            Ok(_) => drop(stand_in.draw(loaded)),
            Err(cause) => output::note(format!(
                "warning: {} shader {}: {cause}",
                loaded.stage_name(),
                loaded.name()
            )),
        }
    }
    stand_in.guest.present();
    Ok(Trace::read(&stand_in.guest.stream().to_trace()[..])?)
}

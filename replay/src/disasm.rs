//! `disasm`: shaders as microcode or SPIR-V. It needs no Vulkan.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xenos_emu_gpu::registers::{RegisterFile, VgtDrawInitiator};
use xenos_emu_gpu::types::{PrimitiveType, ShaderStage};
use xenos_recorder::inspect::DrawPlan;
use xenos_shader_xlate::{disassemble, disassemble_spirv, translate_pixel, translate_vertex};
use xenos_tools::{Guest, assemble};

use crate::failure::{Failure, Result};
use crate::kind::has_extension;
use crate::outline::{LoadedShader, LoadedShaders, Outline};
use crate::output;

/// The most that one packet loads.
const MOST_BYTES: usize = 4 * 0xFFFF;

#[derive(clap::Args)]
pub struct Args {
    /// A trace (.xtr or .xtr.zst). Any other file is the microcode of one shader
    input: PathBuf,
    /// Show SPIR-V, as translated for the first draw that uses the shader, or for --draw
    #[arg(long)]
    spirv: bool,
    /// Only shaders of this stage. A file of microcode needs it
    #[arg(long, value_enum)]
    stage: Option<StageArg>,
    /// Only the shaders whose hash starts so
    #[arg(long, value_name = "HASH")]
    shader: Option<String>,
    /// Only the shaders of this frame [default: all; with --draw, the last]
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Only the shaders of this draw, counted from 0 with the resolves
    #[arg(long, value_name = "N")]
    draw: Option<usize>,
    /// The file's words are little-endian, not in the guest's order
    #[arg(long, conflicts_with_all = ["shader", "frame", "draw"])]
    little_endian: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StageArg {
    Vertex,
    Pixel,
}

pub fn run(args: Args) -> Result {
    if has_extension(&args.input, &["xtr", "zst"]) { of_trace(&args) } else { of_file(&args) }
}

fn of_trace(args: &Args) -> Result {
    let outline = Outline::open(&args.input)?;
    let mut frames = outline.frames(args.frame)?;
    if let Some(draw) = args.draw {
        frames = vec![outline.frame(args.frame)?];
        frames[0].1.draw(draw)?;
    }
    let prefix = args.shader.as_deref().unwrap_or_default().to_lowercase();
    let mut seen = HashSet::new();
    let mut is_wanted = |program: &LoadedShader| {
        seen.insert((program.stage as usize, program.hash))
            && args.stage.is_none_or(|stage| stage as usize == program.stage as usize)
            && program.name().starts_with(&prefix)
    };
    let mut shown = 0;
    outline.for_each_draw(|frame, number, registers| {
        if args.draw.is_some_and(|it| it != number)
            || frames.binary_search_by_key(&frame, |it| it.0).is_err()
        {
            return Ok(());
        }
        let draw = &outline.frames[frame].draws[number];
        draw.programs().filter(|program| is_wanted(program)).try_for_each(|program| {
            let text = listing(program, args.spirv.then_some((registers, &draw.programs)));
            let text = text.unwrap_or_else(|cause| format!("# {cause}\n"));
            let (stage, name) = (program.stage_name(), program.name());
            shown += 1;
            output::say(format!("# {stage} shader {name}, draw {number} of frame {frame}\n{text}"))
        })
    })?;
    if shown == 0 { Err(Failure::file(&args.input, "no draw runs such a shader")) } else { Ok(()) }
}

fn of_file(args: &Args) -> Result {
    let refusal = |cause: &str| Failure::file(&args.input, cause);
    if args.shader.is_some() || args.frame.is_some() || args.draw.is_some() {
        return Err(refusal("--shader, --frame and --draw need a trace"));
    }
    let stage = match args.stage {
        Some(StageArg::Vertex) => ShaderStage::Vertex,
        Some(StageArg::Pixel) => ShaderStage::Pixel,
        None => return Err(refusal("a file of microcode needs --stage vertex or --stage pixel")),
    };
    let program = LoadedShader::new(stage, &read_words(&args.input, args.little_endian)?, 0);
    let mut programs = [ShaderStage::Vertex, ShaderStage::Pixel].map(|stage| Some(partner(stage)));
    programs[stage as usize] = Some(program.clone());
    let mut guest = Guest::new(1280, 720);
    guest.set(VgtDrawInitiator::new().with_prim_type(PrimitiveType::TriangleList));
    let text = listing(&program, args.spirv.then_some((guest.registers(), &programs)));
    let text = text.map_err(|cause| refusal(&cause))?;
    output::say(format!("# {} shader {}\n{text}", program.stage_name(), program.name()))
}

fn read_words(path: &Path, little_endian: bool) -> Result<Vec<u32>> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|it| it.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes));
    let word = if little_endian { u32::from_le_bytes } else { u32::from_be_bytes };
    match read.map_err(|error| Failure::file(path, error))? {
        ..=MOST_BYTES if bytes.len() % 4 == 0 => {
            Ok(bytes.as_chunks().0.iter().copied().map(word).collect())
        }
        ..=MOST_BYTES => Err(Failure::file(path, "microcode is a whole number of 4-byte words")),
        _ => Err(Failure::file(path, format!("no shader is longer than {MOST_BYTES} bytes"))),
    }
}

/// A shader that uses every interpolator, so that one from a file loses none of its own.
fn partner(stage: ShaderStage) -> Arc<LoadedShader> {
    let each = |line: fn(u32) -> String| (0..16).map(line).collect::<String>();
    let text = match stage {
        ShaderStage::Vertex => {
            let exports = each(|n| format!("mov o{n}, r0\n"));
            format!("alloc position\nmov oPos, r0\nalloc interpolators\n{exports}")
        }
        ShaderStage::Pixel => each(|n| format!("add r0, r0, r{n}\n")) + "alloc colors\nmov oC0, r0",
    };
    LoadedShader::new(stage, &assemble(&text).expect("valid assembly").words, 0)
}

/// Microcode, or with the registers and shaders of a draw, SPIR-V.
fn listing(
    program: &LoadedShader,
    draw: Option<(&RegisterFile, &LoadedShaders)>,
) -> Result<String, String> {
    let shader = program.shader.as_ref().map_err(ToString::to_string)?;
    let Some((registers, programs)) = draw else { return Ok(disassemble(shader)) };
    let [vertex, pixel] = programs.each_ref().map(|it| it.as_ref()?.shader.as_ref().ok());
    let vertex = vertex.ok_or("its draw has no valid vertex shader")?;
    let plan =
        DrawPlan::new(registers, vertex, pixel).ok_or("its draw's primitive type is not drawn")?;
    let (vertex_key, pixel_key) = plan.keys();
    let spirv = match program.stage {
        ShaderStage::Vertex => translate_vertex(shader, &vertex_key),
        ShaderStage::Pixel => translate_pixel(shader, &pixel_key),
    };
    Ok(disassemble_spirv(&spirv.map_err(|error| error.to_string())?)? + "\n")
}

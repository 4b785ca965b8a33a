//! `disasm`: shaders as microcode, IR or SPIR-V. It needs no Vulkan.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::types::ShaderStage;
use xenos_recorder::inspect::DrawPlan;
use xenos_shader_xlate::abi::Pass;
use xenos_shader_xlate::{
    StageKey, disassemble, disassemble_spirv, list_ir, translate_pixel, translate_vertex,
};

use crate::failure::{Failure, Result};
use crate::kind::has_extension;
use crate::outline::{LoadedShader, LoadedShaders, Outline};
use crate::output;
use crate::shaders::stored::{self, StandIn};

/// The most that one packet loads.
const MOST_BYTES: usize = 4 * 0xFFFF;

#[derive(clap::Args)]
pub struct Args {
    /// A trace (.xtr or .xtr.zst), or Xenia's shader storage (.xsh). Any other file is the microcode of one shader
    input: PathBuf,
    /// Show SPIR-V, as translated for the first draw that uses the shader, or for --draw
    #[arg(long)]
    spirv: bool,
    /// Show the translator's IR instead: as it is built and after each pass, or after this pass
    #[arg(long, value_name = "PASS", num_args = 0..=1, require_equals = true, conflicts_with = "spirv")]
    #[arg(value_parser = PossibleValuesParser::new(Pass::ALL.iter().map(|pass| pass.name())))]
    ir: Option<Option<String>>,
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
    match &args.input {
        input if has_extension(input, &["xtr", "zst"]) => of_trace(&args),
        input if stored::is_storage(input) => of_storage(&args),
        _ => of_file(&args),
    }
}

impl Args {
    fn wants(&self, program: &LoadedShader) -> bool {
        self.stage.is_none_or(|stage| stage as usize == program.stage as usize)
            && self.shader.as_ref().is_none_or(|start| program.answers_to(start))
    }
}

fn of_trace(args: &Args) -> Result {
    let outline = Outline::open(&args.input)?;
    let mut frames = outline.frames(args.frame)?;
    if let Some(draw) = args.draw {
        frames = vec![outline.frame(args.frame)?];
        frames[0].1.draw(draw)?;
    }
    let mut seen = HashSet::new();
    let mut is_wanted =
        |program: &LoadedShader| seen.insert((program.stage, program.hash)) && args.wants(program);
    let mut shown = 0;
    outline.for_each_draw(|frame, number, registers| {
        if args.draw.is_some_and(|it| it != number)
            || frames.binary_search_by_key(&frame, |it| it.0).is_err()
        {
            return Ok(());
        }
        let draw = &outline.frames[frame].draws[number];
        draw.programs().filter(|program| is_wanted(program)).try_for_each(|program| {
            let text = listing(args, program, registers, &draw.programs);
            let text = text.unwrap_or_else(|cause| format!("# {cause}\n"));
            let (stage, name) = (program.stage_name(), program.name());
            shown += 1;
            output::say(format!("# {stage} shader {name}, draw {number} of frame {frame}\n{text}"))
        })
    })?;
    if shown == 0 { Err(Failure::file(&args.input, "no draw runs such a shader")) } else { Ok(()) }
}

fn of_storage(args: &Args) -> Result {
    if args.frame.is_some() || args.draw.is_some() || args.little_endian {
        return Err(Failure::file(
            &args.input,
            "a .xsh takes no --frame, --draw or --little-endian",
        ));
    }
    let (mut shaders, mut stand_in) = (stored::read(&args.input)?, StandIn::new());
    shaders.retain(|program| args.wants(program));
    if shaders.is_empty() {
        return Err(Failure::file(&args.input, "it holds no such shader"));
    }
    shaders.iter().try_for_each(|program| {
        let programs = stand_in.draw(program);
        let text = listing(args, program, stand_in.guest.registers(), &programs);
        let text = text.unwrap_or_else(|cause| format!("# {cause}\n"));
        output::say(format!("# {} shader {}\n{text}", program.stage_name(), program.name()))
    })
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
    let program = LoadedShader::new(stage, &read_words(&args.input, args.little_endian)?);
    let mut stand_in = StandIn::new();
    let programs = stand_in.draw(&program);
    let text = listing(args, &program, stand_in.guest.registers(), &programs);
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

/// Microcode, or its translation for the draw that has these registers and shaders.
fn listing(
    args: &Args,
    program: &LoadedShader,
    registers: &RegisterFile,
    programs: &LoadedShaders,
) -> Result<String, String> {
    let shader = program.shader.as_ref().map_err(ToString::to_string)?;
    if !args.spirv && args.ir.is_none() {
        return Ok(disassemble(shader));
    }
    let [vertex, pixel] = programs.each_ref().map(|it| it.as_ref()?.shader.as_ref().ok());
    let vertex = vertex.ok_or("its draw has no valid vertex shader")?;
    let plan =
        DrawPlan::new(registers, vertex, pixel).ok_or("its draw's primitive type is not drawn")?;
    let (vertex_key, pixel_key) = plan.keys();
    if let Some(wanted) = &args.ir {
        let keys = [StageKey::Vertex(&vertex_key), StageKey::Pixel(&pixel_key)];
        let listings =
            list_ir(shader, keys[program.stage as usize]).map_err(|it| it.to_string())?;
        let shown = listings.into_iter().filter_map(|(pass, text)| match (pass, wanted) {
            (None, None) => Some(format!("# as built\n{text}")),
            (Some(pass), _) if wanted.as_ref().is_none_or(|name| name == pass.name()) => {
                Some(format!("# after {pass}\n{text}"))
            }
            _ => None,
        });
        return Ok(shown.collect());
    }
    let spirv = match program.stage {
        ShaderStage::Vertex => translate_vertex(shader, &vertex_key),
        ShaderStage::Pixel => translate_pixel(shader, &pixel_key),
    };
    Ok(disassemble_spirv(&spirv.map_err(|error| error.to_string())?)? + "\n")
}

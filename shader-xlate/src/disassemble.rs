//! Microcode as text.

use xenos_emu_gpu::texture::{Anisotropy, Filter};

use crate::Shader;
use crate::microcode::{
    Addressing, Allocation, Alu, Condition, Destination, Dimension, Export, FetchResult,
    FetchSelect, Flow, Instruction, Lanes, Operation, Register, ScalarOp, ScalarOperands, Source,
    Storage, TextureInstruction, TextureOp, VectorOp, VertexInstruction, Write,
};

/// Lists a shader: each control-flow instruction after its place, and below an `exec` the
/// instructions that it runs.
pub fn disassemble(shader: &Shader) -> String {
    let mut text = String::new();
    for (place, step) in shader.program.flow.iter().enumerate() {
        if let Some(line) = flow(shader, step) {
            text += &format!("{place:4}  {line}\n");
        }
        for each in step.instructions() {
            text += &format!("        {}\n", instruction(each));
        }
    }
    // Nops are left out, but a blank listing would look like a failure.
    if text.is_empty() { "   0  nop\n".into() } else { text }
}

fn flow(shader: &Shader, step: &Flow) -> Option<String> {
    let guarded = |line: String, condition| match condition {
        Condition::Always => line,
        Condition::Bool(n, wanted) => format!("{line} if {}b{n}", not(wanted)),
        Condition::Predicate(wanted) => format!("{line} if {}p0", not(wanted)),
    };
    Some(match *step {
        Flow::Nop => return None,
        Flow::Exec(ref exec) => {
            guarded(if exec.ends { "exece" } else { "exec" }.into(), exec.condition)
        }
        Flow::LoopStart { constant, keeps_index, skip } => {
            format!("{} i{constant}, {skip}", if keeps_index { "rep" } else { "loop" })
        }
        Flow::LoopEnd { constant, breaks, body } => {
            let goes_on = breaks.map_or(Condition::Always, |value| Condition::Predicate(!value));
            guarded(format!("endloop i{constant}, {body}"), goes_on)
        }
        Flow::Call(condition, target) => guarded(format!("call {target}"), condition),
        Flow::Return => "ret".into(),
        Flow::Jump(condition, target) => guarded(format!("jmp {target}"), condition),
        Flow::Alloc(allocation) => format!(
            "alloc {}",
            match allocation {
                Allocation::None => "none",
                Allocation::Position => "position",
                Allocation::Parameters => ["interpolators", "colors"][shader.stage() as usize],
                Allocation::Memory => "memory",
            }
        ),
    })
}

fn not(wanted: bool) -> &'static str {
    if wanted { "" } else { "!" }
}

fn instruction(instruction: &Instruction) -> String {
    let guard = instruction.predicate.map(|wanted| format!("({}p0) ", not(wanted)));
    guard.unwrap_or_default()
        + &match &instruction.operation {
            Operation::Alu(operations) => alu(operations),
            Operation::Vertex(fetch) => vertex_fetch(fetch),
            Operation::Texture(fetch) => texture_fetch(fetch),
        }
}

fn letters(components: impl IntoIterator<Item = u8>) -> String {
    components.into_iter().map(|component| ['x', 'y', 'z', 'w'][usize::from(component)]).collect()
}

/// A swizzle or a mask, unless it changes nothing.
fn suffix(letters: &str) -> String {
    if letters == "xyzw" { String::new() } else { format!(".{letters}") }
}

fn register(Register { index, relative }: Register) -> String {
    if relative { format!("r[{index}+aL]") } else { format!("r{index}") }
}

fn source(source: &Source, components: &[u8]) -> String {
    let name = match source.storage {
        Storage::Register(temporary) => register(temporary),
        Storage::Constant(n, Addressing::Absolute) => format!("c{n}"),
        Storage::Constant(n, Addressing::AddressRegister) => format!("c[{n}+a0]"),
        Storage::Constant(n, Addressing::LoopIndex) => format!("c[{n}+aL]"),
    };
    let (sign, bar) =
        (if source.negate { "-" } else { "" }, if source.absolute { "|" } else { "" });
    format!("{sign}{bar}{name}{bar}{}", suffix(&letters(components.iter().copied())))
}

fn destination(target: Destination, lanes: Lanes) -> String {
    let name = match target {
        Destination::Register(temporary) => register(temporary),
        Destination::Export(Export::Interpolator(n)) => format!("o{n}"),
        Destination::Export(Export::Position) => "oPos".into(),
        Destination::Export(Export::Misc) => "oPts".into(),
        Destination::Export(Export::Color(n)) => format!("oC{n}"),
        Destination::Export(Export::Depth) => "oDepth".into(),
        Destination::Export(Export::Address) => "eA".into(),
        Destination::Export(Export::Data(n)) => format!("eM{n}"),
        Destination::Export(Export::Unused(n)) => format!("export{n}"),
    };
    let mask = letters(lanes.iter().map(|lane| lane as u8));
    name + &suffix(if lanes.is_empty() { "_" } else { &mask })
}

fn operation(name: &str, write: Write, sources: impl IntoIterator<Item = String>) -> String {
    let saturate = if write.saturate { "_sat" } else { "" };
    let head = format!("{name}{saturate} {}", destination(write.target, write.lanes));
    sources.into_iter().fold(head, |line, source| format!("{line}, {source}"))
}

fn alu(alu: &Alu) -> String {
    let mut parts = Vec::new();
    let whole = |operand: &Source| source(operand, &operand.swizzle);
    match alu.vector_sources() {
        [] => {}
        [a, b] if a == b && alu.vector == VectorOp::Max => {
            parts.push(operation("mov", alu.vector_write, [whole(a)]));
        }
        sources => {
            parts.push(operation(alu.mnemonics[0], alu.vector_write, sources.iter().map(whole)))
        }
    }
    if alu.scalar != ScalarOp::Retain || !alu.scalar_write.lanes.is_empty() || parts.is_empty() {
        let sources = match (alu.scalar_operands, alu.scalar_sources()) {
            (ScalarOperands::Two, [a, b]) => vec![source(a, &[a.swizzle[0], b.swizzle[0]])],
            (_, sources) => sources.iter().map(|one| source(one, &one.swizzle[..1])).collect(),
        };
        parts.push(operation(alu.mnemonics[1], alu.scalar_write, sources));
    }
    for (lanes, value) in [(alu.zeros, 0), (alu.ones, 1)] {
        if !lanes.is_empty() {
            parts.push(format!("{} = {value}", destination(alu.vector_write.target, lanes)));
        }
    }
    parts.join(" + ")
}

fn fetch_result(result: &FetchResult) -> String {
    let selects = result.select.map(|select| match select {
        FetchSelect::Component(component) => letters([component]),
        FetchSelect::Zero => "0".into(),
        FetchSelect::One => "1".into(),
        FetchSelect::Keep => "_".into(),
    });
    register(result.register) + &suffix(&selects.concat())
}

/// The options, each given as its name, value and usual value, that are not as usual.
fn options(options: &[(&str, i32, i32)]) -> String {
    let unusual = options.iter().filter(|(_, value, usual)| value != usual);
    unusual.map(|(name, value, _)| format!(", {name}={value}")).collect()
}

fn vertex_fetch(fetch: &VertexInstruction) -> String {
    let result = fetch_result(&fetch.result);
    let head = fetch.address.map_or(format!("vfetch_mini {result}"), |address| {
        let index = format!("{}.{}", register(address.register), letters([address.component]));
        let rest =
            options(&[("stride", address.stride.into(), 0), ("round", address.rounded.into(), 0)]);
        format!("vfetch {result}, {index}, vf{}{rest}", address.slot)
    });
    head + &options(&[
        ("format", fetch.format as i32, 0),
        ("offset", fetch.offset, 0),
        ("signed", fetch.signed.into(), 0),
        ("integer", fetch.integer.into(), 0),
        ("no_zero", fetch.no_zero.into(), 0),
        ("exp", fetch.exponent, 0),
    ])
}

fn texture_fetch(fetch: &TextureInstruction) -> String {
    let dimension = match fetch.dimension {
        Dimension::One => "1D",
        Dimension::Two => "2D",
        Dimension::Three => "3D",
        Dimension::Cube => "Cube",
    };
    let planar = if matches!(fetch.dimension, Dimension::One | Dimension::Two) { 2 } else { 3 };
    let (name, dimension, coordinates) = match fetch.op {
        TextureOp::Sample => ("tfetch", dimension, planar),
        TextureOp::BorderFraction => ("getBCF", dimension, planar),
        TextureOp::ComputedLod => ("getCompTexLOD", dimension, planar),
        TextureOp::Weights => ("getWeights", dimension, planar),
        TextureOp::Gradients => ("getGradients", "", 2),
        TextureOp::SetLod => ("setTexLOD", "", 1),
        TextureOp::SetGradientH => ("setGradientH", "", 3),
        TextureOp::SetGradientV => ("setGradientV", "", 3),
    };
    let (result, from) = (fetch_result(&fetch.result), register(fetch.source));
    let swizzle = letters(fetch.swizzle.into_iter().take(coordinates));
    let filter = |name, filter: Filter| (name, filter as i32, Filter::UseFetchConstant as i32);
    // Offsets count half texels and the bias sixteenths of a level, as their fields do.
    let offset = |name, axis: usize| (name, (fetch.offset[axis] * 2.0) as i32, 0);
    format!("{name}{dimension} {result}, {from}.{swizzle}, tf{}", fetch.constant)
        + &options(&[
            ("unnormalized", fetch.unnormalized.into(), 0),
            filter("mag", fetch.mag_filter),
            filter("min", fetch.min_filter),
            filter("mip", fetch.mip_filter),
            ("aniso", fetch.aniso_filter as i32, Anisotropy::UseFetchConstant as i32),
            filter("volume_mag", fetch.volume_mag_filter),
            filter("volume_min", fetch.volume_min_filter),
            ("computed_lod", fetch.computed_lod.into(), 1),
            ("register_lod", fetch.register_lod.into(), 0),
            ("register_gradients", fetch.register_gradients.into(), 0),
            ("lod_bias", (fetch.lod_bias * 16.0) as i32, 0),
            offset("offset_x", 0),
            offset("offset_y", 1),
            offset("offset_z", 2),
        ])
}

//! `vertices`: what one draw's vertex shader reads and exports. It needs no Vulkan.

use std::path::PathBuf;

use serde_json::Value;
use xenos_emu_gpu::record::Indices;
use xenos_emu_gpu::registers::{
    PaSuScModeCntl, RegisterFile, SqProgramCntl, VgtMultiPrimIbResetIndx, VgtOutputPathCntl,
};
use xenos_emu_gpu::trace::Visit;
use xenos_emu_gpu::types::{Endian, IndexFormat, OutputPath};
use xenos_shader_xlate::{InspectedVertex, Shader, inspect_vertex};

use crate::failure::{Failure, Result};
use crate::outline::{Draw, Outline};
use crate::table::{Cell, Table};
use crate::{midframe, output};

/// The hardware reads only these bits of an index.
const INDEX_MASK: u32 = 0xFF_FFFF;

#[derive(clap::Args)]
pub struct Args {
    trace: PathBuf,
    /// The draw, counted from 0 with the resolves
    #[arg(long, value_name = "N")]
    draw: usize,
    /// The frame, counted from 0 [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A vertex's values, each under the name of its column.
type Row = Vec<(String, Cell)>;

pub fn run(args: Args) -> Result {
    let outline = Outline::open(&args.trace)?;
    let (number, frame) = outline.frame(args.frame)?;
    let draw = frame.draw(args.draw)?;
    let [_, registers] = outline.registers(number, args.draw)?;
    let shader = vertex_shader(draw, &registers)
        .map_err(|cause| Failure::Input(format!("draw {} of frame {number} {cause}", args.draw)))?;
    midframe::walk_to_draw(&outline, number, args.draw, |seen, is_there| match is_there {
        true => table(rows(draw, shader, seen)).say(args.json),
        false => Ok(()),
    })
}

fn vertex_shader<'a>(draw: &'a Draw, registers: &RegisterFile) -> Result<&'a Shader, String> {
    if draw.is_resolve {
        return Err("is a resolve; `render --draw N --target resolved` shows what it wrote".into());
    }
    let path = registers.get::<VgtOutputPathCntl>().path_select();
    if draw.initiator.is_explicit_major_mode() && path == OutputPath::Tessellation {
        return Err("is tessellated, so the GPU makes its vertices".into());
    }
    let program = draw.programs[0].as_ref().ok_or("has no vertex shader")?;
    program.shader.as_deref().map_err(|error| format!("has a bad vertex shader: {error}"))
}

fn rows(draw: &Draw, shader: &Shader, seen: &Visit<'_>) -> Vec<Row> {
    let registers = &seen.state.registers;
    let has_resets =
        registers.get::<PaSuScModeCntl>().multi_prim_ib_ena() && draw.indices != Indices::Auto;
    let reset = has_resets.then(|| registers.get::<VgtMultiPrimIbResetIndx>().reset_indx());
    let interpolators = registers.get::<SqProgramCntl>().vs_export_count() as usize + 1;
    let mut stop = None;
    let row = |(number, index): (usize, u32)| {
        let mut row = vec![("vertex".into(), number.into())];
        if Some(index) == reset {
            row.push(("index".into(), "reset".into()));
        } else {
            let vertex = inspect_vertex(shader, registers, seen.memory, index);
            stop = stop.or(vertex.outputs.as_ref().err().copied());
            add_values(&mut row, &vertex, interpolators);
        }
        row
    };
    let rows = indices(draw, seen).into_iter().enumerate().map(row).collect();
    stop.inspect(|cause| output::note(format!("warning: exports are left out, because {cause}")));
    rows
}

fn indices(draw: &Draw, seen: &Visit<'_>) -> Vec<u32> {
    let (count, format) = (draw.initiator.num_indices(), draw.initiator.index_size());
    let stored = |address: u32, endian: Endian| {
        let mut bytes = [0; 4];
        seen.memory.read(address, &mut bytes[..format.bytes() as usize]);
        let word = u32::from_le_bytes(bytes);
        match (format, endian) {
            (IndexFormat::U32, _) => endian.swap(word),
            (_, Endian::Swap8In16 | Endian::Swap8In32) => Endian::Swap8In16.swap(word),
            _ => word,
        }
    };
    let all: Vec<_> = match draw.indices {
        Indices::Auto => (0..count).collect(),
        Indices::Inline(span) => seen.batch.inline_indices(span).to_vec(),
        Indices::Guest { address, size, endian } => {
            let places = 0..count.min(size / format.bytes());
            places.map(|n| stored(address + n * format.bytes(), endian)).collect()
        }
    };
    all.into_iter().map(|index| index & INDEX_MASK).collect()
}

fn add_values(row: &mut Row, vertex: &InspectedVertex, interpolators: usize) {
    row.push(("index".into(), vertex.index.into()));
    for attribute in &vertex.attributes {
        // A palette of matrices, for one, is fetched at the same offsets several times.
        let name = format!("vf{}+{}", attribute.slot, attribute.offset);
        let repeats =
            row.iter().filter(|(other, _)| other.split('#').next() == Some(&name)).count();
        let name = if repeats == 0 { name } else { format!("{name}#{}", repeats + 1) };
        row.push((name, floats(&attribute.values)));
    }
    if let Ok(outputs) = &vertex.outputs {
        row.push(("oPos".into(), floats(&outputs.position)));
        row.extend(outputs.point_size.map(|size| ("oPts".into(), floats(&[size]))));
        let exported = outputs.interpolators.iter().take(interpolators).enumerate();
        row.extend(exported.map(|(n, values)| (format!("o{n}"), floats(values))));
    }
}

/// JSON has no infinity and no NaN, so there they are text.
fn floats(values: &[f32]) -> Cell {
    let texts: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
    let json = texts.iter().map(|text| text.parse().unwrap_or_else(|_| Value::from(&**text)));
    Cell::new(texts.join(" "), json.collect::<Value>())
}

/// Vertices that take different branches have different columns.
fn table(rows: Vec<Row>) -> Table {
    let mut columns = vec!["vertex".to_owned(), "index".to_owned()];
    for (name, _) in rows.iter().flatten() {
        if !columns.contains(name) {
            columns.push(name.clone());
        }
    }
    let cells = |mut row: Row| {
        let mut take = |column: &String| {
            row.iter().position(|(name, _)| name == column).map(|place| row.swap_remove(place).1)
        };
        columns.iter().map(|column| take(column).into()).collect()
    };
    Table::new(&columns, rows.into_iter().map(cells))
}

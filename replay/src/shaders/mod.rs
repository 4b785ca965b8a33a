//! `shaders`: what the driver's compiler made of each shader.

mod costs;
pub mod stored;

use std::path::{Path, PathBuf};

use serde_json::json;
use xenos_recorder::Trace;
use xenos_recorder::inspect::PipelineReport;

use crate::failure::{Failure, Result};
use crate::outline::{LoadedShader, Outline};
use crate::output;
use crate::session::{RenderArgs, Session, Setup};
use crate::table::{Cell, Table, row};
use costs::{Cost, Stage};

#[derive(clap::Args)]
pub struct Args {
    /// A trace, or Xenia's shader storage (TITLE.xsh). With --cache-dir, that is also added to the
    /// title's store
    input: PathBuf,
    /// Only the shaders whose hash, or the helper passes whose name, starts so
    #[arg(long, value_name = "HASH")]
    shader: Option<String>,
    /// Also show each shader's machine code, from the pipeline that draws most with it
    #[arg(long)]
    code: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The title that a .xsh belongs to, in hexadecimal [default: the start of the file's name]
    #[arg(long, value_name = "ID", value_parser = stored::title_id)]
    title: Option<u32>,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: Args) -> Result {
    output::check_paths(&[&args.input], [args.render.csv.as_deref()])?;
    let mut setup = args.render.setup()?;
    let is_storage = stored::is_storage(&args.input);
    let (trace, shaders) = if is_storage {
        let shaders = stored::read(&args.input)?;
        if setup.options.cache_dir.is_some() {
            stored::import(&setup, &args.input, args.title)?;
            setup.options.cache_dir = None;
        }
        (stored::trace_of(&shaders)?, shaders)
    } else if args.title.is_some() {
        return Err(Failure::file(&args.input, "--title needs a .xsh; a trace names its own"));
    } else {
        let trace = Trace::open(&args.input)?;
        let shaders = Outline::of(&trace)?.shaders();
        (trace, shaders)
    };
    let (device, pipelines) = measure(setup, &trace)?;
    let mut costs = costs::of(&pipelines);
    if is_storage {
        costs.retain(|cost| shaders.iter().any(|shader| cost.is_of(shader)));
    }
    let means = [Stage::Vertex, Stage::Pixel].map(|stage| costs::mean(&costs, stage));
    if let Some(start) = &args.shader {
        keep_named(&mut costs, start, &shaders, &args.input)?;
    }
    if args.json {
        let shaders = Vec::from_iter(costs.iter().map(|cost| cost.json(args.code)));
        let ([vertex, pixel], pipelines) = (means, pipelines.len());
        return output::say_json(
            &json!({"device": device, "pipelines": pipelines, "vertex": vertex, "pixel": pixel, "shaders": shaders}),
        );
    }
    let [vertex, pixel] =
        means.map(|mean| mean.instructions.map_or("-".into(), |it| format!("{it:.1}")));
    let count = pipelines.len();
    output::say(format!(
        "{device}: {count} pipelines; a mean draw has {vertex} vertex and {pixel} pixel instructions\n"
    ))?;
    table(&costs).say(false)?;
    costs.iter().filter(|_| args.code).try_for_each(|cost| {
        output::say(format!(
            "\n# {} shader {}\n{}",
            cost.stage,
            cost.name,
            cost.code().unwrap_or("-")
        ))
    })
}

/// The device's name, and the pipelines that the trace uses.
fn measure(mut setup: Setup, trace: &Trace) -> Result<(String, Vec<PipelineReport>)> {
    setup.settings.set("shader_statistics", "on")?;
    let session = Session::new(&setup, trace)?;
    session.show_progress(trace.frame_count());
    session.play(trace, 0..trace.frame_count())?;
    let (device, pipelines) =
        (session.backend.device_name().to_owned(), session.backend.pipeline_reports()?);
    session.close()?;
    if pipelines.iter().all(|pipeline| pipeline.executables.is_empty()) && !pipelines.is_empty() {
        output::note(format!(
            "warning: {device} reports nothing of its shaders, so only draws are counted"
        ));
    }
    Ok((device, pipelines))
}

fn keep_named(
    costs: &mut Vec<Cost>,
    start: &str,
    shaders: &[std::sync::Arc<LoadedShader>],
    input: &Path,
) -> Result {
    let named = Vec::from_iter(shaders.iter().filter(|shader| shader.answers_to(start)));
    costs.retain(|cost| {
        cost.name.starts_with(start) || named.iter().any(|shader| cost.is_of(shader))
    });
    if costs.is_empty() { Err(Failure::file(input, "no draw runs such a shader")) } else { Ok(()) }
}

fn table(costs: &[Cost]) -> Table {
    let columns = &["shader", "stage", "draws", "pipelines", "instructions", "statistics"];
    let rows = costs.iter().map(|cost| {
        let others = cost
            .statistics()
            .into_iter()
            .filter(|(name, value)| *value != 0.0 && !costs::counts_instructions(name));
        row![
            &*cost.name,
            cost.stage.to_string(),
            cost.draws() as usize,
            cost.pipelines(),
            cost.instructions().map(|mean| format!("{mean:.0}")),
            Cell::list(others.map(|(name, value)| format!("{name} {value:.0}"))),
        ]
    });
    Table::new(columns, rows)
}

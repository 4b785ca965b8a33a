//! `bench`: what a trace's draws cost.

mod live;
mod script;
mod uses;

use std::path::PathBuf;

use serde::Serialize;
use xenos_emu_gpu::memory::GuestMemory;
use xenos_recorder::{FrameStats, Trace};

use crate::failure::{Failure, Result};
use crate::output;
use crate::session::{RenderArgs, Replays, Session};
use crate::statistics::median;
use live::LiveGuest;

#[derive(clap::Args)]
pub struct Args {
    trace: PathBuf,
    /// How many replays to time, after those that warm up
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Feed the trace through a ring from a guest thread, under the write watch
    #[arg(long)]
    live: bool,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also save the last picture
    #[arg(short, long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

/// Medians of the timed replays, but for the pipelines, which are of the whole run.
#[derive(Serialize)]
struct Figures {
    version: u32,
    device: String,
    frames: usize,
    repeats: usize,
    live: bool,
    draws_per_frame: f64,
    renderings_per_frame: f64,
    barriers_per_frame: f64,
    faults_per_frame: f64,
    ms_per_frame: f64,
    gpu_ms_per_frame: f64,
    ns_per_draw: Threads,
    pipelines_built: u64,
    pipelines_built_on_command_threads: u64,
    pipelines_waited_for: u64,
}

#[derive(Serialize)]
struct Threads {
    decoder: f64,
    recorder: f64,
    submitter: f64,
    total: f64,
}

type Count = fn(&FrameStats) -> u64;

pub fn run(args: Args) -> Result {
    output::check_paths(&[&args.trace], [args.output.as_deref(), args.render.csv.as_deref()])?;
    let (setup, trace) = (args.render.setup()?, Trace::open(&args.trace)?);
    let memory =
        args.live.then(GuestMemory::allocate).transpose().map_err(Failure::no_guest_memory)?;
    let (session, timing) = match &memory {
        None => {
            let session = Session::new(&setup, &trace)?;
            let timing = session.time(&trace, args.repeat)?;
            (session, timing)
        }
        Some(memory) => {
            // SAFETY: the memory is declared first, and so dropped last.
            let session = unsafe { Session::live(&setup, &trace, memory) }?;
            // SAFETY: as above.
            let mut guest = unsafe { LiveGuest::new(&session.backend, memory, &trace) }?;
            let timing = session.time_with(&trace, args.repeat, || guest.replay())?;
            (session, timing)
        }
    };
    let figures = Figures::of(session.backend.device_name().into(), &timing, args.live);
    let image = args.output.as_ref().map(|_| session.screenshot()).transpose()?;
    session.close()?;
    image.zip(args.output).map_or(Ok(()), |(image, path)| image.save(&path))?;
    if args.json { output::say_json(&figures) } else { figures.print() }
}

impl Figures {
    fn of(device: String, Replays { warm_ups, timed }: &Replays, live: bool) -> Self {
        let ratio = |over: Count, under: Count| {
            let of_replay = |frames: &Vec<FrameStats>| {
                let sum = |count: Count| frames.iter().map(count).sum::<u64>() as f64;
                sum(over) / sum(under).max(1.0)
            };
            median(&timed.iter().map(of_replay).collect::<Vec<_>>())
        };
        let per_frame = |count| ratio(count, |_| 1);
        let per_draw = |count| ratio(count, |frame| frame.draws).round();
        let whole_run = |count: Count| warm_ups.iter().chain(timed).flatten().map(count).sum();
        let decoder = per_draw(|frame| frame.decoder_cpu_ns);
        let recorder = per_draw(|frame| frame.recorder_cpu_ns);
        let submitter = per_draw(|frame| frame.submitter_cpu_ns);
        Self {
            version: 1,
            device,
            frames: warm_ups[0].len(),
            repeats: timed.len(),
            live,
            draws_per_frame: per_frame(|frame| frame.draws),
            renderings_per_frame: per_frame(|frame| frame.renderings),
            barriers_per_frame: per_frame(|frame| frame.barriers),
            faults_per_frame: per_frame(|frame| frame.invalidations),
            ms_per_frame: per_frame(|frame| frame.frame_ns).round() / 1e6,
            gpu_ms_per_frame: per_frame(|frame| frame.gpu_ns).round() / 1e6,
            ns_per_draw: Threads {
                decoder,
                recorder,
                submitter,
                total: decoder + recorder + submitter,
            },
            pipelines_built: whole_run(|frame| frame.pipelines_built),
            pipelines_built_on_command_threads: whole_run(|frame| {
                frame.pipelines_built_on_command_threads
            }),
            pipelines_waited_for: whole_run(|frame| frame.pipelines_waited_for),
        }
    }

    fn print(&self) -> Result {
        let Self { device, frames, repeats, ms_per_frame, gpu_ms_per_frame, .. } = self;
        let Self { draws_per_frame, renderings_per_frame, barriers_per_frame, .. } = self;
        let Self {
            pipelines_built, pipelines_built_on_command_threads, pipelines_waited_for, ..
        } = self;
        let Threads { decoder, recorder, submitter, total } = self.ns_per_draw;
        let manner = match self.live {
            true => format!(", live, with {:.0} write faults a frame", self.faults_per_frame),
            false => String::new(),
        };
        output::say(format!(
            "device      {device}\n\
             medians of  {repeats} replays of {frames} frames{manner}\n\
             a frame     {draws_per_frame:.0} draws, {renderings_per_frame:.0} renderings, \
             {barriers_per_frame:.0} barriers, {ms_per_frame:.2} ms (GPU {gpu_ms_per_frame:.2} ms)\n\
             ns a draw   {total} = decoder {decoder} + recorder {recorder} + submitter {submitter}\n\
             pipelines   {pipelines_built} built, {pipelines_built_on_command_threads} of them on \
             command threads, {pipelines_waited_for} waited for"
        ))
    }
}

//! What a trace's frames draw, found by decoding alone.

mod draw;
mod pass;

use std::collections::{HashMap, HashSet};
use std::mem;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

pub use draw::Draw;
pub use pass::Pass;
use xenos_emu_gpu::RegisterFile;
use xenos_emu_gpu::record::{Batch, Record, ShaderLoad};
use xenos_emu_gpu::trace::Visit;
use xenos_emu_gpu::types::ShaderStage;
use xenos_emu_gpu::warnings::Warnings;
use xenos_recorder::Trace;
use xenos_shader_xlate::{Shader, ShaderError, ShaderHash};

use crate::failure::{Failure, Result};
use crate::output;

pub struct Outline {
    pub trace: Trace,
    /// At least one.
    pub frames: Vec<Frame>,
}

#[derive(Default)]
pub struct Frame {
    /// With the resolves: a draw's place here is its number.
    pub draws: Vec<Draw>,
    /// The width and height that its swap gives.
    pub size: [u32; 2],
}

/// Microcode that the guest has loaded.
pub struct LoadedShader {
    pub stage: ShaderStage,
    pub hash: ShaderHash,
    pub shader: Result<Arc<Shader>, ShaderError>,
}

/// The vertex shader, then the pixel shader.
pub type LoadedShaders = [Option<Arc<LoadedShader>>; 2];

impl Outline {
    /// For a command that does not render, and so must report the stream's faults itself.
    pub fn open(path: &Path) -> Result<Self> {
        let warnings = Warnings::new(|text| output::note(format!("warning: {text}")));
        Self::walk(&Trace::open(path)?, &warnings)
    }

    pub fn of(trace: &Trace) -> Result<Self> {
        Self::walk(trace, &Warnings::default())
    }

    fn walk(trace: &Trace, warnings: &Warnings) -> Result<Self> {
        let progress = output::progress("decoding", trace.frame_count());
        let (mut frames, mut draws) = (Vec::new(), Vec::new());
        let (mut known, mut loaded) = (HashMap::new(), LoadedShaders::default());
        walk(trace, warnings, |visit| {
            match visit.record {
                Record::LoadShader(load) => {
                    let program = known.entry((load.stage as usize, load.hash));
                    let program = program.or_insert_with(|| LoadedShader::parse(visit.batch, load));
                    loaded[load.stage as usize] = Some(program.clone());
                }
                Record::Draw(draw) => draws.push(Draw::new(draw, &visit.state.registers, &loaded)),
                Record::Resolve(draw) => draws.push(Draw::resolve(draw, &visit, &loaded, warnings)),
                Record::Swap(swap) => {
                    let size = [swap.width, swap.height];
                    frames.push(Frame { draws: mem::take(&mut draws), size });
                    progress.inc(1);
                }
                _ => {}
            }
            ControlFlow::Continue(())
        })?;
        if frames.is_empty() {
            frames.push(Frame { draws, ..Frame::default() });
        }
        Ok(Self { trace: trace.clone(), frames })
    }

    /// The frame that `--frame` asks for: by default the last.
    pub fn frame(&self, wanted: Option<usize>) -> Result<(usize, &Frame)> {
        let number = wanted.unwrap_or(self.frames.len() - 1);
        Ok((number, nth(&self.frames, number, "frame")?))
    }

    /// The frame that `--frame` asks for, or by default all of them.
    pub fn frames(&self, wanted: Option<usize>) -> Result<Vec<(usize, &Frame)>> {
        match wanted {
            Some(_) => Ok(vec![self.frame(wanted)?]),
            None => Ok(self.frames.iter().enumerate().collect()),
        }
    }

    /// Each shader that a draw runs, once.
    pub fn shaders(&self) -> Vec<Arc<LoadedShader>> {
        let draws = self.frames.iter().flat_map(|frame| &frame.draws);
        let mut seen = HashSet::new();
        draws
            .flat_map(Draw::programs)
            .filter(|it| seen.insert((it.stage, it.hash)))
            .cloned()
            .collect()
    }

    /// Decodes again, and shows `visit` the frame, number and registers of each draw.
    pub fn for_each_draw(
        &self,
        mut visit: impl FnMut(usize, usize, &RegisterFile) -> Result,
    ) -> Result {
        let frames = self.frames.iter().enumerate();
        let mut places =
            frames.flat_map(|(at, it)| (0..it.draws.len()).map(move |draw| (at, draw)));
        let mut outcome = Ok(());
        walk(&self.trace, &Warnings::default(), |Visit { record, state, .. }| {
            if let Record::Draw(_) | Record::Resolve(_) = record
                && let Some((frame, draw)) = places.next()
            {
                outcome = visit(frame, draw, &state.registers);
            }
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome
    }

    /// The registers of the draw before this one, in whichever frame, and of this one.
    pub fn registers(&self, frame: usize, draw: usize) -> Result<[RegisterFile; 2]> {
        let earlier: usize = self.frames[..frame].iter().map(|frame| frame.draws.len()).sum();
        let (mut place, mut pair) = (0, <[RegisterFile; 2]>::default());
        self.for_each_draw(|_, _, registers| {
            if let Some(distance @ 0..2) = (earlier + draw).checked_sub(place) {
                pair[1 - distance].clone_from(registers);
            }
            place += 1;
            Ok(())
        })?;
        Ok(pair)
    }
}

impl Frame {
    pub fn draw(&self, number: usize) -> Result<&Draw> {
        nth(&self.draws, number, "draw")
    }
}

impl LoadedShader {
    fn parse(batch: &Batch, load: &ShaderLoad) -> Arc<Self> {
        Self::new(load.stage, &batch.microcode(load))
    }

    pub fn new(stage: ShaderStage, words: &[u32]) -> Arc<Self> {
        let shader = Shader::parse(stage, words).map(Arc::new);
        Arc::new(Self { stage, hash: ShaderHash::of(words), shader })
    }

    pub fn name(&self) -> String {
        self.hash.to_string()
    }

    /// Whether its hash starts so, or the one that the first release showed.
    pub fn answers_to(&self, start: &str) -> bool {
        let start = start.to_lowercase();
        let earlier = self.shader.as_ref().ok().map(|shader| ShaderHash(shader.program_hash()));
        let mut hashes = [self.hash].into_iter().chain(earlier);
        hashes.any(|hash| hash.to_string().starts_with(start.trim_start_matches("0x")))
    }

    pub fn stage_name(&self) -> &'static str {
        ["vertex", "pixel"][self.stage as usize]
    }
}

fn walk(
    trace: &Trace,
    warnings: &Warnings,
    visit: impl FnMut(Visit<'_>) -> ControlFlow<()>,
) -> Result {
    trace.parsed().walk(warnings, visit).map_err(Failure::no_guest_memory)
}

fn nth<'a, T>(items: &'a [T], number: usize, what: &str) -> Result<&'a T> {
    items.get(number).ok_or_else(|| {
        Failure::Input(match items.len().checked_sub(1) {
            Some(last) => {
                format!("there is no {what} {number}: {what}s count from 0, and the last is {last}")
            }
            None => format!("there is no {what} {number}: the frame has none"),
        })
    })
}

//! The first draw after which two sets of settings have given different results.
//!
//! Both sides replay at once and are compared at checkpoints: first the end of each pass, then,
//! in fresh replays, ever closer draws of the first pass that differs.

use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};
use xenos_emu_gpu::memory::GuestRange;
use xenos_recorder::inspect::{Moment, Subject};

use super::Args;
use crate::failure::{Failure, Result};
use crate::image::Image;
use crate::outline::{Outline, Pass};
use crate::output;
use crate::session::{Session, Setup};
use crate::target::{Contents, HostPixels, Region, value_text};

/// How many checkpoints a replay spreads over the suspects. Each costs a read of whole targets.
const CHECKPOINTS: usize = 48;

/// What is compared after some draws.
struct Checkpoint {
    frame: usize,
    /// The draws since the last checkpoint.
    draws: Range<usize>,
    regions: Vec<Region>,
    /// What a resolve has written.
    memory: Option<GuestRange>,
}

enum Difference {
    /// The sides' contents, and the pixels that differ.
    Pixels(Box<[Contents; 2]>, Vec<[u32; 2]>),
    /// The addresses of the bytes that differ.
    Bytes(Vec<u32>),
}

struct Search<'a> {
    args: &'a Args,
    sides: &'a [Setup; 2],
    outline: &'a Outline,
    host_pixels: [HostPixels; 2],
}

pub fn run(args: &Args, sides: &[Setup; 2], outline: &Outline) -> Result {
    let host_pixels = match sides.each_ref().map(Setup::scale) {
        [a, b] if a == b => [HostPixels::Full(a); 2],
        scales => scales.map(HostPixels::guest),
    };
    let search = Search { args, sides, outline, host_pixels };
    let mut found = search.first_difference(search.ends_of_passes()?, true)?;
    while let Some((suspects, _)) = found.as_ref().filter(|(it, _)| it.draws.len() > 1) {
        found = search.first_difference(suspects.divided(), false)?;
        if found.is_none() {
            let cause = "the sides differed in one replay and not in the next";
            return Err(Failure::Check(cause.into()));
        }
    }
    match found {
        Some((checkpoint, difference)) => search.report(&checkpoint, &difference),
        None if args.json => output::say_json(&json!({ "differs": false })),
        None => output::say("No difference found in any target or resolve."),
    }
}

impl Checkpoint {
    fn divided(&self) -> Vec<Self> {
        let step = self.draws.len().div_ceil(CHECKPOINTS);
        let part = |start: usize| {
            let draws = start..self.draws.end.min(start + step);
            Self { draws, regions: self.regions.clone(), ..*self }
        };
        self.draws.clone().step_by(step).map(part).collect()
    }

    fn probes(&self, host_pixels: HostPixels) -> impl Iterator<Item = (Moment, Subject)> {
        let moment = Moment { frame: self.frame, draws: self.draws.end };
        let memory = self.memory.map(|range| (moment, Subject::Memory(range)));
        memory
            .into_iter()
            .chain(self.regions.iter().flat_map(move |it| it.probes(moment, host_pixels)))
    }
}

impl Search<'_> {
    fn ends_of_passes(&self) -> Result<Vec<Checkpoint>> {
        let mut checkpoints = Vec::new();
        for (number, frame) in self.outline.frames(self.args.frame)? {
            for Pass { draws, written, .. } in frame.passes() {
                let mut draws = draws.filter(|&draw| self.args.looks_at(draw));
                let Some(first) = draws.next() else { continue };
                // Bytes of any format and tiling can only be equal or not.
                let copy =
                    frame.draws[first].copy.as_ref().filter(|_| self.args.tolerance.is_none());
                checkpoints.push(Checkpoint {
                    frame: number,
                    draws: first..draws.next_back().unwrap_or(first) + 1,
                    regions: written,
                    memory: copy.map(|(_, copy)| copy.destination.range),
                });
            }
        }
        if checkpoints.is_empty() {
            return Err(Failure::file(&self.args.trace, "there is no draw to look at"));
        }
        Ok(checkpoints)
    }

    /// Only the first replay's warnings are worth showing: the others repeat them.
    fn first_difference(
        &self,
        checkpoints: Vec<Checkpoint>,
        warns: bool,
    ) -> Result<Option<(Checkpoint, Difference)>> {
        let trace = &self.outline.trace;
        let session = |side: usize| {
            let note = move |text: String| {
                if warns || text.starts_with("validation") {
                    output::note(format!("{}: {text}", ["A", "B"][side]));
                }
            };
            Session::with_notes(&self.sides[side], trace, Box::new(note))
        };
        let sessions = [session(0)?, session(1)?];
        let mut readings = [0, 1].map(|side| {
            let probes = checkpoints.iter().flat_map(|it| it.probes(self.host_pixels[side]));
            sessions[side].backend.probe(trace, probes.collect())
        });
        let mut found = None;
        for checkpoint in
            output::progress("checkpoints", checkpoints.len()).wrap_iter(checkpoints.into_iter())
        {
            if let Some(difference) = self.compare(&checkpoint, &mut readings)? {
                found = Some((checkpoint, difference));
                break;
            }
        }
        drop(readings);
        sessions.into_iter().try_for_each(Session::close)?;
        Ok(found)
    }

    fn compare(
        &self,
        checkpoint: &Checkpoint,
        [a, b]: &mut [impl Iterator<Item = xenos_recorder::Result<Vec<u8>>>; 2],
    ) -> Result<Option<Difference>> {
        if let Some(range) = checkpoint.memory {
            let [a, b] =
                [a.next().transpose()?, b.next().transpose()?].map(Option::unwrap_or_default);
            if a != b {
                let bytes = (range.start..).zip(a.iter().zip(b)).filter(|(_, (a, b))| *a != b);
                return Ok(Some(Difference::Bytes(bytes.map(|(address, _)| address).collect())));
            }
        }
        for region in &checkpoint.regions {
            let sides =
                [region.read(self.host_pixels[0], a)?, region.read(self.host_pixels[1], b)?];
            if sides[0] != sides[1] {
                let pixels: Vec<_> =
                    sides[0].positions().filter(|&at| self.differs(&sides, at)).collect();
                if !pixels.is_empty() {
                    return Ok(Some(Difference::Pixels(Box::new(sides), pixels)));
                }
            }
        }
        Ok(None)
    }

    fn differs(&self, [a, b]: &[Contents; 2], at: [u32; 2]) -> bool {
        let exceeds = |tolerance: u8| {
            let mut components = a.value(at).into_iter().zip(b.value(at));
            components.any(|(a, b)| ((a - b).abs() * 255.0).round() > f32::from(tolerance))
        };
        a.samples(at).ne(b.samples(at)) && self.args.tolerance.is_none_or(exceeds)
    }

    fn report(&self, checkpoint: &Checkpoint, difference: &Difference) -> Result {
        let (frame, number) = (checkpoint.frame, checkpoint.draws.start);
        let draw = &self.outline.frames[frame].draws[number];
        let (text, mut json) = difference.describe();
        if let (Some(folder), Difference::Pixels(sides, pixels)) = (&self.args.output, difference) {
            save(folder, sides, pixels)?;
        }
        output::even_if_unread(if self.args.json {
            (json["differs"], json["frame"], json["draw"]) =
                (true.into(), frame.into(), number.into());
            output::say_json(&json)
        } else {
            output::say(format!("Draw {number} of frame {frame}: {draw}\n{text}"))
        })?;
        Err(Failure::Check(format!("the sides differ from draw {number} of frame {frame}")))
    }
}

impl Difference {
    fn describe(&self) -> (String, Value) {
        match self {
            Self::Bytes(addresses) => {
                let (count, first) = (addresses.len(), addresses[0]);
                let text = format!("{count} bytes of memory differ, the first at {first:#010X}.");
                (text, json!({ "bytes": count, "first_address": first }))
            }
            Self::Pixels(sides, pixels) => {
                let (region, count, first @ [x, y]) = (sides[0].region, pixels.len(), pixels[0]);
                let [a, b] = sides.each_ref().map(|side| side.value(first));
                let [a_text, b_text] = [&a, &b].map(|value| value_text(&region, value));
                let text = format!(
                    "{count} pixels of {region} differ, the first at {x},{y}:\n  A  {a_text}\n  B  {b_text}"
                );
                let slot = region.slot_name();
                (
                    text,
                    json!({ "target": slot, "pixels": count, "first_pixel": first, "a": a, "b": b }),
                )
            }
        }
    }
}

/// Each side, and side A dimmed with the pixels that differ in red.
fn save(folder: &Path, [a, b]: &[Contents; 2], pixels: &[[u32; 2]]) -> Result {
    output::create_folder(folder)?;
    let (picture, mut differing) = (a.picture(), pixels.iter().peekable());
    let mark = |(at, color): ([u32; 2], &[u8; 3])| {
        differing.next_if_eq(&&at).map_or(color.map(|level| level / 4), |_| [255, 0, 0])
    };
    let pixels = a.positions().zip(&picture.pixels).map(mark).collect();
    Image { pixels, ..picture }.save(&folder.join("difference.png"))?;
    picture.save(&folder.join("a.png"))?;
    b.picture().save(&folder.join("b.png"))
}

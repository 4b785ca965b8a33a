//! Runs one case.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use maud::Markup;
use xenos_recorder::{Backend, Host, Trace};

use super::cases::Case;
use super::compare::Comparison;
use super::rules::Rules;
use super::summary;
use crate::failure::{Failure, Result};
use crate::image::Image;
use crate::output;
use crate::session::{Session, Setting, Setup};

const REFERENCE: &str = "reference";

pub struct Judge {
    pub rules: Rules,
    pub setup: Setup,
    /// Other settings, each of which must give the same bits.
    pub variants: Vec<Setting>,
    pub runs_unfinished: bool,
    pub compares_pictures: bool,
    /// If a warning fails a case: parts of the names of the cases that are excused.
    pub may_warn: Option<Vec<String>>,
    /// Where the pictures of failures go.
    pub out: Option<PathBuf>,
    pub figures: Figures,
}

/// Which cases keep their pictures for a page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Figures {
    None,
    OfFailures,
    All,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Failed,
    /// It was not run, because `cases.toml` calls it unfinished, or gives it settings that the
    /// device cannot have.
    Skipped,
    Passed,
}

impl Status {
    pub fn word(self) -> &'static str {
        ["failed", "skipped", "passed"][self as usize]
    }
}

#[derive(Default)]
pub struct Outcome {
    pub name: String,
    pub status: Status,
    /// Whether it was the driver or the device that failed.
    pub vulkan_failed: bool,
    /// One line that says how close it came, or why it failed.
    pub verdict: String,
    /// Known differences, and where the pictures of a failure are.
    pub notes: Vec<String>,
    /// Warnings and validation messages.
    pub warnings: Vec<String>,
    pub seconds: f64,
    pub figures: Option<Markup>,
}

impl Outcome {
    pub fn has_failed(&self) -> bool {
        self.status == Status::Failed
    }

    fn cause_of(&mut self, failure: &Failure) -> String {
        self.vulkan_failed = matches!(failure, Failure::Vulkan(_));
        failure.to_string()
    }
}

/// The host of a backend that only has to start.
struct Unheard;

impl Host for Unheard {}

/// The pictures of a case by their captions, which also end the names of their files.
type Pictures = Vec<(&'static str, Image)>;

impl Judge {
    /// One that compares each picture once, and keeps none.
    pub fn new(rules: Rules, setup: Setup) -> Self {
        Self {
            rules,
            setup,
            variants: Vec::new(),
            runs_unfinished: false,
            compares_pictures: true,
            may_warn: None,
            out: None,
            figures: Figures::None,
        }
    }

    /// Fails only for what would fail every case, such as a missing driver.
    pub fn judge(&self, case: &Case) -> Result<Outcome> {
        let started = Instant::now();
        let mut outcome = Outcome { name: case.name.clone(), ..Outcome::default() };
        if let Some(lack) =
            self.rules.manifest.unfinished(&case.name).filter(|_| !self.runs_unfinished)
        {
            return Ok(Outcome {
                status: Status::Skipped,
                verdict: format!("unfinished: {lack}"),
                ..outcome
            });
        }
        if let Some(lack) = self.lack_of_device(&case.name)? {
            return Ok(Outcome { status: Status::Skipped, verdict: lack, ..outcome });
        }
        let mut pictures = Pictures::new();
        let verdict = match (&case.reference, Trace::open(&case.trace)) {
            (None, Ok(_)) => Err("it was read, but must be refused".into()),
            (None, Err(error)) if File::open(&case.trace).is_ok() => {
                Ok(format!("refused: {}", without_path(error, &case.trace)))
            }
            (_, Err(error)) => Err(without_path(error, &case.trace)),
            (Some(reference), Ok(trace)) => {
                self.check(&trace, reference, &mut outcome, &mut pictures)?
            }
        };
        outcome.status = if verdict.is_ok() { Status::Passed } else { Status::Failed };
        outcome.verdict = verdict.unwrap_or_else(|cause| cause);
        outcome.seconds = started.elapsed().as_secs_f64();
        if self.figures == Figures::All
            || self.figures == Figures::OfFailures && outcome.has_failed()
        {
            outcome.figures = Some(summary::figures(!outcome.has_failed(), &pictures));
        }
        if let Some(out) = self.out.as_ref().filter(|_| outcome.has_failed()) {
            save(out, &pictures, &mut outcome);
        }
        Ok(outcome)
    }

    /// Why the device cannot start with a case's own settings, if it can with those of the run.
    fn lack_of_device(&self, case: &str) -> Result<Option<String>> {
        let start = |Setup { settings, options, .. }: &Setup| -> Result {
            Ok(Backend::headless(settings, options, Arc::new(Unheard)).map(drop)?)
        };
        match self.rules.manifest.settings(case) {
            [] => Ok(None),
            settings => match start(&self.setup.with(settings)?) {
                Err(Failure::Vulkan(lack)) => start(&self.setup).map(|()| Some(lack)),
                _ => Ok(None),
            },
        }
    }

    fn check(
        &self,
        trace: &Trace,
        reference: &Path,
        outcome: &mut Outcome,
        pictures: &mut Pictures,
    ) -> Result<Result<String, String>> {
        let setup = match self.rules.manifest.settings(&outcome.name) {
            [] => self.setup.clone(),
            settings => self.setup.with(settings)?,
        };
        let result = match render(&setup, trace, &mut outcome.warnings)? {
            Ok(result) => result,
            Err(failure) => return Ok(Err(outcome.cause_of(&failure))),
        };
        if !outcome.warnings.is_empty() && !self.allows_warnings(&outcome.name) {
            return Ok(Err(outcome.warnings[0].clone()));
        }
        if !self.compares_pictures {
            return Ok(Ok("ran to its end".into()));
        }
        let verdict = self.compare(&result, setup.scale(), reference, outcome, pictures);
        if verdict.is_err() {
            return Ok(verdict);
        }
        for variant in &self.variants {
            let mut warnings = Vec::new();
            let cause =
                match render(&setup.with(std::slice::from_ref(variant))?, trace, &mut warnings)? {
                    Ok(again) if again == result => continue,
                    Ok(again) => {
                        pictures.push(("variant", again));
                        "the picture is not the same".into()
                    }
                    Err(failure) => outcome.cause_of(&failure),
                };
            outcome.warnings = warnings;
            return Ok(Err(format!("with {variant}, {cause}")));
        }
        Ok(verdict)
    }

    fn allows_warnings(&self, case: &str) -> bool {
        self.may_warn.as_ref().is_none_or(|texts| texts.iter().any(|text| case.contains(text)))
    }

    fn compare(
        &self,
        result: &Image,
        scale: u32,
        reference: &Path,
        outcome: &mut Outcome,
        pictures: &mut Pictures,
    ) -> Result<String, String> {
        let known = self.rules.known_differences(&outcome.name);
        for entry in &known {
            let note = format!("known difference in {:?}: {}", entry.rectangles, entry.evidence);
            outcome.notes.push(note);
        }
        pictures.push(("result", result.clone()));
        let reference = Image::load(reference).map_err(|failure| failure.to_string())?;
        pictures.insert(0, (REFERENCE, reference.clone()));

        // Only the scale that was asked for is averaged away.
        let (width, height) = (reference.width * scale, reference.height * scale);
        if (result.width, result.height) != (width, height) {
            return Err(format!("{}x{}, not {width}x{height}", result.width, result.height));
        }
        let tolerance = self.rules.tolerance(&outcome.name);
        let comparison = Comparison::new(&result.shrunk(scale), &reference, tolerance, &known);
        if self.figures == Figures::All || !comparison.passes() {
            pictures.push(("difference", comparison.difference(&reference)));
        }
        if comparison.passes() { Ok(comparison.to_string()) } else { Err(comparison.to_string()) }
    }
}

/// The case has failed already, so a picture that cannot be saved is only noted.
fn save(out: &Path, pictures: &Pictures, outcome: &mut Outcome) {
    for (caption, image) in pictures.iter().filter(|(caption, _)| *caption != REFERENCE) {
        let path = out.join(format!("{}.{caption}.png", outcome.name));
        let folder = output::create_folder(path.parent().unwrap_or(out));
        outcome.notes.push(match folder.and_then(|()| image.save(&path)) {
            Ok(()) => format!("{caption}: {}", path.display()),
            Err(failure) => format!("{caption}: not saved: {failure}"),
        });
    }
}

/// The outer error is of creating the backend, and the inner one is the trace's.
fn render(
    setup: &Setup,
    trace: &Trace,
    warnings: &mut Vec<String>,
) -> Result<Result<Image, Failure>> {
    let (sender, receiver) = mpsc::channel();
    let session =
        Session::with_notes(setup, trace, Box::new(move |note| sender.send(note).unwrap_or(())))?;
    let image = session.play(trace, 0..trace.frame_count()).and_then(|_| session.screenshot());
    let validation = session.close();
    warnings.extend(receiver.try_iter());
    Ok(image.and_then(|image| validation.map(|()| image)))
}

/// The line already names the case.
fn without_path(error: xenos_recorder::Error, path: &Path) -> String {
    error.to_string().replacen(&format!("{}: ", path.display()), "", 1)
}

//! Runs one case.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Instant;

use maud::Markup;
use xenos_recorder::Trace;

use super::cases::Case;
use super::compare::Comparison;
use super::rules::Rules;
use super::summary;
use crate::failure::{Failure, Result};
use crate::image::Image;
use crate::output;
use crate::session::{Session, Setup};

const REFERENCE: &str = "reference";

pub struct Judge {
    pub rules: Rules,
    pub setup: Setup,
    /// Other settings, by name, that must give the same bits.
    pub variants: Vec<(String, Setup)>,
    pub compares_pictures: bool,
    /// If a warning fails a case: parts of the names of the cases that are excused.
    pub may_warn: Option<Vec<String>>,
    /// Where the pictures of failures go.
    pub out: PathBuf,
    pub makes_figures: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub name: String,
    pub passed: bool,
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
    fn cause_of(&mut self, failure: &Failure) -> String {
        self.vulkan_failed = matches!(failure, Failure::Vulkan(_));
        failure.to_string()
    }
}

/// The pictures of a case by their captions, which also end the names of their files.
type Pictures = Vec<(&'static str, Image)>;

impl Judge {
    /// Fails only for what would fail every case, such as a missing driver.
    pub fn judge(&self, case: &Case) -> Result<Outcome> {
        let started = Instant::now();
        let mut outcome = Outcome { name: case.name.clone(), ..Outcome::default() };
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
        outcome.passed = verdict.is_ok();
        outcome.verdict = verdict.unwrap_or_else(|cause| cause);
        outcome.seconds = started.elapsed().as_secs_f64();
        if self.makes_figures {
            outcome.figures = Some(summary::figures(outcome.passed, &pictures));
        }
        if !outcome.passed {
            self.save(&pictures, &mut outcome);
        }
        Ok(outcome)
    }

    fn check(
        &self,
        trace: &Trace,
        reference: &Path,
        outcome: &mut Outcome,
        pictures: &mut Pictures,
    ) -> Result<Result<String, String>> {
        let result = match render(&self.setup, trace, &mut outcome.warnings)? {
            Ok(result) => result,
            Err(failure) => return Ok(Err(outcome.cause_of(&failure))),
        };
        if !outcome.warnings.is_empty() && !self.allows_warnings(&outcome.name) {
            return Ok(Err(outcome.warnings[0].clone()));
        }
        if !self.compares_pictures {
            return Ok(Ok("ran to its end".into()));
        }
        let verdict = self.compare(&result, reference, outcome, pictures);
        if verdict.is_err() {
            return Ok(verdict);
        }
        for (name, setup) in &self.variants {
            let mut warnings = Vec::new();
            let cause = match render(setup, trace, &mut warnings)? {
                Ok(again) if again == result => continue,
                Ok(again) => {
                    pictures.push(("variant", again));
                    "the picture is not the same".into()
                }
                Err(failure) => outcome.cause_of(&failure),
            };
            outcome.warnings = warnings;
            return Ok(Err(format!("with {name}, {cause}")));
        }
        Ok(verdict)
    }

    fn allows_warnings(&self, case: &str) -> bool {
        self.may_warn.as_ref().is_none_or(|texts| texts.iter().any(|text| case.contains(text)))
    }

    fn compare(
        &self,
        result: &Image,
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
        let scale = self.setup.scale();
        let (width, height) = (reference.width * scale, reference.height * scale);
        if (result.width, result.height) != (width, height) {
            return Err(format!("{}x{}, not {width}x{height}", result.width, result.height));
        }
        let tolerance = self.rules.tolerance(&outcome.name);
        let comparison = Comparison::new(&result.shrunk(scale), &reference, tolerance, &known);
        if self.makes_figures || !comparison.passes() {
            pictures.push(("difference", comparison.difference(&reference)));
        }
        if comparison.passes() { Ok(comparison.to_string()) } else { Err(comparison.to_string()) }
    }

    /// The case has failed already, so a picture that cannot be saved is only noted.
    fn save(&self, pictures: &Pictures, outcome: &mut Outcome) {
        for (caption, image) in pictures.iter().filter(|(caption, _)| *caption != REFERENCE) {
            let path = self.out.join(format!("{}.{caption}.png", outcome.name));
            let folder = output::create_folder(path.parent().unwrap_or(&self.out));
            outcome.notes.push(match folder.and_then(|()| image.save(&path)) {
                Ok(()) => format!("{caption}: {}", path.display()),
                Err(failure) => format!("{caption}: not saved: {failure}"),
            });
        }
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

//! The results of a run as JUnit XML and as a page.

use maud::{Markup, PreEscaped, html};

use super::judge::Outcome;
use crate::html::{figure, page};
use crate::image::Image;

/// Failures are shown in full; what passed only needs to be recognised.
const FAILED_WIDTH: u32 = 1280;
const PASSED_WIDTH: u32 = 320;

pub fn junit(outcomes: &[Outcome]) -> String {
    // XML has no way to hold most control characters.
    let is_barred = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let text = |text: &str| text.replace(is_barred, "\u{FFFD}");
    let failures = outcomes.iter().filter(|outcome| !outcome.passed).count();
    let seconds: f64 = outcomes.iter().map(|outcome| outcome.seconds).sum();
    let document = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuite name="xenos-replay" tests=(outcomes.len()) failures=(failures) errors="0"
            time=(format!("{seconds:.3}")) {
            @for outcome in outcomes {
                @let (folder, name) = outcome.name.rsplit_once('/').unwrap_or((".", &outcome.name));
                "\n"
                testcase classname=(text(folder)) name=(text(name))
                    time=(format!("{:.3}", outcome.seconds)) {
                    @if !outcome.passed { failure message=(text(&outcome.verdict)) {} }
                    system-out { (text(&outcome.notes.join("\n"))) }
                    system-err { (text(&outcome.warnings.join("\n"))) }
                }
            }
        }
        "\n"
    };
    document.into_string()
}

/// A case's pictures, side by side.
pub fn figures(passed: bool, pictures: &[(&str, Image)]) -> Markup {
    let width = if passed { PASSED_WIDTH } else { FAILED_WIDTH };
    html! { div.figures { @for (caption, image) in pictures { (figure(image, caption, width)) } } }
}

/// Every case, failures first.
pub fn html(outcomes: &[Outcome]) -> String {
    let (passed, failed): (Vec<_>, Vec<_>) = outcomes.iter().partition(|outcome| outcome.passed);
    let body = html! {
        p.note {
            "A difference shows the reference in gray. Pixels that are off run from red to yellow "
            "with their distance, and known differences are blue."
        }
        @for outcome in failed.iter().chain(&passed) {
            @let state = if outcome.passed { "passed" } else { "failed" };
            h2 { (outcome.name) " " span class=(state) { (state) } }
            p { (outcome.verdict) }
            @for note in outcome.notes.iter().chain(&outcome.warnings) { p.note { (note) } }
            @if let Some(figures) = &outcome.figures { (figures) }
        }
    };
    page(&format!("xenos-replay test: {} passed, {} failed", passed.len(), failed.len()), body)
}

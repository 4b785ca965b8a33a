//! The results of a run as JUnit XML and as a page.

use maud::{Markup, PreEscaped, html};

use super::judge::{Outcome, Status};
use crate::html::{figure, page};
use crate::image::Image;

/// Failures are shown in full; what passed only needs to be recognised.
const FAILED_WIDTH: u32 = 1280;
const PASSED_WIDTH: u32 = 320;

fn count(outcomes: &[Outcome], status: Status) -> usize {
    outcomes.iter().filter(|outcome| outcome.status == status).count()
}

pub fn totals(outcomes: &[Outcome]) -> String {
    let [passed, failed, skipped] =
        [Status::Passed, Status::Failed, Status::Skipped].map(|status| count(outcomes, status));
    let skipped = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    format!("{passed} passed, {failed} failed{skipped}")
}

pub fn junit(outcomes: &[Outcome]) -> String {
    // XML has no way to hold most control characters.
    let is_barred = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let text = |text: &str| text.replace(is_barred, "\u{FFFD}");
    let [failures, skipped] =
        [Status::Failed, Status::Skipped].map(|status| count(outcomes, status));
    let seconds: f64 = outcomes.iter().map(|outcome| outcome.seconds).sum();
    let document = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuite name="xenos-replay" tests=(outcomes.len()) failures=(failures) errors="0" skipped=(skipped)
            time=(format!("{seconds:.3}")) {
            @for outcome in outcomes {
                @let (folder, name) = outcome.name.rsplit_once('/').unwrap_or((".", &outcome.name));
                "\n"
                testcase classname=(text(folder)) name=(text(name))
                    time=(format!("{:.3}", outcome.seconds)) {
                    @if outcome.has_failed() { failure message=(text(&outcome.verdict)) {} }
                    @if outcome.status == Status::Skipped { skipped message=(text(&outcome.verdict)) {} }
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
    let mut in_order: Vec<_> = outcomes.iter().collect();
    in_order.sort_by_key(|outcome| outcome.status);
    let body = html! {
        p.note {
            "A difference shows the reference in gray. Pixels that are off run from red to yellow "
            "with their distance, and known differences are blue."
        }
        @for outcome in in_order { (section(outcome)) }
    };
    page(&format!("xenos-replay test: {}", totals(outcomes)), body)
}

pub fn section(outcome: &Outcome) -> Markup {
    let status = outcome.status.word();
    html! {
        h2 { (outcome.name) " " span class=(status) { (status) } }
        p { (outcome.verdict) }
        @for note in outcome.notes.iter().chain(&outcome.warnings) { p.note { (note) } }
        @if let Some(figures) = &outcome.figures { (figures) }
    }
}

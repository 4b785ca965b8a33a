//! The passes of a trace's last frame, each with a picture of what it has drawn.

use maud::{Markup, html};
use xenos_recorder::Trace;
use xenos_recorder::inspect::Moment;

use crate::failure::Result;
use crate::html::figure;
use crate::outline::{Outline, Pass};
use crate::output;
use crate::session::{Session, Setup};
use crate::target::{HostPixels, Region};

/// A thumbnail is no wider than this, and no higher.
const SIDE: u32 = 320;
/// More would make a page that no browser opens gladly.
const MOST_THUMBNAILS: usize = 400;

/// Replays the trace once more, since reading targets would spoil the timed replays.
pub fn section(setup: &Setup, trace: &Trace) -> Result<Markup> {
    let outline = Outline::of(trace)?;
    let (number, frame) = outline.frame(None)?;
    let passes: Vec<_> = frame.passes().into_iter().filter(|pass| !pass.is_resolve).collect();
    let all = passes.iter().flat_map(|pass| pass.written.iter().map(move |&it| (pass, it)));
    let (count, shown) = (all.clone().count(), all.take(MOST_THUMBNAILS));
    let host_pixels = HostPixels::guest(setup.scale());
    let probes = shown.clone().flat_map(|(pass, region)| {
        region.probes(Moment { frame: number, draws: pass.draws.end }, host_pixels)
    });

    // The timed replays have given the same warnings.
    let session = Session::with_notes(&setup.with(&[])?, trace, Box::new(drop))?;
    let mut readings = session.backend.probe(trace, probes.collect());
    let thumbnail = move |(pass, region): (&Pass, Region)| {
        let picture = region.read(host_pixels, &mut readings)?.picture();
        let size = format!("{}x{}", picture.width, picture.height);
        let caption = format!("Draws {pass}: {region}, {size}");
        let factor = picture.width.max(picture.height).div_ceil(SIDE);
        Ok(figure(&picture.shrunk(factor), &caption, SIDE))
    };
    let progress = output::progress("passes", count.min(MOST_THUMBNAILS));
    let figures = progress.wrap_iter(shown).map(thumbnail).collect::<Result<Vec<_>>>()?;
    session.close()?;
    Ok(html! {
        h2 { "Passes" }
        p.note {
            "The targets of frame " (number) ", each as a run of draws leaves it. "
            code { "--set skip=draws:FIRST-LAST" } " knocks a run out."
            @if count > MOST_THUMBNAILS { " These are the first " (MOST_THUMBNAILS) " of " (count) "." }
        }
        div.figures { @for figure in figures { (figure) } }
    })
}

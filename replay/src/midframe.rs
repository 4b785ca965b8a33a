//! Stopping at one draw. `render --draw` shows a target there, or what a resolve wrote.

use std::ops::ControlFlow;

use xenos_emu_gpu::edram::{DEPTH_SLOT, TILE_COUNT, bound_view, scissor};
use xenos_emu_gpu::record::Record;
use xenos_emu_gpu::trace::Visit;
use xenos_emu_gpu::warnings::Warnings;
use xenos_recorder::Trace;
use xenos_recorder::inspect::{Moment, Subject};

use crate::failure::{Failure, Result};
use crate::image::Image;
use crate::outline::Outline;
use crate::session::{Session, Setup};
use crate::target::{HostPixels, Region};
use crate::{output, resolved};

/// In the order of their slots.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum TargetArg {
    Color0,
    Color1,
    Color2,
    Color3,
    Depth,
    Stencil,
    /// What a resolve wrote to memory
    Resolved,
}

pub fn picture(
    setup: &Setup,
    trace: &Trace,
    frame: Option<usize>,
    draw: usize,
    target: Option<TargetArg>,
) -> Result<Image> {
    let outline = Outline::of(trace)?;
    let frame = outline.frame(frame)?.0;
    if target == Some(TargetArg::Resolved) {
        return destination(setup, &outline, frame, draw);
    }
    let region = region(&outline, frame, draw, target)?.with_origin();
    // A resolve may clear its source, which would leave nothing to see.
    let is_source = target.is_none() && outline.frames[frame].draw(draw)?.copy.is_some();
    let (moment, host_pixels) =
        (Moment { frame, draws: draw + usize::from(!is_source) }, HostPixels::Full(setup.scale()));
    let session = Session::new(setup, trace)?;
    session.show_progress(frame + 1);
    let contents = region
        .read(host_pixels, &mut session.backend.probe(trace, region.probes(moment, host_pixels)))?;
    session.close()?;
    output::note(match is_source {
        true => format!(
            "{region} as resolve {draw} of frame {frame} read it; --target resolved shows what it wrote"
        ),
        false => format!("{region} after draw {draw} of frame {frame}"),
    });
    Ok(if target == Some(TargetArg::Stencil) { contents.stretched(1) } else { contents.picture() })
}

fn destination(setup: &Setup, outline: &Outline, frame: usize, draw: usize) -> Result<Image> {
    let Some((_, copy)) = &outline.frames[frame].draw(draw)?.copy else {
        return Err(Failure::Input(format!("draw {draw} is not a resolve that writes memory")));
    };
    let to = &copy.destination;
    let session = Session::new(setup, &outline.trace)?;
    session.show_progress(frame + 1);
    let probe = (Moment { frame, draws: draw + 1 }, Subject::Memory(to.range));
    let readings: Result<Vec<_>, _> = session.backend.probe(&outline.trace, vec![probe]).collect();
    let memory = readings?.concat();
    session.close()?;
    let (format, [x, y]) = (to.format.name(), [to.rect.left, to.rect.top]);
    output::note(format!(
        "{format} at {:#010X} from texel {x},{y}, as resolve {draw} of frame {frame} wrote it",
        to.base
    ));
    Ok(resolved::picture(copy, &memory))
}

/// Decodes again, and shows `visit` each record up to a draw that exists, and whether it is that.
pub fn walk_to_draw(
    outline: &Outline,
    frame: usize,
    draw: usize,
    mut visit: impl FnMut(&Visit<'_>, bool) -> Result,
) -> Result {
    let earlier: usize = outline.frames[..frame].iter().map(|frame| frame.draws.len()).sum();
    let (mut draws_seen, mut outcome) = (0, Ok(()));
    let walked = outline.trace.parsed().walk(&Warnings::default(), |seen| {
        draws_seen += usize::from(matches!(seen.record, Record::Draw(_) | Record::Resolve(_)));
        let is_there = draws_seen > earlier + draw;
        outcome = visit(&seen, is_there);
        if is_there || outcome.is_err() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    walked.map_err(Failure::no_guest_memory)?;
    outcome
}

/// What is bound to the slot, as far as the draw's pass reaches. By default, the first that it uses.
fn region(
    outline: &Outline,
    frame: usize,
    number: usize,
    target: Option<TargetArg>,
) -> Result<Region> {
    let draw = outline.frames[frame].draw(number)?;
    let source = draw.copy.as_ref().map(|(source, _)| *source);
    let used: Vec<_> =
        source.into_iter().chain(outline.frames[frame].pass_of(number).written).collect();
    let first_slot =
        source.as_ref().or(draw.written.first()).or(used.first()).map_or(0, |it| it.slot);
    let slot = target.map_or(first_slot, |target| DEPTH_SLOT.min(target as usize));

    let [_, registers] = outline.registers(frame, number)?;
    let view = bound_view(&registers, slot);
    let like = used.iter().find(|region| region.slot == slot).or(used.first());
    let rect = like.map_or(scissor(&registers), |it| it.rect).intersection(view.extent(TILE_COUNT));
    if rect.is_empty() {
        return Err(Failure::Input(format!("draw {number} reaches no pixel of any target")));
    }
    Ok(Region { slot, view, rect })
}

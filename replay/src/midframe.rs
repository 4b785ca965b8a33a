//! `render --draw`: a target as it is after one draw.

use xenos_emu_gpu::edram::{DEPTH_SLOT, TILE_COUNT, bound_view, scissor};
use xenos_recorder::Trace;
use xenos_recorder::inspect::Moment;

use crate::failure::{Failure, Result};
use crate::image::Image;
use crate::outline::Outline;
use crate::output;
use crate::session::{Session, Setup};
use crate::target::{HostPixels, Region};

/// In the order of their slots.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum TargetArg {
    Color0,
    Color1,
    Color2,
    Color3,
    Depth,
    Stencil,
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
    let region = region(&outline, frame, draw, target)?.with_origin();
    let (moment, host_pixels) =
        (Moment { frame, draws: draw + 1 }, HostPixels::Full(setup.scale()));
    let session = Session::new(setup, trace)?;
    session.show_progress(frame + 1);
    let contents = region
        .read(host_pixels, &mut session.backend.probe(trace, region.probes(moment, host_pixels)))?;
    session.close()?;
    output::note(format!("{region} after draw {draw} of frame {frame}"));
    Ok(if target == Some(TargetArg::Stencil) { contents.stretched(1) } else { contents.picture() })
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

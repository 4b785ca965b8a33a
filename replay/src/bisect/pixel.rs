//! The history of a pixel: its tile is read around every draw that can reach it, in one replay.

use xenos_emu_gpu::edram::GuestRect;
use xenos_recorder::inspect::Moment;

use super::Args;
use crate::failure::Result;
use crate::outline::{Draw, Outline};
use crate::output;
use crate::session::{Session, Setup};
use crate::table::{Cell, Table, row};
use crate::target::{Contents, HostPixels, Region, value_text};

/// One pixel of a target, between two draws.
struct Look {
    draws_before: usize,
    region: Region,
    /// Whether the last of those draws can have written it. If not, it is read for the next.
    follows_write: bool,
}

pub fn run(args: &Args, setup: &Setup, outline: &Outline, position: [u32; 2]) -> Result {
    let (number, frame) = outline.frame(args.frame)?;
    let scale = setup.scale();
    let host_pixels = HostPixels::One(position.map(|at| at % scale));
    let draws = frame.draws.iter().enumerate().filter(|(number, _)| args.looks_at(*number));
    let looks = plan(draws, position.map(|at| at / scale));
    let probes = looks.iter().flat_map(|look| {
        look.region.probes(Moment { frame: number, draws: look.draws_before }, host_pixels)
    });

    let session = Session::new(setup, &outline.trace)?;
    let mut readings = session.backend.probe(&outline.trace, probes.collect());
    let (mut rows, mut latest) = (Vec::new(), <[Option<Contents>; 5]>::default());
    for look in output::progress("draws", looks.len()).wrap_iter(looks.iter()) {
        let now = look.region.read(host_pixels, &mut readings)?;
        let before = latest[look.region.slot].as_ref().filter(|_| look.follows_write);
        let at = [look.region.rect.left, look.region.rect.top];
        if let Some(before) = before.filter(|before| before.samples(at).ne(now.samples(at))) {
            let [before, after] = [before, &now].map(|contents| {
                let value = contents.value(at);
                Cell::new(value_text(&look.region, &value), value)
            });
            let draw = look.draws_before - 1;
            rows.push(row![draw, frame.draws[draw].kind(), &look.region, before, after]);
        }
        latest[look.region.slot] = Some(now);
    }
    drop(readings);
    session.close()?;
    if looks.is_empty() {
        output::note("No draw reaches that pixel.");
    }
    Table::new(&["draw", "kind", "target", "before", "after"], rows).say(args.json)
}

fn plan<'a>(draws: impl Iterator<Item = (usize, &'a Draw)>, position: [u32; 2]) -> Vec<Look> {
    let mut looks: Vec<Look> = Vec::new();
    for (number, draw) in draws {
        let regions = reached(draw, position);
        for &region in &regions {
            let mut just_read = looks.iter().rev().take_while(|look| look.draws_before == number);
            if !just_read.any(|look| look.region == region) {
                looks.push(Look { draws_before: number, region, follows_write: false });
            }
        }
        let after = |region| Look { draws_before: number + 1, region, follows_write: true };
        looks.extend(regions.into_iter().map(after));
    }
    looks
}

/// The pixel of the screen at `position`, in each target where the draw may write it.
fn reached(draw: &Draw, position: [u32; 2]) -> Vec<Region> {
    let [x, y] = [0, 1].map(|axis| position[axis].checked_add_signed(draw.window_offset[axis]));
    let Some((x, y)) = x.zip(y) else { return Vec::new() };
    let pixel = GuestRect::new(x, y, x.saturating_add(1), y.saturating_add(1));
    let regions = draw.written.iter().filter(|region| region.rect.contains(pixel));
    regions.map(|&region| Region { rect: pixel, ..region }).collect()
}

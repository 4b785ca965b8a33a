//! The tables of frames, passes, draws, targets, shaders and textures.

use std::collections::HashMap;
use std::hash::Hash;

use serde_json::json;
use xenos_emu_gpu::edram::Destination;
use xenos_emu_gpu::texture::TextureFetch;

use crate::outline::{Draw, Frame, LoadedShader, Pass};
use crate::table::{Cell, Table, row};
use crate::target::{Region, view_name};

type Frames<'a> = [(usize, &'a Frame)];

/// Something that draws use.
struct Used<T> {
    /// As the first of them has it.
    item: T,
    first_frame: usize,
    first_draw: usize,
    draws: usize,
}

impl<T> Used<T> {
    /// `cells`, and then those of the columns `draws`, `first_frame` and `first_draw`.
    fn row(&self, cells: Vec<Cell>) -> Vec<Cell> {
        cells.into_iter().chain(row![self.draws, self.first_frame, self.first_draw]).collect()
    }
}

/// Each distinct item that `items_of` gives, in the order of first use.
fn census<'a, K: Hash + Eq, T, I: Iterator<Item = (K, T)>>(
    frames: &Frames<'a>,
    items_of: impl Fn(&'a Draw) -> I,
) -> Vec<Used<T>> {
    let (mut all, mut places) = (Vec::new(), HashMap::new());
    for &(first_frame, frame) in frames {
        for (first_draw, draw) in frame.draws.iter().enumerate() {
            for (key, item) in items_of(draw) {
                let (place, last_user) = places.entry(key).or_insert_with(|| {
                    all.push(Used { item, first_frame, first_draw, draws: 0 });
                    (all.len() - 1, None)
                });
                let user = Some((first_frame, first_draw));
                all[*place].draws += usize::from(std::mem::replace(last_user, user) != user);
            }
        }
    }
    all
}

fn used_targets<'a>(frames: &Frames<'a>) -> Vec<Used<&'a Region>> {
    census(frames, |draw| draw.written.iter().map(|region| (region.view, region)))
}

fn used_shaders<'a>(frames: &Frames<'a>) -> Vec<Used<&'a LoadedShader>> {
    census(frames, |draw| draw.programs().map(|it| ((it.stage as usize, it.hash), &**it)))
}

fn used_textures(frames: &Frames<'_>) -> Vec<Used<TextureFetch>> {
    census(frames, |draw| draw.textures.iter().map(|&fetch| (fetch.storage(), fetch)))
}

pub fn frames(frames: &Frames<'_>) -> Table {
    let columns =
        &["frame", "size", "draws", "resolves", "passes", "targets", "shaders", "textures"];
    let rows = frames.iter().map(|&(number, frame)| {
        let alone = [(number, frame)];
        row![
            number,
            Cell::size(&frame.size),
            frame.draws.len(),
            frame.draws.iter().filter(|draw| draw.is_resolve).count(),
            frame.passes().iter().filter(|pass| !pass.is_resolve).count(),
            used_targets(&alone).len(),
            used_shaders(&alone).len(),
            used_textures(&alone).len(),
        ]
    });
    Table::new(columns, rows)
}

pub fn passes(frame: &Frame) -> Table {
    let row = |pass: &Pass| {
        let copy = frame.draws[pass.draws.start].copy.as_ref();
        let first = copy.map(|(source, _)| source).or(pass.written.first());
        row![
            Cell::new(pass, [pass.draws.start, pass.last()]),
            if pass.is_resolve { "resolve" } else { "draws" },
            first.map(|region| Cell::size(&[region.rect.width(), region.rect.height()])),
            Cell::list(&pass.written),
            copy.map(|(source, copy)| copy_cell(source, &copy.destination)),
        ]
    };
    Table::new(&["draws", "kind", "size", "writes", "copies"], frame.passes().iter().map(row))
}

fn copy_cell(source: &Region, to: &Destination) -> Cell {
    let (from, format) = (view_name(source.view), to.format.name());
    let json = json!({ "tile": source.view.base(), "format": format, "address": to.base });
    Cell::new(format!("{from} to {format} at {:#010X}", to.base), json)
}

pub fn draws(frame: &Frame) -> Table {
    let columns =
        &["draw", "kind", "vertices", "vertex_shader", "pixel_shader", "textures", "writes"];
    let rows = frame.draws.iter().enumerate().map(|(number, draw)| {
        let [vertex, pixel] = draw.programs.each_ref().map(|it| it.as_ref().map(|it| it.name()));
        let (count, written) = (draw.initiator.num_indices(), Cell::list(&draw.written));
        row![number, draw.kind(), count, vertex, pixel, draw.textures.len(), written]
    });
    Table::new(columns, rows)
}

pub fn targets(frames: &Frames<'_>) -> Table {
    let columns = &["tile", "format", "samples", "width", "draws", "first_frame", "first_draw"];
    let rows = used_targets(frames).into_iter().map(|used| {
        let view = used.item.view;
        let format = format!("{:?}", view.storage);
        used.row(row![view.base(), format, view.samples.count(), view.extent(1).right])
    });
    Table::new(columns, rows)
}

pub fn shaders(frames: &Frames<'_>) -> Table {
    let columns =
        &["hash", "stage", "words", "textures", "error", "draws", "first_frame", "first_draw"];
    let rows = used_shaders(frames).into_iter().map(|used| {
        let shader = used.item.shader.as_ref();
        used.row(row![
            used.item.name(),
            used.item.stage_name(),
            shader.ok().map(|shader| shader.words().len()),
            shader.ok().map(|shader| shader.textures().len()),
            shader.err().map(ToString::to_string),
        ])
    });
    Table::new(columns, rows)
}

pub fn textures(frames: &Frames<'_>) -> Table {
    let columns = &[
        "address",
        "size",
        "dimension",
        "format",
        "levels",
        "tiled",
        "resolved",
        "draws",
        "first_frame",
        "first_draw",
    ];
    let resolved = census(frames, |draw| {
        let ranges = draw.copy.iter().map(|(_, copy)| copy.destination.range);
        ranges.map(|range| (range.start..range.end, range.start..range.end))
    });
    let rows = used_textures(frames).into_iter().map(|used| {
        let (fetch, address) = (used.item, used.item.base_address());
        used.row(row![
            Cell::address(address),
            Cell::size(&fetch.size()),
            format!("{:?}", fetch.dimension()),
            fetch.format().name(),
            fetch.levels().max + 1,
            fetch.tiled(),
            resolved.iter().any(|range| range.item.contains(&address)),
        ])
    });
    Table::new(columns, rows)
}

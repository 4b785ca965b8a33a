//! Parts of render targets: reading them in the middle of a frame, and showing them.

use std::fmt::{self, Display};
use std::ops::Range;

use xenos_emu_gpu::edram::{DEPTH_SLOT, GuestRect, TILE_BYTES, TILE_COUNT, View};
use xenos_recorder::inspect::{Moment, Subject};

use crate::failure::Result;
use crate::image::Image;

/// Some pixels of the target in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// A colour target, or [`DEPTH_SLOT`].
    pub slot: usize,
    pub view: View,
    /// Never empty.
    pub rect: GuestRect,
}

/// Which host pixels of each guest pixel are read.
#[derive(Clone, Copy)]
pub enum HostPixels {
    /// All of them, at this scale.
    Full(u32),
    /// The one at this column and row.
    One([u32; 2]),
}

/// What a region held.
#[derive(PartialEq, Eq)]
pub struct Contents {
    pub region: Region,
    first_tile: u32,
    /// How many pixels stand for a guest pixel, along a side.
    pub scale: u32,
    /// The tiles, once for each of those.
    planes: Vec<Vec<u8>>,
}

pub fn view_name(view: View) -> String {
    let samples = match view.samples.count() {
        1 => String::new(),
        count => format!(" {count}x"),
    };
    format!("{:?}{samples} at tile {}", view.storage, view.base())
}

impl HostPixels {
    /// One host pixel for each of the guest's.
    pub fn guest(scale: u32) -> Self {
        Self::One([scale / 2; 2])
    }

    fn planes(self) -> Vec<[u32; 2]> {
        match self {
            Self::Full(scale) => (0..scale * scale).map(|n| [n % scale, n / scale]).collect(),
            Self::One(plane) => vec![plane],
        }
    }
}

impl Region {
    pub fn slot_name(&self) -> &'static str {
        ["color0", "color1", "color2", "color3", "depth"][self.slot.min(DEPTH_SLOT)]
    }

    /// The same, from the target's first pixel on.
    pub fn with_origin(self) -> Self {
        Self { rect: GuestRect::of_size(self.rect.right, self.rect.bottom), ..self }
    }

    /// A run of tiles that holds it: all of them, if it wraps.
    fn tiles(&self) -> Range<u32> {
        let Self { view, rect, .. } = self;
        let spans = view.spans(*rect, u32::MAX);
        let span = spans.reduce(|first, last| first.start..last.end).unwrap_or_default();
        let first = (view.base() + span.start) % TILE_COUNT;
        let end = first + span.len() as u32;
        if end <= TILE_COUNT { first..end } else { 0..TILE_COUNT }
    }

    /// What to ask of `Backend::probe`.
    pub fn probes(&self, at: Moment, host_pixels: HostPixels) -> Vec<(Moment, Subject)> {
        let probe = |plane| (at, Subject::Tiles { tiles: self.tiles(), plane });
        host_pixels.planes().into_iter().map(probe).collect()
    }

    /// Takes the answers to [`Self::probes`].
    pub fn read(
        self,
        host_pixels: HostPixels,
        readings: &mut impl Iterator<Item = xenos_recorder::Result<Vec<u8>>>,
    ) -> Result<Contents> {
        let count = host_pixels.planes().len();
        let planes = readings.take(count).collect::<Result<_, _>>()?;
        let scale = count.isqrt() as u32;
        Ok(Contents { region: self, first_tile: self.tiles().start, scale, planes })
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.slot_name(), view_name(self.view))
    }
}

impl Contents {
    /// The x and y of each pixel, at its scale.
    pub fn positions(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let GuestRect { left, top, right, bottom, .. } = self.region.rect;
        let [left, top, right, bottom] = [left, top, right, bottom].map(|edge| edge * self.scale);
        (top..bottom).flat_map(move |y| (left..right).map(move |x| [x, y]))
    }

    /// The bits of each sample of a pixel, low word first.
    pub fn samples(&self, [x, y]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
        let (view, scale) = (self.region.view, self.scale);
        let (words, _) = self.planes[(y % scale * scale + x % scale) as usize].as_chunks();
        let first_word = (self.first_tile * TILE_BYTES / 4) as usize;
        (0..view.samples.count()).map(move |sample| {
            let indices = view.word_indices([x / scale, y / scale], sample);
            let [low, high] = indices.map(|at| u32::from_le_bytes(words[at - first_word]));
            [low, if view.storage.words() == 2 { high } else { 0 }]
        })
    }

    /// The mean of a pixel's samples: linear red, green, blue and alpha, or depth and stencil.
    pub fn value(&self, position: [u32; 2]) -> Vec<f32> {
        let count = if self.region.view.storage.has_four_components() { 4 } else { 2 };
        self.mean(position)[..count].to_vec()
    }

    fn mean(&self, position: [u32; 2]) -> [f32; 4] {
        let view = self.region.view;
        let values = self.samples(position).map(|sample| view.storage.decode(sample));
        let sum = values.fold([0.0; 4], |sum, value| std::array::from_fn(|c| sum[c] + value[c]));
        sum.map(|sum| sum / view.samples.count() as f32)
    }

    /// Colour is cut to the range from 0 to 1. Depth is grey, from its least value to its greatest.
    pub fn picture(&self) -> Image {
        if self.region.view.storage.is_depth() {
            return self.stretched(0);
        }
        let pixels = self.positions().map(|position| self.mean(position));
        Image::of_colors(self.size(), pixels.map(|[r, g, b, _]| [r, g, b]))
    }

    /// One component as grey, from its least value to its greatest.
    pub fn stretched(&self, component: usize) -> Image {
        let values: Vec<_> = self.positions().map(|at| self.mean(at)[component]).collect();
        Image::stretched(self.size(), &values)
    }

    fn size(&self) -> [u32; 2] {
        [self.region.rect.width(), self.region.rect.height()].map(|side| side * self.scale)
    }
}

/// A pixel's [`Contents::value`] as text.
pub fn value_text(region: &Region, value: &[f32]) -> String {
    match *value {
        [depth, stencil] if region.slot == DEPTH_SLOT => format!("{depth:.7} stencil {stencil}"),
        _ => value.iter().map(|it| format!("{it:.4}")).collect::<Vec<_>>().join(" "),
    }
}

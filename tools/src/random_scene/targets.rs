//! The targets of a pass.

use xenos_emu_gpu::edram::{Storage, TILE_COUNT, View};

use super::SCREEN;
use super::dice::Dice;
use crate::prelude::*;

/// Close together, so that passes take each other's tiles. From the last, a target wraps.
const FIRST_TILES: [u32; 6] = [0, 0, 2, 8, 13, TILE_COUNT - 5];
const SAMPLES: [MsaaSamples; 4] =
    [MsaaSamples::X1, MsaaSamples::X1, MsaaSamples::X2, MsaaSamples::X4];
const COLOR_FORMATS: [ColorTargetFormat; 15] = {
    use ColorTargetFormat::*;
    [
        Rgba8,
        Rgba8,
        Rgba8,
        Rgba8,
        Rgba8Gamma,
        Rgb10A2,
        Rgb10A2Float,
        Rg16,
        Rgba16,
        Rg16Float,
        Rgba16Float,
        Rgb10A2AsRgba10,
        Rgb10A2FloatAsRgba16,
        R32Float,
        Rg32Float,
    ]
};
const DEPTH_FORMATS: [DepthTargetFormat; 2] = [DepthTargetFormat::D24S8, DepthTargetFormat::D24FS8];

/// They follow each other in EDRAM. Two that overlapped would race on the hardware too.
#[derive(Clone)]
pub struct Targets {
    pub size: [u32; 2],
    pub msaa: MsaaSamples,
    /// Up to two.
    pub colors: Vec<ColorTargetFormat>,
    pub depth: DepthTargetFormat,
    first_tile: u32,
    depth_is_first: bool,
}

impl Targets {
    pub fn new(dice: &mut Dice) -> Self {
        Self {
            size: [dice.pick(&[40, 80, 96, SCREEN[0], SCREEN[0]]), dice.pick(&[32, 40, SCREEN[1]])],
            msaa: dice.pick(&SAMPLES),
            colors: (0..dice.pick(&[0, 1, 1, 1, 2, 2]))
                .map(|_| dice.pick(&COLOR_FORMATS))
                .collect(),
            depth: dice.pick(&DEPTH_FORMATS),
            first_tile: dice.pick(&FIRST_TILES),
            depth_is_first: dice.one_in(2),
        }
    }

    /// The same targets, or the same tiles seen in one other way.
    pub fn varied(&self, dice: &mut Dice) -> Self {
        let (same, other) = (self.clone(), Self::new(dice));
        match dice.within(0..7) {
            0 => Self { size: other.size, ..same },
            1 => Self { msaa: other.msaa, ..same },
            2 | 3 => Self { colors: other.colors, ..same },
            4 => Self { depth: other.depth, ..same },
            5 => Self { depth_is_first: !same.depth_is_first, ..same },
            _ => same,
        }
    }

    /// One colour target that starts a few tiles later, in the first colour's format if there is one.
    pub fn with_one_color(&self, later_tiles: u32) -> Self {
        let color = self.colors.first().copied().unwrap_or(ColorTargetFormat::Rgba8);
        let first_tile = (self.first_tile + later_tiles) % TILE_COUNT;
        Self { colors: vec![color], first_tile, depth_is_first: false, ..self.clone() }
    }

    pub fn whole(&self) -> Rect {
        [0, 0, self.size[0], self.size[1]]
    }

    fn tiles(&self, storage: Storage) -> u32 {
        let view = View::new(0, self.size[0], self.msaa, storage);
        view.pitch() * self.size[1].div_ceil(view.tile_height())
    }

    /// The first tile of a colour target, or the tile after the last one's end.
    pub fn color_base(&self, slot: usize) -> u32 {
        let depth = self.depth_is_first.then_some(Storage::of_depth(self.depth));
        let before = self.colors[..slot].iter().copied().map(Storage::of_color).chain(depth);
        (self.first_tile + before.map(|storage| self.tiles(storage)).sum::<u32>()) % TILE_COUNT
    }

    fn depth_base(&self) -> u32 {
        if self.depth_is_first { self.first_tile } else { self.color_base(self.colors.len()) }
    }

    pub fn bind(&self, guest: &mut Guest) {
        let [width, height] = self.size;
        guest.target(
            Target::new(width, height).msaa(self.msaa).depth(self.depth_base(), self.depth),
        );
        guest.set(RbColorMask::new());
        for (slot, &format) in self.colors.iter().enumerate() {
            guest.color_target(slot, self.color_base(slot), format);
        }
    }
}

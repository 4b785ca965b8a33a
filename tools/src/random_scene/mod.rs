//! Seeded random scenes, on which every shortcut of the renderer is compared with its plain path.
//!
//! A scene is a few passes whose targets overlap in EDRAM and whose resolves overlap in guest
//! memory. As in a title, each frame repeats the passes with other values, so that the later
//! frames find the caches warm and build few pipelines. The stream is valid, and raises no warning.

mod clears;
mod dice;
mod exact;
mod geometry;
mod materials;
mod post;
mod resolves;
mod series;
mod state;
mod targets;
mod tiled;

use std::ops::Range;

use dice::Dice;
use geometry::Buffers;
use materials::Material;
use resolves::Textures;
use series::IndexPools;
use targets::Targets;
pub use tiled::random_tiled_scene;

use crate::prelude::*;

const FRAMES: u32 = 3;
const PASSES: u32 = 5;
/// The size of the screen, and of the largest target.
const SCREEN: [u32; 2] = [160, 64];

/// A scene, and where it leaves its results.
pub struct RandomScene {
    /// Its frames.
    pub stream: Stream,
    /// The guest memory that holds everything that it resolves.
    pub memory: Range<u32>,
}

/// The scene of a seed.
pub fn random_scene(seed: u64) -> RandomScene {
    build(seed, false)
}

/// The same passes, without anything that host targets only approximate.
pub fn exact_scene(seed: u64) -> RandomScene {
    build(seed, true)
}

fn build(seed: u64, is_exact: bool) -> RandomScene {
    let mut dice = Dice::new(seed);
    let mut builder = Builder { is_exact, ..Builder::new(&mut dice) };
    let mut passes = Vec::new();
    for _ in 0..PASSES {
        passes.push(Pass::new(&mut dice, &passes));
    }
    for _ in 0..FRAMES {
        builder.change_all_constants();
        passes.iter().for_each(|pass| builder.pass(pass));
        builder.present_textures();
    }
    builder.finish()
}

struct Pass {
    targets: Targets,
    materials: [Material; 3],
    /// Of [`Builder::plan`].
    seed: u64,
}

impl Pass {
    fn new(dice: &mut Dice, earlier: &[Self]) -> Self {
        let targets = match earlier {
            [_, ..] if dice.one_in(2) => dice.choose(earlier).targets.varied(dice),
            _ => Targets::new(dice),
        };
        Self { targets, materials: [(); 3].map(|()| Material::new(dice)), seed: dice.bits() }
    }
}

struct Builder {
    guest: Guest,
    is_exact: bool,
    /// Decides what a pass does, alike in every frame.
    plan: Dice,
    /// Decides its positions, colours and other values, anew in every frame.
    values: Dice,
    buffers: Buffers,
    index_pools: IndexPools,
    textures: Textures,
}

impl Builder {
    fn new(dice: &mut Dice) -> Self {
        let mut guest = Guest::new(SCREEN[0], SCREEN[1]);
        Self {
            buffers: Buffers::new(&mut guest, dice),
            index_pools: IndexPools::new(&mut guest, dice),
            textures: Textures::new(&mut guest, dice),
            guest,
            is_exact: false,
            plan: Dice::new(dice.bits()),
            values: Dice::new(dice.bits()),
        }
    }

    fn finish(mut self) -> RandomScene {
        let memory = HEAP_START..self.guest.allocate(0);
        RandomScene { stream: self.guest.take_stream(), memory }
    }

    fn pass(&mut self, pass: &Pass) {
        let targets = &pass.targets;
        self.plan = Dice::new(pass.seed);
        targets.bind(&mut self.guest);
        self.reset_state(targets);
        // The other passes draw over whatever their tiles hold.
        if !self.plan.one_in(4) {
            let is_partial = self.plan.one_in(4);
            self.clear(targets, is_partial);
        }
        for _ in 0..self.plan.within(4..8) {
            let material = self.plan.choose(&pass.materials);
            material.bind(&mut self.guest, targets, self.is_exact);
            for _ in 0..self.plan.within(1..5) {
                self.change_state(targets);
                self.keep_exact(targets);
                self.draw(material.primitive);
            }
            // These may share a call into the driver.
            for _ in 0..self.plan.within(0..4) {
                self.move_object();
                self.draw(material.primitive);
            }
            self.draw_series(material.primitive);
            match self.plan.within(0..10) {
                0 => self.resolve_to_shared_memory(targets),
                1 => self.clear(targets, true),
                2 => self.overwrite_texels(),
                _ => {}
            }
        }
        // A pass that is always read back would never show a shortcut that puts its work off.
        if !self.plan.one_in(4) {
            self.resolve_for_keeps(targets);
        }
        self.resolve_to_shared_memory(targets);
        if self.plan.one_in(2) {
            self.post_process(targets);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_its_own_scene() {
        let [first, again, other] = [1, 1, 2].map(|seed| random_scene(seed).stream);
        assert!(first == again && first != other);
    }
}
